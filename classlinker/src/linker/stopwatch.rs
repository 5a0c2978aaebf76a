//! Times one thread's initializations, reading the clock only while stats are on.

use std::sync::Arc;

use clinit_stats::{Ending, Recorder, Stats, ThreadLabel, Timing};

use super::Finished;
use crate::protocol::Reason;

pub(super) type Clock = dyn Fn() -> u64 + Send + Sync;
pub(super) type Observer<C> = dyn Fn(&Finished<'_, C>) + Send + Sync;

/// Where a linker's times come from, and where they go.
#[derive(Clone)]
pub(super) struct Instruments<C> {
    pub clock: Arc<Clock>,
    pub stats: Arc<Stats>,
    pub observer: Option<Arc<Observer<C>>>,
}

pub(super) struct Stopwatch<C> {
    instruments: Instruments<C>,
    recorder: Recorder,
    /// The innermost open initializations: those claimed since stats were last seen to be off.
    open: Vec<Open<C>>,
    latest: u64,
    /// How much of the thread's time lies in initializations, waits and loads that have ended.
    covered: u64,
    /// How many steps went untimed. Whatever spans one would get a wrong self time, and is dropped.
    missed: u64,
}

struct Open<C> {
    class: C,
    reason: Reason,
    timing: Timing,
    began: Reading,
}

/// The stopwatch at the start of something.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub now: u64,
    covered: u64,
    missed: u64,
}

#[derive(Clone, Copy)]
pub(super) enum Activity {
    Blocked,
    Loading,
}

impl<C: Clone> Stopwatch<C> {
    pub fn new(instruments: Instruments<C>, thread_name: &str) -> Self {
        Self {
            recorder: instruments.stats.recorder(thread_name),
            instruments,
            open: Vec::new(),
            latest: 0,
            covered: 0,
            missed: 0,
        }
    }

    pub fn label(&self) -> &ThreadLabel {
        self.recorder.label()
    }

    pub fn read(&mut self) -> Option<Reading> {
        if !self.instruments.stats.is_enabled() {
            self.open.clear();
            self.missed += 1;
            return None;
        }
        // A thread that moves to another core can see the counter step back.
        self.latest = self.latest.max((self.instruments.clock)());
        Some(Reading { now: self.latest, covered: self.covered, missed: self.missed })
    }

    pub fn claimed(&mut self, class: C, reason: Reason) {
        let open =
            self.read().map(|began| Open { class, reason, timing: Timing::claimed_at(began.now), began });
        self.open.extend(open);
    }

    pub fn body_begins(&mut self) {
        if let (Some(reading), Some(open)) = (self.read(), self.open.last_mut()) {
            open.timing.begin_body(reading.now);
        }
    }

    /// Ends the innermost timing. `release` runs before the bookkeeping, so that no waiter pays for that.
    pub fn released(&mut self, ending: Ending, release: impl FnOnce()) {
        let end = self.read();
        release();
        let (Some(end), Some(Open { class, reason, mut timing, began })) = (end, self.open.pop()) else {
            return;
        };
        timing.end(end.now);
        self.covered = began.covered + timing.inclusive_ns();
        let parent = self.open.last_mut().map(|parent| {
            parent.timing.add_triggered(timing.inclusive_ns());
            parent.class.clone()
        });
        self.recorder.record(&timing, ending);
        if let Some(observer) = &self.instruments.observer {
            observer(&Finished { class, thread: self.label(), parent, reason, ending, timing });
        }
    }

    /// Books the time since `began`, less what was booked in between, and returns the time now.
    pub fn ended(&mut self, activity: Activity, began: Reading) -> Option<u64> {
        let end = self.read().filter(|end| began.missed == end.missed)?;
        // Only a span that outlives its initializer can cover less than nothing.
        let ns = (end.now - began.now).saturating_sub(end.covered - began.covered);
        self.covered += ns;
        let innermost = self.open.last_mut().map(|open| &mut open.timing).into_iter();
        match activity {
            Activity::Blocked => {
                self.recorder.record_blocked(ns);
                innermost.for_each(|timing| timing.add_blocked(ns));
            }
            Activity::Loading => {
                self.recorder.record_loading(ns);
                innermost.for_each(|timing| timing.add_loading(ns));
            }
        }
        Some(end.now)
    }
}
