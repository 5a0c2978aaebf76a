//! How fast the machine was in each run, told by the work that the change left alone.
//!
//! A control is a piece of work that every run has: a class's initializer, its loading, or the code that follows it.
//! Those that differ between the sides, alone or together with the rest of their jar, are no controls.

use std::collections::BTreeMap;

use clinit_stats::{Experiment, Sides, discoveries, median};

use super::{RunCosts, costs::Cost};
use crate::classes::package_of;

const PARTS: [fn(&Cost) -> u64; 3] =
    [|cost| cost.work.on_core_ns, |cost| cost.load.on_core_ns, |cost| cost.following_ns];
/// Shorter pieces are mostly the recorder's own time.
const SHORTEST_NS: f64 = 20_000.0;
const FEWEST: usize = 10;
/// No control weighs more than this share of all, which bounds what an unnoticed change in it can hide.
const HEAVIEST_SHARE: f64 = 0.01;
/// A control that is this many times slower or faster than the others of its run was disturbed, and counts as that.
const WILDEST: f64 = 2.0;
const FALSE_DISCOVERY_RATE: f64 = 0.05;
/// The chance of taking any unchanged jar for a changed one.
const FIRST_GROUP_RISK: f64 = 0.01;
/// Once one has changed, more are likely, and this is the chance for each.
const GROUP_RISK: f64 = 0.05;
/// A change to more than this share of the work has likely touched more than was found, and none of it is a control.
const MOST_CHANGED_SHARE: f64 = 0.15;

pub(super) struct Speeds {
    /// For each run, how long the controls took. 1 is their median time.
    pub slowness: Sides,
    /// How many classes gave a control.
    pub classes: usize,
}

/// Why the classes say nothing of the machine.
pub(super) enum NoControls {
    TooFew,
    ManyChanged,
}

struct Control<'a> {
    class: &'a str,
    /// Which of the `PARTS`, and the class's jar or else its package.
    group: (usize, &'a str),
    weight: f64,
    /// For each run, the base's first: its time against its median.
    ratios: Vec<f64>,
}

/// Controls added up by weight.
#[derive(Clone, Default)]
struct Sum<'a> {
    classes: Vec<&'a str>,
    weight: f64,
    ratios: Vec<f64>,
}

pub(super) fn speeds(
    base: &[RunCosts],
    head: &[RunCosts],
    experiment: Experiment,
) -> Result<Speeds, NoControls> {
    let runs: Vec<_> = base.iter().chain(head).collect();
    let split = |mut all: Vec<f64>| {
        let head = all.split_off(base.len());
        [all, head]
    };
    let mut controls = candidates(&runs);
    if controls.len() < FEWEST {
        return Err(NoControls::TooFew);
    }
    let whole_weight: f64 = controls.iter().map(|control| control.weight).sum();
    let rough: Vec<_> = (0..runs.len())
        .map(|run| median(controls.iter().map(|control| control.ratios[run])).unwrap_or(1.0))
        .collect();
    let against = |ratios: &[f64], reference: &[f64]| {
        experiment
            .plain(&split(ratios.iter().zip(reference).map(|(ratio, reference)| ratio / reference).collect()))
    };

    let p_values: Vec<_> =
        controls.iter().map(|control| against(&control.ratios, &rough).p_value().unwrap_or(1.0)).collect();
    let mut has_changed = discoveries(&p_values, FALSE_DISCOVERY_RATE).into_iter();
    controls.retain(|_| has_changed.next() == Some(false));

    let mut groups = BTreeMap::<_, Sum<'_>>::new();
    for Control { class, group, weight, ratios } in controls {
        let tamed = ratios
            .iter()
            .zip(&rough)
            .map(|(ratio, rough)| weight * ratio.clamp(rough / WILDEST, rough * WILDEST));
        groups.entry(group).or_default().add(&Sum { classes: vec![class], weight, ratios: tamed.collect() });
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    let mut risk = FIRST_GROUP_RISK / groups.len() as f64;
    loop {
        let mut all = Sum::default();
        groups.iter().for_each(|group| all.add(group));
        if all.weight < whole_weight * (1.0 - MOST_CHANGED_SHARE) {
            return Err(NoControls::ManyChanged);
        }
        // One at a time, since a group that changed makes all the others seem to have changed the other way.
        let slowness = all.means();
        let changes = groups.iter().map(|group| against(&group.means(), &slowness)).enumerate();
        let changed = changes.filter(|(_, change)| change.p_value().is_some_and(|p| p < risk));
        match changed.max_by(|(_, one), (_, other)| one.delta().abs().total_cmp(&other.delta().abs())) {
            Some((group, _)) => {
                groups.remove(group);
                risk = GROUP_RISK;
            }
            None => {
                all.classes.sort_unstable();
                all.classes.dedup();
                return Ok(Speeds { slowness: split(slowness), classes: all.classes.len() });
            }
        }
    }
}

/// In order of name, so that sums do not depend on the order of a hash table.
fn candidates<'a>(runs: &[&'a RunCosts]) -> Vec<Control<'a>> {
    let mut controls = Vec::new();
    for (class, first) in runs[0].classes.iter().collect::<BTreeMap<_, _>>() {
        let Some(costs) = runs.iter().map(|run| run.classes.get(class)).collect::<Option<Vec<_>>>() else {
            continue;
        };
        let package = package_of(class);
        for (part, time) in PARTS.iter().enumerate() {
            let times = costs.iter().map(|cost| time(cost) as f64);
            // A wait for a core can be booked over a short piece, and leave nothing of it.
            let usual = median(times.clone()).filter(|&usual| usual >= SHORTEST_NS);
            controls.extend(usual.map(|usual| Control {
                class,
                group: (part, first.source.as_deref().unwrap_or(package)),
                weight: usual,
                ratios: times.map(|ns| ns.max(1.0) / usual).collect(),
            }));
        }
    }
    let heaviest = HEAVIEST_SHARE * controls.iter().map(|control| control.weight).sum::<f64>();
    controls.iter_mut().for_each(|control| control.weight = control.weight.min(heaviest));
    controls
}

impl Sum<'_> {
    fn add(&mut self, other: &Self) {
        self.classes.extend(&other.classes);
        self.weight += other.weight;
        self.ratios.resize(other.ratios.len(), 0.0);
        self.ratios.iter_mut().zip(&other.ratios).for_each(|(sum, ratio)| *sum += ratio);
    }

    fn means(&self) -> Vec<f64> {
        self.ratios.iter().map(|sum| sum / self.weight).collect()
    }
}
