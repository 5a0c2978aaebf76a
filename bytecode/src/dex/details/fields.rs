//! Field accesses, and how many would fit in one code unit.

use super::{Amount, count_in, sum::summable};
use crate::dex::{DexClass, class::DeclaredField};

/// A short access has four bits for its register, and four for the field's index in its class.
const SHORT_LIMIT: usize = 16;

summable! {
    /// The four kinds of access.
    pub struct FieldDetails {
        /// `sget` of any type.
        pub static_reads: FieldAccesses,
        /// `sput`.
        pub static_writes: FieldAccesses,
        /// `iget`.
        pub instance_reads: FieldAccesses,
        /// `iput`.
        pub instance_writes: FieldAccesses,
    }
}

summable! {
    /// The accesses of one kind.
    pub struct FieldAccesses {
        /// The instructions.
        pub all: Amount,
        /// By the register that is read into or written from. The last is for `v16` and above.
        pub by_register: [u64; SHORT_LIMIT + 1],
        /// By the register that holds the object. All zero for static fields.
        pub by_receiver: Receivers,
        /// Those of a field that the accessing class declares.
        pub own_class: u64,
        /// Those of any other field, an inherited one too.
        pub other_class: u64,
        /// `own_class` by the field's place among the class's static or instance fields. The last is for 16 and above.
        pub by_index: [u64; SHORT_LIMIT + 1],
        /// Those that would fit in one code unit, and the bytes that this would save.
        pub short: Amount,
    }
}

summable! {
    /// Accesses by the register that holds the object.
    pub struct Receivers {
        /// The one in which `this` arrives.
        pub this: u64,
        /// One in which another parameter arrives.
        pub parameter: u64,
        /// Any other.
        pub local: u64,
    }
}

impl FieldDetails {
    pub(super) fn add_class(&mut self, class: &DexClass) {
        let (statics, instance_fields) = class.fields.split_at(class.static_fields);
        for (code, is_static) in class.codes() {
            let first_parameter = code.registers.saturating_sub(code.argument_registers);
            for access in code.instructions() {
                match access.opcode() {
                    opcode @ 0x52..=0x5f => {
                        let kind =
                            if opcode < 0x59 { &mut self.instance_reads } else { &mut self.instance_writes };
                        let on_this = !is_static && access.b() == first_parameter;
                        if on_this {
                            kind.by_receiver.this += 1;
                        } else if access.b() >= first_parameter {
                            kind.by_receiver.parameter += 1;
                        } else {
                            kind.by_receiver.local += 1;
                        }
                        kind.add_one(access.a(), index_among(instance_fields, access.unit(1)), on_this);
                    }
                    opcode @ 0x60..=0x6d => {
                        let kind =
                            if opcode < 0x67 { &mut self.static_reads } else { &mut self.static_writes };
                        kind.add_one(access.aa(), index_among(statics, access.unit(1)), true);
                    }
                    _ => {}
                }
            }
        }
    }
}

impl FieldAccesses {
    fn add_one(&mut self, register: u32, own_index: Option<usize>, receiver_is_implied: bool) {
        self.all.add_one(4);
        count_in(&mut self.by_register, register as usize);
        let Some(index) = own_index else {
            self.other_class += 1;
            return;
        };
        self.own_class += 1;
        count_in(&mut self.by_index, index);
        if receiver_is_implied && index.max(register as usize) < SHORT_LIMIT {
            self.short.add_one(2);
        }
    }
}

fn index_among(fields: &[DeclaredField], id: u32) -> Option<usize> {
    fields.binary_search_by_key(&id, |field| field.id).ok()
}
