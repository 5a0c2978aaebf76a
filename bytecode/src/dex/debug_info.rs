//! Debug info: a program for a small state machine, which gives a method's lines and the names of its locals.

use crate::{Damage, cursor::Cursor};

pub(super) const END_SEQUENCE: u8 = 0x00;
/// This opcode and all above it move both the address and the line, and record the pair.
pub(super) const FIRST_SPECIAL: u8 = 0x0a;
const LINE_BASE: i32 = -4;
const LINE_RANGE: u8 = 15;

/// One opcode, and how far it moves the address and the line.
pub(super) struct Step {
    pub opcode: u8,
    address: u32,
    line: i32,
}

/// Reads up to the first opcode, and gives the first line.
pub(super) fn read_header(cursor: &mut Cursor<'_>) -> Result<u32, Damage> {
    let first_line = cursor.uleb128()?;
    for _parameter_name in 0..cursor.uleb128()? {
        cursor.uleb128()?;
    }
    Ok(first_line)
}

#[inline]
pub(super) fn read_step(cursor: &mut Cursor<'_>) -> Result<Step, Damage> {
    let mut step = Step { opcode: cursor.u8()?, address: 0, line: 0 };
    let mut skip = |operands| (0..operands).try_for_each(|_| cursor.uleb128().map(drop));
    match step.opcode {
        END_SEQUENCE | 0x07 | 0x08 => {}
        0x01 => step.address = cursor.uleb128()?,
        0x02 => step.line = cursor.sleb128()?,
        // A local starts: its register, name and type, and then its generic signature.
        0x03 => skip(3)?,
        0x04 => skip(4)?,
        0x05 | 0x06 | 0x09 => skip(1)?,
        special @ FIRST_SPECIAL.. => {
            step.address = ((special - FIRST_SPECIAL) / LINE_RANGE).into();
            step.line = LINE_BASE + i32::from((special - FIRST_SPECIAL) % LINE_RANGE);
        }
    }
    Ok(step)
}

/// The line of the instruction at `offset`: the first recorded for it, or else the last before it.
pub(super) fn line(mut cursor: Cursor<'_>, offset: u32) -> Option<u32> {
    let (mut address, mut line) = (0u32, read_header(&mut cursor).ok()?);
    let mut found = None;
    loop {
        let step = read_step(&mut cursor).ok()?;
        address = address.saturating_add(step.address);
        line = line.wrapping_add_signed(step.line);
        if step.opcode == END_SEQUENCE || address > offset {
            return found;
        }
        if step.opcode >= FIRST_SPECIAL {
            found = Some(line);
            if address == offset {
                return found;
            }
        }
    }
}
