//! What the commands make of stored recordings: their command, their JVMs and their machine.

use std::fs;

use serde_json::{Value, json};

use crate::{Scratch, clinit};

fn recording(main: &str, ms: u32, about: Value) -> Value {
    json!({"version": 1, "name": main, "origin": "recorded", "recording": about,
        "class": [{"name": "A", "init": [format!("work {ms}ms")]}], "thread": [{"name": "main", "run": ["use A"]}]})
}

#[test]
fn the_values_in_an_old_command_are_never_shown() {
    let scratch = Scratch::new();
    let command =
        ["java", "-Ddb.password=hunter2", "-jar", "app.jar", "--api-token", "hunter2", "pg://u:hunter2@db"];
    let file = scratch.file("old.json", recording("app.jar", 5, json!({"command": command})));
    let run = ["table", "json", "csv", "html", "folded"].map(|format| vec!["run", &file, "--format", format]);
    let diff =
        ["table", "json", "markdown", "html"].map(|format| vec!["diff", &file, &file, "--format", format]);
    let others = [
        vec!["why", "A", &file, "--format=json"],
        vec!["advise", &file, "--format=json"],
        vec!["diff", "java -Dp=hunter2 A", &file],
    ];
    for words in run.iter().chain(&diff).chain(&others) {
        let finished = clinit(words);
        assert!(!(finished.stdout + &finished.stderr).contains("hunter2"), "{words:?}");
    }
    let shown = &clinit(&["run", &file, "--format=json"]).json()["recording"]["command"];
    assert_eq!(*shown, json!(["java", "-Ddb.password=***", "-jar", "app.jar", "--api-token", "***", "***"]));
}

#[test]
fn an_old_series_is_of_its_longest_jvm_and_not_of_the_probe() {
    let scratch = Scratch::new();
    for (side, ms) in [("base", 100), ("head", 600)] {
        for run in 1..=3 {
            scratch.file(&format!("{side}/run-00{run}.json"), recording("java", 30, json!({})));
            scratch.file(&format!("{side}/jvm-2/run-00{run}.json"), recording("app.Main", ms, json!({})));
        }
    }
    let [base, head] = ["base", "head"].map(|side| scratch.path(side));
    for (flags, main, status) in
        [(&[][..], "app.Main", 1), (&["--jvm=1"], "java", 0), (&["--jvm=Main"], "app.Main", 1)]
    {
        let finished = clinit(&[&["diff", &base, &head, "--format=json"], flags].concat());
        assert_eq!((finished.json()["head_jvm"]["main"].as_str(), finished.status), (Some(main), status));
        assert_eq!(clinit(&[&["advise", &head, "--format=json"], flags].concat()).json()["name"], main);
    }
    let probe = scratch.file("app.json", recording("java", 30, json!({})));
    scratch.file("app.jvm-2.json", recording("app.Main", 100, json!({})));
    assert_eq!(clinit(&["advise", &probe, "--format=json"]).json()["name"], "app.Main");
    clinit(&["run", &base, "--jvm=3"]).assert_refused("the command's JVMs are: 1 (java), 2 (app.Main)");
}

#[test]
fn recordings_of_different_jvms_are_not_compared_and_a_stale_side_file_is_not_taken() {
    let scratch = Scratch::new();
    let file = |name, number, started| {
        scratch.file(
            name,
            recording(
                &format!("Main{number}"),
                5,
                json!({"jvm_number": number, "jvm_count": 2, "started_ms": started}),
            ),
        )
    };
    let (base, head) = (file("base.json", 1, 10), file("head.json", 2, 20));
    clinit(&["diff", &base, &head]).assert_refused("pick one with --jvm 1 or --jvm 2");
    file("head.jvm-2.json", 1, 19);
    clinit(&["diff", &base, &head, "--jvm=1"]).assert_refused("no JVM fits --jvm 1");
    file("head.jvm-2.json", 1, 20);
    assert_eq!(clinit(&["diff", &base, &head, "--jvm=1", "--format=json"]).json()["head_jvm"]["number"], 1);
}

#[test]
fn a_machine_is_busy_only_if_others_used_it_and_the_program_waited() {
    let scratch = Scratch::new();
    for (load, waited_ms, is_busy) in [(60, 70, true), (0, 70, false), (60, 5, false)] {
        let about = json!({"other_load_percent": load, "core_waits": {"main": [[10_000_000, waited_ms * 1_000_000]]}});
        let file = scratch.file("runs/a.json", recording("Main", 100, about));
        let expected =
            json!({"busy": is_busy, "core_wait_ns": waited_ms * 1_000_000, "other_load_percent": load});
        assert_eq!(clinit(&["run", &file, "--format=json"]).json()["machine"], expected);
        let folder = scratch.path("runs");
        for words in [
            &["run", &file][..],
            &["advise", &file],
            &["advise", &folder],
            &["run", &file, "--format=html"],
            &["diff", &file, &file],
        ] {
            let finished = clinit(words);
            let warning =
                "other processes used 60% of its cores, and 70.0% of startup was waiting for a core";
            assert_eq!((finished.stdout + &finished.stderr).contains(warning), is_busy, "{words:?}");
        }
    }
}

#[test]
fn an_import_does_not_replace_a_file_that_is_no_scenario() {
    let scratch = Scratch::new();
    let config = scratch.file("config.json", r#"{"port": 80}"#);
    clinit(&["import", &scratch.file("a.jar", ""), "-o", &config]).assert_refused("it is not a scenario");
    assert_eq!(fs::read_to_string(config).unwrap(), r#"{"port": 80}"#);
}
