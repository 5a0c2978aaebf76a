//! Making objects, and asking what class they are of.

use std::rc::Rc;

use super::{
    Monitor, Tracer,
    heap::{Closure, Nature, ObjectId, Value},
    routine::Call,
    types::{OBJECT, Signature, TypeId},
};
use crate::{Lambda, Text};

impl<'p> Tracer<'p> {
    pub(super) fn allocate(&mut self, class: Text<'p>, nature: Nature<'p>, is_ours: bool) -> ObjectId {
        self.heap.allocate(self.types.named(class), nature, self.walk.region, is_ours)
    }

    /// What `new` does.
    pub(super) fn instantiate(&mut self, class: TypeId) -> Value {
        match self.types.class(class) {
            Some(class) => self.use_class(class),
            None => self.note_if_missing(class),
        }
        let object = self.heap.allocate(class, Nature::Plain, self.walk.region, self.types.is_ours(class));
        self.enlist(object, None);
        Value::One(object)
    }

    pub(super) fn container(&mut self, contents: Value) -> Value {
        let container = Value::One(self.allocate(OBJECT, Nature::Container, false));
        self.heap.add_element(container, contents);
        container
    }

    pub(super) fn string(&mut self, text: Text<'p>) -> Value {
        if let Some(&known) = self.strings.get(&text) {
            return Value::One(known);
        }
        let class = self.class_named_by(text.0);
        let object = self.string_object(text, class);
        self.strings.insert(text, object);
        Value::One(object)
    }

    pub(super) fn class_named_by(&mut self, text: &[u8]) -> Option<TypeId> {
        let is_in_a_name =
            |byte: &u8| byte.is_ascii_alphanumeric() || b"._$".contains(byte) || !byte.is_ascii();
        text.iter().all(is_in_a_name).then_some(())?;
        let internal: Vec<_> = text.iter().map(|&byte| if byte == b'.' { b'/' } else { byte }).collect();
        Some(self.types.of(self.program.find(Text(&internal))?))
    }

    pub(super) fn string_object(&mut self, text: Text<'p>, class: Option<TypeId>) -> ObjectId {
        let is_ours = class.is_some_and(|class| self.types.is_ours(class));
        let object = self.allocate(Text(b"java/lang/String"), Nature::String(text, class), is_ours);
        self.heap[object].is_vague = true;
        object
    }

    pub(super) fn class_object(&mut self, class: TypeId) -> Value {
        if let Some(&known) = self.class_objects.get(&class) {
            return Value::One(known);
        }
        let object = self.allocate(Text(b"java/lang/Class"), Nature::Class(class), self.types.is_ours(class));
        self.heap[object].is_vague = true;
        self.class_objects.insert(class, object);
        Value::One(object)
    }

    pub(super) fn lambda(&mut self, lambda: &Lambda<'p>, call: Rc<Call<'p>>, captured: Vec<Value>) -> Value {
        let interface = self.types.named(lambda.interface);
        // The lambda's own class initializes the interfaces that have default methods.
        for &ancestor in self.types.ancestry(interface).types.iter().rev() {
            if let Some(class) =
                self.types.class(ancestor).filter(|&class| self.program.has_default_methods(class))
            {
                self.use_class(class);
            }
        }
        let is_ours =
            self.types.is_ours(call.class) || captured.iter().any(|&value| self.heap.is_ours(value));
        let target = (call.class, call.signature);
        let closure = Closure { name: lambda.name, call, captured };
        let object =
            self.heap.allocate(interface, Nature::Lambda(Rc::new(closure)), self.walk.region, is_ours);
        self.enlist(object, Some(target));
        Value::One(object)
    }

    /// Keeps a stand-in for the first object of each class and lambda, for calls on unknown objects.
    fn enlist(&mut self, object: ObjectId, lambda: Option<(TypeId, Signature)>) {
        let made = &self.heap[object];
        let class = made.class;
        if !self.instantiated.insert((class, lambda)) {
            return;
        }
        let stand_in = self.heap.allocate(class, made.nature.clone(), 0, made.is_ours);
        self.heap[stand_in].is_vague = true;
        for &ancestor in &self.types.ancestry(class).types {
            self.instances.entry(ancestor).or_default().push(stand_in);
        }
    }

    /// `None` if that is not known.
    pub(super) fn is_instance(&mut self, object: ObjectId, of: TypeId) -> Option<bool> {
        match self.heap[object].nature {
            Nature::Container | Nature::Services(_) | Nature::Member(..) => {
                let could_be = self.types.name(of).starts_with("java/") || !self.types.is_ours(of);
                (!could_be).then_some(false)
            }
            // `altMetafactory` can add interfaces, but only markers.
            Nature::Lambda(_) if self.types.name(of) == "java/io/Serializable" => None,
            _ => self.types.is_subtype(self.heap[object].class, of),
        }
    }

    /// What is left of a value after a cast.
    pub(super) fn narrow(&mut self, value: Value, to: TypeId) -> Value {
        let fitting: Vec<_> =
            self.heap.objects(value).filter(|&object| self.is_instance(object, to) != Some(false)).collect();
        match value {
            Value::One(_) | Value::Among { .. } if fitting.is_empty() => Value::Unknown,
            Value::Among { open, .. } => self.heap.among(fitting, open),
            _ => value,
        }
    }

    pub(super) fn instance_of(&mut self, value: Value, class: TypeId) -> Value {
        let all_fail = |tracer: &mut Self| {
            tracer.heap.objects(value).all(|object| tracer.is_instance(object, class) == Some(false))
        };
        match value {
            Value::One(object) => {
                self.is_instance(object, class).map_or(Value::Unknown, |is| Value::Int(is.into()))
            }
            Value::NULL => Value::Int(0),
            Value::Among { open: false, .. } if all_fail(self) => Value::Int(0),
            _ => Value::Unknown,
        }
    }

    /// The name of an object's monitor, if other threads can reach it.
    pub(super) fn monitor(&self, value: Value) -> Option<Monitor> {
        let Value::One(object) = value else { return None };
        match self.heap[object].nature {
            Nature::Class(class) => self.types.class(class).map(Monitor::Class),
            _ => self.holders.get(&object).copied().map(Monitor::Field),
        }
    }
}
