//! Follows code without running it, to find which classes it initializes.
//!
//! A [`Tracer`] interprets a method on abstract values: constants, and sets of the objects that it has seen made.
//! So a virtual call goes to the classes that really reach it, and a lambda counts only where it is called. It makes
//! one pass, in program order: a loop runs once, a branch that cannot be decided goes both ways, and paths that end in
//! a `throw`, like `catch` blocks, are left out. That can miss what a real run does. [`Gap`]s say where it stopped.

mod blocks;
mod dispatch;
mod execute;
mod heap;
mod invoke;
mod models;
mod objects;
mod routine;
mod statics;
mod trace;
mod types;
mod walk;

use std::{collections::BTreeSet, rc::Rc};

use foldhash::HashMap;

use crate::{ClassIndex, Dispatch, FieldIndex, MemberRef, MethodIndex, Program, Text};
use heap::{Heap, ObjectId, Value};
use routine::{Call, Routine};
use statics::Initialization;
pub use trace::{Effect, Effort, Event, Frame, Gap, Monitor, Trace, TraceId};
use types::{Signature, TypeId, Types};
use walk::Walk;

/// How far a [`Tracer`] goes.
#[non_exhaustive]
pub struct Scope<'p> {
    /// Follow the JDK's code for its own sake. Otherwise it is followed only where it is handed an object that could
    /// lead back to other code.
    pub follows_platform: bool,
    /// Code that is less likely than this is not followed.
    pub least_likelihood: f32,
    /// The same for the code outside the JDK that a [whole program](Tracer::program_entry) runs, which has far more
    /// branches above any one point.
    pub least_likelihood_in_program: f32,
    /// Whether a method may run. By default all may.
    pub may_run: Box<dyn Fn(MethodIndex) -> bool + 'p>,
}

impl Default for Scope<'_> {
    fn default() -> Self {
        Self {
            follows_platform: false,
            least_likelihood: 1.0 / 64.0,
            least_likelihood_in_program: 0.0,
            may_run: Box::new(|_| true),
        }
    }
}

/// An abstract interpreter over one program. What it learns in one trace, such as the values of static fields, it
/// keeps for the next, so the same questions in the same order give the same answers.
pub struct Tracer<'p> {
    program: &'p Program,
    scope: Scope<'p>,
    types: Types<'p>,
    routines: HashMap<MethodIndex, Rc<Routine<'p>>>,
    calls: HashMap<(TypeId, Signature), Rc<Call<'p>>>,
    heap: Heap<'p>,
    strings: HashMap<Text<'p>, ObjectId>,
    /// The text of the other strings that are known, and of the builders so far.
    computed_strings: HashMap<ObjectId, Vec<u8>>,
    builders: HashMap<ObjectId, Vec<u8>>,
    class_objects: HashMap<TypeId, ObjectId>,
    /// For each type, an object of every class and lambda under it that has been made.
    instances: HashMap<TypeId, Vec<ObjectId>>,
    /// The lambdas, by what they call, and the classes that are in `instances`.
    instantiated: foldhash::HashSet<(TypeId, Option<(TypeId, Signature)>)>,
    statics: HashMap<FieldIndex, Value>,
    /// The first static field that held each object.
    holders: HashMap<ObjectId, FieldIndex>,
    /// The keys of the system properties that the program has set.
    set_properties: Vec<Value>,
    initializations: Vec<Initialization>,
    traces: Vec<Trace>,
    gaps: BTreeSet<Gap<'p>>,
    regions: u32,
    walk: Walk<'p>,
}

impl<'p> Tracer<'p> {
    /// A tracer that has seen nothing yet.
    pub fn new(program: &'p Program, scope: Scope<'p>) -> Self {
        Self {
            program,
            scope,
            types: Types::new(program),
            routines: HashMap::default(),
            calls: HashMap::default(),
            heap: Heap::default(),
            strings: HashMap::default(),
            computed_strings: HashMap::default(),
            builders: HashMap::default(),
            class_objects: HashMap::default(),
            instances: HashMap::default(),
            instantiated: Default::default(),
            statics: HashMap::default(),
            holders: HashMap::default(),
            set_properties: Vec::new(),
            initializations: vec![Initialization::NotBegun; program.class_count()],
            traces: Vec::new(),
            gaps: BTreeSet::new(),
            regions: 0,
            walk: Walk::default(),
        }
    }

