//! What a witness takes for granted, and the uses of the program that may bring that about.

use clinit_bytecode::{ClassIndex, MethodIndex};
use clinit_flow::{LockKind, Need, Root, Word};
use foldhash::HashSet;

use super::{
    Condition, ConditionKind, Entry,
    entry_points::{Caller, EntryPoint, EntryPoints},
    graph::{Graph, uses},
    level::Level,
    names::Names,
    ways::Place,
    witness::{Track, Wait, Witness},
};

/// The unusual ones come first.
pub(super) fn conditions(
    graph: &mut Graph<'_, '_>,
    points: &EntryPoints<'_>,
    witness: &Witness,
) -> Vec<Condition> {
    let (program, names) = (graph.program, Names(graph.program));
    let moves = witness.threads.iter().flat_map(Track::moves);
    let mut needed: Vec<_> = moves.flat_map(|(_, event)| event.guard.conditions()).collect();
    let mut seen = HashSet::default();
    // A setting is named once, however often it is tested.
    needed.retain(|it| {
        seen.insert((it.need, it.at.filter(|_| matches!(it.need, Need::Branch | Need::Caught(_)))))
    });
    needed.sort_by_key(|condition| !condition.need.is_unusual());

    let mut found = Vec::from_iter(witness.threads.iter().filter_map(|track| of_the_wait(graph, track)));
    let claimed: Vec<_> =
        witness.threads.iter().flat_map(|track| &track.claims).map(|claim| claim.0).collect();
    for condition in needed {
        let text = |word: Word| graph.summaries.text(word).to_owned();
        let (kind, makers) = match condition.need {
            Need::Claim(_) => continue,
            Need::Branch => (ConditionKind::Branch, Vec::new()),
            Need::Assertions => (ConditionKind::Assertions, Vec::new()),
            Need::Property(key, value) => {
                (ConditionKind::Property { key: text(key), value: value.map(text) }, Vec::new())
            }
            Need::Environment(name, value) => {
                (ConditionKind::Environment { name: text(name), value: value.map(text) }, Vec::new())
            }
            Need::Caught(class) => (ConditionKind::Caught { exception: class.map(text) }, Vec::new()),
            Need::ContextLoader(class) => {
                (ConditionKind::ContextLoader { class: names.class(class) }, Vec::new())
            }
            Need::Changed(field) => {
                let name = names.monitor(graph.summaries, Root::Field(field).into());
                (ConditionKind::Changed { field: name }, graph.summaries.index().changing(field))
            }
            Need::Receiver(class) => (
                ConditionKind::Receiver { class: program.name(class) },
                graph.summaries.index().making(program, class),
            ),
        };
        let setup = setup(graph, points, &makers, &claimed);
        found.push(Condition { kind, site: condition.at.map(|frame| names.site(frame)), setup });
    }
    found
}

fn of_the_wait(graph: &Graph<'_, '_>, track: &Track) -> Option<Condition> {
    let (Wait::Lock(hold), names) = (track.end, Names(graph.program)) else { return None };
    let name = names.monitor(graph.summaries, hold.monitor);
    let kind = match hold.kind {
        LockKind::Bin => ConditionKind::SameBin { map: name },
        LockKind::Latch => ConditionKind::NoOtherSignal { latch: name },
        LockKind::Monitor | LockKind::Exclusive | LockKind::Shared => return None,
    };
    let site = track.last.as_ref().and_then(|(_, event)| event.chain().pop()).map(|frame| names.site(frame));
    Some(Condition { kind, site, setup: None })
}

/// The plainest entry that gets to one of these methods, and leaves the classes of the hazard uninitialized.
fn setup(
    graph: &mut Graph<'_, '_>,
    points: &EntryPoints<'_>,
    methods: &[MethodIndex],
    claimed: &[ClassIndex],
) -> Option<Entry> {
    if methods.is_empty() || matches!(points.caller, Caller::App(_)) {
        return None;
    }
    let (program, inside) = (graph.program, claimed.iter().copied().collect::<HashSet<_>>());
    let places = methods
        .iter()
        .filter(|method| !inside.contains(&method.class))
        .map(|&method| Place::of(program, method));
    let found = points.leading_to(graph, places.collect(), &inside, Level::Sure, usize::MAX, |_| true).items;
    let spares_them = |point: &EntryPoint| {
        let used = uses(&point.events, Level::OneBranch).collect();
        graph.reached_from(used, Level::OneBranch, |_| true).iter().all(|class| !inside.contains(class))
    };
    found.into_iter().filter(spares_them).min_by_key(EntryPoint::objects_needed).map(|point| point.entry)
}
