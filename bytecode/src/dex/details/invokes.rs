//! Calls by their kind.

use super::{Amount, sum::summable};
use crate::dex::DexClass;

summable! {
    /// Each kind of `invoke`, its `/range` form included.
    pub struct InvokeDetails {
        /// `invoke-virtual`.
        pub virtual_calls: Invokes,
        /// `invoke-super`.
        pub super_calls: Invokes,
        /// `invoke-direct`.
        pub direct_calls: Invokes,
        /// `invoke-static`.
        pub static_calls: Invokes,
        /// `invoke-interface`.
        pub interface_calls: Invokes,
        /// `invoke-polymorphic`.
        pub polymorphic_calls: Invokes,
        /// `invoke-custom`, which names no class.
        pub custom_calls: Invokes,
        /// All of them.
        pub total: Invokes,
    }
}

summable! {
    /// The calls of one kind.
    pub struct Invokes {
        /// The instructions.
        pub all: Amount,
        /// Those that name a method of the calling class.
        pub same_class: u64,
    }
}

impl InvokeDetails {
    pub(super) fn add_class(&mut self, class: &DexClass) {
        class.each_instruction(|call| {
            let (kind, names_method) = match call.opcode() {
                0x6e | 0x74 => (&mut self.virtual_calls, true),
                0x6f | 0x75 => (&mut self.super_calls, true),
                0x70 | 0x76 => (&mut self.direct_calls, true),
                0x71 | 0x77 => (&mut self.static_calls, true),
                0x72 | 0x78 => (&mut self.interface_calls, true),
                0xfa | 0xfb => (&mut self.polymorphic_calls, true),
                0xfc | 0xfd => (&mut self.custom_calls, false),
                _ => return,
            };
            let is_own = |id| class.dex.method_id(id, 0).is_ok_and(|method| method.class == class.type_id);
            let same_class = names_method && is_own(call.unit(1));
            for invokes in [kind, &mut self.total] {
                invokes.all.add_one(call.bytes());
                invokes.same_class += u64::from(same_class);
            }
        });
    }
}
