//! What the sums count over, and classes that count for nothing.

use serde_json::json;

use crate::{Scratch, clinit};

#[test]
fn the_overcount_is_split_and_its_classes_are_named() {
    let scratch = Scratch::new();
    let scenario = json!({"version": 1,
        "class": [
            {"name": "Base", "init": ["work 10ms", "use Leaf"]},
            {"name": "Leaf", "init": ["work 1ms"]},
            {"name": "Sub", "extends": "Base", "init": ["work 2ms"]},
            {"name": "Top", "init": ["use Sub", "await go"]}],
        "thread": [{"name": "main", "run": ["use Top"]}, {"name": "other", "run": ["sleep 20ms", "signal go"]}]});
    let file = scratch.file("nested.json", scenario);
    let table = clinit(&["run", &file]).stdout;
    for line in [
        "overcounts by 32.00 ms: supers 11.00 ms, triggers 14.00 ms, waits 7.00 ms\n",
        "overcounts by 21.00 ms: triggers 14.00 ms, waits 7.00 ms\n",
        "inclusive: Base 3 × 10.00 ms, Leaf 4 × 1.00 ms, Sub 2 × 2.00 ms\n",
    ] {
        assert!(table.contains(line), "{table}");
    }
    let leaf = json!({"name": "Leaf", "self_ns": 1_000_000, "inclusive_count": 4, "exclusive_count": 3, "extra_ns": 3_000_000});
    assert_eq!(clinit(&["run", &file, "--format=json"]).json()["overcount"]["most_often"], leaf);
}

#[test]
fn a_declared_class_that_nothing_uses_gets_a_note() {
    let scratch = Scratch::new();
    let scenario = json!({"version": 1,
        "interface": [{"name": "Marker"}, {"name": "Constants", "init": ["work 1ms"]}, {"name": "Mixin", "default_methods": true, "init": ["work 1ms"]}],
        "class": [
            {"name": "Base"}, {"name": "Loaded"}, {"name": "Skipped"}, {"name": "Forgotten", "init": ["use Forgotten"]},
            {"name": "App", "extends": "Base", "implements": ["Marker", "Constants", "Mixin"]}],
        "thread": [{"name": "main", "run": ["load 1ms Loaded", "use App", "exit", "use Skipped"]}]});
    let finished = clinit(&["run", &scratch.file("unused.json", scenario)]);
    assert_eq!(finished.stderr, "warning: nothing uses Forgotten, Constants, so no run initializes them\n");
}
