//! Classes that R8 has merged into one, whose methods branch on a field that says which of them an object is.

use std::rc::Rc;

use clinit_bytecode::{ClassIndex, FieldIndex, MethodIndex, Op, Program};
use foldhash::HashMap;

use super::{Interpreter, dispatch::EACH_OF_SEVERAL, guess::GUESSED};
use crate::{
    Gap, Need,
    code::{Signature, TypeId, assigned},
    limits,
    memory::Value,
};

pub(super) struct Merged {
    /// Its class id: a final `int`.
    field: FieldIndex,
    signature: Signature,
    /// Those that branch on it.
    methods: Vec<MethodIndex>,
}

#[derive(Default)]
pub(super) struct MergedClasses(HashMap<ClassIndex, Option<Rc<Merged>>>);

/// The field on which most of a class's methods branch, and those methods. A plain `if` counts only on a compiler's field.
fn class_id(program: &Program, class: ClassIndex) -> Option<(FieldIndex, Vec<MethodIndex>)> {
    let can_be_one = |&field: &FieldIndex| {
        let declared = program.field(field);
        declared.descriptor == "I" && declared.access.is_final() && !declared.access.is_static()
    };
    let mut candidates: Vec<_> =
        program.fields(class).filter(can_be_one).map(|field| (field, Vec::new())).collect();
    candidates.first()?;
    let own_name = program.class(class).name();
    for method in program.methods(class).filter(|&method| !program.method(method).access.is_static()) {
        let body = program.body(method);
        for (at, op) in body.ops.iter().enumerate() {
            let &Op::GetField { to, field: named, .. } = op else { continue };
            let is_own = named.class == own_name;
            let found =
                candidates.iter_mut().find(|(field, _)| is_own && program.field(*field).name == named.name);
            let Some((field, methods)) = found else { continue };
            let branches = |next: &Op<'_>| match *next {
                Op::Switch { value, .. } => value == to,
                Op::If { left, .. } => left == to && program.field(*field).access.is_synthetic(),
                _ => false,
            };
            let mut while_it_lasts = body.ops[at + 1..].iter().take_while(|next| assigned(next) != Some(to));
            if methods.last() != Some(&method) && while_it_lasts.any(branches) {
                methods.push(method);
            }
        }
    }
    candidates
        .into_iter()
        .rev()
        .filter(|(_, methods)| !methods.is_empty())
        .max_by_key(|(_, methods)| methods.len())
}

impl Interpreter<'_> {
    fn merged(&mut self, class: ClassIndex) -> Option<Rc<Merged>> {
        if self.is_platform(class) {
            return None;
        }
        let (program, types) = (self.program, &mut self.types);
        let find = || {
            let (field, methods) = class_id(program, class)?;
            let signature = types.signature(program.field(field).name, program.field(field).descriptor);
            Some(Rc::new(Merged { field, signature, methods }))
        };
        self.merged_classes.0.entry(class).or_insert_with(find).clone()
    }

    pub(super) fn is_class_id(&mut self, class: TypeId, signature: Signature) -> bool {
        let field = self.types.field(class, signature);
        field.is_some_and(|field| self.merged(field.class).is_some_and(|merged| merged.field == field))
    }

    /// Whether its objects, or those of a superclass, have a class id.
    pub(super) fn is_merged(&mut self, class: TypeId) -> bool {
        let ancestry = self.types.ancestry(class);
        ancestry
            .types
            .iter()
            .any(|&above| self.types.class(above).is_some_and(|above| self.merged(above).is_some()))
    }

    /// An object whose constructor was left out would not know what it is.
    pub(super) fn sets_a_class_id(&mut self, method: MethodIndex) -> bool {
        self.program.method(method).name == "<init>" && {
            let class = self.types.of(method.class);
            self.is_merged(class)
        }
    }

    pub(super) fn set_class_id(&mut self, of: Value, field: Signature, id: Value) {
        let Value::One(object) = of else { return };
        if let (Value::Int(id), None) = (id, self.heap[object].class_id(field)) {
            self.heap[object].class_ids = self.heap[object].class_ids.with((field, id));
        }
        self.enlist(object);
    }

    /// The id that all of a value's objects have.
    pub(super) fn class_id_of(&self, value: Value, field: Signature) -> Option<i32> {
        let mut ids = self.heap.objects(value).map(|object| self.heap[object].class_id(field));
        let first = ids.next()??;
        (!value.is_open() && ids.all(|id| id == Some(first))).then_some(first)
    }

    /// Follows a method that branches on a class id once for each id that its receiver can have. None if the call needs
    /// no such care.
    pub(super) fn enter_by_class_id(&mut self, method: MethodIndex, arguments: &[Value]) -> Option<Value> {
        let merged = self.merged(method.class).filter(|merged| merged.methods.contains(&method))?;
        let (&receiver, field) = (arguments.first()?, merged.signature);
        // A hazard must not hide behind an object that was never seen made, and only a compiler's ids are always constants.
        let can_guess = self.walk.runs.is_none() && self.program.field(merged.field).access.is_synthetic();
        let objects = self.heap.objects(receiver);
        let is_in_doubt =
            receiver.is_open() || objects.into_iter().any(|it| self.heap[it].class_id(field).is_none());
        if self.program.method(method).name == "<init>"
            || self.class_id_of(receiver, field).is_some()
            || (is_in_doubt && !can_guess)
        {
            return None;
        }
        let has_an_id = |it: &Self, object| it.heap[object].class_id(field).is_some();
        let mut objects: Vec<_> =
            self.heap.objects(receiver).filter(|&object| has_an_id(self, object)).collect();
        let share = if objects.is_empty() { GUESSED } else { EACH_OF_SEVERAL };
        if objects.is_empty() && can_guess {
            let class = self.types.of(method.class);
            objects.extend(self.made(class).iter().filter(|&&object| has_an_id(self, object)));
            if objects.len() > limits::CANDIDATES {
                self.note_gap(Gap::UnknownReceiver);
                objects.clear();
            }
        }
        let mut groups: Vec<Vec<_>> = Vec::new();
        for object in objects {
            let id = self.heap[object].class_id(field);
            match groups.iter_mut().find(|group| self.heap[group[0]].class_id(field) == id) {
                Some(group) => group.push(object),
                None => groups.push(vec![object]),
            }
        }
        let mut results = Vec::from_iter((is_in_doubt || groups.is_empty()).then_some(Value::Unknown));
        for group in groups {
            let receiver = self.heap.among(group, false);
            let arguments = [&[receiver], &arguments[1..]].concat();
            results.push(self.perhaps(share, Need::Branch, |it| it.enter(method, &arguments)));
        }
        Some(self.heap.join_all(&results))
    }
}
