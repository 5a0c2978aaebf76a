//! The chain of threads that the milestone waited for.

use clinit_runtime::{Blocker, ClaimId, Run, SpanKind, ThreadId};
use foldhash::HashMap;

use crate::stretches::Stretches;

/// One thread's stretch of the path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Leg {
    /// The thread.
    pub thread: ThreadId,
    /// When the path came to it.
    pub start_ns: u64,
    /// When the path left it.
    pub end_ns: u64,
    /// What it had been waiting for until then. `None` if it had just started.
    pub after: Option<Blocker>,
}

/// The path from time zero to the milestone along which no thread waits. Only time on it can be saved, unless
/// threads compete for cores.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CriticalPath {
    legs: Vec<Leg>,
    by_thread: HashMap<ThreadId, Stretches>,
    self_ns: Vec<u64>,
    sleep_ns: u64,
}

impl CriticalPath {
    /// The path of a run. It is empty if the run never reached the milestone.
    pub fn of(run: &Run) -> Self {
        let mut path = Self { legs: legs(run), ..Self::default() };
        for leg in &path.legs {
            path.by_thread.entry(leg.thread).or_default().push(leg.start_ns, leg.end_ns);
        }
        // A parent is claimed before its children, so its entry is there to subtract from.
        for class in &run.classes {
            let inclusive = path.overlap_ns(class.thread, class.timing.start_ns(), class.timing.end_ns());
            path.self_ns.push(inclusive);
            class.parent.into_iter().for_each(|parent| path.self_ns[parent.index()] -= inclusive);
        }
        let sleeps = run.spans.iter().filter(|span| span.kind.is_sleep());
        path.sleep_ns = sleeps.map(|span| path.overlap_ns(span.thread, span.start_ns, span.end_ns)).sum();
        path
    }

    /// The legs in order of time. Each begins where the one before ends.
    pub fn legs(&self) -> &[Leg] {
        &self.legs
    }

    /// How much of a class's self time is on the path.
    pub fn self_ns(&self, claim: ClaimId) -> u64 {
        self.self_ns[claim.index()]
    }

    /// How much of the path is the self time of some class.
    pub fn initializing_ns(&self) -> u64 {
        self.self_ns.iter().sum()
    }

    /// How much of the path is `sleep`.
    pub fn sleep_ns(&self) -> u64 {
        self.sleep_ns
    }

    /// How much of a thread's time between two instants is on the path.
    pub fn overlap_ns(&self, thread: ThreadId, start_ns: u64, end_ns: u64) -> u64 {
        self.by_thread.get(&thread).map_or(0, |legs| legs.overlap_ns(start_ns, end_ns))
    }
}

/// Walks back from the milestone, crossing to whichever thread ended a wait or started this one.
fn legs(run: &Run) -> Vec<Leg> {
    let Some(startup) = &run.startup else { return Vec::new() };
    let threads: HashMap<_, _> = run.threads.iter().map(|thread| (thread.thread, thread)).collect();
    let mut waits = run.spans.iter().rev().peekable();
    let (mut legs, mut next, mut end_ns) = (Vec::new(), threads.get(&startup.thread), startup.at_ns);
    while let Some(current) = next {
        let thread = current.thread;
        let (mut start_ns, mut after, mut before) = (current.start_ns.min(end_ns), None, current.started_by);
        while let Some(span) = waits.next_if(|span| span.end_ns > current.start_ns) {
            if let SpanKind::Wait(blocker, waker) = span.kind
                && span.thread == thread
                && span.end_ns <= end_ns
            {
                (start_ns, after, before) = (span.end_ns, Some(blocker), waker);
                break;
            }
        }
        if start_ns < end_ns || after.is_some() {
            legs.push(Leg { thread, start_ns, end_ns, after });
        }
        (next, end_ns) = (before.and_then(|thread| threads.get(&thread)), start_ns);
    }
    legs.reverse();
    legs
}
