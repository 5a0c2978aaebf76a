//! Initializing classes, and the fields that more than one trace can see.

use std::rc::Rc;

use clinit_bytecode::{ClassIndex, FieldIndex, MemberRef, MethodIndex, Role, Text};
use foldhash::HashMap;

use super::{Interpreter, Purpose, Walk};
use crate::{
    Effect, Event, Need, Root, Runs, TraceId,
    code::{OBJECT, ReadUse, Signature, can_be_filled},
    memory::{Nature, Object, ObjectId, Settling, Value},
};

#[derive(Default)]
pub(super) struct Statics {
    /// In a startup, the classes whose initialization has begun.
    begun: HashMap<ClassIndex, Initialization>,
    usual: Settled,
    any: Settled,
    /// `System.out` and `System.err`.
    streams: HashMap<FieldIndex, ObjectId>,
}

#[derive(Clone, Copy)]
enum Initialization {
    /// Under way, or out of scope: a field that has no value yet may have any.
    Unsettled,
    Done(Option<TraceId>),
}

/// What the initializers that were followed alone have left.
#[derive(Default)]
pub(super) struct Settled {
    pub order: Settling<ClassIndex>,
    pub values: HashMap<FieldIndex, Value>,
    /// Those that are final, and have not been asked for yet.
    pub traces: HashMap<ClassIndex, Rc<[Event]>>,
}

impl Statics {
    pub fn of(&mut self, runs: Runs) -> &mut Settled {
        match runs {
            Runs::Usual => &mut self.usual,
            Runs::Any => &mut self.any,
        }
    }
}

impl<'p> Interpreter<'p> {
    pub(super) fn use_class(&mut self, class: ClassIndex) {
        let is_out_of_scope = !self.scope.follows_platform && self.is_platform(class);
        if self.walk.initializing == Some(class) || is_out_of_scope || self.is_unlikely() {
            return;
        }
        if self.walk.runs.is_none() {
            self.note(Effect::Use(class));
            self.initialize_in_order(class);
        } else if self.types.runs_an_initializer(class) {
            self.note(Effect::Use(class));
            self.walk.has_used_a_class = true;
        }
    }

    /// Traces the initializers of a class and its superclasses in a startup, so that their fields have values. Which
    /// thread would run them, and in what order, is for the protocol to say.
    pub fn initialize_in_order(&mut self, class: ClassIndex) -> Option<TraceId> {
        if !self.statics.begun.contains_key(&class) {
            let (program, mut seen) = (self.program, foldhash::HashSet::default());
            let is_due = |&class: &ClassIndex| !self.statics.begun.contains_key(&class) && seen.insert(class);
            let lineage = std::iter::successors(Some(class), |&below| program.superclass(below));
            let lineage: Vec<_> = lineage.take_while(is_due).collect();
            lineage.into_iter().rev().for_each(|class| self.trace_in_order(class));
        }
        if let Initialization::Done(trace) = self.statics.begun[&class] { trace } else { None }
    }

    fn trace_in_order(&mut self, class: ClassIndex) {
        // A superclass's initializer may have got here first.
        if self.statics.begun.contains_key(&class) {
            return;
        }
        self.statics.begun.insert(class, Initialization::Unsettled);
        if self.scope.follows_platform || !self.is_platform(class) {
            let method = self.program.initializer(class);
            let trace = method.map(|method| {
                self.record(Walk::of_initializer(class, None), |it| it.run_initializer(method))
            });
            self.statics.begun.insert(class, Initialization::Done(trace));
        }
    }

    pub(super) fn run_initializer(&mut self, method: MethodIndex) {
        let routine = self.links.routine(self.program, method);
        self.run(method, &routine, &[]);
    }

    pub(super) fn read_static(&mut self, field: FieldIndex) -> Value {
        self.use_class(field.class);
        if let Some(known) = self.of_the_platform(field) {
            return known;
        }
        let (declared, is_own) = (self.program.field(field), self.walk.initializing == Some(field.class));
        let (value, is_settled) = self.stored_in(field);
        let value = match value {
            // A later pass of the loop may find it changed.
            Some(Value::Int(_)) | None
                if self.walk.path.is_in_loop
                    && !declared.access.is_final()
                    && self.may_change_in_a_loop(field) =>
            {
                Value::Unknown
            }
            // The JVM sets some of the JDK's fields itself.
            Some(Value::NULL) | None
                if self.program.class(field.class).name().starts_with("java/lang/System") =>
            {
                Value::Unknown
            }
            Some(Value::Int(_)) if !is_settled => Value::Unknown,
            Some(value) => value,
            None if !is_settled || self.is_platform(field.class) || declared.has_constant => Value::Unknown,
            None if is_own || !self.walk.is_broad => Value::NULL,
            None => Value::Unknown,
        };
        match self.walk.is_of_any_run() && (!is_own || self.walk.has_used_a_class) {
            true => self.as_others_may_leave_it(field, value),
            false => value,
        }
    }

