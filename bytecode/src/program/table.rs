//! Numbers class names in the order in which they first come.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::{HashTable, hash_table::Entry};

pub(super) struct NameTable {
    /// All names end to end, and where each begins, with the end of the last.
    bytes: Vec<u8>,
    starts: Vec<usize>,
    numbers: HashTable<u32>,
    hasher: RandomState,
}

impl NameTable {
    pub fn with_capacity(names: usize) -> Self {
        let numbers = HashTable::with_capacity(names);
        Self {
            bytes: Vec::with_capacity(48 * names),
            starts: vec![0],
            numbers,
            hasher: RandomState::default(),
        }
    }

    pub fn find(&self, name: &[u8]) -> Option<u32> {
        self.numbers.find(self.hasher.hash_one(name), |&number| self.name(number) == name).copied()
    }

    pub fn name(&self, number: u32) -> &[u8] {
        name_in(&self.bytes, &self.starts, number)
    }

    /// Gives a name the next number, and returns whether it is new.
    pub fn add(&mut self, name: &[u8]) -> bool {
        let Self { bytes, starts, numbers, hasher } = self;
        let is_it = |&number: &u32| name_in(bytes, starts, number) == name;
        let rehash = |&number: &u32| hasher.hash_one(name_in(bytes, starts, number));
        match numbers.entry(hasher.hash_one(name), is_it, rehash) {
            Entry::Occupied(_) => return false,
            Entry::Vacant(place) => place.insert(starts.len() as u32 - 1),
        };
        bytes.extend(name);
        starts.push(bytes.len());
        true
    }
}

#[inline]
fn name_in<'a>(bytes: &'a [u8], starts: &[usize], number: u32) -> &'a [u8] {
    &bytes[starts[number as usize]..starts[number as usize + 1]]
}
