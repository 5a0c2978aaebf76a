//! `record --runs` and `diff --record`.

use std::{fs, path::Path, process::Command};

use tempfile::TempDir;

use crate::support::{Program, clinit, clinit_record, expect, names_in, on_each_jdk, report, text};

const SOURCE: &str = r#"public class Main { public static void main(String[] args) throws Exception {
        if (args.length > 0) Class.forName(args[0]);
        System.out.println("ready");
        if (args.length > 1) Thread.sleep(30_000);
    } }
    class Added {}"#;

fn names(folder: &Path) -> Vec<String> {
    names_in(folder).into_iter().filter(|name| name != ".clinit-series").collect()
}

/// A series of a script in which `$0` is `java` and `$n` counts the runs, from zero for the warm-up.
fn series(program: &Program<'_>, folder: &Path, runs: &str, script: &str) -> Command {
    fs::write(program.folder.join("count"), "").unwrap();
    let script = format!("n=$(wc -l <count); echo >>count; {script}");
    let mut command = clinit_record(program.folder);
    command.args(["--runs", runs, "-o"]).arg(folder).args(["sh", "-c", &script]).arg(program.java());
    command
}

#[test]
fn a_whole_series_replaces_the_earlier_one_and_nothing_else() {
    on_each_jdk(SOURCE, |program| {
        let parent = TempDir::new().unwrap();
        let folder = parent.path().join("new/runs");
        let stdout = expect(&mut series(program, &folder, "2", "$0 Main; $0 -version"), 0, "recorded 2 runs");
        assert_eq!(stdout, "ready\n".repeat(3));
        assert_eq!(names(&folder), ["jvm-2", "run-001.json", "run-002.json"]);
        assert_eq!(names(&folder.join("jvm-2")), ["run-001.json", "run-002.json"]);
        assert!(expect(clinit(&folder, "run").arg("."), 0, "").contains("median of 2 runs"));

        fs::write(folder.join("notes.txt"), "mine").unwrap();
        expect(&mut series(program, &folder, "1", "$0 Main"), 0, "median startup");
        assert_eq!(names(&folder), ["notes.txt", "run-001.json"]);

        for foreign in ["run-001.json", "config.toml"] {
            fs::write(folder.join(foreign), "mine").unwrap();
            assert_eq!(expect(&mut series(program, &folder, "1", "$0 Main"), 2, foreign), "");
            fs::remove_file(folder.join(foreign)).unwrap();
        }
    });
}

#[test]
fn a_series_that_ends_early_keeps_its_whole_runs_apart_from_earlier_ones() {
    on_each_jdk(SOURCE, |program| {
        let parent = TempDir::new().unwrap();
        let folder = parent.path().join("runs");
        expect(&mut series(program, &folder, "3", "exit 4"), 4, "the warm-up failed");
        assert!(!folder.exists());
        expect(&mut series(program, &folder, "3", "[ $n = 2 ] && exit 4; $0 Main"), 4, "run 2 of 3 failed");
        assert_eq!(names(&folder), ["run-001.json"]);

        let earlier = fs::read(folder.join("run-001.json")).unwrap();
        let script = "[ $n = 2 ] && kill -TERM $PPID && exec sleep 30; $0 Main";
        expect(&mut series(program, &folder, "3", script), 143, "run 2 of 3 was interrupted");
        let [incomplete, _] = &names(&folder)[..] else { panic!("{:?}", names(&folder)) };
        assert_eq!(names(&folder.join(incomplete)), ["run-001.json"]);
        assert_eq!(fs::read(folder.join("run-001.json")).unwrap(), earlier);
    });
}

#[test]
fn output_that_ends_without_a_newline_is_passed_on() {
    on_each_jdk(SOURCE, |program| {
        let folder = TempDir::new().unwrap();
        let stdout = expect(&mut series(program, folder.path(), "1", "$0 Main; printf end"), 0, "1 run");
        assert_eq!(stdout, "ready\nend".repeat(2));
    });
}

