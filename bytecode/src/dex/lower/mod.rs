//! From a code item to a [`Body`].

mod calls;
mod ops;

use super::{DexFile, code::Code, descriptors::Signature, instruction::Instruction};
use crate::{Body, Damage, Handler, Method, Op, Register};

/// The most switch cases and handlers in one method. Their tables can be shared, so its length is no bound.
const MAX_EDGES: usize = 1 << 20;
/// Marks a code unit that nothing may jump to.
const NO_OP: u32 = u32::MAX;

pub(super) fn lower<'a>(dex: &'a DexFile, code: &Code<'a>, method: Method<'a>) -> Result<Body<'a>, Damage> {
    let body = Body { registers: code.registers, ..Body::default() };
    let op_at = vec![NO_OP; code.units.len() + 1];
    let mut lowering = Lowering { dex, code, body, op_at, edges: 0, from: code.start };
    lowering.place_parameters(method)?;
    lowering.add_ops()?;
    lowering.resolve_targets()?;
    lowering.add_handlers()?;
    lowering.close();
    Ok(lowering.body)
}

struct Lowering<'a, 'c> {
    dex: &'a DexFile,
    code: &'c Code<'a>,
    /// Until its targets are resolved, they are in code units.
    body: Body<'a>,
    /// For each code unit that begins an instruction, the first op at or after it.
    op_at: Vec<u32>,
    edges: usize,
    /// Where what is being lowered lies in the file.
    from: usize,
}

impl Lowering<'_, '_> {
    fn place_parameters(&mut self, method: Method<'_>) -> Result<(), Damage> {
        let Code { registers, argument_registers, .. } = *self.code;
        let mut next = registers.saturating_sub(argument_registers);
        for width in Signature(method.descriptor).widths(!method.access.is_static()) {
            self.body.parameters.push(next);
            next += width;
        }
        if next != registers {
            return Err(self.damage("the method's registers do not match its parameters"));
        }
        Ok(())
    }

    fn add_ops(&mut self) -> Result<(), Damage> {
        let mut at = 0;
        while at < self.code.units.len() {
            let instruction = self.code.instruction(at)?;
            self.from = self.code.file_offset(at);
            if !instruction.is_table() {
                self.op_at[at] = self.body.ops.len() as u32;
            }
            at += instruction.units.len();
            let op = match instruction.opcode() {
                0x00 => continue,
                opcode if instruction.is_call() || matches!(opcode, 0x24 | 0x25) => {
                    let move_result = self.move_result_at(at);
                    at += usize::from(move_result.is_some());
                    self.call(instruction, move_result.map(|next| self.register(next.aa())).transpose()?)?
                }
                _ => self.op(instruction)?,
            };
            self.body.ops.push(op);
            self.body.offsets.push(instruction.at);
        }
        self.op_at[at] = self.body.ops.len() as u32;
        Ok(())
    }

    fn move_result_at(&self, at: usize) -> Option<Instruction<'_>> {
        let next = Instruction { at: at as u32, units: self.code.units.get(at..at + 1)? };
        next.is_move_result().then_some(next)
    }

    fn resolve_targets(&mut self) -> Result<(), Damage> {
        for (op, &offset) in self.body.ops.iter_mut().zip(&self.body.offsets) {
            let from = self.code.file_offset(offset as usize);
            let resolve = |target: &mut u32| op_index(&self.op_at, *target, from).map(|op| *target = op);
            match op {
                Op::If { target, .. } | Op::Goto { target } => resolve(target)?,
                Op::Switch { cases, .. } => cases.iter_mut().try_for_each(|(_, target)| resolve(target))?,
                _ => {}
            }
        }
        Ok(())
    }

    fn add_handlers(&mut self) -> Result<(), Damage> {
        let (code, dex) = (self.code, self.dex);
        code.each_catch(|catch| {
            self.from = catch.from;
            self.count_edges(1)?;
            // A `try` may end between a call and its `move-result`, so its ends need not begin an op.
            let first_op_from = |unit| self.body.offsets.partition_point(|&offset| offset < unit) as u32;
            let handler = Handler {
                covers: first_op_from(catch.covers.start)..first_op_from(catch.covers.end),
                target: op_index(&self.op_at, catch.target, catch.from)?,
                catches: catch.type_id.map(|id| dex.class_name(id, catch.from)).transpose()?,
            };
            self.body.handlers.push(handler);
            Ok(())
        })
    }

    /// Code that would run off its end fails ART's verifier only if it can be reached. Here it throws, so that
    /// whatever follows an op, or is jumped to, is an op.
    fn close(&mut self) {
        let Body { ops, offsets, handlers, .. } = &mut self.body;
        let end = ops.len() as u32;
        let jumps_to_end = |op: &Op<'_>| match op {
            Op::If { target, .. } | Op::Goto { target } => *target == end,
            Op::Switch { cases, .. } => cases.iter().any(|&(_, target)| target == end),
            _ => false,
        };
        if !matches!(ops.last(), Some(Op::Return { .. } | Op::Throw | Op::Goto { .. }))
            || ops.iter().any(jumps_to_end)
            || handlers.iter().any(|handler| handler.target == end)
        {
            ops.push(Op::Throw);
            offsets.push(self.code.units.len() as u32);
        }
    }

    fn register(&self, register: u32) -> Result<Register, Damage> {
        if register >= self.code.registers {
            let count = self.code.registers;
            return Err(self.damage(format!("v{register} is not among the method's {count} registers")));
        }
        Ok(register)
    }

    fn count_edges(&mut self, count: usize) -> Result<(), Damage> {
        self.edges += count;
        if self.edges > MAX_EDGES {
            return Err(
                self.damage(format!("the method is over the limit of {MAX_EDGES} cases and handlers"))
            );
        }
        Ok(())
    }

    #[cold]
    fn damage(&self, problem: impl Into<String>) -> Damage {
        Damage::new(self.from, problem)
    }
}

fn op_index(op_at: &[u32], unit: u32, from: usize) -> Result<u32, Damage> {
    let op = op_at.get(unit as usize).copied().filter(|&op| op != NO_OP);
    op.ok_or_else(|| Damage::new(from, "a jump does not land on an instruction"))
}
