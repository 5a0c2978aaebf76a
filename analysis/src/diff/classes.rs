//! Which classes changed. Each is charged its own work and its load cost, never what it triggered.

use std::{cmp::Reverse, collections::BTreeSet};

use clinit_stats::{Difference, discoveries};

use super::{
    RunCosts, Trigger,
    costs::{Cost, Costs, Spent},
    machine::Comparer,
};

/// How a class changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChangeKind {
    /// Every head run initializes it during startup, and no base run does.
    Added,
    /// The reverse.
    Removed,
    /// Its own work and load cost grew.
    Slower,
    /// They shrank.
    Faster,
    /// It costs the same, but has another trigger or thread in every run.
    Moved,
}

impl ChangeKind {
    /// Every kind.
    pub const ALL: &[Self] = &[Self::Added, Self::Removed, Self::Slower, Self::Faster, Self::Moved];

    /// Its word in reports.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Slower => "slower",
            Self::Faster => "faster",
            Self::Moved => "moved",
        }
    }
}

/// One class that changed, with its generated classes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClassChange {
    /// Its name.
    pub name: String,
    /// How it changed.
    pub kind: ChangeKind,
    /// The change in its own work and load cost together, in nanoseconds.
    pub cost: Difference,
    /// The change in its load cost alone.
    pub load_delta_ns: f64,
    /// Whether every run has it, and no head run with a trigger and thread that a base run has.
    pub moved: bool,
    /// Its commonest trigger in the base runs, if any initialized it.
    pub base_trigger: Option<Trigger>,
    /// The same in the head runs.
    pub head_trigger: Option<Trigger>,
}

/// For 5%. With ten runs, Yuen's test gives its smallest p-values up to twice as often as it should.
const FALSE_DISCOVERY_RATE: f64 = 0.025;
/// Measured changes below this are real at times, but nobody can act on them.
const SMALLEST_MEASURED_NS: f64 = 100_000.0;
/// With one run of a side there is no test, and only changes beyond the usual noise are listed.
const SMALLEST_UNTESTED_NS: f64 = 1_000_000.0;

/// Those in one `phase` of the runs.
pub(super) fn changes(comparer: &Comparer<'_>, phase: fn(&RunCosts) -> &Costs) -> Vec<ClassChange> {
    let ([base, head], is_exact) = (comparer.runs, comparer.is_noiseless());
    let names: BTreeSet<_> = base.iter().chain(head).flat_map(|run| phase(run).keys()).collect();
    let difference = |name: &str, parts: fn(&Cost) -> [Spent; 2]| {
        comparer.plain(&comparer.evened_out(|run| phase(run).get(name).map(parts).unwrap_or_default()))
    };
    let costs: Vec<_> = names.iter().map(|name| difference(name, |cost| [cost.work, cost.load])).collect();
    let p_values: Vec<_> = costs.iter().map(|cost| cost.p_value().unwrap_or(1.0)).collect();
    let believed = discoveries(&p_values, FALSE_DISCOVERY_RATE);

    let mut changes = Vec::new();
    for ((name, cost), believed) in names.into_iter().zip(costs).zip(believed) {
        let [before, after] = [base, head].map(|runs| {
            runs.iter().filter_map(|run| phase(run).get(name)?.trigger.as_ref()).collect::<Vec<_>>()
        });
        let is_real = match cost.p_value() {
            Some(_) => believed && (is_exact || cost.delta().abs() >= SMALLEST_MEASURED_NS),
            None => cost.delta().abs() >= SMALLEST_UNTESTED_NS,
        };
        let everywhere = [before.len() == base.len(), after.len() == head.len()];
        let moved = everywhere == [true; 2]
            && before.iter().all(|old| after.iter().all(|new| !same_cause(old, new, is_exact)));
        let kind = match everywhere {
            [_, true] if before.is_empty() => ChangeKind::Added,
            [true, _] if after.is_empty() => ChangeKind::Removed,
            _ if is_real && cost.delta() > 0.0 => ChangeKind::Slower,
            _ if is_real => ChangeKind::Faster,
            _ if moved => ChangeKind::Moved,
            _ => continue,
        };
        let [base_trigger, head_trigger] = [before, after].map(commonest);
        let load_delta_ns = difference(name, |cost| [Spent::default(), cost.load]).delta();
        changes.push(ClassChange {
            name: name.clone(),
            kind,
            cost,
            load_delta_ns,
            moved,
            base_trigger,
            head_trigger,
        });
    }
    changes.sort_by_key(|change| Reverse(change.cost.delta().abs() as u64));
    changes
}

/// Which thread of a pool takes a task is chance, so measured runs ignore the numbers in threads' names.
fn same_cause(old: &Trigger, new: &Trigger, is_exact: bool) -> bool {
    let [old_thread, new_thread] =
        [old, new].map(|trigger| trigger.thread.chars().filter(|c| is_exact || !c.is_ascii_digit()));
    old.parent == new.parent && old_thread.eq(new_thread)
}

fn commonest(mut triggers: Vec<&Trigger>) -> Option<Trigger> {
    triggers.sort_unstable();
    triggers.chunk_by(|a, b| a == b).max_by_key(|same| same.len()).map(|same| same[0].clone())
}
