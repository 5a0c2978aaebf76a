//! The explorer, replays and schedule files.

use std::{env, fmt::Write, path::Path};

use clinit_runtime::{
    Blocker, Budget, Ending, Exploration, Options, Run, Scenario, Schedule, SpanKind, Verdict, explore,
    replay,
};
use fastrand::Rng;

use crate::{brute_force::BruteForce, generate, run, sketch};

const AMPLE: Budget = Budget::states(1_000_000);

fn schedule_of(exploration: &Exploration) -> Option<&Schedule> {
    if let Verdict::Deadlock(schedule) = &exploration.verdict { Some(schedule) } else { None }
}

fn text_of(schedule: &Schedule) -> String {
    let mut text = Vec::new();
    schedule.write(&mut text).unwrap();
    String::from_utf8(text).unwrap()
}

/// The replay of a scenario's shortest deadlock, by way of its file.
pub fn deadlock_of(scenario: &Scenario) -> Option<Run> {
    let exploration = explore(scenario, AMPLE);
    let schedule = Schedule::parse(&text_of(schedule_of(&exploration)?)).unwrap();
    let mut options = Options::default();
    options.timeline = true;
    Some(replay(scenario, &schedule, &options).unwrap())
}

fn waits(scenario: &Scenario, run: &Run) -> Vec<String> {
    let names =
        run.deadlock.iter().map(|s| [scenario.thread_name(s.thread), scenario.blocker_name(s.waits_for)]);
    names.map(|names| names.join(" for ")).collect()
}

/// Short lists, dense with the steps that race. Each scenario draws on a few kinds, so that each kind decides some.
fn small(random: &mut Rng, most_threads: usize, most_steps: usize) -> String {
    let mut types = generate::hierarchy(random);
    types.truncate(random.usize(1..=most_steps + 2));
    let (threads, count) = (random.usize(2..=most_threads), types.len());
    let kinds: Vec<u8> = (0..13).filter(|&kind| kind < 2 || random.u8(..5) < 2).collect();
    let steps = |random: &mut Rng, fewest| -> Vec<String> {
        let length = random.usize(fewest..=most_steps);
        let step = |_| {
            let (class, thread, name) = (random.usize(..count), random.usize(1..threads), random.u8(..2));
            match *random.choice(&kinds).unwrap() {
                0 | 1 => format!("use T{class}"),
                2 => format!("try T{class}"),
                3 => format!("lock l{name}"),
                4 => format!("lock l{name}; try T{class}; unlock l{name}"),
                5 => format!("start t{thread}"),
                6 => format!("start t{thread}; join t{thread}"),
                7 => format!("join t{thread}"),
                8 | 9 if random.u8(..3) > 0 => format!("signal e{name}"),
                8 | 9 => format!("await e{name}"),
                10 => "throw".into(),
                11 if random.bool() => "exit".into(),
                _ => random.choice(["work 1ns", "sleep 2ns", "load 3ns", "mark m"]).unwrap().into(),
            }
        };
        (0..length).map(step).collect()
    };
    let mut text: String =
        types.iter().enumerate().map(|(at, kind)| kind.line(at, &steps(random, 0))).collect();
    for thread in 0..threads {
        let daemon = if thread > 0 && random.u8(..3) == 0 { " daemon" } else { "" };
        writeln!(text, "thread t{thread}{daemon}: {}", steps(random, 1).join("; ")).unwrap();
    }
    text
}

