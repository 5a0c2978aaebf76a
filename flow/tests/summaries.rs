//! What the traces of small initializers hold, worked out by hand.

use clinit_bytecode::{Paths, Program};
use clinit_flow::{Effect, Gap, Limit, Need, Runs, Summaries};
use clinit_testkit::jdks;

/// Every class here has an initializer, so that its uses are kept.
const TARGETS: &str = "
    class A { static int x = 1; } class B { static int x = 1; } class C { static int x = 1; }";

fn program(source: &str) -> Option<(Program, tempfile::TempDir)> {
    let jdk = jdks().pop()?;
    let classes = jdk.compile(&format!("// All.java\n{source}{TARGETS}"));
    Some((Program::read(&Paths::new([classes.path()]).with_jdk(Some(jdk.home))).unwrap(), classes))
}

/// The other classes that an initializer uses, each with the unusual things that it needs for that.
fn uses(program: &Program, summaries: &mut Summaries<'_>, name: &str, runs: Runs) -> Vec<String> {
    let class = program.find_as_compiled(name).unwrap();
    let mut found = Vec::new();
    for event in summaries.initializer(class, runs).iter() {
        let Effect::Use(used) = event.effect else { continue };
        let needs = event.guard.conditions().into_iter().filter_map(|condition| match condition.need {
            Need::Property(key, _) => Some(format!(" if {}", summaries.text(key))),
            Need::Changed(field) => Some(format!(" if {} changed", program.field_name(field))),
            Need::Caught(_) => Some(" if caught".to_owned()),
            _ => None,
        });
        let text = program.name(used) + &needs.collect::<String>();
        found.extend(Some(text).filter(|text| used != class && !found.contains(text)));
    }
    found
}

#[test]
fn any_run_adds_handlers_and_settings_to_the_usual_one() {
    let Some((program, _classes)) = program(
        r#"class Main { static {
            A.x++;
            if (Boolean.getBoolean("b")) B.x++;
            try { Integer.parseInt("1"); } catch (NumberFormatException e) { C.x++; } } }"#,
    ) else {
        return;
    };
    let summaries = &mut Summaries::new(&program);
    assert_eq!(uses(&program, summaries, "Main", Runs::Usual), ["A"]);
    assert_eq!(uses(&program, summaries, "Main", Runs::Any), ["A", "B if b", "C if caught"]);
}

#[test]
fn a_trace_does_not_depend_on_the_ones_before_it() {
    let Some((program, _classes)) = program(
        "class Flags { static boolean on; }
        class Setter { static { Flags.on = true; } }
        class Main { static { if (Flags.on) A.x++; } }",
    ) else {
        return;
    };
    for first in ["Setter", "Main"] {
        let summaries = &mut Summaries::new(&program);
        for (runs, expected) in [(Runs::Usual, &[][..]), (Runs::Any, &["A if on changed"])] {
            uses(&program, summaries, first, runs);
            assert_eq!(uses(&program, summaries, "Main", runs), expected);
        }
    }
}

#[test]
fn a_call_goes_to_the_object_that_another_initializer_stored() {
    let Some((program, _classes)) = program(
        "class Steps { static final Runnable FIRST = () -> A.x++, SECOND = () -> B.x++; }
        class Main { static { Steps.SECOND.run(); } }",
    ) else {
        return;
    };
    for runs in [Runs::Usual, Runs::Any] {
        assert_eq!(uses(&program, &mut Summaries::new(&program), "Main", runs), ["Steps", "B"]);
    }
}

#[test]
fn a_limit_that_leaves_code_out_leaves_a_gap() {
    for (depth, is_reached) in [(900, true), (1_100, false)] {
        let chain: String = (0..depth).map(|n| format!("static void m{n}() {{ m{}(); }}\n", n + 1)).collect();
        let source =
            format!("class Main {{ static {{ m0(); }} {chain} static void m{depth}() {{ A.x++; }} }}");
        let Some((program, _classes)) = program(&source) else { return };
        let summaries = &mut Summaries::new(&program);
        assert_eq!(uses(&program, summaries, "Main", Runs::Any) == ["A"], is_reached);
        assert_eq!(summaries.gaps().any(|gap| matches!(gap, Gap::Limit(Limit::Depth, _))), !is_reached);
    }
}

#[test]
fn a_list_that_holds_itself_is_hashed_once_where_the_jdk_is_an_input() {
    let Some(jdk) = jdks().into_iter().next() else { return };
    let classes = jdk.compile(&format!(
        "// All.java
        class Main {{ static {{
            java.util.List<Object> list = new java.util.ArrayList<>();
            list.add(list);
            list.hashCode();
            A.x++; }} }} {TARGETS}"
    ));
    let base = jdk.home.join("jmods/java.base.jmod");
    let program = Program::read(&Paths::new([classes.path(), &base])).unwrap();
    let summaries = &mut Summaries::new(&program);
    assert!(uses(&program, summaries, "Main", Runs::Any).contains(&"A".to_owned()));
    assert!(!summaries.gaps().any(|gap| matches!(gap, Gap::Limit(Limit::Depth, _))));
}
