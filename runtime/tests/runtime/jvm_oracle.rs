//! Random hierarchies, compiled as Java: the simulator must run the same initializers in the same order as
//! the JVM, and leave the same classes failed.

use clinit_runtime::Ending;
use clinit_testkit::oracle::Oracle;

use crate::{run, sketch};

fn simulated_line(lines: &str) -> String {
    let scenario = sketch(lines);
    let run = run(&scenario);
    let failed = run.classes.iter().filter(|class| class.ending == Ending::Failed);
    let mut failed: Vec<_> = failed.map(|class| scenario.class_name(class.class)).collect();
    failed.sort_by_key(|name| (name.len(), *name));
    let marks = run.marks.iter().map(|mark| format!("{} ", scenario.mark_name(mark.mark)));
    marks.chain(failed.iter().map(|name| format!("!{name} "))).collect()
}

#[test]
fn order_and_outcomes_equal_the_jvms() {
    let Some(oracle) = Oracle::compile() else { return };
    oracle.check(&Vec::from_iter(oracle.scenarios.iter().map(|lines| simulated_line(lines))));
}
