//! A thread-safe linker for any VM's classes.

mod drivers;
mod state;
mod stopwatch;
mod thread;
mod waiting_room;

use std::{
    fmt,
    sync::{Arc, LazyLock},
};

use clinit_stats::{Ending, Stats, ThreadLabel, Timing};
use foldhash::HashMap;

use crate::{ClassId, protocol::Reason, sync::Mutex};
pub use state::{ClassState, Classes};
use stopwatch::Instruments;
pub use thread::{Span, VmThread};
use waiting_room::WaitingRoom;

/// Why a class cannot be used. `C` is the VM's class handle, and `E` its error.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum UseError<C, E> {
    /// An initializer threw during this request. Java wraps that in an `ExceptionInInitializerError`.
    #[error("an initializer failed: {error}")]
    Threw {
        /// The class that was asked for, or one of its supertypes.
        class: C,
        /// What its initializer returned.
        error: E,
    },
    /// A class had failed before. Java throws `NoClassDefFoundError`.
    #[error("the class failed earlier")]
    Erroneous {
        /// The class that was asked for, or one of its supertypes.
        class: C,
        /// What its initializer, or that of its supertype, returned then. `None` after a panic or a cancellation.
        cause: Option<E>,
    },
    /// Waiting would have closed this cycle, which begins with the thread that asked. No class has failed.
    /// Only a linker that [reports deadlocks](Linker::reporting_deadlocks) returns it.
    #[error("{} threads wait for each other's classes", .0.len())]
    Deadlock(Vec<Wait<C>>),
}

impl<C, E> UseError<C, E> {
    /// The VM's own error, whether it was thrown now or earlier.
    pub fn into_cause(self) -> Option<E> {
        match self {
            Self::Threw { error, .. } => Some(error),
            Self::Erroneous { cause, .. } => cause,
            Self::Deadlock(_) => None,
        }
    }
}

/// One class's initialization, as an observer sees it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Finished<'a, C = ClassId> {
    /// The class.
    pub class: C,
    /// The thread that claimed it.
    pub thread: &'a ThreadLabel,
    /// The class that it was nested in, if that one is being timed too.
    pub parent: Option<C>,
    /// Why it was asked for.
    pub reason: Reason,
    /// How it ended. It is unfinished if its request was abandoned.
    pub ending: Ending,
    /// Where its time went.
    pub timing: Timing,
}

/// A thread that waits for a class.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Wait<C = ClassId> {
    /// The waiting thread.
    pub thread: ThreadLabel,
    /// The class.
    pub class: C,
    /// The thread that is initializing it.
    pub holder: ThreadLabel,
}

/// Initializes a VM's classes, each once, from any number of threads or tasks, and times them.
///
/// It holds no classes: each call is given the VM's [`Classes`]. `C` is their handle, and `E` is what an initializer
/// throws. A clone is the same linker. Its settings apply to the threads that are attached afterwards.
#[derive(Clone)]
pub struct Linker<C, E> {
    shared: Arc<Shared<C, E>>,
    instruments: Instruments<C>,
    reports_deadlocks: bool,
}

struct Shared<C, E> {
    room: WaitingRoom<C>,
    /// By key. Each is put here before its class is seen to be erroneous.
    failures: Mutex<HashMap<usize, (C, E)>>,
}

impl<C, E> Default for Linker<C, E> {
    /// With stats on. Like a JVM, it lets initializers deadlock.
    fn default() -> Self {
        // Calibrated on first use, so that a linker with stats off never reads it.
        let clock = LazyLock::new(|| {
            let clock = quanta::Clock::new();
            (clock.raw(), clock)
        });
        let now = move || {
            let (origin, clock) = &*clock;
            clock.delta_as_nanos(*origin, clock.raw())
        };
        Self {
            shared: Arc::new(Shared { room: WaitingRoom::new(), failures: Mutex::default() }),
            instruments: Instruments { clock: Arc::new(now), stats: Arc::default(), observer: None },
            reports_deadlocks: false,
        }
    }
}

impl<C: Clone, E: Clone> Linker<C, E> {
    /// Replaces the clock with one that returns nanoseconds.
    #[must_use]
    pub fn with_clock(mut self, now_ns: impl Fn() -> u64 + Send + Sync + 'static) -> Self {
        self.instruments.clock = Arc::new(now_ns);
        self
    }

    /// Has `observer` called with each class's own numbers, on the thread that initialized it, while stats are on.
    /// It must not panic, nor use that thread.
    #[must_use]
    pub fn with_observer(mut self, observer: impl Fn(&Finished<'_, C>) + Send + Sync + 'static) -> Self {
        self.instruments.observer = Some(Arc::new(observer));
        self
    }

    /// Has a wait that would close a cycle of classes return [`UseError::Deadlock`]. A cycle through the VM's own
    /// locks is not seen.
    #[must_use]
    pub fn reporting_deadlocks(self) -> Self {
        Self { reports_deadlocks: true, ..self }
    }

    /// Adds a Java thread, which may be a task. Attach each once: two count as two threads, and would wait for
    /// each other.
    pub fn attach(&self, name: &str) -> VmThread<C, E> {
        VmThread::new(self, name)
    }

    /// The stats, to read, reset or turn off at any time. An initialization counts only if stats were on at
    /// each of its steps.
    pub fn stats(&self) -> &Stats {
        &self.instruments.stats
    }

    /// Who waits for whom at this moment.
    pub fn waits(&self) -> Vec<Wait<C>> {
        self.shared.room.waits()
    }

    /// Visits each failed class with the error that is kept for it, as a collector does its roots. `visit` must
    /// not use the linker.
    pub fn visit_failures(&self, mut visit: impl FnMut(&C, &mut E)) {
        self.shared.failures.lock().values_mut().for_each(|(class, error)| visit(class, error));
    }
}

impl<C, E> fmt::Debug for Linker<C, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Linker").field("reports_deadlocks", &self.reports_deadlocks).finish_non_exhaustive()
    }
}
