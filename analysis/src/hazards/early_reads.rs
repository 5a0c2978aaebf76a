//! One thread that reads a static field before the initializer, which it has open, has set it.

use clinit_bytecode::{ClassIndex, FieldIndex};
use clinit_flow::{Effect, Event};
use clinit_runtime::ClassRun;
use foldhash::{HashMap, HashSet};

use super::{
    Finding, Hazard,
    graph::Graph,
    level::Level,
    model::{Model, Order, Owner},
    names::Names,
    search::{Search, culprits_first},
    ways::Way,
    witness::{Track, Wait, Witness},
};

const MOST_WAYS: usize = 32;
/// More of one cycle would bury the other findings, and the same edit tends to mend them all.
const MOST_READS: usize = 10;
const MOST_POSSIBLE_READS: usize = 2;

/// The early reads that have been reported.
#[derive(Default)]
pub(super) struct KnownReads {
    fields: HashSet<FieldIndex>,
    /// For each class of their cycles, the id of the cycle's first.
    ids: HashMap<ClassIndex, String>,
    counts: HashMap<(String, bool), usize>,
}

pub(super) fn find(search: &mut Search<'_, '_, '_>, level: Level) -> Vec<Finding> {
    let cycles = search.graph.cycles(level, &HashSet::default());
    cycles.iter().flat_map(|cycle| reads_in(search, cycle, level)).collect()
}

fn reads_in(search: &mut Search<'_, '_, '_>, sorted: &[ClassIndex], level: Level) -> Vec<Finding> {
    let is_new_read = |event: &Event| {
        matches!(event.effect, Effect::Read(field) | Effect::Dereference(field)
            if level.admits(event) && sorted.binary_search(&field.class).is_ok() && !search.notes.early_reads.fields.contains(&field))
    };
    if !sorted.iter().any(|&class| search.graph.node(class).events.iter().any(is_new_read)) {
        return Vec::new();
    }
    let (program, cycle) = (search.graph.program, culprits_first(search.graph, sorted, level));
    let ways = search.entry_points.ways_into(search.graph, &cycle, level, 1..=MOST_WAYS);
    if ways.is_cut {
        search.notes.limit(
            format!("early reads by ways into a cycle past the first {MOST_WAYS}, or far from it"),
            program.name(cycle[0]),
        );
    }
    let (mut findings, mut cure) = (Vec::new(), None);
    for way in &ways.items {
        let model = Model::new([&cycle[..], &way.path].concat(), level, vec![way.point.events.clone()]);
        for (field, track) in early_reads(search.graph, model) {
            let known = &mut search.notes.early_reads;
            if known.fields.contains(&field) || sorted.binary_search(&field.class).is_err() {
                continue;
            }
            let first_id = cycle.iter().find_map(|class| known.ids.get(class)).cloned();
            let id =
                first_id.clone().unwrap_or_else(|| super::id::id(Hazard::EarlyRead, &program.name(cycle[0])));
            let most = if level.is_usual() { MOST_READS } else { MOST_POSSIBLE_READS };
            let count = known.counts.entry((id.clone(), level.is_usual())).or_default();
            if *count == most {
                let what = format!(
                    "early reads of one cycle past the first {MOST_READS}, and {MOST_POSSIBLE_READS} possible ones"
                );
                search.notes.limit(what, program.name(cycle[0]));
                return findings;
            }
            *count += 1;
            known.fields.insert(field);
            cycle.iter().for_each(|&class| _ = known.ids.entry(class).or_insert_with(|| id.clone()));

            let reader =
                if let Some((Owner::Initializer(reader), _)) = track.last { Some(reader) } else { None };
            let witness = Witness { threads: vec![track], hold_at: reader };
            let mut finding = search.describe(Hazard::EarlyRead, &cycle, &witness, &[&way.point.entry]);
            if let Some(first) = first_id {
                finding.id = format!("{first}#{}.{}", program.name(field.class), program.field_name(field));
            }
            let is_safe = |&first: &ClassIndex| {
                reads_from(search.graph, &cycle, level, first).is_empty()
                    && is_safe_first(search.graph, first)
            };
            let cure = *cure.get_or_insert_with(|| ways.items.iter().map(Way::first).find(is_safe));
            finding.initialize_first = cure.map(|class| Names(program).class(class));
            findings.push(finding);
        }
    }
    findings
}

/// Whether initializing this class before all others neither hangs nor has one class read another's field too early.
pub(super) fn is_safe_first(graph: &Graph<'_, '_>, first: ClassIndex) -> bool {
    let (level, leading) = (Level::TwoBranches, graph.leading_to(&[first]));
    let cycle = graph.reached_from(vec![first], level, |class| leading.contains(&class));
    // A class that reads its own field does so in every order.
    let is_own = |(field, track): &(FieldIndex, Track)| matches!(track.last, Some((Owner::Initializer(reader), _)) if reader == field.class);
    reads_from(graph, &cycle, level, first).iter().all(is_own)
}

fn reads_from(
    graph: &Graph<'_, '_>,
    classes: &[ClassIndex],
    level: Level,
    first: ClassIndex,
) -> Vec<(FieldIndex, Track)> {
    early_reads(graph, Model::new(classes.to_vec(), level, vec![[Effect::Use(first).into()].into()]))
}

/// The first of each field, up to one that is sure to throw.
fn early_reads(graph: &Graph<'_, '_>, model: Model) -> Vec<(FieldIndex, Track)> {
    let model = Model { has_fields: true, ..model };
    let (_, run, accesses) = model.play(graph, Order::Free);
    let marks = || run.marks.iter().map(|mark| (mark.at_ns, &accesses[&mark.mark]));
    let writes = marks().filter(|(_, access)| matches!(access.1.effect, Effect::Write(_)));
    let (mut unset, mut found): (HashSet<_>, _) = (writes.map(|(_, access)| access.2).collect(), Vec::new());
    for (at_ns, &(reader, ref event, field)) in marks() {
        let is_read = !matches!(event.effect, Effect::Write(_));
        if is_read && unset.contains(&field) {
            let is_open =
                |claimed: &&ClassRun| (claimed.timing.start_ns()..claimed.timing.end_ns()).contains(&at_ns);
            if found.iter().all(|&(other, _)| other != field) {
                let claims = model.claims(graph, &run, 0, run.classes.iter().filter(is_open));
                let last = Some((Owner::Initializer(reader), event.clone()));
                found.push((field, Track { claims, end: Wait::Read(field), last }));
            }
            if matches!(event.effect, Effect::Dereference(_))
                && event.guard.is_empty()
                && model.level.is_usual()
            {
                break;
            }
        } else if !is_read {
            unset.remove(&field);
        }
    }
    found
}
