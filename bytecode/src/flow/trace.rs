//! What following some code found.

use std::rc::Rc;

use crate::{ClassIndex, FieldIndex, MethodIndex, Text};

/// A trace of a [`Tracer`](super::Tracer).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TraceId(pub(super) u32);

/// What an initializer, an entry point or a task does, leaving out the initializers that it sets off.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Trace {
    /// In the order in which they would first happen.
    pub events: Vec<Event>,
    /// How much code it runs.
    pub effort: Effort,
}

/// An effect, and how the code gets there.
#[derive(Clone, Debug)]
pub struct Event {
    /// What happens.
    pub effect: Effect,
    /// The calls that lead to it, outermost first. It is empty for what the runtime does to call an entry point.
    pub chain: Rc<[Frame]>,
    /// One if every path that does not throw comes here. Each branch that cannot be decided divides it.
    pub likelihood: f32,
}

/// Something that matters to class initialization.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Effect {
    /// Initializes a class.
    Use(ClassIndex),
    /// An initializer reads a static field that its own initializer may not have set yet, and does more than test it.
    Read(FieldIndex),
    /// An initializer sets a static field of its own class.
    Write(FieldIndex),
    /// Enters a monitor.
    Lock(Monitor),
    /// Leaves it.
    Unlock(Monitor),
    /// Has another thread run a task.
    Start(TraceId),
    /// Waits without a time limit for a task to end.
    Await(TraceId),
}

/// An object that every thread can lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Monitor {
    /// A class's `Class` object.
    Class(ClassIndex),
    /// The object in a static field.
    Field(FieldIndex),
}

/// An instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Frame {
    /// Its method.
    pub method: MethodIndex,
    /// Its offset there.
    pub offset: u32,
}

/// Counts of what a trace runs, each weighted by its likelihood.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Effort {
    /// Ops outside any loop.
    pub straight_ops: f32,
    /// Ops in one pass of each loop.
    pub looped_ops: f32,
    /// References that no earlier trace has resolved.
    pub links: f32,
    /// Lambdas and other dynamic call sites that no earlier trace has linked.
    pub bootstraps: f32,
    /// Calls whose code was not followed.
    pub opaque_calls: f32,
}

/// Where code could not be followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Gap<'p> {
    /// The program lacks this class.
    MissingClass(Text<'p>),
    /// Reflection on a class or name that is not a constant.
    Reflection(Frame),
    /// A virtual call on an object whose class is not known.
    UnknownReceiver(Frame),
    /// The trace that began at this method ran out of steps, and from then on followed each method only once.
    Budget(MethodIndex),
}
