//! `check` of a scenario, and `run --schedule`.

use std::{fs, path::Path};

use clinit_testkit::sketch;
use serde_json::json;

use crate::{Scratch, assert_expected, clinit, column};

const RARE: &str = "scenarios/rare-deadlock.toml";
/// Never rewritten: later releases must keep opening it.
const VERSION_1: &str = r#"{"version": 1, "turns": [
    {"thread": "main", "stops_before": "claim app.Theme", "occurrence": 1}, {"thread": "worker"}]}"#;
const SAFE: &str = "class A: work 1ns\nthread a: lock m; use A\nthread b: lock m; use A";

#[test]
fn kept_examples() {
    for (name, args) in [
        ("check-scenario.txt", &["check", RARE][..]),
        ("check-scenario.json", &["check", RARE, "--format", "json"]),
        ("check-lock-order.txt", &["check", "scenarios/lock-order.toml"]),
    ] {
        let finished = clinit(args);
        assert_eq!((finished.status, finished.stderr.as_str()), (1, ""));
        assert_expected(name, &finished.stdout);
    }
}

#[test]
fn a_saved_schedule_replays_in_every_format() {
    let scratch = Scratch::new();
    let saved = scratch.path("hang.json");
    let checked = clinit(&["check", RARE, "--write-schedule", &saved]);
    assert!(
        checked.stdout.contains(&format!("clinit run {RARE} --schedule '{saved}'")),
        "{}",
        checked.stdout
    );
    assert_expected("schedule.json", &fs::read_to_string(&saved).unwrap());

    assert_eq!(clinit(&["run", RARE]).status, 0);
    let from_an_editor = scratch.file("old.json", format!("\u{feff}{}\r\n", VERSION_1.replace('\n', "\r\n")));
    for schedule in [&saved, &from_an_editor] {
        let report = clinit(&["run", RARE, "--schedule", schedule, "--format", "json"]).json();
        assert_eq!(column(&report["deadlock"], "waits_for"), json!(["app.Theme", "app.Settings"]));
        assert_eq!(column(&report["classes"], "self_ns"), json!([9_000_000, 1_000_000]));
        assert_eq!(report["scheduled"], true);
    }
    for extension in ["txt", "csv", "html", "pftrace", "folded"] {
        let file = scratch.path(&format!("report.{extension}"));
        assert_eq!(clinit(&["run", RARE, "--schedule", &saved, "-o", &file]).status, 1);
        assert!(fs::metadata(file).unwrap().len() > 0);
    }
}

#[test]
fn the_answers_without_a_deadlock() {
    let scratch = Scratch::new();
    let written = scratch.file("written.toml", sketch(SAFE));
    let recorded = scratch.file("recorded.toml", sketch(&format!("origin = \"recorded\"\n{SAFE}")));
    let unwritten = scratch.path("schedule.json");
    for (file, budget, status, verdict, words) in [
        (&written, "100", 0, "none-possible", "No deadlock is possible"),
        (&recorded, "100", 0, "none-found", "a recording lacks each use"),
        (&written, "2", 3, "budget-spent", "the budget of 2 states is spent"),
    ] {
        let table = clinit(&["check", file, "--budget", budget, "--write-schedule", &unwritten]);
        assert!(table.stdout.contains(words) && !Path::new(&unwritten).exists(), "{}", table.stdout);
        let report = clinit(&["check", file, "--budget", budget, "--format", "json"]).json();
        assert_eq!(
            (table.status, &report["verdict"], &report["findings"]),
            (status, &json!(verdict), &json!([]))
        );
    }
}

#[test]
fn every_file_of_a_folder_is_searched() {
    let scratch = Scratch::new();
    scratch.file("runs/1.toml", sketch(SAFE));
    scratch.file("runs/2.toml", sketch("thread main: await ready"));
    scratch.file("runs/3.toml", sketch(SAFE));
    let folder = scratch.path("runs");
    let report = clinit(&["check", &folder, "--format", "json"]).json();
    assert_eq!(report["recordings"], json!({"count": 3, "replayed": "2.toml"}));
    assert_eq!(report["findings"][0]["id"], "task:ready");
    clinit(&["check", &folder, "--write-schedule", &scratch.path("runs/4.json")])
        .assert_refused("folder's runs");
    clinit(&["run", &folder, "--schedule", &scratch.file("s.json", VERSION_1)])
        .assert_refused("fits one scenario");
}

#[test]
fn refusals() {
    let scratch = Scratch::new();
    let schedule = scratch.file("hang.json", VERSION_1);
    let run = |more: &[&str]| clinit(&[&["run", RARE, "--schedule", &schedule], more].concat());
    for flag in [["--cores", "2"], ["--runs", "2"], ["--lazy", "Theme"], ["--scale", "Theme=2"]] {
        run(&flag).assert_refused("cannot be used with");
    }
    run(&["--engine", "threads"]).assert_refused("the system picks the order");
    run(&["-o", &schedule]).assert_refused("it is also the input");
    clinit(&["run", "scenarios/lock-order.toml", "--schedule", &schedule])
        .assert_refused("hang.json: turn 1 does not fit the scenario");
    clinit(&["run", RARE, "--schedule", RARE]).assert_refused("--write-schedule FILE` writes a schedule");
    clinit(&["run", RARE, "--schedule", &scratch.path("none.json")]).assert_refused("cannot read it");
    let scenario = scratch.file("safe.toml", sketch(SAFE));
    clinit(&["check", &scenario, "--write-schedule", &scenario]).assert_refused("it is also the input");
    clinit(&["check", RARE, "--write-schedule", &schedule, "-o", &schedule])
        .assert_refused("the report's file");
}
