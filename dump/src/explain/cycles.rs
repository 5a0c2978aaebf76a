//! The cycles among the waits.

use foldhash::HashSet;
use petgraph::{algo::kosaraju_scc, graph::DiGraph};

use super::evidence::{Edge, ThreadIndex};

/// For each thread, whether it can never go on. Where the holder is one of several, all of those must be stuck.
pub fn stuck(edges: &[Option<Edge>]) -> Vec<bool> {
    let mut stuck: Vec<_> =
        edges.iter().map(|edge| edge.as_ref().is_some_and(|edge| edge.is_settled)).collect();
    let mut waiters = vec![Vec::new(); edges.len()];
    for (waiter, edge) in edges.iter().enumerate() {
        edge.iter().flat_map(|edge| &edge.holders).for_each(|&holder| waiters[holder].push(waiter));
    }
    let mut free: Vec<_> = (0..edges.len()).filter(|&thread| !stuck[thread]).collect();
    while let Some(holder) = free.pop() {
        free.extend(waiters[holder].iter().filter(|&&waiter| std::mem::take(&mut stuck[waiter])));
    }
    stuck
}

/// The groups of threads that wait for each other. Each begins with its least `name`, and follows the waits from there.
pub fn among<'n>(
    count: usize,
    holders: impl Fn(ThreadIndex) -> Vec<ThreadIndex>,
    name: impl Fn(ThreadIndex) -> &'n str,
) -> Vec<Vec<ThreadIndex>> {
    let links = (0..count)
        .flat_map(|waiter| holders(waiter).into_iter().map(move |holder| (waiter as u32, holder as u32)));
    let groups =
        kosaraju_scc(&DiGraph::<(), ()>::from_edges(links)).into_iter().filter(|group| group.len() > 1);
    let in_order = |mut left: HashSet<ThreadIndex>| {
        let mut pending = Vec::from_iter(left.iter().copied().min_by_key(|&thread| (name(thread), thread)));
        let mut order = Vec::new();
        while let Some(thread) = pending.pop() {
            if left.remove(&thread) {
                order.push(thread);
                pending.extend(holders(thread));
            }
        }
        order
    };
    let mut cycles: Vec<_> =
        groups.map(|group| in_order(group.iter().map(|node| node.index()).collect())).collect();
    cycles.sort_by_key(|cycle| (name(cycle[0]), cycle[0]));
    cycles
}
