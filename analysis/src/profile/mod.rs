//! What the samples of deep recordings say: the lines of each initializer, and the methods that run outside them.

mod calls;
mod causes;
mod fields;
mod lines;
mod outside;

use std::{cmp::Reverse, collections::BTreeMap, sync::Arc};

pub use causes::Cause;
use clinit_runtime::{
    Options, Run, Scenario, SleepCause, SpanKind, ThreadId,
    observed::{Observed, Sampled},
    simulate,
};
pub use fields::FieldCost;
use foldhash::HashMap;
pub use lines::{Line, Lines, Reading};
pub use outside::Method;

use self::causes::{Causes, FrameKind};
use crate::{classes::is_platform_named, stretches::Stretches};

/// With fewer, a figure can be off by a fifth or more.
pub const FEW_SAMPLES: u64 = 5;
/// A cause with less of the time than one part in this many is not named.
const LEAST_CAUSE: u64 = 10;

/// The samples of one or more runs of a program, pooled.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    runs: usize,
    classes: HashMap<String, lines::Pool>,
    outside: outside::Pool,
}

impl Profile {
    /// Adds a run, if it is deep. Samples belong to the recorded times, so only the mark is taken from `how`.
    pub fn add(&mut self, scenario: &Scenario, how: &Options) {
        let observed = &*scenario.info().observed;
        let mut options = Options::default();
        (options.timeline, options.until) = (true, how.until.clone());
        let Some(Ok(run)) = observed.is_deep().then(|| simulate(scenario, &options)) else { return };
        let replay = Replay::new(scenario, &run, observed);
        self.runs += 1;
        lines::add(&replay, &mut self.classes);
        self.outside.add(&replay);
    }

    /// How many deep runs it holds.
    pub fn runs(&self) -> usize {
        self.runs
    }
}

/// Sampled time, with that of each cause. Causes overlap: a `ServiceLoader` may open jars.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub ns: u64,
    pub samples: u64,
    causes: BTreeMap<Cause, u64>,
}

impl Tally {
    /// Those with a tenth of the time or more, longest first.
    pub fn causes(&self) -> Vec<(Cause, u64)> {
        let mut causes: Vec<_> = self.causes.iter().map(|(&cause, &ns)| (cause, ns)).collect();
        causes.retain(|&(_, ns)| ns > 0 && ns >= self.ns / LEAST_CAUSE);
        causes.sort_by_key(|&(_, ns)| Reverse(ns));
        causes
    }

    fn merge(&mut self, other: &Self) {
        self.ns = self.ns.saturating_add(other.ns);
        self.samples = self.samples.saturating_add(other.samples);
        for (&cause, &ns) in &other.causes {
            let sum = self.causes.entry(cause).or_default();
            *sum = sum.saturating_add(ns);
        }
    }

    fn scaled(mut self, factor: f64) -> Self {
        self.causes
            .values_mut()
            .chain([&mut self.ns])
            .for_each(|ns| *ns = (*ns as f64 * factor).round() as u64);
        self
    }
}

/// One run, laid out for looking up its samples.
struct Replay<'a> {
    scenario: &'a Scenario,
    run: &'a Run,
    observed: &'a Observed,
    /// By the position of the frame.
    kinds: Vec<FrameKind>,
    methods: Vec<Arc<str>>,
    /// What the steps know exactly, and a stack may not show.
    timed: HashMap<(ThreadId, Cause), Stretches>,
}

impl<'a> Replay<'a> {
    fn new(scenario: &'a Scenario, run: &'a Run, observed: &'a Observed) -> Self {
        let mut timed = HashMap::<_, Stretches>::default();
        for span in &run.spans {
            let cause = match span.kind {
                SpanKind::Load(_) => Cause::Loading,
                SpanKind::SleepOn(SleepCause::Collection) => Cause::Collection,
                SpanKind::SleepOn(SleepCause::Io) => Cause::Files,
                SpanKind::SleepOn(SleepCause::Network) => Cause::Network,
                _ => Cause::Waiting,
            };
            timed.entry((span.thread, cause)).or_default().push(span.start_ns, span.end_ns);
        }
        let methods: Vec<Arc<str>> =
            observed.frames.iter().map(|frame| format!("{}.{}", frame.class, frame.method).into()).collect();
        let kinds = observed
            .frames
            .iter()
            .zip(&methods)
            .map(|(frame, name)| FrameKind::of(frame, name, is_platform_named(scenario, &frame.class)))
            .collect();
        Self { scenario, run, observed, kinds, methods, timed }
    }

    /// Those that overlap the time between two instants.
    fn samples(&self, thread: ThreadId, start_ns: u64, end_ns: u64) -> &'a [Sampled] {
        let all = self.observed.samples.get(self.scenario.thread_name(thread)).map_or(&[][..], Vec::as_slice);
        let later = &all[all.partition_point(|sampled| sampled.end_ns <= start_ns)..];
        &later[..later.partition_point(|sampled| sampled.start_ns < end_ns)]
    }

    /// A stretch of a thread's time in which its stack showed these causes.
    fn tally(&self, thread: ThreadId, [start_ns, end_ns]: [u64; 2], samples: u32, shown: Causes) -> Tally {
        let ns = end_ns - start_ns;
        let timed = |cause| {
            self.timed.get(&(thread, cause)).map_or(0, |stretches| stretches.overlap_ns(start_ns, end_ns))
        };
        let mut causes: BTreeMap<_, _> =
            Cause::TIMED.into_iter().map(|cause| (cause, timed(cause))).collect();
        let rest_ns = ns.saturating_sub(causes.values().sum());
        causes.extend(shown.iter().map(|cause| (cause, ns)));
        if shown.iter().all(|cause| cause == Cause::OtherClasses) {
            causes.insert(Cause::Computing, rest_ns);
        }
        Tally { ns, samples: samples.into(), causes }
    }
}
