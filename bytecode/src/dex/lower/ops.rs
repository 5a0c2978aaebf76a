//! The op of each instruction but the calls.

use super::Lowering;
use crate::{
    Comparison, Constant, Damage, Op,
    dex::instruction::{Instruction, PACKED_SWITCH_TABLE, SPARSE_SWITCH_TABLE},
};

/// In the order of the `if` opcodes.
const COMPARISONS: [Comparison; 6] = [
    Comparison::Equal,
    Comparison::NotEqual,
    Comparison::Less,
    Comparison::GreaterOrEqual,
    Comparison::Greater,
    Comparison::LessOrEqual,
];

impl<'a> Lowering<'a, '_> {
    pub(super) fn op(&mut self, instruction: Instruction<'_>) -> Result<Op<'a>, Damage> {
        let (dex, from) = (self.dex, self.from);
        let a = || self.register(instruction.a());
        let b = || self.register(instruction.b());
        let aa = || self.register(instruction.aa());
        let bb = || self.register(instruction.unit(1) & 0xff);
        let register_in = |unit| self.register(instruction.unit(unit));
        let constant = |value| Ok(Op::Constant { to: aa()?, value });
        let class = || dex.type_name(instruction.unit(1), from);
        let field = || dex.field_ref(instruction.unit(1), from);
        let jump = |distance| instruction.at.wrapping_add_signed(distance);
        Ok(match instruction.opcode() {
            // move and move-object, then each with /from16 and with /16
            0x01 | 0x07 => Op::Move { to: a()?, from: b()? },
            0x02 | 0x08 => Op::Move { to: aa()?, from: register_in(1)? },
            0x03 | 0x09 => Op::Move { to: register_in(1)?, from: register_in(2)? },
            // move-wide/16
            0x06 => Op::Opaque { to: register_in(1)? },
            0x0e => Op::Return { from: None },
            0x0f..=0x11 => Op::Return { from: Some(aa()?) },
            // const/4, const/16, const, const/high16
            0x12 => Op::Constant { to: a()?, value: Constant::Int(instruction.short(0) >> 12) },
            0x13 => constant(Constant::Int(instruction.short(1)))?,
            0x14 => constant(Constant::Int(instruction.int(1)))?,
            0x15 => constant(Constant::Int(instruction.short(1) << 16))?,
            // const-wide/16
            0x16 if instruction.short(1) == 0 => constant(Constant::Int(0))?,
            // const-wide of `Long.MAX_VALUE`
            0x18 if [instruction.int(1), instruction.int(3)] == [-1, i32::MAX] => {
                constant(Constant::Int(i32::MAX))?
            }
            0x1a => constant(Constant::String(dex.string(instruction.unit(1), from)?))?,
            0x1b => constant(Constant::String(dex.string(instruction.int(1) as u32, from)?))?,
            0x1c => constant(Constant::Class(class()?))?,
            0x1d => Op::Lock { object: aa()? },
            0x1e => Op::Unlock { object: aa()? },
            0x1f => Op::Cast { object: aa()?, class: class()? },
            0x20 => Op::InstanceOf { to: a()?, object: b()?, class: class()? },
            0x22 => Op::New { to: aa()?, class: dex.class_name(instruction.unit(1), from)? },
            0x23 => Op::NewArray { to: a()?, elements: self.body.add_operands([]) },
            0x27 => Op::Throw,
            0x28 => Op::Goto { target: jump(instruction.short(0) >> 8) },
            0x29 => Op::Goto { target: jump(instruction.short(1)) },
            0x2a => Op::Goto { target: jump(instruction.int(1)) },
            0x2b => self.switch(instruction, PACKED_SWITCH_TABLE)?,
            0x2c => self.switch(instruction, SPARSE_SWITCH_TABLE)?,
            opcode @ 0x32..=0x3d => {
                let (left, right) = if opcode < 0x38 { (a()?, Some(b()?)) } else { (aa()?, None) };
                let comparison = COMPARISONS[usize::from(opcode - 0x32) % COMPARISONS.len()];
                Op::If { comparison, left, right, target: jump(instruction.short(1)) }
            }
            0x46 => Op::ArrayLoad { to: aa()?, array: bb()? },
            0x4d => Op::ArrayStore { array: bb()?, from: aa()? },
            // fill-array-data, and aput of a primitive
            0x26 | 0x4b..=0x51 => Op::Other,
            0x52..=0x58 => Op::GetField { to: a()?, object: b()?, field: field()? },
            0x59..=0x5f => Op::PutField { from: a()?, object: b()?, field: field()? },
            0x60..=0x66 => Op::GetStatic { to: aa()?, field: field()? },
            0x67..=0x6d => Op::PutStatic { from: aa()?, field: field()? },
            // move-wide, array-length, and arithmetic that is unary, /2addr or /lit16
            0x04 | 0x21 | 0x7b..=0x8f | 0xb0..=0xd7 => Op::Opaque { to: a()? },
            // All that is left writes vAA: other arithmetic, wide constants, aget, move-exception, method handles.
            _ => Op::Opaque { to: aa()? },
        })
    }

    fn switch(&mut self, switch: Instruction<'_>, kind: u8) -> Result<Op<'a>, Damage> {
        let at = switch.at.wrapping_add_signed(switch.int(1)) as usize;
        if self.code.units.get(at) != Some(&[0, kind]) {
            return Err(self.damage("a switch does not point to its table"));
        }
        let table = self.code.instruction(at)?;
        let count = table.unit(1) as usize;
        self.count_edges(count)?;
        // A packed table has its first key and then the distances, a sparse one all its keys and then those.
        let case = |case: usize| {
            let (key, distance) = match kind {
                PACKED_SWITCH_TABLE => (table.int(2).wrapping_add(case as i32), table.int(4 + 2 * case)),
                _ => (table.int(2 + 2 * case), table.int(2 + 2 * (count + case))),
            };
            (key, switch.at.wrapping_add_signed(distance))
        };
        Ok(Op::Switch {
            value: self.register(switch.aa())?,
            cases: (0..count).map(case).collect(),
            default: self.body.ops.len() as u32 + 1,
        })
    }
}
