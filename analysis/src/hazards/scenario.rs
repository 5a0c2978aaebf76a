//! The deadlock of a scenario's run, named as the same one in bytecode would be.

use clinit_runtime::{Blocker, ClassId, Ending, Run, Scenario, Step, Stuck, ThreadId};
use foldhash::{HashMap, HashSet};

use super::{
    Hazard,
    id::{Suspect, id},
};
use crate::is_platform;

/// What a [`Finding`](super::Finding) has that a scenario can tell.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ScenarioFinding<'s> {
    /// Its hazard and its class; if no initializer takes part, the lock, thread or event that is waited for.
    pub id: String,
    /// What goes wrong.
    pub hazard: Hazard,
    /// Each stuck thread's open classes, from the one that another thread waits for inwards. They are in order of name.
    pub classes: Vec<&'s str>,
    /// Each stuck thread's outermost class.
    pub entries: Vec<&'s str>,
}

impl<'s> ScenarioFinding<'s> {
    /// None if the run does not deadlock.
    pub fn of(scenario: &'s Scenario, run: &Run) -> Option<Self> {
        let mut open: HashMap<ThreadId, Vec<ClassId>> = HashMap::default();
        for claimed in run.classes.iter().filter(|claimed| claimed.ending == Ending::Unfinished) {
            open.entry(claimed.thread).or_default().push(claimed.class);
        }
        let open = |stuck: &Stuck| open.get(&stuck.thread).into_iter().flatten().copied();
        let awaited: HashSet<Blocker> = run.deadlock.iter().map(|stuck| stuck.waits_for).collect();
        let held = |stuck: &Stuck| open(stuck).skip_while(|&class| !awaited.contains(&Blocker::Class(class)));
        let name = |class| scenario.class_name(class);

        let causes = causes(&run.deadlock);
        let hazard = causes.iter().map(|stuck| hazard_of(stuck)).max()?;
        let waiters = || causes.iter().filter(|stuck| hazard_of(stuck) == hazard);
        let class = match hazard {
            Hazard::Cycle => culprit(scenario, &causes.iter().flat_map(|stuck| held(stuck)).collect()),
            _ => waiters().filter_map(|stuck| stuck.within).min_by_key(|&class| name(class)),
        };
        let cause =
            class.map(name).or(waiters().map(|stuck| scenario.blocker_name(stuck.waits_for)).min())?;

        let entry = |stuck: &Stuck| match stuck.waits_for {
            Blocker::Class(wanted) => open(stuck).next().or(Some(wanted)),
            _ => open(stuck).next(),
        };
        let mut classes: Vec<_> = run.deadlock.iter().flat_map(held).map(name).collect();
        classes.sort_unstable();
        let entries = run.deadlock.iter().filter_map(entry).map(name).collect();
        Some(Self { id: id(hazard, cause), hazard, classes, entries })
    }
}

fn hazard_of(stuck: &Stuck) -> Hazard {
    match stuck.waits_for {
        Blocker::Class(_) => Hazard::Cycle,
        Blocker::Lock(_) => Hazard::Monitor,
        _ => Hazard::Task,
    }
}

/// The threads that wait in a cycle, or else those that wait for no stuck thread. The others only queue behind them.
fn causes(deadlock: &[Stuck]) -> Vec<&Stuck> {
    let by_thread: HashMap<_, _> = deadlock.iter().map(|stuck| (stuck.thread, stuck)).collect();
    let next = |stuck: &&Stuck| by_thread.get(&stuck.held_by?).copied();
    let mut walks = HashMap::default();
    for (walk, start) in deadlock.iter().enumerate() {
        for stuck in std::iter::successors(Some(start), next) {
            match walks.insert(stuck.thread, walk) {
                Some(earlier) if earlier == walk => {
                    let others = std::iter::successors(next(&stuck), next);
                    return others.take_while(|other| other.thread != stuck.thread).chain([stuck]).collect();
                }
                Some(_) => break,
                None => {}
            }
        }
    }
    deadlock.iter().filter(|stuck| next(stuck).is_none()).collect()
}

fn culprit(scenario: &Scenario, cycle: &HashSet<ClassId>) -> Option<ClassId> {
    let graph = scenario.graph();
    let uses_one =
        |step: &Step| matches!(step, Step::Use(used, _) | Step::Try(used, _) if cycle.contains(used));
    cycle.iter().copied().min_by_key(|&class| {
        let name = scenario.class_name(class);
        Suspect {
            is_foreign: is_platform(scenario, class),
            is_anonymous: name.rsplit_once('$').is_some_and(|(_, own)| own.starts_with(char::is_numeric)),
            is_passive: !scenario.initializer(class).iter().any(uses_one),
            is_subtype: graph
                .superclass(class)
                .iter()
                .chain(graph.interfaces(class))
                .any(|it| cycle.contains(it)),
            is_nested: name.contains('$'),
            name: name.into(),
        }
    })
}
