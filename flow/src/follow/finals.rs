//! What an app's constructors have put in final fields. It stands in for the field of an object that was lost track of,
//! so that a call on it goes to those objects, and not to every one of their type.

use clinit_bytecode::FieldIndex;
use foldhash::HashMap;

use super::Interpreter;
use crate::{
    code::{Signature, TypeId},
    memory::Value,
};

/// By field, and by the class id of its object or none for all.
#[derive(Default)]
pub(super) struct Finals(HashMap<(FieldIndex, Option<i32>), Value>);

impl Interpreter<'_> {
    /// An APK is a closed program, so only its own constructors set such a field.
    pub(super) fn final_field(&mut self, class: TypeId, signature: Signature) -> Option<FieldIndex> {
        self.scope.api_level?;
        let field = self.types.field(class, signature)?;
        let declared = self.program.field(field);
        (declared.access.is_final() && declared.descriptor.starts_with("L")).then_some(field)
    }

    pub(super) fn note_final(&mut self, of: Value, field: FieldIndex, value: Value) {
        let class_id = self.heap.only(of).and_then(|object| self.heap[object].kind().3);
        for key in [(field, None), (field, class_id)] {
            let earlier = self.finals.0.get(&key).copied().unwrap_or(Value::NULL);
            self.finals.0.insert(key, self.heap.join(earlier, value));
        }
    }

    pub(super) fn read_final(&mut self, of: Value, field: FieldIndex, signature: Signature) -> Value {
        let stored = |it: &Self, class_id| {
            it.finals.0.get(&(field, class_id)).copied().filter(|&all| all != Value::NULL && !all.is_open())
        };
        let mut parts = Vec::from_iter(of.is_open().then(|| stored(self, None).unwrap_or(Value::Unknown)));
        for object in self.heap.objects(of) {
            let own = self.heap.field(Value::One(object), signature);
            let is_lost = self.heap[object].fields.iter().all(|&(name, _)| name != signature);
            parts.push(
                stored(self, self.heap[object].kind().3)
                    .filter(|_| is_lost && own == Value::Unknown)
                    .unwrap_or(own),
            );
        }
        self.heap.join_all(&parts)
    }
}
