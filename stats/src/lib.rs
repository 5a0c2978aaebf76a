//! Time accounting for nested initializations. This crate knows nothing of classes or files, and reads no
//! clock: callers pass in times.
//!
//! [`Timing`] splits one initialization into its parts, [`Totals`] and [`Histograms`] summarize many, and
//! [`Stats`] keeps those summaries per thread while a program runs. [`Difference`] compares repeated measurements,
//! and [`Experiment`] takes a machine's drift out of that.

mod difference;
mod experiment;
mod histogram;
mod live;
mod regression;
mod spread;
mod timing;
mod totals;

pub use difference::{Difference, Sample, discoveries};
pub use experiment::{Experiment, Sides};
pub use histogram::{Histogram, Histograms};
pub use live::{Recorder, Snapshot, Stats, Summary, ThreadLabel};
pub use spread::{Spread, median};
pub use timing::{Ending, Timing};
pub use totals::Totals;
