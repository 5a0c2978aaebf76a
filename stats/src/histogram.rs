//! Distributions of times.

use crate::Timing;

/// A distribution of times. Percentiles are good to three significant digits; the extremes are exact.
#[derive(Clone, Debug)]
pub struct Histogram {
    buckets: hdrhistogram::Histogram<u64>,
    min: u64,
    max: u64,
}

impl Default for Histogram {
    fn default() -> Self {
        let buckets = hdrhistogram::Histogram::new(3).expect("three digits are within the supported range");
        Self { buckets, min: u64::MAX, max: 0 }
    }
}

impl Histogram {
    /// Adds a time.
    pub fn record(&mut self, ns: u64) {
        // The histogram grows to fit; only a time of centuries is clamped.
        if self.buckets.record(ns).is_err() {
            self.buckets.saturating_record(ns);
        }
        self.min = self.min.min(ns);
        self.max = self.max.max(ns);
    }

    /// Adds all of another histogram's times.
    pub fn merge(&mut self, other: &Self) {
        self.buckets.add(&other.buckets).expect("a growing histogram accepts any other");
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
    }

    /// How many times were recorded.
    pub fn count(&self) -> u64 {
        self.buckets.len()
    }

    /// The time that `percent` of the recorded ones do not exceed, or `None` if there are none.
    pub fn percentile_ns(&self, percent: f64) -> Option<u64> {
        (self.count() > 0).then(|| {
            if percent <= 0.0 {
                self.min
            } else {
                self.buckets.value_at_percentile(percent).clamp(self.min, self.max)
            }
        })
    }
}

/// The distributions of the three times of a set of initializations.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Histograms {
    /// Of [`Timing::inclusive_ns`].
    pub inclusive: Histogram,
    /// Of [`Timing::exclusive_ns`].
    pub exclusive: Histogram,
    /// Of [`Timing::self_ns`].
    pub self_time: Histogram,
}

impl Histograms {
    /// Adds an initialization that has ended.
    pub fn record(&mut self, timing: &Timing) {
        self.inclusive.record(timing.inclusive_ns());
        self.exclusive.record(timing.exclusive_ns());
        self.self_time.record(timing.self_ns());
    }

    /// Adds all of another set's initializations.
    pub fn merge(&mut self, other: &Self) {
        self.inclusive.merge(&other.inclusive);
        self.exclusive.merge(&other.exclusive);
        self.self_time.merge(&other.self_time);
    }
}
