//! What each instruction does (JVMS 6.5).

use super::{Lowering, UNKNOWN};
use crate::{
    Comparison::{self, *},
    Constant, Damage, Dispatch, Op,
    classfile::code::{IINC, LOOKUPSWITCH, TABLESWITCH, WIDE},
    cursor::Cursor,
};

const COMPARISONS: [Comparison; 6] = [Equal, NotEqual, Less, GreaterOrEqual, Greater, LessOrEqual];

/// The slots of a value. Families of opcodes list their types as int, long, float, double, then one-slot ones.
fn slots(kind: u8) -> u32 {
    if kind == 1 || kind == 3 { 2 } else { 1 }
}

/// Whether a value of such a type is an `int` or a reference.
fn is_followed(kind: u8) -> bool {
    kind == 0 || kind == 4
}

impl Lowering<'_> {
    /// Emits the ops of the instruction at hand, and returns whether control goes on to the next.
    #[inline]
    pub(super) fn instruction(&mut self, opcode: u8, next: usize) -> Result<bool, Damage> {
        let operands = &mut self.code.cursor(self.at + 1);
        let op = match opcode {
            0x00 => return Ok(true),                                             // nop
            0x01 => self.int(0)?,                                                // aconst_null
            0x02..=0x08 => self.int(i32::from(opcode) - 3)?,                     // iconst_<i>
            0x09 => Op::Constant { to: self.push(2)?, value: Constant::Int(0) }, // lconst_0
            0x0a | 0x0e | 0x0f => self.opaque(0, 2)?,                            // lconst_1, dconst_<d>
            0x0b..=0x0d => self.opaque(0, 1)?,                                   // fconst_<f>
            0x10 => self.int((operands.u8()? as i8).into())?,                    // bipush
            0x11 => self.int(short(operands)?)?,                                 // sipush
            0x12 => self.constant(operands.u8()?.into(), 1)?,                    // ldc
            0x13 => self.constant(operands.u16_be()?, 1)?,                       // ldc_w
            0x14 => self.constant(operands.u16_be()?, 2)?,                       // ldc2_w
            0x15..=0x19 => self.load(opcode - 0x15, operands.u8()?.into())?,
            0x1a..=0x2d => self.load((opcode - 0x1a) / 4, u32::from(opcode - 0x1a) % 4)?,
            0x32 => Op::ArrayLoad { array: self.pop(2)?, to: self.push(1)? },
            0x2e..=0x35 => self.opaque(2, slots(opcode - 0x2e))?, // loads from other arrays
            0x36..=0x3a => self.store(opcode - 0x36, operands.u8()?.into())?,
            0x3b..=0x4e => self.store((opcode - 0x3b) / 4, u32::from(opcode - 0x3b) % 4)?,
            0x53 => Op::ArrayStore { from: self.pop(1)?, array: self.pop(2)? },
            0x4f..=0x56 => self.pop(2 + slots(opcode - 0x4f)).map(|_| Op::Other)?, // stores to other arrays
            0x57 | 0x58 => return self.pop(u32::from(opcode - 0x56)).map(|_| true), // pop, pop2
            0x59..=0x5e => {
                let form = u32::from(opcode - 0x59);
                return self.duplicate(form / 3 + 1, form % 3).map(|()| true);
            }
            0x5f => self.swap()?,
            0x60..=0x73 => self.opaque(2 * slots(opcode % 4), slots(opcode % 4))?, // add, sub, mul, div, rem
            0x74..=0x77 => self.opaque(slots(opcode % 4), slots(opcode % 4))?,     // neg
            0x78..=0x7d => self.opaque(slots(opcode % 2) + 1, slots(opcode % 2))?, // shifts
            0x7e..=0x83 => self.opaque(2 * slots(opcode % 2), slots(opcode % 2))?, // and, or, xor
            IINC => Op::Opaque { to: self.local(operands.u8()?.into())? },
            0x86 | 0x8b | 0x91..=0x93 | 0xbe => self.opaque(1, 1)?, // i2f, f2i, i2b, i2c, i2s, arraylength
            0x85 | 0x87 | 0x8c | 0x8d => self.opaque(1, 2)?,        // i2l, i2d, f2l, f2d
            0x88 | 0x89 | 0x8e | 0x90 | 0x95 | 0x96 => self.opaque(2, 1)?, // l2i, l2f, d2i, d2f, fcmp<op>
            0x8a | 0x8f => self.opaque(2, 2)?,                      // l2d, d2l
            0x94 | 0x97 | 0x98 => self.opaque(4, 1)?,               // lcmp, dcmp<op>
            0x99..=0x9e => self.branch(opcode - 0x99, 1, operands)?, // if<cond>
            0x9f..=0xa6 => self.branch((opcode - 0x9f) % 6, 2, operands)?, // if_icmp<cond>, if_acmp<cond>
            0xc6 | 0xc7 => self.branch(opcode - 0xc6, 1, operands)?, // ifnull, ifnonnull
            0xa7 => Op::Goto { target: self.jump(short(operands)?)? },
            0xc8 => Op::Goto { target: self.jump(operands.u32_be()? as i32)? },
            0xa8 => self.call_subroutine(short(operands)?, next)?,
            0xc9 => self.call_subroutine(operands.u32_be()? as i32, next)?,
            0xa9 => self.leave_subroutine(operands.u8()?.into())?,
            TABLESWITCH | LOOKUPSWITCH => self.switch(opcode)?,
            0xac..=0xb0 => Op::Return { from: Some(self.pop(slots(opcode - 0xac))?) },
            0xb1 => Op::Return { from: None },
            0xb2..=0xb5 => {
                let field = self.pool.field(operands)?;
                let slots = if matches!(field.descriptor.0, b"J" | b"D") { 2 } else { 1 };
                match opcode {
                    0xb2 => Op::GetStatic { to: self.push(slots)?, field },
                    0xb3 => Op::PutStatic { from: self.pop(slots)?, field },
                    0xb4 => Op::GetField { object: self.pop(1)?, to: self.push(slots)?, field },
                    _ => Op::PutField { from: self.pop(slots)?, object: self.pop(1)?, field },
                }
            }
            0xb6 | 0xb9 => self.invoke(Dispatch::Virtual, operands)?,
            0xb7 => self.invoke(Dispatch::Direct, operands)?,
            0xb8 => self.invoke(Dispatch::Static, operands)?,
            0xba => self.invoke_dynamic(operands)?,
            0xbb => Op::New { to: self.push(1)?, class: self.pool.class(operands)? },
            0xbc | 0xbd => self.new_array(1)?,
            0xc5 => self.new_array(operands.array::<3>()?[2].into())?,
            0xbf => self.pop(1).map(|_| Op::Throw)?,
            0xc0 => Op::Cast {
                object: self.pop(1).and_then(|_| self.push(1))?,
                class: self.pool.class(operands)?,
            },
            0xc1 => {
                Op::InstanceOf { object: self.pop(1)?, to: self.push(1)?, class: self.pool.class(operands)? }
            }
            0xc2 => Op::Lock { object: self.pop(1)? },
            0xc3 => Op::Unlock { object: self.pop(1)? },
            WIDE => match (operands.u8()?, operands.u16_be()?.into()) {
                (opcode @ 0x15..=0x19, local) => self.load(opcode - 0x15, local)?,
                (opcode @ 0x36..=0x3a, local) => self.store(opcode - 0x36, local)?,
                (IINC, local) => Op::Opaque { to: self.local(local)? },
                (0xa9, local) => self.leave_subroutine(local)?,
                (opcode, _) => return Err(self.damage(format!("{opcode:#04x} has no wide form"))),
            },
            0xca.. => return Err(self.damage(format!("{opcode:#04x} is no instruction"))),
        };
        let goes_on = !matches!(op, Op::Goto { .. } | Op::Switch { .. } | Op::Return { .. } | Op::Throw);
        self.emit(op);
        Ok(goes_on)
    }

    #[inline]
    fn int(&mut self, value: i32) -> Result<Op<'static>, Damage> {
        Ok(Op::Constant { to: self.push(1)?, value: Constant::Int(value) })
    }

    #[inline]
    fn opaque(&mut self, taken: u32, given: u32) -> Result<Op<'static>, Damage> {
        self.pop(taken)?;
        Ok(Op::Opaque { to: self.push(given)? })
    }

    #[inline]
    fn load(&mut self, kind: u8, local: u32) -> Result<Op<'static>, Damage> {
        let (from, to) = (self.local(local)?, self.push(slots(kind))?);
        Ok(if is_followed(kind) { Op::Move { to, from } } else { Op::Opaque { to } })
    }

    #[inline]
    fn store(&mut self, kind: u8, local: u32) -> Result<Op<'static>, Damage> {
        let (from, to) = (self.pop(slots(kind))?, self.local(local)?);
        Ok(if is_followed(kind) { Op::Move { to, from } } else { Op::Opaque { to } })
    }

    /// Puts a copy of the top `copied` slots beneath the `skipped` ones below them.
    fn duplicate(&mut self, copied: u32, skipped: u32) -> Result<(), Damage> {
        let base = self.pop(copied + skipped)?;
        self.push(2 * copied + skipped)?;
        for from in (base..base + copied + skipped).rev() {
            self.emit(Op::Move { to: from + copied, from });
        }
        if skipped > 0 {
            for to in base..base + copied {
                self.emit(Op::Move { to, from: to + copied + skipped });
            }
        }
        Ok(())
    }

    fn swap(&mut self) -> Result<Op<'static>, Damage> {
        let lower = self.pop(2).and_then(|_| self.push(2))?;
        let spare = self.code.max_locals + self.code.max_stack;
        self.body.registers = spare + 1;
        self.emit(Op::Move { to: spare, from: lower });
        self.emit(Op::Move { to: lower, from: lower + 1 });
        Ok(Op::Move { to: lower + 1, from: spare })
    }

    fn new_array(&mut self, dimensions: u32) -> Result<Op<'static>, Damage> {
        self.pop(dimensions)?;
        Ok(Op::NewArray { to: self.push(1)?, elements: self.body.add_operands([]) })
    }

    fn branch(&mut self, test: u8, values: u32, operands: &mut Cursor<'_>) -> Result<Op<'static>, Damage> {
        let left = self.pop(values)?;
        let (comparison, right) = (COMPARISONS[usize::from(test)], (values == 2).then_some(left + 1));
        Ok(Op::If { comparison, left, right, target: self.jump(short(operands)?)? })
    }

    /// `Code::instruction` has checked that the cases fit.
    fn switch(&mut self, opcode: u8) -> Result<Op<'static>, Damage> {
        let mut operands = self.code.switch_operands(self.at);
        let mut int = || operands.u32_be().map(|bits| bits as i32);
        let value = self.pop(1)?;
        let default = self.jump(int()?)?;
        let cases: Result<_, Damage> = if opcode == TABLESWITCH {
            (int()?..=int()?).map(|key| Ok((key, self.jump(int()?)?))).collect()
        } else {
            (0..int()?).map(|_| Ok((int()?, self.jump(int()?)?))).collect()
        };
        Ok(Op::Switch { value, cases: cases?, default })
    }

    #[cold]
    fn call_subroutine(&mut self, distance: i32, next: usize) -> Result<Op<'static>, Damage> {
        // A subroutine need not return, and then anything may follow its call, or nothing.
        if next < self.code.length && [UNKNOWN, self.depth].contains(&self.marks[next].depth) {
            self.reach(next)?;
            self.return_points.push(next as u32);
        }
        let return_point = self.int(next as i32)?;
        self.emit(return_point);
        Ok(Op::Goto { target: self.jump(distance)? })
    }

    #[cold]
    fn leave_subroutine(&mut self, local: u32) -> Result<Op<'static>, Damage> {
        self.returns.push(self.body.ops.len());
        Ok(Op::Switch { value: self.local(local)?, cases: Box::default(), default: 0 })
    }
}

#[inline]
fn short(operands: &mut Cursor<'_>) -> Result<i32, Damage> {
    operands.u16_be().map(|bits| (bits as i16).into())
}
