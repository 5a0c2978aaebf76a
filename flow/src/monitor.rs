//! Locks, named so that all traces mean the same object by the same name.

use clinit_bytecode::{ClassIndex, FieldIndex};

use crate::Word;

/// An object that every thread can reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Monitor {
    /// Where the way to it begins.
    pub root: Root,
    /// The instance fields that lead on from there, each after a dot.
    pub path: Word,
}

/// What needs no object to be named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Root {
    /// A class's `Class` object.
    Class(ClassIndex),
    /// The object in a static field.
    Field(FieldIndex),
    /// A string literal.
    String(Word),
    /// A class loader of this class, if the threads share one.
    Loader(ClassIndex),
}

impl From<Root> for Monitor {
    fn from(root: Root) -> Self {
        Self { root, path: Word::default() }
    }
}

/// One way to keep other threads waiting at an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Hold {
    /// The object.
    pub monitor: Monitor,
    /// How.
    pub kind: LockKind,
}

/// How an object is locked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LockKind {
    /// By `synchronized`.
    Monitor,
    /// One bin of a `ConcurrentHashMap`.
    Bin,
    /// A `Lock`, a write lock, a semaphore's only permit, or a lazy value of Scala 3.
    Exclusive,
    /// A read lock.
    Shared,
    /// A latch or future, which counts as held by whoever is yet to open it.
    Latch,
}

impl Hold {
    /// The lock itself, whether it is taken to read or to write.
    pub fn lock(self) -> Self {
        Self { kind: if self.kind == LockKind::Shared { LockKind::Exclusive } else { self.kind }, ..self }
    }

    /// Whether a thread that has this keeps out one that wants the other.
    pub fn excludes(self, other: Self) -> bool {
        self.lock() == other.lock() && (self.kind, other.kind) != (LockKind::Shared, LockKind::Shared)
    }
}
