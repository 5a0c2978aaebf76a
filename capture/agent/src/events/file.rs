//! The layout of an event file: a header, then events in postcard's encoding.
//!
//! The header's length field counts whole events only, so a file is valid whenever its writer dies.

use super::Event;

/// The extension of an event file.
pub const EXTENSION: &str = "events";

const MAGIC: [u8; 8] = *b"clinit\0\x04";
const LENGTH_AT: usize = 8;
const FULL_AT: usize = 16;
const HEADER_SIZE: usize = 24;

/// Why bytes are not an event file.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FormatError {
    /// The header is missing, or is that of another version.
    #[error("not an event file of this version of clinit")]
    Header,
    /// An event cannot be decoded.
    #[error("the event at byte {0} is damaged")]
    Event(usize),
}

/// The contents of an event file.
#[derive(Debug)]
#[non_exhaustive]
pub struct Contents<'a> {
    /// The events, in order of time.
    pub events: Vec<Event<'a>>,
    /// Whether the writer ran out of room and dropped the rest.
    pub full: bool,
}

/// Decodes a whole file.
pub fn read(bytes: &[u8]) -> Result<Contents<'_>, FormatError> {
    let (header, body) = bytes.split_first_chunk::<HEADER_SIZE>().ok_or(FormatError::Header)?;
    let length = header[LENGTH_AT..].first_chunk().map(|word| u64::from_le_bytes(*word));
    let length = length.filter(|_| header.starts_with(&MAGIC)).ok_or(FormatError::Header)?;
    let length = usize::try_from(length).unwrap_or(usize::MAX);
    let mut rest = body.get(..length).ok_or(FormatError::Event(bytes.len()))?;
    let mut events = Vec::with_capacity(length / 16);
    while !rest.is_empty() {
        let offset = HEADER_SIZE + length - rest.len();
        let (event, tail) = postcard::take_from_bytes(rest).map_err(|_| FormatError::Event(offset))?;
        events.push(event);
        rest = tail;
    }
    Ok(Contents { events, full: header[FULL_AT] != 0 })
}

/// Decodes only the first event.
pub fn first(bytes: &[u8]) -> Option<Event<'_>> {
    postcard::from_bytes(bytes.get(HEADER_SIZE..).filter(|_| bytes.starts_with(&MAGIC))?).ok()
}

/// Whether a file that starts with these bytes is an event file, of any release.
pub fn is_one(start: &[u8]) -> bool {
    start.starts_with(&MAGIC[..MAGIC.len() - 1])
}

/// Appends events to the zeroed bytes of a file, which may grow between calls.
#[derive(Debug, Default)]
pub struct Appender {
    length: usize,
}

impl Appender {
    /// Adds an event, or returns false if `file` has no room for it.
    pub fn append(&mut self, file: &mut [u8], event: &Event<'_>) -> bool {
        let Some((header, body)) = file.split_first_chunk_mut::<HEADER_SIZE>() else { return false };
        let Some(Ok(written)) = body.get_mut(self.length..).map(|free| postcard::to_slice(event, free))
        else {
            return false;
        };
        if self.length == 0 {
            header[..LENGTH_AT].copy_from_slice(&MAGIC);
        }
        self.length += written.len();
        // The event must be in memory before the length that covers it.
        std::sync::atomic::fence(std::sync::atomic::Ordering::Release);
        header[LENGTH_AT..FULL_AT].copy_from_slice(&(self.length as u64).to_le_bytes());
        true
    }

    /// Notes that events are being dropped.
    pub fn mark_full(&self, file: &mut [u8]) {
        if let Some(flag) = file.get_mut(FULL_AT) {
            *flag = 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::events::Kind;

    fn request(at_ns: u64) -> Event<'static> {
        Event {
            at_ns,
            thread: 7,
            slept_ns: 0,
            queued_ns: 0,
            kind: Kind::Request { class: 3, site: Some("A.b(A.java:1)") },
        }
    }

    #[test]
    fn an_event_that_does_not_fit_leaves_the_file_valid() {
        let (mut file, mut appender) = ([0; 72], Appender::default());
        let written: Vec<_> =
            (1..).map(request).take_while(|event| appender.append(&mut file, event)).collect();
        appender.mark_full(&mut file);
        let contents = read(&file).unwrap();
        assert_eq!((written.len(), contents.full), (2, true));
        assert_eq!(contents.events, written);
    }

    #[test]
    fn damage_is_an_error() {
        let mut file = [0; 64];
        assert_eq!(read(&file).unwrap_err(), FormatError::Header);
        Appender::default().append(&mut file, &request(1));
        assert_eq!(read(&file[..30]).unwrap_err(), FormatError::Event(30));
        file[HEADER_SIZE + 4] = 120;
        assert_eq!(read(&file).unwrap_err(), FormatError::Event(HEADER_SIZE));
    }
}
