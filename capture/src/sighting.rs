//! Finds the output that ends a startup, and the event in which a thread printed it.

use std::str::FromStr;

use clinit_agent::events::{Event, Kind};
use regex::bytes::Regex;

use crate::Error;

/// Of a longer line, only the end is searched.
const LONGEST_LINE: usize = 64 << 10;
/// The JVM prints these because of our options, so they are not the program's output.
const AGENT_NOTICES: [&[u8]; 2] = [b"Picked up JAVA_TOOL_OPTIONS: ", b"Picked up _JAVA_OPTIONS: "];

/// A regular expression, which is searched for in each line of output as far as that has come.
#[derive(Clone, Debug)]
pub struct Pattern(Regex);

impl FromStr for Pattern {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Regex::new(text).map(Self).map_err(|error| Error::Pattern(error.to_string()))
    }
}

impl Pattern {
    /// Whether it is found in a line that has no line end.
    #[doc(hidden)]
    pub fn is_in(&self, line: &[u8]) -> bool {
        self.0.is_match(line) && !AGENT_NOTICES.iter().any(|notice| line.starts_with(notice))
    }
}

impl std::fmt::Display for Pattern {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(out)
    }
}

/// A match, with the output around it.
#[derive(Clone, Debug)]
pub(crate) struct Sighting {
    /// On the system's monotonic clock.
    pub read_ns: u64,
    text: Vec<u8>,
    /// Where in `text` the match was complete.
    end: usize,
}

impl Sighting {
    /// The time of the last write, up to `until_ns`, that fits the text and holds the end of the match.
    /// Counting bytes would not do, since other processes and native code share the stream.
    pub fn print_among(&self, events: &[Event<'_>], until_ns: u64) -> Option<u64> {
        let holds_the_match = |event: &&Event<'_>| {
            let Kind::Print { length, tail } = event.kind else { return false };
            let ends = self.end..(self.text.len() + 1).min(self.end.saturating_add(length as usize));
            ends.into_iter().any(|end| self.text[..end].ends_with(tail))
        };
        let earlier = &events[..events.partition_point(|event| event.at_ns <= until_ns)];
        earlier.iter().rfind(holds_the_match).map(|event| event.at_ns)
    }
}

/// Searches one stream.
#[cfg_attr(not(has_agent), allow(dead_code))]
#[derive(Default)]
pub(crate) struct Lookout {
    /// The unfinished line, after a little of what came before it.
    text: Vec<u8>,
    line_start: usize,
}

#[cfg_attr(not(has_agent), allow(dead_code))]
impl Lookout {
    /// More than the tail of a write.
    const CONTEXT: usize = 64;

    pub fn read(&mut self, pattern: &Pattern, bytes: &[u8], read_ns: u64) -> Option<Sighting> {
        let known = self.text.len();
        self.text.extend_from_slice(bytes);
        for whole in self.text[self.line_start..].split_inclusive(|&byte| byte == b'\n') {
            let ended = whole.strip_suffix(b"\n");
            let line = ended.map_or(whole, |line| line.strip_suffix(b"\r").unwrap_or(line));
            if let Some(found) = pattern.0.find(line).filter(|_| pattern.is_in(line)) {
                let end = (self.line_start + found.end().max(1)).max(known + 1);
                return Some(Sighting { read_ns, text: self.text.clone(), end });
            }
            self.line_start += ended.map_or(0, |_| whole.len());
        }
        self.line_start = self.line_start.max(self.text.len().saturating_sub(LONGEST_LINE));
        self.line_start -= self.text.drain(..self.line_start.saturating_sub(Self::CONTEXT)).len();
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first_match(pattern: &str, reads: &[&[u8]]) -> Option<Sighting> {
        let (pattern, mut lookout) = (pattern.parse().unwrap(), Lookout::default());
        reads.iter().zip(0..).find_map(|(bytes, read_ns)| lookout.read(&pattern, bytes, read_ns))
    }

    #[test]
    fn lines_match_however_they_are_cut() {
        let read = |pattern, reads| first_match(pattern, reads).map(|sighting| sighting.read_ns);
        assert_eq!(read("^up$", &[b"setup\nu", b"p\r\nmore"]), Some(1));
        assert_eq!(read("> $", &[b"\xff\n", b"user> "]), Some(1));
        assert_eq!(read("up", &[b"Picked up JAVA_TOOL_OPTIONS: x\n", b"u\np"]), None);
        assert_eq!(read("xy", &[&[b'x'; 200_000], b"y"]), Some(1));
    }

    #[test]
    fn the_write_that_completed_the_match_is_found_among_its_neighbours() {
        let writes: [&[u8]; 4] = [b"on port ", b"80", b"\n", b"later\n"];
        let print = |(tail, at_ns): (&'static [u8], u64)| {
            let kind = Kind::Print { length: tail.len() as u32, tail };
            Event { at_ns, thread: 1, slept_ns: 0, queued_ns: 0, kind }
        };
        let events: Vec<_> = writes.into_iter().zip(1..).map(print).collect();
        let sighting = first_match(r"port \d+", &[b"native\n", &writes.concat()]).unwrap();
        assert_eq!([1, 9].map(|until_ns| sighting.print_among(&events, until_ns)), [None, Some(2)]);
    }
}
