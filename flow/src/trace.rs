//! What following some code found.

use std::rc::Rc;

use clinit_bytecode::{ClassIndex, FieldIndex, MethodIndex, Text};

use crate::{Guard, Hold, Limit, List, Monitor};

/// The number of a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TraceId(pub(crate) u32);

/// What an initializer, an entry point or a task does, leaving out the initializers that it sets off.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// In the order in which they would first happen.
    pub events: Rc<[Event]>,
    /// How much code it runs.
    pub effort: Effort,
}

/// An effect, and how the code gets there.
#[derive(Clone, Debug)]
pub struct Event {
    /// What happens.
    pub effect: Effect,
    /// The calls that lead to it: those up to a shared call, and the rest.
    pub(crate) chain: [List<Frame>; 2],
    /// The locks that the thread has then.
    pub held: List<Hold>,
    /// What must be so for it to happen. A [`Startup`](crate::Startup) does not keep this.
    pub guard: Guard,
    /// One if every path that does not throw comes here. Each branch that cannot be decided divides it.
    pub likelihood: f32,
}

impl Event {
    /// The calls that lead to it, outermost first. There are none for what the runtime does to call an entry point.
    pub fn chain(&self) -> Vec<Frame> {
        self.chain.iter().flat_map(List::to_vec).collect()
    }

    /// The same, with a lock held from before its own.
    pub fn under(&self, hold: Hold) -> Self {
        Self { held: [hold].into_iter().chain(self.held.to_vec()).collect(), ..self.clone() }
    }

    /// An event of a shared call, as it happens for one caller.
    pub(crate) fn within(&self, call: &Self) -> Self {
        Self {
            effect: self.effect,
            chain: [call.chain[1].clone(), self.chain[1].clone()],
            held: call.held.then(&self.held),
            guard: call.guard.then(&self.guard),
            likelihood: call.likelihood * self.likelihood,
        }
    }
}

impl From<Effect> for Event {
    /// An effect that is sure, and that no code in the program leads to.
    fn from(effect: Effect) -> Self {
        Self {
            effect,
            chain: Default::default(),
            held: List::default(),
            guard: Guard::default(),
            likelihood: 1.0,
        }
    }
}

/// Something that matters to class initialization.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effect {
    /// Initializes a class.
    Use(ClassIndex),
    /// An initializer reads a static field that may not be set yet, and does more than test it.
    Read(FieldIndex),
    /// The same, and it goes on to use the object, so that a null throws.
    Dereference(FieldIndex),
    /// An initializer sets a static field of its own class.
    Write(FieldIndex),
    /// Waits until it has a lock, or until a latch is open.
    Lock(Hold),
    /// Opens a latch, or completes a future.
    Signal(Monitor),
    /// Returns, or calls an object that is not known, while it has a lock. Its caller decides what runs under that.
    Callback,
    /// Stands for all that a method may do, until the trace is read.
    Call(MethodIndex),
    /// Has another thread run a task.
    Start(TraceId),
    /// Waits without a time limit for a task to end.
    Await(TraceId),
    /// Asks Android to start a component.
    Launch(ClassIndex),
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
pub enum Gap<'p> {
    /// The program lacks this class.
    MissingClass(Text<'p>),
    /// Reflection on a class or name that is not a constant.
    Reflection(Frame),
    /// A virtual call on an object whose class is not known.
    UnknownReceiver(Frame),
    /// An intent that names no class of the program.
    Intent(Frame),
    /// A native method of the program, which may call back.
    Native(MethodIndex),
    /// The trace that began at this method ran out of steps.
    Budget(MethodIndex),
    /// Another limit was reached here.
    Limit(Limit, Frame),
}
