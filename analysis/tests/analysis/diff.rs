use clinit_analysis::diff::{Diff, Gate, Judge, RunCosts, Threshold, Verdict};
use fastrand::Rng;

use crate::{RECORDED, play};

fn profile(lines: &str) -> RunCosts {
    let (scenario, _, run) = play(lines);
    RunCosts::of(&scenario, &run).unwrap()
}

fn compare(base: &[RunCosts], head: &[RunCosts], fail_over: Option<Threshold>, fail_on_new: bool) -> Diff {
    let mut gate = Gate::default();
    (gate.fail_over, gate.fail_on_new) = (fail_over, fail_on_new);
    Diff::between(base, head, gate).unwrap()
}

fn changes(diff: &Diff) -> Vec<String> {
    diff.classes
        .iter()
        .map(|class| format!("{} {} {}", class.name, class.kind.as_str(), class.cost.delta()))
        .collect()
}

#[test]
fn blame_goes_to_the_class_whose_own_work_or_load_cost_changed() {
    let base = "class Top: work 1ns; use Mid; load 2ns Linked; use Linked
        class Mid: use Leaf; use Wanderer; use Gone
        class Leaf: work 10ns
        class Linked: work 1ns
        class Wanderer: work 3ns
        class Gone: work 4ns
        class New: work 5ns
        class Late: work 9ns
        thread main: use Top; use Wanderer; mark up; use Late";
    let head = (base
        .replace("work 10ns", "work 30ns")
        .replace("load 2ns", "load 9ns")
        .replace("work 9ns", "work 99ns"))
    .replace("use Wanderer; use Gone", "use New");
    let [base, head] = [base, &head].map(|lines| [profile(&format!("until = 'up'\n{lines}"))]);
    let diff = compare(&base, &head, None, false);
    assert_eq!(
        changes(&diff),
        ["Leaf slower 20", "Linked slower 7", "New added 5", "Gone removed -4", "Wanderer moved 0"]
    );
    assert_eq!((diff.verdict, diff.startup.difference.interval()), (Verdict::Regressed, Some((28.0, 28.0))));
    let later: Vec<_> = diff.later_classes.iter().map(|class| (&*class.name, class.cost.delta())).collect();
    assert_eq!(later, [("Late", 90.0)]);
    assert_eq!(compare(&head, &base, None, false).verdict, Verdict::Improved);
    assert_eq!(compare(&head, &base, None, true).verdict, Verdict::Regressed, "Gone is new that way round");
}

#[test]
fn the_threshold_itself_passes() {
    let [base, head] = [100, 107].map(|ns| [profile(&format!("thread main: work {ns}ns"))]);
    for (threshold, verdict) in [
        (Threshold::Share(0.07), Verdict::Unchanged),
        (Threshold::Share(0.06), Verdict::Regressed),
        (Threshold::Time(7), Verdict::Unchanged),
        (Threshold::Time(6), Verdict::Regressed),
        (Threshold::ShareWithFloor(0.06, 7), Verdict::Unchanged),
        (Threshold::ShareWithFloor(0.07, 6), Verdict::Unchanged),
        (Threshold::ShareWithFloor(0.06, 6), Verdict::Regressed),
    ] {
        assert_eq!(compare(&base, &head, Some(threshold), false).verdict, verdict);
    }
}

#[test]
fn self_time_off_the_critical_path_fails_too() {
    let [base, head] =
        [1, 9].map(|ns| [profile(&format!("class C: work {ns}ns\nthread main: work 50ns\nthread w: use C"))]);
    let diff = compare(&base, &head, None, false);
    assert_eq!([diff.startup.verdict, diff.verdict], [Verdict::Unchanged, Verdict::Regressed]);
}

#[test]
fn work_that_only_moves_passes_in_a_recording_unless_self_time_is_judged() {
    let base = "class C: work 1ms\nthread main: work 20ms; use C; work 30ms";
    let into_an_initializer = "class C: work 21ms\nthread main: use C; work 30ms";
    let to_another_thread = "class C: work 21ms\nthread main: work 51ms\nthread w: use C";
    for head in [into_an_initializer, to_another_thread] {
        let [base, head] = [base, head].map(|lines| vec![profile(&format!("{RECORDED}{lines}")); 3]);
        let verdicts = [None, Some(Judge::Startup), Some(Judge::SelfTime), Some(Judge::Both)].map(|judge| {
            let mut gate = Gate::default();
            gate.judge = judge;
            Diff::between(&base, &head, gate).unwrap().verdict
        });
        assert_eq!(
            verdicts,
            [Verdict::Unchanged, Verdict::Unchanged, Verdict::Regressed, Verdict::Regressed]
        );
    }
}

