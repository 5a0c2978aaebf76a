//! The spread of a folder of runs, shown beside the one that is replayed.

use std::io::{self, Write};

use clinit_stats::Spread;
use serde::Serialize;

use crate::{
    grid::DIM,
    json::Percentiles,
    text::{count, printable, time},
};

/// The runs of a folder.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Recordings {
    /// The name of the file that is replayed.
    pub replayed: String,
    /// Each run's startup time, or `None` where a deadlock came first.
    pub startup_ns: Vec<Option<u64>>,
    /// The names of the files whose runs deadlock.
    pub deadlocked: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct RecordingsJson<'a> {
    count: usize,
    replayed: &'a str,
    startup_ns: Option<Percentiles>,
    deadlocked: &'a [String],
    samples_ns: &'a [Option<u64>],
}

impl Recordings {
    fn spread(&self) -> Option<Spread> {
        Spread::of(self.startup_ns.iter().flatten().copied())
    }

    pub(crate) fn json(&self) -> RecordingsJson<'_> {
        RecordingsJson {
            count: self.startup_ns.len(),
            replayed: &self.replayed,
            startup_ns: self.spread().map(Into::into),
            deadlocked: &self.deadlocked,
            samples_ns: &self.startup_ns,
        }
    }

    pub(crate) fn write_line(&self, out: &mut dyn Write) -> io::Result<()> {
        let Some(spread) = self.spread() else { return Ok(()) };
        let (runs, file) = (count(self.startup_ns.len(), "run"), printable(&self.replayed));
        let [min, p90, max] = [spread.min, spread.p90, spread.max].map(time);
        writeln!(out, "{DIM}{file} is the median of {runs}: min {min}, p90 {p90}, max {max}{DIM:#}")
    }
}
