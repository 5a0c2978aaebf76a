//! How long a recorded startup waited for cores, and whether the machine was to blame.

use clinit_runtime::{Run, Scenario, ThreadId};
use foldhash::HashMap;

use crate::{CriticalPath, stretches::Stretches};

/// A JVM's own compilers keep its main thread waiting for about a tenth of the time on two cores. So it takes both
/// that much waiting and this much load from outside to blame the machine.
const BUSY_PERCENT: u64 = 10;

/// The competition for cores in one recorded startup.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Crowding {
    /// How long the critical path was ready to run and had no core.
    pub waited_ns: u64,
    /// The length of that path.
    pub startup_ns: u64,
    /// The share of the program's cores that other processes used, if that is known.
    pub other_load_percent: Option<u64>,
}

impl Crowding {
    /// That of a recording's plain replay. `None` if the scenario does not say, or the run has other times than
    /// were recorded.
    pub fn of(scenario: &Scenario, run: &Run, path: &CriticalPath) -> Option<Self> {
        Self::along(path, &CoreWaits::of(scenario, run), scenario, run)
    }

    pub(crate) fn along(
        path: &CriticalPath,
        waits: &CoreWaits,
        scenario: &Scenario,
        run: &Run,
    ) -> Option<Self> {
        let recording = scenario.info().recording.as_ref().filter(|_| run.cores.is_none())?;
        let other_load_percent = recording.other_load_percent;
        let waited_ns =
            path.legs().iter().map(|leg| waits.within(leg.thread, leg.start_ns, leg.end_ns)).sum();
        let is_known = other_load_percent.is_some() || !recording.core_waits.is_empty();
        is_known.then_some(Self { waited_ns, startup_ns: run.startup_ns()?, other_load_percent })
    }

    /// Whether other processes held the program up so much that its times say little about a quiet machine.
    pub fn is_busy(&self) -> bool {
        self.other_load_percent.is_some_and(|load| load >= BUSY_PERCENT)
            && u128::from(self.waited_ns) * 100 >= u128::from(self.startup_ns) * u128::from(BUSY_PERCENT)
    }

    /// The middle one of the runs that were busy, and how many were.
    pub fn busy_among(runs: impl IntoIterator<Item = Self>) -> Option<(Self, usize)> {
        let busy: Vec<_> = runs.into_iter().filter(Self::is_busy).collect();
        let (_, middle) = clinit_stats::median(busy.iter().map(|run| run.waited_ns).zip(0..))?;
        Some((busy[middle], busy.len()))
    }
}

/// Whether other processes took a noticeable share of a recording's cores.
pub(crate) fn has_other_load(scenario: &Scenario) -> bool {
    scenario.info().recording.as_ref().and_then(|recording| recording.other_load_percent)
        >= Some(BUSY_PERCENT)
}

/// When each thread of a run waited for a core.
pub(crate) struct CoreWaits(HashMap<ThreadId, Stretches>);

impl CoreWaits {
    /// There are none if the threads share simulated cores, which moves every time away from the recorded one.
    pub fn of(scenario: &Scenario, run: &Run) -> Self {
        if run.cores.is_none() { Self::recorded(scenario) } else { Self(HashMap::default()) }
    }

    /// At the times when they were recorded.
    pub fn recorded(scenario: &Scenario) -> Self {
        let recording = scenario.info().recording.as_ref();
        let of_thread = |&thread: &ThreadId| {
            let mut waits = recording?.core_waits.get(scenario.thread_name(thread))?.clone();
            waits.sort_unstable();
            let mut stretches = Stretches::default();
            waits.into_iter().for_each(|[start, length]| stretches.push(start, start.saturating_add(length)));
            Some((thread, stretches))
        };
        Self(scenario.threads().iter().filter_map(of_thread).collect())
    }

    pub fn within(&self, thread: ThreadId, start_ns: u64, end_ns: u64) -> u64 {
        self.0.get(&thread).map_or(0, |waits| waits.overlap_ns(start_ns, end_ns))
    }
}
