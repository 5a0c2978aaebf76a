//! The instructions that take a list of registers, and leave their result to a `move-result`.

use std::iter;

use super::Lowering;
use crate::{
    Damage, Dispatch, Op, Register, Registers,
    dex::{descriptors::Signature, instruction::Instruction},
};

impl<'a> Lowering<'a, '_> {
    pub(super) fn call(&mut self, call: Instruction<'_>, to: Option<Register>) -> Result<Op<'a>, Damage> {
        let dispatch = match call.opcode() {
            // filled-new-array
            0x24 | 0x25 => {
                let elements = self.arguments(call, iter::repeat_n(1, call.argument_count() as usize))?;
                return Ok(to.map_or(Op::Other, |to| Op::NewArray { to, elements }));
            }
            0xfc | 0xfd => return self.custom_call(call, to),
            // invoke-super and invoke-direct
            0x6f | 0x70 | 0x75 | 0x76 => Dispatch::Direct,
            0x71 | 0x77 => Dispatch::Static,
            _ => Dispatch::Virtual,
        };
        let mut method = self.dex.method_ref(call.unit(1), self.from)?;
        // invoke-polymorphic says what it passes, which a class file puts in the method's own descriptor.
        if let 0xfa | 0xfb = call.opcode() {
            method.descriptor = self.dex.prototype(call.unit(3), self.from)?;
        }
        let widths = Signature(method.descriptor).widths(dispatch != Dispatch::Static);
        Ok(Op::Invoke { to, dispatch, method, arguments: self.arguments(call, widths)? })
    }

    fn custom_call(&mut self, call: Instruction<'_>, to: Option<Register>) -> Result<Op<'a>, Damage> {
        let site = self.dex.call_site(call.unit(1), self.from)?;
        let arguments = self.arguments(call, Signature(site.descriptor).widths(false))?;
        Ok(match (to, site.lambda) {
            (Some(to), Some(lambda)) => Op::Lambda { to, lambda: Box::new(lambda), captured: arguments },
            _ => Op::Dynamic { to, bootstrap: site.bootstrap, recipe: None, arguments },
        })
    }

    /// The first register of each argument, given how many each takes.
    fn arguments(
        &mut self,
        call: Instruction<'_>,
        widths: impl Iterator<Item = u32>,
    ) -> Result<Registers, Damage> {
        let (mut position, mut highest) = (0, None);
        let arguments = self.body.add_operands(widths.map(|width| {
            let register = call.argument(position);
            position += width;
            highest = highest.max(register);
            register.unwrap_or_default()
        }));
        if position != call.argument_count() || (position > 0 && call.argument(position - 1).is_none()) {
            return Err(self.damage("a call's registers do not match the parameters of what it calls"));
        }
        highest.map(|register| self.register(register)).transpose()?;
        Ok(arguments)
    }
}
