//! Simulates changes, alone and together, and says how good a saving is.

use clinit_runtime::{ClaimId, Engine, Options, Run, Scenario};

use super::{Evidence, Suggestion};
use crate::{Action, Change, Dependencies, Saving, WhatIf, profile::FieldCost, what_if::Part};

/// A change that may be made.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Move {
    pub claim: ClaimId,
    pub action: Action,
    /// A position in [`Lab::fields`].
    pub field: Option<usize>,
    pub evidence: Evidence,
    pub needs_maintainers: bool,
}

impl Move {
    pub fn saving(self, saving: Saving) -> Suggestion {
        let Self { claim, action, field, evidence, needs_maintainers } = self;
        Suggestion { claim, action, saving, field, evidence, needs_maintainers }
    }
}

impl From<&Suggestion> for Move {
    fn from(&Suggestion { claim, action, field, evidence, needs_maintainers, .. }: &Suggestion) -> Self {
        Self { claim, action, field, evidence, needs_maintainers }
    }
}

pub(super) struct Lab<'a> {
    pub scenario: &'a Scenario,
    pub before: &'a Run,
    pub options: &'a Options,
    pub code: Option<&'a Dependencies>,
    pub fields: &'a [FieldCost],
    /// A thousandth of startup.
    pub negligible_ns: i64,
    /// In an app a changed class is still needed, and so still loaded.
    pub keeps_own_loads: bool,
}

pub(super) enum Rejected {
    Deadlocks,
    /// It is refused, has a side effect, saves nothing, or might lose more than it gains.
    NoGain,
}

impl Lab<'_> {
    pub fn what_if(&self, moves: &[Move], options: &Options) -> Option<WhatIf> {
        let mut changes: Vec<Change> = Vec::new();
        for one in moves {
            let claimed = &self.before[one.claim];
            let change = Change::new(one.action, vec![claimed.class]);
            let Some(field) = one.field.map(|field| &self.fields[field]) else {
                changes.push(change);
                continue;
            };
            // The fields of one class are one change, since their shares add up.
            let same =
                changes.iter().position(|other| other.part.is_some() && other.classes == change.classes);
            let mut change = same.map_or(change, |position| changes.remove(position));
            let part = change.part.get_or_insert_with(Part::default);
            part.uses.extend(&field.classes);
            part.share += field.self_ns as f64 / claimed.timing.self_ns().max(1) as f64;
            changes.push(change);
        }
        WhatIf::knowing(self.scenario, self.before, &changes, Engine::Virtual, options, self.code).ok()
    }

    /// What some changes save together, which may be nothing.
    pub fn together(&self, moves: &[Move]) -> Result<Saving, Rejected> {
        let races = |code: &Dependencies| {
            let mut background = moves.iter().filter(|one| one.action == Action::Background);
            background
                .any(|one| code.races_into_a_cycle(self.scenario, self.before, self.before[one.claim].class))
        };
        if self.code.is_some_and(races) {
            return Err(Rejected::Deadlocks);
        }
        let outcome = self.what_if(moves, self.options).ok_or(Rejected::NoGain)?;
        let saving = outcome.saving.filter(|_| outcome.run.deadlock.is_empty()).ok_or(Rejected::Deadlocks)?;
        // On few cores any thread may lose time, so it is enough that it stands to gain more.
        let has_a_thread = moves.iter().any(|one| one.action == Action::Background);
        let may_lose = saving.least_ns < -self.negligible_ns;
        if (may_lose && !(has_a_thread && saving.possible_ns > -saving.least_ns))
            || outcome.side_effect.is_some()
        {
            return Err(Rejected::NoGain);
        }
        let moved_ns = |one: &Move| match self.before[one.claim].timing {
            timing if one.action == Action::Lazy => timing.exclusive_ns() as i64,
            timing => timing.inclusive_ns() as i64,
        };
        let most_ns = if self.keeps_own_loads { moves.iter().map(moved_ns).sum() } else { i64::MAX };
        let saving =
            Saving { least_ns: saving.least_ns.min(most_ns), possible_ns: saving.possible_ns.min(most_ns) };
        let is_unfounded = moves.iter().any(|one| one.evidence == Evidence::PurityUnknown);
        Ok(Saving {
            least_ns: match (may_lose, is_unfounded) {
                (true, _) => saving.least_ns,
                (_, true) => 0,
                _ => saving.least_ns.max(0),
            },
            possible_ns: saving.possible_ns.max(0),
        })
    }

    pub fn alone(&self, one: Move) -> Result<Suggestion, Rejected> {
        let saving = self.together(&[one])?;
        (saving.possible_ns > self.negligible_ns).then_some(one.saving(saving)).ok_or(Rejected::NoGain)
    }

    /// What advice is ranked by: the geometric mean of the possible saving and its likelier part, which favours a
    /// narrow range over a hopeful one. Of lazy work, what loads no class is the least likely to be needed by others.
    pub fn score_ns(&self, moves: &[Move], Saving { least_ns, possible_ns }: Saving) -> i64 {
        let own_ns = |one: &Move| {
            let timing = self.before[one.claim].timing;
            one.field.map_or(timing.self_ns() - timing.loading_ns(), |field| self.fields[field].own_ns) as i64
        };
        let lazy = moves.iter().filter(|one| one.action == Action::Lazy && one.evidence != Evidence::Written);
        let likely_ns = (least_ns + lazy.map(own_ns).sum::<i64>()).min(possible_ns).max(possible_ns / 100);
        (i128::from(likely_ns) * i128::from(possible_ns)).max(0).isqrt() as i64
    }
}
