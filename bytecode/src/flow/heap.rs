//! What is known of values, and of the objects that they point to.

use std::rc::Rc;

use foldhash::HashMap;

use super::{
    TraceId,
    routine::Call,
    types::{Signature, TypeId},
};
use crate::Text;

/// Joining stops adding objects to a value that has this many, since every op on it costs as much as they do.
const MOST_OBJECTS: usize = 16;
const CHUNK: usize = 1 << 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct ObjectId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Value {
    /// No value has come this way.
    Unset,
    Unknown,
    Int(i32),
    /// This object, and not null.
    One(ObjectId),
    /// One of a set of objects, or null. If `open`, perhaps an unknown one.
    Among {
        set: u32,
        open: bool,
    },
}

impl Value {
    pub const NULL: Self = Self::Int(0);

    /// Whether it may be an object that is not known.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Unknown | Self::Among { open: true, .. })
    }
}

#[derive(Clone)]
pub(super) enum Nature<'p> {
    Plain,
    /// An array, or a collection, iterator or stream that a model made. It has only `contents`.
    Container,
    /// A string, with its text if it is a constant, and the class that it names, if any.
    String(Text<'p>, Option<TypeId>),
    Class(TypeId),
    Lambda(Rc<Closure<'p>>),
    /// A reflected field, method or constructor of a class, by name, with the classes of its parameters.
    Member(TypeId, Text<'p>, Value),
    /// A `ServiceLoader`, or its iterator, that has not made its providers yet.
    Services(TypeId),
}

pub(super) struct Closure<'p> {
    pub name: Text<'p>,
    pub call: Rc<Call<'p>>,
    pub captured: Vec<Value>,
}

pub(super) struct Object<'p> {
    pub class: TypeId,
    pub nature: Nature<'p>,
    /// The stretch of code that made it. A store within that stretch is sure to happen, and replaces the old value.
    pub region: u32,
    /// Code that was not followed may have set its fields.
    pub is_vague: bool,
    /// It is of a class outside the JDK, or has been given such an object.
    pub is_ours: bool,
    /// A parallel stream.
    pub is_parallel: bool,
    /// The elements of an array or collection, keys among them.
    pub contents: Value,
    fields: Vec<(Signature, Value)>,
}

impl Object<'_> {
    /// The first constant that was stored in it, which is where a merged class keeps what it stands for.
    pub fn first_number(&self) -> Option<i32> {
        self.fields
            .iter()
            .find_map(|field| if let Value::Int(number) = field.1 { Some(number) } else { None })
    }
}

#[derive(Default)]
pub(super) struct Heap<'p> {
    /// In chunks, so that growing never holds two copies of millions.
    objects: Vec<Vec<Object<'p>>>,
    sets: Vec<Rc<[ObjectId]>>,
    set_numbers: HashMap<Rc<[ObjectId]>, u32>,
    /// For a thread, pool or future: what it has begun to run.
    pub tasks: HashMap<ObjectId, Vec<TraceId>>,
}

impl<'p> std::ops::Index<ObjectId> for Heap<'p> {
    type Output = Object<'p>;

    fn index(&self, id: ObjectId) -> &Object<'p> {
        &self.objects[id.0 as usize / CHUNK][id.0 as usize % CHUNK]
    }
}

impl<'p> std::ops::IndexMut<ObjectId> for Heap<'p> {
    fn index_mut(&mut self, id: ObjectId) -> &mut Object<'p> {
        &mut self.objects[id.0 as usize / CHUNK][id.0 as usize % CHUNK]
    }
}

/// The known objects of a value. It borrows nothing, so the heap can change meanwhile.
pub(super) enum Objects {
    Single(Option<ObjectId>),
    Set(Rc<[ObjectId]>, usize),
}

impl Iterator for Objects {
    type Item = ObjectId;

    fn next(&mut self) -> Option<ObjectId> {
        match self {
            Self::Single(object) => object.take(),
            Self::Set(set, at) => set.get(std::mem::replace(at, *at + 1)).copied(),
        }
    }
}

impl<'p> Heap<'p> {
    pub fn allocate(&mut self, class: TypeId, nature: Nature<'p>, region: u32, is_ours: bool) -> ObjectId {
        if self.objects.last().is_none_or(|chunk| chunk.len() == CHUNK) {
            self.objects.push(Vec::with_capacity(CHUNK));
        }
        let last = self.objects.len() - 1;
        self.objects[last].push(Object {
            class,
            nature,
            region,
            is_vague: false,
            is_ours,
            is_parallel: false,
            contents: Value::Unset,
            fields: Vec::new(),
        });
        ObjectId((last * CHUNK + self.objects[last].len() - 1) as u32)
    }

    pub fn objects(&self, value: Value) -> Objects {
        match value {
            Value::One(object) => Objects::Single(Some(object)),
            Value::Among { set, .. } => Objects::Set(self.sets[set as usize].clone(), 0),
            _ => Objects::Single(None),
        }
    }