    /// Follows a class's static initializer, if it has one and it is in scope.
    pub fn initializer(&mut self, class: ClassIndex) -> Option<TraceId> {
        self.initialize(class);
        self.initializations[class.index()].trace()
    }

    /// Follows calls of these methods of `class` by code that is not in the program, with arguments that are not known.
    /// A constructor, or a static method that returns one, gives the object for the instance methods after it.
    pub fn calls(&mut self, class: ClassIndex, methods: &[MethodIndex]) -> TraceId {
        self.record(Walk::default(), |tracer| tracer.call_from_outside(class, methods))
    }

    /// The same for a call on the object in a static field.
    pub fn call_on_static(&mut self, field: FieldIndex, method: MethodIndex) -> TraceId {
        self.record(Walk::default(), |tracer| {
            let receiver = tracer.read_static(field);
            tracer.call_with_unknowns(method, receiver);
        })
    }

    /// The same for the calls that a program begins with. Here a call on an unknown object goes to every class that has
    /// been instantiated.
    pub fn program_entry(&mut self, class: ClassIndex, methods: &[MethodIndex]) -> TraceId {
        self.record(Walk::broad(), |tracer| tracer.call_from_outside(class, methods))
    }

    /// What a trace found.
    pub fn trace(&self, id: TraceId) -> &Trace {
        &self.traces[id.0 as usize]
    }

    /// Where the traces so far could not go on.
    pub fn gaps(&self) -> impl Iterator<Item = Gap<'p>> {
        self.gaps.iter().copied()
    }

    /// The class that declares the static member that `op` names, or that it instantiates: the one it initializes.
    pub fn initialized_by(&mut self, op: &crate::Op<'p>) -> Option<ClassIndex> {
        use crate::Op;
        match *op {
            Op::New { class, .. } => self.program.find(class),
            Op::GetStatic { field, .. } | Op::PutStatic { field, .. } => {
                let class = self.types.named(field.class);
                let signature = self.types.signature(field.name, field.descriptor);
                Some(self.types.field(class, signature)?.class)
            }
            Op::Invoke { dispatch: Dispatch::Static, method, .. } => self.declarer(method),
            Op::Lambda { ref lambda, .. }
                if lambda.dispatch == Dispatch::Static || lambda.target.name == "<init>" =>
            {
                self.declarer(lambda.target)
            }
            _ => None,
        }
    }

    fn declarer(&mut self, method: MemberRef<'p>) -> Option<ClassIndex> {
        match self.call_of(method, Dispatch::Static).resolved {
            types::Target::Method(method) => Some(method.class),
            types::Target::Missing(_) => None,
        }
    }

    fn call_from_outside(&mut self, class: ClassIndex, methods: &[MethodIndex]) {
        let (class, mut receiver) = (self.types.of(class), Value::Unknown);
        for &method in methods {
            let declared = self.program.method(method);
            if declared.name == "<init>" {
                receiver = self.instantiate(class);
            }
            let result = self.call_with_unknowns(method, receiver);
            if declared.access.is_static() && !declared.descriptor.0.ends_with(b")V") {
                receiver = result;
            }
        }
    }

    fn call_with_unknowns(&mut self, method: MethodIndex, receiver: Value) -> Value {
        let declared = self.program.method(method);
        let mut arguments = vec![Value::Unknown; types::split_descriptor(declared.descriptor).0.len()];
        // Whoever has an object has initialized its class.
        self.use_class(method.class);
        if !declared.access.is_static() {
            arguments.insert(0, receiver);
        }
        self.enter(method, &arguments)
    }
}
