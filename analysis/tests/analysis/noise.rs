//! The gate on a modelled machine, where the true change is known.

use std::num::NonZeroU32;

use clinit_analysis::diff::{Diff, Gate, RunCosts, Side, Speed, Threshold, Verdict};
use clinit_runtime::{Declaration, Info, Options, Origin, Recording, ScenarioBuilder, Step, simulate};
use fastrand::Rng;

const CLASSES: usize = 60;
/// At the usual speed, with no waiting: 60 classes of 1 ms, and 40 ms of sleep.
const STARTUP_NS: f64 = 100e6;

/// What the head does otherwise.
#[derive(Clone, Copy)]
struct Program {
    /// The factor on the work of the class with this number.
    work: fn(usize) -> f64,
    added_sleep_ns: u64,
    /// Its waiting for a core against its work, at most.
    queueing: f64,
    other_load_percent: u64,
}

const SAME: Program = Program { work: |_| 1.0, added_sleep_ns: 0, queueing: 0.3, other_load_percent: 0 };

/// The machine's speed varies by 15% either way, and each class by 10% more.
fn run(random: &mut Rng, program: Program, started_ms: u64) -> RunCosts {
    let mut vary = |share: f64| 1.0 + share * (2.0 * random.f64() - 1.0);
    let (slowness, queueing) = (vary(0.15), program.queueing * vary(1.0) / 2.0);
    let sleep_ns = (40e6 * vary(0.02)) as u64 + program.added_sleep_ns;
    let (mut builder, mut steps, mut waits, mut now_ns) =
        (ScenarioBuilder::default(), vec![Step::Sleep(sleep_ns)], Vec::new(), sleep_ns);
    for number in 0..CLASSES {
        let work_ns = 1e6 * slowness * vary(0.1) * (program.work)(number);
        let [work_ns, queued_ns] = [work_ns, work_ns * queueing].map(|ns| ns as u64);
        let (class, init) =
            (builder.class(&format!("p{}.C{number}", number % 6)), [Step::Work(work_ns + queued_ns)]);
        builder.declare_class(class, None, Declaration::default().init(&init)).unwrap();
        steps.push(Step::Use(class, None));
        waits.push([now_ns, queued_ns]);
        now_ns += work_ns + queued_ns;
    }
    let main = builder.thread("main");
    builder.declare_thread(main, false, &steps).unwrap();
    let (mut info, mut recording, mut options) = (Info::default(), Recording::default(), Options::default());
    (recording.started_ms, recording.other_load_percent) =
        (Some(started_ms), Some(program.other_load_percent));
    (recording.core_waits, recording.host_cores) = ([("main".into(), waits)].into(), NonZeroU32::new(2));
    (info.origin, info.recording, options.timeline) = (Origin::Recorded, Some(recording), true);
    let scenario = builder.build(info).unwrap();
    RunCosts::of(&scenario, &simulate(&scenario, &options).unwrap()).unwrap()
}

fn in_turns(random: &mut Rng, head: Program, rounds: u64) -> (Vec<RunCosts>, Vec<RunCosts>) {
    (0..rounds).map(|round| (run(random, SAME, 2 * round), run(random, head, 2 * round + 1))).unzip()
}

fn gate(share: f64) -> Gate {
    let mut gate = Gate::default();
    gate.fail_over = Some(Threshold::Share(share));
    gate
}

fn trials(seed: u64, count: usize, head: Program, share: f64) -> Vec<Diff> {
    let mut random = Rng::with_seed(seed);
    let trial = |_| {
        let (base, head) = in_turns(&mut random, head, 15);
        Diff::between(&base, &head, gate(share)).unwrap()
    };
    (0..count).map(trial).collect()
}

fn count(diffs: &[Diff], test: impl Fn(&Diff) -> bool) -> usize {
    diffs.iter().filter(|diff| test(diff)).count()
}

fn holds(diff: &Diff, truth_ns: f64) -> bool {
    diff.startup.difference.interval().is_some_and(|(low, high)| (low..=high).contains(&truth_ns))
}

