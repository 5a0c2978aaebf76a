//! An initializer that waits for another thread, whose code needs a class that the waiting thread holds.

use std::rc::Rc;

use clinit_bytecode::ClassIndex;
use clinit_flow::{Effect, Event, TraceId};

use super::{
    Finding, Hazard,
    graph::{Graph, uses},
    level::Level,
    model::Model,
    search::Search,
    witness::Outcome,
};

const MOST_WAYS: usize = 4;

pub(super) fn find(search: &mut Search<'_, '_, '_>, level: Level) -> Vec<Finding> {
    let mut waits = Vec::new();
    for &class in &search.graph.classes {
        waits.extend(awaited(&search.graph.node(class).events, level).map(|task| (class, task)));
    }
    waits.into_iter().filter_map(|(class, task)| waits_for_itself(search, class, task, level)).collect()
}

fn awaited(events: &[Event], level: Level) -> impl Iterator<Item = TraceId> {
    events.iter().filter_map(move |event| match event.effect {
        Effect::Await(task) if level.admits(event) => Some(task),
        _ => None,
    })
}

/// What a task does, and then what the tasks that it waits for do.
fn all_of(graph: &mut Graph<'_, '_>, task: TraceId, level: Level) -> Rc<[Event]> {
    let (mut tasks, mut events, mut at) = (vec![task], Vec::new(), 0);
    while let Some(&task) = tasks.get(at) {
        let own = graph.summaries.task(task);
        for inner in awaited(&own, level) {
            tasks.extend(Some(inner).filter(|inner| !tasks.contains(inner)));
        }
        events.extend(own.iter().filter(|event| !matches!(event.effect, Effect::Await(_))).cloned());
        at += 1;
    }
    graph.include(events.into())
}

fn waits_for_itself(
    search: &mut Search<'_, '_, '_>,
    class: ClassIndex,
    task: TraceId,
    level: Level,
) -> Option<Finding> {
    if search.notes.task_waiters.contains(&class) {
        return None;
    }
    let events = all_of(search.graph, task, level);
    let leading = search.graph.leading_to(&[class]);
    // The task may need the class that waits, or one inside whose initializer that one runs.
    let needed =
        search.graph.reached_from(uses(&events, level).collect(), level, |other| leading.contains(&other));
    let position = needed.iter().position(|&other| other == class)?;
    let mut needed = needed;
    needed.swap(0, position);
    needed.iter().find(|&&class| search.graph.is_input(class))?;
    let ways = search.entry_points.ways_into(search.graph, &needed, level, 1..=MOST_WAYS);
    let mut is_undecided = ways.is_cut;
    for way in &ways.items {
        let threads = vec![way.point.events.clone(), events.clone()];
        let mut model =
            Model { task: Some(task), ..Model::new([&needed[..], &way.path].concat(), level, threads) };
        match model.deadlock(search.graph) {
            Outcome::Deadlock(witness) => {
                search.notes.task_waiters.insert(class);
                let mut finding = search.describe(Hazard::Task, &needed, &witness, &[&way.point.entry]);
                finding.initialize_first = search.remedy(&model, needed);
                return Some(finding);
            }
            Outcome::Undecided => is_undecided = true,
            Outcome::Safe => {}
        }
    }
    search.notes.undecided.extend(is_undecided.then_some(class));
    None
}
