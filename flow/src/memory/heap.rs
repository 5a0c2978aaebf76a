//! Where objects are kept. Each trace that is followed alone has a workspace, which no other trace sees.

use std::rc::Rc;

use clinit_bytecode::FieldIndex;
use foldhash::HashMap;
use indexmap::IndexMap;

use super::{Choice, Object, ObjectId, Value};
use crate::{Monitor, code::Signature};

const CHUNK: usize = 1 << 12;
/// Set in the number of an object, set or choice that outlasts the workspaces.
const LASTING: u32 = 1 << 31;

#[derive(Default)]
pub(super) struct Arena<'p> {
    /// In chunks, so that growing never holds two copies of millions.
    objects: Vec<Vec<Object<'p>>>,
    /// Each in the order in which its objects came, since their numbers depend on what was followed before.
    sets: Vec<Rc<[ObjectId]>>,
    set_numbers: HashMap<Rc<[ObjectId]>, u32>,
    choices: Vec<Choice>,
}

impl<'p> Arena<'p> {
    fn add_object(&mut self, object: Object<'p>) -> u32 {
        if self.objects.last().is_none_or(|chunk| chunk.len() == CHUNK) {
            self.objects.push(Vec::new());
        }
        let last = self.objects.len() - 1;
        self.objects[last].push(object);
        (last * CHUNK + self.objects[last].len() - 1) as u32
    }

    fn object(&self, number: u32) -> &Object<'p> {
        &self.objects[number as usize / CHUNK][number as usize % CHUNK]
    }

    fn object_mut(&mut self, number: u32) -> &mut Object<'p> {
        &mut self.objects[number as usize / CHUNK][number as usize % CHUNK]
    }

    fn add_set(&mut self, objects: Vec<ObjectId>) -> u32 {
        self.set_numbers.get(&*objects).copied().unwrap_or_else(|| {
            let (set, number) = (Rc::<[_]>::from(objects), self.sets.len() as u32);
            self.sets.push(set.clone());
            self.set_numbers.insert(set, number);
            number
        })
    }

    fn add_choice(&mut self, choice: Choice) -> u32 {
        self.choices.push(choice);
        self.choices.len() as u32 - 1
    }
}

/// All that one trace and its tasks have made or changed.
#[derive(Default)]
pub(crate) struct Workspace<'p> {
    arena: Arena<'p>,
    /// Its own versions of lasting objects.
    copies: HashMap<ObjectId, Object<'p>>,
    /// The static fields that it has set, in that order.
    pub statics: IndexMap<FieldIndex, Value, foldhash::fast::RandomState>,
    /// The text of each string builder so far, while that is known.
    pub builders: HashMap<ObjectId, Vec<u8>>,
    /// The keys of the system properties that it has set.
    pub set_properties: Vec<Value>,
    /// A full value still takes an object of a class that it lacks.
    pub keeps_every_kind: bool,
    /// Even so, a value has had to leave one out.
    pub has_overflowed: bool,
}

#[derive(Default)]
pub(crate) struct Heap<'p> {
    /// Constants, and what initializers have left in their static fields.
    lasting: Arena<'p>,
    pub(super) names: HashMap<ObjectId, Monitor>,
    pub own: Workspace<'p>,
    regions: u32,
}

impl Workspace<'_> {
    pub fn new(keeps_every_kind: bool) -> Self {
        Self { keeps_every_kind, ..Self::default() }
    }
}

impl ObjectId {
    /// Whether it was there before this trace began.
    pub fn is_lasting(self) -> bool {
        self.0 & LASTING != 0
    }
}

impl<'p> std::ops::Index<ObjectId> for Heap<'p> {
    type Output = Object<'p>;

    #[inline]
    fn index(&self, id: ObjectId) -> &Object<'p> {
        match id.is_lasting() {
            true => self.own.copies.get(&id).unwrap_or_else(|| self.lasting.object(id.0 & !LASTING)),
            false => self.own.arena.object(id.0),
        }
    }
}

impl<'p> std::ops::IndexMut<ObjectId> for Heap<'p> {
    fn index_mut(&mut self, id: ObjectId) -> &mut Object<'p> {
        match id.is_lasting() {
            true => self.own.copies.entry(id).or_insert_with(|| self.lasting.object(id.0 & !LASTING).clone()),
            false => self.own.arena.object_mut(id.0),
        }
    }
}

/// The known objects of a value. It borrows nothing, so the heap can change meanwhile.
pub(crate) enum Objects {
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
    /// A number for a stretch of code. Zero is for objects that no store is sure to reach.
    pub fn fresh_region(&mut self) -> u32 {
        self.regions = self.regions.checked_add(1).unwrap_or(1);
        self.regions
    }

    pub fn allocate(&mut self, object: Object<'p>) -> ObjectId {
        ObjectId(self.own.arena.add_object(object))
    }

    pub fn allocate_lasting(&mut self, object: Object<'p>) -> ObjectId {
        ObjectId(self.lasting.add_object(object) | LASTING)
    }

