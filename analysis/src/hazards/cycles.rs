//! Two threads that enter one cycle from different ends.

use clinit_bytecode::ClassIndex;

use super::{
    Finding, Hazard,
    level::Level,
    model::Model,
    search::{Search, culprits_first},
    ways::Way,
    witness::{Outcome, Track, Witness},
};

const MOST_WAYS: usize = 8;

pub(super) fn find(search: &mut Search<'_, '_, '_>, level: Level) -> Vec<Finding> {
    let mut cycles = search.graph.cycles(level, &search.notes.in_cycles);
    cycles.retain(|cycle| cycle.len() > 1);
    cycles.iter().filter_map(|cycle| deadlock_in(search, cycle, level)).collect()
}

fn deadlock_in(search: &mut Search<'_, '_, '_>, sorted: &[ClassIndex], level: Level) -> Option<Finding> {
    let cycle = culprits_first(search.graph, sorted, level);
    let mut ways = search.entry_points.direct_ways(search.graph, &cycle, MOST_WAYS);
    let (mut race, mut is_undecided) = best_race(search, sorted, &cycle, &ways, level);
    if race.as_ref().is_none_or(|race| race.witness.hold_at.is_none()) && ways.len() < cycle.len() {
        let found = search.entry_points.ways_into(search.graph, &cycle, level, 2..=MOST_WAYS);
        if found.items.len() > ways.len() {
            ways = found.items;
            (race, is_undecided) = best_race(search, sorted, &cycle, &ways, level);
        }
        is_undecided |= found.is_cut;
    }
    let Some(Race { model, witness, pair }) = race else {
        search.notes.undecided.extend(is_undecided.then_some(cycle[0]));
        return None;
    };
    let [a, b] = pair.map(|at| &ways[at]);
    search.notes.in_cycles.extend(sorted);
    // Of a tangle that needs conditions, the classes that this witness goes through name the finding.
    let mut classes = cycle;
    classes.sort_by_key(|class| !model.classes.contains(class));
    let mut finding = search.describe(Hazard::Cycle, &classes, &witness, &[&a.point.entry, &b.point.entry]);
    let firsts = ways.iter().map(Way::first).filter(|class| model.classes.contains(class));
    finding.initialize_first = search.remedy(&model, firsts);
    Some(finding)
}

struct Race {
    model: Model,
    witness: Witness,
    pair: [usize; 2],
}

/// The deadlock that is easiest to bring about, and whether some pair of ways could not be decided.
fn best_race(
    search: &Search<'_, '_, '_>,
    sorted: &[ClassIndex],
    cycle: &[ClassIndex],
    ways: &[Way],
    level: Level,
) -> (Option<Race>, bool) {
    let cost = |race: &Race| {
        let moves = race.witness.threads.iter().flat_map(Track::moves);
        (race.witness.hold_at.is_none(), moves.map(|(_, event)| event.guard.unusual()).sum::<usize>())
    };
    let pairs = (1..ways.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
    let (mut best, mut is_undecided) = (None, false);
    // A pair may deadlock only in an order that no latch can force, while its reverse or a later pair needs none.
    for pair in pairs.filter(|&[a, b]| !ways[a].excludes(&ways[b])).flat_map(|[a, b]| [[a, b], [b, a]]) {
        let [a, b] = pair.map(|at| &ways[at]);
        let classes =
            if level.is_usual() { cycle.to_vec() } else { round_trip(search, sorted, [a, b], level) };
        let threads = vec![a.point.events.clone(), b.point.events.clone()];
        let mut model = Model::new([&classes[..], &a.path, &b.path].concat(), level, threads);
        match model.deadlock(search.graph) {
            Outcome::Deadlock(witness) => {
                best = best.into_iter().chain([Race { model, witness, pair }]).min_by_key(cost)
            }
            Outcome::Safe => {}
            Outcome::Undecided => is_undecided = true,
        }
        if best.as_ref().is_some_and(|race| cost(race) == (false, 0)) {
            break;
        }
    }
    (best, is_undecided)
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
