//! `why`, `advise`, the what-if flags, and folders of runs.

use serde_json::json;

use crate::{Scratch, assert_expected, clinit, column};

const APP: &str = "scenarios/app-startup.toml";

#[test]
fn each_output_is_as_documented() {
    assert_expected("why.txt", &clinit(&["why", "Mapper", APP]).stdout);
    assert_expected("why.json", &clinit(&["why", "Mapper", APP, "--format", "json"]).stdout);
    assert!(
        clinit(&["why", "Database", APP])
            .stdout
            .contains("main waited 6.00 ms for its thread, on the event first-query")
    );
    assert_expected("advise.txt", &clinit(&["advise", APP]).stdout);
    assert_expected("advise.json", &clinit(&["advise", APP, "--format", "json"]).stdout);
    assert_expected(
        "what-if.txt",
        &clinit(&["run", APP, "--background", "Mapper", "--scale", "Database=0.5"]).stdout,
    );
}

#[test]
fn the_report_under_what_if_is_of_the_changed_scenario() {
    // With Mapper there by 12 ms, the database is done at 20; main, with 12 ms less, has been waiting since 15.
    let report =
        clinit(&["run", APP, "--preinit", "json.*", "--scale", "Database=0.5", "--format", "json"]).json();
    assert_eq!(report["startup_ns"], 23_000_000);
    let what_if = &report["what_if"];
    assert_eq!(
        [&what_if["before"]["startup_ns"], &what_if["saves_min_ns"], &what_if["saves_max_ns"]],
        [36_000_000, 13_000_000, 13_000_000]
    );
    assert_eq!(column(&what_if["changes"], "classes"), json!([["shop.data.Database"], ["json.Mapper"]]));
    assert_eq!(column(&report["critical_path"], "thread"), json!(["database", "main"]));
}

#[test]
fn a_folder_is_replayed_by_its_median_run() {
    let scratch = Scratch::new();
    for (name, ms) in
        [("a.json", 9), ("b.json", 1), ("c.json", 4), ("c.jvm-2.json", 100), ("other-jvm/d.json", 100)]
    {
        let class = json!({"name": "C", "init": [format!("work {ms}ms")]});
        scratch.file(
            &format!("runs/{name}"),
            json!({"version": 1, "class": [class], "thread": [{"name": "main", "run": ["use C"]}]}),
        );
    }
    scratch.file("runs/notes.txt", "not a scenario");
    let folder = scratch.path("runs");
    for command in [&["run"][..], &["why", "C"], &["advise"]] {
        let recordings = &clinit(&[command, &[&folder, "--format", "json"]].concat()).json()["recordings"];
        assert_eq!(
            (&recordings["replayed"], &recordings["samples_ns"]),
            (&json!("c.json"), &json!([9_000_000, 1_000_000, 4_000_000]))
        );
        assert!(
            clinit(&[command, &[&folder]].concat())
                .stdout
                .contains("c.json is the median of 3 runs: min 1.00 ms")
        );
    }

    let halved = clinit(&["run", &folder, "--scale", "C=0.5"]).stdout;
    assert!(
        halved.contains("Over 3 runs, the median saving is 2.00 ms, and all lie within 0.50 to 4.50 ms"),
        "{halved}"
    );
    clinit(&["run", &folder, "-o", &scratch.path("runs/report.json")])
        .assert_refused("one of that folder's runs");
    clinit(&["advise", &folder, "-o", &scratch.path("advice.html")]).assert_refused("writes no .html file");
    scratch.file("runs/hung.json", json!({"version": 1, "thread": [{"name": "main", "run": ["join main"]}]}));
    let with_a_hang = clinit(&["run", &folder]);
    assert!(with_a_hang.status == 1 && with_a_hang.stderr.contains("a deadlock ends 1 of the 4 runs"));
}

#[test]
fn bad_input_is_never_an_empty_success() {
    let scratch = Scratch::new();
    let empty = scratch.path("");
    for command in [&["run", &empty][..], &["why", "C", &empty], &["advise", &empty], &["diff", APP, &empty]]
    {
        clinit(command).assert_refused("the folder is empty");
    }
    clinit(&["run", APP, "--lazy", "org.*"]).assert_refused("no class matches `org.*`");
    clinit(&["run", APP, "--scale", "Config=-1"]).assert_refused("a factor of zero or more");
    clinit(&["run", APP, "--scale", "Config=1e300"]).assert_refused("the times overflow");
    clinit(&["advise", APP, "--until", "second-frame"]).assert_refused("unknown mark");
    clinit(&["why", "e", APP]).assert_refused("shop.data.Database\n    shop.ui.Theme");
    clinit(&["why", "Tagged", "scenarios/interface-diamond.toml"]).assert_refused("is never initialized");
    let hung = "scenarios/deadlock.toml";
    for command in [&["advise", hung][..], &["why", "TypeName", hung], &["diff", APP, hung]] {
        let finished = clinit(command);
        assert!(finished.status == 1 && finished.stderr.contains("the run deadlocks"), "{}", finished.stderr);
    }
}

#[test]
fn a_recording_that_another_thread_ends_is_warned_of() {
    let threads = json!([{"name": "main", "run": ["work 8ms"]}, {"name": "other", "run": ["exit"]}]);
    let scratch = Scratch::new();
    let file = scratch.file("r.json", json!({"version": 1, "origin": "recorded", "thread": threads}));
    assert!(clinit(&["run", &file]).stderr.contains("record a server with --until-output"));
}
