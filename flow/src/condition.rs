//! What must be so for code to run.

use clinit_bytecode::{ClassIndex, FieldIndex};

use crate::{Frame, List, Monitor, Word};

/// The share of a flow that is all of it, allowing for rounding.
pub(crate) const ALL: f32 = 0.999;

/// Something that code depends on, and where it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Condition {
    /// What must be so.
    pub need: Need,
    /// The branch, call or handler.
    pub at: Option<Frame>,
}

/// What a [`Condition`] asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Need {
    /// A branch or call that could not be decided goes this way.
    Branch,
    /// This thread is the one that wins a flag, by compare-and-set or under a lock. No two are past it at once.
    Claim(Monitor),
    /// A system property has a value other than its default: the second word, if one is known.
    Property(Word, Option<Word>),
    /// The same for an environment variable.
    Environment(Word, Option<Word>),
    /// Assertions are enabled.
    Assertions,
    /// Other code has set this field, or added to what it holds.
    Changed(FieldIndex),
    /// A handler runs, which catches this class or all.
    Caught(Option<Word>),
    /// An object that is not known is of this class, or is a lambda in it.
    Receiver(ClassIndex),
    /// The context class loader is of this class.
    ContextLoader(ClassIndex),
}

impl Need {
    /// Whether a usual run does not meet it.
    pub fn is_unusual(self) -> bool {
        !matches!(self, Self::Branch | Self::Claim(_))
    }
}

/// The conditions of a point in the code. With none, every run that does not throw comes there.
#[derive(Clone, Debug, Default)]
pub struct Guard(List<Fork>);

#[derive(Clone, Copy, Debug)]
struct Fork {
    condition: Condition,
    /// The share of its method's flow that came to the branch.
    share: f32,
    /// Counts of the conditions up to here.
    unusual: u16,
    claims: u16,
}

impl Guard {
    /// From the first that is met to the last.
    pub fn conditions(&self) -> Vec<Condition> {
        self.0.to_vec().into_iter().map(|fork| fork.condition).collect()
    }

    /// Whether it has no conditions.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How many of its conditions a usual run does not meet.
    pub fn unusual(&self) -> usize {
        self.0.top().map_or(0, |fork| fork.unusual.into())
    }

    /// The flags that the thread has won.
    pub fn claims(&self) -> impl Iterator<Item = Monitor> {
        self.0.iter().take_while(|fork| fork.claims > 0).filter_map(|fork| match fork.condition.need {
            Need::Claim(flag) => Some(flag),
            _ => None,
        })
    }

    /// Whether code under this guard has met all of the other's conditions.
    pub fn implies(&self, other: &Self) -> bool {
        self.0.grew_from(&other.0)
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn claim_count(&self) -> usize {
        self.0.top().map_or(0, |fork| fork.claims.into())
    }

    /// How many of its conditions say more than that a branch went this way.
    pub(crate) fn named(&self) -> usize {
        self.unusual() + self.claim_count()
    }

    pub(crate) fn last_named(&self) -> Option<Need> {
        let forks = self.0.iter().take_while(|fork| fork.unusual > 0 || fork.claims > 0);
        forks.map(|fork| fork.condition.need).find(|&need| need != Need::Branch)
    }

    /// The guard of one way out of a branch that `share` of the flow came to.
    pub(crate) fn and(&self, condition: Condition, share: f32) -> Self {
        let count = |so_far: usize, adds: bool| (so_far as u16).saturating_add(adds.into());
        let unusual = count(self.unusual(), condition.need.is_unusual());
        let claims = count(self.claim_count(), matches!(condition.need, Need::Claim(_)));
        Self(self.0.with(Fork { condition, share, unusual, claims }))
    }

    /// With the other's conditions after its own. Of plain branches the last few are kept, to bound the copying.
    pub(crate) fn then(&self, other: &Self) -> Self {
        const BRANCHES_KEPT: usize = 3;
        if self.is_empty() {
            return other.clone();
        }
        let is_kept =
            |&(at, fork): &(usize, &Fork)| at < BRANCHES_KEPT || fork.condition.need != Need::Branch;
        let kept: Vec<_> = other.0.iter().enumerate().filter(is_kept).collect();
        kept.into_iter().rev().fold(self.clone(), |guard, (_, fork)| guard.and(fork.condition, 1.0))
    }

    /// Without the branches whose ways have all met again in a block that has `share`. The first `kept` are the
    /// callers', whose shares are of other methods.
    pub(crate) fn rejoined(&self, share: f32, kept: usize) -> Self {
        let own = self.0.iter().take(self.len().saturating_sub(kept));
        let met = own.take_while(|fork| share >= fork.share * ALL).count();
        Self(self.0.first(self.len() - met).clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn needs(guard: &Guard) -> Vec<Need> {
        guard.conditions().into_iter().map(|condition| condition.need).collect()
    }

    #[test]
    fn a_condition_ends_where_the_ways_of_its_branch_meet() {
        let of = |need| Condition { need, at: None };
        let inner = Guard::default().and(of(Need::Assertions), 1.0).and(of(Need::Branch), 0.5);
        assert_eq!(needs(&inner.rejoined(0.25, 0)), [Need::Assertions, Need::Branch]);
        assert_eq!(needs(&inner.rejoined(0.5, 0)), [Need::Assertions]);
        assert_eq!(needs(&inner.rejoined(1.0, 0)), []);
        assert_eq!(needs(&inner.rejoined(1.0, 1)), [Need::Assertions]);
        assert_eq!((inner.unusual(), inner.last_named()), (1, Some(Need::Assertions)));
    }
}
