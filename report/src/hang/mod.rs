//! The account of a thread dump.

mod json;
mod sentences;
mod table;

use std::io::{self, Write};

use clinit_dump::{Dump, Hang, Verdict};

use crate::document;

/// What the dumps of one file show. It tells of one in full.
pub struct HangReport<'a> {
    dumps: &'a [(Dump, Hang)],
    chosen: usize,
}

impl<'a> HangReport<'a> {
    /// Chooses the last dump with a deadlock, or else with a possible one, a waiter for a class, or an open initializer.
    /// None if there is no dump.
    pub fn new(dumps: &'a [(Dump, Hang)]) -> Option<Self> {
        let gravity = |(_, (_, hang)): &(usize, &(Dump, Hang))| {
            let has_waiters = hang.initializers.iter().any(|open| !open.waiters.is_empty());
            (
                !hang.deadlock.is_empty(),
                !hang.possible.is_empty(),
                has_waiters,
                !hang.initializers.is_empty(),
                hang.verdict,
            )
        };
        dumps.iter().enumerate().max_by_key(gravity).map(|(chosen, _)| Self { dumps, chosen })
    }

    fn hang(&self) -> &'a Hang {
        &self.dumps[self.chosen].1
    }

    /// The gravest of any dump.
    pub fn verdict(&self) -> Verdict {
        self.dumps.iter().map(|(_, hang)| hang.verdict).fold(Verdict::NoCycle, Verdict::max)
    }

    /// The answer, in a line.
    pub fn headline(&self) -> String {
        let others = if self.verdict() == self.hang().verdict {
            ""
        } else {
            "; another dump of the file is undecided"
        };
        sentences::headline(self.hang()) + others
    }

    /// Writes it for people, with ANSI styles.
    ///
    /// # Errors
    /// Those of `out`.
    pub fn write_table(&self, out: &mut dyn Write) -> io::Result<()> {
        document::write_styled(out, &self.blocks())
    }
}
