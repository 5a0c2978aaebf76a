//! What a reader of a run's report should not miss.

use std::{cmp::Reverse, fmt};

use clinit_analysis::{CriticalPath, Crowding, HiddenWaits, SideEffect, unused_classes};
use clinit_runtime::{Blocker, Ending, Origin, SleepCause, Step, did_you_mean};

use super::RunReport;
use crate::{
    provenance::busy_machine,
    text::{count, percent, printable, thousands, time},
};

/// Past this many, classes are counted and not named.
const MOST_NAMED: usize = 3;

/// Something to tell the user beside a report. It shows as one line that is safe for a terminal.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants say what the fields are")]
pub enum RunWarning<'a> {
    /// The self time of just one initializer is over the limit.
    #[non_exhaustive]
    Slow { class: &'a str, self_ns: u64, limit_ns: u64 },
    /// That of several is: the `slowest` with their self times, and this many more `classes`.
    #[non_exhaustive]
    MoreSlow { slowest: Vec<(&'a str, u64)>, classes: usize, limit_ns: u64 },
    /// A stuck thread awaits an event that no step signals.
    #[non_exhaustive]
    NeverSignalled { event: &'a str, hint: Option<String> },
    /// The critical path has `sleep` that may be a wait for a thread, which a saving there would not reach.
    #[non_exhaustive]
    UnexplainedSleep { sleep_ns: u64, startup_ns: u64, causes: Vec<Option<SleepCause>> },
    /// A what-if has moved or dropped a step that the run depends on.
    #[non_exhaustive]
    SideEffect { class: &'a str, dropped: bool },
    /// A recording has no mark, and something other than its main thread ended it.
    StoppedFromOutside,
    /// A failure that nothing caught ended a thread.
    #[non_exhaustive]
    ThreadFailed { thread: &'a str, at_ns: u64 },
    /// A written scenario declares classes that nothing uses: the `first` of them, and this many in `all`.
    #[non_exhaustive]
    Unused { first: Vec<&'a str>, all: usize },
    /// Other processes held up this many of the recorded runs, typically so much.
    #[non_exhaustive]
    BusyMachine { typical: Crowding, busy: usize, runs: usize },
}

impl fmt::Display for RunWarning<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Slow { class, self_ns, limit_ns } => {
                write!(
                    f,
                    "slow initializer: {} takes {} itself, over {}",
                    printable(class),
                    time(self_ns),
                    time(limit_ns)
                )
            }
            Self::MoreSlow { ref slowest, classes, limit_ns } => {
                let named = slowest.iter().map(|&(class, ns)| format!("{} {}", printable(class), time(ns)));
                let list: Vec<_> = named.chain((classes > 0).then(|| format!("and {} more", thousands(classes)))).collect();
                let all = count(slowest.len() + classes, "slow initializer");
                write!(f, "{all} take over {} themselves: {}", time(limit_ns), list.join(", "))
            }
            Self::NeverSignalled { event, ref hint } => {
                write!(f, "no step signals the event {}", printable(event))?;
                hint.iter().try_for_each(|hint| write!(f, ": {}", printable(hint)))
            }
            Self::UnexplainedSleep { sleep_ns, startup_ns, ref causes } => {
                let (sleep, share) = (time(sleep_ns), percent(sleep_ns.into(), startup_ns.into()));
                let phrase = |cause: &Option<SleepCause>| match cause {
                    None => "sleep of unknown cause",
                    Some(SleepCause::Timer) => "Thread.sleep in a loop",
                    Some(cause) => cause.phrase(),
                };
                let causes = causes.iter().map(phrase).collect::<Vec<_>>().join(" or ");
                write!(f, "{sleep} of the critical path ({share}) is {causes} while another thread is active; if it waits for that thread, predictions miss it")
            }
            Self::SideEffect { class, dropped } => {
                let effect = match dropped {
                    true => "is no longer initialized, and so no longer marks, exits or starts its thread",
                    false => "now marks, exits or joins on a background thread",
                };
                write!(f, "the change alters the program: {} {effect}", printable(class))
            }
            Self::StoppedFromOutside => f.write_str("the main thread never ended, so startup is just the time until the program was stopped; record a server with --until-output"),
            Self::Unused { ref first, all } => {
                let more = (all > first.len()).then(|| format!("and {} more", thousands(all - first.len())).into());
                let names: Vec<_> = first.iter().map(|class| printable(class)).chain(more).collect();
                write!(f, "nothing uses {}, so no run initializes {}", names.join(", "), if all == 1 { "it" } else { "them" })
            }
            Self::BusyMachine { typical, busy, runs } => f.write_str(&busy_machine(typical, busy, runs)),
            Self::ThreadFailed { thread, at_ns } => {
                write!(f, "an uncaught failure ended the thread {} at {}", printable(thread), time(at_ns))
            }
        }
    }
}

impl<'a> RunReport<'a> {
    /// The warnings about this run.
    pub fn warnings(&self) -> Vec<RunWarning<'a>> {
        let (scenario, limit_ns) = (self.scenario, self.view.slow_ns);
        let mut slow: Vec<_> =
            self.run.classes.iter().filter(|class| class.timing.self_ns() > limit_ns).collect();
        slow.sort_by_key(|class| Reverse(class.timing.self_ns()));
        let slowest: Vec<_> = slow
            .iter()
            .take(MOST_NAMED)
            .map(|class| (scenario.class_name(class.class), class.timing.self_ns()))
            .collect();
        let slow = match slowest[..] {
            [] => None,
            [(class, self_ns)] => Some(RunWarning::Slow { class, self_ns, limit_ns }),
            _ => Some(RunWarning::MoreSlow { classes: slow.len() - slowest.len(), slowest, limit_ns }),
        };
        let failed =
            (self.run.threads.iter().filter(|thread| thread.ending == Ending::Failed)).map(|thread| {
                RunWarning::ThreadFailed { thread: scenario.thread_name(thread.thread), at_ns: thread.end_ns }
            });
        // The author of a scenario knows what its sleeps are, and needs a reminder only beside a prediction.
        let sleep = self
            .unexplained_sleep()
            .filter(|_| scenario.info().origin != Origin::Written || self.comparison.is_some());
        slow.filter(|_| self.launch().is_none())
            .into_iter()
            .chain(failed)
            .chain(self.never_signalled())
            .chain(self.unused())
            .chain(sleep)
            .chain(self.side_effect())
            .chain(self.stopped_from_outside())
            .chain(self.busy_machine())
            .collect()
    }

    /// A warning if the machine was too busy for the recording, or for some of its folder.
    #[doc(hidden)]
    pub fn busy_machine(&self) -> Option<RunWarning<'a>> {
        let (all, runs) = match self.recordings {
            Some(recordings) => (recordings.crowding.clone(), recordings.startup_ns.len()),
            None => (Vec::from_iter(self.crowding()), 1),
        };
        Crowding::busy_among(all).map(|(typical, busy)| RunWarning::BusyMachine { typical, busy, runs })
    }

    /// The waits belong to the recorded times, so any other way of running has none.
    pub(crate) fn crowding(&self) -> Option<Crowding> {
        Crowding::of(self.scenario, self.run, self.critical_path.filter(|_| self.is_as_recorded())?)
    }

    /// A warning if a hundredth or more of the critical path is `sleep` that may be a wait for a thread.
    #[doc(hidden)]
    pub fn unexplained_sleep(&self) -> Option<RunWarning<'a>> {
        let path = self.critical_path.filter(|path| path.sleep_ns() > 0 || self.comparison.is_some())?;
        // The thread that a change adds is none that the program could have waited for.
        let before =
            self.comparison.map(|comparison| (comparison.before, CriticalPath::of(comparison.before)));
        let (run, path) = before.as_ref().map_or((self.run, path), |(run, path)| (run, path));
        let (HiddenWaits { sleep_ns, causes }, startup_ns) =
            (HiddenWaits::of(self.scenario, run, path), run.startup_ns()?);
        (sleep_ns > 0 && sleep_ns >= startup_ns / 100).then(|| RunWarning::UnexplainedSleep {
            sleep_ns,
            startup_ns,
            causes: causes.into_iter().collect(),
        })
    }

    /// A what-if may take a use away on purpose.
    fn unused(&self) -> Option<RunWarning<'a>> {
        let scenario = self.scenario;
        let may_have_some = scenario.info().origin == Origin::Written
            && self.comparison.is_none()
            && self.run.classes.len() < scenario.graph().ids().len();
        let unused = may_have_some.then(|| unused_classes(scenario)).filter(|unused| !unused.is_empty())?;
        let first = unused.iter().take(MOST_NAMED).map(|&class| scenario.class_name(class)).collect();
        Some(RunWarning::Unused { first, all: unused.len() })
    }

    fn stopped_from_outside(&self) -> Option<RunWarning<'a>> {
        let run = self.comparison.map_or(self.run, |comparison| comparison.before);
        let by_another = run.until.is_none() && run.startup.as_ref()?.thread != self.scenario.threads()[0];
        (by_another && self.scenario.info().origin == Origin::Recorded)
            .then_some(RunWarning::StoppedFromOutside)
    }

    fn side_effect(&self) -> Option<RunWarning<'a>> {
        let (class, dropped) = match self.comparison?.side_effect? {
            SideEffect::Moved(class) => (class, false),
            SideEffect::Dropped(class) => (class, true),
            _ => return None,
        };
        Some(RunWarning::SideEffect { class: self.scenario.class_name(class), dropped })
    }

    fn never_signalled(&self) -> Option<RunWarning<'a>> {
        let scenario = self.scenario;
        let signalled = || {
            scenario
                .all_steps()
                .iter()
                .filter_map(|step| if let Step::Signal(event) = *step { Some(event) } else { None })
        };
        let event = self.run.deadlock.iter().find_map(|stuck| match stuck.waits_for {
            Blocker::Event(event) if signalled().all(|other| other != event) => {
                Some(scenario.event_name(event))
            }
            _ => None,
        })?;
        Some(RunWarning::NeverSignalled {
            event,
            hint: did_you_mean(event, signalled().map(|other| scenario.event_name(other))),
        })
    }
}
