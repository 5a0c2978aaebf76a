//! From bytes to dumps.

mod header;
mod json;
mod jvm_deadlocks;
mod lock_line;
mod log;
mod text;

use std::{fs::File, io::Read, path::Path};

use crate::{Dump, Error};

/// What is often taken for a dump, by a piece of its text.
const LOOKALIKES: [(&str, &str); 7] = [
    ("JAVA PROFILE 1.0", "it is a heap dump"),
    ("\0", "it is binary data, or text that must be saved as UTF-8"),
    ("1TISIGINFO", "it is a javacore of OpenJ9, which is not read"),
    ("@bci=", "it is from `jstack -F` or `jhsdb`, which is not read"),
    ("A fatal error has been detected", "it is the report of a crash"),
    ("Full thread dump", "it ends before the first stack"),
    (".java:", "it has stack frames, but none under a thread's heading, such as `\"main\" #1 prio=5`"),
];

impl Dump {
    /// The largest file that is read.
    pub const LARGEST_MIB: u64 = 256;

    /// Reads the dumps in a file.
    ///
    /// # Errors
    /// If it cannot be read, is too large, or holds none.
    pub fn load(path: &Path) -> Result<Vec<Self>, Error> {
        let file = File::open(path).map_err(Error::Unreadable)?;
        if file.metadata().map_err(Error::Unreadable)?.len() > Self::LARGEST_MIB << 20 {
            return Err(Error::TooLarge);
        }
        Self::read(file)
    }

    /// Reads the dumps in a stream.
    ///
    /// # Errors
    /// As for [`Dump::load`].
    pub fn read(stream: impl Read) -> Result<Vec<Self>, Error> {
        let (limit, mut bytes) = (Self::LARGEST_MIB << 20, Vec::new());
        stream.take(limit + 1).read_to_end(&mut bytes).map_err(Error::Unreadable)?;
        if bytes.len() as u64 > limit { Err(Error::TooLarge) } else { Self::parse(&bytes) }
    }

    /// Finds the dumps in UTF-8, or in whatever a byte-order mark says. They are in order, and there is at least one.
    ///
    /// # Errors
    /// If there is none.
    pub fn parse(bytes: &[u8]) -> Result<Vec<Self>, Error> {
        // The log around a dump may be in any encoding, so bad bytes are passed over.
        let (mut text, ..) = encoding_rs::UTF_8.decode(bytes);
        // Among line feeds, a carriage return is a progress bar's, and no pager counts it as a line.
        if !text.trim_end().contains('\n') {
            text = text.replace('\r', "\n").into();
        }
        let mut dumps = text::dumps(&text);
        dumps.extend(json::dumps(&text)?);
        dumps.retain(|dump| dump.threads.iter().any(|thread| !thread.frames.is_empty()));
        dumps.sort_by_key(Self::line);
        if dumps.is_empty() { Err(Error::NoDump(what_it_is(&text))) } else { Ok(dumps) }
    }
}

fn what_it_is(text: &str) -> &'static str {
    match LOOKALIKES.iter().find(|(mark, _)| text.contains(mark)) {
        Some((_, cause)) => cause,
        None if text.trim().is_empty() => "it is empty",
        None => "it has no thread with a stack",
    }
}
