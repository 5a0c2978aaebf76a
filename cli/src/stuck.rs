//! Where a run came to a halt, in one line.

use clinit_report::text::{count, listed};
use clinit_runtime::{Ending, Run, Scenario};

/// Who waits for what, if the run deadlocks.
pub fn deadlock(scenario: &Scenario, run: &Run) -> Option<String> {
    let waits = run.deadlock.iter().map(|stuck| {
        let within = stuck.within.map(|class| format!(" in {}", scenario.class_name(class)));
        let (thread, blocker) = (scenario.thread_name(stuck.thread), scenario.blocker_name(stuck.waits_for));
        format!("{thread}{} waits for {blocker}", within.unwrap_or_default())
    });
    (!run.deadlock.is_empty()).then(|| listed(waits))
}

/// The initializers that were open at the end, innermost first, if there were any.
pub fn unfinished(scenario: &Scenario, run: &Run) -> Option<String> {
    let open = run.classes.iter().rev().filter(|class| class.ending == Ending::Unfinished);
    let open: Vec<_> = open
        .map(|open| format!("{} on {}", scenario.class_name(open.class), scenario.thread_name(open.thread)))
        .collect();
    (!open.is_empty())
        .then(|| format!("{} had not finished: {}", count(open.len(), "initializer"), listed(open)))
}