    pub fn allocate_named(&mut self, object: Object<'p>, name: Monitor) -> ObjectId {
        let id = self.allocate_lasting(object);
        self.names.insert(id, name);
        id
    }

    pub(super) fn lasting_mut(&mut self, id: ObjectId) -> &mut Object<'p> {
        self.lasting.object_mut(id.0 & !LASTING)
    }

    fn arena(&self, number: u32) -> (&Arena<'p>, usize) {
        (if number & LASTING == 0 { &self.own.arena } else { &self.lasting }, (number & !LASTING) as usize)
    }

    pub fn objects(&self, value: Value) -> Objects {
        match self.plain(value) {
            Value::One(object) => Objects::Single(Some(object)),
            Value::Among { set, .. } => {
                let (arena, number) = self.arena(set);
                Objects::Set(arena.sets[number].clone(), 0)
            }
            _ => Objects::Single(None),
        }
    }

    /// The object of a value that knows of just one.
    pub fn only(&self, value: Value) -> Option<ObjectId> {
        let mut objects = self.objects(value);
        objects.next().filter(|_| objects.next().is_none())
    }

    pub fn is_known(&self, value: Value) -> bool {
        self.objects(value).any(|object| !matches!(self[object].nature, super::Nature::Opaque))
    }

    pub fn is_ours(&self, value: Value) -> bool {
        self.objects(value).any(|object| self[object].is_ours)
    }

    pub fn choice(&self, value: Value) -> Option<Choice> {
        let Value::Depends { choice, .. } = value else { return None };
        let (arena, number) = self.arena(choice);
        Some(arena.choices[number])
    }

    /// All that a value can be, whatever it depends on.
    #[inline]
    pub fn plain(&self, value: Value) -> Value {
        self.choice(value).map_or(value, |choice| choice.any)
    }

    /// What it is unless a condition is met.
    pub fn usual(&self, value: Value) -> Value {
        self.choice(value).map_or(value, |choice| choice.usual)
    }

    pub fn depends(&mut self, choice: Choice) -> Value {
        Value::Depends { choice: self.own.arena.add_choice(choice), open: choice.any.is_open() }
    }

    pub(super) fn depends_lasting(&mut self, choice: Choice) -> Value {
        Value::Depends { choice: self.lasting.add_choice(choice) | LASTING, open: choice.any.is_open() }
    }

    /// The value that is one of these distinct objects, or null.
    pub fn among(&mut self, objects: Vec<ObjectId>, open: bool) -> Value {
        match objects.is_empty() {
            true if open => Value::Unknown,
            true => Value::Unset,
            false => Value::Among { set: self.own.arena.add_set(objects), open },
        }
    }

    pub(super) fn among_lasting(&mut self, objects: Vec<ObjectId>, open: bool) -> Value {
        Value::Among { set: self.lasting.add_set(objects) | LASTING, open }
    }

    /// The join of what `read` gives for each object of `value`.
    pub fn gather(&mut self, value: Value, read: impl Fn(&Object<'p>) -> Value + Copy) -> Value {
        if let Some(Choice { need, usual, any }) = self.choice(value) {
            let (usual, any) = (self.gather(usual, read), self.gather(any, read));
            let unusual = self.only_if(need, any);
            return self.join(usual, unusual);
        }
        match value {
            Value::One(object) => read(&self[object]),
            Value::Among { open, .. } => {
                let parts = self.objects(value).map(|object| read(&self[object]));
                let parts: Vec<_> = parts.chain(open.then_some(Value::Unknown)).collect();
                self.join_all(&parts)
            }
            Value::Unknown => Value::Unknown,
            _ => Value::Unset,
        }
    }

    pub fn field(&mut self, of: Value, field: Signature) -> Value {
        self.gather(of, |object| match object.fields.iter().find(|(name, _)| *name == field) {
            Some(&(_, Value::Int(_))) | None if object.is_vague => Value::Unknown,
            Some(&(_, value)) => value,
            None => Value::NULL,
        })
    }

    /// `perhaps` is the value as it counts where the store is not sure to happen.
    pub fn set_field(&mut self, of: Value, field: Signature, [value, perhaps]: [Value; 2], region: u32) {
        let is_ours = self.is_ours(value);
        for id in self.objects(of) {
            let new = match of == Value::One(id) && self[id].region == region {
                true => value,
                false => {
                    let old = self.field(Value::One(id), field);
                    self.join(old, perhaps)
                }
            };
            let object = &mut self[id];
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
            let contents = self.join(self[id].contents, element);
            if contents != self[id].contents || (is_ours && !self[id].is_ours) {
                let object = &mut self[id];
                (object.contents, object.is_ours) = (contents, object.is_ours | is_ours);
            }
        }
    }

    /// Code that is not followed may set the fields of this object.
    pub fn blur(&mut self, value: Value) {
        if let Value::One(object) = value
            && !self[object].is_vague
        {
            self[object].is_vague = true;
        }
    }
}
