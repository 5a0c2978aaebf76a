//! Compares two sets of runs, and says whether startup got worse.

mod classes;
mod costs;

use clinit_runtime::Mistake;
pub use clinit_stats::Difference;
use clinit_stats::Sample;

pub use classes::{ChangeKind, ClassChange};
pub use costs::{RunCosts, Trigger};

/// How much worse a time may get.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Threshold {
    /// This share of its base value.
    Share(f64),
    /// This many nanoseconds.
    Time(u64),
    /// This share of its base value or this many nanoseconds, whichever is more.
    ShareWithFloor(f64, u64),
}

/// What counts as a regression.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Gate {
    /// Without it, nothing is allowed between exact scenarios and 5% with a floor of 2 ms between measured ones.
    pub fail_over: Option<Threshold>,
    /// Whether a class that every head run initializes, and no base run does, is one.
    pub fail_on_new: bool,
}

/// The answer, for one time or for the whole comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Verdict {
    /// No worse than the threshold allows, and not clearly better.
    Unchanged,
    /// Surely better, and by the best estimate by more than the threshold.
    Improved,
    /// The noise leaves open whether it is worse than the threshold allows.
    Inconclusive,
    /// Worse by more than the threshold, with 95% confidence.
    Regressed,
}

impl Verdict {
    /// Its word in reports.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Unchanged => "unchanged",
            Self::Improved => "improved",
            Self::Inconclusive => "inconclusive",
            Self::Regressed => "regressed",
        }
    }
}

/// One gated time.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Metric {
    /// The change, in nanoseconds.
    pub difference: Difference,
    /// The threshold for this time.
    pub allowed_ns: f64,
    /// The answer for this time.
    pub verdict: Verdict,
    /// Its value in each base run.
    pub base_ns: Vec<u128>,
    /// Its value in each head run.
    pub head_ns: Vec<u128>,
}

/// A finished comparison.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Diff {
    /// The gravest of the two times' verdicts, or `Regressed` for a new class if the gate says so.
    pub verdict: Verdict,
    /// The threshold that was applied.
    pub fail_over: Threshold,
    /// Whether new classes made it fail.
    pub failed_on_new: bool,
    /// A thread that an uncaught failure ends in a head run and in no base run. However quick, that is a regression.
    pub newly_failed_thread: Option<String>,
    /// Whether both sides are single scenarios with no noise.
    pub is_exact: bool,
    /// Whether either side is an estimate.
    pub is_estimated: bool,
    /// The back ends that recorded or traced the runs, by name. Each sees other classes, at another cost.
    pub backends: Vec<String>,
    /// The time of the milestone.
    pub startup: Metric,
    /// Summed self time up to the milestone.
    pub self_time: Metric,
    /// If the verdict is `Inconclusive`, about how many runs of each side would settle it, up to [`Diff::MOST_RUNS`].
    pub runs_needed: Option<usize>,
    /// The classes that changed, largest change first.
    pub classes: Vec<ClassChange>,
}

/// Self time may be a few milliseconds in all, and loading one small class would be over a bare share of that.
const USUAL_THRESHOLD: Threshold = Threshold::ShareWithFloor(0.05, 2_000_000);
/// The advice when the noise is unknown.
const USUAL_RUNS: usize = 10;

fn is_exact(runs: &[RunCosts]) -> bool {
    matches!(runs, [only] if only.is_exact)
}

fn sample(runs: &[RunCosts], value: impl Fn(&RunCosts) -> f64) -> Sample {
    if is_exact(runs) { Sample::exact(value(&runs[0])) } else { Sample::measured(runs.iter().map(value)) }
}

impl Diff {
    /// Stands for this many runs or more: the change is too close to the threshold, for this noise.
    pub const MOST_RUNS: usize = 1000;

