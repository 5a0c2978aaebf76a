//! The flags and formats of `clinit run`.

use serde_json::{Value, json};

use crate::{Scratch, assert_expected, clinit, column};

const APP: &str = "scenarios/app-startup.toml";

fn app(flags: &[&str]) -> Value {
    clinit(&[&["run", APP, "--format", "json"], flags].concat()).json()
}

#[test]
fn each_format_is_as_documented() {
    assert_expected("run.txt", &clinit(&["run", APP]).stdout);
    assert_expected("run.json", &clinit(&["run", APP, "--format", "json"]).stdout);
    assert_expected("run.csv", &clinit(&["run", APP, "--format", "csv"]).stdout);
    assert_expected("deadlock.txt", &clinit(&["run", "scenarios/deadlock.toml"]).stdout);
}

#[test]
fn sort_top_and_group_by_choose_the_rows() {
    let names = |flags: &[&str]| column(&app(flags)["classes"], "name");
    assert_eq!(names(&["--top", "2"]), json!(["shop.Analytics", "shop.data.Database"]));
    assert_eq!(names(&["--top", "1", "--sort", "load-cost"]), json!(["json.Mapper"]));
    assert_eq!(names(&["--top", "1", "--sort", "supers_ns"]), json!(["shop.Application"]));
    assert_eq!(names(&["--top", "2", "--sort", "name"]), json!(["json.Mapper", "log.Logger"]));

    let groups = &app(&["--group-by", "source"])["groups"];
    assert_eq!(column(groups, "name"), json!(["app", "json.jar", "logging.jar"]));
    assert_eq!(column(groups, "self_ns"), json!([55_500_000, 9_000_000, 4_500_000]));
    assert_eq!(column(&app(&["--group-by", "package", "--top", "2"])["groups"], "classes"), json!([5, 1]));
}

#[test]
fn flags_override_the_scenario() {
    let on_cores =
        |cores| clinit(&["run", "scenarios/shared-cores.toml", "--format", "json", "--cores", cores]).json();
    assert_eq!(["1", "4"].map(|cores| on_cores(cores)["startup_ns"].clone()), [18_000_000, 6_000_000]);
    clinit(&["run", APP, "--until", "first-fram"]).assert_refused("did you mean `first-frame`?");
}

#[test]
fn slow_initializers_are_warned_of_by_self_time() {
    let warnings = |flags: &[&str]| clinit(&[&["run", APP], flags].concat()).stderr;
    assert_eq!(
        warnings(&[]),
        "warning: 2 slow initializers take over 10.00 ms themselves: shop.Analytics 24.00 ms, shop.data.Database 12.00 ms\n"
    );
    assert_eq!(
        warnings(&["--slow", "12ms"]),
        "warning: slow initializer: shop.Analytics takes 24.00 ms itself, over 12.00 ms\n"
    );
    assert!(warnings(&["--slow", "4ms"]).ends_with("json.Mapper 9.00 ms, and 3 more\n"));
    assert_eq!(warnings(&["--slow", "24ms"]), "");
}

#[test]
fn a_deadlock_in_any_repeat_is_a_finding() {
    let shake = |jitter| {
        clinit(&[
            "run",
            "scenarios/rare-deadlock.toml",
            "--runs",
            "500",
            "--jitter",
            jitter,
            "--format",
            "json",
        ])
    };
    let (calm, shaken) = (shake("5%"), shake("20%"));
    assert_eq!((calm.status, shaken.status), (0, 1));
    assert_eq!(shaken.stdout, shake("20%").stdout);
    // 9 ms ± 20% is later than 11 ms ± 20% in 2² / 2 / (3.6 × 4.4) = 12.6% of runs.
    assert!((0.08..0.18).contains(&shaken.json()["runs"]["deadlock_share"].as_f64().unwrap()));
    assert!((9_500_000..10_500_000).contains(&calm.json()["runs"]["startup_ns"]["p90"].as_u64().unwrap()));
}

