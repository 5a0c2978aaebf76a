//! Where results go.

use std::{fs, process::Stdio};

use serde_json::json;

use crate::{Scratch, clinit, command};

const APP: &str = "scenarios/app-startup.toml";

#[test]
fn the_extension_chooses_the_format() {
    let scratch = Scratch::new();
    for (name, format) in [
        ("out.JSON", "json"),
        ("out.csv", "csv"),
        ("out.txt", "table"),
        ("out.html", "html"),
        ("out.folded", "folded"),
    ] {
        let path = scratch.file(name, "older");
        assert_eq!(clinit(&["run", APP, "-o", &path]).stdout, "");
        assert_eq!(fs::read_to_string(path).unwrap(), clinit(&["run", APP, "--format", format]).stdout);
    }
    assert_eq!(fs::read_dir(scratch.0.path()).unwrap().count(), 5, "no draft is left");
}

#[test]
fn a_bad_path_fails_before_the_work() {
    let scratch = Scratch::new();
    let slow = scratch.file("slow.toml", "version = 1\nthread = [{name = 'main', run = ['sleep 9999s']}]");
    for (path, message) in [
        (scratch.path("no/out.json"), "folder does not exist"),
        (scratch.path(""), "it is a folder"),
        (slow.clone(), "also the input"),
    ] {
        clinit(&["run", &slow, "--engine", "threads", "-o", &path]).assert_refused(message);
    }
}

#[test]
fn a_failed_run_leaves_the_earlier_file() {
    let scratch = Scratch::new();
    let path = scratch.file("out.json", "earlier");
    clinit(&["run", APP, "--until", "never", "-o", &path]).assert_refused("unknown mark");
    assert_eq!(fs::read_to_string(path).unwrap(), "earlier");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let classes: Vec<_> = (0..5000).map(|n| json!({"name": format!("C{n}")})).collect();
    let uses: Vec<_> = (0..5000).map(|n| format!("use C{n}")).collect();
    let scratch = Scratch::new();
    let file = scratch.file(
        "wide.json",
        json!({"version": 1, "class": classes, "thread": [{"name": "main", "run": uses}]}),
    );
    for format in ["table", "json", "csv", "html", "perfetto", "folded"] {
        let mut command = command(&["run", &file, "--top", "5000", "--format", format]);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        drop(child.stdout.take());
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), output.stderr.as_slice()), (Some(0), &b""[..]), "{format}");
    }
}

#[test]
fn colour_is_for_terminals() {
    assert!(!clinit(&["run", APP]).stdout.contains('\u{1b}'));
    let forced = command(&["run", APP]).env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR").output().unwrap();
    assert!(forced.stdout.contains(&0x1b));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    clinit(&["run", APP, "-o", "/dev/full"]).assert_refused("cannot write /dev/full");
}

#[cfg(unix)]
#[test]
fn links_and_redirections_are_written_through() {
    let scratch = Scratch::new();
    std::os::unix::fs::symlink("target.txt", scratch.path("link")).unwrap();
    clinit(&["run", APP, "-o", &scratch.path("link")]);
    let table = fs::read_to_string(scratch.path("target.txt")).unwrap();

    let log = scratch.file("log", "earlier\n");
    let appending = fs::File::options().append(true).open(&log).unwrap();
    command(&["run", APP, "-o", "/dev/stdout"]).stdout(appending).output().unwrap();
    assert_eq!(fs::read_to_string(log).unwrap(), format!("earlier\n{table}"));
}

#[test]
fn a_single_recording_does_not_join_a_series() {
    let scratch = Scratch::new();
    scratch.file("before/.clinit-series", "run-001.json\n");
    clinit(&["record", "-o", &scratch.path("before"), "--", "java"])
        .assert_refused("would mix with the series");
}

#[test]
fn a_deadlock_is_named_when_the_report_goes_to_a_file() {
    let scratch = Scratch::new();
    let scenario = json!({
        "version": 1,
        "class": [{"name": "A", "init": ["work 1ms", "use B"]}, {"name": "B", "init": ["work 1ms", "use A"]}],
        "thread": [{"name": "main", "run": ["use A"]}, {"name": "other", "run": ["use B"]}],
    });
    let (scenario, report) = (scratch.file("a.json", scenario), scratch.path("report.txt"));
    for (words, verdict) in [
        (&["run", &scenario][..], "main in A waits for B"),
        (&["why", "A", &scenario], "other in B waits for A"),
        (&["check", &scenario], "a schedule of a.json deadlocks"),
    ] {
        let failed = clinit(&[words, &["-o", &report]].concat());
        assert!(failed.status == 1 && failed.stderr.contains(verdict), "{}", failed.stderr);
        assert!(!clinit(words).stderr.contains(verdict));
    }
}
