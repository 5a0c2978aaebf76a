//! The spread of a folder of runs, shown beside the one that is replayed.

use std::io::{self, Write};

use clinit_analysis::{Crowding, Saving};
use clinit_stats::{Spread, median};
use serde::Serialize;

use crate::{
    grid::DIM,
    json::Percentiles,
    text::{count, printable, saving, time},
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
    /// Under a what-if, what it saves in each run that it applies to.
    pub savings: Vec<Saving>,
    /// The competition for cores in each run that recorded it.
    pub crowding: Vec<Crowding>,
}

#[derive(Serialize)]
pub(crate) struct RecordingsJson<'a> {
    count: usize,
    replayed: &'a str,
    startup_ns: Option<Percentiles>,
    deadlocked: &'a [String],
    samples_ns: &'a [Option<u64>],
    #[serde(skip_serializing_if = "Option::is_none")]
    saves_min_ns: Option<Extremes>,
    #[serde(skip_serializing_if = "Option::is_none")]
    saves_max_ns: Option<Extremes>,
}

/// One end of a saving, over the runs.
#[derive(Serialize)]
struct Extremes {
    min: i64,
    p50: i64,
    max: i64,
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
            saves_min_ns: self.extremes(|saving| saving.least_ns),
            saves_max_ns: self.extremes(|saving| saving.possible_ns),
        }
    }

    fn extremes(&self, end: fn(&Saving) -> i64) -> Option<Extremes> {
        let ends = || self.savings.iter().map(end);
        Some(Extremes { min: ends().min()?, p50: median(ends())?, max: ends().max()? })
    }

    /// The median run may have had a slow moment in the very class that is changed.
    pub(crate) fn write_savings(&self, out: &mut dyn Write) -> io::Result<()> {
        let ends = self.extremes(|saving| saving.least_ns).zip(self.extremes(|saving| saving.possible_ns));
        let Some((least, possible)) = ends else { return Ok(()) };
        let range = |low, high| {
            let mut range = Saving::default();
            (range.least_ns, range.possible_ns) = (low, high);
            saving(range)
        };
        let (median, all) = (range(least.p50, possible.p50), range(least.min, possible.max));
        writeln!(
            out,
            "  Over {}, the median saving is {median}, and all lie within {all}",
            count(self.savings.len(), "run")
        )
    }

    pub(crate) fn write_line(&self, out: &mut dyn Write) -> io::Result<()> {
        let Some(spread) = self.spread() else { return Ok(()) };
        let (runs, file) = (count(self.startup_ns.len(), "run"), printable(&self.replayed));
        let [min, p90, max] = [spread.min, spread.p90, spread.max].map(time);
        writeln!(out, "{DIM}{file} is the median of {runs}: min {min}, p90 {p90}, max {max}{DIM:#}")
    }
}
