//! The time on the critical path that is neither boot, an initializer nor loading, by the method that spent it.

use std::cmp::Reverse;

use clinit_runtime::{SpanKind, ThreadId, observed::EMPTY_STACK};
use foldhash::HashMap;

use super::{Cause, Causes, Profile, Replay, Tally};
use crate::{CriticalPath, budget::boot_end_ns, stretches::Stretches};

/// One sample says nothing of a longer stretch than this, in which the sampler itself was held up.
const LONGEST_PER_SAMPLE_NS: u64 = 20_000_000;

#[derive(Clone, Debug, Default)]
pub(super) struct Pool {
    methods: HashMap<String, Tally>,
    unexplained_ns: u64,
}

/// The innermost method outside the JDK or, with none on the stack, the innermost of all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Method {
    /// As `a.B.run`.
    pub name: String,
    /// The mean over the runs. The samples are those of all runs.
    pub time: Tally,
}

impl Pool {
    pub fn add(&mut self, replay: &Replay<'_>) {
        let (path, boot_ns, elsewhere) =
            (CriticalPath::of(replay.run), boot_end_ns(replay.scenario, replay.run), elsewhere(replay));
        let (mut methods, mut outside_ns, mut explained_ns) = (HashMap::<_, Tally>::default(), 0, 0);
        for leg in path.legs().iter().filter(|leg| leg.end_ns > boot_ns) {
            let (from_ns, elsewhere) = (leg.start_ns.max(boot_ns), elsewhere.get(&leg.thread));
            let outside = |start_ns, end_ns| {
                end_ns - start_ns - elsewhere.map_or(0, |stretches| stretches.overlap_ns(start_ns, end_ns))
            };
            outside_ns += outside(from_ns, leg.end_ns);
            for sampled in replay.samples(leg.thread, from_ns, leg.end_ns) {
                let (start_ns, end_ns) = (sampled.start_ns.max(from_ns), sampled.end_ns.min(leg.end_ns));
                let ns = outside(start_ns, end_ns).min(u64::from(sampled.samples) * LONGEST_PER_SAMPLE_NS);
                if ns == 0 || sampled.stack == EMPTY_STACK {
                    continue;
                }
                explained_ns += ns;
                // A sample from inside an initializer or a load shows what those did, not the code around them.
                let stack = replay.observed.positions(sampled.stack);
                if 2 * ns < end_ns - start_ns || stack.clone().any(|frame| replay.kinds[frame].is_initializer)
                {
                    continue;
                }
                let frame =
                    stack.clone().find(|&frame| !replay.kinds[frame].is_platform).or(stack.clone().next());
                let causes = Causes::of(stack.map(|frame| replay.kinds[frame]));
                let mut tally = replay.tally(leg.thread, [start_ns, end_ns], sampled.samples, causes);
                if !causes.iter().any(|cause| cause == Cause::Loading) {
                    tally.causes.remove(&Cause::Loading);
                }
                tally.ns = ns;
                tally.causes.values_mut().for_each(|cause_ns| *cause_ns = ns.min(*cause_ns));
                let name = frame.map_or("", |frame| &replay.methods[frame]);
                methods.entry(name).or_default().merge(&tally);
            }
        }
        // The samples that were kept stand for those that were not.
        let kept_ns: u64 = methods.values().map(|tally| tally.ns).sum();
        self.unexplained_ns =
            self.unexplained_ns.saturating_add(outside_ns - if kept_ns > 0 { explained_ns } else { 0 });
        for (name, tally) in methods {
            self.methods
                .entry(name.into())
                .or_default()
                .merge(&tally.scaled(explained_ns as f64 / kept_ns as f64));
        }
    }
}

/// By thread, the time in initializers and in loading.
fn elsewhere(replay: &Replay<'_>) -> HashMap<ThreadId, Stretches> {
    let claims = replay.run.classes.iter().filter(|claimed| claimed.parent.is_none());
    let loads = replay
        .run
        .spans
        .iter()
        .filter(|span| span.within.is_none() && matches!(span.kind, SpanKind::Load(_)));
    let mut all: Vec<_> =
        claims.map(|claimed| (claimed.timing.start_ns(), claimed.timing.end_ns(), claimed.thread)).collect();
    all.extend(loads.map(|span| (span.start_ns, span.end_ns, span.thread)));
    all.sort_unstable();
    let mut by_thread = HashMap::<_, Stretches>::default();
    all.into_iter()
        .for_each(|(start_ns, end_ns, thread)| by_thread.entry(thread).or_default().push(start_ns, end_ns));
    by_thread
}

impl Profile {
    /// Longest first.
    pub fn methods(&self) -> Vec<Method> {
        let mean = |(name, tally): (&String, &Tally)| Method {
            name: name.clone(),
            time: tally.clone().scaled(1.0 / self.runs as f64),
        };
        let mut methods: Vec<_> = self.outside.methods.iter().map(mean).collect();
        methods.sort_by(|one, other| {
            (Reverse(one.time.ns), &one.name).cmp(&(Reverse(other.time.ns), &other.name))
        });
        methods
    }

    /// The mean time outside initializers and loading for which no sample shows a method.
    pub fn unexplained_ns(&self) -> u64 {
        self.outside.unexplained_ns / self.runs.max(1) as u64
    }
}