    /// The few of the JDK's fields that matter to a hazard: two constants, and two locks that every program shares.
    fn of_the_platform(&mut self, field: FieldIndex) -> Option<Value> {
        (self.walk.runs.is_some() && self.is_platform(field.class)).then_some(())?;
        match (self.program.class(field.class).name().as_bytes(), self.program.field(field).name.as_bytes()) {
            (b"java/lang/Boolean", name @ (b"TRUE" | b"FALSE")) => {
                Some(self.boxed(Value::Int((name == b"TRUE").into())))
            }
            (b"java/lang/System", b"out" | b"err") => {
                let stream = *self.statics.streams.entry(field).or_insert_with(|| {
                    let class = self.types.named(Text::new(b"java/io/PrintStream"));
                    self.heap.allocate_named(
                        Object::new(class, Nature::Opaque, 0, false),
                        Root::Field(field).into(),
                    )
                });
                Some(self.heap.among(vec![stream], true))
            }
            _ => None,
        }
    }

    /// The object of a field that is set on first use, as other threads will find it.
    pub(super) fn once_set(&mut self, field: FieldIndex, class: ClassIndex) -> Value {
        let (value, class) = (self.read_static(field), self.types.of(class));
        if self.heap.usual(value) != Value::NULL || self.program.field(field).access.is_final() {
            return value;
        }
        let object = Value::One(
            self.heap.allocate(Object { is_vague: true, ..Object::new(class, Nature::Plain, 0, true) }),
        );
        self.heap.own.statics.insert(field, object);
        object
    }

    fn may_change_in_a_loop(&self, field: FieldIndex) -> bool {
        let (Some(here), Some(_)) = (self.walk.recorder.here(), self.walk.runs) else { return true };
        self.walk.initializing == Some(field.class) || self.index().changing(field).contains(&here.method)
    }

    /// The field's value if it has one, and whether having none means that it is null or zero.
    fn stored_in(&mut self, field: FieldIndex) -> (Option<Value>, bool) {
        let own = self.heap.own.statics.get(&field).copied();
        match self.walk.runs {
            _ if self.walk.initializing == Some(field.class) => (own, true),
            None => (own, matches!(self.statics.begun.get(&field.class), Some(Initialization::Done(_)))),
            Some(_) if own.is_some() => (own, true),
            Some(_)
                if self.is_platform(field.class)
                    || self.is_unlikely()
                    || self.walk.purpose == Purpose::Measure =>
            {
                (None, false)
            }
            // Waiting for a value that is not followed would only make more traces blind.
            Some(_) if ["J", "F", "D"].iter().any(|&kind| self.program.field(field).descriptor == kind) => {
                (None, false)
            }
            Some(runs) => match self.settle(field.class, runs) {
                true => (self.statics.of(runs).values.get(&field).copied(), true),
                false => (None, false),
            },
        }
    }

    /// What a shared field may hold once any other code has run: the program's, or for a visible field its user's.
    fn as_others_may_leave_it(&mut self, field: FieldIndex, value: Value) -> Value {
        let (declared, role) = (self.program.field(field), self.program.source(field.class).role);
        // Kotlin's lazy values only ever clear their function.
        let owner = self.program.class(field.class).name();
        if role == Role::Platform || (owner.starts_with("kotlin/") && owner.as_bytes().ends_with(b"LazyImpl"))
        {
            return value;
        }
        // Only the inputs are indexed.
        let is_exposed = declared.access.is_public() || declared.access.is_protected() || role != Role::Input;
        if can_be_filled(declared.descriptor)
            && (is_exposed && !declared.descriptor.starts_with("[") || self.index().is_filled(field))
        {
            for object in self.heap.objects(value) {
                let contents = self.heap[object].contents;
                if self.heap.choice(contents).is_none_or(|choice| !choice.any.is_open()) {
                    self.heap[object].contents = self.heap.unless(Need::Changed(field), contents);
                }
            }
        }
        match !declared.access.is_final() && (is_exposed || self.index().is_written(field)) {
            true => self.heap.unless(Need::Changed(field), value),
            false => value,
        }
    }

