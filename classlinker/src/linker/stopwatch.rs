//! Times one thread's initializations, reading the clock only while stats are on.

use clinit_stats::{Ending, Recorder, ThreadLabel, Timing};

use super::{ClassLinker, Finished};
use crate::{ClassId, protocol::Reason};

pub(super) struct Stopwatch<'a> {
    linker: &'a ClassLinker,
    recorder: Recorder,
    /// The innermost open initializations: those claimed since stats were last seen to be off.
    open: Vec<Open>,
    latest: u64,
    /// How much of the thread's time lies in initializations, waits and loads that have ended.
    covered: u64,
    /// How many steps went untimed. Whatever spans one would get a wrong self time, and is dropped.
    missed: u64,
}

struct Open {
    class: ClassId,
    reason: Reason,
    timing: Timing,
    began: Reading,
}

/// The stopwatch at the start of something.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    now: u64,
    covered: u64,
    missed: u64,
}

#[derive(Clone, Copy)]
pub(super) enum Activity {
    Blocked,
    Loading,
}

impl<'a> Stopwatch<'a> {
    pub fn new(linker: &'a ClassLinker, thread_name: &str) -> Self {
        Self {
            linker,
            recorder: linker.stats.recorder(thread_name),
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
        if !self.linker.stats.is_enabled() {
            self.open.clear();
            self.missed += 1;
            return None;
        }
        // A thread that moves to another core can see the counter step back.
        self.latest = self.latest.max((self.linker.clock)());
        Some(Reading { now: self.latest, covered: self.covered, missed: self.missed })
    }

    pub fn claimed(&mut self, class: ClassId, reason: Reason) {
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
    pub fn released(&mut self, succeeded: bool, release: impl FnOnce()) {
        let end = self.read();
        release();
        let (Some(end), Some(Open { class, reason, mut timing, began })) = (end, self.open.pop()) else {
            return;
        };
        timing.end(end.now);
        self.covered = began.covered + timing.inclusive_ns();
        let parent = self.open.last_mut().map(|parent| {
            parent.timing.add_triggered(timing.inclusive_ns());
            parent.class
        });
        let ending = if succeeded { Ending::Completed } else { Ending::Failed };
        self.recorder.record(&timing, ending);
        if let Some(observer) = &self.linker.observer {
            observer(&Finished { class, thread: self.label(), parent, reason, ending, timing });
        }
    }

    /// Books the time since `began`, less what was booked in between.
    pub fn ended(&mut self, activity: Activity, began: Option<Reading>) {
        let Some((began, end)) = began.zip(self.read()).filter(|(began, end)| began.missed == end.missed)
        else {
            return;
        };
        let ns = (end.now - began.now) - (end.covered - began.covered);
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
    }
}
