//! A method's code (JVMS 4.7.3), with every frame and line at its own offset, so that pieces can be moved.

use std::{collections::BTreeMap, ops::Range};

use clinit_agent::rewrite::{
    Unfit,
    bytes::{Reader, Writer},
    pool::{FRAMES, Pool},
};

use super::class_file::{Attributes, CODE, Member};

const NOP: u8 = 0x00;
pub const ICONST_1: u8 = 0x04;
pub const LDC_W: u8 = 0x13;
pub const RETURN: u8 = 0xB1;
const FULL_FRAME: u8 = 255;
const TOO_LONG: Unfit = Unfit::Limit("a method would pass 65,535 bytes");

/// A verification type: its tag, and the constant of an object or the offset of an uninitialized one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type(pub u8, pub u16);

impl Type {
    pub const TOP: Self = Self(0, 0);
    pub const OBJECT: u8 = 7;
    const UNINITIALIZED: u8 = 8;

    pub fn slots(self) -> usize {
        if matches!(self.0, 3 | 4) { 2 } else { 1 }
    }

    fn read_some(reader: &mut Reader<'_>, count: u16) -> Result<Vec<Self>, Unfit> {
        let one = |_| {
            reader.u8().and_then(|tag| Ok(Self(tag, if tag >= Self::OBJECT { reader.u16()? } else { 0 })))
        };
        (0..count).map(one).collect()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Frame {
    pub locals: Vec<Type>,
    pub stack: Vec<Type>,
}

#[derive(Clone, Debug, Default)]
pub struct Code {
    pub max_stack: u16,
    pub max_locals: u16,
    pub bytes: Vec<u8>,
    /// The start and end of what each covers, where it begins, and what it catches.
    pub handlers: Vec<[u16; 4]>,
    pub frames: BTreeMap<u16, Frame>,
    pub lines: BTreeMap<u16, u16>,
}

impl Code {
    pub const LINES: &[u8] = b"LineNumberTable";

    /// The names of local variables and the annotations of types are left out.
    pub fn read(method: &Member, pool: &Pool<'_>, parameters: Vec<Type>) -> Result<Self, Unfit> {
        let mut reader =
            Reader::new(method.attributes.all(CODE).next().ok_or(Unfit::Damaged("a method has no code"))?);
        let mut code = Self {
            max_stack: reader.u16()?,
            max_locals: reader.u16()?,
            bytes: reader.sized()?.into(),
            ..Self::default()
        };
        for _ in 0..reader.u16()? {
            code.handlers.push([reader.u16()?, reader.u16()?, reader.u16()?, reader.u16()?]);
        }
        let tables = Attributes::read(&mut reader, pool)?;
        for mut table in tables.all(Self::LINES).map(Reader::new) {
            for _ in 0..table.u16()? {
                code.lines.insert(table.u16()?, table.u16()?);
            }
        }
        if let Some(table) = tables.all(FRAMES).next() {
            code.frames = read_frames(Reader::new(table), parameters)?;
        }
        Ok(code)
    }

    /// Appends a stretch of another method that no branch or handler crosses. A switch keeps its padding, since the
    /// stretch moves by a multiple of four.
    pub fn append(&mut self, other: &Self, Range { start, end }: Range<u16>) -> Result<(), Unfit> {
        // The end of the last stretch may have a frame of its own.
        let least = self.bytes.len() + usize::from(!self.bytes.is_empty());
        self.bytes.resize(least + (usize::from(start) + 3 * least) % 4, NOP);
        let base = u16::try_from(self.bytes.len())
            .ok()
            .filter(|base| base.checked_add(end - start + 1).is_some())
            .ok_or(TOO_LONG)?;
        let moved = |offset: u16| base.wrapping_add(offset.wrapping_sub(start));
        self.bytes.extend(&other.bytes[start.into()..end.into()]);
        let handlers = other.handlers.iter().filter(|handler| (start..end).contains(&handler[2]));
        self.handlers.extend(
            handlers.map(|&[from, until, at, caught]| [moved(from), moved(until), moved(at), caught]),
        );
        for (&offset, frame) in other.frames.range(start..=end) {
            let mut frame = frame.clone();
            let types = frame.locals.iter_mut().chain(&mut frame.stack);
            types.filter(|item| item.0 == Type::UNINITIALIZED).for_each(|item| item.1 = moved(item.1));
            self.frames.insert(moved(offset), frame);
        }
        self.lines.extend(other.lines_of(start..end).map(|(offset, line)| (moved(offset), line)));
        (self.max_stack, self.max_locals) =
            (self.max_stack.max(other.max_stack), self.max_locals.max(other.max_locals));
        Ok(())
    }

    /// The lines of a stretch, from the one that it begins in.
    pub fn lines_of(&self, Range { start, end }: Range<u16>) -> impl Iterator<Item = (u16, u16)> {
        let first = self.lines.range(..=start).next_back().map(|(_, &line)| (start, line));
        first.into_iter().chain(self.lines.range(start..end).map(|(&offset, &line)| (offset, line)))
    }

    pub fn instructions_and_handlers(&self) -> Result<Vec<u8>, Unfit> {
        let mut out = [self.max_stack, self.max_locals].map(u16::to_be_bytes).concat();
        out.put_sized(&self.bytes)?;
        out.put_count(self.handlers.len())?;
        self.handlers.iter().flatten().for_each(|&word| out.put_u16(word));
        Ok(out)
    }

    pub fn line_table(&self) -> Result<Vec<u8>, Unfit> {
        let mut out = Vec::new();
        out.put_count(self.lines.len())?;
        self.lines.iter().flat_map(|(&offset, &line)| [offset, line]).for_each(|word| out.put_u16(word));
        Ok(out)
    }

    pub fn frame_table(&self) -> Result<Vec<u8>, Unfit> {
        let (mut out, mut base) = (Vec::new(), 0);
        out.put_count(self.frames.len())?;
        for (&offset, frame) in &self.frames {
            out.push(FULL_FRAME);
            out.put_u16(offset - base);
            base = offset + 1;
            for types in [&frame.locals, &frame.stack] {
                out.put_count(types.len())?;
                for &Type(tag, operand) in types {
                    out.push(tag);
                    out.extend((tag >= Type::OBJECT).then_some(operand.to_be_bytes()).into_iter().flatten());
                }
            }
        }
        Ok(out)
    }
}

/// JVMS 4.7.4.
fn read_frames(mut reader: Reader<'_>, mut locals: Vec<Type>) -> Result<BTreeMap<u16, Frame>, Unfit> {
    let (mut frames, mut base) = (BTreeMap::new(), 0u16);
    for _ in 0..reader.u16()? {
        let tag = reader.u8()?;
        let offset = base.saturating_add(if tag < 128 { (tag % 64).into() } else { reader.u16()? });
        let on_stack = match tag {
            0..64 => 0,
            64..128 | 247 => 1,
            128..247 => return Err(Unfit::Damaged("a stack map frame is of an unknown kind")),
            248..FULL_FRAME => {
                locals.truncate(locals.len().saturating_sub(251u8.saturating_sub(tag).into()));
                locals.extend(Type::read_some(&mut reader, tag.saturating_sub(251).into())?);
                0
            }
            FULL_FRAME => {
                let count = reader.u16()?;
                locals = Type::read_some(&mut reader, count)?;
                reader.u16()?
            }
        };
        frames
            .insert(offset, Frame { locals: locals.clone(), stack: Type::read_some(&mut reader, on_stack)? });
        base = offset.saturating_add(1);
    }
    Ok(frames)
}
