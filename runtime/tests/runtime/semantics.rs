//! Small scenarios whose results were worked out from the specification.

use clinit_runtime::{Declaration, Ending, Engine, Options, Run, Scenario, ScenarioBuilder, Step, simulate};

use crate::{run, sketch};

/// Classes in the order that they ended, with `!` for a failure and `?` for an unfinished one. Each must take time.
fn endings(lines: &str) -> String {
    let scenario = sketch(lines);
    let mut classes = run(&scenario).classes;
    classes.reverse();
    classes.sort_by_key(|class| class.timing.end_ns());
    let words =
        classes.iter().map(|class| format!("{}{}", scenario.class_name(class.class), sign(class.ending)));
    words.collect::<Vec<_>>().join(" ")
}

fn sign(ending: Ending) -> &'static str {
    match ending {
        Ending::Completed => "",
        Ending::Failed => "!",
        Ending::Unfinished => "?",
    }
}

/// Each started thread as `name@end`, signed in the same way.
fn threads(lines: &str) -> String {
    let scenario = sketch(lines);
    let run = run(&scenario);
    let words = run
        .threads
        .iter()
        .map(|t| format!("{}@{}{}", scenario.thread_name(t.thread), t.end_ns, sign(t.ending)));
    words.collect::<Vec<_>>().join(" ")
}

fn stuck(scenario: &Scenario, run: &Run) -> String {
    let waits = run.deadlock.iter().map(|stuck| {
        let holder = stuck.held_by.map_or("nobody", |holder| scenario.thread_name(holder));
        format!("{}>{}>{holder}", scenario.thread_name(stuck.thread), scenario.blocker_name(stuck.waits_for))
    });
    waits.collect::<Vec<_>>().join(" ")
}

#[test]
fn supers_come_in_the_order_of_the_runtimes_own_tests() {
    let interfaces = "interface I default_methods: work 1ns
        interface J extends=I default_methods: work 1ns
        interface K extends=I default_methods: work 1ns";
    let classes = "interface L default_methods: work 1ns
        class A implements=J: work 1ns
        class B extends=A implements=K: work 1ns
        class C extends=B implements=L: work 1ns";
    assert_eq!(endings(&format!("{interfaces}\n{classes}\nthread main: use C")), "I J A K B L C");

    let through_plain = "interface JN extends=J: work 1ns
        interface KN extends=K: work 1ns
        interface L extends=JN,KN default_methods: work 1ns
        class Child implements=JN,KN: work 1ns";
    assert_eq!(
        endings(&format!("{interfaces}\n{through_plain}\nthread main: use L; use Child")),
        "L I J K Child"
    );
}

#[test]
fn the_walk_passes_an_initialized_interface_and_stops_at_a_failure() {
    let lines = "interface K default_methods: work 1ns; throw
        interface L extends=K default_methods: work 1ns
        interface M default_methods: work 1ns
        class X implements=L,M: work 1ns
        thread main: use L; use X";
    assert_eq!(endings(lines), "L K! X!");
}

#[test]
fn a_subclass_that_finished_inside_its_failing_superclass_stays_usable() {
    let lines = "class A: use B; start b; start a; work 5ns; throw
        class B extends=A: work 1ns
        thread main: try A; use B
        thread b: use B
        thread a: use A";
    assert_eq!(threads(lines), "main@6 b@1 a@6!");
}

#[test]
fn a_freed_lock_goes_to_the_earliest_declared_thread_that_can_move() {
    let waiters = "thread early: work 2ns; lock m; work 10ns
        thread late: work 1ns; lock m; work 10ns";
    assert_eq!(
        threads(&format!("thread main: lock m; work 5ns; unlock m\n{waiters}")),
        "main@5 early@15 late@25"
    );
    // The holder goes on until it spends time, so it can take the lock again.
    let again = "thread main: lock m; work 5ns; unlock m; work 0ns; lock m; work 1ns";
    assert_eq!(threads(&format!("{again}\n{waiters}")), "main@6 early@16 late@26");
}

#[test]
fn locks_are_reentrant_and_released_when_their_list_is_left() {
    let lines = "class A: lock m; lock n; work 3ns; throw
        thread main: lock m; try A; work 4ns; unlock m; work 100ns
        thread wants-n: work 1ns; lock n
        thread wants-m: lock m";
    assert_eq!(threads(lines), "main@107 wants-n@3 wants-m@7");
}

#[test]
fn starts_joins_and_signals_are_one_shot() {
    let lines = "class Unused: start never
        thread main: join w; work 1ns; start w; join w; start w; join w; await done; join never
        thread w: signal done; work 2ns
        thread never: work 50ns";
    assert_eq!(threads(lines), "main@3 w@3");
}

