//! What counts as a regression, and the answer for one time.

use clinit_runtime::Origin;
use clinit_stats::Difference;

use super::{Diff, RunCosts, Side, machine::Comparer};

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

/// Which times decide the verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Judge {
    /// The time of the milestone.
    Startup,
    /// Summed self time up to the milestone.
    SelfTime,
    /// The graver of the two.
    Both,
}

impl Judge {
    /// Every choice.
    pub const ALL: &[Self] = &[Self::Startup, Self::SelfTime, Self::Both];

    /// Its word in flags and reports.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Startup => "startup",
            Self::SelfTime => "self",
            Self::Both => "both",
        }
    }
}

/// What counts as a regression.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Gate {
    /// Without it, nothing is allowed between written scenarios and 5% with a floor of 2 ms between any others.
    pub fail_over: Option<Threshold>,
    /// Whether a class that every head run initializes, and no base run does, is one.
    pub fail_on_new: bool,
    /// Without it, startup decides where it was measured, and both times elsewhere.
    pub judge: Option<Judge>,
    /// Whether the runs go on until [`Diff::is_settled`], which is asked at each of [`Diff::LOOKS`].
    pub is_sequential: bool,
}

/// Self time may be a few milliseconds in all, and loading one small class would be over a bare share of that.
const USUAL_THRESHOLD: Threshold = Threshold::ShareWithFloor(0.05, 2_000_000);
/// Times that are over the limit before the speed is adjusted spoil a pass, if chance would put them so far off less often
/// than this. Half of that is the most that a program loses against itself.
const SUSPICION: f64 = 0.1;
/// The advice when the noise is unknown.
const USUAL_RUNS: usize = 10;

impl Gate {
    /// The threshold and the judge for these runs.
    pub(super) fn settings<'a>(
        self,
        mut runs: impl Iterator<Item = &'a RunCosts> + Clone,
    ) -> (Threshold, Judge) {
        let is_written = runs.clone().all(|run| run.origin == Origin::Written);
        // A trace with no mark ends wherever it was stopped.
        let measures_startup = runs.any(|run| {
            run.origin == Origin::Recorded || (run.origin == Origin::Traced && run.until.is_some())
        });
        (
            self.fail_over.unwrap_or(if is_written { Threshold::Time(0) } else { USUAL_THRESHOLD }),
            self.judge.unwrap_or(if measures_startup { Judge::Startup } else { Judge::Both }),
        )
    }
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

    pub(super) fn of(difference: &Difference, allowed_ns: f64) -> Self {
        match difference.interval() {
            Some((low, _)) if low > allowed_ns => Self::Regressed,
            Some((_, high)) if high < 0.0 && difference.delta() < -allowed_ns => Self::Improved,
            Some((_, high)) if high <= allowed_ns => Self::Unchanged,
            _ => Self::Inconclusive,
        }
    }
}

/// One time of the runs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Metric {
    /// The change, in nanoseconds.
    pub difference: Difference,
    /// The change as it was timed, if `difference` is adjusted for the [machine](super::Machine).
    pub unadjusted: Option<Difference>,
    /// The threshold for this time.
    pub allowed_ns: f64,
    /// The answer for this time.
    pub verdict: Verdict,
    /// Whether that answer counts for the comparison's.
    pub is_judged: bool,
    /// Its value in each base run, as it was timed.
    pub base_ns: Vec<u128>,
    /// Its value in each head run.
    pub head_ns: Vec<u128>,
}

impl Threshold {
    fn allowed_ns(self, base_ns: f64) -> f64 {
        let (share, floor_ns) = match self {
            Self::Share(share) => (share, 0),
            Self::Time(ns) => (0.0, ns),
            Self::ShareWithFloor(share, ns) => (share, ns),
        };
        // Whole nanoseconds, so that a change of exactly the share is not over it by a rounding error.
        (share * base_ns).round().max(floor_ns as f64)
    }
}

impl Metric {
    pub(super) fn of(
        comparer: &Comparer<'_>,
        threshold: Threshold,
        is_judged: bool,
        time: fn(&RunCosts) -> u128,
    ) -> Self {
        let figures = comparer.figures(|run| time(run) as f64);
        let plain = comparer.plain(&figures);
        let judged =
            |difference: &Difference| Verdict::of(difference, threshold.allowed_ns(difference.base()));
        let is_sharper = |adjusted: &Difference| adjusted.margin() < plain.margin();
        let evened = comparer.with_even_waiting(&figures).filter(is_sharper);
        let sharpest = comparer.at_one_speed(&figures).filter(is_sharper).or(evened).unwrap_or(plain);

        // A change that slows everything looks like a slow machine, so the less adjusted figures can overrule a pass.
        let blunter = evened.unwrap_or(plain);
        let failing = [sharpest, blunter, plain].into_iter().find(|one| judged(one) == Verdict::Regressed);
        let is_suspect =
            blunter.delta() > threshold.allowed_ns(blunter.base()) && blunter.p_value() < Some(SUSPICION);
        let difference = failing.unwrap_or(sharpest);
        let verdict = match (comparer.machine.handicapped, judged(&difference)) {
            (Some(Side::Head), Verdict::Regressed) => match judged(&comparer.on_equal_terms(&figures)) {
                Verdict::Regressed => Verdict::Regressed,
                _ => Verdict::Inconclusive,
            },
            (_, Verdict::Regressed) => Verdict::Regressed,
            (Some(Side::Base), _) => Verdict::Inconclusive,
            _ if is_suspect => Verdict::Inconclusive,
            (_, verdict) => verdict,
        };
        let [base_ns, head_ns] = comparer.runs.map(|runs| runs.iter().map(time).collect());
        Self {
            difference,
            unadjusted: (difference != plain).then_some(plain),
            allowed_ns: threshold.allowed_ns(difference.base()),
            verdict,
            is_judged,
            base_ns,
            head_ns,
        }
    }

    /// Whether it would pass, but for less adjusted times that are likely worse.
    pub fn is_contradicted(&self) -> bool {
        self.verdict == Verdict::Inconclusive && Verdict::of(&self.difference, self.allowed_ns) < self.verdict
    }

    /// The interval narrows with the square root of the runs, and has to stop short of the threshold.
    pub(super) fn runs_needed(&self) -> Option<usize> {
        (self.verdict == Verdict::Inconclusive).then(|| {
            let open = self.unadjusted.filter(|_| self.is_contradicted()).unwrap_or(self.difference);
            let Some(margin) = open.margin() else { return USUAL_RUNS };
            let runs = self.base_ns.len().min(self.head_ns.len());
            let factor = (margin / (self.allowed_ns - open.delta())).powi(2);
            ((runs as f64 * factor).ceil() as usize).min(Diff::MOST_RUNS).max(runs + 1)
        })
    }
}