#[test]
fn an_estimate_has_the_usual_tolerance() {
    let of =
        |origin, ms| [profile(&format!("origin = '{origin}'\nclass C: work {ms}ms\nthread main: use C"))];
    for (base, head, ms, verdict) in [
        ("estimated", "estimated", 105, Verdict::Unchanged),
        ("estimated", "estimated", 106, Verdict::Regressed),
        ("written", "estimated", 101, Verdict::Unchanged),
        ("written", "written", 101, Verdict::Regressed),
    ] {
        assert_eq!(
            compare(&of(base, 100), &of(head, ms), None, false).verdict,
            verdict,
            "{base} {head} {ms}"
        );
    }
}

#[test]
fn generated_classes_count_under_their_host_and_are_never_new() {
    let with = |lambdas: &[&str]| {
        let classes: String =
            lambdas.iter().map(|name| format!("class {name} generated: work 2ns\n")).collect();
        let uses: String = lambdas.iter().map(|name| format!("use {name};")).collect();
        [profile(&format!("class a.Host:\n{classes}thread main: use a.Host; {uses}"))]
    };
    let head = with(&["a.Host$$Lambda$2", "a.Host$$Lambda$3", "jdk.proxy1.$Proxy7"]);
    let diff = compare(&with(&["a.Host$$Lambda$1"]), &head, Some(Threshold::Time(9)), true);
    assert_eq!(changes(&diff), ["a.Host slower 2", "jdk.proxy1.$Proxy slower 2"]);
    assert_eq!(diff.verdict, Verdict::Unchanged);
}

/// Ten runs of 150 classes that take 1 ms ± 50% each, the first of them `extra_us` more.
fn noisy(random: &mut Rng, extra_us: u64) -> Vec<RunCosts> {
    let uses: String = (0..150).map(|n| format!("use C{n};")).collect();
    let mut class =
        |n| format!("class C{n}: work {}us\n", random.u64(500..1500) + if n == 0 { extra_us } else { 0 });
    (0..10)
        .map(|_| {
            profile(&format!("{RECORDED}{}thread main: {uses}", (0..150).map(&mut class).collect::<String>()))
        })
        .collect()
}

#[test]
fn noise_is_seldom_blamed_and_a_real_change_is_named_first() {
    let mut random = Rng::with_seed(3);
    let (limit, mut false_discoveries) = (Some(Threshold::Time(10_000_000)), 0);
    for _ in 0..8 {
        let base = noisy(&mut random, 0);
        let same = compare(&base, &noisy(&mut random, 0), limit, true);
        assert_eq!(same.verdict, Verdict::Unchanged);
        false_discoveries += same.classes.len();
        let worse = compare(&base, &noisy(&mut random, 20_000), limit, true);
        assert_eq!((worse.verdict, worse.classes[0].name.as_str()), (Verdict::Regressed, "C0"));
    }
    // Testing each class at 5% would give about 60.
    assert!(false_discoveries <= 3, "{false_discoveries}");
}

#[test]
fn too_much_noise_is_inconclusive_and_asks_for_more_runs() {
    let runs = |times: &[u64]| {
        times.iter().map(|ms| profile(&format!("{RECORDED}thread main: work {ms}ms"))).collect::<Vec<_>>()
    };
    let limit = Some(Threshold::Time(5_000_000));
    // The margin is t(0.975, 4) × 10 × √(2/3) = 22.67 ms, and has to shrink to 5: 3 × (22.67 / 5)² = 61.7 runs.
    let diff = compare(&runs(&[90, 100, 110]), &runs(&[110, 90, 100]), limit, false);
    assert_eq!((diff.verdict, diff.runs_needed), (Verdict::Inconclusive, Some(62)));
    let single = compare(&runs(&[100]), &runs(&[200]), limit, false);
    assert_eq!((single.verdict, single.runs_needed), (Verdict::Inconclusive, Some(10)));
}

#[test]
fn a_quick_crash_is_a_regression_and_other_milestones_are_refused() {
    let lines = "class A: work 1ns\nthread main: use A; mark up; work 50ns";
    let diff = compare(&[profile(lines)], &[profile(&lines.replace("work 1ns", "throw"))], None, false);
    assert_eq!((diff.verdict, diff.newly_failed_thread.as_deref()), (Verdict::Regressed, Some("main")));
    let refusal =
        Diff::between(&[profile(lines)], &[profile(&format!("until = 'up'\n{lines}"))], Gate::default());
    assert!(refusal.unwrap_err().message.contains("different milestones"));
}

#[test]
fn another_thread_of_the_same_pool_is_no_move() {
    let on = |thread| {
        vec![profile(&format!("{RECORDED}class C:\nthread main: work 1ns\nthread {thread}: use C")); 2]
    };
    assert!(compare(&on("pool-1"), &on("pool-2"), None, false).classes.is_empty());
    assert_eq!(changes(&compare(&on("pool-1"), &on("timer"), None, false)), ["C moved 0"]);
}
