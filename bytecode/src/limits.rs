//! What no input may exceed. Each limit is far above real programs, and is checked before allocating.

use std::sync::{
    OnceLock,
    atomic::{AtomicU64, Ordering},
};

use crate::Error;

const MIB: u64 = 1 << 20;

/// One class file.
pub(crate) const CLASS_BYTES: u64 = 64 * MIB;
/// A manifest, a list of services, or a class-path index.
pub(crate) const TEXT_BYTES: u64 = 16 * MIB;
/// Any other entry: a dex file, a nested archive, a profile or a mapping.
pub(crate) const ENTRY_BYTES: u64 = 1024 * MIB;
/// All that one program takes out of archives and folders.
pub(crate) const TOTAL_BYTES: u64 = 4096 * MIB;
/// The entries of all its archives and folders, and the classes of its dex files.
pub(crate) const ENTRIES: u64 = 10_000_000;
/// Archives within one another, the outermost included.
pub(crate) const ARCHIVE_DEPTH: usize = 5;
/// Annotations and arrays within an annotation.
pub(crate) const ANNOTATION_DEPTH: usize = 64;
/// The `jsr` instructions of a method, times its `ret` instructions.
pub(crate) const SUBROUTINE_EDGES: usize = 1_000_000;

pub(crate) fn too_large(size: u64, limit: u64) -> String {
    format!("it has {size} bytes, and the limit is {} MiB", limit / MIB)
}

/// What a program has used of the limits that hold for it as a whole.
#[derive(Default)]
pub(crate) struct Budget {
    bytes: AtomicU64,
    entries: AtomicU64,
    /// The first place that went past a limit, and how.
    overrun: OnceLock<(String, String)>,
}

impl Budget {
    pub fn take_bytes(&self, bytes: u64, place: &str) -> Result<(), Error> {
        self.take(&self.bytes, bytes, TOTAL_BYTES, place, || {
            format!("inflates to more than the limit of {} MiB", TOTAL_BYTES / MIB)
        })
    }

    pub fn take_entries(&self, entries: u64, place: &str) -> Result<(), Error> {
        self.take(&self.entries, entries, ENTRIES, place, || {
            format!("has more than the limit of {ENTRIES} entries")
        })
    }

    /// Fails once any limit was passed, even by a part whose own failure would be only a warning.
    pub fn check(&self) -> Result<(), Error> {
        self.overrun.get().map_or(Ok(()), |(place, problem)| Err(Error::unusable(place, problem)))
    }

    fn take(
        &self,
        used: &AtomicU64,
        amount: u64,
        limit: u64,
        place: &str,
        excess: impl FnOnce() -> String,
    ) -> Result<(), Error> {
        let amount = amount.min(limit + 1);
        if used.fetch_add(amount, Ordering::Relaxed) + amount > limit {
            let problem = format!("with it the program {}; give fewer files at once", excess());
            _ = self.overrun.set((place.to_owned(), problem));
        }
        self.check()
    }
}
