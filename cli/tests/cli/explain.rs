//! `clinit explain` on the sample dumps.

use std::fs::{self, File};

use serde_json::json;

use crate::{Finished, Scratch, assert_expected, clinit, column, command, workspace};

const JDK_17: &str = "dump/tests/samples/jdk17.txt";

fn sample(path: &str) -> String {
    fs::read_to_string(workspace().join(path)).unwrap()
}

#[test]
fn the_json_is_as_expected_from_standard_input() {
    let dump = File::open(workspace().join("dump/tests/samples/anr.txt")).unwrap();
    let finished =
        Finished::from(command(&["explain", "-", "--format", "json"]).stdin(dump).output().unwrap());
    assert_eq!(finished.status, 1);
    assert_expected("explain.json", &finished.stdout);
}

#[test]
fn of_several_dumps_the_deadlock_is_told() {
    let (scratch, dump) = (Scratch::new(), sample(JDK_17));
    let log = scratch.file("app.log", [&dump, &dump[..dump.find("\"painter").unwrap()]].concat());
    let finished = clinit(&["explain", &log, "-o", &scratch.path("hang.json")]);
    assert!(finished.stderr.contains("main, painter wait for each other"), "{}", finished.stderr);
    let report: serde_json::Value = serde_json::from_str(&sample(&scratch.path("hang.json"))).unwrap();
    assert_eq!((finished.status, column(&report["dumps"], "verdict")), (1, json!(["deadlock", "undecided"])));
    assert_eq!(column(&report["deadlock"], "thread"), json!(["main", "painter"]));
}

#[test]
fn names_cannot_steer_the_terminal() {
    let scratch = Scratch::new();
    let finished =
        clinit(&["explain", &scratch.file("dump", sample(JDK_17).replace("painter", "a\x1b[2Jb"))]);
    assert!(finished.stdout.contains(r"held by a\u{1b}[2Jb"), "{}", finished.stdout);
}

#[test]
fn bad_input_is_refused() {
    let scratch = Scratch::new();
    clinit(&["explain", "README.md"]).assert_refused("README.md: this is no thread dump");
    clinit(&["explain", "absent.txt"]).assert_refused("absent.txt: cannot read it");
    clinit(&["explain", JDK_17, "--classpath", "absent.jar"]).assert_refused("absent.jar");
    let huge = scratch.path("huge.log");
    File::create(&huge).unwrap().set_len(257 << 20).unwrap();
    clinit(&["explain", &huge]).assert_refused("larger than the limit of 256 MiB");
    let dump = scratch.file("dump.json", sample(JDK_17));
    clinit(&["explain", &dump, "-o", &dump]).assert_refused("it is also the input");
}
