//! How much of a startup each back end sees, against HotSpot's own log and counter.

use std::process::Command;

use clinit_benches::{
    clinit_binary,
    figures::{Table, judged},
    is_smoke_test,
    startups::{HELD_OUT, label},
};
use clinit_runtime::{Options, Scenario, simulate};
use clinit_testkit::{hotspot, jdks, stdout_of};
use statrs::statistics::{Data, Median};

/// Each with the least share of initializers, and the most that its total may be off.
const BACKENDS: [(&str, f64, f64); 2] = [("native", 1.0, 0.05), ("portable", 0.85, 0.15)];

fn main() {
    let (clinit, folder) = (clinit_binary(), hotspot::project());
    let rounds = if is_smoke_test() { 1 } else { 9 };
    let mut table = Table::new("coverage", "Program | JDK | Native: seen | Total | Portable: seen | Total");
    let targets =
        BACKENDS.map(|(_, share, off)| format!("{}% | {} to {}", share * 100.0, 1.0 - off, 1.0 + off));
    table.row(format!("Target | | {}", targets.join(" | ")));
    for startup in &HELD_OUT[..if is_smoke_test() { 1 } else { HELD_OUT.len() }] {
        for jdk in jdks() {
            let cells = BACKENDS.map(|(backend, least_share, most_off)| {
                let record = |option| {
                    let mut command = Command::new(&clinit);
                    jdk.select(&mut command).current_dir(&folder).env("JAVA_TOOL_OPTIONS", option);
                    stdout_of(
                        command
                            .args(["record", "--backend", backend, "-o", "out.json"])
                            .args(startup.command),
                    );
                    Scenario::load(&folder.path().join("out.json")).expect("a recording")
                };
                let logged = record(hotspot::LOG_OPTION);
                let names = logged.graph().declared().map(|class| logged.class_name(class));
                let (share, _) = hotspot::coverage(folder.path(), names);
                let total_of_one = |_| {
                    let run = simulate(&record(hotspot::COUNTERS_OPTION), &Options::default());
                    hotspot::against_counter(folder.path(), &run.expect("a run"))
                };
                let total = Data::new((0..rounds).map(total_of_one).collect::<Vec<_>>()).median();
                let seen = judged(format!("{:.0}%", (share * 100.0).floor()), share >= least_share);
                format!("{seen} | {}", judged(format!("{total:.3}"), (total - 1.0).abs() <= most_off))
            });
            table.row(format!("{} | {} | {}", label(startup.command), jdk.version, cells.join(" | ")));
        }
    }
    table.publish();
}
