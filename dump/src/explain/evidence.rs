//! What the search for holders starts from, and what it finds.

use std::cell::Cell;

use clinit_bytecode::Program;

use super::code::Code;
use crate::{Dump, Inference, Kind, model::Thread};

/// Each search may look at every frame. This allows a thousand of them in a dump of a thousand deep stacks.
const MOST_FRAMES_SEARCHED: usize = 100_000_000;
/// The threads and classes that the searches may name, which bounds the memory.
const MOST_NAMED: usize = 4_000_000;

/// A thread's position in its dump.
pub type ThreadIndex = usize;

pub struct Evidence<'a> {
    pub dump: &'a Dump,
    pub code: Code<'a>,
    searches_left: Cell<usize>,
    was_cut_off: Cell<bool>,
}

impl<'a> Evidence<'a> {
    pub fn new(dump: &'a Dump, program: Option<&'a Program>) -> Self {
        let frames: usize = dump.threads.iter().map(|thread| thread.frames.len()).sum();
        let nameable: usize = dump.threads.iter().map(|thread| 1 + thread.initializers().count()).sum();
        let searches = (MOST_FRAMES_SEARCHED / frames.max(1)).min(MOST_NAMED / nameable.max(1));
        Self { dump, code: Code::new(program), searches_left: searches.into(), was_cut_off: false.into() }
    }

    pub fn thread(&self, index: ThreadIndex) -> &'a Thread {
        &self.dump.threads[index]
    }

    pub fn threads(&self) -> impl Iterator<Item = (ThreadIndex, &'a Thread)> + use<'a> {
        self.dump.threads.iter().enumerate()
    }

    /// Whether a holder has to be among the threads and frames that are shown.
    pub fn is_whole(&self) -> bool {
        !self.dump.is_partial && !self.dump.hides_virtual_threads
    }

    /// Takes one search of the whole dump from the budget.
    pub fn may_search(&self) -> bool {
        let left = self.searches_left.get().checked_sub(1);
        self.searches_left.set(left.unwrap_or(0));
        self.was_cut_off.set(left.is_none());
        left.is_some()
    }

    /// The threads but one that pass a test. None once the budget is spent.
    pub fn others(
        &self,
        own: ThreadIndex,
        test: impl Fn(ThreadIndex, &'a Thread) -> bool,
    ) -> Vec<ThreadIndex> {
        if !self.may_search() {
            return Vec::new();
        }
        self.threads()
            .filter(|&(index, thread)| index != own && test(index, thread))
            .map(|(index, _)| index)
            .collect()
    }

    pub fn was_cut_off(&self) -> bool {
        self.was_cut_off.get()
    }
}

/// One thread's wait without a time limit.
#[derive(Clone)]
pub struct Edge {
    pub kind: Kind,
    /// For a class, those that it may be.
    pub classes: Vec<String>,
    /// For the monitor of a class that the dump does not name, that class.
    pub mirror_of: Option<String>,
    /// The threads that may hold what it waits for.
    pub holders: Vec<ThreadIndex>,
    /// The one of several holders that the evidence points to.
    pub favourite: Option<ThreadIndex>,
    /// Whether it does wait, and for one of the holders. Only such edges make a deadlock.
    pub is_settled: bool,
    pub inference: Option<Inference>,
}

impl Edge {
    pub fn new(kind: Kind, holders: Vec<ThreadIndex>, inference: Option<Inference>) -> Self {
        let inference = inference.filter(|_| !holders.is_empty());
        Self {
            kind,
            classes: Vec::new(),
            mirror_of: None,
            is_settled: !holders.is_empty(),
            holders,
            favourite: None,
            inference,
        }
    }

    pub fn settled_if(self, condition: bool) -> Self {
        Self { is_settled: self.is_settled && condition, ..self }
    }

    pub fn holder(&self) -> Option<ThreadIndex> {
        if let [only] = self.holders[..] { Some(only) } else { self.favourite }
    }
}
