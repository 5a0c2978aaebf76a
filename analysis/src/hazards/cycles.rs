//! Two threads that enter one cycle from different ends.

use clinit_bytecode::ClassIndex;

use super::{
    Finding, Hazard,
    level::Level,
    model::Model,
    search::{Search, culprits_first},
    ways::Way,
    witness::{Outcome, Witness},
};

const MOST_WAYS: usize = 8;

pub(super) fn find(search: &mut Search<'_, '_, '_>, level: Level) -> Vec<Finding> {
    let mut cycles = search.graph.cycles(level, &search.notes.in_cycles);
    cycles.retain(|cycle| cycle.len() > 1);
    cycles.iter().filter_map(|cycle| deadlock_in(search, cycle, level)).collect()
}

fn deadlock_in(search: &mut Search<'_, '_, '_>, sorted: &[ClassIndex], level: Level) -> Option<Finding> {
    let cycle = culprits_first(search.graph, sorted, level);
    let ways = search.entry_points.ways_into(search.graph, &cycle, level, MOST_WAYS);
    let pairs = (1..ways.items.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
    // A pair may deadlock only in an order that no latch can force, while its reverse or a later pair needs none.
    let (mut best, mut is_undecided) = (None::<(_, Model, Witness, [&Way; 2])>, ways.is_cut);
    for pair in pairs.flat_map(|[a, b]| [[a, b], [b, a]]) {
        let [a, b] = pair.map(|at| &ways.items[at]);
        let classes =
            if level.is_usual() { cycle.clone() } else { round_trip(search, sorted, [a, b], level) };
        let threads = vec![a.point.events.clone(), b.point.events.clone()];
        let mut model = Model::new([&classes[..], &a.path, &b.path].concat(), level, threads);
        let witness = match model.deadlock(search.graph) {
            Outcome::Deadlock(witness) => witness,
            Outcome::Safe => continue,
            Outcome::Undecided => {
                is_undecided = true;
                continue;
            }
        };
        let moves = witness.threads.iter().flat_map(|track| track.moves());
        let cost = (witness.hold_at.is_none(), moves.map(|(_, event)| event.guard.unusual()).sum::<usize>());
        if best.as_ref().is_none_or(|best| cost < best.0) {
            best = Some((cost, model, witness, [a, b]));
        }
        if cost == (false, 0) {
            break;
        }
    }
    let Some((_, model, witness, [a, b])) = best else {
        search.notes.undecided.extend(is_undecided.then_some(cycle[0]));
        return None;
    };
    search.notes.in_cycles.extend(sorted);
    // Of a tangle that needs conditions, the classes that this witness goes through name the finding.
    let mut classes = cycle;
    classes.sort_by_key(|class| !model.classes.contains(class));
    let mut finding = search.describe(Hazard::Cycle, &classes, &witness, &[&a.point.entry, &b.point.entry]);
    let firsts = ways.items.iter().map(Way::first).filter(|class| model.classes.contains(class));
    finding.initialize_first = search.remedy(&model, firsts);
    Some(finding)
}

/// The fewest classes that lead from one way to the other and back. With all of a large cycle, a run would meet every
/// condition in it at once.
fn round_trip(
    search: &Search<'_, '_, '_>,
    sorted: &[ClassIndex],
    [a, b]: [&Way; 2],
    level: Level,
) -> Vec<ClassIndex> {
    let is_inside = |class| sorted.binary_search(&class).is_ok();
    let path = |from: &Way, to: &Way| {
        let levels = [Level::TwoBranches, Level::OneCondition, level].into_iter();
        levels
            .map(|level| search.graph.path(&[from.first()], to.first(), level, is_inside))
            .find(|path| !path.is_empty())
    };
    [path(a, b), path(b, a)].into_iter().flatten().flatten().collect()
}
