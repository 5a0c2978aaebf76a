//! Keeps what an initializer leaves in its static fields, for other traces to read.

use std::rc::Rc;

use clinit_bytecode::{ClassIndex, FieldIndex};
use foldhash::HashMap;

use super::{Choice, Closure, Heap, Member, Nature, Object, ObjectId, Value, names::spell};
use crate::{code::Types, words::Words};

impl Heap<'_> {
    /// The lasting values of the fields of `class`. What the workspace did to other classes is not kept.
    pub fn publish(
        &mut self,
        class: ClassIndex,
        types: &Types<'_>,
        words: &mut Words,
    ) -> Vec<(FieldIndex, Value)> {
        self.own.statics.retain(|field, _| field.class == class);
        let mut copier = Copier::default();
        let statics: Vec<_> = self.own.statics.iter().map(|(&field, &value)| (field, value)).collect();
        let published =
            statics.into_iter().map(|(field, value)| (field, copier.value(self, value))).collect();
        while let Some(copy) = copier.unfinished.pop() {
            copier.finish(self, copy);
        }
        let names: Vec<_> =
            self.ways().map(|(id, way)| (copier.copies[&id], spell(&way, types, words))).collect();
        self.names.extend(names);
        published
    }
}

#[derive(Default)]
struct Copier {
    copies: HashMap<ObjectId, ObjectId>,
    /// Copies that still point into the workspace.
    unfinished: Vec<ObjectId>,
}

impl Copier {
    fn object(&mut self, heap: &mut Heap<'_>, id: ObjectId) -> ObjectId {
        if id.is_lasting() {
            return id;
        }
        *self.copies.entry(id).or_insert_with(|| {
            let copy = heap.allocate_lasting(Object { region: 0, ..heap[id].clone() });
            self.unfinished.push(copy);
            copy
        })
    }

    fn value(&mut self, heap: &mut Heap<'_>, value: Value) -> Value {
        if let Some(Choice { need, usual, any }) = heap.choice(value) {
            let (usual, any) = (self.value(heap, usual), self.value(heap, any));
            return heap.depends_lasting(Choice { need, usual, any });
        }
        match value {
            Value::One(id) => Value::One(self.object(heap, id)),
            Value::Among { open, .. } => {
                let objects = heap.objects(value).map(|id| self.object(heap, id)).collect();
                heap.among_lasting(objects, open)
            }
            _ => value,
        }
    }

    fn finish(&mut self, heap: &mut Heap<'_>, copy: ObjectId) {
        let mut object = heap[copy].clone();
        let mut value = |value| self.value(heap, value);
        object.contents = value(object.contents);
        object.fields.iter_mut().for_each(|field| field.1 = value(field.1));
        match &mut object.nature {
            Nature::Lambda(closure) => {
                let captured = closure.captured.iter().copied().map(value).collect();
                *closure = Rc::new(Closure { name: closure.name, call: closure.call.clone(), captured });
            }
            Nature::Member(member) => {
                *member = Rc::new(Member { parameters: value(member.parameters), ..Member::clone(member) });
            }
            _ => {}
        }
        *heap.lasting_mut(copy) = object;
    }
}
