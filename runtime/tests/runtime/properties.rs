//! What holds of every run, checked on seeded random scenarios.

use clinit_runtime::{
    ClassRun, Ending, Format, Jitter, Options, Reason, Run, Scenario, SpanKind, Step, Totals, repeat,
    run_on_threads,
};
use fastrand::Rng;

use crate::{generate, run, schedules::deadlock_of, sketch};

fn for_racy_scenarios(check: impl Fn(&Scenario, &Run)) {
    let mut deadlocks = 0;
    for seed in 0..1500 {
        let lines = generate::racy(&mut Rng::with_seed(seed), "mark here");
        println!("seed {seed}");
        let scenario = sketch(&lines);
        let run = run(&scenario);
        deadlocks += usize::from(!run.deadlock.is_empty());
        check(&scenario, &run);
    }
    assert!((100..1000).contains(&deadlocks), "{deadlocks} deadlocks: the scenarios should be mixed");
}

/// The same, and the replays of the deadlocks that the explorer finds.
fn for_runs_and_replays(check: impl Fn(&Scenario, &Run)) {
    for_racy_scenarios(|scenario, run| {
        check(scenario, run);
        deadlock_of(scenario).iter().for_each(|replay| check(scenario, replay));
    });
}

#[test]
fn a_range_reads_back_as_it_was_written_and_stays_with_its_step() {
    let scenario = sketch(
        "thread main: work 2ms; work 1ms .. 3ms; load 1ns..2ns a..b; sleep 0ms..1.5s gc; work 5ms..5ms",
    );
    let text = |scenario: &Scenario| {
        let mut bytes = Vec::new();
        scenario.write(Format::Json, &mut bytes).unwrap();
        String::from_utf8(bytes).unwrap()
    };
    let steps = r#""work 2ms","work 1ms..3ms","load 1ns..2ns a..b","sleep 0ns..1.5s gc","work 5ms""#;
    assert!(text(&scenario).contains(steps), "{}", text(&scenario));
    let (mut editor, main) = (scenario.edit(), scenario.threads()[0]);
    editor.set_thread_steps(main, &[&[Step::Work(2_000_000)], scenario.thread_steps(main)].concat()).unwrap();
    assert!(text(&editor.finish().unwrap()).contains(&format!(r#"["work 2ms",{steps}]"#)));
}

#[test]
fn each_class_splits_into_its_children_its_waits_and_its_own_steps() {
    for_runs_and_replays(|scenario, run| {
        for (claim, class) in run.claims() {
            let timing = &class.timing;
            let children = || run.classes.iter().filter(|child| child.parent == Some(claim));
            let children_ns = |used: bool| -> u64 {
                children()
                    .filter(|c| (c.reason == Reason::Use) == used)
                    .map(|c| c.timing.inclusive_ns())
                    .sum()
            };
            let body_start = timing.start_ns() + timing.supers_ns();
            let spans_ns = |wanted: fn(SpanKind) -> bool, in_body: bool| -> u64 {
                let spans = run.spans.iter().filter(|span| span.within == Some(claim) && wanted(span.kind));
                spans
                    .filter(|span| (span.start_ns >= body_start) == in_body)
                    .map(|s| s.end_ns - s.start_ns)
                    .sum()
            };
            let is_wait = |kind| matches!(kind, SpanKind::Wait(..));
            assert_eq!(timing.supers_ns(), children_ns(false) + spans_ns(is_wait, false));
            assert_eq!(timing.triggered_ns(), children_ns(true));
            assert_eq!(timing.blocked_ns(), spans_ns(is_wait, true));
            assert_eq!(timing.loading_ns(), spans_ns(|kind| matches!(kind, SpanKind::Load(_)), true));
            assert!(
                children()
                    .all(|child| child.thread == class.thread && child.timing.end_ns() <= timing.end_ns())
            );

            let own_ns: u64 = scenario.initializer(class.class).iter().map(|step| step.time_ns()).sum();
            match (class.ending, run.cores) {
                (Ending::Completed, None) => assert_eq!(timing.self_ns(), own_ns),
                (Ending::Completed, Some(_)) => assert!(timing.self_ns() >= own_ns),
                (_, None) => assert!(timing.self_ns() <= own_ns),
                _ => {}
            }
        }
    });
}

#[test]
fn sums_are_of_the_classes_and_self_time_counts_nothing_twice() {
    for_runs_and_replays(|_, run| {
        for thread in &run.threads {
            let classes = || run.classes.iter().filter(|class| class.thread == thread.thread);
            let sum = |time: fn(&ClassRun) -> u64| u128::from(classes().map(time).sum::<u64>());
            let totals = &thread.totals;
            assert_eq!(totals.claimed(), classes().count() as u64);
            assert_eq!(totals.inclusive_ns, sum(|class| class.timing.inclusive_ns()));
            assert_eq!(totals.exclusive_ns, sum(|class| class.timing.exclusive_ns()));
            assert_eq!(totals.self_ns, sum(|class| class.timing.self_ns()));
            assert_eq!(
                totals.art_init_time_ns,
                sum(|c| c.timing.exclusive_ns() * u64::from(c.ending == Ending::Completed))
            );

            let waits = run
                .spans
                .iter()
                .filter(|s| s.thread == thread.thread && matches!(s.kind, SpanKind::Wait(..)));
            let (inside, outside) = waits.fold((0, 0), |(inside, outside), span| {
                let ns = u128::from(span.end_ns - span.start_ns);
                if span.within.is_some() { (inside + ns, outside) } else { (inside, outside + ns) }
            });
            assert_eq!(totals.blocked_ns, inside + outside);
            assert_eq!(
                totals.self_ns + inside,
                sum(|c| c.timing.inclusive_ns() * u64::from(c.parent.is_none()))
            );
            assert!(totals.self_ns + totals.blocked_ns <= u128::from(thread.end_ns - thread.start_ns));
        }
        assert_eq!(run.total, run.threads.iter().map(|thread| thread.totals).sum::<Totals>());
        let mut claimed: Vec<_> = run.classes.iter().map(|class| class.class).collect();
        claimed.sort();
        assert!(claimed.windows(2).all(|pair| pair[0] != pair[1]), "a class is claimed once");
        assert!(run.classes.is_sorted_by_key(|class| class.timing.start_ns()));
    });
}

#[test]
fn startup_is_the_run_with_an_exit_at_the_milestone() {
    let mut compared = 0;
    for seed in 0..1500 {
        let lines = |milestone| generate::racy(&mut Rng::with_seed(seed), milestone);
        let mut options = Options::default();
        options.until = Some("here".into());
        // Another thread may exit first.
        let Ok(whole) = clinit_runtime::simulate(&sketch(&lines("mark here")), &options) else { continue };
        let (Some(startup), cut) = (&whole.startup, run(&sketch(&lines("exit")))) else { continue };
        assert_eq!((startup.at_ns, startup.total), (cut.wall_ns, cut.total), "seed {seed}");
        let timings: Vec<_> = whole.claims().filter_map(|(claim, _)| whole.startup_timing(claim)).collect();
        assert_eq!(timings, cut.classes.iter().map(|class| &class.timing).collect::<Vec<_>>(), "seed {seed}");
        compared += 1;
    }
    assert!(compared > 1000);
}

/// What a run comes to, in names, so that runs of differently numbered scenarios can be compared.
fn story(scenario: &Scenario, run: &Run) -> Vec<String> {
    let classes = run.classes.iter().map(|class| {
        let parent = class.parent.map(|parent| scenario.class_name(run[parent].class));
        let (name, thread) = (scenario.class_name(class.class), scenario.thread_name(class.thread));
        let site = class.site.map(|site| scenario.site_name(site));
        format!("{name} {thread} {parent:?} {:?} {:?} {site:?}", class.reason, class.ending)
    });
    let threads = run
        .threads
        .iter()
        .map(|thread| format!("{} {:?}", scenario.thread_name(thread.thread), thread.ending));
    classes.chain(threads).chain(run.marks.iter().map(|mark| scenario.mark_name(mark.mark).into())).collect()
}

#[test]
fn a_written_scenario_reads_back_and_runs_the_same() {
    for_racy_scenarios(|scenario, original| {
        for format in [Format::Json, Format::Toml] {
            let mut text = Vec::new();
            scenario.write(format, &mut text).unwrap();
            let copy = Scenario::parse(str::from_utf8(&text).unwrap(), format).unwrap();
            let again = run(&copy);
            assert_eq!(story(&copy, &again), story(scenario, original));
            assert_eq!((again.total, again.wall_ns), (original.total, original.wall_ns));
        }
    });
}

#[test]
fn any_name_survives_a_file() {
    for name in [
        "two words",
        "a at b",
        "ends at",
        "at b",
        " padded ",
        "\"quoted\"",
        "back\\slash",
        "new\nline",
        "日本\u{1b}",
    ] {
        let mut builder = clinit_runtime::ScenarioBuilder::default();
        let (class, thread, site) = (builder.class(name), builder.thread(name), builder.site(name));
        let steps =
            [Step::Load(1, Some(class)), Step::Use(class, Some(site)), Step::Mark(builder.mark(name))];
        builder.declare_class(class, None, Default::default()).unwrap();
        builder.declare_thread(thread, false, &steps).unwrap();
        let scenario = builder.build(Default::default()).unwrap();
        for format in [Format::Json, Format::Toml] {
            let mut text = Vec::new();
            scenario.write(format, &mut text).unwrap();
            let copy = Scenario::parse(str::from_utf8(&text).unwrap(), format).unwrap();
            assert_eq!(story(&copy, &run(&copy)), story(&scenario, &run(&scenario)));
        }
    }
}

#[test]
fn shared_cores_equal_a_count_of_each_nanosecond() {
    // Divisible by any number of workers up to eight.
    const PARTS: i64 = 840;
    for seed in 0..500 {
        let mut random = Rng::with_seed(seed);
        let cores = random.i64(1..4);
        let mut plans: Vec<Vec<(bool, i64)>> = (0..random.usize(1..9))
            .map(|_| (0..random.usize(1..5)).map(|_| (random.u8(..4) > 0, random.i64(1..30))).collect())
            .collect();
        let mut lines = format!("cores = {cores}\n");
        for (at, plan) in plans.iter().enumerate() {
            let steps =
                plan.iter().map(|(works, ns)| format!("{} {ns}ns;", if *works { "work" } else { "sleep" }));
            lines += &format!("thread t{at}: {}\n", steps.collect::<String>());
        }

        plans.iter_mut().flatten().for_each(|(_, left)| *left *= PARTS);
        let mut ends = vec![0; plans.len()];
        while plans.iter().any(|plan| !plan.is_empty()) {
            let workers =
                plans.iter().filter(|plan| plan.first().is_some_and(|(works, _)| *works)).count() as i64;
            for (plan, end) in plans.iter_mut().zip(&mut ends).filter(|(plan, _)| !plan.is_empty()) {
                *end += 1;
                plan[0].1 -= if plan[0].0 { PARTS.min(PARTS * cores / workers) } else { PARTS };
                if plan[0].1 <= 0 {
                    plan.remove(0);
                }
            }
        }
        assert_eq!(
            run(&sketch(&lines)).threads.iter().map(|t| t.end_ns).collect::<Vec<_>>(),
            ends,
            "{lines}"
        );
    }
}

#[test]
fn the_engines_agree_where_nothing_races() {
    for seed in 0..150 {
        let lines = generate::race_free(&mut Rng::with_seed(seed));
        let scenario = sketch(&lines);
        let (exact, real) = (run(&scenario), run_on_threads(&scenario, &Options::default()).unwrap());
        assert_eq!(story(&scenario, &real), story(&scenario, &exact), "{lines}");
        // Real time can only run over. The margin is for two clocks that are calibrated apart.
        for (real, exact) in real.classes.iter().zip(&exact.classes) {
            assert!(real.timing.self_ns() >= exact.timing.self_ns() * 99 / 100, "{lines}");
            assert!(real.timing.loading_ns() >= exact.timing.loading_ns() * 99 / 100, "{lines}");
        }
    }
}

#[test]
fn real_threads_end_every_race() {
    for seed in 0..300 {
        let scenario = sketch(&generate::racy(&mut Rng::with_seed(seed), "mark here"));
        let run = run_on_threads(&scenario, &Options::default()).unwrap();
        assert!(run.startup.is_some() || !run.deadlock.is_empty());
        assert!(
            run.threads
                .iter()
                .all(|t| t.totals.self_ns + t.totals.blocked_ns <= u128::from(t.end_ns - t.start_ns))
        );
    }
}

#[test]
fn jitter_is_uniform_bounded_and_seeded() {
    // Main claims B at 10 ms ± 20%. The worker, at 11 ms ± 20%, gets there first in 29.1% of runs.
    let scenario = sketch(
        "class A: work 10ms; use B
         class B: use A
         thread main: use A
         thread worker: sleep 11ms; use B",
    );
    let shake = |seed| {
        repeat(&scenario, Default::default(), &Options::default(), 4000, Jitter::new(0.2, seed).unwrap())
    };
    let repeats = shake(1).unwrap();
    assert!((1060..1270).contains(&repeats.deadlocks), "{}", repeats.deadlocks);
    assert_eq!(repeats.startup_ns.iter().filter(|ns| ns.is_none()).count(), repeats.deadlocks);
    assert!(repeats.startup_ns.iter().flatten().all(|ns| (8_000_000..=12_000_000).contains(ns)));
    assert_eq!(repeats, shake(1).unwrap());
    assert_ne!(repeats.startup_ns, shake(2).unwrap().startup_ns);
}
