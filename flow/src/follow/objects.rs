//! Making objects, and asking what class they are of.

use std::rc::Rc;

use clinit_bytecode::{Lambda, Text};

use super::Interpreter;
use crate::{
    code::{Call, OBJECT, TypeId},
    memory::{Choice, Closure, Nature, Object, ObjectId, Value},
};

const STRING: Text<'static> = Text::new(b"java/lang/String");

impl<'p> Interpreter<'p> {
    pub(super) fn allocate(&mut self, class: Text<'p>, nature: Nature<'p>, is_ours: bool) -> ObjectId {
        self.heap.allocate(Object::new(self.types.named(class), nature, self.walk.path.region, is_ours))
    }

    /// What `new` does.
    pub(super) fn instantiate(&mut self, class: TypeId) -> Value {
        match self.types.class(class) {
            Some(class) => self.use_class(class),
            None => self.note_if_missing(class),
        }
        let object = Object::new(class, Nature::Plain, self.walk.path.region, self.types.is_ours(class));
        let object = self.heap.allocate(object);
        // A merged class's object is enlisted once it has its id.
        if self.walk.runs.is_none() && !self.is_merged(class) {
            self.enlist(object);
        }
        Value::One(object)
    }

    pub(super) fn container(&mut self, contents: Value) -> Value {
        let container = Value::One(self.allocate(OBJECT, Nature::Container, false));
        self.heap.add_element(container, contents);
        container
    }

    /// A literal, which is the same object everywhere.
    pub(super) fn string(&mut self, text: Text<'p>) -> Value {
        if let Some(&known) = self.links.strings.get(&text) {
            return Value::One(known);
        }
        let string = self.string_object(text.as_bytes());
        let object = self.heap.allocate_lasting(string);
        self.links.strings.insert(text, object);
        Value::One(object)
    }

    pub(super) fn string_object(&mut self, text: &[u8]) -> Object<'p> {
        let class = self.class_named_by(text);
        let is_ours = class.is_some_and(|class| self.types.is_ours(class));
        Object::new(self.types.named(STRING), Nature::String(text.into(), class), 0, is_ours)
    }

    fn class_named_by(&mut self, text: &[u8]) -> Option<TypeId> {
        let is_in_a_name =
            |byte: &u8| byte.is_ascii_alphanumeric() || b"._$".contains(byte) || !byte.is_ascii();
        text.iter().all(is_in_a_name).then_some(())?;
        let internal: Vec<_> = text.iter().map(|&byte| if byte == b'.' { b'/' } else { byte }).collect();
        Some(self.types.of(self.program.find(Text::new(&internal))?))
    }

    pub(super) fn class_object(&mut self, class: TypeId) -> Value {
        if let Some(&known) = self.links.class_objects.get(&class) {
            return Value::One(known);
        }
        let of_classes = self.types.named(Text::new(b"java/lang/Class"));
        let object = self.heap.allocate_lasting(Object::new(
            of_classes,
            Nature::Class(class),
            0,
            self.types.is_ours(class),
        ));
        self.links.class_objects.insert(class, object);
        Value::One(object)
    }

    /// What making a class that implements this interface does: it initializes those that have default methods.
    pub(super) fn implement(&mut self, interface: TypeId) {
        for &ancestor in self.types.ancestry(interface).types.iter().rev() {
            if let Some(class) =
                self.types.class(ancestor).filter(|&class| self.program.has_default_methods(class))
            {
                self.use_class(class);
            }
        }
    }

    pub(super) fn lambda(&mut self, lambda: &Lambda<'p>, call: Rc<Call<'p>>, captured: Vec<Value>) -> Value {
        let interface = self.types.named(lambda.interface);
        self.implement(interface);
        let is_ours =
            self.types.is_ours(call.class) || captured.iter().any(|&value| self.heap.is_ours(value));
        let nature = Nature::Lambda(Rc::new(Closure { name: lambda.name, call, captured }));
        let object = self.allocate(lambda.interface, nature, is_ours);
        self.enlist(object);
        Value::One(object)
    }

    /// `None` if that is not known.
    pub(super) fn is_instance(&mut self, object: ObjectId, of: TypeId) -> Option<bool> {
        match &self.heap[object].nature {
            Nature::Opaque | Nature::Proxy => None,
            nature if nature.is_modelled() => {
                let could_be = self.types.name(of).starts_with("java/") || !self.types.is_ours(of);
                (!could_be).then_some(false)
            }
            // `altMetafactory` can add interfaces, but only markers.
            Nature::Lambda(_) if self.types.name(of) == "java/io/Serializable" => None,
            _ => self.types.is_subtype(self.heap[object].class, of),
        }
    }

    /// What `change` makes of a value, and of each part of one that depends on a condition.
    pub(super) fn in_each_case(&mut self, value: Value, change: impl Fn(&mut Self, Value) -> Value) -> Value {
        let Some(Choice { need, usual, any }) = self.heap.choice(value) else { return change(self, value) };
        let (usual, any) = (change(self, usual), change(self, any));
        let any = self.heap.join(any, usual);
        self.heap.depends(Choice { need, usual, any })
    }

    /// What is left of a value after a cast.
    pub(super) fn narrow(&mut self, value: Value, to: TypeId) -> Value {
        self.in_each_case(value, |it, value| {
            let fitting: Vec<_> =
                it.heap.objects(value).filter(|&object| it.is_instance(object, to) != Some(false)).collect();
            match value {
                Value::One(_) | Value::Among { .. } if fitting.is_empty() => Value::Unknown,
                Value::Among { open, .. } => it.heap.among(fitting, open),
                _ => value,
            }
        })
    }

    pub(super) fn instance_of(&mut self, value: Value, class: TypeId) -> Value {
        self.in_each_case(value, |it, value| {
            let all_fail = |it: &mut Self| {
                it.heap.objects(value).all(|object| it.is_instance(object, class) == Some(false))
            };
            match value {
                Value::One(object) => {
                    it.is_instance(object, class).map_or(Value::Unknown, |is| Value::Int(is.into()))
                }
                Value::NULL => Value::Int(0),
                Value::Among { open: false, .. } if all_fail(it) => Value::Int(0),
                _ => Value::Unknown,
            }
        })
    }
}
