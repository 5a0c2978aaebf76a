//! The time of one initialization, and the only place where nested time is subtracted.

/// Where the time of one initialization went, in nanoseconds.
///
/// Its owner reports each event with the time it happened. Until the initializer begins, all time goes to
/// the supertypes, so nested initializations and waits before that point are not counted again.
///
/// ```
/// let mut timing = clinit_stats::Timing::claimed_at(0);
/// timing.add_triggered(4); // the superclass
/// timing.begin_body(4);
/// timing.add_triggered(5);
/// timing.add_blocked(2);
/// timing.end(16);
/// assert_eq!((timing.inclusive_ns(), timing.exclusive_ns(), timing.self_ns()), (16, 12, 5));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    start: u64,
    body_start: u64,
    end: u64,
    triggered: u64,
    blocked: u64,
    loading: u64,
}

const NOT_BEGUN: u64 = u64::MAX;

impl Timing {
    /// Starts the timing of an initialization that was claimed at `now`.
    #[inline]
    pub fn claimed_at(now: u64) -> Self {
        Self { start: now, body_start: NOT_BEGUN, end: now, triggered: 0, blocked: 0, loading: 0 }
    }

    /// The supertypes are done, and the initializer begins.
    #[inline]
    pub fn begin_body(&mut self, now: u64) {
        self.body_start = now;
    }

    /// An initialization nested directly inside this one took `inclusive_ns`.
    #[inline]
    pub fn add_triggered(&mut self, inclusive_ns: u64) {
        if self.body_start != NOT_BEGUN {
            self.triggered += inclusive_ns;
        }
    }

    /// The thread waited while this was its innermost initialization.
    #[inline]
    pub fn add_blocked(&mut self, ns: u64) {
        if self.body_start != NOT_BEGUN {
            self.blocked += ns;
        }
    }

    /// The initializer spent time loading or linking.
    #[inline]
    pub fn add_loading(&mut self, ns: u64) {
        self.loading += ns;
    }

    /// The initialization ended, or was cut off, at `now`.
    #[inline]
    pub fn end(&mut self, now: u64) {
        self.end = now;
    }

    /// When it was claimed.
    #[inline]
    pub fn start_ns(&self) -> u64 {
        self.start
    }

    /// When it ended.
    #[inline]
    pub fn end_ns(&self) -> u64 {
        self.end
    }

    /// From the claim to the end.
    #[inline]
    pub fn inclusive_ns(&self) -> u64 {
        self.end - self.start
    }

    /// The part spent on the superclass and superinterfaces, waiting for them included.
    #[inline]
    pub fn supers_ns(&self) -> u64 {
        self.body_start.min(self.end) - self.start
    }

    /// Inclusive time less the supertypes.
    #[inline]
    pub fn exclusive_ns(&self) -> u64 {
        self.inclusive_ns() - self.supers_ns()
    }

    /// Inclusive time of the initializations that its own initializer started.
    #[inline]
    pub fn triggered_ns(&self) -> u64 {
        self.triggered
    }

    /// What its own initializer waited.
    #[inline]
    pub fn blocked_ns(&self) -> u64 {
        self.blocked
    }

    /// Exclusive time less triggered and blocked time. Only this sums with no double counting.
    #[inline]
    pub fn self_ns(&self) -> u64 {
        self.exclusive_ns() - self.triggered - self.blocked
    }

    /// The part of self time spent loading or linking.
    #[inline]
    pub fn loading_ns(&self) -> u64 {
        self.loading
    }
}

/// How an initialization, or a thread, ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It ran to its end.
    Completed,
    /// It threw, or a supertype did.
    Failed,
    /// It was still open when the run ended.
    Unfinished,
}
