//! Each bundled scenario does what its comment says. The values were worked out from the steps.

use serde_json::{Value, json};

use crate::{clinit, column};

fn report(name: &str) -> (i32, Value) {
    let finished = clinit(&["run", &format!("scenarios/{name}.toml"), "--format", "json"]);
    (finished.status, finished.json())
}

fn ms(value: &Value) -> f64 {
    value.as_f64().unwrap() / 1e6
}

#[test]
fn startup_and_sums() {
    // Startup, then summed inclusive, exclusive, self and blocked time up to it, in milliseconds.
    for (name, expected) in [
        ("deep-hierarchy", [10.0, 30.0, 10.0, 10.0, 0.0]),
        ("nested-triggers", [10.0, 25.0, 25.0, 10.0, 0.0]),
        ("interface-diamond", [8.0, 14.0, 8.0, 8.0, 0.0]),
        ("recursive-request", [6.0, 7.0, 7.0, 6.0, 5.0]),
        ("contention", [8.0, 24.0, 24.0, 11.0, 13.0]),
        ("failure", [6.0, 16.0, 12.0, 6.0, 0.0]),
        ("rare-deadlock", [10.0, 11.0, 11.0, 10.0, 0.0]),
        ("shared-cores", [9.0, 33.0, 33.0, 33.0, 0.0]),
        ("app-startup", [36.0, 111.5, 105.5, 63.0, 17.0]),
    ] {
        let (status, report) = report(name);
        let sums = ["inclusive_ns", "exclusive_ns", "self_ns", "blocked_ns"]
            .map(|key| ms(&report["startup_total"][key]));
        assert_eq!(
            (status, ms(&report["startup_ns"]), &sums[..]),
            (0, expected[0], &expected[1..]),
            "{name}"
        );
    }
}

#[test]
fn the_diamond_skips_the_interface_without_default_methods() {
    let classes = &report("interface-diamond").1["classes"];
    assert_eq!(
        column(classes, "name"),
        json!(["io.Channel", "io.Buffer", "io.Closeable", "io.Source", "io.Sink"])
    );
    assert_eq!(column(classes, "reason"), json!(["use", "use", "interface", "interface", "interface"]));
}

#[test]
fn a_failure_spreads_and_art_skips_it() {
    let (_, report) = report("failure");
    assert_eq!(
        column(&report["classes"], "state"),
        json!(["initialized", "failed", "failed", "initialized"])
    );
    assert_eq!(column(&report["threads"], "outcome"), json!(["completed", "failed"]));
    assert_eq!(report["total"]["art"], json!({"class_init_count": 2, "class_init_time_ns": 8_000_000}));
}

#[test]
fn deadlocks_exit_with_1_and_name_the_holders() {
    for (name, waits_for) in
        [("deadlock", ["gen.ClassName", "gen.TypeName"]), ("lock-order", ["registry", "app.Metrics"])]
    {
        let (status, report) = report(name);
        assert_eq!(
            (status, &report["outcome"], &report["startup_ns"]),
            (1, &json!("deadlock"), &Value::Null)
        );
        assert_eq!(column(&report["deadlock"], "thread"), json!(["main", "worker"]));
        assert_eq!(column(&report["deadlock"], "waits_for"), json!(waits_for));
        assert_eq!(column(&report["deadlock"], "held_by"), json!(["worker", "main"]));
    }
}
