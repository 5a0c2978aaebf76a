//! What each initializer or entry point may do, whatever ran before it.

use std::rc::Rc;

use clinit_bytecode::{ClassIndex, FieldIndex, MethodIndex, Op, Program};
use foldhash::HashMap;

use crate::{Event, Gap, Index, Reachable, Scope, TraceId, Word, follow::Interpreter, limits};

/// Which runs of a program a trace stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Runs {
    /// Nothing is thrown, no property is set, and each static field has what its own initializer gave it.
    Usual,
    /// All of them. Handlers and unlikely code are followed, and what other code could change may have any value.
    Any,
}

/// Traces that depend on the program alone: not on the names or the order of its classes, nor on earlier questions.
/// Uses of classes that have no initializer, and no supertype with one, are left out.
pub struct Summaries<'p> {
    interpreter: Interpreter<'p>,
    initializers: HashMap<(ClassIndex, Runs), Rc<[Event]>>,
    entries: Entries,
}

#[derive(PartialEq, Eq, Hash)]
enum Entry {
    Calls(ClassIndex, Vec<MethodIndex>),
    OnStatic(FieldIndex, MethodIndex),
}

/// The latest traces of entries.
#[derive(Default)]
struct Entries {
    traces: HashMap<(Entry, Runs), Rc<[Event]>>,
    events: usize,
}

impl Entries {
    fn get(&mut self, entry: Entry, runs: Runs, follow: impl FnOnce() -> Rc<[Event]>) -> Rc<[Event]> {
        if self.events > limits::EVENTS_KEPT {
            *self = Self::default();
        }
        let counted = || {
            let events = follow();
            self.events += events.len();
            events
        };
        self.traces.entry((entry, runs)).or_insert_with(counted).clone()
    }
}

impl<'p> Summaries<'p> {
    /// It has followed nothing yet.
    pub fn new(program: &'p Program) -> Self {
        let (initializers, entries) = Default::default();
        Self { interpreter: Interpreter::new(program, Scope::default()), initializers, entries }
    }

    /// What a class's static initializer does. The JDK's own do nothing that leads back to the program.
    pub fn initializer(&mut self, class: ClassIndex, runs: Runs) -> Rc<[Event]> {
        let follow = || self.interpreter.initializer_alone(class, runs);
        self.initializers.entry((class, runs)).or_insert_with(follow).clone()
    }

    /// What calls of these methods of `class` by outside code do, with arguments that are not known. A constructor, or
    /// a static method that returns one, gives the object for the instance methods after it.
    pub fn calls(&mut self, class: ClassIndex, methods: &[MethodIndex], runs: Runs) -> Rc<[Event]> {
        let follow = || self.interpreter.follow_entry(runs, |it| it.call_from_outside(class, methods));
        self.entries.get(Entry::Calls(class, methods.into()), runs, follow)
    }

    /// The same for a call on the object in a static field.
    pub fn call_on_static(&mut self, field: FieldIndex, method: MethodIndex, runs: Runs) -> Rc<[Event]> {
        let follow = || self.interpreter.follow_entry(runs, |it| it.call_on_static(field, method));
        self.entries.get(Entry::OnStatic(field, method), runs, follow)
    }

    /// The same for `loadClass` on a class loader that this constructor has made.
    pub fn load_with(&mut self, constructor: MethodIndex, runs: Runs) -> Rc<[Event]> {
        self.interpreter.follow_entry(runs, |it| it.load_with(constructor))
    }

    /// What a task that some trace starts does.
    pub fn task(&mut self, task: TraceId) -> Rc<[Event]> {
        self.interpreter.with_shared_calls(self.interpreter.trace(task).events.clone())
    }

    /// The classes of the objects that a static field's initializer gives it.
    pub fn classes_in(&mut self, field: FieldIndex) -> Vec<ClassIndex> {
        self.interpreter.classes_in(field)
    }

    /// The class that an op initializes.
    pub fn initialized_by(&mut self, op: &Op<'p>) -> Option<ClassIndex> {
        self.interpreter.types.initialized_by(op)
    }

    /// Who names what in the inputs.
    pub fn index(&self) -> &Index {
        self.interpreter.index()
    }

    /// The methods that can run in a closed program which the runtime enters through these classes.
    pub fn reachable_from(&mut self, components: &[ClassIndex]) -> Reachable {
        Reachable::find(&mut self.interpreter.types, components)
    }

    /// Where the traces so far could not go on.
    pub fn gaps(&self) -> impl Iterator<Item = Gap<'p>> {
        self.interpreter.gaps.iter().copied()
    }

    /// The text of a condition's or a monitor's word.
    pub fn text(&self, word: Word) -> &str {
        self.interpreter.words.text(word)
    }
}
