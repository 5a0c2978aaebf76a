//! The JSON Schema, as python3-jsonschema applies it, beside the reader.

use std::{collections::BTreeSet, fs, process::Command};

use clinit_runtime::{Format, Mistake, Scenario};
use clinit_testkit::{skip, stdout_of};
use serde_json::{Value, json};

use crate::{Scratch, clinit, version_1, workspace};

const VALIDATE: &str = "
import json, sys, jsonschema
schema, documents = json.load(open(sys.argv[1], encoding='utf-8'))
jsonschema.Draft7Validator.check_schema(schema)
print(json.dumps([jsonschema.Draft7Validator(schema).is_valid(document) for document in documents]))";

fn schema() -> Value {
    clinit(&["schema"]).json()
}

fn read(document: &Value) -> Result<Scenario, Mistake> {
    Scenario::parse(&document.to_string(), Format::Json)
}

/// How many of them are valid, if the validator is installed.
#[track_caller]
fn assert_agreed(documents: &[Value]) -> Option<usize> {
    let python = || Command::new("/usr/bin/python3");
    if !python().args(["-c", "import jsonschema"]).output().is_ok_and(|output| output.status.success()) {
        skip("Debian's python3-jsonschema");
        return None;
    }
    let scratch = Scratch::new();
    let input = scratch.file("input.json", json!([schema(), documents]));
    let verdicts: Vec<bool> =
        serde_json::from_str(&stdout_of(python().args(["-c", VALIDATE, &input]))).unwrap();
    for (document, &is_valid) in documents.iter().zip(&verdicts) {
        let refusal = read(document).err();
        assert_eq!(is_valid, refusal.is_none(), "{refusal:?} in {document}");
    }
    Some(verdicts.into_iter().filter(|&is_valid| is_valid).count())
}

/// It has every key, and declares all that the tests' steps name.
fn complete() -> Value {
    json!({
        "$schema": "a.json", "version": 1, "name": "a", "cores": 2, "until": "X", "origin": "recorded",
        "recording": {"command": ["java"], "jvm": "a", "backend": "a", "unseen": ["a"], "host_cores": 1, "launch_ns": 0, "boot_ns": 0, "compilers_ns": 1, "collector_ns": 1, "uses_cache": true,
            "jvm_number": 1, "jvm_count": 2, "fallback_reason": "a", "started_ms": 0, "other_load_percent": 0, "core_waits": {"main": [[0, 1]]}},
        "observed": {"callers": {"A": 0}},
        "class": [
            {"name": "A", "extends": "X", "implements": [], "init": [], "source": "a.jar", "generated": true},
            {"name": "X"},
        ],
        "interface": [{"name": "J", "extends": ["I"], "default_methods": true, "init": [], "source": "a.jar"}, {"name": "I"}],
        "thread": [{"name": "main", "run": [], "daemon": false}, {"name": "X", "run": ["mark X", "signal X"]}],
    })
}

/// Where each table is in [`complete`], and in the schema.
const TABLES: [(&str, &str); 5] = [
    ("", ""),
    ("/recording", "/properties/recording"),
    ("/class/0", "/properties/class/items"),
    ("/interface/0", "/properties/interface/items"),
    ("/thread/0", "/properties/thread/items"),
];

fn changed(table: &str, key: &str, value: Value) -> Value {
    let mut document = complete();
    document.pointer_mut(table).unwrap()[key] = value;
    document
}

/// The words that the reader offers in place of an unknown one.
fn offered(document: &Value) -> BTreeSet<String> {
    let help = read(document).err().unwrap().help.unwrap();
    help.strip_prefix("use one of: ").unwrap().split(", ").map(Into::into).collect()
}

#[test]
fn bundled_recorded_and_imported_scenarios_are_valid() {
    let bundled = fs::read_dir(workspace().join("scenarios")).unwrap();
    let files = bundled
        .map(|entry| entry.unwrap().path().to_str().unwrap().into())
        .chain(version_1::SCENARIOS.map(version_1::path));
    let documents: Vec<_> = files.map(|file| version_1::data(&file)).chain([complete()]).collect();
    assert!(assert_agreed(&documents).is_none_or(|valid| valid == documents.len()));
}

#[test]
fn it_describes_each_key_of_the_reader_and_takes_the_same_values() {
    let (schema, mut documents) = (schema(), Vec::new());
    for (table, rules) in TABLES {
        let keys = schema.pointer(rules).unwrap()["properties"].as_object().unwrap();
        let unknown = changed(table, "zzzzzzzz", json!(1));
        assert_eq!(keys.keys().cloned().collect::<BTreeSet<_>>(), offered(&unknown));
        documents.push(unknown);
        for (key, rule) in keys {
            assert!(rule["description"].is_string(), "{key}");
            let mut absent = complete();
            absent.pointer_mut(table).unwrap().as_object_mut().unwrap().remove(key).unwrap();
            let values = [
                json!(null),
                json!(true),
                json!(-1),
                json!(0),
                json!(1),
                json!(1.5),
                json!([]),
                json!([1]),
                json!({}),
            ];
            documents.extend(values.map(|value| changed(table, key, value)).into_iter().chain([absent]));
        }
    }
    let origins = schema["properties"]["origin"]["enum"].as_array().unwrap().iter().filter_map(Value::as_str);
    let guessed = changed("", "origin", json!("zzzzzzzz"));
    assert_eq!(origins.map(Into::into).collect::<BTreeSet<_>>(), offered(&guessed));
    documents.extend([guessed, changed("", "version", json!(2)), changed("", "cores", json!("2"))]);
    documents
        .extend(["name", "extends", "implements", "init"].map(|key| changed("/class/0", key, json!(""))));
    assert!(assert_agreed(&documents).is_none_or(|valid| valid > 0 && valid < documents.len()));
}

#[test]
fn it_takes_the_same_steps() {
    let with_step = |step: &str| changed("/thread/0", "run", json!(["lock X", step]));
    let (schema, verbs) = (schema(), offered(&with_step("zzzzzzzz")));
    let examples = schema["definitions"]["step"]["examples"].as_array().unwrap().iter();
    let shown: BTreeSet<_> =
        examples.map(|step| step.as_str().unwrap().split(' ').next().unwrap().to_owned()).collect();
    assert_eq!(shown, verbs);

    let steps = |verbs: &[&str], rests: &[&str]| -> Vec<_> {
        verbs
            .iter()
            .flat_map(|verb| rests.iter().map(move |rest| with_step(&format!("{verb}{rest}"))))
            .collect()
    };
    let all: Vec<_> = verbs.iter().map(String::as_str).chain(["", "slep", "Work", " use"]).collect();
    let times = [
        " 2ms",
        " 2 s ",
        "\t.5us",
        " 1.e3µs",
        " 2E-1μs",
        " 3ns X",
        " 2",
        " ms",
        " -1ms",
        " 1,5ms",
        " 2min",
        " 2msX",
        " 2ms gc",
        " 2ms gc io",
    ];
    let sites = [" X at a b", r#" "X" at "a""#, r#" "X" a"#, r#" "X" at"#, r#" "X" at "a" from b"#];
    let documents = [
        steps(&all, &["", " ", " X", "X", r#" "\u0058" "#, r#" "X"#, r#" """#, r#" "\q""#, r#" "X" Y"#]),
        steps(&["work", "load", "sleep"], &times),
        steps(&["use", "try"], &sites),
    ]
    .concat();
    assert!(assert_agreed(&documents).is_none_or(|valid| valid > 0 && valid < documents.len()));
}
