//! Which statements work towards one field, as in `Map m = …; m.put(…); TABLE = m;`.
//!
//! It is one pass, and only says whose time a line is. What may really be moved is decided on the whole class file.

use std::collections::{BTreeMap, BTreeSet};

use super::operands::{Slots, local_accesses};
use crate::events::Statement;

const GOTO: u8 = 0xA7;

/// Statements are kin if one reads a variable that the other wrote, or if a branch spans both.
#[derive(Default)]
pub struct Kin {
    /// For each statement, an earlier one of its family, or itself.
    elders: Vec<usize>,
    /// By slot, the statement that wrote it last.
    writers: BTreeMap<u32, usize>,
}

impl Kin {
    /// The next instruction, which is in this statement and may lie under a forward branch.
    pub fn add(&mut self, statement: usize, instruction: &[u8], is_spanned: bool) {
        if statement == self.elders.len() {
            self.elders.push(statement);
            // A `goto` of its own ends the body of a `try`.
            if statement > 0 && (is_spanned || instruction[0] == GOTO) {
                self.join(statement - 1, statement);
            }
        }
        let [read, written] =
            local_accesses(instruction).map(|slots| (slots != 0).then(|| Slots::trailing_zeros(slots)));
        if let Some(&writer) = read.and_then(|slot| self.writers.get(&slot)) {
            self.join(writer, statement);
        }
        self.writers.extend(written.map(|slot| (slot, statement)));
    }

    fn eldest(&self, mut statement: usize) -> usize {
        while self.elders[statement] != statement {
            statement = self.elders[statement];
        }
        statement
    }

    fn join(&mut self, one: usize, other: usize) {
        let [one, other] = [one, other].map(|statement| self.eldest(statement));
        self.elders[one.max(other)] = one.min(other);
    }

    /// A family that is there for several fields prepares none.
    pub fn name_what_is_prepared(&self, statements: &mut [Statement]) {
        let mut fields = BTreeMap::<_, BTreeSet<_>>::new();
        for (position, statement) in statements.iter().enumerate() {
            fields
                .entry(self.eldest(position))
                .or_default()
                .extend(statement.sets.iter().chain(&statement.fills).cloned());
        }
        for (position, statement) in
            statements.iter_mut().enumerate().filter(|(_, it)| it.sets.is_empty() && it.fills.is_none())
        {
            statement.prepares = Some(&fields[&self.eldest(position)])
                .filter(|all| all.len() == 1)
                .and_then(|all| all.first().cloned());
        }
    }
}
