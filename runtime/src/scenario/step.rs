//! The steps that initializers and threads are made of.

use clinit_classlinker::{ClassId, NameId};

macro_rules! name_ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(crate) NameId);

        impl $name {
            /// Its position among the scenario's ids of this kind, from zero, in order of first mention.
            #[inline]
            pub fn index(self) -> usize {
                self.0.index()
            }
        }
    )*};
}

name_ids! {
    /// A thread of one scenario.
    ThreadId;
    /// A one-shot event of one scenario.
    EventId;
    /// A reentrant monitor of one scenario.
    LockId;
    /// A milestone of one scenario.
    MarkId;
    /// A call site of one scenario.
    SiteId;
}

/// One thing that an initializer or a thread does. Times are in nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step {
    /// Use a core.
    Work(u64),
    /// Work that is loading or linking, of this class if one is given. The class need not be declared.
    Load(u64, Option<ClassId>),
    /// Pass time without a core.
    Sleep(u64),
    /// The same, with its cause.
    SleepOn(u64, SleepCause),
    /// Initialize a class. A failure goes up.
    Use(ClassId, Option<SiteId>),
    /// Initialize a class, and catch a failure.
    Try(ClassId, Option<SiteId>),
    /// Fail here.
    Throw,
    /// Start a thread, unless it has started.
    Start(ThreadId),
    /// Wait for a thread's end, if it has started.
    Join(ThreadId),
    /// Set an event for good.
    Signal(EventId),
    /// Wait until an event is set.
    Await(EventId),
    /// Enter a monitor.
    Lock(LockId),
    /// Leave a monitor that the same list of steps entered.
    Unlock(LockId),
    /// Reach a milestone. Its first time counts.
    Mark(MarkId),
    /// End the whole run.
    Exit,
}

/// Why a thread is on no core. It changes nothing in a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum SleepCause {
    /// The JVM is booting.
    Boot,
    /// A pause for garbage collection.
    Collection,
    /// `Thread.sleep`.
    Timer,
    /// A `park` or a `wait` whose time ran out.
    Timeout,
    /// A file, a pipe or another process.
    Io,
    /// A socket, or a name server.
    Network,
    /// Another thread holds a monitor.
    Monitor,
    /// A wait is over, and the thread does not run yet.
    Wakeup,
}

impl SleepCause {
    /// Every cause.
    pub const ALL: &[Self] = &[
        Self::Boot,
        Self::Collection,
        Self::Timer,
        Self::Timeout,
        Self::Io,
        Self::Network,
        Self::Monitor,
        Self::Wakeup,
    ];

    /// Its word in a scenario file, and in JSON reports.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Boot => "boot",
            Self::Collection => "gc",
            Self::Timer => "timer",
            Self::Timeout => "timeout",
            Self::Io => "io",
            Self::Network => "network",
            Self::Monitor => "monitor",
            Self::Wakeup => "wakeup",
        }
    }

    /// The same in plain words.
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Boot => "the JVM's boot",
            Self::Collection => "garbage collection",
            Self::Timer => "Thread.sleep",
            Self::Timeout => "waits that timed out",
            Self::Io => "file or process I/O",
            Self::Network => "network I/O",
            Self::Monitor => "contended monitors",
            Self::Wakeup => "waking up",
        }
    }
}

impl Step {
    /// Whether it passes time without a core, with a cause or none.
    pub fn is_sleep(self) -> bool {
        matches!(self, Self::Sleep(_) | Self::SleepOn(..))
    }

    /// The time that it takes with a core to itself. Steps that only act or wait take none.
    pub fn time_ns(self) -> u64 {
        match self {
            Self::Work(ns) | Self::Load(ns, _) | Self::Sleep(ns) | Self::SleepOn(ns, _) => ns,
            _ => 0,
        }
    }

    /// The same step with its time multiplied, to the nearest nanosecond.
    #[must_use]
    pub fn scaled(self, factor: f64) -> Self {
        self.with_time((self.time_ns() as f64 * factor).round() as u64)
    }

    pub(crate) fn with_time(mut self, time_ns: u64) -> Self {
        if let Self::Work(ns) | Self::Load(ns, _) | Self::Sleep(ns) | Self::SleepOn(ns, _) = &mut self {
            *ns = time_ns;
        }
        self
    }
}
