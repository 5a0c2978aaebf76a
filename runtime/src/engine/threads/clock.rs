//! The time of a run on real threads.

use std::sync::{
    OnceLock,
    atomic::{AtomicU64, Ordering::SeqCst},
};

/// No two readings are equal, so they put all that the threads did in one order.
#[derive(Default)]
pub(super) struct Clock {
    pub source: quanta::Clock,
    zero: OnceLock<u64>,
    next: AtomicU64,
    stopped_at: OnceLock<u64>,
}

impl Clock {
    /// Nanoseconds since the first reading.
    pub fn now(&self) -> u64 {
        let reading = self.source.raw();
        let elapsed = self.source.delta_as_nanos(*self.zero.get_or_init(|| reading), reading);
        let elapsed = elapsed.min(self.stopped_at.get().copied().unwrap_or(u64::MAX));
        let (Ok(next) | Err(next)) =
            self.next.fetch_update(SeqCst, SeqCst, |next| Some(next.max(elapsed) + 1));
        next.max(elapsed)
    }

    /// Ends the run. The time that threads take to notice does not count.
    pub fn stop(&self) {
        _ = self.stopped_at.set(self.now());
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped_at.get().is_some()
    }
}