    pub(super) fn read_field(&mut self, of: Value, named: MemberRef<'p>, signature: Signature) -> Value {
        let value = self.heap.field(of, signature);
        if !self.takes_every_path() {
            return value;
        }
        let is_shared = self.heap.objects(of).any(|object| object.is_lasting());
        let may_be_stale = self.walk.path.is_in_loop && matches!(value, Value::Int(_));
        let class = (is_shared || may_be_stale).then(|| self.types.named(named.class));
        match class.and_then(|class| self.types.field(class, signature)) {
            Some(field) if is_shared => self.as_others_may_leave_it(field, value),
            Some(field) if self.index().is_written(field) => Value::Unknown,
            _ => value,
        }
    }

    /// An initializer that reads a variable of its own class first is counting on its zero, unless that would throw.
    pub(super) fn note_if_early(&mut self, field: FieldIndex, usage: impl FnOnce() -> ReadUse) {
        let (declared, is_own) = (self.program.field(field), self.walk.initializing == Some(field.class));
        let may_be_unset = self.walk.runs.is_some()
            && (self.walk.initializing.is_some() || self.walk.purpose == Purpose::SharedCall)
            && !declared.has_constant
            && !self.is_platform(field.class)
            && self.program.initializer(field.class).is_some()
            && !self.heap.own.statics.contains_key(&field);
        let Some(here) = self.walk.recorder.here().filter(|_| may_be_unset) else { return };
        match Some(usage()).filter(|_| !self.walk.tested.contains(&(here.method, field))) {
            Some(ReadUse::Test) => _ = self.walk.tested.insert((here.method, field)),
            Some(ReadUse::Dereference) => self.note(Effect::Dereference(field)),
            Some(ReadUse::Other) if !is_own || declared.access.is_final() => self.note(Effect::Read(field)),
            _ => {}
        }
    }

    pub(super) fn write_static(&mut self, field: FieldIndex, value: Value) {
        self.use_class(field.class);
        let (declared, is_own) = (self.program.field(field), self.walk.initializing == Some(field.class));
        // Null sets nothing, unless it is what an early read has just found.
        let follows_a_read =
            matches!(self.walk.recorder.events.last().map(|event| event.effect), Some(Effect::Read(_)));
        if is_own && self.walk.runs.is_some() && (value != Value::NULL || follows_a_read) {
            self.note(Effect::Write(field));
        }
        let may_be_a_lock = self.walk.runs.is_some() && declared.descriptor.starts_with("L");
        let value = match value {
            Value::Unknown if may_be_a_lock => {
                let object = self.allocate(OBJECT, Nature::Opaque, false);
                self.heap.among(vec![object], true)
            }
            _ => value,
        };
        let [sure, perhaps] = self.as_stored(value);
        let new = match is_own && self.walk.path.region == self.walk.first_region {
            true => sure,
            false => {
                let unset = if is_own && declared.access.is_final() { Value::Unset } else { Value::NULL };
                let old = self.stored_in(field).0.unwrap_or(unset);
                self.heap.join(old, perhaps)
            }
        };
        self.heap.own.statics.insert(field, new);
    }

    /// A value as memory keeps it: where the store is sure, and where it may not happen. Every thread can read it
    /// there, so it no longer tells which one has won a flag.
    pub(super) fn as_stored(&mut self, value: Value) -> [Value; 2] {
        let is_claim = self.heap.choice(value).is_some_and(|choice| !choice.need.is_unusual());
        let value = if is_claim { self.heap.plain(value) } else { value };
        let need = self.walk.path.guard.last_named().filter(|need| need.is_unusual());
        [value, need.map_or(value, |need| self.heap.only_if(need, value))]
    }

    pub(super) fn add_element(&mut self, to: Value, element: Value) {
        let [sure, perhaps] = self.as_stored(element);
        let is_sure = matches!(to, Value::One(object) if self.heap[object].region == self.walk.path.region);
        self.heap.add_element(to, if is_sure { sure } else { perhaps });
    }
}