    /// Compares the runs.
    ///
    /// # Errors
    /// If a side has none, or they differ in their milestone.
    pub fn between(base: &[RunCosts], head: &[RunCosts], gate: Gate) -> Result<Self, Mistake> {
        if base.is_empty() || head.is_empty() {
            return Err(Mistake::new("each side of a comparison needs a run"));
        }
        if let Some(other) = base.iter().chain(head).find(|run| run.until != base[0].until) {
            let [one, other] = [&base[0], other].map(|run| {
                run.until.as_ref().map_or("the main thread's end".into(), |mark| format!("`{mark}`"))
            });
            return Err(Mistake::new(format!(
                "the runs end startup at different milestones: {one} and {other}"
            ))
            .with_help("give them the same `until`, or name a mark that all of them have with --until"));
        }
        let fails =
            |runs: &[RunCosts], thread: &String| runs.iter().any(|run| run.failed_threads.contains(thread));
        let newly_failed_thread =
            head.iter().flat_map(|run| &run.failed_threads).find(|thread| !fails(base, thread)).cloned();
        let is_exact = is_exact(base) && is_exact(head);
        let fail_over = gate.fail_over.unwrap_or(if is_exact { Threshold::Time(0) } else { USUAL_THRESHOLD });
        let startup = Metric::of(base, head, fail_over, |run| run.startup_ns.into());
        let self_time = Metric::of(base, head, fail_over, |run| run.self_ns);
        let classes = classes::changes(base, head, is_exact);
        let failed_on_new = gate.fail_on_new && classes.iter().any(|class| class.kind == ChangeKind::Added);
        let verdict = if failed_on_new || newly_failed_thread.is_some() {
            Verdict::Regressed
        } else {
            startup.verdict.max(self_time.verdict)
        };
        let runs_needed =
            startup.runs_needed().max(self_time.runs_needed()).filter(|_| verdict == Verdict::Inconclusive);
        Ok(Self {
            verdict,
            fail_over,
            failed_on_new,
            newly_failed_thread,
            is_exact,
            backends: Vec::from_iter(std::collections::BTreeSet::from_iter(
                base.iter().chain(head).filter_map(|run| run.backend.clone()),
            )),
            is_estimated: base.iter().chain(head).any(|run| run.is_estimated),
            startup,
            self_time,
            runs_needed,
            classes,
        })
    }
}

impl Metric {
    fn of(base: &[RunCosts], head: &[RunCosts], threshold: Threshold, time: fn(&RunCosts) -> u128) -> Self {
        let [before, after] = [base, head].map(|runs| sample(runs, |run| time(run) as f64));
        let difference = Difference::between(before, after);
        let (share, floor_ns) = match threshold {
            Threshold::Share(share) => (share, 0),
            Threshold::Time(ns) => (0.0, ns),
            Threshold::ShareWithFloor(share, ns) => (share, ns),
        };
        // Whole nanoseconds, so that a change of exactly the share is not over it by a rounding error.
        let allowed_ns = (share * difference.base()).round().max(floor_ns as f64);
        let verdict = match difference.interval() {
            Some((low, _)) if low > allowed_ns => Verdict::Regressed,
            Some((_, high)) if high < 0.0 && difference.delta() < -allowed_ns => Verdict::Improved,
            Some((_, high)) if high <= allowed_ns => Verdict::Unchanged,
            _ => Verdict::Inconclusive,
        };
        let [base_ns, head_ns] = [base, head].map(|runs| runs.iter().map(time).collect());
        Self { difference, allowed_ns, verdict, base_ns, head_ns }
    }

    /// The interval narrows with the square root of the runs, and has to stop short of the threshold.
    fn runs_needed(&self) -> Option<usize> {
        (self.verdict == Verdict::Inconclusive).then(|| {
            let Some((_, high)) = self.difference.interval() else { return USUAL_RUNS };
            let (runs, delta) = (self.base_ns.len().min(self.head_ns.len()), self.difference.delta());
            let factor = ((high - delta) / (self.allowed_ns - delta)).powi(2);
            ((runs as f64 * factor).ceil() as usize).min(Diff::MOST_RUNS).max(runs + 1)
        })
    }
}
