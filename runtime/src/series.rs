//! Several runs of one program.

use clinit_stats::{Spread, median};

/// Runs of one program in the order that they were made: the startup time of each, and whatever else is kept of it.
///
/// ```
/// let series: clinit_runtime::Series<_> = [(Some(9), 'a'), (None, 'b'), (Some(7), 'c'), (Some(8), 'd')].into_iter().collect();
/// assert_eq!((series.median(), series.spread().map(|spread| spread.max)), (Some(&'d'), Some(9)));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Series<T> {
    startups_ns: Vec<Option<u64>>,
    runs: Vec<T>,
}

impl<T> Default for Series<T> {
    fn default() -> Self {
        Self { startups_ns: Vec::new(), runs: Vec::new() }
    }
}

impl<T> Series<T> {
    /// Adds a run. It has no startup time if a deadlock came first.
    pub fn push(&mut self, startup_ns: Option<u64>, run: T) {
        self.startups_ns.push(startup_ns);
        self.runs.push(run);
    }

    /// What is kept of each run.
    pub fn runs(&self) -> &[T] {
        &self.runs
    }

    /// The startup time of each run.
    pub fn startups_ns(&self) -> &[Option<u64>] {
        &self.startups_ns
    }

    /// The spread of the startup times, if any run has one.
    pub fn spread(&self) -> Option<Spread> {
        Spread::of(self.startups_ns.iter().flatten().copied())
    }

    /// The run that stands for all: the one with the median startup time, or the first if none has one.
    pub fn median(&self) -> Option<&T> {
        let finished = self.startups_ns.iter().enumerate().filter_map(|(index, ns)| Some(((*ns)?, index)));
        self.runs.get(median(finished).map_or(0, |(_, index)| index))
    }
}

impl<T> FromIterator<(Option<u64>, T)> for Series<T> {
    fn from_iter<I: IntoIterator<Item = (Option<u64>, T)>>(runs: I) -> Self {
        let (startups_ns, runs) = runs.into_iter().unzip();
        Self { startups_ns, runs }
    }
}
