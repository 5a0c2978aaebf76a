//! One thread's side of the linker: it drives the protocol and runs the bodies.

use std::{
    fmt,
    panic::{self, AssertUnwindSafe},
};

use clinit_stats::ThreadLabel;

use super::{
    ClassLinker, InitError,
    states::{Readiness, SharedStates, ThreadToken},
    stopwatch::{Activity, Stopwatch},
    sync::maybe_grow,
};
use crate::{
    ClassGraph, ClassId, Kind,
    protocol::{Claim, Failure, Host, InitStack, Next, Reason},
};

/// A body is promised this much stack. With less left, it runs on a new segment.
const BODY_STACK: usize = 128 << 10;
const STACK_SEGMENT: usize = 4 << 20;

/// A thread that is attached to a [`ClassLinker`].
pub struct LinkerThread<'a> {
    linker: &'a ClassLinker,
    readiness: Readiness<'a>,
    stack: InitStack,
    host: TimedStates<'a>,
}

struct TimedStates<'a> {
    states: &'a SharedStates,
    token: ThreadToken,
    stopwatch: Stopwatch<'a>,
}

impl Host for TimedStates<'_> {
    fn is_initialized(&self, class: ClassId) -> bool {
        self.states.readiness().is_initialized(class)
    }

    fn claim(&mut self, class: ClassId, reason: Reason) -> Claim {
        let claim = self.states.claim(class, self.token);
        if claim == Claim::Won {
            self.stopwatch.claimed(class, reason);
        }
        claim
    }

    fn release(&mut self, class: ClassId, succeeded: bool) {
        self.stopwatch.released(succeeded, || self.states.release(class, succeeded));
    }
}

impl<'a> LinkerThread<'a> {
    pub(super) fn new(linker: &'a ClassLinker, name: &str) -> Self {
        let (states, stopwatch) = (&linker.states, Stopwatch::new(linker, name));
        let host = TimedStates { states, token: states.attach(stopwatch.label().clone()), stopwatch };
        Self { linker, readiness: states.readiness(), stack: InitStack::default(), host }
    }

    /// The linker's classes.
    pub fn graph(&self) -> &'a ClassGraph {
        &self.linker.graph
    }

    /// Makes `class` ready for use: initializes it and its supertypes, or waits for the thread that is doing so.
    /// A class that this thread is already initializing counts as ready.
    ///
    /// # Errors
    /// If the class fails now, has failed before, or is not declared.
    #[inline]
    pub fn initialize(&mut self, class: ClassId) -> Result<(), InitError> {
        if self.readiness.is_initialized(class) { Ok(()) } else { self.initialize_slowly(class) }
    }

    /// How stats and waits name this thread.
    pub fn label(&self) -> &ThreadLabel {
        self.host.stopwatch.label()
    }

    /// Runs `wait` and counts it as blocked time. Use it around your own locks, joins and futures.
    pub fn blocked<R>(&mut self, wait: impl FnOnce(&mut Self) -> R) -> R {
        self.timed(Activity::Blocked, wait)
    }

    /// Runs `load` and counts it as time spent loading or linking, less the classes that it initializes and
    /// its waits.
    pub fn loading<R>(&mut self, load: impl FnOnce(&mut Self) -> R) -> R {
        self.timed(Activity::Loading, load)
    }

    fn timed<R>(&mut self, activity: Activity, action: impl FnOnce(&mut Self) -> R) -> R {
        let began = self.host.stopwatch.read();
        let result = action(self);
        self.host.stopwatch.ended(activity, began);
        result
    }

    #[cold]
    fn initialize_slowly(&mut self, class: ClassId) -> Result<(), InitError> {
        let (linker, graph) = (self.linker, self.graph());
        let mut outcome = Ok(Ok(()));
        let mut next = self.stack.request(graph, &mut self.host, class);
        let failure = loop {
            next = match next {
                Next::RunInitializer(class) => {
                    self.host.stopwatch.body_begins();
                    let body = AssertUnwindSafe(|| (linker.bodies)(self, class));
                    outcome = maybe_grow(BODY_STACK, STACK_SEGMENT, || panic::catch_unwind(body));
                    self.stack.finish(graph, &mut self.host, matches!(outcome, Ok(Ok(()))))
                }
                Next::Wait(class) => {
                    self.blocked(|thread| linker.states.wait(class, thread.host.token));
                    self.stack.retry(graph, &mut self.host)
                }
                Next::Return(Ok(())) => return Ok(()),
                Next::Return(Err(failure)) => break failure,
            };
        };
        let (Failure::Threw(class) | Failure::Erroneous(class)) = failure;
        let name = graph.name(class).into();
        Err(match outcome {
            Err(panic) => panic::resume_unwind(panic),
            Ok(Ok(())) if graph.kind(class) == Kind::Undeclared => InitError::Undeclared { name },
            Ok(Ok(())) => InitError::Erroneous { class, name },
            // JVMS 5.5, step 11: an error from a nested initialization goes up as it is.
            Ok(Err(thrown)) => {
                thrown.downcast().map_or_else(|source| InitError::Threw { class, name, source }, |e| *e)
            }
        })
    }
}

impl Drop for LinkerThread<'_> {
    fn drop(&mut self) {
        self.host.states.detach(self.host.token);
    }
}

impl fmt::Debug for LinkerThread<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LinkerThread").field("stack", &self.stack).finish_non_exhaustive()
    }
}
