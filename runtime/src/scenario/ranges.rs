//! Steps whose time is a range. The step itself holds the middle, so that only repeated runs and files know more.

use std::{collections::BTreeMap, mem::discriminant, ops::Range};

use super::Step;

/// The least and the most time of a step.
pub(crate) type TimeRange = [u64; 2];

pub(crate) fn middle([low, high]: TimeRange) -> u64 {
    low.midpoint(high)
}

/// By position among all steps, as they were written.
#[derive(Clone, Debug, Default)]
pub(crate) struct Ranges(BTreeMap<usize, TimeRange>);

impl Ranges {
    pub fn insert(&mut self, position: usize, range: TimeRange) {
        self.0.insert(position, range);
    }

    /// That of the step at a position. If its time was changed, the range changes in proportion.
    pub fn of(&self, position: usize, step: Step) -> Option<TimeRange> {
        let (range, ns) = self.0.get(&position).map(|&range| (range, step.time_ns()))?;
        match middle(range) {
            written if written == ns => Some(range),
            written if written == 0 || ns == 0 => None,
            written => {
                let low = (u128::from(range[0]) * u128::from(ns) / u128::from(written)) as u64;
                Some([low, ns.saturating_add(ns - low)])
            }
        }
    }

    /// Moves the ranges of a list to the one that replaces it: by position if only times differ, and otherwise to
    /// the steps that were kept.
    pub fn follow(&mut self, steps: &[Step], old: Range<usize>, mut new: Range<usize>) {
        let ranges: BTreeMap<_, _> = self.0.extract_if(old.clone(), |_, _| true).collect();
        let Some(&first) = ranges.keys().next() else { return };
        let kinds = |list: &Range<usize>| steps[list.clone()].iter().map(discriminant);
        let is_retimed = kinds(&old).eq(kinds(&new));
        for from in (first..old.end).rev() {
            if let Some(to) = new.clone().rfind(|&to| is_retimed || steps[to] == steps[from]) {
                self.0.extend(ranges.get(&from).map(|&range| (to, range)));
                new.end = to;
            }
        }
    }
}
