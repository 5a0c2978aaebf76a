//! Sums over many initializations.

use std::{iter::Sum, ops::AddAssign};

use crate::{Ending, Timing};

/// Sums over a set of initializations, in nanoseconds.
///
/// Inclusive sums grow with the square of the nesting depth, so times are 128 bits wide.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Totals {
    /// Initializations that succeeded. This is ART's `class_init_count`.
    pub initialized: u64,
    /// Initializations that failed.
    pub failed: u64,
    /// Initializations that were cut off.
    pub unfinished: u64,
    /// Summed [`Timing::inclusive_ns`].
    pub inclusive_ns: u128,
    /// Summed [`Timing::exclusive_ns`].
    pub exclusive_ns: u128,
    /// Summed [`Timing::triggered_ns`].
    pub triggered_ns: u128,
    /// Waiting, as passed to [`Totals::add_blocked`]. For a thread, that is inside initializers or not.
    pub blocked_ns: u128,
    /// Summed [`Timing::self_ns`].
    pub self_ns: u128,
    /// Summed [`Timing::loading_ns`].
    pub loading_ns: u128,
    /// Loading, as passed to [`Totals::add_loading`]. For a thread, that is inside initializers or not.
    pub all_loading_ns: u128,
    /// Exclusive time of the successful initializations only. This is ART's `class_init_time_ns`.
    pub art_init_time_ns: u128,
}

impl Totals {
    /// Adds an initialization that has ended. Its waits go through [`Totals::add_blocked`].
    #[inline]
    pub fn add(&mut self, timing: &Timing, ending: Ending) {
        self.inclusive_ns += u128::from(timing.inclusive_ns());
        self.exclusive_ns += u128::from(timing.exclusive_ns());
        self.triggered_ns += u128::from(timing.triggered_ns());
        self.self_ns += u128::from(timing.self_ns());
        self.loading_ns += u128::from(timing.loading_ns());
        match ending {
            Ending::Completed => {
                self.initialized += 1;
                self.art_init_time_ns += u128::from(timing.exclusive_ns());
            }
            Ending::Failed => self.failed += 1,
            Ending::Unfinished => self.unfinished += 1,
        }
    }

    /// Adds a wait.
    #[inline]
    pub fn add_blocked(&mut self, ns: u64) {
        self.blocked_ns += u128::from(ns);
    }

    /// Adds time spent loading or linking.
    #[inline]
    pub fn add_loading(&mut self, ns: u64) {
        self.all_loading_ns += u128::from(ns);
    }

    /// All initializations, however they ended.
    pub fn claimed(&self) -> u64 {
        self.initialized + self.failed + self.unfinished
    }

    /// Summed [`Timing::supers_ns`].
    pub fn supers_ns(&self) -> u128 {
        self.inclusive_ns - self.exclusive_ns
    }
}

impl AddAssign for Totals {
    fn add_assign(&mut self, other: Self) {
        self.initialized += other.initialized;
        self.failed += other.failed;
        self.unfinished += other.unfinished;
        self.inclusive_ns += other.inclusive_ns;
        self.exclusive_ns += other.exclusive_ns;
        self.triggered_ns += other.triggered_ns;
        self.blocked_ns += other.blocked_ns;
        self.self_ns += other.self_ns;
        self.loading_ns += other.loading_ns;
        self.all_loading_ns += other.all_loading_ns;
        self.art_init_time_ns += other.art_init_time_ns;
    }
}

impl Sum for Totals {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |mut sum, part| {
            sum += part;
            sum
        })
    }
}
