//! A hash index that one thread adds to while others read it. It is written here so that loom can see into it.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::sync::AtomicU64;

const FIRST_SLOTS: usize = 4;
const EMPTY: u64 = 0;
/// A slot has the upper half of a hash, and below it one more than a position.
const HASH: u64 = !0 << 32;

/// Finds the positions in some list that have a hash. Each table is at most half full. An outgrown one is kept, since
/// a reader may still be in it.
#[derive(Debug)]
pub(super) struct Index {
    tables: boxcar::Vec<Box<[AtomicU64]>>,
    current: AtomicU64,
}

/// Going by the upper bits keeps entries in order, so that growing writes the new table from front to back.
fn probe(slots: &[AtomicU64], hash: u64) -> impl Iterator<Item = &AtomicU64> {
    let (before, from) = slots.split_at(((hash & HASH) >> (u64::BITS - slots.len().ilog2())) as usize);
    from.iter().chain(before)
}

fn place(slots: &[AtomicU64], entry: u64) {
    probe(slots, entry)
        .find(|slot| slot.load(Relaxed) == EMPTY)
        .expect("half are empty")
        .store(entry, Release);
}

fn table(length: usize, entries: &[AtomicU64]) -> Box<[AtomicU64]> {
    let slots: Box<[_]> = (0..length).map(|_| AtomicU64::new(EMPTY)).collect();
    entries
        .iter()
        .map(|slot| slot.load(Acquire))
        .filter(|&entry| entry != EMPTY)
        .for_each(|entry| place(&slots, entry));
    slots
}

impl Index {
    fn slots(&self) -> &[AtomicU64] {
        &self.tables[self.current.load(Acquire) as usize]
    }

    pub fn find(&self, hash: u64) -> impl Iterator<Item = usize> {
        let entries =
            probe(self.slots(), hash).map(|slot| slot.load(Acquire)).take_while(|&entry| entry != EMPTY);
        entries.filter(move |entry| entry & HASH == hash & HASH).map(|entry| (entry & !HASH) as usize - 1)
    }

    /// Positions come in order, from zero.
    pub fn insert(&self, hash: u64, position: usize) {
        let slots = self.slots();
        if 2 * position >= slots.len() {
            self.current.store(self.tables.push(table(2 * slots.len(), slots)) as u64, Release);
        }
        place(
            self.slots(),
            hash & HASH | u64::from(u32::try_from(position + 1).expect("fewer than 2³² names")),
        );
    }
}

impl Default for Index {
    fn default() -> Self {
        Self { tables: boxcar::vec![table(FIRST_SLOTS, &[])], current: AtomicU64::new(0) }
    }
}
