//! Where startup went along the critical path, in parts that add up to it.

use std::{cmp::Reverse, collections::BTreeMap};

use clinit_runtime::{Origin, Run, Scenario, SleepCause, SpanKind};

use crate::{CriticalPath, classes::boot_classes};

/// Each nanosecond of startup is in exactly one part.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct StartupBudget {
    /// All that the JVM did before it turned to the program.
    pub boot_ns: u64,
    /// Loading and linking inside initializers.
    pub loading_inside_ns: u64,
    /// The same outside them.
    pub loading_outside_ns: u64,
    /// The initializers' own code.
    pub initializers_ns: u64,
    /// The part of the waiting that is inside initializers.
    pub waiting_inside_ns: u64,
    /// Code that runs in no initializer.
    pub other_ns: u64,
    /// Sleep by its cause, longest first. A wait for another thread is not here, since the path follows that thread.
    pub waits: Vec<(Option<SleepCause>, u64)>,
}

impl StartupBudget {
    /// `None` if the run never reached its milestone, or kept no [timeline](clinit_runtime::Options::timeline).
    pub fn of(scenario: &Scenario, run: &Run, path: &CriticalPath) -> Option<Self> {
        let startup_ns = run.startup_ns().filter(|_| run.has_timeline)?;
        let boot_ns = boot_end_ns(scenario, run).min(startup_ns);
        let on_path = |thread, start_ns: u64, end_ns: u64| {
            path.overlap_ns(thread, start_ns.max(boot_ns), end_ns.max(boot_ns))
        };
        let outermost = run.classes.iter().filter(|claimed| claimed.parent.is_none());
        let initializers_ns = outermost
            .map(|claimed| on_path(claimed.thread, claimed.timing.start_ns(), claimed.timing.end_ns()))
            .sum();
        let (mut budget, mut waits) = (Self { boot_ns, initializers_ns, ..Self::default() }, BTreeMap::new());
        for span in &run.spans {
            let ns = on_path(span.thread, span.start_ns, span.end_ns);
            *match (span.kind, span.within) {
                (SpanKind::Load(_), Some(_)) => &mut budget.loading_inside_ns,
                (SpanKind::Load(_), None) => &mut budget.loading_outside_ns,
                (kind, _) => waits.entry(kind.sleep_cause()).or_insert(0),
            } += ns;
            budget.initializers_ns -= if span.within.is_some() { ns } else { 0 };
        }
        budget.waiting_inside_ns = initializers_ns - budget.initializers_ns - budget.loading_inside_ns;
        budget.waits = waits.into_iter().filter(|&(_, ns)| ns > 0).collect();
        budget.waits.sort_by_key(|&(_, ns)| Reverse(ns));
        budget.other_ns =
            startup_ns - boot_ns - budget.loading_ns() - budget.initializers_ns - budget.waiting_ns();
        Some(budget)
    }

    /// Inside initializers and outside.
    pub fn loading_ns(&self) -> u64 {
        self.loading_inside_ns + self.loading_outside_ns
    }

    /// Of all causes.
    pub fn waiting_ns(&self) -> u64 {
        self.waits.iter().map(|&(_, ns)| ns).sum()
    }
}

/// It is over by the time that the launcher's class is claimed, which a what-if can bring forward. Only recordings have one.
pub(crate) fn boot_end_ns(scenario: &Scenario, run: &Run) -> u64 {
    let info = scenario.info();
    let before = boot_classes(scenario, run).len();
    let launcher_ns =
        (info.origin == Origin::Recorded && before > 0).then(|| run.classes[before].timing.start_ns());
    info.recording
        .as_ref()
        .and_then(|recording| recording.boot_ns)
        .into_iter()
        .chain(launcher_ns)
        .min()
        .unwrap_or(0)
}
