//! How exact the lines of a deep recording are, and how much of a real startup a recording explains.

use std::{fs, path::Path, process::Command};

use clinit_analysis::{Asker, Layer, Ownership, Requester, profile::Profile};
use clinit_benches::{
    clinit_binary,
    figures::{Table, judged, time},
    is_smoke_test,
    real::Real,
    workspace,
};
use clinit_runtime::{Options, Scenario, simulate};
use clinit_stats::median;
use clinit_testkit::{Jdk, jdks, jdks_from, stdout_of};

const LINE_TOLERANCE: f64 = 0.15;
const SLOW_NS: u64 = 1_000_000;

fn main() {
    if !cfg!(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu")) {
        return println!("deep: the native back end does not run on this platform");
    }
    let clinit = clinit_binary();
    lines(&clinit);
    jdks().first().into_iter().for_each(|jdk| real_startups(&clinit, jdk));
}

fn lines(clinit: &Path) {
    let mut table = Table::new("deep-lines", "Back end | JDK | Lines | Within 15% | Median error | Worst");
    let Some(oldest) = jdks_from(8).into_iter().next() else { return };
    let source =
        fs::read_to_string(workspace().join("benches/programs/deep/Spins.java")).expect("the program");
    let folder = oldest.compile(&format!("// Spins.java\n{source}"));
    for (backend, jdks) in [("native", jdks()), ("portable", jdks_from(8))] {
        for jdk in jdks {
            let runs = 0..if is_smoke_test() { 1 } else { 20 };
            let errors: Vec<_> =
                runs.flat_map(|_| line_errors(clinit, folder.path(), &jdk, backend)).collect();
            let within = errors.iter().filter(|&&error| error <= LINE_TOLERANCE).count();
            let [typical, worst] = [median(errors.iter().copied()), errors.iter().copied().reduce(f64::max)]
                .map(|error| 100.0 * error.unwrap_or(0.0));
            let (all, within) = (errors.len(), judged(within, within == errors.len()));
            table.row(format!(
                "`{backend}` | {} | {all} | {within} | {typical:.1}% | {worst:.0}%",
                jdk.version
            ));
        }
    }
    table.publish();
}

/// For one recording, each line's error against the program's own clock.
fn line_errors(clinit: &Path, folder: &Path, jdk: &Jdk, backend: &str) -> Vec<f64> {
    let mut record = Command::new(clinit);
    record.args(["record", "--deep", "--backend", backend, "-o", "out.json"]).arg(jdk.tool("java"));
    let clocks = stdout_of(record.arg("Spins").current_dir(folder));
    let (scenario, mut profile) =
        (Scenario::load(&folder.join("out.json")).expect("a recording"), Profile::default());
    profile.add(&scenario, &Options::default());
    let lines = profile
        .lines(&scenario, scenario.graph().find("Spins").expect("its class"))
        .expect("its lines")
        .lines;
    let timed = lines.iter().filter(|line| line.field.is_some()).map(|line| line.time.ns as f64);
    timed
        .zip(clocks.lines())
        .map(|(ns, clock)| (ns / clock.parse::<f64>().expect("a time") - 1.0).abs())
        .collect()
}

fn real_startups(clinit: &Path, jdk: &Jdk) {
    let mut table = Table::new(
        "deep",
        "Program | Startup, deep | With no method | File | Initializers over 1 ms | With their asker",
    );
    table.row("Target | | 5% | 20 MB | | 90%");
    let all = [Real::openapi, Real::tomcat, Real::kotlinc, Real::spring_boot];
    for real in all.into_iter().take(if is_smoke_test() { 2 } else { all.len() }).filter_map(|real| real(jdk))
    {
        let record = |flags: &[&str]| {
            stdout_of(&mut real.under(clinit, jdk, &[&["record", "-o", "out.json"], flags].concat()));
            let file = real.folder().join("out.json");
            (Scenario::load(&file).expect("a recording"), fs::metadata(file).expect("its size").len())
        };
        let ((ordinary, _), (deep, bytes)) = (record(&[]), record(&["--deep"]));
        table.row(format!("{} | {} | {}", real.name, unexplained(&deep, bytes), askers(&ordinary)));
    }
    table.publish();
}

fn unexplained(scenario: &Scenario, bytes: u64) -> String {
    let startup_ns =
        simulate(scenario, &Options::default()).ok().and_then(|run| run.startup_ns()).expect("a startup")
            as f64;
    let mut profile = Profile::default();
    profile.add(scenario, &Options::default());
    let (percent, megabytes) = (100.0 * profile.unexplained_ns() as f64 / startup_ns, bytes as f64 / 1e6);
    let [share, size] = [
        judged(format!("{percent:.1}%"), percent < 5.0),
        judged(format!("{megabytes:.1} MB"), megabytes < 20.0),
    ];
    format!("{} | {share} | {size}", time(startup_ns / 1e9))
}

fn askers(scenario: &Scenario) -> String {
    let run = simulate(scenario, &Options::default()).expect("a run");
    let ownership = Ownership::of(scenario, &run, &[]);
    let slow: Vec<_> = run.claims().filter(|(_, claimed)| claimed.timing.inclusive_ns() > SLOW_NS).collect();
    let requesters =
        slow.iter().filter_map(|&(claim, _)| Asker::of(scenario, &run, &ownership, claim).requester);
    let percent = 100.0
        * requesters.filter(|&requester| requester != Requester::Code(Layer::Platform)).count() as f64
        / slow.len() as f64;
    format!("{} | {}", slow.len(), judged(format!("{percent:.0}%"), percent >= 90.0))
}
