//! Who waits for whom. Each waiting thread gets one edge, to all the threads that may hold what it waits for.

mod account;
mod classes;
mod code;
mod cycles;
mod evidence;
mod gaps;
mod lock_regions;
mod locks;
mod names;
mod remedy;
mod tasks;

use clinit_bytecode::{Mapping, Program};
use foldhash::HashSet;
use itertools::Itertools;

use self::{
    account::Account,
    classes::ClassWaits,
    evidence::{Edge, Evidence, ThreadIndex},
    locks::LockWaits,
    names::Names,
};
use crate::{Dump, Hang, Inference, Kind, Verdict, Wait};

impl Hang {
    /// Explains a dump. The `program` that it is of settles what the dump leaves out, and a `mapping` restores its names.
    pub fn of(dump: &Dump, program: Option<&Program>, mapping: Option<&Mapping>) -> Self {
        let (evidence, names) = (Evidence::new(dump, program), Names::new(dump, mapping));
        let edges = edges(&evidence);
        let account = Account { dump, edges: &edges, names: &names };
        let (count, name, stuck) = (edges.len(), |thread| names.thread(thread), cycles::stuck(&edges));
        let describe = |cycles: &[Vec<ThreadIndex>]| -> Vec<Vec<Wait>> {
            let waits = |(number, cycle): (usize, &Vec<_>)| {
                cycle.iter().filter_map(|&it| account.wait(it, Some(number))).collect()
            };
            cycles.iter().enumerate().map(waits).collect()
        };

        let holders_if_stuck = |thread: ThreadIndex| match edges[thread].as_ref().filter(|_| stuck[thread]) {
            Some(edge) => edge.holder().map_or_else(|| edge.holders.clone(), |holder| vec![holder]),
            None => Vec::new(),
        };
        let cycles = cycles::among(count, holders_if_stuck, name);
        let in_cycles: HashSet<_> = cycles.iter().flatten().collect();
        let behind = (0..count).filter(|thread| stuck[*thread] && !in_cycles.contains(thread));
        let behind =
            behind.sorted_by_key(|&thread| name(thread)).filter_map(|thread| account.wait(thread, None));

        let holders_if_free = |thread: ThreadIndex| {
            edges[thread]
                .as_ref()
                .filter(|_| !stuck[thread])
                .map(|edge| edge.holders.clone())
                .unwrap_or_default()
        };
        let mut possible = cycles::among(count, holders_if_free, name);
        // Threads that hold only subclasses cannot wait for each other, since each waits for a supertype.
        // Nor does it mean anything that threads queue for locks in the same class.
        let anchors = |&thread: &ThreadIndex| {
            dump.threads[thread].is_in_initializer()
                || edges[thread].as_ref().is_some_and(|edge| {
                    edge.kind != Kind::Class && edge.inference != Some(Inference::SameClass)
                })
        };
        possible.retain(|cycle| cycle.iter().any(anchors));

        let (cycles, initializers, gaps) =
            (describe(&cycles), account.initializers(), gaps::of(&evidence, &edges, &names));
        Self {
            verdict: match (cycles.is_empty(), possible.is_empty() && !gaps.iter().any(gaps::may_hide_cycle))
            {
                (false, _) => Verdict::Deadlock,
                (true, false) => Verdict::Undecided,
                (true, true) => Verdict::NoCycle,
            },
            remedies: cycles.iter().map(|cycle| remedy::of(cycle)).collect(),
            deadlock: cycles.into_iter().flatten().chain(behind).collect(),
            possible: describe(&possible).concat(),
            initializers,
            gaps,
        }
    }
}

fn edges(evidence: &Evidence<'_>) -> Vec<Option<Edge>> {
    let (mut edges, locks) = (ClassWaits::edges(evidence), LockWaits::new(evidence));
    for (thread, edge) in edges.iter_mut().enumerate().filter(|(_, edge)| edge.is_none()) {
        *edge = locks.edge(thread);
    }
    // Most threads that wait for an event are idle. One matters if it runs an initializer, or another waits for it.
    let mut pending: Vec<_> = edges.iter().flatten().filter_map(Edge::holder).collect();
    pending
        .extend(evidence.threads().filter(|(_, thread)| thread.is_in_initializer()).map(|(index, _)| index));
    while let Some(thread) = pending.pop() {
        if edges[thread].is_none() && tasks::awaits_task(evidence.thread(thread)) {
            let edge = tasks::edge(evidence, thread, &edges);
            pending.extend(&edge.holders);
            edges[thread] = Some(edge);
        }
    }
    edges
}