#[test]
fn the_run_ends_at_an_exit_or_with_its_last_non_daemon() {
    let classes = "class A: work 2ns; use B\nclass B: load 100ns A";
    assert_eq!(threads(&format!("{classes}\nthread main: work 5ns\nthread d daemon: use A")), "main@5 d@5?");
    let scenario = sketch(&format!("{classes}\nthread main: use A\nthread other: work 7ns; exit"));
    let run = run(&scenario);
    assert_eq!((run.startup.as_ref().unwrap().at_ns, run.total.unfinished), (7, 2));
    assert_eq!((run.total.self_ns, run.total.loading_ns, run.load_cost_ns(run.classes[0].class)), (7, 5, 5));
}

#[test]
fn both_engines_name_every_stuck_thread() {
    for (lines, expected, reaches_startup) in [
        (
            "class A: signal a; await b; use B
             class B: signal b; await a; use A
             thread main: use A
             thread w: use B
             thread bystander: join w",
            "main>B>w w>A>main bystander>w>w",
            false,
        ),
        ("thread main: await never", "main>never>nobody", false),
        ("thread main: join main", "main>main>main", false),
        ("class A: start w; join w\nthread main: use A\nthread w: use A", "main>w>w w>A>main", false),
        (
            "thread main: await a; await b; sleep 200ms
             thread x daemon: lock m; signal a; await b; lock n
             thread y daemon: lock n; signal b; await a; lock m
             thread idle daemon: await work",
            "x>n>y y>m>x",
            true,
        ),
        ("thread main: work 1ns\nthread idle daemon: await work", "", true),
    ] {
        let scenario = sketch(lines);
        for engine in [Engine::Virtual, Engine::Threads] {
            let run = engine.run(&scenario, &Options::default()).unwrap();
            assert_eq!((stuck(&scenario, &run).as_str(), run.startup.is_some()), (expected, reaches_startup));
        }
    }
}

#[test]
fn an_exit_stops_real_threads_that_would_go_on_for_years() {
    let scenario =
        sketch("thread main: sleep 1ms; exit\nthread a: sleep 99999999s\nthread b: work 99999999s");
    let run = Engine::Threads.run(&scenario, &Options::default()).unwrap();
    assert!(run.threads.iter().all(|thread| thread.ending == Ending::Unfinished));
}

#[test]
fn real_threads_share_the_scenarios_cores() {
    let scenario = sketch("cores = 1\nthread a: work 30ms\nthread b: work 30ms");
    // The work done is 60 ms. A thread that the system runs late is credited a little too much.
    assert!(Engine::Threads.run(&scenario, &Options::default()).unwrap().wall_ns > 45_000_000);
}

#[test]
fn object_is_reported_only_when_declared() {
    assert_eq!(endings("class A extends=java.lang.Object: use java.lang.Object\nthread main: use A"), "A");
    assert_eq!(
        endings("class A: work 1ns\nclass java.lang.Object: work 1ns\nthread main: use A"),
        "java.lang.Object A"
    );
}

#[test]
fn chains_a_million_deep_run_on_both_engines_and_overflow_no_sum() {
    const DEPTH: u128 = 1_000_000;
    for (inherit, engine, ns) in [(true, Engine::Virtual, 1_000_000_000), (false, Engine::Threads, 0)] {
        let mut builder = ScenarioBuilder::default();
        let classes: Vec<_> = (0..DEPTH).map(|number| builder.class(&number.to_string())).collect();
        for (at, &class) in classes.iter().enumerate() {
            let next = classes.get(at + 1).copied();
            let init = [Step::Work(ns), Step::Use(next.unwrap_or(class), None)];
            builder
                .declare_class(class, next.filter(|_| inherit), Declaration::default().init(&init))
                .unwrap();
        }
        let main = builder.thread("main");
        builder.declare_thread(main, false, &[Step::Use(classes[0], None)]).unwrap();
        let total =
            engine.run(&builder.build(Default::default()).unwrap(), &Options::default()).unwrap().total;
        assert_eq!(u128::from(total.initialized), DEPTH);
        if engine == Engine::Virtual {
            assert_eq!(total.inclusive_ns, u128::from(ns) * DEPTH * (DEPTH + 1) / 2);
        }
    }
}

#[test]
fn a_mark_counts_once_and_must_be_reached() {
    let scenario = sketch("class A: mark lost\nthread main: work 1ns; mark m; work 1ns; mark m");
    let until = |mark: &str| {
        let mut options = Options::default();
        options.until = Some(mark.into());
        simulate(&scenario, &options).map(|run| run.startup.unwrap().at_ns).map_err(|mistake| mistake.message)
    };
    assert_eq!(until("m"), Ok(1));
    assert_eq!(until("lost"), Err("the mark `lost` is never reached".into()));
    assert_eq!(until("other"), Err("unknown mark `other`".into()));
}
