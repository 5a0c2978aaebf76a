//! Stopping a thread just before an operation on shared state, which is how a schedule is imposed.

use super::world::World;
use crate::{ClassId, EventId, LockId, Scenario, Step, ThreadId};

/// Something that a thread does to shared state, and before which a schedule can stop it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Operation {
    /// Asking for a class that nobody has begun or that another thread holds, as a use or as a supertype.
    Claim(ClassId),
    /// A `lock` step.
    Lock(LockId),
    /// An `unlock` step.
    Unlock(LockId),
    /// A `start` step.
    Start(ThreadId),
    /// A `join` step.
    Join(ThreadId),
    /// A `signal` step.
    Signal(EventId),
    /// An `await` step.
    Await(EventId),
    /// An `exit` step.
    Exit,
    /// The thread's own end.
    End,
}

impl Operation {
    pub(crate) const VERBS: [&str; 9] =
        ["claim", "lock", "unlock", "start", "join", "signal", "await", "exit", "end"];

    /// Its verb, and the name of what it acts on. That is empty for `exit` and `end`.
    pub fn words(self, scenario: &Scenario) -> (&'static str, &str) {
        match self {
            Self::Claim(class) => ("claim", scenario.class_name(class)),
            Self::Lock(lock) => ("lock", scenario.lock_name(lock)),
            Self::Unlock(lock) => ("unlock", scenario.lock_name(lock)),
            Self::Start(thread) => ("start", scenario.thread_name(thread)),
            Self::Join(thread) => ("join", scenario.thread_name(thread)),
            Self::Signal(event) => ("signal", scenario.event_name(event)),
            Self::Await(event) => ("await", scenario.event_name(event)),
            Self::Exit => ("exit", ""),
            Self::End => ("end", ""),
        }
    }

    /// A use is none: the protocol turns it into claims.
    #[inline]
    pub(super) fn of(step: Step) -> Option<Self> {
        Some(match step {
            Step::Lock(lock) => Self::Lock(lock),
            Step::Unlock(lock) => Self::Unlock(lock),
            Step::Start(thread) => Self::Start(thread),
            Step::Join(thread) => Self::Join(thread),
            Step::Signal(event) => Self::Signal(event),
            Step::Await(event) => Self::Await(event),
            Step::Exit => Self::Exit,
            _ => return None,
        })
    }
}

/// Decides how far a thread goes. The machine is compiled once for each gate, so [`Open`] costs nothing.
pub(super) trait Gate {
    const CAN_STOP: bool = true;
    /// Without it steps take no time, and nothing is booked.
    const KEEPS_TIME: bool = true;

    /// Whether the thread may try the operation. If not, it is offered again when the thread next moves.
    fn admits(&mut self, world: &World<'_>, thread: ThreadId, operation: Operation) -> bool;

    /// Whether it has refused an operation. A gate serves for one move.
    fn has_stopped(&self) -> bool;
}

/// The gate of the engines, where time decides.
pub(super) struct Open;

impl Gate for Open {
    const CAN_STOP: bool = false;

    fn admits(&mut self, _: &World<'_>, _: ThreadId, _: Operation) -> bool {
        true
    }

    #[inline(always)]
    fn has_stopped(&self) -> bool {
        false
    }
}
