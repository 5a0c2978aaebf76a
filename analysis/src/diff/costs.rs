//! What is kept of one run for a comparison.

use clinit_runtime::{Ending, Mistake, Origin, Run, Scenario, SpanKind};
use foldhash::HashMap;

use crate::classes::stable_name;

/// Who first needed a class.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Trigger {
    /// The thread that claimed it.
    pub thread: String,
    /// The class that it was nested in.
    pub parent: Option<String>,
    /// The call site of the use. It takes no part in comparisons, since line numbers shift.
    pub site: Option<String>,
}

/// One run up to its milestone, by class name. It needs neither the scenario nor the run.
#[derive(Clone, Debug)]
pub struct RunCosts {
    pub(super) is_exact: bool,
    pub(super) is_estimated: bool,
    pub(super) backend: Option<String>,
    pub(super) until: Option<String>,
    pub(super) failed_threads: Vec<String>,
    pub(super) startup_ns: u64,
    pub(super) self_ns: u128,
    pub(super) classes: HashMap<String, Cost>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Cost {
    /// Self time, less the loading of named classes: that is theirs.
    pub work_ns: u64,
    pub load_ns: u64,
    /// `None` if it was only loaded, or only has generated classes.
    pub trigger: Option<Trigger>,
}

impl RunCosts {
    /// The costs of a run that kept its [timeline](clinit_runtime::Options::timeline).
    ///
    /// # Errors
    /// If the run deadlocks.
    pub fn of(scenario: &Scenario, run: &Run) -> Result<Self, Mistake> {
        let startup = run.startup.as_ref().filter(|_| run.deadlock.is_empty()).ok_or_else(|| {
            Mistake::new("the run deadlocks, so it cannot be compared")
                .with_help("`clinit run` shows who waits for whom")
        })?;
        crate::require_timeline(run)?;
        let failed = run.threads.iter().filter(|thread| thread.ending == Ending::Failed);
        let mut classes = HashMap::<&str, Cost>::default();
        for (claim, claimed) in run.claims() {
            let Some(timing) = run.startup_timing(claim) else { break };
            let cost = classes.entry(stable_name(scenario, claimed.class)).or_default();
            cost.work_ns += timing.self_ns();
            if !scenario.is_generated(claimed.class) {
                cost.trigger = Some(Trigger {
                    thread: scenario.thread_name(claimed.thread).into(),
                    parent: claimed.parent.map(|parent| stable_name(scenario, run[parent].class).into()),
                    site: claimed.site.map(|site| scenario.site_name(site).into()),
                });
            }
        }
        for span in run.spans.iter().filter(|span| span.start_ns < startup.at_ns) {
            let SpanKind::Load(Some(loaded)) = span.kind else { continue };
            let ns = span.end_ns.min(startup.at_ns) - span.start_ns;
            classes.entry(stable_name(scenario, loaded)).or_default().load_ns += ns;
            if let Some(payer) = span.within {
                classes.entry(stable_name(scenario, run[payer].class)).or_default().work_ns -= ns;
            }
        }
        Ok(Self {
            is_exact: matches!(scenario.info().origin, Origin::Written | Origin::Estimated),
            is_estimated: scenario.info().origin == Origin::Estimated,
            backend: scenario.info().recording.as_ref().and_then(|recording| recording.backend.clone()),
            until: run.until.map(|mark| scenario.mark_name(mark).into()),
            failed_threads: failed.map(|thread| scenario.thread_name(thread.thread).into()).collect(),
            startup_ns: startup.at_ns,
            self_ns: startup.total.self_ns,
            classes: classes.into_iter().map(|(name, cost)| (name.into(), cost)).collect(),
        })
    }
}
