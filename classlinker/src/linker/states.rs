//! The state of every class, shared between threads. Only a thread that has to wait takes a lock.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use clinit_stats::ThreadLabel;

use super::{
    Wait,
    sync::{AtomicU32, Condvar, Mutex},
};
use crate::{ClassGraph, ClassId, Kind, OBJECT, protocol::Claim};

const INITIALIZED: u32 = 0;
const UNTOUCHED: u32 = 1;
const ERRONEOUS: u32 = 2;
/// This and larger values mean that the class is held, and say by which thread.
const FIRST_THREAD: u32 = 3;
/// Set on a held class when its release has to wake somebody.
const AWAITED: u32 = 1 << 31;

/// What a thread writes into the state of a class that it holds.
#[derive(Clone, Copy, Debug)]
pub(super) struct ThreadToken(u32);

pub(super) struct SharedStates {
    classes: Box<[AtomicU32]>,
    threads: Mutex<Vec<Attached>>,
    released: Condvar,
}

/// All that the fast path reads. A thread keeps it by value, which saves a load on every request.
#[derive(Clone, Copy)]
pub(super) struct Readiness<'a>(&'a [AtomicU32]);

impl Readiness<'_> {
    #[inline]
    pub fn is_initialized(self, class: ClassId) -> bool {
        self.0[class.index()].load(Acquire) == INITIALIZED
    }
}

#[derive(Default)]
struct Attached {
    /// `None` once the thread is detached and its slot is free.
    label: Option<ThreadLabel>,
    waits_for: Option<ClassId>,
}

fn slot_of(state: u32) -> Option<usize> {
    (state & !AWAITED).checked_sub(FIRST_THREAD).map(|slot| slot as usize)
}

impl ThreadToken {
    fn slot(self) -> usize {
        (self.0 - FIRST_THREAD) as usize
    }
}

impl SharedStates {
    pub fn new(graph: &ClassGraph) -> Self {
        let state = |class| match graph.kind(class) {
            Kind::Undeclared if graph.name(class) == OBJECT => INITIALIZED,
            Kind::Undeclared => ERRONEOUS,
            _ => UNTOUCHED,
        };
        let classes = graph.ids().map(|class| AtomicU32::new(state(class))).collect();
        Self { classes, threads: Mutex::default(), released: Condvar::default() }
    }

    pub fn attach(&self, label: ThreadLabel) -> ThreadToken {
        let mut threads = self.threads.lock();
        let slot = threads.iter().position(|thread| thread.label.is_none()).unwrap_or_else(|| {
            threads.push(Attached::default());
            threads.len() - 1
        });
        threads[slot].label = Some(label);
        ThreadToken(FIRST_THREAD + slot as u32)
    }

    pub fn detach(&self, thread: ThreadToken) {
        self.threads.lock()[thread.slot()].label = None;
    }

    #[inline]
    pub fn readiness(&self) -> Readiness<'_> {
        Readiness(&self.classes)
    }

    pub fn claim(&self, class: ClassId, thread: ThreadToken) -> Claim {
        let state = &self.classes[class.index()];
        // Read first: a failed exchange would still take the cache line from every thread that shares it.
        let found = match state.load(Acquire) {
            UNTOUCHED => state.compare_exchange(UNTOUCHED, thread.0, Acquire, Acquire),
            other => Err(other),
        };
        match found {
            Ok(_) => Claim::Won,
            Err(INITIALIZED) => Claim::Initialized,
            Err(ERRONEOUS) => Claim::Erroneous,
            Err(holder) if holder & !AWAITED == thread.0 => Claim::HeldByThisThread,
            Err(_) => Claim::HeldByAnother,
        }
    }

    pub fn release(&self, class: ClassId, succeeded: bool) {
        let held = self.classes[class.index()].swap(if succeeded { INITIALIZED } else { ERRONEOUS }, Release);
        if held & AWAITED != 0 {
            // A waiter sets the flag under this lock, so by now it is asleep and cannot miss the call.
            let _threads = self.threads.lock();
            self.released.notify_all();
        }
    }

    /// Returns once `class` is no longer held.
    pub fn wait(&self, class: ClassId, thread: ThreadToken) {
        let flag_if_held = |state| slot_of(state).map(|_| state | AWAITED);
        let mut threads = self.threads.lock();
        threads[thread.slot()].waits_for = Some(class);
        while self.classes[class.index()].fetch_update(Relaxed, Relaxed, flag_if_held).is_ok() {
            self.released.wait(&mut threads);
        }
        threads[thread.slot()].waits_for = None;
    }

    pub fn waits(&self) -> Vec<Wait> {
        let threads = self.threads.lock();
        let wait_of = |thread: &Attached| {
            let class = thread.waits_for?;
            let holder = &threads[slot_of(self.classes[class.index()].load(Relaxed))?];
            Some(Wait { thread: thread.label.clone()?, class, holder: holder.label.clone()? })
        };
        threads.iter().filter_map(wait_of).collect()
    }
}
