//! What the machine did to each run, so that a comparison can take it out.

use std::collections::BTreeSet;

use clinit_stats::{Difference, Experiment, Sample, Sides, median};

use super::{
    RunCosts,
    controls::{self, NoControls},
    costs::{Cost, Spent},
};
use crate::Crowding;

/// With fewer runs of a side, the effect of the machine cannot be told from the noise.
const FEWEST_RUNS: usize = 5;
/// A difference between the sides that chance gives less often than this is the change's doing, and stays in.
const SHIFT_RISK: f64 = 0.005;
/// A smaller change in a class does not move the share of waiting.
const SMALLEST_CHANGE_NS: u64 = 100_000;

/// What the classes that did not change say of the machine's speed.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Speed {
    /// Nothing: there are too few runs or classes, or there is no noise.
    Unknown,
    /// This many classes show it.
    Controlled(usize),
    /// They are all slower in the head, by this share. It is negative if they are faster.
    Shifted(f64),
    /// So many classes changed that the rest cannot be trusted to be unchanged.
    ManyChanged,
}

/// One of the two things that are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// Before the change.
    Base,
    /// After it.
    Head,
}

/// The conditions of a comparison's runs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Machine {
    /// Whether each base run was made right beside a head run.
    pub in_turns: bool,
    /// What is known of the speed.
    pub speed: Speed,
    /// Whether waiting for a core was evened out. If the sides differ in it, it is part of the change.
    pub evens_out_waiting: bool,
    /// For the base and the head: a run that the machine was too busy for, and how many such there were.
    pub busy: [Option<(Crowding, usize)>; 2],
    /// If the sides were recorded at different times, and the machine was busy for most runs of only one: that one.
    pub handicapped: Option<Side>,
}

/// Compares figures of the runs.
pub(super) struct Comparer<'a> {
    pub runs: [&'a [RunCosts]; 2],
    pub machine: Machine,
    experiment: Experiment,
    /// How long the controls took in each run, even if the sides differ in that.
    controls: Option<Sides>,
    /// For each run, its time waiting for a core against its time on one.
    queueing: Option<Sides>,
    /// Their mean.
    usual_queueing: f64,
}

impl<'a> Comparer<'a> {
    pub fn new(base: &'a [RunCosts], head: &'a [RunCosts], looks: usize) -> Self {
        let (runs, mut experiment) = ([base, head], Experiment::default());
        experiment.in_turns = are_in_turns(base, head);
        let is_enough =
            runs.iter().all(|side| side.len() >= FEWEST_RUNS && side.iter().all(RunCosts::has_noise));
        let shift = |figures: &Sides| {
            Some(experiment.plain(figures)).filter(|shift| shift.p_value() < Some(SHIFT_RISK))
        };
        let (speed, controls) = match is_enough.then(|| controls::speeds(base, head, experiment)) {
            None | Some(Err(NoControls::TooFew)) => (Speed::Unknown, None),
            Some(Err(NoControls::ManyChanged)) => (Speed::ManyChanged, None),
            Some(Ok(speeds)) => match shift(&speeds.slowness) {
                Some(shift) => (Speed::Shifted(shift.delta() / shift.base()), Some(speeds.slowness)),
                None => (Speed::Controlled(speeds.classes), Some(speeds.slowness)),
            },
        };
        let changed = if is_enough { much_changed(runs) } else { Vec::new() };
        let [before, after] =
            runs.map(|side| side.iter().map(|run| queueing(run, &changed)).collect::<Option<Vec<_>>>());
        let queueing =
            before.zip(after).map(Sides::from).filter(|figures| is_enough && shift(figures).is_none());
        let usual_queueing =
            queueing.iter().flatten().flatten().sum::<f64>() / (base.len() + head.len()) as f64;

        let busy = runs.map(|side| Crowding::busy_among(side.iter().filter_map(|run| run.crowding)));
        let is_mostly_busy = |side: usize| busy[side].is_some_and(|(_, count)| 2 * count > runs[side].len());
        let machine = Machine {
            in_turns: experiment.in_turns,
            speed,
            evens_out_waiting: queueing.is_some(),
            busy,
            handicapped: match [0, 1].map(|side| !experiment.in_turns && is_mostly_busy(side)) {
                [true, false] => Some(Side::Base),
                [false, true] => Some(Side::Head),
                _ => None,
            },
        };
        experiment.looks = looks;
        Self { runs, machine, experiment, controls, queueing, usual_queueing }
    }

    /// Whether both sides are single scenarios with no noise.
    pub fn is_noiseless(&self) -> bool {
        self.runs.iter().all(|side| is_noiseless(side))
    }

    pub fn figures(&self, figure: impl Fn(&RunCosts) -> f64) -> Sides {
        self.runs.map(|side| side.iter().map(&figure).collect())
    }