#[test]
fn a_program_against_itself_passes_with_a_narrow_interval_that_holds_zero() {
    let diffs = trials(1, 100, SAME, 0.05);
    assert!(count(&diffs, |diff| diff.verdict == Verdict::Unchanged) >= 90);
    assert!(count(&diffs, |diff| diff.verdict == Verdict::Regressed) <= 2);
    // 95 are expected, and under 89 would come about once in 250 seeds.
    assert!(count(&diffs, |diff| holds(diff, 0.0)) >= 89);
    let is_sharp = |diff: &Diff| {
        diff.startup
            .unadjusted
            .is_some_and(|plain| diff.startup.difference.margin().unwrap() < plain.margin().unwrap() / 3.0)
    };
    assert!(count(&diffs, is_sharp) >= 90);
}

#[test]
fn three_percent_in_one_class_fails_at_one_percent_and_is_named() {
    let diffs = trials(2, 20, Program { work: |number| if number == 7 { 4.0 } else { 1.0 }, ..SAME }, 0.01);
    assert!(
        count(&diffs, |diff| diff.verdict == Verdict::Regressed && diff.classes[0].name == "p1.C7") >= 18
    );
}

#[test]
fn added_sleep_is_not_scaled_with_the_machine() {
    let diffs = trials(3, 20, Program { added_sleep_ns: 30_000_000, ..SAME }, 0.05);
    assert!(count(&diffs, |diff| (diff.startup.difference.delta() - 30e6).abs() < STARTUP_NS / 100.0) >= 18);
}

#[test]
fn a_change_that_slows_everything_is_not_taken_for_the_machine() {
    for diff in trials(4, 10, Program { work: |_| 1.4, ..SAME }, 0.05) {
        assert_eq!(diff.verdict, Verdict::Regressed);
        assert!(
            matches!(diff.machine.speed, Speed::Shifted(share) if (0.25..0.55).contains(&share)),
            "{:?}",
            diff.machine
        );
    }
}

#[test]
fn a_change_that_is_spread_over_packages_is_not_taken_for_the_machine() {
    // Each class changes by less than its own noise. 20 of them add 1.2 ms, and with the waiting 1.38 ms.
    let diffs =
        trials(5, 40, Program { work: |number| if number % 6 < 2 { 1.06 } else { 1.0 }, ..SAME }, 0.05);
    assert!(count(&diffs, |diff| holds(diff, 1.38e6)) >= 34);
}

#[test]
fn waiting_that_the_change_causes_counts_against_it() {
    assert_eq!(
        count(&trials(6, 10, Program { queueing: 3.0, ..SAME }, 0.05), |diff| diff.verdict
            == Verdict::Regressed),
        10
    );
}

#[test]
fn a_side_that_was_recorded_on_a_busy_machine_is_neither_blamed_nor_excused() {
    let (mut random, mut now_ms) = (Rng::with_seed(7), 0..);
    let busy = Program { queueing: 6.0, other_load_percent: 80, ..SAME };
    let slower = |program| Program { added_sleep_ns: 500_000_000, ..program };
    for (programs, handicapped, verdict) in [
        ([SAME, busy], Side::Head, Verdict::Inconclusive),
        ([SAME, slower(busy)], Side::Head, Verdict::Regressed),
        ([busy, SAME], Side::Base, Verdict::Inconclusive),
        ([busy, slower(SAME)], Side::Base, Verdict::Regressed),
    ] {
        let [base, head] = programs.map(|program| {
            now_ms.by_ref().take(10).map(|ms| run(&mut random, program, ms)).collect::<Vec<_>>()
        });
        let diff = Diff::between(&base, &head, Gate::default()).unwrap();
        assert_eq!((diff.verdict, diff.machine.handicapped), (verdict, Some(handicapped)));
    }
}

#[test]
fn stopping_at_the_first_verdict_keeps_the_error_rate() {
    // With no change allowed, a program against itself lies right on the limit: each verdict is the noise's.
    let (mut random, mut gate) = (Rng::with_seed(8), gate(0.0));
    gate.is_sequential = true;
    let trial = |_| {
        let (base, head) = in_turns(&mut random, SAME, *Diff::LOOKS.last().unwrap() as u64);
        let mut looks =
            Diff::LOOKS.into_iter().map(|runs| Diff::between(&base[..runs], &head[..runs], gate).unwrap());
        looks.find(Diff::is_settled)
    };
    let verdicts: Vec<_> = (0..60).filter_map(trial).collect();
    // At 1 in 20 for both verdicts together, over 8 would come less than once in 100 seeds.
    assert!(verdicts.len() <= 8, "{}", verdicts.len());
}
