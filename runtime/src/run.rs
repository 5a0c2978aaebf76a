//! What happened in one run of a scenario.

use std::num::NonZeroU32;

use crate::{ClassId, Ending, EventId, LockId, MarkId, Reason, SiteId, SleepCause, ThreadId, Timing, Totals};

/// The result of running a scenario. Times are nanoseconds from time zero.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Run {
    /// The cores that the threads shared, if limited.
    pub cores: Option<NonZeroU32>,
    /// When the run ended.
    pub wall_ns: u64,
    /// The mark at which startup is over. `None` is the main thread's end.
    pub until: Option<MarkId>,
    /// The state of things when startup was over. `None` only if a deadlock came first.
    pub startup: Option<Startup>,
    /// Sums over all threads.
    pub total: Totals,
    /// The threads that started, in declared order.
    pub threads: Vec<ThreadRun>,
    /// The classes that were claimed, in order of claim. A [`ClaimId`] is a position here.
    pub classes: Vec<ClassRun>,
    /// The marks that were reached, in that order.
    pub marks: Vec<MarkTime>,
    /// The stuck threads, in declared order. It is empty unless the run deadlocked.
    pub deadlock: Vec<Stuck>,
    /// Waits and sleeps, and with a timeline loads, in the order that they ended.
    pub spans: Vec<Span>,
    /// Whether [`Options::timeline`](crate::Options) was set.
    pub has_timeline: bool,
    pub(crate) load_costs: Vec<u64>,
}

impl Run {
    /// The time of the `load` steps that name a class, wherever they were paid.
    #[inline]
    pub fn load_cost_ns(&self, class: ClassId) -> u64 {
        self.load_costs.get(class.index()).copied().unwrap_or(0)
    }

    /// When startup was over, if it ever was.
    pub fn startup_ns(&self) -> Option<u64> {
        self.startup.as_ref().map(|startup| startup.at_ns)
    }

    /// Every claim in order, with its id.
    pub fn claims(
        &self,
    ) -> impl ExactSizeIterator<Item = (ClaimId, &ClassRun)> + DoubleEndedIterator + Clone {
        self.classes.iter().enumerate().map(|(index, class)| (ClaimId::from_index(index), class))
    }

    /// A class's times up to the end of startup, or `None` if it was claimed later. If startup never ended,
    /// they run to the deadlock.
    pub fn startup_timing(&self, claim: ClaimId) -> Option<&Timing> {
        let whole = &self[claim].timing;
        let Some(startup) = &self.startup else { return Some(whole) };
        let cut =
            startup.open.binary_search_by_key(&claim, |&(claim, _)| claim).map(|at| &startup.open[at].1);
        (claim.index() < startup.claimed).then_some(cut.unwrap_or(whole))
    }

    /// Sums up to the end of startup. If that never came, they run to the deadlock.
    pub fn startup_total(&self) -> &Totals {
        self.startup.as_ref().map_or(&self.total, |startup| &startup.total)
    }
}

impl std::ops::Index<ClaimId> for Run {
    type Output = ClassRun;

    #[inline]
    fn index(&self, claim: ClaimId) -> &ClassRun {
        &self.classes[claim.index()]
    }
}

/// The run as it would have been with an `exit` at the milestone.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Startup {
    /// When the milestone came.
    pub at_ns: u64,
    /// The thread that reached it.
    pub thread: ThreadId,
    /// Sums over all threads up to then.
    pub total: Totals,
    pub(crate) claimed: usize,
    /// The classes that were open then, in order of claim, with their times up to then.
    pub(crate) open: Vec<(ClaimId, Timing)>,
}

/// A position in [`Run::classes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClaimId(NonZeroU32);

impl ClaimId {
    /// The position.
    #[inline]
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }

    /// There are no more claims than classes, whose ids are 32 bits too.
    #[inline]
    pub(crate) fn from_index(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }
}

/// One class's initialization.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClassRun {
    /// The class.
    pub class: ClassId,
    /// The thread that claimed it.
    pub thread: ThreadId,
    /// The initialization that it is nested in.
    pub parent: Option<ClaimId>,
    /// Why it was asked for.
    pub reason: Reason,
    /// The call site of the use, if the scenario gives one.
    pub site: Option<SiteId>,
    /// How it ended.
    pub ending: Ending,
    /// Where its time went.
    pub timing: Timing,
}

/// One thread's part in a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ThreadRun {
    /// The thread.
    pub thread: ThreadId,
    /// Who started it. `None` if it began at time zero by itself.
    pub started_by: Option<ThreadId>,
    /// When it began.
    pub start_ns: u64,
    /// When it ended, or the run did.
    pub end_ns: u64,
    /// How it ended.
    pub ending: Ending,
    /// Sums over the classes that it claimed, with all of its waiting.
    pub totals: Totals,
}

/// The first time that a mark was reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MarkTime {
    /// The mark.
    pub mark: MarkId,
    /// Who reached it.
    pub thread: ThreadId,
    /// When.
    pub at_ns: u64,
}

/// What a thread can wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Blocker {
    /// A class that another thread is initializing.
    Class(ClassId),
    /// A monitor.
    Lock(LockId),
    /// Another thread's end.
    Thread(ThreadId),
    /// A signal.
    Event(EventId),
    /// Its turn, in a [`replay`](crate::replay). No thread is ever stuck on that.
    Turn,
}

impl Blocker {
    /// `class`, `lock`, `thread`, `event` or `turn`.
    pub fn kind(self) -> &'static str {
        match self {
            Self::Class(_) => "class",
            Self::Lock(_) => "lock",
            Self::Thread(_) => "thread",
            Self::Event(_) => "event",
            Self::Turn => "turn",
        }
    }
}

/// A thread that can never go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stuck {
    /// The thread.
    pub thread: ThreadId,
    /// What it waits for.
    pub waits_for: Blocker,
    /// Who holds that. Nobody holds an event.
    pub held_by: Option<ThreadId>,
    /// The innermost class that it was initializing.
    pub within: Option<ClassId>,
    /// When it began to wait.
    pub since_ns: u64,
}

/// A stretch of one thread's time that is not plain work. None is empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Span {
    /// The thread.
    pub thread: ThreadId,
    /// The innermost initialization around it.
    pub within: Option<ClaimId>,
    /// When it began.
    pub start_ns: u64,
    /// When it ended, or the run did.
    pub end_ns: u64,
    /// What the thread was doing.
    pub kind: SpanKind,
}

/// What a thread does during a [`Span`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SpanKind {
    /// A `load` step, and the class that it names.
    Load(Option<ClassId>),
    /// A `sleep` step without a cause.
    Sleep,
    /// One with a cause.
    SleepOn(SleepCause),
    /// A wait, and the thread that ended it or, if none did, that still holds what it waits for.
    Wait(Blocker, Option<ThreadId>),
}

impl SpanKind {
    /// Whether it is a `sleep` step, with a cause or none.
    #[inline]
    pub fn is_sleep(self) -> bool {
        matches!(self, Self::Sleep | Self::SleepOn(_))
    }

    /// The cause of a `sleep` step that has one.
    pub fn sleep_cause(self) -> Option<SleepCause> {
        if let Self::SleepOn(cause) = self { Some(cause) } else { None }
    }
}
