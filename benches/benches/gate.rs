//! How often the regression gate is wrong: on a program against itself, and with 10 ms added to one initializer.

use std::process::Command;

use clinit_benches::{clinit_binary, is_smoke_test, java::Program};
use serde_json::Value;

fn main() {
    let Some(jdk) = clinit_testkit::jdks().pop() else { return };
    let (clinit, program) =
        (clinit_binary(), Program::build("regression", &jdk).expect("it needs no library"));
    for (name, head, trials) in [("itself", &program.before, 40), ("10 ms slower", &program.after, 20)] {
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
        println!(
            "GATE against {name}: {failed} of {trials} fail, {named} naming the changed class first; {inconclusive} inconclusive"
        );
    }
}
