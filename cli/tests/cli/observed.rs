//! What the reports make of stacks, samples and exceptions, on a recording that is written by hand.

use serde_json::{Value, json};

use crate::{Scratch, clinit, column, version_1};

const MS: u64 = 1_000_000;

/// Main boots for 1 ms and parses for 9. Through a library it then needs `Table`, whose initializer takes `30 + extra` ms.
fn recording(extra: u64) -> Value {
    let frame =
        |class, method, line| json!({"class": class, "method": method, "file": "F.java", "line": line});
    let initializer = |line, offset| json!({"class": "lib.Table", "method": "<clinit>", "file": "F.java", "line": line, "offset": offset});
    json!({"version": 1, "origin": "recorded", "recording": {"boot_ns": MS},
    "class": [
        {"name": "shop.Main", "source": "shop.jar"},
        {"name": "lib.Table", "source": "lib.jar", "init": [format!("work {}ms", 30 + extra)]},
        {"name": "lib.Seeds", "init": ["throw"]},
        {"name": "lib.Dice", "extends": "lib.Seeds"},
    ],
    "thread": [{"name": "main", "run": [
        "work 1ms", "use shop.Main", "work 9ms", "use lib.Table at lib.Client.open(F.java:2)", "try lib.Dice at one", "try lib.Dice at two",
    ]}],
    "observed": {
        "frames": [
            frame("shop.Main", "main", 1), frame("lib.Client", "open", 2), initializer(11, 3), initializer(13, 12),
            frame("java.util.regex.Pattern", "compile", 5), frame("shop.Main", "parse", 6),
        ],
        "stacks": [[0, 0], [1, 1], [2, 2], [4, 3], [3, 2], [5, 1]],
        "callers": {"lib.Table": 2},
        "failures": {"lib.Seeds": [{"exception": "lib.Broken", "message": "=<b>\u{1b}", "stack": 2}, {"exception": "java.io.EOFException", "stack": 0}]},
        "samples": {"main": [[MS, 9 * MS, 6, 8], [9 * MS, 30 * MS, 4, 21], [30 * MS, (40 + extra) * MS, 5, 2]]},
        "initializers": {"lib.Table": {
            "statements": [{"offset": 0, "line": 10, "sets": ["WORD"]}, {"offset": 9, "line": 13, "fills": "WORD"}, {"offset": 20, "line": 14, "sets": ["SIZE"]}],
            "reads": {"SIZE": "shop.Main.main(F.java:9)"},
        }},
    }})
}

#[test]
fn why_has_the_lines_of_an_initializer_and_pools_a_series() {
    let scratch = Scratch::new();
    let file = scratch.file("runs/1.json", recording(0));
    let lines = &clinit(&["why", "Table", &file, "--format=json"]).json()["lines"];
    assert_eq!(column(lines, "line"), json!([10, 13, 14]));
    assert_eq!(column(lines, "field"), json!(["WORD", null, "SIZE"]));
    assert_eq!(column(lines, "inclusive_ns"), json!([20 * MS, 10 * MS, 0]));
    assert_eq!(column(lines, "causes"), json!([["compiling a regex"], ["computing"], []]));
    assert_eq!(column(lines, "read"), json!([false, false, true]));
    let table = clinit(&["why", "Table", &file]).stdout;
    assert!(
        table.contains("~10.00  (fills WORD)  unread")
            && table.contains("first read at shop.Main.main(F.java:9)"),
        "{table}"
    );

    scratch.file("runs/2.json", recording(6));
    scratch.file("runs/3.json", recording(0));
    let lines = &clinit(&["why", "Table", &scratch.path("runs"), "--format=json"]).json()["lines"];
    assert_eq!(column(lines, "inclusive_ns"), json!([20 * MS, 12 * MS, 0]));
    assert_eq!(column(lines, "few_samples"), json!([false, false, true]));
}

#[test]
fn why_finds_the_users_own_frame() {
    let scratch = Scratch::new();
    let file = scratch.file("r.json", recording(0));
    let why = |flags: &[&str]| clinit(&[&["why", "Table", &file, "--format=json"], flags].concat()).json();
    assert_eq!(why(&[])["stack"], json!(["lib.Client.open(F.java:2)", "shop.Main.main(F.java:1)"]));
    assert_eq!(why(&[])["own_frame"], "shop.Main.main(F.java:1)");
    assert_eq!(why(&["--own=lib"])["own_frame"], "lib.Client.open(F.java:2)");
    assert_eq!(why(&["--own=sh*.jar"])["own_frame"], "shop.Main.main(F.java:1)");
    assert_eq!(why(&["--own=li"])["asked_by"], "library");
    assert!(clinit(&["run", &file, "--own=li"]).stderr.contains("--own `li` fits no class"));
}

