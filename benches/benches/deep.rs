//! How exact the lines of a deep recording are, and how much of a real startup a recording explains.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use clinit_analysis::{Asker, Layer, Ownership, Requester, profile::Profile};
use clinit_benches::{
    clinit_binary,
    figures::{Table, judged, time},
    is_smoke_test,
    programs::Program,
    workspace,
};
use clinit_runtime::{Options, Scenario, simulate};
use clinit_stats::median;
use clinit_testkit::{Jdk, jdks, jdks_from, npm_file, program, stdout_of};
use tempfile::TempDir;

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
    let scratch = TempDir::new().expect("a temporary folder");
    let mut measure = |name: &str, folder: &Path, ready: Option<&str>, words: Vec<String>| {
        let record = |flags: &[&str]| {
            let (mut record, file) = (Command::new(clinit), scratch.path().join("out.json"));
            record
                .args(["record", "-o"])
                .arg(&file)
                .args(flags)
                .args(ready.map(|ready| format!("--until-output={ready}")));
            stdout_of(jdk.select(&mut record).args(&words).current_dir(folder));
            (Scenario::load(&file).expect("a recording"), fs::metadata(file).expect("its size").len())
        };
        let ((ordinary, _), (deep, bytes)) = (record(&[]), record(&["--deep"]));
        table.row(format!("{name} | {} | {}", unexplained(&deep, bytes), askers(&ordinary)));
    };
    for program in [Program::openapi(jdk), Program::tomcat(jdk, false)].into_iter().flatten() {
        measure(
            program.name,
            program.folder(),
            program.ready,
            program.line(0, false).split(' ').map(Into::into).collect(),
        );
    }
    if !is_smoke_test() {
        let words = |first: PathBuf, rest: &str| {
            [first.display().to_string()].into_iter().chain(rest.split(' ').map(Into::into)).collect()
        };
        if let Some(kotlinc) = program("kotlinc") {
            fs::write(scratch.path().join("Hello.kt"), "fun main() = println(1)").expect("a writable folder");
            measure("`kotlinc Hello.kt`", scratch.path(), None, words(kotlinc, "Hello.kt"));
        }
        // With no port among its properties, it serves its standard streams.
        if let Some(server) = npm_file("@pivotal-tools/theia-spring-boot@1.13.0", "language-server") {
            let mut pack = Command::new(jdk.tool("jar"));
            pack.arg("c0fm").arg(scratch.path().join("boot.jar")).args([
                "META-INF/MANIFEST.MF",
                "org",
                "BOOT-INF",
            ]);
            stdout_of(pack.current_dir(server));
            let flags = "--add-opens java.base/java.lang=ALL-UNNAMED -jar boot.jar";
            measure(
                "A Spring Boot 2.2 jar",
                scratch.path(),
                Some("Started BootLang"),
                words(jdk.tool("java"), flags),
            );
        }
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
