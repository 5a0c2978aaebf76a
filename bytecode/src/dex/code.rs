//! A code item: a method's registers, instructions and exception handlers.

use std::ops::Range;

use super::{
    DexFile,
    instruction::{Instruction, Unit, width},
};
use crate::{Damage, cursor::Cursor};

const HEADER_BYTES: usize = 16;
const TRY_BYTES: usize = 8;

pub(super) struct Code<'a> {
    /// Where the item begins in the file.
    pub start: usize,
    pub registers: u32,
    /// How many of the last registers hold the arguments.
    pub argument_registers: u32,
    pub units: &'a [Unit],
    tries: usize,
    debug_offset: u32,
    after_units: Cursor<'a>,
}

/// One handler of one `try`. Places are in code units.
pub(super) struct Catch {
    pub covers: Range<u32>,
    pub target: u32,
    /// None catches all.
    pub type_id: Option<u32>,
    /// Where it is written in the file.
    pub from: usize,
}

impl<'a> Code<'a> {
    /// An offset of zero stands for no code.
    #[inline]
    pub fn read(dex: &'a DexFile, offset: u32, from: usize) -> Result<Option<Self>, Damage> {
        if offset == 0 {
            return Ok(None);
        }
        let mut cursor = dex.at(offset, from)?;
        let (registers, argument_registers) = (cursor.u16_le()?.into(), cursor.u16_le()?.into());
        let (_outgoing, tries, debug_offset) = (cursor.u16_le()?, cursor.u16_le()?.into(), cursor.u32_le()?);
        let count = cursor.u32_le()? as usize;
        let units = cursor.bytes(cursor.fitting(count, 2, "code units")? * 2)?.as_chunks().0;
        let start = offset as usize;
        Ok(Some(Self {
            start,
            registers,
            argument_registers,
            units,
            tries,
            debug_offset,
            after_units: cursor,
        }))
    }

    /// The length of the instructions.
    pub fn bytes(&self) -> u32 {
        (self.units.len() * 2) as u32
    }

    /// Where a code unit lies in the file.
    pub fn file_offset(&self, unit: usize) -> usize {
        self.start + HEADER_BYTES + unit * 2
    }

    /// A table of data counts as one, as `dexdump` lists it.
    pub fn count_instructions(&self) -> Result<u32, Damage> {
        let (mut at, mut count) = (0, 0);
        while at < self.units.len() {
            at += width(&self.units[at..]).ok_or_else(|| self.undecodable(at))?;
            count += 1;
        }
        Ok(count)
    }

    /// The instructions and tables of data, up to the first that is damaged.
    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'a>> {
        let mut rest = self.units;
        std::iter::from_fn(move || {
            let at = (self.units.len() - rest.len()) as u32;
            Some(Instruction { at, units: rest.split_off(..width(rest)?)? })
        })
    }

    #[inline]
    pub fn instruction(&self, at: usize) -> Result<Instruction<'a>, Damage> {
        let rest = self.units.get(at..).unwrap_or_default();
        let width = width(rest).ok_or_else(|| self.undecodable(at))?;
        Ok(Instruction { at: at as u32, units: &rest[..width] })
    }

    #[cold]
    fn undecodable(&self, at: usize) -> Damage {
        let problem = match self.units.get(at) {
            Some(&[opcode, _]) if Instruction::is_unused(opcode) => format!("{opcode:#04x} is not an opcode"),
            _ => "an instruction runs past the end of its method".into(),
        };
        Damage::new(self.file_offset(at), problem)
    }

    pub fn debug_info(&self, dex: &'a DexFile) -> Result<Option<Cursor<'a>>, Damage> {
        (self.debug_offset != 0).then(|| dex.at(self.debug_offset, self.start + 8)).transpose()
    }

    /// Visits the handlers of each `try`, in the order in which they are tried.
    pub fn each_catch(&self, mut visit: impl FnMut(Catch) -> Result<(), Damage>) -> Result<(), Damage> {
        if self.tries == 0 {
            return Ok(());
        }
        let (mut tries, lists) = self.try_tables()?;
        for _ in 0..self.tries {
            let (start, length) = (tries.u32_le()?, tries.u16_le()?);
            let mut list = lists;
            list.bytes(tries.u16_le()?.into())?;
            read_handlers(&mut list, start..start.saturating_add(length.into()), &mut visit)?;
        }
        Ok(())
    }

    /// The `try` items, which are aligned to four bytes, and the lists of handlers that follow them.
    fn try_tables(&self) -> Result<(Cursor<'a>, Cursor<'a>), Damage> {
        let mut cursor = self.after_units;
        cursor.bytes(self.units.len() % 2 * 2)?;
        let tries = cursor;
        cursor.bytes(self.tries * TRY_BYTES)?;
        Ok((tries, cursor))
    }
}

fn read_handlers(
    list: &mut Cursor<'_>,
    covers: Range<u32>,
    visit: &mut impl FnMut(Catch) -> Result<(), Damage>,
) -> Result<(), Damage> {
    // A count that is not positive is followed by one more handler, which catches all.
    let count = list.sleb128()?;
    for is_typed in (0..count.unsigned_abs()).map(|_| true).chain((count <= 0).then_some(false)) {
        let from = list.offset();
        let type_id = is_typed.then(|| list.uleb128()).transpose()?;
        visit(Catch { covers: covers.clone(), target: list.uleb128()?, type_id, from })?;
    }
    Ok(())
}
