//! A scenario's deadlock has the id that `hazards.rs` expects of the same one in bytecode.

use clinit_analysis::hazards::ScenarioFinding;

use crate::play;

#[track_caller]
fn assert_id(lines: &str, expected: &str) {
    let (scenario, _, run) = play(lines);
    assert_eq!(ScenarioFinding::of(&scenario, &run).unwrap().id, expected);
}

#[test]
fn a_cycle_is_named_after_the_class_to_edit() {
    let cycle = "class Shape: work 2ns; use Dot
                 class Dot extends=Shape:";
    assert_id(&format!("{cycle}\nthread a: use Shape\nthread b: use Dot"), "cycle:Shape");
    // A thread that only waits behind the cycle changes nothing.
    assert_id(
        &format!("{cycle}\nthread main: join a\nthread a: use Shape\nthread b: use Dot"),
        "cycle:Shape",
    );
    assert_id(
        "class A$1: work 1ns; use B
         class B: work 1ns; use A$1
         thread a: use A$1
         thread b: use B",
        "cycle:B",
    );
}

#[test]
fn a_task_is_named_after_the_initializer_that_waits() {
    assert_id("class Joins: start t; join t\nthread main: use Joins\nthread t: use Joins", "task:Joins");
    assert_id(
        "class Latched: start t; await done
         thread main: use Latched
         thread t: use Latched; signal done",
        "task:Latched",
    );
}

#[test]
fn a_monitor_is_named_after_the_initializer_that_takes_it() {
    assert_id(
        "class Plugin: work 1ns; lock registry
         thread a: use Plugin
         thread b: lock registry; use Plugin",
        "monitor:Plugin",
    );
}

#[test]
fn without_a_class_it_is_named_after_what_is_waited_for() {
    assert_id("thread a: lock x; work 1ns; lock y\nthread b: lock y; work 1ns; lock x", "monitor:x");
    assert_id("thread main: await ready", "task:ready");
}
