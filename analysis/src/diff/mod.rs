//! Compares two sets of runs, and says whether startup got worse.

mod classes;
mod controls;
mod costs;
mod gate;
mod machine;
mod pieces;

use std::collections::BTreeSet;

use clinit_runtime::{Mistake, Origin};
pub use clinit_stats::Difference;

pub use classes::{ChangeKind, ClassChange};
pub use costs::{Jvm, RunCosts, Trigger};
pub use gate::{Gate, Judge, Metric, Threshold, Verdict};
use machine::Comparer;
pub use machine::{Machine, Side, Speed};

use crate::classes::is_minified_name;

/// A finished comparison.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Diff {
    /// The gravest verdict of the times that are judged, or `Regressed` for a new class if the gate says so.
    pub verdict: Verdict,
    /// The threshold that was applied.
    pub fail_over: Threshold,
    /// The times that were judged.
    pub judge: Judge,
    /// Whether new classes made it fail.
    pub failed_on_new: bool,
    /// A thread that an uncaught failure ends in a head run and in no base run. However quick, that is a regression.
    pub newly_failed_thread: Option<String>,
    /// Whether both sides are single scenarios with no noise.
    pub is_exact: bool,
    /// Whether either side is an estimate.
    pub is_estimated: bool,
    /// Whether the intervals allow for a stop at any of [`Diff::LOOKS`].
    pub is_sequential: bool,
    /// The back ends that recorded or traced the runs, by name. Each sees other classes, at another cost.
    pub backends: Vec<String>,
    /// The JVM of the base's first run and of the head's, where they were recorded.
    pub jvms: [Option<Jvm>; 2],
    /// The conditions of the runs.
    pub machine: Machine,
    /// The time of the milestone.
    pub startup: Metric,
    /// Summed self time up to the milestone.
    pub self_time: Metric,
    /// If noise makes the verdict `Inconclusive`, about how many runs of each side would settle it, up to
    /// [`Diff::MOST_RUNS`].
    pub runs_needed: Option<usize>,
    /// The classes that changed up to the milestone, largest change first.
    pub classes: Vec<ClassChange>,
    /// The others that changed, after it. They have no part in the verdict.
    pub later_classes: Vec<ClassChange>,
    /// How many more are left out of both lists, since a minifier gave their names to other classes.
    pub renamed_classes: usize,
    /// Whether the runs are of system traces, which have loading and no initializers.
    pub is_of_launches: bool,
    /// The kinds of Android start among the runs, such as `cold`.
    pub starts: Vec<String>,
    /// The API level of the base's first run and of the head's, where they are of an Android app.
    pub api_levels: [Option<u32>; 2],
    /// What the head's estimate left out, each as a phrase.
    pub not_followed: Vec<String>,
}

impl Diff {
    /// Stands for this many runs or more: the change is too close to the threshold, for this noise.
    pub const MOST_RUNS: usize = 1000;

    /// The numbers of runs of each side at which a sequential comparison may stop. One that has to stop between two
    /// of them uses up the later.
    pub const LOOKS: [usize; 6] = [6, 10, 16, 25, 40, 64];

    /// Compares the runs. They count as pairs if their recordings say that they were made in turns.
    ///
    /// # Errors
    /// If a side has none, if they differ in their milestone, or if new classes are to fail it and the names are minified.
    pub fn between(base: &[RunCosts], head: &[RunCosts], gate: Gate) -> Result<Self, Mistake> {
        Self::with_looks(base, head, gate, if gate.is_sequential { Self::LOOKS.len() } else { 1 })
    }