#[test]
fn time_outside_initializers_has_its_methods_and_the_flame_graph_its_frames() {
    let scratch = Scratch::new();
    let file = scratch.file("r.json", recording(0));
    let outside = &clinit(&["run", &file, "--format=json"]).json()["outside_initializers"];
    assert_eq!(
        (column(&outside["methods"], "method"), column(&outside["methods"], "time_ns")),
        (json!(["shop.Main.parse"]), json!([9 * MS]))
    );
    assert_eq!(
        clinit(&["run", &file, "--format=folded"]).stdout,
        "main;(boot) 1000000\n\
         main;shop.Main.main;lib.Client.open;lib.Table.<clinit>:11;java.util.regex.Pattern.compile 21000000\n\
         main;shop.Main.main;lib.Client.open;lib.Table.<clinit>:13 10000000\n\
         main;shop.Main.main;shop.Main.parse 8000000\n"
    );
    let mut stalled = recording(0);
    stalled["observed"]["samples"]["main"][0] = json!([5 * MS, 9 * MS, 6, 4]);
    let report = clinit(&["run", &scratch.file("stalled.json", stalled), "--format=json"]).json();
    assert_eq!(report["outside_initializers"]["unexplained_ns"], 4 * MS);
}

#[test]
fn a_failure_leads_to_its_first_error() {
    let scratch = Scratch::new();
    let file = scratch.file("r.json", recording(0));
    assert!(
        clinit(&["run", &file])
            .stdout
            .contains("  lib.Dice: java.io.EOFException, in lib.Seeds\n  lib.Seeds: java.io.EOFException\n")
    );
    let failure = &clinit(&["why", "Dice", &file, "--format=json"]).json()["failure"];
    assert_eq!((&failure["thrown_by"], &failure["later_uses"]), (&json!("lib.Seeds"), &json!(["two"])));
    assert!(
        clinit(&["why", "Seeds", &file]).stdout.contains("lib.Broken: =<b>\\u{1b}\n    at lib.Client.open")
    );
}

#[test]
fn a_recording_without_samples_gives_the_command_for_them() {
    let why = clinit(&["why", "java.lang.System", &version_1::path("native.json")]).stdout;
    assert!(why.contains("clinit record --deep --runs 5") && why.contains("The JVM asked for it"), "{why}");
}

#[test]
fn damaged_observations_are_refused() {
    let scratch = Scratch::new();
    let damage = [
        ("/stacks/0/1", 1),
        ("/stacks/0/0", 6),
        ("/callers/lib.Table", 7),
        ("/samples/main/1/0", 0),
        ("/initializers/lib.Table/statements/0/offset", 99),
    ];
    for (place, value) in damage {
        let mut scenario = recording(0);
        *scenario["observed"].pointer_mut(place).unwrap() = value.into();
        clinit(&["run", &scratch.file("r.json", scenario)]).assert_refused("`observed` is damaged");
    }
}

#[test]
fn a_renamed_thread_does_not_lose_its_samples_in_silence() {
    let (scratch, mut scenario) = (Scratch::new(), recording(0));
    scenario["thread"][0]["name"] = "ui".into();
    clinit(&["run", &scratch.file("r.json", scenario)]).assert_refused("samples of the thread `main`");
}

#[test]
fn observations_and_frames_survive_both_formats() {
    use clinit_runtime::{Format, Scenario, Step};
    let mut written = recording(0);
    written["thread"][0]["run"] = json!([r#"use lib.Table at "a from b" from c from "d at e""#]);
    let scenario = Scenario::parse(&written.to_string(), Format::Json).unwrap();
    for format in [Format::Json, Format::Toml] {
        let mut bytes = Vec::new();
        scenario.write(format, &mut bytes).unwrap();
        let again = Scenario::parse(str::from_utf8(&bytes).unwrap(), format).unwrap();
        let [Step::Use(_, Some(site))] = *again.thread_steps(again.threads()[0]) else { panic!("one use") };
        assert_eq!(again.site_frames(site).collect::<Vec<_>>(), ["a from b", "c", "d at e"]);
        assert_eq!(again.info(), scenario.info());
    }
}
