//! Two threads that enter one cycle from different ends.

use clinit_bytecode::ClassIndex;

use super::{Finding, Hazard, Reach, Search, graph::uses, id::Suspect, model::Model};

const MOST_WAYS: usize = 6;

impl Search<'_> {
    pub(super) fn deadlock_in(&mut self, cycle: &[ClassIndex], least: f32, reach: Reach) -> Option<Finding> {
        if cycle.len() < 2 {
            return None;
        }
        let cycle = self.culprits_first(cycle, least);
        let ways = self.ways_into(&cycle, least, reach, MOST_WAYS);
        let pairs = (1..ways.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
        // A pair may deadlock only in an order that no latch can force, while its reverse or a later pair needs none.
        let mut best = None;
        for pair in pairs.flat_map(|[a, b]| [[a, b], [b, a]]) {
            let [a, b] = pair.map(|at| &ways[at]);
            let model = Model::new(
                [&cycle[..], &a.path, &b.path].concat(),
                least,
                vec![a.door.events.clone(), b.door.events.clone()],
            );
            let Some(deadlock) = self.deadlock(&model) else { continue };
            let can_be_forced = deadlock.hold_at.is_some();
            if can_be_forced || best.is_none() {
                best = Some((model, deadlock, [&a.door, &b.door]));
            }
            if can_be_forced {
                break;
            }
        }
        let (model, deadlock, doors) = best?;
        // An order that reads a field too early would be a poor cure.
        let mut cures: Vec<_> = ways.iter().map(|way| way.first()).collect();
        cures.sort_by_cached_key(|&class| self.reads_early_from(&cycle, least, class));
        let mut finding = self.describe(Hazard::Cycle, &cycle, &model, &deadlock, &doors);
        finding.initialize_first = self.remedy(&model, cures).map(|class| self.named(class));
        Some(finding)
    }

    /// First come the classes that are the ones to edit. A finding is named after the very first.
    pub(super) fn culprits_first(&self, cycle: &[ClassIndex], least: f32) -> Vec<ClassIndex> {
        let is_inside = |class: &ClassIndex| cycle.binary_search(class).is_ok();
        let mut ordered = cycle.to_vec();
        ordered.sort_by_cached_key(|&class| {
            let (node, name) = (self.graph.node(class), self.program.name(class));
            Suspect {
                is_foreign: !self.is_input(class),
                is_anonymous: self
                    .program
                    .class(class)
                    .nesting()
                    .is_some_and(|nesting| nesting.outer.is_none()),
                is_passive: !uses(&node.events, least).any(|used| is_inside(&used)),
                is_subtype: node.supertypes().any(|above| is_inside(&above)),
                is_nested: name.contains('$'),
                name,
            }
        });
        ordered
    }
}
