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
pub struct Guard {
    own: List<Fork>,
    /// Those inside a shared call, which all of its callers have in common.
    shared: List<Fork>,
}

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
        self.parts().flat_map(List::to_vec).map(|fork| fork.condition).collect()
    }

    /// Whether it has no conditions.
    pub fn is_empty(&self) -> bool {
        self.parts().all(List::is_empty)
    }

    /// How many of its conditions a usual run does not meet.
    pub fn unusual(&self) -> usize {
        self.parts().filter_map(List::top).map(|fork| usize::from(fork.unusual)).sum()
    }

    /// The flags that the thread has won.
    pub fn claims(&self) -> impl Iterator<Item = Monitor> {
        let forks = self.parts().flat_map(|part| part.iter().take_while(|fork| fork.claims > 0));
        forks.filter_map(|fork| match fork.condition.need {
            Need::Claim(flag) => Some(flag),
            _ => None,
        })
    }

    /// Whether code under this guard has met all of the other's conditions.
    pub fn implies(&self, other: &Self) -> bool {
        self.own.grew_from(&other.own) && self.shared.grew_from(&other.shared)
    }

    fn parts(&self) -> impl Iterator<Item = &List<Fork>> {
        [&self.own, &self.shared].into_iter()
    }

    pub(crate) fn len(&self) -> usize {
        self.own.len()
    }

    pub(crate) fn claim_count(&self) -> usize {
        self.own.top().map_or(0, |fork| fork.claims.into())
    }

    /// How many of its conditions say more than that a branch went this way.
    pub(crate) fn named(&self) -> usize {
        self.unusual() + self.claim_count()
    }

    pub(crate) fn last_named(&self) -> Option<Need> {
        let forks = self.own.iter().take_while(|fork| fork.unusual > 0 || fork.claims > 0);
        forks.map(|fork| fork.condition.need).find(|&need| need != Need::Branch)
    }

    /// The guard of one way out of a branch that `share` of the flow came to.
    pub(crate) fn and(&self, condition: Condition, share: f32) -> Self {
        let count = |so_far: usize, adds: bool| (so_far as u16).saturating_add(adds.into());
        let unusual = count(self.unusual(), condition.need.is_unusual());
        let claims = count(self.claim_count(), matches!(condition.need, Need::Claim(_)));
        Self { own: self.own.with(Fork { condition, share, unusual, claims }), ..Self::default() }
    }

    /// With the conditions inside a shared call after its own. No code is followed under the result.
    pub(crate) fn then(&self, inside: &Self) -> Self {
        Self { own: self.own.clone(), shared: inside.own.clone() }
    }

    /// Without the branches whose ways have all met again in a block that has `share`. The first `kept` are the
    /// callers', whose shares are of other methods.
    pub(crate) fn rejoined(&self, share: f32, kept: usize) -> Self {
        let own = self.own.iter().take(self.len().saturating_sub(kept));
        let met = own.take_while(|fork| share >= fork.share * ALL).count();
        Self { own: self.own.first(self.len() - met).clone(), ..Self::default() }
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
