use clinit_analysis::{Advice, Suggestion, TypicalTimes};

use crate::{RECORDED, play};

/// The advice, with a way to show its lists as `action class saving`.
fn advised(lines: &str) -> (Advice, impl Fn(&[Suggestion]) -> Vec<String> + use<>) {
    let (scenario, options, run) = play(lines);
    let advice = Advice::of(&scenario, &run, &options, None).unwrap();
    let show = move |s: &Suggestion| {
        format!("{} {} {}", s.action.as_str(), scenario.class_name(run[s.claim].class), s.saving.possible_ns)
    };
    (advice, move |list: &[Suggestion]| list.iter().map(&show).collect())
}

#[test]
fn a_slow_class_off_the_critical_path_is_not_advised() {
    let (advice, show) = advised(
        "class Big: work 90ns\nclass Small: work 5ns\nthread main: work 3ns; use Small\nthread w: use Big",
    );
    assert_eq!(show(&advice.suggestions), ["lazy Small 5", "preinit Small 5", "background Small 3"]);
}

#[test]
fn the_best_set_finds_changes_that_only_work_together() {
    let (advice, show) = advised(
        "class A: work 20ns\nclass B: work 20ns\nclass C: work 20ns
         thread main: join a; join b; join c
         thread a: use A\nthread b: use B\nthread c: use C",
    );
    assert!(advice.suggestions.is_empty());
    assert_eq!((show(&advice.plan.steps).len(), advice.plan.saving.possible_ns), (3, 20));
}

#[test]
fn the_best_set_has_up_to_five_changes_and_none_that_is_idle() {
    let classes: String = (1..=7).map(|n| format!("class C{n}: work {n}0ns\n")).collect();
    let uses: String = (1..=7).map(|n| format!("use C{n};")).collect();
    let (advice, _) = advised(&format!("cores = 1\n{classes}thread main: {uses}"));
    assert_eq!((advice.plan.steps.len(), advice.plan.saving.possible_ns), (5, 70 + 60 + 50 + 40 + 30));

    let (nested, show) =
        advised("class Outer: work 1ns; use Inner\nclass Inner: work 9ns\nthread main: use Outer");
    assert_eq!(show(&nested.plan.steps), ["lazy Outer 10"]);
}

#[test]
fn platform_classes_are_only_warmed_up_and_enums_never_lazy() {
    let (advice, show) = advised(
        "class java.security.Security: work 30ns
         class java.lang.Enum:
         class app.Kind extends=java.lang.Enum: work 10ns
         thread main: work 50ns; use java.security.Security at app.Main.main; use app.Kind",
    );
    assert_eq!(show(&advice.suggestions), ["background app.Kind 10", "preinit app.Kind 10"]);
    assert_eq!(show(&advice.warm_ups), ["background java.security.Security 30"]);
}

#[test]
fn no_thread_is_started_for_what_a_lazy_class_may_spare() {
    let (advice, show) = advised(&format!(
        "{RECORDED}class java.lang.Enum:\nclass Export: work 200ns; use Dates\nclass Dates extends=java.lang.Enum: work 60ns
         thread main: work 100ns; use Export; work 100ns"
    ));
    assert_eq!(show(&advice.plan.steps), ["lazy Export 260"]);
}

#[test]
fn what_the_compiler_made_is_never_advised() {
    let (advice, show) = advised(
        "class a.Main$1: work 30ns\nclass a.Main$WhenMappings: work 20ns\nclass a.Main$Table2: work 10ns
         thread main: use a.Main$1; use a.Main$WhenMappings; use a.Main$Table2",
    );
    assert_eq!(show(&advice.plan.steps), ["lazy a.Main$Table2 10"]);
}

#[test]
fn a_pause_in_one_run_of_a_series_gives_no_advice() {
    let run = |paused: &str, work: u64, main: u64| {
        play(&format!(
            "class Tiny: {paused}\nclass Big: work {work}ns\nthread main: load {work}ns Big; use Big; use Tiny; work {main}ns"
        ))
        .0
    };
    let runs = [run("work 1ns", 20, 7), run("work 30ns; sleep 90ns", 10, 8), run("sleep 4ns", 30, 9)];
    let mut times = TypicalTimes::default();
    runs.iter().for_each(|scenario| times.add(scenario));
    assert_eq!(times.apply_to(&runs[1]).unwrap().all_steps(), run("work 1ns; sleep 3ns", 20, 8).all_steps());
}

#[test]
fn what_would_deadlock_is_left_out() {
    let (advice, show) =
        advised("class A: work 2ns; use B\nclass B: work 9ns; use A\nthread main: work 1ns; use A");
    assert!(!show(&advice.suggestions).iter().any(|line| line.starts_with("background B")));
    assert_eq!(advice.deadlocking.len(), 1);
}

#[test]
fn a_classs_own_work_outranks_what_others_may_need_too() {
    let (advice, show) = advised(&format!(
        "{RECORDED}class Hopeful: work 1ns; use java.util.Big
         class java.util.Big: work 100ns
         class Sure: work 40ns
         thread main: use Hopeful; use Sure"
    ));
    let lazy: Vec<_> =
        show(&advice.suggestions).into_iter().filter(|line| line.starts_with("lazy")).collect();
    assert_eq!(lazy, ["lazy Sure 40", "lazy Hopeful 101"]);
}

#[test]
fn a_change_that_only_skips_the_work_is_not_advised() {
    for (classes, main, bad) in [
        ("class A: work 1ns; exit", "work 100ns; use A", "background A"),
        ("class A: work 1ns; join w", "work 5ns; start w; use A", "background A"),
        ("class A: work 1ns; use B\nclass B: start w", "use A; join w", "lazy A"),
    ] {
        let (advice, show) = advised(&format!("{classes}\nthread main: {main}\nthread w: work 100ns"));
        let all = [show(&advice.suggestions), show(&advice.plan.steps)].concat();
        assert!(!all.iter().any(|line| line.starts_with(bad)), "{all:?}");
    }
}

#[test]
fn a_class_that_startup_only_loads_is_tried() {
    let (advice, show) =
        advised("until = 'up'\nclass A: work 1ns\nthread main: work 1ns; load 20ns A; mark up; use A");
    assert!(show(&advice.suggestions).contains(&"background A 20".into()));
}

#[test]
fn a_library_is_not_edited_when_its_user_can_be() {
    let (advice, show) = advised(
        "origin = 'estimated'\nclass shop.Mine: work 1ns; use json.Theirs\nclass json.Theirs: work 40ns\nthread main: use shop.Mine",
    );
    assert_eq!(show(&advice.plan.steps), ["lazy shop.Mine 41"]);
    let theirs: Vec<_> = advice.suggestions.iter().copied().filter(|one| one.needs_maintainers).collect();
    assert_eq!(show(&theirs), ["lazy json.Theirs 40"]);
}

#[test]
fn a_main_class_without_an_initializer_has_nothing_to_edit() {
    let (advice, show) =
        advised("name = 'App'\nclass App: work 1ns\nthread main: work 500ns; load 400ns App; use App");
    assert_eq!(show(&advice.suggestions), ["preinit App 401"]);
}
