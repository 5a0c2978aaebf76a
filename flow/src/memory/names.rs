//! An object is named after the shortest way to it from a static field.

use std::collections::VecDeque;

use foldhash::HashSet;

use super::{Heap, Nature, ObjectId};
use crate::{
    Monitor, Root,
    code::{Signature, Types},
    limits,
    words::Words,
};

/// The static field, and the instance fields after it.
type Way = (Root, Vec<Signature>);

impl Heap<'_> {
    /// None if no other thread is known to reach it.
    pub fn name_of(&self, object: ObjectId, types: &Types<'_>, words: &mut Words) -> Option<Monitor> {
        if object.is_lasting() {
            return self.names.get(&object).copied();
        }
        self.ways().find(|way| way.0 == object).map(|(_, way)| spell(&way, types, words))
    }

    /// The workspace's objects that its static fields lead to, nearest first.
    pub(super) fn ways(&self) -> impl Iterator<Item = (ObjectId, Way)> {
        let mut roots =
            self.own.statics.iter().map(|(&field, &value)| (value, (Root::Field(field), Vec::new())));
        let (mut waiting, mut seen) = (VecDeque::new(), HashSet::default());
        std::iter::from_fn(move || {
            loop {
                let (value, (root, path)): (_, Way) = roots.next().or_else(|| waiting.pop_front())?;
                let Some(id) = self.only(value).filter(|&id| !id.is_lasting() && seen.insert(id)) else {
                    continue;
                };
                if let Nature::LockView { .. } = self[id].nature {
                    waiting.push_back((self[id].contents, (root, path.clone())));
                }
                for &(field, value) in self[id].fields.iter().filter(|_| path.len() < limits::DEEPEST_NAME) {
                    if self.only(value).is_some_and(|next| !next.is_lasting()) {
                        waiting.push_back((value, (root, [&path[..], &[field]].concat())));
                    }
                }
                return Some((id, (root, path)));
            }
        })
    }
}

pub(super) fn spell((root, fields): &Way, types: &Types<'_>, words: &mut Words) -> Monitor {
    let path: String = fields.iter().map(|&field| format!(".{}", types.spelling(field).0)).collect();
    Monitor { root: *root, path: words.of(&path) }
}
