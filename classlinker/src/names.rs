//! Interned names.

use std::{hash::BuildHasher, num::NonZeroU32};

use hashbrown::{HashTable, hash_table::Entry};

/// A handle on an interned name. Handles are dense, in order of first mention, and stay valid as the table grows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NameId(NonZeroU32);

impl NameId {
    /// Its position among the table's names, from zero.
    #[inline]
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }

    pub(crate) fn from_index(index: usize) -> Self {
        Self(u32::try_from(index + 1).ok().and_then(NonZeroU32::new).expect("fewer than 2³² names"))
    }
}

/// Holds each distinct name once, end to end in one buffer.
#[derive(Clone, Debug, Default)]
pub struct NameTable {
    text: String,
    ends: Vec<usize>,
    slots: HashTable<Slot>,
    hasher: foldhash::fast::RandomState,
}

/// The hash is kept beside the handle, so that growing the table never reads a name.
#[derive(Clone, Copy, Debug)]
struct Slot {
    id: NameId,
    hash: u32,
}

/// The table takes its bucket from the low bits and its tag from the high ones.
fn widen(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

fn slice<'a>(text: &'a str, ends: &[usize], id: NameId) -> &'a str {
    let start = id.index().checked_sub(1).map_or(0, |previous| ends[previous]);
    &text[start..ends[id.index()]]
}

impl NameTable {
    /// The handle of `name`, which is added if it is new.
    pub fn intern(&mut self, name: &str) -> NameId {
        let hash = self.hasher.hash_one(name) as u32;
        let is_name = |slot: &Slot| slot.hash == hash && slice(&self.text, &self.ends, slot.id) == name;
        match self.slots.entry(widen(hash), is_name, |slot| widen(slot.hash)) {
            Entry::Occupied(slot) => slot.get().id,
            Entry::Vacant(slot) => {
                let id = NameId::from_index(self.ends.len());
                self.text.push_str(name);
                self.ends.push(self.text.len());
                slot.insert(Slot { id, hash });
                id
            }
        }
    }

    /// The handle of `name`, if it was interned.
    pub fn find(&self, name: &str) -> Option<NameId> {
        let hash = self.hasher.hash_one(name) as u32;
        self.slots
            .find(widen(hash), |slot| slot.hash == hash && self.name(slot.id) == name)
            .map(|slot| slot.id)
    }

    /// The name behind a handle from this table.
    pub fn name(&self, id: NameId) -> &str {
        slice(&self.text, &self.ends, id)
    }

    /// Every handle, in order.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = NameId> + Clone + use<> {
        (0..self.ends.len()).map(NameId::from_index)
    }

    /// How many names there are.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }
}
