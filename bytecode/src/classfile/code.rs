//! A method's `Code` attribute (JVMS 4.7.3), and where its instructions end.

use super::pool::Pool;
use crate::{CodeSize, Damage, cursor::Cursor};

pub(super) const IINC: u8 = 0x84;
pub(super) const TABLESWITCH: u8 = 0xaa;
pub(super) const LOOKUPSWITCH: u8 = 0xab;
pub(super) const WIDE: u8 = 0xc4;

/// The length of each instruction; zero if it varies, or the opcode has no meaning.
const LENGTHS: [u8; 256] = {
    let (mut lengths, mut opcode) = ([0; 256], 0);
    while opcode < lengths.len() {
        lengths[opcode] = match opcode as u8 {
            TABLESWITCH | LOOKUPSWITCH | WIDE | 0xca.. => 0,
            0x10 | 0x12 | 0x15..=0x19 | 0x36..=0x3a | 0xa9 | 0xbc => 2,
            0x11 | 0x13 | 0x14 | IINC | 0x99..=0xa8 | 0xb2..=0xb8 => 3,
            0xbb | 0xbd | 0xc0 | 0xc1 | 0xc6 | 0xc7 => 3,
            0xc5 => 4,
            0xb9 | 0xba | 0xc8 | 0xc9 => 5,
            _ => 1,
        };
        opcode += 1;
    }
    lengths
};

#[derive(Clone, Copy)]
pub(super) struct Code<'a> {
    pub max_stack: u32,
    pub max_locals: u32,
    /// The offset in the file of the first instruction. Every other offset here counts from it.
    pub start: usize,
    pub length: usize,
    /// The file, up to the last instruction's end.
    data: &'a [u8],
    /// The exception table, which the attributes follow.
    pub tail: Cursor<'a>,
}

impl<'a> Code<'a> {
    pub fn read(data: &'a [u8], at: usize) -> Result<Self, Damage> {
        let mut cursor = Cursor::new(data, at);
        let (max_stack, max_locals) = (cursor.u16_be()?.into(), cursor.u16_be()?.into());
        let length = cursor.u32_be()? as usize;
        let start = cursor.offset();
        cursor.bytes(length)?;
        Ok(Self { max_stack, max_locals, start, length, data: &data[..start + length], tail: cursor })
    }

    #[inline]
    pub fn cursor(&self, at: usize) -> Cursor<'a> {
        Cursor::new(self.data, self.start + at)
    }

    /// The operands of the switch at `at`, which begin at a multiple of four.
    pub fn switch_operands(&self, at: usize) -> Cursor<'a> {
        self.cursor((at + 1).next_multiple_of(4))
    }

    /// The opcode at `at`, and the offset of the next instruction.
    #[inline]
    pub fn instruction(&self, at: usize) -> Result<(u8, usize), Damage> {
        let opcode = self.cursor(at).u8()?;
        let next = match LENGTHS[usize::from(opcode)] {
            0 => self.end_of_irregular(opcode, at)?,
            length => at + usize::from(length),
        };
        if next > self.length {
            return Err(self.cursor(at).damage("an instruction runs past the end of its method"));
        }
        Ok((opcode, next))
    }

    fn end_of_irregular(&self, opcode: u8, at: usize) -> Result<usize, Damage> {
        let mut operands = self.switch_operands(at);
        let (cases, case_size) = match opcode {
            WIDE => return Ok(at + if self.cursor(at + 1).u8()? == IINC { 6 } else { 4 }),
            TABLESWITCH => {
                let (_default, low, high) = (operands.u32_be()?, operands.u32_be()?, operands.u32_be()?);
                (i64::from(high as i32) - i64::from(low as i32) + 1, 4)
            }
            LOOKUPSWITCH => (operands.u32_be().and_then(|_default| operands.u32_be())?.into(), 8),
            _ => return Err(self.cursor(at).damage(format!("{opcode:#04x} is no instruction"))),
        };
        let cases = usize::try_from(cases).map_err(|_| operands.damage("a switch ends below its start"))?;
        Ok(operands.offset() - self.start + operands.fitting(cases, case_size, "cases")? * case_size)
    }

    pub fn size(&self) -> Result<CodeSize, Damage> {
        let (mut at, mut instructions) = (0, 0);
        let code = &self.data[self.start..];
        while let Some(&opcode) = code.get(at) {
            // Most of `inspect`'s own time is here, so the common case makes no `Result`.
            at = match usize::from(LENGTHS[usize::from(opcode)]) {
                length @ 1.. if at + length <= code.len() => at + length,
                _ => self.instruction(at)?.1,
            };
            instructions += 1;
        }
        Ok(CodeSize { instructions, bytes: self.length as u32 })
    }

    /// There may be several line tables, and their rows are in no order.
    pub fn line(&self, pool: Pool<'_>, offset: u32) -> Result<Option<u32>, Damage> {
        let mut cursor = self.tail;
        let handlers = usize::from(cursor.u16_be()?);
        cursor.bytes(8 * handlers)?;
        let mut nearest: Option<(u16, u16)> = None;
        pool.attributes(&mut cursor, |name, mut table| {
            if name == b"LineNumberTable" {
                for _ in 0..table.u16_be()? {
                    let (start, line) = (table.u16_be()?, table.u16_be()?);
                    if u32::from(start) <= offset && nearest.is_none_or(|(nearest, _)| start > nearest) {
                        nearest = Some((start, line));
                    }
                }
            }
            Ok(())
        })?;
        Ok(nearest.map(|(_, line)| line.into()))
    }
}
