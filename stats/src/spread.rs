//! Exact percentiles of a few samples.

/// The middle value; of an even number, the lower middle one. None may be NaN.
pub fn median<T: PartialOrd>(values: impl IntoIterator<Item = T>) -> Option<T> {
    let mut values: Vec<_> = values.into_iter().collect();
    let middle = values.len().checked_sub(1)? / 2;
    values.select_nth_unstable_by(middle, |a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
    Some(values.swap_remove(middle))
}

/// Nearest-rank percentiles of repeated measurements, in nanoseconds. Each is one of the samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Spread {
    /// The smallest.
    pub min: u64,
    /// The median; of an even number, the lower middle one.
    pub p50: u64,
    /// The 90th percentile.
    pub p90: u64,
    /// The 99th percentile.
    pub p99: u64,
    /// The largest.
    pub max: u64,
}

impl Spread {
    /// The spread of the samples, or `None` if there are none.
    ///
    /// ```
    /// let spread = clinit_stats::Spread::of((1..=20).rev()).unwrap();
    /// assert_eq!([spread.min, spread.p50, spread.p90, spread.p99, spread.max], [1, 10, 18, 20, 20]);
    /// ```
    pub fn of(samples: impl IntoIterator<Item = u64>) -> Option<Self> {
        let mut sorted: Vec<_> = samples.into_iter().collect();
        sorted.sort_unstable();
        let min = *sorted.first()?;
        let [p50, p90, p99, max] =
            [50, 90, 99, 100].map(|percent| sorted[(sorted.len() * percent).div_ceil(100) - 1]);
        Some(Self { min, p50, p90, p99, max })
    }
}
