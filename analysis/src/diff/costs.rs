//! What is kept of one run for a comparison.

use std::num::NonZeroU32;

use clinit_runtime::{Ending, Mistake, Origin, Run, Scenario};
use foldhash::HashMap;

use super::pieces::{self, Doing, Piece};
use crate::{
    CriticalPath, Crowding,
    classes::{looks_minified, stable_name},
    crowding::CoreWaits,
};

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

/// The JVM that a recording is of.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Jvm {
    /// Its main class or jar.
    pub main: String,
    /// Its number in order of start, and how many the command started, if that was several.
    pub of_several: Option<(NonZeroU32, NonZeroU32)>,
}

impl Jvm {
    /// `None` if the scenario is no recording.
    pub fn of(scenario: &Scenario) -> Option<Self> {
        let info = Some(scenario.info()).filter(|info| info.origin == Origin::Recorded)?;
        Some(Self { main: info.name.clone()?, of_several: info.jvm_of_several() })
    }
}

/// One run, by class name. It needs neither the scenario nor the run.
#[derive(Clone, Debug)]
pub struct RunCosts {
    pub(super) origin: Origin,
    pub(super) backend: Option<String>,
    pub(super) jvm: Option<Jvm>,
    pub(super) is_minified: bool,
    /// Its classes stand for their loading.
    pub(super) is_a_launch: bool,
    /// `cold`, `warm` or `hot`.
    pub(super) start: Option<String>,
    pub(super) api_level: Option<u32>,
    pub(super) not_followed: Vec<String>,
    pub(super) started_ms: Option<u64>,
    pub(super) until: Option<String>,
    pub(super) failed_threads: Vec<String>,
    pub(super) startup_ns: u64,
    pub(super) self_ns: u128,
    /// On the critical path.
    pub(super) sleep_ns: u64,
    pub(super) crowding: Option<Crowding>,
    /// Up to the milestone.
    pub(super) classes: Costs,
    /// After it.
    pub(super) later: Costs,
}

pub(super) type Costs = HashMap<String, Cost>;

#[derive(Clone, Debug, Default)]
pub(super) struct Cost {
    /// Self time, less the loading of named classes: that is theirs.
    pub work: Spent,
    pub load: Spent,
    /// The time on a core, in no initializer, from this class up to the next. It is nobody's cost, but shows the speed.
    pub following_ns: u64,
    /// How much of all three is on the critical path.
    pub on_path: Spent,
    pub source: Option<Box<str>>,
    /// `None` if it was only loaded, or only has generated classes.
    pub trigger: Option<Trigger>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Spent {
    pub on_core_ns: u64,
    pub queued_ns: u64,
    pub asleep_ns: u64,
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
        let (path, waits) = (CriticalPath::of(run), CoreWaits::of(scenario, run));
        let [classes, later] = by_class(scenario, run, &path, &waits, startup.at_ns);
        let failed = run.threads.iter().filter(|thread| thread.ending == Ending::Failed);
        let (info, recording) = (scenario.info(), scenario.info().recording.as_ref());
        Ok(Self {
            origin: info.origin,
            backend: recording.and_then(|recording| recording.backend.clone()).map(|backend| {
                if scenario.info().observed.is_deep() { backend + " with --deep" } else { backend }
            }),
            jvm: Jvm::of(scenario),
            is_minified: looks_minified(scenario),
            is_a_launch: info.observed.launch().is_some(),
            start: info.observed.launch().and_then(|launch| launch.kind.clone()),
            api_level: info.observed.android.as_ref().and_then(|app| app.api_level),
            not_followed: info.observed.not_followed.clone(),
            started_ms: recording.and_then(|recording| recording.started_ms),
            until: run.until.map(|mark| scenario.mark_name(mark).into()),
            failed_threads: failed.map(|thread| scenario.thread_name(thread.thread).into()).collect(),
            startup_ns: startup.at_ns,
            self_ns: startup.total.self_ns,
            sleep_ns: path.sleep_ns(),
            crowding: Crowding::along(&path, &waits, scenario, run),
            classes,
            later,
        })
    }

    /// Of the critical path.
    pub(super) fn on_core_ns(&self) -> u64 {
        self.startup_ns
            .saturating_sub(self.sleep_ns)
            .saturating_sub(self.crowding.map_or(0, |crowding| crowding.waited_ns))
    }

    pub(super) fn has_noise(&self) -> bool {
        !matches!(self.origin, Origin::Written | Origin::Estimated)
    }
}

/// The costs up to the milestone, and after it.
fn by_class(
    scenario: &Scenario,
    run: &Run,
    path: &CriticalPath,
    waits: &CoreWaits,
    milestone_ns: u64,
) -> [Costs; 2] {
    let mut phases: [HashMap<&str, Cost>; 2] = Default::default();
    for (claim, claimed) in run.claims() {
        let phase = &mut phases[usize::from(run.startup_timing(claim).is_none())];
        let cost = phase.entry(stable_name(scenario, claimed.class)).or_default();
        if !scenario.is_generated(claimed.class) {
            cost.source = scenario.source(claimed.class).map(Into::into);
            cost.trigger = Some(Trigger {
                thread: scenario.thread_name(claimed.thread).into(),
                parent: claimed.parent.map(|parent| stable_name(scenario, run[parent].class).into()),
                site: claimed.site.map(|site| scenario.site_name(site).into()),
            });
        }
    }
    pieces::for_each(run, |Piece { thread, start_ns, end_ns, class, doing }| {
        let parts = [(start_ns, end_ns.min(milestone_ns)), (start_ns.max(milestone_ns), end_ns)];
        for (phase, (start_ns, end_ns)) in
            phases.iter_mut().zip(parts).filter(|(_, (start, end))| start < end)
        {
            let cost = phase.entry(stable_name(scenario, class)).or_default();
            let queued_ns = waits.within(thread, start_ns, end_ns);
            let on_core_ns = end_ns - start_ns - queued_ns;
            let add_to = |spent: &mut Spent| {
                spent.on_core_ns += on_core_ns;
                spent.queued_ns += queued_ns;
            };
            // The path leaves a thread only at a wake or a start, so nearly every piece is on it or off it whole.
            if !matches!(doing, Doing::Sleep)
                && path.overlap_ns(thread, start_ns, end_ns) > (end_ns - start_ns) / 2
            {
                add_to(&mut cost.on_path);
            }
            match doing {
                Doing::Work => add_to(&mut cost.work),
                Doing::Load => add_to(&mut cost.load),
                Doing::Sleep => cost.work.asleep_ns += end_ns - start_ns,
                Doing::WhatFollows => cost.following_ns += on_core_ns,
            }
        }
    });
    phases.map(|phase| phase.into_iter().map(|(name, cost)| (name.into(), cost)).collect())
}
