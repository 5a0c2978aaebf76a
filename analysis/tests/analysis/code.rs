//! Advice on a recording, with and without the program's code.

use clinit_analysis::{Action, Advice, Dependencies};
use clinit_bytecode::{Paths, Program};
use clinit_testkit::jdks;

use crate::{RECORDED, play};

const PROGRAM: &str = "
// Main.java
class Main { void work() { Shared.value++; } }
class Report { static Object made = make(); private static Object make() { return new Own(Shared.value); } }
class Own { Own(int value) {} }
class Shared { static int value; }
class Binder { private static final Binder ONE = new Binder(); static Binder get() { return ONE; } static void other() {} }
class Asker { void read() { int value = Shared.value; } void call() { Binder.get(); }
    void either(boolean rarely) { if (rarely) Binder.get();
        else Binder.other(); } }
class Late { static int value = Early.value; }
class Early { static int value; }
class Front { static Object early = new Early(); }
class Left { static Object right = new Right(); }
class Right { static Object left = new Left(); }
class Side { static Object right = new Right(); }
";

/// A class, an action, and the two ends of the saving.
type Row = (String, Action, i64, i64);

/// The suggestions without the code and with it, and what is left out with it as deadlocking.
fn advised(lines: &str) -> Option<([Vec<Row>; 2], Vec<String>)> {
    let classes = jdks().first()?.compile(PROGRAM);
    let program = Program::read(&Paths::new([classes.path()])).unwrap();
    let (scenario, options, run) = play(&format!("{RECORDED}{lines}"));
    let code = Dependencies::of(&scenario, &run, &program);
    let both =
        [Advice::of(&scenario, &run, &options, None), Advice::of(&scenario, &run, &options, Some(&code))]
            .map(Result::unwrap);
    let name = |claim: clinit_runtime::ClaimId| scenario.class_name(run[claim].class).to_owned();
    let rows = |advice: &Advice| {
        advice
            .suggestions
            .iter()
            .map(|s| (name(s.claim), s.action, s.saving.least_ns, s.saving.possible_ns))
            .collect()
    };
    Some((both.each_ref().map(rows), both[1].deadlocking.iter().map(|&(claim, _)| name(claim)).collect()))
}

fn range(rows: &[Row], class: &str, action: Action) -> Option<(i64, i64)> {
    rows.iter().find(|row| row.0 == class && row.1 == action).map(|row| (row.2, row.3))
}

#[test]
fn a_class_whose_asker_reads_it_is_not_offered() {
    for (class, site, is_offered) in [
        ("Shared", "Asker.read(Main.java:6)", false),
        ("Binder", "Asker.call(Main.java:6)", false),
        ("Binder", "Asker.either(Main.java:7)", false),
        ("Binder", "Asker.either(Main.java:8)", true),
    ] {
        let Some(([without, with], _)) =
            advised(&format!("class {class}: work 20ns\nthread main: use {class} at {site}"))
        else {
            return;
        };
        assert_eq!(range(&without, class, Action::Lazy), Some((0, 20)));
        assert_eq!(range(&with, class, Action::Lazy), is_offered.then_some((0, 20)), "{site}");
    }
}

#[test]
fn a_class_that_a_later_initializer_uses_cannot_be_saved() {
    let Some(([without, with], _)) = advised(
        "class Front: work 5ns; use Early\nclass Early: work 100ns\nclass Late: work 1ns
         thread main: use Front; sleep 1ns; use Late",
    ) else {
        return;
    };
    assert_eq!(range(&without, "Front", Action::Lazy), Some((0, 105)));
    assert_eq!(range(&with, "Front", Action::Lazy), Some((0, 5)));
}

#[test]
fn a_thread_that_would_enter_a_hidden_cycle_from_its_other_end_is_left_out() {
    let Some(([without, with], deadlocking)) = advised(
        "class Left: work 10ns; use Right\nclass Right: work 10ns\nclass Side: work 50ns
         thread main: work 100ns; use Left; work 100ns; use Side",
    ) else {
        return;
    };
    assert!(range(&without, "Side", Action::Background).is_some());
    assert_eq!(deadlocking, ["Side", "Right"]);
    assert!(
        range(&with, "Side", Action::Background).is_none()
            && range(&with, "Left", Action::Background).is_some()
    );
}

#[test]
fn the_readers_of_a_field_are_the_methods_of_startup_classes() {
    let Some(jdk) = jdks().into_iter().next() else { return };
    let classes = jdk.compile(PROGRAM);
    let program = Program::read(&Paths::new([classes.path()])).unwrap();
    let (scenario, _, run) = play(
        "until = 'up'\nclass Main:\nclass Shared:\nclass Report:\nclass Early:\nclass Late:\nclass Absent:
         thread main: use Main; use Shared; use Report; use Early; use Absent; mark up; use Late",
    );
    let code = Dependencies::of(&scenario, &run, &program);
    let reads = |class| {
        let reads = code.field_reads(scenario.graph().find(class).unwrap())?.iter();
        Some(reads.map(|read| format!("{} in {}", read.field, read.method)).collect::<Vec<_>>().join(", "))
    };
    let expected = [Some("value in Main.work, value in Report.make".into()), Some(String::new()), None];
    assert_eq!(["Shared", "Early", "Absent"].map(reads), expected);
}
