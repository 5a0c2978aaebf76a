//! The best few changes together, by beam search.
//!
//! Savings do not add up. Two changes may remove the same time, and with two threads equally late neither saves
//! anything alone. So each set is simulated whole, its successors come from its own critical path, and a step
//! that gains nothing is kept until the end.

use std::cmp::Reverse;

use clinit_runtime::{ClaimId, ClassId};
use foldhash::HashSet;

use super::{Lab, Plan, Suggestion, candidates::candidates};
use crate::{Action, Saving};

const MOST_CHANGES: usize = 5;
/// A change that adds less than one part in this many is dropped.
const LEAST_SHARE_OF_A_SET: i64 = 50;
const WIDEST_BEAM: usize = 12;
/// The beam widens only once each of its sets can try this many classes.
const CLASSES_PER_SET: usize = 24;

#[derive(Clone, Default)]
struct Set {
    members: Vec<(ClaimId, Action)>,
    saving: Saving,
}

impl Lab<'_> {
    fn moves(&self, members: &[(ClaimId, Action)]) -> Vec<(ClassId, Action)> {
        members.iter().map(|&(claim, action)| (self.before[claim].class, action)).collect()
    }

    fn set_of(&self, members: Vec<(ClaimId, Action)>) -> Option<Set> {
        Some(Set { saving: self.together(&self.moves(&members)).ok()?, members })
    }

    /// Whether a class is triggered by a lazy one. Changing it as well only adds certainty, which is worth neither
    /// editing another jar nor a thread that may work for nothing.
    fn is_spared(&self, (claim, action): (ClaimId, Action), others: &[(ClaimId, Action)]) -> bool {
        let source = |claim: ClaimId| self.scenario.source(self.before[claim].class);
        let mut ancestors =
            std::iter::successors(self.before[claim].parent, |&link| self.before[link].parent);
        ancestors.any(|ancestor| {
            others.contains(&(ancestor, Action::Lazy))
                && (action == Action::Background || source(ancestor) != source(claim))
        })
    }

    /// Changes that might help once those of `set` are made.
    fn next_moves(&self, set: &Set, classes: usize) -> Vec<(ClaimId, Action)> {
        let mut options = self.options.clone();
        options.timeline = true;
        let Some(current) = self.what_if(&self.moves(&set.members), &options) else { return Vec::new() };
        let (editable, _) = candidates(self.scenario, self.before, &current.run);
        let untouched = editable
            .iter()
            .filter(|candidate| set.members.iter().all(|&(claim, _)| claim != candidate.claim));
        untouched
            .take(classes)
            .flat_map(|next| next.source_changes().map(|action| (next.claim, action)))
            .collect()
    }
}

/// `alone` holds what each change saves by itself, and `trials` is about how many sets may be simulated.
pub(super) fn best(lab: &Lab<'_>, alone: &[Suggestion], trials: usize) -> Plan {
    let classes_per_round = trials / MOST_CHANGES / 2;
    let width = (classes_per_round / CLASSES_PER_SET).clamp(1, WIDEST_BEAM);
    let source_changes = alone.iter().filter(|suggestion| suggestion.action != Action::Preinit);
    let mut next: Vec<_> =
        source_changes.map(|s| Set { members: vec![(s.claim, s.action)], saving: s.saving }).collect();
    let mut seen: HashSet<_> = next.iter().map(|set| key(&set.members)).collect();
    let (mut best, mut beam) = (Set::default(), vec![Set::default()]);
    for _ in 0..MOST_CHANGES {
        for set in &beam {
            for extra in lab.next_moves(set, classes_per_round / width) {
                let members = [&set.members[..], &[extra]].concat();
                next.extend(seen.insert(key(&members)).then(|| lab.set_of(members)).flatten());
            }
        }
        next.sort_by_key(|set| Reverse(set.saving.score_ns()));
        next.truncate(width);
        beam = std::mem::take(&mut next);
        if let Some(leader) = beam.first().filter(|set| set.saving.score_ns() > best.saving.score_ns()) {
            best = leader.clone();
        }
    }

    // The spared go first, or they could displace the class that spares them.
    let mut doubted = best.members.clone();
    doubted.sort_by_key(|&member| lab.is_spared(member, &best.members));
    for member in doubted.into_iter().rev() {
        let fewer: Vec<_> = best.members.iter().copied().filter(|&other| other != member).collect();
        let is_spared = lab.is_spared(member, &fewer);
        let value = |set: &Set| if is_spared { set.saving.possible_ns } else { set.saving.score_ns() };
        let worth_a_change_ns = lab.negligible_ns.max(value(&best) / LEAST_SHARE_OF_A_SET);
        let as_good = |set: &Set| value(set) + worth_a_change_ns >= value(&best);
        best = lab.set_of(fewer).filter(as_good).unwrap_or(best);
    }
    let (mut made, mut left, mut steps) = (Vec::new(), best.members, Vec::new());
    while !left.is_empty() {
        // The largest gain first, for whoever stops early.
        let with = |at: usize| {
            lab.set_of([&made[..], &[left[at]]].concat()).map(|set| set.saving).unwrap_or_default()
        };
        let (at, saving) = (0..left.len())
            .map(|at| (at, with(at)))
            .min_by_key(|(_, saving)| Reverse(saving.score_ns()))
            .expect("one is left");
        let (claim, action) = left.remove(at);
        made.push((claim, action));
        steps.push(Suggestion { claim, action, saving });
    }
    Plan { steps, saving: best.saving }
}

fn key(members: &[(ClaimId, Action)]) -> Vec<(ClaimId, &'static str)> {
    let mut key: Vec<_> = members.iter().map(|&(claim, action)| (claim, action.as_str())).collect();
    key.sort_unstable();
    key
}
