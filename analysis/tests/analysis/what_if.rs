use clinit_analysis::{
    Action::{self, Background, Lazy, Preinit, Scale},
    Change, WhatIf, select_classes,
};
use clinit_runtime::{Engine, Mistake};
use clinit_testkit::generate;
use fastrand::Rng;

use crate::{RECORDED, play};

fn what_if(lines: &str, changes: &[(Action, &str)]) -> Result<WhatIf, Mistake> {
    let (scenario, options, before) = play(lines);
    let changes: Vec<_> = changes
        .iter()
        .map(|&(action, name)| Change::new(action, select_classes(&scenario, name).unwrap()))
        .collect();
    WhatIf::of(&scenario, &before, &changes, Engine::Virtual, &options)
}

fn saving(lines: &str, changes: &[(Action, &str)]) -> (i64, i64) {
    let saving = what_if(lines, changes).unwrap().saving.unwrap();
    (saving.least_ns, saving.possible_ns)
}

/// Each time is its own power of two, so a saving tells which steps went.
const CLASSES: &str = "class Base: work 1ns
    class Heavy extends=Base: work 2ns; load 4ns Dep; use Dep; load 64ns Unused
    class Dep: sleep 8ns
    class Other: work 16ns
    ";

#[test]
fn each_action_takes_its_own_steps_and_load_costs() {
    let lines = format!("{CLASSES}thread main: load 32ns Heavy; use Heavy; use Other");
    for (changes, ns) in [
        (&[(Preinit, "Heavy")][..], 1 + 2 + 4 + 8 + 32 + 64),
        (&[(Preinit, "Dep")], 4 + 8),
        (&[(Lazy, "Heavy")], 2 + 4 + 8 + 32 + 64),
        (&[(Scale(0.5), "Heavy")], 1 + 2 + 32),
        (&[(Scale(2.0), "Other"), (Scale(2.0), "Other")], -48),
        (&[(Scale(1.0), "*")], 0),
        (&[(Lazy, "Dep"), (Preinit, "Other"), (Scale(0.0), "Base")], 4 + 8 + 16 + 1),
    ] {
        assert_eq!(saving(&lines, changes), (ns, ns), "{changes:?}");
    }
    let after = what_if(&lines, &[(Preinit, "Heavy")]).unwrap();
    assert_eq!(after.run.classes.len(), 1, "only Other is left to claim");
}

#[test]
fn the_next_user_pays_for_what_a_lazy_class_triggered_and_loaded() {
    assert_eq!(
        saving(&format!("{CLASSES}thread main: use Heavy; use Dep"), &[(Lazy, "Heavy")]),
        (2 + 64, 2 + 64)
    );
}

#[test]
fn on_a_recording_a_lazy_class_may_save_nothing() {
    let lines = format!("{RECORDED}{CLASSES}thread main: load 32ns Heavy; use Heavy; use Other");
    assert_eq!(saving(&lines, &[(Lazy, "Heavy")]), (0, 2 + 4 + 8 + 32 + 64));
    assert_eq!(saving(&lines, &[(Lazy, "Heavy"), (Lazy, "Dep")]), (0, 2 + 4 + 8 + 32 + 64));
    assert_eq!(saving(&lines, &[(Lazy, "Heavy"), (Preinit, "Dep")]), (4 + 8, 2 + 4 + 8 + 32 + 64));
    assert_eq!(saving(&lines, &[(Preinit, "Dep")]), (12, 12));
}

#[test]
fn a_background_thread_pays_the_load_cost_and_shares_the_cores() {
    let lines = |top: &str, head_start| {
        format!("{top}\nclass C: work 20ns\nthread main: work {head_start}ns; load 10ns C; use C")
    };
    assert_eq!(saving(&lines("", 100), &[(Background, "C")]), (30, 30));
    assert_eq!(saving(&lines("", 12), &[(Background, "C")]), (12, 12));
    assert_eq!(
        saving(&lines("", 0), &[(Background, "C")]),
        (0, 0),
        "main gets there first, and pays as before"
    );
    assert_eq!(saving(&lines("cores = 1", 100), &[(Background, "C")]), (0, 0));
    assert_eq!(
        saving(&lines("origin = 'recorded'\nrecording = {host_cores = 1}", 100), &[(Background, "C")]),
        (0, 0)
    );

    let after =
        what_if(&format!("{}\nthread background: work 1ns", lines("", 100)), &[(Background, "C")]).unwrap();
    let last = *after.scenario.threads().last().unwrap();
    assert_eq!((after.scenario.thread_name(last), after.scenario.is_daemon(last)), ("background#2", true));
}

#[test]
fn on_a_recording_a_background_class_may_need_all_that_came_before() {
    let lines = format!(
        "{RECORDED}class Early: work 50ns\nclass C: work 20ns\nthread main: use Early; work 5ns; use C"
    );
    assert_eq!(saving(&lines, &[(Background, "C")]), (5, 20));
}

