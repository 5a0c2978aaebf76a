//! Initializing classes, and their static fields.

use super::{Effect, TraceId, Tracer, heap::Value, walk::Walk};
use crate::{ClassIndex, FieldIndex};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Initialization {
    NotBegun,
    /// Under way, or out of scope: a field that has no value yet may have any.
    Unsettled,
    Done(Option<TraceId>),
}

impl Initialization {
    pub fn trace(self) -> Option<TraceId> {
        if let Self::Done(trace) = self { trace } else { None }
    }
}

impl Tracer<'_> {
    pub(super) fn use_class(&mut self, class: ClassIndex) {
        let is_out_of_scope = !self.scope.follows_platform && self.is_platform(class);
        if self.walk.initializing != Some(class) && !is_out_of_scope && !self.is_unlikely() {
            self.walk.note(Effect::Use(class));
            self.initialize(class);
        }
    }

    /// Traces the initializers of a class and its superclasses, so that their fields have values. Which thread would
    /// run them, and in what order, is for the protocol to say.
    pub(super) fn initialize(&mut self, class: ClassIndex) {
        if self.initializations[class.index()] != Initialization::NotBegun {
            return;
        }
        let (program, mut seen) = (self.program, foldhash::HashSet::default());
        let is_due = |&class: &ClassIndex| {
            self.initializations[class.index()] == Initialization::NotBegun && seen.insert(class)
        };
        let lineage: Vec<_> = std::iter::successors(Some(class), |&below| program.superclass(below))
            .take_while(is_due)
            .collect();
        lineage.into_iter().rev().for_each(|class| self.trace_initializer(class));
    }

    fn trace_initializer(&mut self, class: ClassIndex) {
        // A superclass's initializer may have got here first.
        if self.initializations[class.index()] != Initialization::NotBegun {
            return;
        }
        self.initializations[class.index()] = Initialization::Unsettled;
        if !self.scope.follows_platform && self.is_platform(class) {
            return;
        }
        let trace = self
            .program
            .initializer(class)
            .map(|method| self.record(Walk::of_initializer(class), |tracer| _ = tracer.run(method, &[])));
        self.initializations[class.index()] = Initialization::Done(trace);
    }

    pub(super) fn read_static(&mut self, field: FieldIndex) -> Value {
        self.use_class(field.class);
        let is_own = self.walk.initializing == Some(field.class);
        let is_settled =
            is_own || matches!(self.initializations[field.class.index()], Initialization::Done(_));
        match self.statics.get(&field) {
            // A later pass of the loop may find it changed.
            Some(Value::Int(_)) | None
                if self.walk.is_in_loop && !self.program.field(field).access.is_final() =>
            {
                Value::Unknown
            }
            // The JVM sets some of the JDK's fields itself.
            Some(&Value::NULL) | None
                if self.program.class(field.class).name().starts_with("java/lang/System") =>
            {
                Value::Unknown
            }
            Some(&Value::Int(_)) if !is_settled => Value::Unknown,
            Some(&value) => value,
            None if !is_settled
                || self.is_platform(field.class)
                || self.program.field(field).has_constant =>
            {
                Value::Unknown
            }
            None if is_own || !self.walk.is_broad => Value::NULL,
            None => Value::Unknown,
        }
    }

    /// Whether reading it now could come before its initializer sets it. An initializer that reads a variable of its
    /// own class first is counting on its zero.
    pub(super) fn may_be_unset(&self, field: FieldIndex) -> bool {
        match self.walk.initializing == Some(field.class) {
            _ if self.program.field(field).has_constant => false,
            true => !self.statics.contains_key(&field) && self.program.field(field).access.is_final(),
            false => self.walk.initializing.is_some() && !self.is_platform(field.class),
        }
    }

    pub(super) fn write_static(&mut self, field: FieldIndex, value: Value) {
        self.use_class(field.class);
        let is_own = self.walk.initializing == Some(field.class);
        // Null sets nothing, unless it is what an early read has just found.
        let follows_a_read =
            matches!(self.walk.trace.events.last().map(|event| event.effect), Some(Effect::Read(_)));
        if is_own && (value != Value::NULL || follows_a_read) {
            self.walk.note(Effect::Write(field));
        }
        let is_sure = is_own && self.walk.region == self.walk.first_region;
        let unset =
            if is_own && self.program.field(field).access.is_final() { Value::Unset } else { Value::NULL };
        let old = if is_sure { Value::Unset } else { self.statics.get(&field).copied().unwrap_or(unset) };
        let new = self.heap.join(old, value);
        self.statics.insert(field, new);
        if let Value::One(object) = value {
            self.holders.entry(object).or_insert(field);
        }
    }
}
