//! Distributions of times.

use crate::Timing;

/// Buckets take up to hundreds of kilobytes, too much for each of many threads that initialize a class or two.
const MOST_LISTED: usize = 512;

/// A distribution of times. Percentiles are good to three significant digits; the extremes are exact.
#[derive(Clone, Debug, Default)]
pub struct Histogram {
    /// The times, until there are too many and they go into buckets.
    listed: Vec<u64>,
    buckets: Option<Box<hdrhistogram::Histogram<u64>>>,
    min: u64,
    max: u64,
}

impl Histogram {
    /// Adds a time.
    pub fn record(&mut self, ns: u64) {
        self.widen(ns, ns);
        if self.buckets.is_none() && self.listed.len() < MOST_LISTED {
            self.listed.push(ns);
        } else {
            add_to(self.buckets(), ns);
        }
    }

    /// Adds all of another histogram's times.
    pub fn merge(&mut self, other: &Self) {
        other.listed.iter().for_each(|&ns| self.record(ns));
        if let Some(buckets) = &other.buckets {
            self.widen(other.min, other.max);
            self.buckets().add(&**buckets).expect("a growing histogram accepts any other");
        }
    }

    fn widen(&mut self, min: u64, max: u64) {
        self.min = if self.count() > 0 { self.min.min(min) } else { min };
        self.max = self.max.max(max);
    }

    fn buckets(&mut self) -> &mut hdrhistogram::Histogram<u64> {
        self.buckets.get_or_insert_with(|| {
            let mut buckets = hdrhistogram::Histogram::new(3).expect("three digits are supported");
            std::mem::take(&mut self.listed).into_iter().for_each(|ns| add_to(&mut buckets, ns));
            Box::new(buckets)
        })
    }

    /// How many times were recorded.
    pub fn count(&self) -> u64 {
        self.buckets.as_ref().map_or(self.listed.len() as u64, |buckets| buckets.len())
    }

    /// The time that `percent` of the recorded ones do not exceed, or `None` if there are none.
    pub fn percentile_ns(&self, percent: f64) -> Option<u64> {
        let last = self.count().checked_sub(1)?;
        Some(match &self.buckets {
            _ if percent <= 0.0 => self.min,
            Some(buckets) => buckets.value_at_percentile(percent).clamp(self.min, self.max),
            None => {
                let rank = (percent * self.count() as f64 / 100.0).ceil() as usize;
                *self.listed.clone().select_nth_unstable(rank.saturating_sub(1).min(last as usize)).1
            }
        })
    }
}

fn add_to(buckets: &mut hdrhistogram::Histogram<u64>, ns: u64) {
    // The histogram grows to fit; only a time of centuries is clamped.
    if buckets.record(ns).is_err() {
        buckets.saturating_record(ns);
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
