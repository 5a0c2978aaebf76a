//! The one word that says how far a class is, and which thread holds it.

use std::{
    fmt,
    sync::atomic::Ordering::{Acquire, Relaxed, Release},
};

use crate::{Hierarchy, protocol::Claim, sync::AtomicU32};

const INITIALIZED: u32 = 0;
const UNTOUCHED: u32 = 1;
const ERRONEOUS: u32 = 2;
/// This and larger values mean that the class is held, and say by which thread.
const FIRST_THREAD: u32 = 3;
/// Set on a held class when its release has to wake somebody.
const AWAITED: u32 = 1 << 31;

/// A [`Hierarchy`] whose classes a [`Linker`](crate::Linker) can initialize.
pub trait Classes: Hierarchy {
    /// The state that the VM keeps with the class.
    fn state<'a>(&'a self, class: &'a Self::Class) -> &'a ClassState;
}

/// How far one class's initialization is, in four bytes. By default it has not begun.
///
/// Only one [`Linker`](crate::Linker), with its clones, may use it. It can move in memory between calls.
pub struct ClassState(AtomicU32);

/// An attached thread's number, which another can have once it is detached.
pub(super) type Seat = u32;

/// What a class is left as.
#[derive(Clone, Copy)]
pub(super) enum Left {
    Initialized,
    Erroneous,
    Untouched,
}

fn holder(state: u32) -> Option<Seat> {
    (state & !AWAITED).checked_sub(FIRST_THREAD)
}

impl ClassState {
    /// For a class that needs no initializing, such as an array's or one from a boot image.
    pub fn initialized() -> Self {
        Self(AtomicU32::new(INITIALIZED))
    }

    /// For a class that nobody can use.
    pub fn erroneous() -> Self {
        Self(AtomicU32::new(ERRONEOUS))
    }

    /// Whether the class is fully initialized. If so, all that its initializer wrote is visible to the caller.
    #[inline]
    pub fn is_initialized(&self) -> bool {
        self.0.load(Acquire) == INITIALIZED
    }

    /// Whether its initialization has failed.
    pub fn is_erroneous(&self) -> bool {
        self.0.load(Acquire) == ERRONEOUS
    }

    pub(crate) fn set_initialized(&self) {
        self.0.store(INITIALIZED, Release);
    }

    pub(super) fn claim(&self, seat: Seat) -> Claim {
        // Read first: a failed exchange would still take the cache line from every thread that shares it.
        let found = match self.0.load(Acquire) {
            UNTOUCHED => self.0.compare_exchange(UNTOUCHED, FIRST_THREAD + seat, Acquire, Acquire),
            other => Err(other),
        };
        match found {
            Ok(_) => Claim::Won,
            Err(INITIALIZED) => Claim::Initialized,
            Err(ERRONEOUS) => Claim::Erroneous,
            Err(held) if holder(held) == Some(seat) => Claim::HeldByThisThread,
            Err(_) => Claim::HeldByAnother,
        }
    }

    /// Returns whether a thread may be waiting for it.
    pub(super) fn release(&self, left: Left) -> bool {
        let state = match left {
            Left::Initialized => INITIALIZED,
            Left::Erroneous => ERRONEOUS,
            Left::Untouched => UNTOUCHED,
        };
        self.0.swap(state, Release) & AWAITED != 0
    }

    /// If the class is held: has its release wake the waiters, and returns who holds it.
    pub(super) fn await_holder(&self) -> Option<Seat> {
        let flag_if_held = |state| holder(state).map(|_| state | AWAITED);
        self.0.fetch_update(Relaxed, Relaxed, flag_if_held).ok().and_then(holder)
    }
}

impl Default for ClassState {
    fn default() -> Self {
        Self(AtomicU32::new(UNTOUCHED))
    }
}

impl fmt::Debug for ClassState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.0.load(Relaxed) {
            INITIALIZED => "Initialized",
            UNTOUCHED => "Untouched",
            ERRONEOUS => "Erroneous",
            _ => "Initializing",
        })
    }
}
