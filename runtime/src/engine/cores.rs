//! Working threads that share cores equally.
//!
//! All workers advance at one rate, so one counter of the service that each has had is enough, and a worker is
//! done when the counter reaches its target (Parekh and Gallager's virtual time, 1993).

use std::{cmp::Reverse, collections::BinaryHeap, num::NonZeroU32};

use super::world::Rank;

/// Service is counted in nanoseconds over lcm(1..=36), so a share among up to 36 workers is exact. Among more,
/// it is rounded up by under 10⁻¹⁴ ns, which keeps an end that falls on a whole nanosecond there.
const PARTS: u128 = 144_403_552_893_600;

pub(super) struct Cores {
    count: u128,
    service: u128,
    /// The time that `service` stands at.
    as_of: u64,
    workers: BinaryHeap<Reverse<(u128, Rank)>>,
}

impl Cores {
    pub fn new(count: NonZeroU32) -> Self {
        Self { count: count.get().into(), service: 0, as_of: 0, workers: BinaryHeap::new() }
    }

    pub fn has_one_free(&self) -> bool {
        (self.workers.len() as u128) < self.count
    }

    pub fn begin(&mut self, worker: Rank, ns: u64, now: u64) {
        self.advance(now);
        self.workers.push(Reverse((self.service + u128::from(ns) * PARTS, worker)));
    }

    /// The first whole nanosecond at which a worker is done, unless others join.
    pub fn next_end(&self) -> Option<u64> {
        let Reverse((target, _)) = self.workers.peek()?;
        let (cores, workers) = self.share();
        Some(self.as_of + (target.saturating_sub(self.service) * workers).div_ceil(cores * PARTS) as u64)
    }

    /// Takes off one worker that is done by `now`.
    pub fn pop_done(&mut self, now: u64) -> Option<Rank> {
        self.advance(now);
        self.workers.peek().filter(|Reverse((target, _))| *target <= self.service)?;
        self.workers.pop().map(|Reverse((_, worker))| worker)
    }

    /// Each worker's speed, as a fraction.
    fn share(&self) -> (u128, u128) {
        let workers = self.workers.len() as u128;
        if workers > self.count { (self.count, workers) } else { (1, 1) }
    }

    fn advance(&mut self, now: u64) {
        let (cores, workers) = self.share();
        self.service += (u128::from(now - self.as_of) * cores * PARTS).div_ceil(workers);
        self.as_of = now;
    }
}