#[test]
fn a_background_thread_can_cause_a_deadlock_and_preinit_can_cure_one() {
    let cycle = "class A: work 2ns; use B\nclass B: work 2ns; use A\nthread main: work 1ns; use A";
    let caused = what_if(cycle, &[(Background, "B")]).unwrap();
    assert_eq!((caused.run.deadlock.len(), caused.saving), (2, None));
    let cured = what_if(&format!("{cycle}\nthread w: use B"), &[(Preinit, "A")]).unwrap();
    assert_eq!((cured.run.startup_ns(), cured.saving), (Some(1), None));
}

#[test]
fn steps_that_others_depend_on_cannot_leave_the_run() {
    for step in ["start w", "join w", "signal e", "await go", "mark m", "exit"] {
        let lines = format!("class A: use B\nclass B: {step}\nthread main: signal go; use A\nthread w:");
        for change in [(Lazy, "B"), (Preinit, "A")] {
            let message = what_if(&lines, &[change]).unwrap_err().message;
            assert!(
                message.ends_with(&format!("of `B` out of the run, with its step `{step}`")),
                "{message}"
            );
        }
        assert!(what_if(&lines, &[(Scale(0.5), "B"), (Background, "B")]).is_ok());
    }
}

#[test]
fn preinit_keeps_a_failure_and_leaves_the_jvms_boot_alone() {
    let failing = "class A: work 1ns; use B; use C\nclass B: throw\nclass C: work 2ns\nthread main: try C; use A; work 4ns";
    assert_eq!(saving(failing, &[(Preinit, "A")]), (1, 1));
    let booted = "class java.lang.ref.Reference: work 1ns; start handler
        class sun.launcher.LauncherHelper:
        class A extends=java.lang.ref.Reference: work 2ns
        thread main: use java.lang.ref.Reference; use sun.launcher.LauncherHelper; use A
        thread handler daemon:";
    assert_eq!(saving(booted, &[(Preinit, "A")]), (2, 2));
}

#[test]
fn preinit_takes_just_the_classes_that_using_it_first_would() {
    for seed in 0..300 {
        let lines = generate::race_free(&mut Rng::with_seed(seed));
        let classes = &lines[..lines.find("thread main").unwrap()];
        let all: String = (0..2).map(|class| format!("try T{class};")).collect();
        let (_, _, first_use) = play(&format!("{classes}thread main: try T1"));
        let (_, _, whole) = play(&format!("{classes}thread main: try T1; {all}"));
        let after = what_if(&format!("{classes}thread main: try T1; {all}"), &[(Preinit, "T1")]).unwrap();
        let outcomes = |classes: &[clinit_runtime::ClassRun]| {
            classes.iter().map(|c| (c.class, c.ending)).collect::<Vec<_>>()
        };
        assert_eq!(
            outcomes(&after.run.classes),
            outcomes(&whole.classes[first_use.classes.len()..]),
            "{lines}"
        );
    }
}

#[test]
fn a_dependency_that_is_claimed_later_or_elsewhere_may_still_be_needed() {
    let classes = "class A: work 1ns; use B\nclass B: work 30ns";
    let later = format!("{RECORDED}until = 'up'\n{classes}\nthread main: use A; mark up; use B");
    assert_eq!(saving(&later, &[(Lazy, "A")]), (0, 31));
    let plain = format!("{RECORDED}{classes}\nthread main: use A");
    assert_eq!(saving(&plain, &[(Lazy, "A"), (Background, "B")]), (1, 31));
    let off_path = format!("{RECORDED}{classes}\nthread main: work 50ns\nthread w: use A");
    assert_eq!(saving(&off_path, &[(Lazy, "A")]), (-30, 0), "main may be the next to need B");
}

#[test]
fn each_class_of_a_background_glob_may_need_what_came_before_it() {
    let lines = format!(
        "{RECORDED}class x.A:\nclass Big: work 50ns\nclass x.B: work 20ns\nthread main: use x.A; use Big; use x.B"
    );
    assert_eq!(saving(&lines, &[(Background, "x.*")]), (0, 20));
}

#[test]
fn a_future_that_was_already_complete_may_be_waited_for_next() {
    let lines = format!(
        "{RECORDED}class Db: work 40ns\nclass Cache: work 15ns\nclass Late: work 100ns
         thread main: await db; use Late\nthread a: use Db; signal db\nthread b: use Cache"
    );
    assert_eq!(saving(&lines, &[(Scale(0.0), "Db")]), (25, 40));
    assert_eq!(saving(&lines, &[(Lazy, "Db"), (Scale(0.0), "Cache")]), (0, 40));
    let with_a_back_end = format!("recording = {{backend = 'native'}}\n{lines}");
    assert_eq!(saving(&with_a_back_end, &[(Scale(0.0), "Late")]), (100, 100));
}