#[test]
fn a_series_of_a_server() {
    on_each_jdk(SOURCE, |program| {
        let mut command = clinit_record(program.folder);
        command
            .args(["--runs", "2", "--until-output", "ready"])
            .arg(program.java())
            .args(["Main", "Added", "stay"]);
        assert_eq!(expect(&mut command, 0, "2 runs in java.clinit"), "ready\n".repeat(3));
        expect(clinit(program.folder, "run").args(["java.clinit", "--until", "ready"]), 0, "");
    });
}

#[test]
fn diff_records_two_commands_in_turns() {
    on_each_jdk(SOURCE, |program| {
        let (scratch, java) = (TempDir::new().unwrap(), program.java());
        let side = |name, class| {
            format!(
                "printf {name} >>order; {} -cp {} Main {class} stay",
                java.display(),
                program.folder.display()
            )
        };
        let diff = |head: &str| {
            let mut command = clinit(scratch.path(), "diff");
            command.env("TMPDIR", scratch.path()).args(["--record", &side("a", "Main"), head]);
            command.args(["--runs=2", "--until-output=ready", "--fail-on-new", "--format=json"]);
            command
        };
        let report: serde_json::Value =
            serde_json::from_str(&expect(&mut diff(&side("b", "Added")), 1, "")).unwrap();
        let classes = report["classes"].as_array().unwrap();
        assert!(
            classes.iter().any(|class| class["name"] == "Added" && class["change"] == "added"),
            "{report}"
        );
        assert_eq!(fs::read_to_string(scratch.path().join("order")).unwrap(), "abbaab");
        assert_eq!(expect(&mut diff(&side("b", "Gone")), 2, "ClassNotFoundException: Gone"), "");
        assert_eq!(names(scratch.path()), ["order"]);
    });
}

#[test]
fn without_a_number_of_runs_diff_stops_at_a_look_or_at_its_budget() {
    let Some(jdk) = clinit_testkit::jdks().pop() else { return };
    let (folder, java) =
        (jdk.compile(&format!("// Main.java\n{SOURCE}")), format!("'{}' Main", jdk.tool("java").display()));
    // A new class is a verdict that no noise can delay.
    let sides = ["Main", "Added"].map(|class| format!("{java} {class}"));
    for (flags, runs, reason) in
        [(&[][..], 6, "at this verdict"), (&["--budget=1ms"], 2, "Stopped after 2 runs")]
    {
        let compared = report(
            clinit(folder.path(), "diff").args(["--record", "--fail-on-new"]).args(&sides).args(flags),
            1,
        );
        assert_eq!(compared["startup"]["head_samples_ns"].as_array().unwrap().len(), runs);
        assert!(
            compared["machine"]["in_turns"] == true && compared["notes"].to_string().contains(reason),
            "{compared}"
        );
    }
}

#[test]
fn a_good_run_may_end_with_another_status() {
    on_each_jdk(
        "class Main { public static void main(String[] args) { System.exit(args.length); } }",
        |program| {
            let record = |flags: &[&str]| {
                let mut command = clinit_record(program.folder);
                command.arg("--runs=2").args(flags).arg(program.java()).args(["Main", "a", "b", "c"]);
                command
            };
            expect(&mut record(&[]), 3, "give --expect-status 3");
            let output = record(&["--expect-status=3"]).output().unwrap();
            assert_eq!(
                (output.status.code(), text(&output.stderr).matches("Picked up").count()),
                (Some(0), 1)
            );

            let [base, head] = ["a", ""].map(|words| format!("'{}' Main {words}", program.java().display()));
            for (expected, status, message) in [("1", 2, "give --expect-status 0,1"), ("0,1", 0, "")] {
                let words = ["--record", &base, &head, "--runs=1", "--expect-status", expected];
                expect(clinit(program.folder, "diff").args(words), status, message);
            }
        },
    );
}
