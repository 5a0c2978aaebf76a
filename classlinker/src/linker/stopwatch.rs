//! Times one thread's initializations, reading the clock only while stats are on.

use clinit_stats::{Ending, Recorder, Timing};

use super::ClassLinker;
use crate::ClassId;

pub(super) struct Stopwatch<'a> {
    linker: &'a ClassLinker,
    recorder: Recorder,
    /// The innermost open initializations: those claimed since stats were last seen to be off.
    open: Vec<Timing>,
    latest: u64,
}

impl<'a> Stopwatch<'a> {
    pub fn new(linker: &'a ClassLinker, thread_name: &str) -> Self {
        Self { linker, recorder: linker.stats.recorder(thread_name), open: Vec::new(), latest: 0 }
    }

    fn now(&mut self) -> Option<u64> {
        if !self.linker.stats.is_enabled() {
            // With a step unseen, their self times would be wrong.
            self.open.clear();
            return None;
        }
        // A thread that moves to another core can see the counter step back.
        self.latest = self.latest.max((self.linker.clock)());
        Some(self.latest)
    }

    pub fn claimed(&mut self) {
        let timing = self.now().map(Timing::claimed_at);
        self.open.extend(timing);
    }

    pub fn body_begins(&mut self) {
        if let (Some(now), Some(timing)) = (self.now(), self.open.last_mut()) {
            timing.begin_body(now);
        }
    }

    /// Ends the innermost timing and runs `release`, which comes before the bookkeeping so that no waiter pays for that.
    pub fn released(&mut self, class: ClassId, succeeded: bool, release: impl FnOnce()) {
        let now = self.now();
        release();
        let (Some(now), Some(mut timing)) = (now, self.open.pop()) else { return };
        timing.end(now);
        if let Some(parent) = self.open.last_mut() {
            parent.add_triggered(timing.inclusive_ns());
        }
        let ending = if succeeded { Ending::Completed } else { Ending::Failed };
        self.recorder.record(&timing, ending);
        if let Some(observer) = &self.linker.observer {
            observer(class, &timing, ending);
        }
    }

    pub fn blocked<R>(&mut self, wait: impl FnOnce() -> R) -> R {
        self.measure(wait, Timing::add_blocked, Recorder::record_blocked)
    }

    pub fn loading<R>(&mut self, load: impl FnOnce() -> R) -> R {
        self.measure(load, Timing::add_loading, Recorder::record_loading)
    }

    fn measure<R>(
        &mut self,
        action: impl FnOnce() -> R,
        add: fn(&mut Timing, u64),
        record: fn(&Recorder, u64),
    ) -> R {
        let start = self.now();
        let result = action();
        if let (Some(start), Some(end)) = (start, self.now()) {
            record(&self.recorder, end - start);
            if let Some(timing) = self.open.last_mut() {
                add(timing, end - start);
            }
        }
        result
    }
}
