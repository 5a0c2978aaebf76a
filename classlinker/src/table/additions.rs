//! The classes that join a graph while threads read it. No reader takes a lock, and nothing moves.

use std::hash::BuildHasher;

use super::index::Index;
use crate::{ClassGraph, ClassId, LoaderId, graph::Node, sync::RandomState};

#[derive(Clone, Debug)]
pub(crate) struct Added {
    pub node: Node,
    pub loader: LoaderId,
    pub name: Box<str>,
    pub interfaces: Box<[ClassId]>,
}

/// Only one thread at a time may add to it.
#[derive(Debug, Default)]
pub(crate) struct Additions {
    pub classes: boxcar::Vec<Added>,
    /// Each loader with a class that it knows by name, which may be another loader's, and the hash of the two.
    known: boxcar::Vec<(LoaderId, ClassId, u64)>,
    by_name: Index,
    hasher: RandomState,
}

impl Additions {
    pub fn find(&self, graph: &ClassGraph, loader: LoaderId, name: &str) -> Option<ClassId> {
        let mut candidates =
            self.by_name.find(self.hasher.hash_one((loader, name))).map(|position| self.known[position]);
        candidates
            .find(|&(owner, class, _)| owner == loader && graph.name(class) == name)
            .map(|(_, class, _)| class)
    }

    pub fn make_known(&self, graph: &ClassGraph, loader: LoaderId, class: ClassId) {
        let hash = self.hasher.hash_one((loader, graph.name(class)));
        self.by_name.insert(hash, self.known.push((loader, class, hash)));
    }
}

// By hand, since a thread may be adding meanwhile: a name is copied only if its class is.
impl Clone for Additions {
    fn clone(&self) -> Self {
        let (copy, names) = (Self { hasher: self.hasher.clone(), ..Self::default() }, self.known.count());
        (0..self.classes.count()).for_each(|position| _ = copy.classes.push(self.classes[position].clone()));
        for known @ (.., hash) in (0..names).map(|position| self.known[position]) {
            copy.by_name.insert(hash, copy.known.push(known));
        }
        copy
    }
}
