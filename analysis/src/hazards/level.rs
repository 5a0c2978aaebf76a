//! Hazards are looked for from the surest to the least sure, so that a doubtful use does not merge two sure cycles.

use clinit_flow::{Event, Runs};

/// Which events count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Level {
    /// Those of every usual run.
    Sure,
    /// Also those behind a branch that could not be decided.
    OneBranch,
    TwoBranches,
    /// Those of any run that needs at most one unusual thing.
    OneCondition,
    All,
}

impl Level {
    pub fn all_of(runs: Runs) -> &'static [Self] {
        match runs {
            Runs::Usual => &[Self::Sure, Self::OneBranch, Self::TwoBranches],
            Runs::Any => &[Self::OneCondition, Self::All],
        }
    }

    pub fn is_usual(self) -> bool {
        Self::all_of(Runs::Usual).contains(&self)
    }

    pub fn admits(self, event: &Event) -> bool {
        // Each such branch halves the likelihood. These lie a little lower, for rounding.
        match self {
            Self::Sure => event.likelihood >= 0.99,
            Self::OneBranch => event.likelihood >= 0.45,
            Self::TwoBranches => event.likelihood >= 0.2,
            Self::OneCondition => event.guard.unusual() <= 1,
            Self::All => true,
        }
    }
}
