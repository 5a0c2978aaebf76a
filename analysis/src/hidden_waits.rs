//! Sleep that may really be a wait for another thread. A prediction keeps its length, however fast that thread gets.

use std::collections::{BTreeMap, BTreeSet};

use clinit_runtime::{Run, Scenario, SleepCause, Span, SpanKind};
use foldhash::HashMap;

use crate::{CriticalPath, budget::boot_end_ns};

/// So many timed sleeps in one list of steps look like a loop.
const POLLS: usize = 3;

/// What of it is on the critical path.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HiddenWaits {
    pub sleep_ns: u64,
    pub causes: BTreeSet<Option<SleepCause>>,
}

impl HiddenWaits {
    /// A sleep counts if it comes after the JVM's boot, another thread does something during it, and its cause is one
    /// that a thread can end.
    pub fn of(scenario: &Scenario, run: &Run, path: &CriticalPath) -> Self {
        let (boot_ns, activity) = (boot_end_ns(scenario, run), Activity::of(run));
        let on_path =
            |span: &Span| path.overlap_ns(span.thread, span.start_ns.max(boot_ns), span.end_ns.max(boot_ns));
        let mut groups = BTreeMap::<_, (usize, u64)>::new();
        for span in run
            .spans
            .iter()
            .filter(|span| span.kind.is_sleep() && on_path(span) > 0 && activity.is_during(span))
        {
            let (count, ns) = groups.entry((span.thread, span.within, span.kind.sleep_cause())).or_default();
            (*count, *ns) = (*count + 1, *ns + on_path(span));
        }
        let mut hidden = Self::default();
        for ((.., cause), (count, ns)) in groups {
            let may_be_a_wait = match cause {
                Some(SleepCause::Timer | SleepCause::Timeout) => count >= POLLS,
                Some(SleepCause::Boot | SleepCause::Collection | SleepCause::Io | SleepCause::Wakeup) => {
                    false
                }
                _ => true,
            };
            if may_be_a_wait {
                hidden.sleep_ns += ns;
                hidden.causes.insert(cause);
            }
        }
        hidden
    }
}

/// The start of each stretch in which some thread neither sleeps nor waits, in order, with the latest end so far.
struct Activity(Vec<(u64, u64)>);

impl Activity {
    fn of(run: &Run) -> Self {
        let mut since: HashMap<_, _> =
            run.threads.iter().map(|thread| (thread.thread, thread.start_ns)).collect();
        let pauses = run.spans.iter().filter(|span| !matches!(span.kind, SpanKind::Load(_)));
        let mut stretches: Vec<_> = pauses
            .filter_map(|span| Some((since.insert(span.thread, span.end_ns)?, span.start_ns)))
            .collect();
        stretches.extend(run.threads.iter().map(|thread| (since[&thread.thread], thread.end_ns)));
        stretches.sort_unstable();
        let mut latest_ns = 0;
        for (_, end_ns) in &mut stretches {
            latest_ns = latest_ns.max(*end_ns);
            *end_ns = latest_ns;
        }
        Self(stretches)
    }

    /// The sleeper's own stretches only touch its sleep.
    fn is_during(&self, span: &Span) -> bool {
        let begun = &self.0[..self.0.partition_point(|&(start_ns, _)| start_ns < span.end_ns)];
        begun.last().is_some_and(|&(_, end_ns)| end_ns > span.start_ns)
    }
}