#[test]
fn bad_usage_and_input_exit_with_2() {
    let scratch = Scratch::new();
    let typo = scratch.file("typo.toml", "version = 1\n[[thread]]\nname = 'main'\nrun = ['slep 1ms']\n");
    clinit(&["run", &typo]).assert_refused(
        "typo.toml:4:8: unknown step `slep`\n  | run = ['slep 1ms']\n  help: did you mean `sleep`?",
    );
    clinit(&["run", "absent.toml"]).assert_refused("absent.toml: cannot read it");
    clinit(&["run", "README.md"]).assert_refused("ends in .toml or .json");
    clinit(&["run", APP, "--slow", "10"]).assert_refused("has no unit");
    clinit(&["run", APP, "--runs", "2", "--jitter", "0.1"]).assert_refused("such as `10%`");
    clinit(&["run", APP, "--runs", "2", "--jitter", "101%"]).assert_refused("at most 100%");
    clinit(&["run", APP, "--cores", "0"]).assert_refused("--cores");
}

#[test]
fn names_stay_text() {
    let names = ["=cmd|'calc'!A0", "red\u{1b}[31m", "two\nlines, \"quoted\""];
    let scenario = json!({
        "version": 1,
        "name": names[1],
        "class": names.map(|name| json!({"name": name, "init": ["work 20ms"]})),
        "thread": [{"name": names[1], "run": names.map(|name| format!("use {}", json!(name)))}],
    });
    let scratch = Scratch::new();
    let file = scratch.file("hostile.json", scenario);

    let table = clinit(&["run", &file]);
    for shown in [&table.stdout, &table.stderr] {
        assert!(shown.contains(r"red\u{1b}[31m") && shown.contains(r"two\nlines"), "{shown}");
    }
    let csv = clinit(&["run", &file, "--format", "csv"]).stdout;
    let cells: Vec<_> =
        csv::Reader::from_reader(csv.as_bytes()).records().map(|row| row.unwrap()[0].to_owned()).collect();
    assert_eq!(cells, ["'=cmd|'calc'!A0", r"red\u{1b}[31m", names[2]]);
    assert_eq!(column(&clinit(&["run", &file, "--format", "json"]).json()["classes"], "name"), json!(names));
}

#[test]
fn a_thousand_threads_fit_one_screen() {
    let threads: Vec<_> =
        (0..1000).map(|n| json!({"name": format!("t{n}"), "run": [format!("use C{n}")]})).collect();
    let classes: Vec<_> =
        (0..1000).map(|n| json!({"name": format!("C{n}"), "init": [format!("work {n}us")]})).collect();
    let scratch = Scratch::new();
    let table = clinit(&[
        "run",
        &scratch.file("many.json", json!({"version": 1, "class": classes, "thread": threads})),
    ])
    .stdout;
    assert!(
        table.lines().count() <= 36 && table.contains("(990 more)") && table.contains("  t0 "),
        "{table}"
    );
}

#[test]
fn what_follows_startup_does_not_crowd_it_out() {
    let scratch = Scratch::new();
    let scenario = json!({"version": 1, "until": "up",
        "class": [{"name": "Early", "init": ["work 400us"]}, {"name": "Late", "init": ["sleep 30s"]}],
        "thread": [{"name": "main", "run": ["load 5ms Early", "use Early", "mark up", "use Late"]}]});
    let table = clinit(&["run", &scratch.file("late.json", scenario), "--top", "1"]).stdout;
    assert!(table.ends_with("400.00  100.0%  main    * Early\n"), "{table}");
    assert!(table.contains("outside      5.00 ms  loading and linking"), "{table}");
}

#[test]
fn repeats_that_end_before_the_mark_are_counted() {
    let scratch = Scratch::new();
    let scenario = json!({"version": 1, "until": "up",
        "thread": [{"name": "main", "run": ["work 10ms", "mark up"]}, {"name": "timeout", "run": ["sleep 10ms", "exit"]}]});
    let finished = clinit(&[
        "run",
        &scratch.file("race.json", scenario),
        "--runs",
        "200",
        "--jitter",
        "9%",
        "--format",
        "json",
    ]);
    assert!((70..130).contains(&finished.json()["runs"]["unreached"].as_u64().unwrap()));
}

#[test]
fn a_misspelt_event_gets_a_hint() {
    let scratch = Scratch::new();
    let file = scratch
        .file("slip.toml", "version = 1\nthread = [{name = 'main', run = ['signal ready', 'await redy']}]");
    assert_eq!(
        clinit(&["run", &file]).stderr,
        "warning: no step signals the event redy: did you mean `ready`?\n"
    );
}
