//! What a trace remembers of the calls that it has followed.

use std::hash::{BuildHasher, Hash, Hasher};

use clinit_bytecode::MethodIndex;
use foldhash::HashMap;

use crate::{
    Hold, List,
    memory::{Heap, Nature, Value},
};

#[derive(Default)]
pub(super) struct Visits {
    pub methods: HashMap<MethodIndex, Visited>,
    /// How often one string constant has been told from another.
    pub string_comparisons: u32,
}

#[derive(Default)]
pub(super) struct Visited {
    pub visits: Vec<Visit>,
    /// How many of its calls are under way.
    pub running: u32,
    /// It, or something that it calls, has told one string constant from another.
    pub compares_strings: bool,
    /// What the last visit ran, for a likelihood of one.
    pub ops: f32,
}

pub(super) struct Visit {
    pub shape: u64,
    pub likelihood: f32,
    /// None while it is under way.
    pub outcome: Option<(Value, List<Hold>)>,
}

impl Visited {
    pub fn with_shape(&self, shape: u64) -> Option<&Visit> {
        self.visits.iter().find(|visit| visit.shape == shape)
    }

    /// Keeps up to `most` shapes.
    pub fn remember(&mut self, visit: Visit, most: usize) {
        match self.visits.iter().position(|seen| seen.shape == visit.shape) {
            Some(at) => {
                self.visits[at] =
                    Visit { likelihood: visit.likelihood.max(self.visits[at].likelihood), ..visit };
            }
            None if self.visits.len() < most => self.visits.push(visit),
            None => {}
        }
    }
}

/// How much of a call's arguments tells it from another.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Detail {
    /// The classes of the first few objects, and flags, nulls and small numbers. Other numbers are mostly data.
    Rough,
    /// Every constant too.
    Constants,
    /// Every constant and object, and the classes of what those objects hold.
    Full,
}

/// Calls with the same shape are taken to do the same.
pub(super) fn shape(heap: &Heap<'_>, context: u64, arguments: &[Value], detail: Detail) -> u64 {
    const FIRST_FEW: usize = 4;
    let mut hasher = foldhash::fast::FixedState::default().build_hasher();
    context.hash(&mut hasher);
    for &argument in arguments {
        let usual = heap.usual(argument);
        matches!(usual, Value::Int(number) if detail != Detail::Rough || (0..=4).contains(&number))
            .then_some(usual)
            .hash(&mut hasher);
        if detail == Detail::Full {
            (argument.is_open(), heap.choice(argument).map(|choice| choice.need)).hash(&mut hasher);
        }
        for id in heap.objects(argument).take(if detail == Detail::Full { usize::MAX } else { FIRST_FEW }) {
            let object = &heap[id];
            (object.kind(), object.is_ours).hash(&mut hasher);
            if let (Nature::String(text, _), Detail::Constants | Detail::Full) = (&object.nature, detail) {
                text.hash(&mut hasher);
            }
            match detail {
                Detail::Rough => {}
                Detail::Constants => object.first_number().hash(&mut hasher),
                Detail::Full => hash_parts(heap, Value::One(id), 2, &mut hasher),
            }
        }
    }
    hasher.finish()
}

/// The first number of each object, and the program's own objects that it holds, to some depth.
fn hash_parts(heap: &Heap<'_>, value: Value, depth: u32, hasher: &mut impl Hasher) {
    for object in heap.objects(value).map(|id| &heap[id]).filter(|object| object.is_ours) {
        object.kind().hash(hasher);
        if depth == 2 && !object.is_vague {
            object.first_number().hash(hasher);
        }
        let captured = if let Nature::Lambda(closure) = &object.nature { &closure.captured[..] } else { &[] };
        let parts = object.fields.iter().map(|field| &field.1).chain(captured).chain([&object.contents]);
        for &part in parts.filter(|_| depth > 0) {
            // Going on through every element of every part would cost more than following the call.
            let is_single = heap.only(part).is_some();
            hash_parts(heap, part, if is_single { depth - 1 } else { 0 }, hasher);
        }
    }
}