/// `CLINIT_TEST_SCALE=100` tries a hundred times as many scenarios.
fn agrees_with_brute_force(seeds: u64, remembers: bool, lines: impl Fn(&mut Rng) -> String) {
    let seeds = seeds * env::var("CLINIT_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap());
    let (mut safe, mut stuck, mut only_in_a_race) = (0, 0, 0);
    for seed in 0..seeds {
        let lines = lines(&mut Rng::with_seed(seed));
        let scenario = sketch(&lines);
        let Ok(turns) = BruteForce::fewest_turns(&scenario, remembers, 10_000) else { continue };
        let exploration = explore(&scenario, AMPLE);
        let switches = schedule_of(&exploration).map(Schedule::switches);
        assert_eq!(switches, turns.map(|turns| turns - 1), "seed {seed}\n{lines}");
        assert!(exploration.complete);
        if let Some(switches) = switches {
            assert_eq!(exploration.safe_switches, switches.checked_sub(1), "seed {seed}\n{lines}");
            assert!(!deadlock_of(&scenario).unwrap().deadlock.is_empty(), "seed {seed}\n{lines}");
            stuck += 1;
            only_in_a_race += u64::from(run(&scenario).deadlock.is_empty());
        } else {
            assert_eq!(exploration.verdict, Verdict::NonePossible);
            safe += 1;
        }
        // What a spent budget claims to have covered holds too.
        let cut = explore(&scenario, Budget::states(1 + seed % 12));
        if let Some(longer) = schedule_of(&cut) {
            assert!(
                !replay(&scenario, longer, &Options::default()).unwrap().deadlock.is_empty(),
                "seed {seed}"
            );
        }
        assert!(cut.states <= 1 + seed % 12);
        assert!(switches.is_none() || cut.safe_switches < switches, "seed {seed}\n{lines}");
        assert!(switches.is_none() || cut.verdict != Verdict::NonePossible, "seed {seed}\n{lines}");
    }
    println!("of {seeds}: {safe} safe, {stuck} deadlock, {only_in_a_race} of them not as timed");
    assert!(safe + stuck > seeds * 2 / 3 && safe.min(stuck) > seeds / 10 && only_in_a_race > seeds / 100);
}

#[test]
fn tiny_scenarios_agree_with_playing_every_schedule() {
    agrees_with_brute_force(800, false, |random| small(random, 2, 2));
}

#[test]
fn small_scenarios_agree_with_visiting_every_state() {
    agrees_with_brute_force(400, true, |random| small(random, 4, 3));
}

#[test]
fn what_the_engine_meets_is_found_and_found_alike_twice() {
    for seed in 0..500 {
        let lines = generate::racy(&mut Rng::with_seed(seed), "mark here");
        let scenario = sketch(&lines);
        assert_eq!(explore(&scenario, AMPLE), explore(&sketch(&lines), AMPLE), "{lines}");
        let stuck = deadlock_of(&scenario).map(|run| run.deadlock.len());
        assert!(stuck.map_or(run(&scenario).deadlock.is_empty(), |stuck| stuck > 0), "{lines}");
    }
}

#[test]
fn bundled_scenarios() {
    let cases: [(&str, &[&str]); 4] = [
        ("rare-deadlock", &["main for app.Theme", "worker for app.Settings"]),
        ("lock-order", &["main for registry", "worker for app.Metrics"]),
        ("app-startup", &[]),
        ("contention", &[]),
    ];
    for (name, expected) in cases {
        let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../scenarios/{name}.toml"));
        let scenario = Scenario::load(&file).unwrap();
        assert_eq!(deadlock_of(&scenario).map(|run| waits(&scenario, &run)).unwrap_or_default(), expected);
    }
}

#[test]
fn a_thread_can_be_stopped_between_a_claim_and_its_supertypes() {
    for (first, second) in [
        ("class Base: use Sub", "class Sub extends=Base:"),
        ("interface Base default_methods: use Sub", "class Sub implements=Base:"),
    ] {
        let scenario = sketch(&format!("{first}\n{second}\nthread a: use Sub\nthread b: use Base"));
        assert!(run(&scenario).deadlock.is_empty());
        assert_eq!(waits(&scenario, &deadlock_of(&scenario).unwrap()), ["a for Base", "b for Sub"]);
    }
}

#[test]
fn daemons_and_exit_count_only_in_a_cycle() {
    let verdict = |lines| explore(&sketch(lines), AMPLE).verdict;
    assert_eq!(verdict("thread main: work 1ns\nthread d daemon: await never"), Verdict::NonePossible);
    assert_eq!(verdict("thread main: await never\nthread other: exit"), Verdict::NonePossible);
    let scenario = sketch(
        "class A: use B\nclass B: use A\nthread main: exit\nthread a daemon: use A\nthread b daemon: use B",
    );
    assert_eq!(waits(&scenario, &deadlock_of(&scenario).unwrap()), ["a for B", "b for A"]);
}

#[test]
fn only_a_written_scenario_is_ever_safe() {
    for origin in ["recorded", "traced", "estimated"] {
        let scenario = sketch(&format!("origin = {origin:?}\nclass A:\nthread a: use A\nthread b: use A"));
        assert_eq!(explore(&scenario, AMPLE).verdict, Verdict::NoneFound);
    }
}

#[test]
fn large_scenarios_take_few_states() {
    let classes = |count: usize, steps: &dyn Fn(usize) -> String| -> String {
        (0..count).map(|at| format!("class C{at}: {}\n", steps(at))).collect()
    };
    let ring = classes(500, &|at| format!("use C{}", (at + 1) % 500));
    let both_ways = classes(500, &|at| format!("use C{}; use C{}", (at + 1) % 500, (at + 499) % 500));
    let chain =
        classes(20_000, &|at| if at > 0 { format!("use C{}; use C0", at - 1) } else { String::new() });
    let crowd: String = (0..50).map(|at| format!("thread t{at}: use C{}\n", at * 400)).collect();
    for (lines, switches, most_states) in [
        (format!("{ring}thread a: use C0\nthread b: use C250"), Some(1), 20),
        (format!("{both_ways}thread a: use C0\nthread b: use C250"), Some(2), 2000),
        (format!("{both_ways}thread a: use C7\nthread b: use C7"), None, 1),
        (format!("{both_ways}thread a: use C0; start b; use C9\nthread b: use C250"), None, 1000),
        (format!("{chain}{crowd}"), None, 1),
        ((0..50).map(|at| format!("thread t{at}: lock l; work 1ns; unlock l; lock l\n")).collect(), None, 1),
    ] {
        let exploration = explore(&sketch(&lines), Budget::states(most_states));
        assert_ne!(exploration.verdict, Verdict::BudgetSpent);
        assert_eq!(schedule_of(&exploration).map(Schedule::switches), switches);
    }
}

#[test]
fn a_thread_that_is_held_back_is_blocked() {
    let scenario = sketch(
        "class A: work 9ns; use B at A.java\nclass B: work 1ns; use A\nthread a: start b; use A\nthread b: sleep 11ns; use B",
    );
    let run = deadlock_of(&scenario).unwrap();
    let classes =
        run.classes.iter().map(|class| (class.ending, class.timing.self_ns(), class.timing.blocked_ns()));
    assert_eq!(classes.collect::<Vec<_>>(), [(Ending::Unfinished, 9, 12), (Ending::Unfinished, 1, 0)]);
    let held_back = run.spans.iter().filter(|span| matches!(span.kind, SpanKind::Wait(Blocker::Turn, _)));
    let held_back: Vec<_> =
        held_back.map(|s| (scenario.thread_name(s.thread), s.start_ns, s.end_ns)).collect();
    assert_eq!((held_back, run.wall_ns), (vec![("b", 0, 9), ("a", 9, 21)], 21));
}

fn replayed(scenario: &Scenario, turns: &str) -> Result<Run, String> {
    Schedule::parse(&format!(r#"{{"version": 1, "turns": [{turns}]}}"#))
        .and_then(|schedule| replay(scenario, &schedule, &Options::default()))
        .map_err(|mistake| mistake.message)
}

#[test]
fn any_waiter_can_be_given_a_freed_lock() {
    let scenario = sketch(
        "class A:\nthread a: lock l; unlock l; lock l; unlock l\nthread b: lock l; use A\nthread c: lock l; use A at C.java",
    );
    let turns = r#"{"thread": "a", "stops_before": "unlock l", "occurrence": 2},
        {"thread": "b"}, {"thread": "c"}, {"thread": "a"}, {"thread": "c", "stops_before": "claim A"}, {"thread": "c"}"#;
    let run = replayed(&scenario, turns).unwrap();
    let class = run.classes[0];
    assert_eq!(
        (scenario.thread_name(class.thread), scenario.site_name(class.site.unwrap())),
        ("c", "C.java")
    );
    assert!(run.threads.iter().all(|thread| thread.ending == Ending::Completed));
}

#[test]
fn a_schedule_that_does_not_fit_says_where() {
    let scenario = sketch(
        "class A:\nthread main: use A; start late; await e\nthread late: signal e\nthread idle daemon:",
    );
    for (turns, message) in [
        (r#"{"thread": "mian"}"#, "turn 1 does not fit the scenario: unknown thread `mian`"),
        (r#"{"thread": "late"}"#, "thread `late` has not started"),
        (
            r#"{"thread": "idle"}, {"thread": "idle"}"#,
            "turn 2 does not fit the scenario: thread `idle` has ended",
        ),
        (r#"{"thread": "main"}, {"thread": "main"}"#, "still waits for event `e`"),
        (
            r#"{"thread": "main", "stops_before": "claim B"}"#,
            "waits for event `e` before it comes to `claim B`",
        ),
        (
            r#"{"thread": "idle", "stops_before": "end", "occurrence": 2}"#,
            "ends before it comes to `end` number 2",
        ),
        (
            r#"{"thread": "main"}, {"thread": "late"}, {"thread": "main"}, {"thread": "idle"}"#,
            "the run is over",
        ),
        (r#"{"thread": "main", "stops_before": "use A"}"#, "unknown operation `use`"),
        (r#"{"thread": "main", "stops_before": "claim"}"#, "`claim` needs a name"),
        (r#"{"thread": "main", "occurrence": 2}"#, "`occurrence` without `stops_before`"),
        (r#"{"thread": "main", "until": "end"}"#, "unknown field `until`"),
    ] {
        let said = replayed(&scenario, turns).unwrap_err();
        assert!(said.contains(message), "{said}");
    }
    assert!(Schedule::parse(r#"{"steps": 3, "version": 2}"#).unwrap_err().message.contains("not 2"));
}
