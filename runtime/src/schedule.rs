//! An order in which threads move.

use std::num::NonZeroU32;

/// A list of turns, in each of which one thread moves and the others stand still.
///
/// It goes by names, so it also fits an edited scenario in which the threads still come to the same stops.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schedule {
    pub(crate) turns: Vec<Turn>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Turn {
    pub thread: String,
    /// Without one, the thread goes on until it waits or ends.
    pub stop: Option<Stop>,
}

/// The operation before which a turn ends, in the words of [`Operation::words`](crate::Operation::words).
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Stop {
    pub verb: &'static str,
    pub name: String,
    /// Which of the turn's operations with these words it is.
    pub occurrence: NonZeroU32,
}

impl Schedule {
    /// How often one thread takes over from another.
    pub fn switches(&self) -> usize {
        self.turns.windows(2).filter(|pair| pair[0].thread != pair[1].thread).count()
    }
}

impl Stop {
    pub fn text(&self) -> String {
        if self.name.is_empty() { self.verb.into() } else { format!("{} {}", self.verb, self.name) }
    }
}