    /// As they were timed.
    pub fn plain(&self, figures: &Sides) -> Difference {
        if !self.runs.iter().any(|side| is_noiseless(side)) {
            return self.experiment.plain(figures);
        }
        let [base, head] = [0, 1].map(|side| match is_noiseless(self.runs[side]) {
            true => Sample::exact(figures[side][0]),
            false => Sample::measured(figures[side].iter().copied()),
        });
        Difference::between(base, head)
    }

    /// At one speed of the machine, with the same waiting for a core. How much of a time follows those, and how much
    /// does not because it is sleep, is fitted to the runs.
    pub fn at_one_speed(&self, figures: &Sides) -> Option<Difference> {
        // A slower run has more work to wait with.
        let waiting = self.queueing.as_ref().map(|queueing| {
            [0, 1].map(|side| {
                queueing[side]
                    .iter()
                    .enumerate()
                    .map(|(run, ratio)| ratio * self.slowness(side, run))
                    .collect()
            })
        });
        let conditions: Vec<_> = [self.speed_of_machine()?.clone()].into_iter().chain(waiting).collect();
        self.experiment.adjusted(figures, &conditions)
    }

    /// With the same waiting for a core, at whatever speed each run had.
    pub fn with_even_waiting(&self, figures: &Sides) -> Option<Difference> {
        self.experiment.adjusted(figures, std::slice::from_ref(self.queueing.as_ref()?))
    }

    /// A class's times, which are too noisy for a fit: its time on a core is scaled to one speed and the usual waiting.
    pub fn evened_out(&self, spent: impl Fn(&RunCosts) -> [Spent; 2]) -> Sides {
        let time = |side, run, spent: Spent| {
            let on_core_ns = spent.on_core_ns as f64 / self.slowness(side, run);
            let queued_ns = if self.queueing.is_some() {
                on_core_ns * self.usual_queueing
            } else {
                spent.queued_ns as f64
            };
            on_core_ns + queued_ns + spent.asleep_ns as f64
        };
        [0, 1].map(|side| {
            let runs = self.runs[side].iter().enumerate();
            runs.map(|(run, costs)| spent(costs).into_iter().map(|part| time(side, run, part)).sum())
                .collect()
        })
    }

    /// With no waiting for a core, and with any difference in speed put down to the machine.
    pub fn on_equal_terms(&self, figures: &Sides) -> Difference {
        let scaled = |side: usize, run: usize| {
            let costs = &self.runs[side][run];
            let slowness = self.controls.as_ref().map_or(1.0, |controls| controls[side][run]);
            let startup_ns = costs.sleep_ns as f64 + costs.on_core_ns() as f64 / slowness;
            figures[side][run] * startup_ns / costs.startup_ns.max(1) as f64
        };
        self.plain(&[0, 1].map(|side| (0..self.runs[side].len()).map(|run| scaled(side, run)).collect()))
    }

    fn speed_of_machine(&self) -> Option<&Sides> {
        self.controls.as_ref().filter(|_| matches!(self.machine.speed, Speed::Controlled(_)))
    }

    fn slowness(&self, side: usize, run: usize) -> f64 {
        self.speed_of_machine().map_or(1.0, |slowness| slowness[side][run])
    }
}

fn is_noiseless(side: &[RunCosts]) -> bool {
    matches!(side, [only] if !only.has_noise())
}

/// The classes whose time on the critical path has doubled or halved.
fn much_changed(runs: [&[RunCosts]; 2]) -> Vec<&String> {
    let names: BTreeSet<_> = runs.iter().flat_map(|side| side[0].classes.keys()).collect();
    let has_changed = |name: &&String| {
        let [base, head] = runs.map(|side| {
            median(side.iter().map(|run| run.classes.get(*name).map_or(0, |cost| cost.on_path.on_core_ns)))
                .unwrap_or(0)
        });
        base.abs_diff(head) > base.min(head).max(SMALLEST_CHANGE_NS)
    };
    names.into_iter().filter(has_changed).collect()
}

/// New work may wait more or less than the rest does, which is its own doing. So the `changed` classes are left out.
fn queueing(run: &RunCosts, changed: &[&String]) -> Option<f64> {
    let (mut waited_ns, mut on_core_ns) = (run.crowding?.waited_ns, run.on_core_ns());
    for Cost { on_path, .. } in changed.iter().filter_map(|&name| run.classes.get(name)) {
        waited_ns = waited_ns.saturating_sub(on_path.queued_ns);
        on_core_ns = on_core_ns.saturating_sub(on_path.on_core_ns);
    }
    Some(waited_ns as f64 / on_core_ns.max(1) as f64)
}

/// Whether both runs of each pair began before either of the next.
fn are_in_turns(base: &[RunCosts], head: &[RunCosts]) -> bool {
    let pairs: Option<Vec<_>> =
        base.iter().zip(head).map(|(base, head)| base.started_ms.zip(head.started_ms)).collect();
    let follows = |pair: &[(u64, u64)]| pair[0].0.max(pair[0].1) <= pair[1].0.min(pair[1].1);
    base.len() == head.len() && base.len() > 1 && pairs.is_some_and(|pairs| pairs.windows(2).all(follows))
}