    /// The same, for a comparison that may stop at any of this many points.
    #[doc(hidden)]
    pub fn with_looks(
        base: &[RunCosts],
        head: &[RunCosts],
        gate: Gate,
        looks: usize,
    ) -> Result<Self, Mistake> {
        require_one_milestone(base, head)?;
        let runs = base.iter().chain(head);
        let fails =
            |runs: &[RunCosts], thread: &String| runs.iter().any(|run| run.failed_threads.contains(thread));
        let newly_failed_thread =
            head.iter().flat_map(|run| &run.failed_threads).find(|thread| !fails(base, thread)).cloned();
        let comparer = Comparer::new(base, head, looks);
        let (fail_over, judge) = gate.settings(runs.clone());
        let startup = Metric::of(&comparer, fail_over, judge != Judge::SelfTime, |run| run.startup_ns.into());
        let self_time = Metric::of(&comparer, fail_over, judge != Judge::Startup, |run| run.self_ns);
        let mut classes = classes::changes(&comparer, |run| &run.classes);
        let mut later_classes = classes::changes(&comparer, |run| &run.later);
        let listed: BTreeSet<_> = classes.iter().map(|class| &class.name).collect();
        later_classes.retain(|class| !listed.contains(&class.name));
        let renamed_classes = match runs.clone().any(|run| run.is_minified) {
            true => drop_renames([&mut classes, &mut later_classes]),
            false => 0,
        };
        // A JVM's program may have the same obfuscated library on both sides.
        if gate.fail_on_new
            && runs
                .clone()
                .any(|run| run.is_minified && (renamed_classes > 0 || run.origin != Origin::Recorded))
        {
            let mistake = Mistake::new(
                "the classes have minified names, so --fail-on-new cannot tell a new one from a renamed one",
            );
            return Err(mistake
                .with_help("import each build with its own mapping.txt: `clinit import --mapping FILE`"));
        }

        let failed_on_new = gate.fail_on_new && classes.iter().any(|class| class.kind == ChangeKind::Added);
        let judged = || [&startup, &self_time].into_iter().filter(|metric| metric.is_judged);
        let verdict = match failed_on_new || newly_failed_thread.is_some() {
            true => Verdict::Regressed,
            false => judged().map(|metric| metric.verdict).fold(Verdict::Unchanged, Verdict::max),
        };
        let is_noise = verdict == Verdict::Inconclusive && comparer.machine.handicapped.is_none();
        Ok(Self {
            verdict,
            fail_over,
            judge,
            failed_on_new,
            newly_failed_thread,
            is_exact: comparer.is_noiseless(),
            is_estimated: runs.clone().any(|run| run.origin == Origin::Estimated),
            is_sequential: gate.is_sequential,
            renamed_classes,
            is_of_launches: runs.clone().any(|run| run.is_a_launch),
            starts: Vec::from_iter(BTreeSet::from_iter(runs.clone().filter_map(|run| run.start.clone()))),
            api_levels: [base, head].map(|side| side[0].api_level),
            not_followed: head[0].not_followed.clone(),
            backends: Vec::from_iter(BTreeSet::from_iter(runs.filter_map(|run| run.backend.clone()))),
            jvms: [base, head].map(|side| side[0].jvm.clone()),
            machine: comparer.machine,
            runs_needed: judged().filter_map(Metric::runs_needed).max().filter(|_| is_noise),
            startup,
            self_time,
            classes,
            later_classes,
        })
    }

    /// Whether a sequential comparison may stop here.
    ///
    /// A change that slows every class alike shows only in the unadjusted times, which are slow to tell. So a pass
    /// waits until they agree or, from the second look on, until at least their best estimate does.
    pub fn is_settled(&self) -> bool {
        let agrees = |metric: &Metric| {
            metric.unadjusted.filter(|_| metric.is_judged).is_none_or(|plain| {
                Verdict::of(&plain, metric.allowed_ns) < Verdict::Inconclusive
                    || (metric.base_ns.len() >= Self::LOOKS[1] && plain.delta() <= metric.allowed_ns)
            })
        };
        match self.verdict {
            Verdict::Regressed => true,
            Verdict::Inconclusive => false,
            Verdict::Unchanged | Verdict::Improved => agrees(&self.startup) && agrees(&self.self_time),
        }
    }
}

/// If a made-up name comes or goes, the builds differ, and no such name is one class's in both. Says how many were dropped.
fn drop_renames(lists: [&mut Vec<ClassChange>; 2]) -> usize {
    let comes_or_goes = |class: &ClassChange| matches!(class.kind, ChangeKind::Added | ChangeKind::Removed);
    let differ = lists
        .iter()
        .flat_map(|list| list.iter())
        .any(|class| comes_or_goes(class) && is_minified_name(&class.name));
    lists
        .map(|list| list.extract_if(.., |class| differ && is_minified_name(&class.name)).count())
        .iter()
        .sum()
}

fn require_one_milestone(base: &[RunCosts], head: &[RunCosts]) -> Result<(), Mistake> {
    if base.is_empty() || head.is_empty() {
        return Err(Mistake::new("each side of a comparison needs a run"));
    }
    let runs = || base.iter().chain(head);
    if runs().any(|run| run.is_a_launch) && !runs().all(|run| run.is_a_launch) {
        return Err(Mistake::new(
            "only some of the runs are Perfetto traces, which time loading and not initializers",
        )
        .with_help("compare traces with traces, or estimates with estimates"));
    }
    let Some(other) = base.iter().chain(head).find(|run| run.until != base[0].until) else { return Ok(()) };
    let [one, other] = [&base[0], other]
        .map(|run| run.until.as_ref().map_or("the main thread's end".into(), |mark| format!("`{mark}`")));
    Err(Mistake::new(format!("the runs end startup at different milestones: {one} and {other}"))
        .with_help("give them the same `until`, or name a mark that all of them have with --until"))
}
