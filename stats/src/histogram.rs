//! Distributions of times.

use crate::Timing;

/// A distribution of times. Percentiles are good to three significant digits; the extremes are exact.
#[derive(Clone, Debug, Default)]
pub struct Histogram {
    /// Made with the first time, since it takes tens of kilobytes.
    buckets: Option<Box<hdrhistogram::Histogram<u64>>>,
    min: u64,
    max: u64,
}

impl Histogram {
    /// Adds a time.
    pub fn record(&mut self, ns: u64) {
        let buckets = self.widened(ns, ns);
        // The histogram grows to fit; only a time of centuries is clamped.
        if buckets.record(ns).is_err() {
            buckets.saturating_record(ns);
        }
    }

    /// Adds all of another histogram's times.
    pub fn merge(&mut self, other: &Self) {
        if let Some(buckets) = &other.buckets {
            self.widened(other.min, other.max)
                .add(&**buckets)
                .expect("a growing histogram accepts any other");
        }
    }

    fn widened(&mut self, min: u64, max: u64) -> &mut hdrhistogram::Histogram<u64> {
        self.min = if self.buckets.is_some() { self.min.min(min) } else { min };
        self.max = self.max.max(max);
        self.buckets.get_or_insert_with(|| {
            Box::new(hdrhistogram::Histogram::new(3).expect("three digits are supported"))
        })
    }

    /// How many times were recorded.
    pub fn count(&self) -> u64 {
        self.buckets.as_ref().map_or(0, |buckets| buckets.len())
    }

    /// The time that `percent` of the recorded ones do not exceed, or `None` if there are none.
    pub fn percentile_ns(&self, percent: f64) -> Option<u64> {
        let buckets = self.buckets.as_ref()?;
        Some(if percent <= 0.0 {
            self.min
        } else {
            buckets.value_at_percentile(percent).clamp(self.min, self.max)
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
