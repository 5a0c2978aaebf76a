//! Launchers that start more than one JVM.

use std::fs;

use clinit_runtime::Scenario;
use serde_json::json;

use crate::support::{clinit, clinit_record, expect, napper, report};

#[test]
fn the_program_is_taken_and_not_the_probe_before_it() {
    let Some((jdk, folder)) = napper() else { return };
    let (folder, java) = (folder.path(), jdk.tool("java"));
    let launcher = |ms| format!("'{0}' -version; '{0}' -Dnap={ms} Main", java.display());
    let record = |flags: &[&str], status, message| {
        expect(clinit_record(folder).args(flags).args(["sh", "-c", &launcher(0)]), status, message);
    };
    let main_of = |file: &str| Scenario::load(&folder.join(file)).unwrap().info().name.clone().unwrap();
    record(&["-o", "app.json"], 0, "the first is of Main (JVM 2 of 2)");
    assert_eq!(["app.json", "app.jvm-2.json"].map(main_of), ["Main", "java"]);
    assert!(
        expect(clinit(folder, "advise").arg("app.json"), 0, "").starts_with("Main, JVM 2 of 2, recorded")
    );
    assert_eq!(report(clinit(folder, "run").args(["app.json", "--jvm=1"]), 0)["name"], "java");
    record(&["-o", "app.json", "--jvm=1"], 0, "");
    assert_eq!(["app.json", "app.jvm-2.json"].map(main_of), ["java", "Main"]);
    record(&["-o", "kept.json", "--jvm=Other"], 2, "the command's JVMs are: 1 (java), 2 (Main)");
    record(&["-o", "runs", "--runs=1"], 0, "the folder gets Main (JVM 2 of 2)");
    assert_eq!(
        ["kept.json", "runs/run-001.json", "runs/jvm-2/run-001.json"].map(main_of),
        ["Main", "Main", "java"]
    );

    let diff = |flags: &[&str]| {
        let mut command = clinit(folder, "diff");
        command.args(["--record", &launcher(0), &launcher(500), "--runs=1"]).args(flags);
        command
    };
    let compared = report(&mut diff(&[]), 0);
    assert_eq!(compared["head_jvm"], json!({"main": "Main", "number": 2, "count": 2}));
    assert!(compared["startup"]["head_ns"].as_u64() >= Some(500_000_000));
    assert_eq!(report(&mut diff(&["--jvm=1"]), 0)["head_jvm"]["main"], "java");
    for file in ["a.txt", "a.md", "a.html"] {
        expect(&mut diff(&["-o", file]), 0, "");
        assert!(fs::read_to_string(folder.join(file)).unwrap().contains("JVM 2 of 2"), "{file}");
    }
}

#[test]
fn the_match_comes_before_the_longest_and_both_sides_get_the_same_jvm() {
    let Some((jdk, folder)) = napper() else { return };
    let (folder, java) = (folder.path(), jdk.tool("java"));
    let launcher = |first, second| {
        format!("'{0}' -Dnap={first} Main >/dev/null; '{0}' -Dnap={second} Main", java.display())
    };
    let record = |flags: &[&str], message| {
        expect(clinit_record(folder).args(flags).args(["sh", "-c", &launcher(3000, 0)]), 0, message);
    };
    record(&[], "the first is of Main (JVM 1 of 2)");
    record(&["--until-output=ready"], "the first is of Main (JVM 2 of 2)");

    let compared = report(
        clinit(folder, "diff").args(["--record", &launcher(500, 0), &launcher(500, 3000), "--runs=1"]),
        0,
    );
    assert_eq!([&compared["base_jvm"]["number"], &compared["head_jvm"]["number"]], [2, 2]);
}
