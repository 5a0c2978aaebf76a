//! The best few changes together, by beam search.
//!
//! Savings do not add up. Two changes may remove the same time, and with two threads equally late neither saves
//! anything alone. So each set is simulated whole, its successors come from its own critical path, and a step
//! that gains nothing is kept until the end.

use std::cmp::Reverse;

use clinit_runtime::ClaimId;
use foldhash::HashSet;

use super::{
    Plan, Suggestion,
    candidates::{Moves, candidates},
    lab::{Lab, Move},
};
use crate::{Action, Saving};

const MOST_CHANGES: usize = 5;
/// A change that adds less than one part in this many is dropped.
const LEAST_SHARE_OF_A_SET: i64 = 50;
const WIDEST_BEAM: usize = 12;
/// The beam widens only once each of its sets can try this many classes.
const CLASSES_PER_SET: usize = 24;

#[derive(Clone, Default)]
struct Set {
    members: Vec<Move>,
    saving: Saving,
    score_ns: i64,
}

impl Lab<'_> {
    fn set(&self, members: Vec<Move>, saving: Saving) -> Set {
        Set { score_ns: self.score_ns(&members, saving), members, saving }
    }

    fn set_of(&self, members: Vec<Move>) -> Option<Set> {
        self.together(&members).ok().map(|saving| self.set(members, saving))
    }

    /// Whether a class is triggered by a lazy one. Changing it as well only narrows the range, which is worth neither
    /// editing another jar nor a thread that may work for nothing.
    fn is_spared(&self, one: Move, others: &[Move]) -> bool {
        let source = |claim: ClaimId| self.scenario.source(self.before[claim].class);
        let mut links = std::iter::successors(Some(one.claim), |&link| self.before[link].parent);
        links.any(|link| {
            let spares = |other: &Move| {
                (Some(other.claim), other.action) == (self.before[link].parent, Action::Lazy)
                    && other
                        .field
                        .is_none_or(|field| self.fields[field].classes.contains(&self.before[link].class))
                    && (one.action == Action::Background || source(other.claim) != source(one.claim))
            };
            others.iter().any(spares)
        })
    }

    /// Changes that might help once those of `set` are made.
    fn next_moves(&self, moves: &Moves, set: &Set, classes: usize) -> Vec<Move> {
        let mut options = self.options.clone();
        options.timeline = true;
        let Some(current) = self.what_if(&set.members, &options) else { return Vec::new() };
        let (editable, _) = candidates(self.scenario, self.before, &current.run);
        // A class gets one change, or one for each field.
        let clashes = |one: &Move, made: &Move| {
            one.claim == made.claim && (one.field == made.field || one.field.and(made.field).is_none())
        };
        let is_open =
            |one: &Move| !one.needs_maintainers && !set.members.iter().any(|made| clashes(one, made));
        let by_class = editable.iter().map(|next| moves.of_class(next).filter(is_open).collect::<Vec<_>>());
        by_class.filter(|open| !open.is_empty()).take(classes).flatten().collect()
    }
}

/// `alone` holds what each change saves by itself, and `trials` is about how many sets may be simulated.
pub(super) fn best(lab: &Lab<'_>, moves: &Moves, alone: &[Suggestion], trials: usize) -> Plan {
    let classes_per_round = trials / MOST_CHANGES / 2;
    let width = (classes_per_round / CLASSES_PER_SET).clamp(1, WIDEST_BEAM);
    let own = alone.iter().filter(|one| one.action != Action::Preinit && !one.needs_maintainers);
    let mut next: Vec<_> = own.map(|one| lab.set(vec![one.into()], one.saving)).collect();
    let mut seen: HashSet<_> = next.iter().map(|set| key(&set.members)).collect();
    let (mut best, mut beam) = (Set::default(), vec![Set::default()]);
    for _ in 0..MOST_CHANGES {
        for set in &beam {
            for extra in lab.next_moves(moves, set, classes_per_round / width) {
                let members = [&set.members[..], &[extra]].concat();
                next.extend(seen.insert(key(&members)).then(|| lab.set_of(members)).flatten());
            }
        }
        next.sort_by_key(|set| Reverse(set.score_ns));
        next.truncate(width);
        beam = std::mem::take(&mut next);
        if let Some(leader) = beam.first().filter(|set| set.score_ns > best.score_ns) {
            best = leader.clone();
        }
    }

    // The spared go first, or they could displace the class that spares them.
    let mut doubted = best.members.clone();
    doubted.sort_by_key(|&member| lab.is_spared(member, &best.members));
    for member in doubted.into_iter().rev() {
        let fewer: Vec<_> = best.members.iter().copied().filter(|&other| other != member).collect();
        let is_spared = lab.is_spared(member, &fewer);
        let value = |set: &Set| if is_spared { set.saving.possible_ns } else { set.score_ns };
        let worth_a_change_ns = lab.negligible_ns.max(value(&best) / LEAST_SHARE_OF_A_SET);
        let as_good = |set: &Set| value(set) + worth_a_change_ns >= value(&best);
        best = lab.set_of(fewer).filter(as_good).unwrap_or(best);
    }
    let (mut made, mut left, mut steps) = (Vec::new(), best.members, Vec::new());
    while !left.is_empty() {
        // The largest gain first, for whoever stops early.
        let with = |at: usize| lab.set_of([&made[..], &[left[at]]].concat()).unwrap_or_default();
        let (at, set) = (0..left.len())
            .map(|at| (at, with(at)))
            .min_by_key(|(_, set)| Reverse(set.score_ns))
            .expect("one is left");
        let one = left.remove(at);
        made.push(one);
        steps.push(one.saving(set.saving));
    }
    Plan { steps, saving: best.saving }
}

fn key(members: &[Move]) -> Vec<(ClaimId, &'static str, Option<usize>)> {
    let mut key: Vec<_> = members.iter().map(|one| (one.claim, one.action.as_str(), one.field)).collect();
    key.sort_unstable();
    key
}
