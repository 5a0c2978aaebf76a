//! Named entries that are read when asked for, whether they lie in a zip, a folder or a JDK's image.

use std::{
    fs::{self, File},
    io,
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

use bytes::Bytes;

use super::{image, zip};
use crate::{Error, Warning, limits};

/// Below this, reading is quicker than mapping, and a process may hold only so many mappings.
const SMALLEST_MAPPED: u64 = 256 << 10;

pub(crate) struct Archive {
    /// The file, then each nested entry after a `!/`.
    pub place: String,
    pub store: Store,
    /// The names of all entries, end to end.
    names: String,
    entries: Vec<Entry>,
}

/// What holds the entries, and how to find each one there.
pub(crate) enum Store {
    Zip(zip::Zip),
    Image(image::Image),
    Folder(Vec<PathBuf>),
    /// A class or dex file on its own, as one entry without a name.
    Single(Bytes),
}

struct Entry {
    name: Range<usize>,
    size: u64,
}

/// The names and sizes of an archive's entries, as they are gathered.
#[derive(Default)]
pub(super) struct Listing {
    names: String,
    entries: Vec<Entry>,
}

impl Listing {
    #[inline]
    pub fn add(&mut self, name: &[&str], size: u64) {
        let start = self.names.len();
        name.iter().for_each(|piece| self.names.push_str(piece));
        self.entries.push(Entry { name: start..self.names.len(), size });
    }

    pub fn into_archive(self, place: &str, store: Store) -> Arc<Archive> {
        Arc::new(Archive { place: place.to_owned(), store, names: self.names, entries: self.entries })
    }
}

impl Archive {
    pub fn single(place: &str, data: Bytes) -> Arc<Self> {
        let mut listing = Listing::default();
        listing.add(&[], data.len() as u64);
        listing.into_archive(place, Store::Single(data))
    }

    /// Each entry's number and name, which has `/` between folders.
    pub fn entries(&self) -> impl Iterator<Item = (usize, &str)> {
        self.entries.iter().map(|entry| &self.names[entry.name.clone()]).enumerate()
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.entries().position(|(_, candidate)| candidate == name)
    }

    pub fn name(&self, entry: usize) -> &str {
        &self.names[self.entries[entry].name.clone()]
    }

    /// The size that an entry claims to have once inflated.
    pub fn size(&self, entry: usize) -> u64 {
        self.entries[entry].size
    }

    /// The place of an entry, or of a folder of entries.
    pub fn place_of(&self, name: &str) -> String {
        let name = &printable(name);
        match self.store {
            _ if name.is_empty() => self.place.clone(),
            Store::Folder(_) => Path::new(&self.place).join(name).display().to_string(),
            _ => format!("{}!/{name}", self.place),
        }
    }

    pub fn warning(&self, entry: usize, problem: impl std::fmt::Display) -> Warning {
        Warning::new(self.place_of(self.name(entry)), problem)
    }

    /// Inflates and checks an entry of at most `limit` bytes.
    pub fn read(&self, entry: usize, limit: u64) -> Result<Bytes, Warning> {
        let size = self.size(entry);
        let read = match &self.store {
            _ if size > limit => Err(limits::too_large(size, limit)),
            Store::Zip(zip) => zip.read(entry, size as usize),
            Store::Image(image) => image.read(entry, size as usize).map_err(|damage| damage.to_string()),
            Store::Folder(paths) => map(&paths[entry]).map_err(|cause| format!("cannot read it: {cause}")),
            Store::Single(data) => Ok(data.clone()),
        };
        read.map_err(|problem| self.warning(entry, problem))
    }

    /// An entry as text, without a byte-order mark.
    pub fn read_text(&self, entry: usize) -> Result<String, Warning> {
        Ok(encoding_rs::UTF_8.decode(&self.read(entry, limits::TEXT_BYTES)?).0.into_owned())
    }

    /// The CRC-32 of an entry that was read as `data`.
    pub fn checksum(&self, entry: usize, data: &[u8]) -> u32 {
        match &self.store {
            Store::Zip(zip) => zip.checksum(entry),
            _ => zlib_rs::crc32::crc32(0, data),
        }
    }
}

/// A name from an input, without what would act on a terminal.
pub(crate) fn printable(name: &str) -> String {
    name.replace(char::is_control, "\u{fffd}")
}

/// The bytes of a file.
pub(crate) fn map_file(path: &Path) -> Result<Bytes, Error> {
    map(path).map_err(|cause| Error::Unreadable { path: path.to_owned(), cause })
}

fn map(path: &Path) -> io::Result<Bytes> {
    // Asked before opening, which would wait for ever on a pipe that nothing writes to.
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() < SMALLEST_MAPPED {
        return fs::read(path).map(Bytes::from);
    }
    let file = File::open(path)?;
    #[expect(unsafe_code, reason = "copying a JDK's image would take far longer than using it")]
    // SAFETY: the mapping is only read. That no one rewrites an input while it is in use is the user's part, as it
    // is for a JVM, which maps the same files.
    let mapping = unsafe { memmap2::Mmap::map(&file) }?;
    Ok(Bytes::from_owner(mapping))
}
