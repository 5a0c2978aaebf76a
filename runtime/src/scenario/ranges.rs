//! Steps whose time is a range. The step itself holds the middle, so that only repeated runs and files know more.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    mem::discriminant,
    ops::Range,
};

use super::Step;
use crate::ClassId;

/// The least and the most time of a step.
pub(crate) type TimeRange = [u64; 2];

pub(crate) fn middle([low, high]: TimeRange) -> u64 {
    low.midpoint(high)
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Ranges {
    /// By position among all steps, as they were written.
    placed: BTreeMap<usize, TimeRange>,
    /// Those of `load` steps that an edit took out, by class and time, for when it puts them into another list.
    taken: BTreeMap<(ClassId, u64), Vec<TimeRange>>,
}

impl Ranges {
    pub fn insert(&mut self, position: usize, range: TimeRange) {
        self.placed.insert(position, range);
    }

    /// That of the step at a position. If its time was changed, the range changes in proportion.
    pub fn of(&self, position: usize, step: Step) -> Option<TimeRange> {
        let (range, ns) = self.placed.get(&position).map(|&range| (range, step.time_ns()))?;
        match middle(range) {
            written if written == ns => Some(range),
            written if written == 0 || ns == 0 => None,
            written => {
                let low = (u128::from(range[0]) * u128::from(ns) / u128::from(written)) as u64;
                Some([low, ns.saturating_add(ns - low)])
            }
        }
    }

    /// The step at a position is about to go.
    pub fn take(&mut self, position: usize, step: Step) {
        if let (Some(range), Step::Load(ns, Some(class))) = (self.placed.remove(&position), step) {
            self.taken.entry((class, ns)).or_default().push(range);
        }
    }

    /// Moves the ranges of a list to the one that replaces it: by position if only times differ, and otherwise to
    /// the steps that were kept.
    pub fn follow(&mut self, steps: &[Step], old: Range<usize>, new: Range<usize>) {
        if let Some((&first, _)) = self.placed.range(old.clone()).next() {
            let kinds = |list: &Range<usize>| steps[list.clone()].iter().map(discriminant);
            let (is_retimed, mut unmatched) = (kinds(&old).eq(kinds(&new)), new.clone());
            for from in (first..old.end).rev() {
                match unmatched.clone().rfind(|&to| is_retimed || steps[to] == steps[from]) {
                    Some(to) => {
                        let range = self.placed.remove(&from);
                        self.placed.extend(range.map(|range| (to, range)));
                        unmatched.end = to;
                    }
                    None => self.take(from, steps[from]),
                }
            }
        }
        for to in new {
            if let (Step::Load(ns, Some(class)), Entry::Vacant(place)) = (steps[to], self.placed.entry(to))
                && let Some(range) = self.taken.get_mut(&(class, ns)).and_then(Vec::pop)
            {
                place.insert(range);
            }
        }
    }
}