    pub fn is_ours(&self, value: Value) -> bool {
        self.objects(value).any(|object| self[object].is_ours)
    }

    /// The value that is one of these objects, or null.
    pub fn among(&mut self, mut objects: Vec<ObjectId>, open: bool) -> Value {
        if objects.is_empty() {
            return if open { Value::Unknown } else { Value::Unset };
        }
        objects.sort_unstable();
        objects.dedup();
        let set = self.set_numbers.get(&*objects).copied().unwrap_or_else(|| {
            let (set, number) = (Rc::<[_]>::from(objects), self.sets.len() as u32);
            self.sets.push(set.clone());
            self.set_numbers.insert(set, number);
            number
        });
        Value::Among { set, open }
    }

    /// A value that may be either.
    #[inline]
    pub fn join(&mut self, a: Value, b: Value) -> Value {
        use Value::{Among, Int, Unknown, Unset};
        match (a, b) {
            _ if a == b => a,
            (Unset, other) | (other, Unset) => other,
            (Unknown | Int(_), Unknown | Int(_)) => Unknown,
            (Among { set, open }, other @ (Unknown | Int(_)))
            | (other @ (Unknown | Int(_)), Among { set, open }) => {
                Among { set, open: open || other == Unknown }
            }
            _ => self.join_all(&[a, b]),
        }
    }

    /// The join of what `read` gives for each object of `value`.
    pub fn gather(&mut self, value: Value, mut read: impl FnMut(&Object<'p>) -> Value) -> Value {
        match value {
            Value::One(object) => read(&self[object]),
            Value::Among { open, .. } => {
                let parts = self.objects(value).map(|object| read(&self[object]));
                let parts: Vec<_> = parts.chain(open.then_some(Value::Unknown)).collect();
                self.join_all(&parts)
            }
            Value::Unknown => Value::Unknown,
            Value::Unset | Value::Int(_) => Value::Unset,
        }
    }

    pub fn join_all(&mut self, values: &[Value]) -> Value {
        let (mut objects, mut open) = (Vec::new(), values.iter().any(|value| value.is_open()));
        for &value in values {
            let room = objects.is_empty();
            for object in self.objects(value) {
                // A larger set that a model has made stays whole.
                if room || (objects.len() < MOST_OBJECTS && !objects.contains(&object)) {
                    objects.push(object);
                } else if objects.len() >= MOST_OBJECTS && !objects[..MOST_OBJECTS].contains(&object) {
                    open = true;
                    break;
                }
            }
        }
        match objects[..] {
            [] => values.iter().fold(Value::Unset, |all, &value| self.join(all, value)),
            [only] if values.iter().all(|&value| [Value::One(only), Value::Unset].contains(&value)) => {
                Value::One(only)
            }
            _ => self.among(objects, open),
        }
    }

    /// As [`Self::join_all`], however many objects that makes.
    pub fn unite(&mut self, values: &[Value]) -> Value {
        let objects: Vec<_> = values.iter().flat_map(|&value| self.objects(value)).collect();
        if objects.len() <= MOST_OBJECTS {
            return self.join_all(values);
        }
        self.among(objects, values.iter().any(|value| value.is_open()))
    }

    pub fn field(&mut self, of: Value, field: Signature) -> Value {
        self.gather(of, |object| match object.fields.iter().find(|(name, _)| *name == field) {
            Some(&(_, Value::Int(_))) | None if object.is_vague => Value::Unknown,
            Some(&(_, value)) => value,
            None => Value::NULL,
        })
    }

    pub fn set_field(&mut self, of: Value, field: Signature, value: Value, region: u32) {
        let is_ours = self.is_ours(value);
        for id in self.objects(of) {
            let is_sure = of == Value::One(id) && self[id].region == region;
            let old = if is_sure { Value::Unset } else { self.field(Value::One(id), field) };
            let (new, object) = (self.join(old, value), &mut self[id]);
            object.is_ours |= is_ours;
            match object.fields.iter_mut().find(|(name, _)| *name == field) {
                Some(slot) => slot.1 = new,
                None => object.fields.push((field, new)),
            }
        }
    }

    /// An element of a container. It may be null, even if only one object was ever put in.
    pub fn element(&mut self, of: Value) -> Value {
        let contents = self.gather(of, |object| match object.contents {
            Value::Unset | Value::Int(_) => Value::Unknown,
            contents => contents,
        });
        if contents == Value::Unset { contents } else { self.join(contents, Value::NULL) }
    }

    pub fn add_element(&mut self, to: Value, element: Value) {
        let is_ours = self.is_ours(element);
        for id in self.objects(to) {
            let old = self[id].contents;
            let is_full = matches!(old, Value::Among { set, open: true } if self.sets[set as usize].len() >= MOST_OBJECTS);
            self[id].contents = if is_full { old } else { self.join(old, element) };
            self[id].is_ours |= is_ours;
        }
    }
}
