//! Ranges, and percentiles over repeated runs.

use serde_json::{Value, json};

use crate::{Scratch, clinit, column};

const MS: f64 = 1e6;

/// The milestone cuts `Slow` off, and `Late` comes after it.
const RANGES: &str = "version = 1
until = 'up'
class = [
  {name = 'a.Base', init = ['work 1ms..3ms']},
  {name = 'a.App', extends = 'a.Base', init = ['sleep 4ms', 'use b.Used']},
  {name = 'b.Used', init = ['work 2ms']},
  {name = 'b.Slow', init = ['work 1s']},
  {name = 'b.Late', init = ['work 1s']},
]
thread = [{name = 'main', run = ['use a.App', 'mark up', 'use b.Late']}, {name = '=side', run = ['use b.Slow']}]";

/// For a time that is uniform from `low` to `high` milliseconds.
#[track_caller]
fn assert_uniform(percentiles: &Value, low: f64, high: f64) {
    for (key, share) in [("min", 0.0), ("p50", 0.5), ("p90", 0.9), ("p99", 0.99), ("max", 1.0)] {
        let ms = percentiles[key].as_f64().unwrap() / MS;
        let is_near = (ms - (low + share * (high - low))).abs() <= 0.04 * (high - low);
        assert!(is_near && (low..=high).contains(&ms), "{key} of {percentiles}");
    }
}

fn report(flags: &[&str]) -> Value {
    let scratch = Scratch::new();
    clinit(&[&["run", &scratch.file("ranges.toml", RANGES), "--runs=2000", "--format=json"], flags].concat())
        .json()
}

#[test]
fn a_plain_run_takes_the_middle_and_repeats_draw_each_sum_up_to_the_milestone() {
    let report = report(&["--group-by=package"]);
    assert_eq!(report["startup_ns"], 8_000_000);
    let runs = &report["runs"];
    // With Base at b: App is b + 6 inclusive, 6 exclusive and 4 self, and Slow has run for b + 6.
    assert_uniform(&runs["inclusive_ns"], 17.0, 23.0);
    assert_uniform(&runs["exclusive_ns"], 16.0, 20.0);
    assert_uniform(&runs["self_ns"], 14.0, 18.0);
    assert_eq!(column(&runs["threads"], "name"), json!(["main", "=side"]));
    assert_uniform(&runs["threads"][0]["inclusive_ns"], 10.0, 14.0);
    assert_uniform(&runs["threads"][1]["self_ns"], 7.0, 9.0);
    assert_eq!(column(&runs["classes"], "name"), json!(["a.App", "a.Base", "b.Slow", "b.Used"]));
    assert_uniform(&runs["classes"][0]["inclusive_ns"], 7.0, 9.0);
    assert_uniform(&runs["classes"][0]["exclusive_ns"], 6.0, 6.0);
    assert_uniform(&runs["groups"][0]["self_ns"], 5.0, 7.0);
}

#[test]
fn a_range_is_not_jittered_and_follows_its_step_through_a_what_if() {
    assert_uniform(&report(&["--jitter=50%"])["runs"]["classes"][1]["self_ns"], 1.0, 3.0);
    assert_uniform(&report(&["--scale=Base=2"])["runs"]["classes"][1]["self_ns"], 2.0, 6.0);

    let scratch = Scratch::new();
    let scenario = json!({"version": 1, "class": [{"name": "A"}, {"name": "Lazy", "init": ["load 1ms..9ms A"]}],
        "thread": [{"name": "main", "run": ["use Lazy", "use A"]}]});
    for change in ["--background=A", "--lazy=Lazy"] {
        let report =
            clinit(&["run", &scratch.file("moved.json", &scenario), change, "--runs=2000", "--format=json"])
                .json();
        let moved =
            report["runs"]["classes"].as_array().unwrap().iter().find(|class| class["name"] == "A").unwrap();
        assert_uniform(&moved["self_ns"], 1.0, 9.0);
    }
}

#[test]
fn csv_has_the_percentiles_of_classes_threads_and_all() {
    let scratch = Scratch::new();
    let file = scratch.file("ranges.toml", RANGES.replace("1ms..3ms", "2ms"));
    let cells = |flags: &[&str], headings: [&str; 3]| {
        let text = clinit(&[&["run", &file, "--runs=5", "--format=csv"], flags].concat()).stdout;
        let rows: Vec<Vec<_>> = text.lines().map(|line| line.split(',').collect()).collect();
        let columns = headings.map(|wanted| rows[0].iter().position(|&heading| heading == wanted).unwrap());
        Vec::from_iter(rows[1..].iter().map(|row| columns.map(|column| row[column]).join(" ")))
    };
    let classes = cells(&[], ["name", "runs", "inclusive_p99_ns"]);
    assert_eq!([&classes[0], &classes[4]], ["a.App 5 8000000", "b.Late 0 "]);
    let sums = ["name", "exclusive_min_ns", "self_p50_ns"];
    assert_eq!(cells(&["--group-by=thread"], sums), ["main 10000000 8000000", "'=side 8000000 8000000"]);
    assert_eq!(cells(&["--group-by=all"], sums), ["all 18000000 16000000"]);
}

#[test]
fn a_thread_that_only_sometimes_wins_a_class_counts_as_zero_otherwise() {
    let scratch = Scratch::new();
    let scenario = json!({"version": 1, "class": [{"name": "C", "init": ["work 9ms"]}],
        "thread": [{"name": "main", "run": ["work 2ms", "use C"]}, {"name": "racer", "run": ["sleep 1ms..5ms", "use C"]}]});
    let file = scratch.file("race.json", scenario);
    let table = clinit(&["run", &file, "--runs=400"]).stdout;
    let racer = table.lines().find(|line| line.ends_with("thread racer")).unwrap();
    assert_eq!(Vec::from_iter(racer.split_whitespace().take(3)), ["0.00", "9.00", "9.00"], "{table}");
    assert!(
        clinit(&["run", &file, "--runs=400", "--group-by=thread", "--format=csv"])
            .stdout
            .contains("\nracer,0,")
    );
}

#[test]
fn a_mistyped_range_is_explained() {
    let scratch = Scratch::new();
    for (time, message) in [
        ("3ms..1ms", "runs backwards"),
        ("1..3ms", "has no unit"),
        ("1ms..3", "has no unit"),
        ("1ms..", "needs a time on each side"),
        ("..3ms", "needs a time on each side"),
        ("1ms...3ms", "needs a time on each side"),
        ("1ms..=3ms", "needs a time on each side"),
        ("1ms-3ms", "needs two points"),
        ("1ms to 3ms", "needs two points"),
        ("1ms - 3ms", "needs two points"),
        ("1ms…3ms", "needs two points"),
        ("1-3ms", "needs two points"),
    ] {
        // After `load`, the second half could pass for a class.
        let file = scratch.file("bad.toml", RANGES.replace("work 1ms..3ms", &format!("load {time}")));
        clinit(&["run", &file]).assert_refused(message);
    }
}
