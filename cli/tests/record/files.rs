//! What a single recording replaces, and what it must not.

use std::fs;

use clinit_runtime::Scenario;
use tempfile::TempDir;

use crate::support::{clinit, clinit_record, expect, names_in, napper};

const CONFIG: &str = r#"{"port": 80}"#;

#[test]
fn a_file_that_is_no_recording_is_refused_before_the_command_runs() {
    for name in ["app.json", "app.jvm-2.json", "app.jvm-17.json", "app.events", "app.jvm-2.events"] {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join(name), CONFIG).unwrap();
        expect(
            clinit_record(folder.path()).args(["--keep-events", "-o", "app.json", "touch", "ran"]),
            2,
            "would be lost",
        );
        assert_eq!(names_in(folder.path()), [name]);
        assert_eq!(fs::read_to_string(folder.path().join(name)).unwrap(), CONFIG);
    }
}

#[test]
fn a_report_does_not_replace_the_input_of_a_command() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("config.json"), CONFIG).unwrap();
    let words = ["--record", "cat config.json", "true", "-o", "config.json"];
    expect(clinit(folder.path(), "diff").args(words), 2, "it is also the input");
}

#[test]
fn a_file_that_the_program_makes_is_kept_and_so_is_the_recording() {
    let Some((jdk, folder)) = napper() else { return };
    let script = format!("'{}' Main; echo mine >out.json", jdk.tool("java").display());
    expect(clinit_record(folder.path()).args(["-o", "out.json", "sh", "-c", &script]), 0, "in out.clinit-");
    assert_eq!(fs::read_to_string(folder.path().join("out.json")).unwrap(), "mine\n");
    let saved = names_in(folder.path()).into_iter().find(|name| name.starts_with("out.clinit-")).unwrap();
    Scenario::load(&folder.path().join(saved)).unwrap();
}

#[test]
fn a_recording_replaces_the_earlier_one_with_all_its_side_files() {
    let Some((jdk, classes)) = napper() else { return };
    let (folder, once) = (
        TempDir::new().unwrap(),
        format!("'{}' -cp '{}' Main;", jdk.tool("java").display(), classes.path().display()),
    );
    let record = |flags: &[&str], script: &str, status| {
        expect(
            clinit_record(folder.path()).args(["-o", "a.json"]).args(flags).args(["sh", "-c", script]),
            status,
            "",
        );
        names_in(folder.path())
    };
    // As `mktemp` leaves it.
    fs::write(folder.path().join("a.json"), "").unwrap();
    let all = record(&["--keep-events"], &once.repeat(3), 0);
    assert_eq!(all.len(), 6);
    assert_eq!(record(&[], "true", 125), all);
    assert_eq!(record(&[], &once.repeat(2), 0), ["a.json", "a.jvm-2.json"]);
    assert_eq!(record(&[], &once, 0), ["a.json"]);
}

#[test]
fn a_recording_that_is_only_named_like_a_side_file_is_kept() {
    let Some((jdk, folder)) = napper() else { return };
    for (name, status, message) in [("a.jvm-2.json", 0, ""), ("a.json", 2, "would be lost")] {
        expect(
            clinit_record(folder.path()).args(["-o", name]).arg(jdk.tool("java")).arg("Main"),
            status,
            message,
        );
    }
    Scenario::load(&folder.path().join("a.jvm-2.json")).unwrap();
}
