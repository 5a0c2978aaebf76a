//! A thread-safe linker that runs the caller's initializers.

#[cfg(test)]
mod loom_tests;
mod states;
mod stopwatch;
mod sync;
mod thread;

use std::{error::Error, fmt, sync::LazyLock};

use clinit_stats::{Ending, Stats, ThreadLabel, Timing};

use crate::{ClassGraph, ClassId, protocol::Reason};
use states::SharedStates;
pub use thread::LinkerThread;

/// What an initializer throws.
pub type BodyError = Box<dyn Error + Send + Sync>;

/// Why a class cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum InitError {
    /// An initializer threw during this request, as with Java's `ExceptionInInitializerError`.
    #[error("the initializer of {name} failed")]
    Threw {
        /// The class whose initializer threw first. It may be a supertype or a dependency of the one asked for.
        class: ClassId,
        /// Its name.
        name: String,
        /// What it threw.
        source: BodyError,
    },
    /// A class had failed before, as with Java's `NoClassDefFoundError`.
    #[error("could not initialize {name}: it failed earlier")]
    Erroneous {
        /// The class that had failed.
        class: ClassId,
        /// Its name.
        name: String,
    },
    /// The name was interned but never declared.
    #[error("{name} is not declared")]
    Undeclared {
        /// The name.
        name: String,
    },
}

/// One class's initialization, as an observer sees it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Finished<'a> {
    /// The class.
    pub class: ClassId,
    /// The thread that claimed it.
    pub thread: &'a ThreadLabel,
    /// The class that it was nested in, if that one is being timed too.
    pub parent: Option<ClassId>,
    /// Why it was asked for.
    pub reason: Reason,
    /// How it ended.
    pub ending: Ending,
    /// Where its time went.
    pub timing: Timing,
}

/// A thread that waits for a class.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Wait {
    /// The waiting thread.
    pub thread: ThreadLabel,
    /// The class.
    pub class: ClassId,
    /// The thread that is initializing it.
    pub holder: ThreadLabel,
}

type Bodies = dyn Fn(&mut LinkerThread<'_>, ClassId) -> Result<(), BodyError> + Send + Sync;
type Clock = dyn Fn() -> u64 + Send + Sync;
type Observer = dyn Fn(&Finished<'_>) + Send + Sync;

/// Initializes the classes of a fixed graph, each once, from any number of threads.
///
/// Like a JVM, it lets initializers deadlock. A watchdog can see that in [`ClassLinker::waits`].
pub struct ClassLinker {
    graph: ClassGraph,
    states: SharedStates,
    bodies: Box<Bodies>,
    stats: Stats,
    clock: Box<Clock>,
    observer: Option<Box<Observer>>,
}

impl ClassLinker {
    /// A linker that calls `bodies` to run a class's initializer, with stats on.
    ///
    /// A body uses other classes through the thread that it is given. If it returns an error or panics, its
    /// class fails and the waiters wake; a panic then carries on.
    pub fn new(
        graph: ClassGraph,
        bodies: impl Fn(&mut LinkerThread<'_>, ClassId) -> Result<(), BodyError> + Send + Sync + 'static,
    ) -> Self {
        // Calibrated on first use, so that a linker with stats off never reads it.
        let clock = LazyLock::new(|| {
            let clock = quanta::Clock::new();
            (clock.raw(), clock)
        });
        let now = move || {
            let (origin, clock) = &*clock;
            clock.delta_as_nanos(*origin, clock.raw())
        };
        let states = SharedStates::new(&graph);
        Self {
            graph,
            states,
            bodies: Box::new(bodies),
            stats: Stats::default(),
            clock: Box::new(now),
            observer: None,
        }
    }

    /// Replaces the clock with one that returns nanoseconds.
    #[must_use]
    pub fn with_clock(self, now_ns: impl Fn() -> u64 + Send + Sync + 'static) -> Self {
        Self { clock: Box::new(now_ns), ..self }
    }

    /// Has `observer` called with each class's own numbers, on the thread that initialized it, while stats are on.
    /// It must not panic.
    #[must_use]
    pub fn with_observer(self, observer: impl Fn(&Finished<'_>) + Send + Sync + 'static) -> Self {
        Self { observer: Some(Box::new(observer)), ..self }
    }

    /// Adds a thread. Attach each thread once: two handles count as two threads, and would wait for each other.
    pub fn attach(&self, name: &str) -> LinkerThread<'_> {
        LinkerThread::new(self, name)
    }

    /// The classes.
    pub fn graph(&self) -> &ClassGraph {
        &self.graph
    }

    /// Whether a class is fully initialized. If so, all that its initializer wrote is visible to the caller.
    #[inline]
    pub fn is_initialized(&self, class: ClassId) -> bool {
        self.states.readiness().is_initialized(class)
    }

    /// The stats, to read, reset or turn off at any time. An initialization counts only if stats were on at
    /// each of its steps.
    pub fn stats(&self) -> &Stats {
        &self.stats
    }

    /// Who waits for whom at this moment.
    pub fn waits(&self) -> Vec<Wait> {
        self.states.waits()
    }
}

impl fmt::Debug for ClassLinker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClassLinker").field("classes", &self.graph.declared().count()).finish_non_exhaustive()
    }
}