/// The JVM boots for 100 µs, and the main class takes 50 more.
fn launched(recording: &str, head_start: &str) -> String {
    format!(
        "{RECORDED}recording = {{boot_ns = 100000, host_cores = 2{recording}}}
         class Main: work 50us\nclass C: work 1000us\nthread main: work 100us; use Main; {head_start}; use C"
    )
}

#[test]
fn a_background_thread_starts_when_main_does() {
    assert_eq!(saving(&launched("", "work 300us"), &[(Background, "C")]), (300_000, 300_000));
    assert_eq!(saving(&launched("", "work 300us"), &[(Background, "Main")]), (0, 0));
}

#[test]
fn a_background_thread_shares_the_cores_with_the_jvms_own() {
    // One compiler is busy throughout: three threads on two cores take 1,500 µs for their first 1,000. With both, they take 2,000.
    let busy = ", compilers_ns = 3000000, collector_ns = 150000";
    assert_eq!(saving(&launched(busy, "work 2000us"), &[(Background, "C")]), (0, 500_000));
    assert_eq!(saving(&launched(busy, "sleep 2000us"), &[(Background, "C")]), (1_000_000, 1_000_000));
    let (_, half_busy) = saving(&launched(", compilers_ns = 1575000", "work 2000us"), &[(Background, "C")]);
    assert!((650_000..=750_000).contains(&half_busy), "{half_busy}");
}

/// A thousand classes of one way, each at 100 µs to find and 200 to define. The JDK's own archive takes 10 for a class,
/// so opening a cache takes 7 ms, and a class from an archive 14 µs.
fn cached(jvm: &str, way: &str) -> Result<(i64, i64), String> {
    cached_with(&format!("jvm = 'OpenJDK VM {jvm}'"), &format!("['{way}', 1000, 100000000, 200000000]"))
}

/// In milliseconds.
fn cached_with(recording: &str, rows: &str) -> Result<(i64, i64), String> {
    let lines = format!(
        "{RECORDED}recording = {{{recording}}}
         observed = {{loading = {{'java.util' = [['archive', 1, 4000, 6000]], a = [{rows}]}}}}
         thread main: load 300ms a.A; load 10us java.util.List; work 1ms"
    );
    let (scenario, options, before) = play(&lines);
    let what_if =
        WhatIf::of(&scenario, &before, &[Change::new(Action::Cache, vec![])], Engine::Virtual, &options);
    what_if
        .map(|it| {
            it.saving
                .map(|saving| ((saving.least_ns + 500) / 1_000_000, (saving.possible_ns + 500) / 1_000_000))
                .unwrap()
        })
        .map_err(|mistake| mistake.message)
}

#[test]
fn a_cache_removes_what_that_jdk_can_archive() {
    for (jvm, way, saved) in [
        ("17.0.2+8", "jar", (179, 279)),
        ("17.0.2+8", "nested", (179, 279)),
        ("17.0.2+8", "custom", (0, 179)),
        ("11.0.2+9", "custom", (0, 0)),
        ("17.0.2+8", "unlinked", (0, 0)),
        ("25+36-LTS", "unlinked", (0, 183)),
        ("25.0.1+8", "signed", (0, 0)),
        ("25.0.1+8", "old", (0, 0)),
        ("17.0.2+8", "escaped", (0, 0)),
        ("25.0.1+8", "escaped", (183, 283)),
        ("21.0.1+12", "unlisted", (0, 0)),
    ] {
        assert_eq!(cached(jvm, way), Ok(saved), "{way} on {jvm}");
    }
    assert_eq!(cached("25.412-b08", "jar"), Err("JDK 8 cannot cache an application's classes".into()));
}

#[test]
fn the_classes_that_stay_out_of_a_cache_warm_up_the_jar_reader() {
    // 800 classes save 240 - 11.2 ms. Of the other 200, 80 were among the first 400 before: 120 more take 120 µs each.
    let rows = "['jar', 800, 80000000, 160000000], ['signed', 200, 20000000, 40000000]";
    assert_eq!(cached_with("jvm = 'OpenJDK VM 17'", rows), Ok((127, 207)));
}

#[test]
fn an_archive_leaves_the_waiting_for_a_core_unless_other_processes_caused_it() {
    let saved = |keys: &str| {
        let recording = format!("{keys}, core_waits = {{main = [[0, 150000000]]}}");
        cached_with(&recording, "['jar', 1000, 100000000, 200000000]").unwrap().1
    };
    assert_eq!(saved("jvm = 'OpenJDK VM 17'"), 136);
    assert_eq!(saved("jvm = 'OpenJDK VM 17', other_load_percent = 50"), 279);
    assert_eq!(saved("jvm = 'OpenJDK VM 25'"), 283);
}
