//! What-if predictions beside the saving of the change really made. The saving is measured without clinit, as the
//! wall time of the plain program.
//!
//! `cargo bench -p clinit-benches --bench predictions -- jackson` runs the programs whose name holds that text.

use std::{fs, process::Command, time::Instant};

use clinit_benches::{clinit_binary, figures::Table, filter, is_smoke_test, java::Program};
use clinit_stats::{Difference, Sample};
use clinit_testkit::stdout_of;
use serde_json::Value;

/// Each program, what it shows, and its change.
const CASES: [(&str, &str, [&str; 2]); 7] = [
    ("holder", "A table in a holder class", ["--lazy", "Primes"]),
    ("jackson", "Jackson's `ObjectMapper`", ["--lazy", "Export"]),
    ("guava", "A Guava cache, while main sleeps", ["--background", "Caches"]),
    ("shared-dependency", "A dependency that main needs too", ["--lazy", "Report"]),
    ("executor", "A future that main waits for", ["--scale", "Index=0.5"]),
    ("executor-off-path", "A control: main takes longer anyway", ["--scale", "Index=0.5"]),
    ("busy-background", "Two busy threads", ["--background", "Tables"]),
];

fn milliseconds(words: &[String]) -> f64 {
    let start = Instant::now();
    stdout_of(Command::new(&words[0]).args(&words[1..]));
    start.elapsed().as_secs_f64() * 1e3
}

fn main() {
    let Some(jdk) = clinit_testkit::jdks().pop() else { return };
    let mut table = Table::new(
        "predictions",
        "Program | What it shows | Startup | Change | Predicted | Measured | Agreement",
    );
    let (clinit, rounds) = (clinit_binary(), if is_smoke_test() { 2 } else { 31 });
    for (name, shows, flag) in CASES.into_iter().filter(|(name, ..)| name.contains(&filter())) {
        let Some(program) = Program::build(name, &jdk) else { continue };
        let folder = program.scratch("runs");
        fs::create_dir(&folder).expect("a new folder");
        // Recorded between the timed runs, because the machine's speed drifts.
        let round = |number| {
            let file = folder.join(format!("{number}.json"));
            stdout_of(Command::new(&clinit).args(["record", "-o"]).arg(file).arg("--").args(&program.before));
            (milliseconds(&program.before), milliseconds(&program.after))
        };
        let (before, after): (Vec<_>, Vec<_>) = (0..rounds).map(round).unzip();
        let report =
            stdout_of(Command::new(&clinit).arg("run").arg(&folder).args(flag).args(["--format", "json"]));
        let report: Value = serde_json::from_str(&report).expect("a report");
        let [least, most] = ["saves_min_ns", "saves_max_ns"]
            .map(|key| report["recordings"][key]["p50"].as_f64().expect("a saving") / 1e6);

        let saved = Difference::between(Sample::measured(after), Sample::measured(before));
        let (low, high) = saved.interval().expect("there are several pairs");
        let agreement = match saved.delta() {
            ms if (least..=most).contains(&ms) => "Inside the range",
            ms if (0.9 * least..=1.1 * most).contains(&ms) => "Within 10%",
            _ if low <= most && least <= high => "Within the noise",
            _ => "**Missed**",
        };
        let (flag, startup, measured) = (flag.join(" "), saved.head(), saved.delta());
        table.row(format!(
            "`{name}` | {shows} | {startup:.0} | `{flag}` | {least:.1} to {most:.1} | \
             {measured:.1} ({low:.1} to {high:.1}) | {agreement}"
        ));
    }
    table.publish();
}
