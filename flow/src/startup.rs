//! One run, followed in order.

use clinit_bytecode::{ClassIndex, MethodIndex, Op, Program};

use crate::{
    Gap, Trace, TraceId,
    follow::{Interpreter, Walk},
    limits,
};

/// How far a [`Startup`] is followed.
#[non_exhaustive]
pub struct Scope<'p> {
    /// Follow the JDK's code for its own sake. Otherwise it is followed only where it is handed an object that could
    /// lead back to other code.
    pub follows_platform: bool,
    /// Code that is less likely than this is not followed.
    pub least_likelihood: f32,
    /// The same for the code outside the JDK that a [whole program](Startup::program_entry) runs, which has far more
    /// branches above any one point.
    pub least_likelihood_in_program: f32,
    /// For an Android app, the value of `SDK_INT`. Its intents are then followed too.
    pub api_level: Option<i32>,
    /// Whether a method may run. By default all may.
    pub may_run: Box<dyn Fn(MethodIndex) -> bool + 'p>,
}

impl Default for Scope<'_> {
    fn default() -> Self {
        Self {
            follows_platform: false,
            least_likelihood: limits::LEAST_USUAL_LIKELIHOOD,
            least_likelihood_in_program: 0.0,
            api_level: None,
            may_run: Box::new(|_| true),
        }
    }
}

/// A usual run of a program. What one trace stores, the next finds, so ask in the order in which things happen.
pub struct Startup<'p>(Interpreter<'p>);

impl<'p> Startup<'p> {
    /// A run in which nothing has happened yet.
    pub fn new(program: &'p Program, scope: Scope<'p>) -> Self {
        Self(Interpreter::new(program, scope))
    }

    /// Follows a class's static initializer, if it has one and it is in scope.
    pub fn initializer(&mut self, class: ClassIndex) -> Option<TraceId> {
        self.0.initialize_in_order(class)
    }

    /// Follows calls of these methods of `class` by code that is not in the program, with arguments that are not known.
    /// A constructor, or a static method that returns one, gives the object for the instance methods after it.
    pub fn calls(&mut self, class: ClassIndex, methods: &[MethodIndex]) -> TraceId {
        self.0.record(Walk::default(), |interpreter| interpreter.call_from_outside(class, methods))
    }

    /// The same for the calls that a program begins with. Here a call on an unknown object goes to every class that has
    /// been instantiated.
    pub fn program_entry(&mut self, class: ClassIndex, methods: &[MethodIndex]) -> TraceId {
        self.0.record(Walk::of_program(), |interpreter| interpreter.call_from_outside(class, methods))
    }

    /// What a trace found.
    pub fn trace(&self, id: TraceId) -> &Trace {
        self.0.trace(id)
    }

    /// Where the traces so far could not go on.
    pub fn gaps(&self) -> impl Iterator<Item = Gap<'p>> {
        self.0.gaps.iter().copied()
    }

    /// The class that declares the static member that `op` names, or that it instantiates: the one it initializes.
    pub fn initialized_by(&mut self, op: &Op<'p>) -> Option<ClassIndex> {
        self.0.types.initialized_by(op)
    }
}
