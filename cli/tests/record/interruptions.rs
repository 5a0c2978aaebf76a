//! A signal at any moment loses no earlier file, and leaves no draft and no child.

use std::{
    fs,
    os::unix::process::{CommandExt, ExitStatusExt},
    path::Path,
    process::{Child, Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use clinit_runtime::Scenario;
use clinit_testkit::jdks;
use tempfile::TempDir;

use crate::support::{CYCLE, NAPPER, clinit, names_in};

const SIGTERM: i32 = 15;
const MILLISECOND: Duration = Duration::from_millis(1);

/// In a process group of its own, with `tmp` as its temporary folder.
fn start(command: &mut Command, folder: &Path) -> Child {
    fs::create_dir_all(folder.join("tmp")).unwrap();
    command.env("TMPDIR", folder.join("tmp")).stdout(Stdio::null()).stderr(Stdio::null());
    command.process_group(0).spawn().unwrap()
}

fn signal(name: &str, target: &str) {
    // It may have ended.
    Command::new("sh").args(["-c", &format!("kill -{name} {target}")]).output().unwrap();
}

fn wait_until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never came about");
        sleep(MILLISECOND);
    }
}

/// Whether a process works in this folder or below it.
fn is_in_use(folder: &Path) -> bool {
    let folder = folder.canonicalize().unwrap();
    let mut places =
        fs::read_dir("/proc").unwrap().flatten().filter_map(|it| it.path().join("cwd").read_link().ok());
    places.any(|place| place.starts_with(&folder))
}

#[test]
fn a_report_that_is_being_written_is_dropped() {
    let folder = TempDir::new().unwrap();
    let (folder, out) = (folder.path(), folder.path().join("out.json"));
    let classes: Vec<_> =
        (1..20_000).map(|n| format!(r#"{{"name":"C{n}","extends":"C{}"}}"#, n - 1)).collect();
    let (classes, thread) = (classes.join(","), r#"{"name":"main","run":["use C19999"]}"#);
    let scenario = format!(r#"{{"version":1,"class":[{{"name":"C0"}},{classes}],"thread":[{thread}]}}"#);
    fs::write(folder.join("big.json"), scenario).unwrap();
    let is_draft =
        |name: &String| name.starts_with('.') && fs::metadata(folder.join(name)).is_ok_and(|it| it.len() > 0);
    let is_dropped = || {
        fs::write(&out, "earlier").unwrap();
        let mut child = start(clinit(folder, "run").args(["big.json", "-o", "out.json"]), folder);
        wait_until(|| names_in(folder).iter().any(is_draft) || fs::metadata(&out).unwrap().len() > 7);
        signal("TERM", &child.id().to_string());
        let status = child.wait().unwrap();
        assert_eq!(names_in(folder), ["big.json", "out.json", "tmp"]);
        let text = fs::read_to_string(&out).unwrap();
        assert!(text == "earlier" || serde_json::from_str::<serde_json::Value>(&text).is_ok());
        text == "earlier" && status.signal() == Some(SIGTERM)
    };
    // The signal may come too late.
    assert!((0..20).any(|_| is_dropped()));
}

#[test]
fn a_proof_that_is_running_is_killed() {
    let Some(jdk) = jdks().into_iter().next() else { return };
    let classes = jdk.compile(CYCLE);
    let folder = classes.path();
    let mut command = clinit(folder, "check");
    command.args([".", "--prove", "--time-limit", "600s", "--jdk"]).arg(&jdk.home);
    let mut child = start(command.env("STUCK", folder.join("stuck")), folder);
    wait_until(|| folder.join("stuck").exists());
    signal("TERM", &child.id().to_string());
    assert_eq!(child.wait().unwrap().signal(), Some(SIGTERM));
    wait_until(|| !is_in_use(folder));
    assert_eq!(names_in(&folder.join("tmp")), [""; 0]);
}

#[test]
fn a_recording_may_be_stopped_at_any_moment() {
    let Some(jdk) = jdks().into_iter().next() else { return };
    let folder = TempDir::new().unwrap();
    let (folder, java) = (folder.path(), format!("'{}' -version", jdk.tool("java").display()));
    let commands: [&[&str]; 3] = [
        &["record", "-o", "out.json", "sh", "-c", &java],
        &["record", "--runs", "2", "-o", "runs", "sh", "-c", &java],
        &["diff", "--runs", "2", "-o", "diff.json", "--record", &java, &java],
    ];
    let mut random = fastrand::Rng::with_seed(8);
    for words in commands {
        let begun = Instant::now();
        start(clinit(folder, words[0]).args(&words[1..]), folder).wait().unwrap();
        let (whole, names) = (begun.elapsed(), names_in(folder));
        for _ in 0..12 {
            let mut child = start(clinit(folder, words[0]).args(&words[1..]), folder);
            // More often near the start, where most is set up.
            sleep(whole.mul_f64(random.f64().powi(3)));
            let group = if random.bool() { "-" } else { "" };
            signal(["INT", "TERM", "HUP"][random.usize(..3)], &format!("{group}{}", child.id()));
            child.wait().unwrap();

            assert!(!is_in_use(folder), "{words:?} left a child");
            assert_eq!((names_in(folder), names_in(&folder.join("tmp"))), (names.clone(), vec![]));
            Scenario::load(&folder.join("out.json")).unwrap();
            if words.contains(&"runs") {
                for name in ["run-001.json", "run-002.json"] {
                    Scenario::load(&folder.join("runs").join(name)).unwrap();
                }
                // Such a folder is kept only for its whole runs.
                for name in
                    names_in(&folder.join("runs")).iter().filter(|name| name.starts_with("incomplete-"))
                {
                    assert_eq!(names_in(&folder.join("runs").join(name)), ["run-001.json"]);
                }
            }
        }
    }
}

#[test]
fn an_interrupted_tuning_reports_what_it_has() {
    let Some(jdk) = jdks().pop() else { return };
    let folder = jdk.compile(NAPPER);
    let (folder, mut tune) = (folder.path(), clinit(folder.path(), "tune"));
    let mut child =
        start(tune.args(["-o", "out.json"]).arg(jdk.tool("java")).args(["-Dnap=200", "Main"]), folder);
    let has_a_cache = || {
        let scratch = fs::read_dir(folder.join("tmp"))
            .unwrap()
            .flatten()
            .filter_map(|entry| fs::read_dir(entry.path()).ok());
        scratch
            .flatten()
            .flatten()
            .any(|file| file.path().extension().is_some_and(|end| end == "aot" || end == "jsa"))
    };
    wait_until(has_a_cache);
    signal("INT", &child.id().to_string());
    assert_eq!(child.wait().unwrap().code(), Some(130));
    let report: serde_json::Value =
        serde_json::from_slice(&fs::read(folder.join("out.json")).unwrap()).unwrap();
    assert!(report["interrupted"] == true && report["startup_ns"].as_u64() > Some(200_000_000));
    assert!(names_in(&folder.join("tmp")).is_empty() && !is_in_use(folder));
}
