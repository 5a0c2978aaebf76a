//! Stats that many threads record while another reads them.

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicU64, Ordering},
};

use crossbeam::utils::CachePadded;
use parking_lot::Mutex;

use crate::{Ending, Histograms, Timing, Totals};

/// Sums and distributions, of one thread or of all.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Summary {
    /// The sums.
    pub totals: Totals,
    /// The distributions.
    pub histograms: Histograms,
}

/// Says which thread. Names may repeat; numbers do not.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ThreadLabel {
    /// From zero, in the order that threads were added.
    pub number: u64,
    /// The name that it was given.
    pub name: String,
}

/// Each recording thread has a lock and cache lines of its own. Only a reader can make it wait.
type Shard = Arc<CachePadded<Mutex<Summary>>>;

/// Per-thread and global stats that can be read, reset and turned off while threads record.
#[derive(Debug)]
pub struct Stats {
    enabled: CachePadded<AtomicBool>,
    shards: Mutex<Vec<(ThreadLabel, Shard)>>,
    threads_added: AtomicU64,
}

impl Default for Stats {
    /// Empty stats, turned on.
    fn default() -> Self {
        Self {
            enabled: CachePadded::new(AtomicBool::new(true)),
            shards: Mutex::default(),
            threads_added: AtomicU64::new(0),
        }
    }
}

impl Stats {
    /// Adds a thread. Its numbers outlive the recorder, until the next [`Stats::reset`].
    pub fn recorder(&self, thread_name: &str) -> Recorder {
        let shard = Shard::default();
        let mut shards = self.shards.lock();
        let label = ThreadLabel {
            number: self.threads_added.fetch_add(1, Ordering::Relaxed),
            name: thread_name.into(),
        };
        shards.push((label.clone(), Arc::clone(&shard)));
        Recorder { label, shard }
    }

    /// Whether threads should time what they do. Ask before reading a clock.
    #[inline]
    pub fn is_enabled(&self) -> bool {
        self.enabled.load(Ordering::Relaxed)
    }

    /// Turns timing on or off.
    pub fn set_enabled(&self, enabled: bool) {
        self.enabled.store(enabled, Ordering::Relaxed);
    }

    /// Everything recorded so far. The global summary is exactly the sum of the threads'.
    pub fn snapshot(&self) -> Snapshot {
        let threads =
            self.shards.lock().iter().map(|(label, shard)| (label.clone(), shard.lock().clone())).collect();
        Snapshot::of(threads)
    }

    /// Starts again from zero, and returns what was there. Each update is either returned or kept.
    pub fn reset(&self) -> Snapshot {
        let mut threads = Vec::new();
        self.shards.lock().retain(|(label, shard)| {
            // Asked first: a thread that is gone by now can add nothing after its numbers are taken.
            let still_recording = Arc::strong_count(shard) > 1;
            threads.push((label.clone(), std::mem::take(&mut *shard.lock())));
            still_recording
        });
        Snapshot::of(threads)
    }
}

/// One thread's way into [`Stats`].
#[derive(Debug)]
pub struct Recorder {
    label: ThreadLabel,
    shard: Shard,
}

impl Recorder {
    /// How snapshots name this thread.
    pub fn label(&self) -> &ThreadLabel {
        &self.label
    }

    /// Records an initialization that has ended.
    pub fn record(&self, timing: &Timing, ending: Ending) {
        let mut summary = self.shard.lock();
        summary.totals.add(timing, ending);
        summary.histograms.record(timing);
    }

    /// Records a wait, inside an initializer or not.
    pub fn record_blocked(&self, ns: u64) {
        self.shard.lock().totals.add_blocked(ns);
    }

    /// Records loading or linking, inside an initializer or not.
    pub fn record_loading(&self, ns: u64) {
        self.shard.lock().totals.add_loading(ns);
    }
}

/// The stats at one moment.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Snapshot {
    /// Each thread and its numbers, in the order that the threads were added.
    pub threads: Vec<(ThreadLabel, Summary)>,
    /// All threads together.
    pub global: Summary,
}

impl Snapshot {
    fn of(threads: Vec<(ThreadLabel, Summary)>) -> Self {
        let mut global = Summary::default();
        for (_, thread) in &threads {
            global.totals += thread.totals;
            global.histograms.merge(&thread.histograms);
        }
        Self { threads, global }
    }
}
