//! The arguments of calls, and what folding their results into them would save.

use super::{Amount, sum::summable};
use crate::dex::{DexClass, instruction::Instruction};

/// A call that takes no range has room for so many registers, of four bits each.
const LISTED_REGISTERS: usize = 5;
const LISTED_REGISTER_LIMIT: u32 = 16;

summable! {
    /// Calls and their results.
    pub struct CodeDetails {
        /// Calls by the registers that they pass: one for a receiver, two for a `long` or a `double`. The last is
        /// for six and more.
        pub by_arguments: [Amount; LISTED_REGISTERS + 2],
        /// The `move-result` instructions, of any type, that follow a call.
        pub move_results: Amount,
        /// Those whose register would fit in a place that their call leaves unused.
        pub foldable: Amount,
    }
}

impl CodeDetails {
    pub(super) fn add_class(&mut self, class: &DexClass) {
        for (code, _) in class.codes() {
            let mut call: Option<Instruction<'_>> = None;
            for instruction in code.instructions() {
                if let Some(call) = call.filter(|_| instruction.is_move_result()) {
                    self.move_results.add_one(instruction.bytes());
                    let has_room = !call.is_range() && (call.argument_count() as usize) < LISTED_REGISTERS;
                    if has_room && instruction.aa() < LISTED_REGISTER_LIMIT {
                        self.foldable.add_one(instruction.bytes());
                    }
                }
                call = instruction.is_call().then_some(instruction);
                if let Some(call) = call {
                    let bin = (call.argument_count() as usize).min(LISTED_REGISTERS + 1);
                    self.by_arguments[bin].add_one(call.bytes());
                }
            }
        }
    }
}
