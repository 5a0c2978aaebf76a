//! What debug info is made of, and how far it would shrink.

use foldhash::HashSet;
use rayon::prelude::*;

use super::{
    Amount,
    sum::{self, Sum, summable},
};
use crate::{
    Damage,
    cursor::Cursor,
    dex::{
        DexClass,
        debug_info::{END_SEQUENCE, FIRST_SPECIAL, read_header, read_step},
    },
};

const OPCODE_KINDS: usize = FIRST_SPECIAL as usize + 1;

summable! {
    /// Debug info. An item that several methods share counts once.
    pub struct DebugDetails {
        /// The items.
        pub items: Amount,
        /// The part of them before their opcodes: the first line and the names of the parameters.
        pub header_bytes: u64,
        /// The opcodes with their operands, in the order of [`DebugDetails::OPCODES`].
        pub by_opcode: [Amount; OPCODE_KINDS],
        /// What the items would take if each byte were coded by how often it occurs.
        pub entropy_bytes: u64,
        /// What the opcodes alone, one byte each now, would take if they were coded so.
        pub opcode_entropy_bytes: u64,
        /// The different sequences of opcodes and operands, in all the files.
        pub unique_sequences: Amount,
    }
}

impl DebugDetails {
    /// The name of each opcode. The last stands for all that record a line.
    pub const OPCODES: [&str; OPCODE_KINDS] = [
        "end_sequence",
        "advance_pc",
        "advance_line",
        "start_local",
        "start_local_extended",
        "end_local",
        "restart_local",
        "set_prologue_end",
        "set_epilogue_begin",
        "set_file",
        "special",
    ];

    pub(super) fn of<'a>(classes: &'a [DexClass]) -> Self {
        let mut starts: Vec<_> = (classes.par_iter())
            .flat_map_iter(|class| {
                class
                    .codes()
                    .filter_map(|(code, _)| Some((class.dex.number(), code.debug_info(&class.dex).ok()??)))
            })
            .collect();
        starts.par_sort_unstable_by_key(|(file, start)| (*file, start.offset()));
        starts.dedup_by_key(|(file, start)| (*file, start.offset()));
        // An item ends before the next begins. Otherwise each could run through all the others.
        let read = |(at, &(file, start)): (usize, &(u32, Cursor<'a>))| {
            let next = starts.get(at + 1).filter(|next| next.0 == file);
            let room = next.map_or(start.rest().len(), |next| next.1.offset() - start.offset());
            Item::read(Cursor::new(start.rest().get(..room)?, 0)).ok()
        };
        let items: Vec<_> = starts.par_iter().enumerate().filter_map(read).collect();

        let Counts { mut details, bytes, opcodes } = sum::over(&items, Counts::add_item);
        details.entropy_bytes = bytes.entropy_bytes();
        details.opcode_entropy_bytes = opcodes.entropy_bytes();
        for sequence in items.iter().map(|item| item.sequence).collect::<HashSet<_>>() {
            details.unique_sequences.add_one(sequence.len());
        }
        details
    }
}

/// An item that is known to be whole.
struct Item<'a> {
    header: &'a [u8],
    sequence: &'a [u8],
}

impl<'a> Item<'a> {
    fn read(mut start: Cursor<'a>) -> Result<Self, Damage> {
        let mut cursor = start;
        read_header(&mut cursor)?;
        let header = start.bytes(cursor.offset() - start.offset())?;
        while read_step(&mut cursor)?.opcode != END_SEQUENCE {}
        Ok(Self { header, sequence: start.bytes(cursor.offset() - start.offset())? })
    }
}

#[derive(Default)]
struct Counts {
    details: DebugDetails,
    bytes: Frequencies,
    opcodes: Frequencies,
}

impl Counts {
    fn add_item(&mut self, item: &Item<'_>) {
        self.details.items.add_one(item.header.len() + item.sequence.len());
        self.details.header_bytes += item.header.len() as u64;
        item.header.iter().chain(item.sequence).for_each(|&byte| self.bytes.count(byte));
        let mut cursor = Cursor::new(item.sequence, 0);
        while !cursor.rest().is_empty() {
            let start = cursor.offset();
            let Ok(step) = read_step(&mut cursor) else { break };
            self.opcodes.count(step.opcode);
            self.details.by_opcode[usize::from(step.opcode.min(FIRST_SPECIAL))]
                .add_one(cursor.offset() - start);
        }
    }
}

impl Sum for Counts {
    fn add(&mut self, other: Self) {
        self.details.add(other.details);
        self.bytes.0.add(*other.bytes.0);
        self.opcodes.0.add(*other.opcodes.0);
    }
}

/// How often each byte occurs, by its high and its low half.
#[derive(Default)]
struct Frequencies(Box<[[u64; 16]; 16]>);

impl Frequencies {
    fn count(&mut self, byte: u8) {
        self.0[usize::from(byte >> 4)][usize::from(byte & 0xf)] += 1;
    }

    /// Shannon's bound for coding the bytes one by one, rounded up.
    fn entropy_bytes(&self) -> u64 {
        let counts = self.0.as_flattened().iter().filter(|&&count| count > 0).map(|&count| count as f64);
        let total: f64 = counts.clone().sum();
        (counts.map(|count| count * (total / count).log2()).sum::<f64>() / 8.0).ceil() as u64
    }
}
