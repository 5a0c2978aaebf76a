//! The value that may be either of two. `Unset` is the least of all, and an open set is above each set that it has.

use super::{Choice, Heap, ObjectId, Value};
use crate::{Need, limits};

impl Heap<'_> {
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

    /// A value that comes this way only if `need` is met.
    pub fn only_if(&mut self, need: Need, value: Value) -> Value {
        match self.plain(value) {
            Value::Unset => Value::Unset,
            any => self.depends(Choice { need, usual: Value::Unset, any }),
        }
    }

    /// A value that is `usual`, and may be anything if `need` is met.
    pub fn unless(&mut self, need: Need, usual: Value) -> Value {
        let any = self.join(self.plain(usual), Value::Unknown);
        let need = self.choice(usual).map_or(need, |earlier| earlier.need);
        self.depends(Choice { need, usual: self.usual(usual), any })
    }

    pub fn join_all(&mut self, values: &[Value]) -> Value {
        if let Some(Choice { need, .. }) = values.iter().find_map(|&value| self.choice(value)) {
            let [usual, any] = [Self::usual, Self::plain].map(|part| {
                let parts: Vec<_> = values.iter().map(|&value| part(self, value)).collect();
                self.join_all(&parts)
            });
            let is_plain = usual == any && !matches!(need, Need::Changed(_));
            return if is_plain { any } else { self.depends(Choice { need, usual, any }) };
        }
        let (mut objects, mut open) = (Vec::new(), values.iter().any(|value| value.is_open()));
        for &value in values {
            // A larger set that a model has made stays whole.
            if objects.is_empty() {
                objects.extend(self.objects(value));
                continue;
            }
            for object in self.objects(value) {
                if objects.contains(&object) {
                    continue;
                }
                match objects.len() < limits::OBJECTS || self.has_room_for_its_kind(&objects, object) {
                    true => objects.push(object),
                    false => open = true,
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

    fn has_room_for_its_kind(&mut self, objects: &[ObjectId], object: ObjectId) -> bool {
        if !self.own.keeps_every_kind || !self[object].is_ours {
            return false;
        }
        let kind = self[object].kind();
        let is_new = objects.iter().all(|&other| self[other].kind() != kind);
        let is_full = objects.len() >= limits::KINDS_OF_OBJECTS;
        self.own.has_overflowed |= is_new && is_full;
        is_new && !is_full
    }

    /// As [`Self::join_all`], however many objects that makes.
    pub fn unite(&mut self, values: &[Value]) -> Value {
        let mut seen = foldhash::HashSet::default();
        let objects = values.iter().flat_map(|&value| self.objects(value));
        let objects: Vec<_> = objects.filter(|&object| seen.insert(object)).collect();
        if objects.len() <= limits::OBJECTS {
            return self.join_all(values);
        }
        self.among(objects, values.iter().any(|value| value.is_open()))
    }
}
