//! How often the regression gate is wrong: on a program against itself, and with 10 ms added to one initializer.

use std::process::Command;

use clinit_benches::{
    clinit_binary,
    figures::{Table, judged},
    is_smoke_test,
    java::Program,
};
use serde_json::Value;

fn main() {
    let Some(jdk) = clinit_testkit::jdks().pop() else { return };
    let (clinit, program) =
        (clinit_binary(), Program::build("regression", &jdk).expect("it needs no library"));
    let mut table =
        Table::new("gate", "Head | Trials | Should fail | Fail | Naming that class first | Inconclusive");
    for (name, head, trials, should_fail) in [
        ("The same program", &program.before, 40, 0..=2),
        ("10 ms added to one initializer", &program.after, 20, 19..=20),
    ] {
        let (trials, mut failed, mut named, mut inconclusive) =
            (if is_smoke_test() { 1 } else { trials }, 0, 0, 0);
        for _ in 0..trials {
            let mut diff = Command::new(&clinit);
            diff.args(["diff", "--record", &program.before.join(" "), &head.join(" ")]);
            diff.args(["--runs", "10", "--fail-over", "5ms", "--fail-on-new", "--format", "json"]);
            let output = diff.output().expect("clinit runs");
            let report: Value = serde_json::from_slice(&output.stdout).expect("a report");
            let fails = output.status.code() == Some(1);
            failed += u32::from(fails);
            named += u32::from(fails && report["classes"][0]["name"] == "Units");
            inconclusive += u32::from(report["verdict"] == "inconclusive");
        }
        let (least, most) = (should_fail.start(), should_fail.end());
        let [failed, named] = [failed, named].map(|times| judged(times, should_fail.contains(&times)));
        table.row(format!("{name} | {trials} | {least} to {most} | {failed} | {named} | {inconclusive}"));
    }
    table.publish();
}
