//! The files in `tests/version-1` are as the first release stored them, and `numbers.json` has what it made of them.
//! Nothing may rewrite them: if a test here fails, users' files have stopped working.

use std::fs;

use clinit_runtime::{Format, Scenario, Schedule};
use clinit_testkit::jdks;
use serde_json::{Value, json};

use crate::{clinit, column, workspace};

pub const SCENARIOS: [&str; 6] =
    ["written.toml", "written.json", "native.json", "portable.json", "traced.json", "estimated.toml"];

pub fn path(name: &str) -> String {
    workspace().join("cli/tests/version-1").join(name).to_str().unwrap().into()
}

/// The file as plain data, read without clinit.
pub fn data(path: &str) -> Value {
    let text = fs::read_to_string(path).unwrap();
    if path.ends_with(".toml") {
        toml::from_str(&text).unwrap()
    } else {
        serde_json::from_str(&text).unwrap()
    }
}

/// A later release may add keys.
#[track_caller]
fn assert_holds(actual: &Value, kept: &Value, place: &str) {
    match (actual, kept) {
        (_, Value::Object(kept)) => {
            kept.iter().for_each(|(key, kept)| assert_holds(&actual[key], kept, &format!("{place}.{key}")));
        }
        (Value::Array(actual), Value::Array(kept)) if actual.len() == kept.len() => {
            actual.iter().zip(kept).for_each(|(actual, kept)| assert_holds(actual, kept, place));
        }
        _ => assert_eq!(actual, kept, "{place}"),
    }
}

#[test]
fn each_scenario_gives_the_same_numbers_and_suits_each_command() {
    let numbers = data(&path("numbers.json"));
    for name in SCENARIOS {
        let file = path(name);
        let report = clinit(&["run", &file, "--format", "json"]).json();
        assert_holds(&report, &numbers[name], name);
        let class = report["classes"][0]["name"].as_str().unwrap();
        for command in [&["why", class, &file][..], &["advise", &file], &["diff", &file, &file]] {
            assert_eq!(clinit(command).status, 0, "{command:?}");
        }
    }
}

#[test]
fn a_rewrite_loses_nothing() {
    // The order in which classes are declared has no meaning.
    let sorted = |mut scenario: Value| {
        for table in ["class", "interface"] {
            let entries = scenario.get_mut(table).and_then(Value::as_array_mut);
            entries.into_iter().for_each(|entries| entries.sort_by_key(|entry| entry["name"].to_string()));
        }
        scenario
    };
    for name in SCENARIOS {
        let mut scenario = Scenario::load(path(name).as_ref()).unwrap();
        let mut text = Vec::new();
        for format in [Format::Toml, Format::Json] {
            text.clear();
            scenario.write(format, &mut text).unwrap();
            scenario = Scenario::read(text.as_slice()).unwrap();
        }
        // written.json is written.toml in the spelling that clinit writes.
        let kept = data(&path(&name.replace("written.toml", "written.json")));
        assert_holds(&sorted(serde_json::from_slice(&text).unwrap()), &sorted(kept), name);
    }
}

#[test]
fn the_schedule_still_leads_to_its_deadlock() {
    let (scenario, schedule) = (path("racy.toml"), path("schedule.json"));
    assert_eq!(clinit(&["run", &scenario]).status, 0);
    let replayed = clinit(&["run", &scenario, "--schedule", &schedule, "--format", "json"]);
    assert_eq!(
        (replayed.status, column(&replayed.json()["deadlock"], "waits_for")),
        (1, json!(["a.A", "m"]))
    );
    let rewritten = serde_json::to_value(Schedule::load(schedule.as_ref()).unwrap()).unwrap();
    assert_holds(&rewritten, &data(&schedule), "schedule.json");
}

#[test]
fn the_baseline_still_accepts_its_finding() {
    let Some(jdk) = jdks().pop() else { return };
    let classes =
        jdk.compile(&format!("// Shapes.java\n{}", fs::read_to_string(path("Shapes.java")).unwrap()));
    let (baseline, rewritten) = (path("baseline.json"), classes.path().join("baseline.json"));
    let check = |flags: &[&str]| {
        clinit(&[&["check", classes.path().to_str().unwrap(), "--no-jdk"], flags].concat()).status
    };
    assert_eq!((check(&[]), check(&["--baseline", &baseline])), (1, 0));
    check(&["--write-baseline", rewritten.to_str().unwrap()]);
    assert_holds(&data(rewritten.to_str().unwrap()), &data(&baseline), "baseline.json");
}
