use clinit_analysis::{Action, Change, CriticalPath, WhatIf, Why, select_classes};
use clinit_runtime::{ClaimId, Engine};
use clinit_testkit::generate;
use fastrand::Rng;

use crate::play;

const RELAY: &str = "class Slow: sleep 10ns; work 10ns
    class Idle: work 15ns
    class Top: work 2ns; use Slow; work 3ns
    thread main: work 1ns; start a; start b; work 4ns; use Top; lock m; await done
    thread a: use Slow
    thread b: use Idle; lock m; work 14ns; unlock m; work 3ns; start c
    thread c: work 2ns; signal done";

#[test]
fn the_path_crosses_starts_events_locks_and_classes() {
    let legs = |lines: &str| {
        let (scenario, _, run) = play(lines);
        let path = CriticalPath::of(&run);
        let legs =
            path.legs().iter().map(|leg| format!("{}@{}", scenario.thread_name(leg.thread), leg.end_ns));
        (legs.collect::<Vec<_>>().join(" "), path.initializing_ns(), path.sleep_ns())
    };
    assert_eq!(legs(RELAY), ("main@1 b@33 c@35 main@35".into(), 15, 0));
    assert_eq!(legs(&RELAY.replace("; await done", "")), ("main@1 b@30 main@30".into(), 15, 0));
    assert_eq!(legs(&RELAY.replace("; lock m; await done", "")), ("main@1 a@21 main@24".into(), 23, 10));
}

#[test]
fn the_path_runs_from_time_zero_to_the_milestone_with_no_gap() {
    for seed in 0..1000 {
        let lines = generate::racy(&mut Rng::with_seed(seed), "mark here");
        let (_, _, run) = play(&lines);
        let end = CriticalPath::of(&run)
            .legs()
            .iter()
            .try_fold(0, |at, leg| (leg.start_ns == at).then_some(leg.end_ns));
        assert_eq!(end, Some(run.startup_ns().unwrap_or(0)), "{lines}");
    }
}

#[test]
fn a_class_off_the_path_saves_nothing() {
    let mut checked = 0;
    for seed in 0..1000 {
        // Being quicker can also win a race, which changes the story. Keep only races for classes, and compare
        // where those end the same way.
        let mut lines = generate::racy(&mut Rng::with_seed(seed), "mark here");
        for racy in ["unlock", "lock", "start", "await", "exit"] {
            lines = lines.replace(racy, "mark x");
        }
        let (scenario, options, run) = play(&lines);
        let path = CriticalPath::of(&run);
        let off_path =
            run.claims().filter(|&(claim, class)| path.self_ns(claim) == 0 && class.timing.self_ns() > 0);
        for (_, claimed) in off_path.filter(|_| run.cores.is_none() && run.startup.is_some()) {
            let changes = [Change::new(Action::Scale(0.0), vec![claimed.class])];
            let after = WhatIf::of(&scenario, &run, &changes, Engine::Virtual, &options).unwrap();
            let owners = |run: &clinit_runtime::Run| {
                run.classes.iter().map(|c| (c.class, c.thread, c.ending)).collect::<Vec<_>>()
            };
            if owners(&after.run) == owners(&run) {
                assert_eq!(after.saving.unwrap().possible_ns, 0, "{lines}");
                checked += 1;
            }
        }
    }
    assert!(checked > 50, "{checked}");
}

#[test]
fn why_follows_the_chain_down_and_lists_effects() {
    let (scenario, _, run) = play(
        "class a.Base: use a.Config
         class a.Main extends=a.Base: use a.Later
         class a.Config extends=a.Defaults: work 5ns; use a.Json; await go
         class a.Defaults: work 1ns
         class a.Json: use a.Deep; work 3ns
         class a.Deep: work 1ns
         class a.Later: work 1ns
         class a.Other: work 1ns
         thread main: use a.Main
         thread w: work 2ns; use a.Other; use a.Config
         thread x: sleep 20ns; signal go",
    );
    let why = Why::of(&scenario, &run, "Config").unwrap();
    let names =
        |claims: &[ClaimId]| claims.iter().map(|&c| scenario.class_name(run[c].class)).collect::<Vec<_>>();
    assert_eq!(names(&why.chain), ["a.Main", "a.Base", "a.Config"]);
    assert_eq!((names(&why.triggered), why.descendants), (vec!["a.Json", "a.Defaults"], 3));
    let spans =
        |spans: &[clinit_runtime::Span]| spans.iter().map(|s| (s.start_ns, s.end_ns)).collect::<Vec<_>>();
    assert_eq!((spans(&why.waiters), spans(&why.waits)), (vec![(3, 20)], vec![(10, 20)]));
}

#[test]
fn patterns_are_names_suffixes_or_globs() {
    let (scenario, ..) = play(
        "class a.Config:\nclass a.AppConfig:\nclass a.b.Util:\nclass c.Util$1:\nclass c.Util:\nthread main:",
    );
    let found = |pattern| {
        let classes = select_classes(&scenario, pattern).map_err(|mistake| mistake.to_string());
        classes.map(|classes| {
            classes.iter().map(|&class| scenario.class_name(class)).collect::<Vec<_>>().join(" ")
        })
    };
    for (pattern, names) in [
        ("Config", "a.Config"),
        ("pConfig", "a.AppConfig"),
        ("b/Util", "a.b.Util"),
        ("a.*", "a.Config a.AppConfig a.b.Util"),
        ("*$?", "c.Util$1"),
    ] {
        assert_eq!(found(pattern).unwrap(), names);
    }
    assert!(found("Util").unwrap_err().ends_with("name one of:\n    a.b.Util\n    c.Util"));
    assert!(found("z.*").unwrap_err().starts_with("no class matches `z.*`"));
}
