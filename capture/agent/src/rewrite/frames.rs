//! The `StackMapTable` attribute (JVMS 4.7.4).

use super::{
    Unfit,
    bytes::{Reader, Writer},
    layout::Layout,
};

const SAME: u8 = 0;
const ONE_ITEM: u8 = 64;
const RESERVED: u8 = 128;
const ONE_ITEM_EXTENDED: u8 = 247;
const SAME_EXTENDED: u8 = 251;
const FULL: u8 = 255;
/// The first distance that does not fit into a frame's tag.
const FAR: u16 = 64;

const OBJECT: u8 = 7;
const UNINITIALIZED: u8 = 8;

/// Moves the frames of `table`, and appends those of the two added handlers.
pub(super) fn rewrite(table: Option<&[u8]>, layout: &Layout, throwable: u16) -> Result<Vec<u8>, Unfit> {
    let mut reader = Reader::new(table.unwrap_or(&[0, 0]));
    let count = reader.u16()?;
    let mut frames = Frames { layout, out: Vec::new(), old_base: 0, new_base: 0 };
    frames.out.put_count(usize::from(count) + 2)?;
    for _ in 0..count {
        frames.move_frame(&mut reader)?;
    }
    reader.finish()?;
    for handler in [layout.reporting_handler, layout.silent_handler()] {
        frames.begin(FULL, handler)?;
        // Any frame can be assigned to one with no locals. One item is on the stack.
        frames.out.extend([0, 0, 0, 1, OBJECT]);
        frames.out.put_u16(throwable);
    }
    Ok(frames.out)
}

struct Frames<'a> {
    layout: &'a Layout<'a>,
    out: Vec<u8>,
    /// The offset that the next frame's distance counts from, in the original code.
    old_base: u16,
    /// The same in the new code.
    new_base: u16,
}

impl Frames<'_> {
    fn move_frame(&mut self, reader: &mut Reader) -> Result<(), Unfit> {
        let (tag, distance) = match reader.u8()? {
            tag @ SAME..ONE_ITEM => (SAME_EXTENDED, tag.into()),
            tag @ ONE_ITEM..RESERVED => (ONE_ITEM_EXTENDED, (tag - ONE_ITEM).into()),
            RESERVED..ONE_ITEM_EXTENDED => {
                return Err(Unfit::Damaged("a stack map frame is of an unknown kind"));
            }
            tag => (tag, reader.u16()?),
        };
        let offset = self.old_base.saturating_add(distance);
        self.begin(tag, self.layout.moved(offset)?)?;
        self.old_base = offset + 1;
        match tag {
            ONE_ITEM_EXTENDED => self.move_types(reader, 1),
            FULL => {
                let locals = reader.copy_u16(&mut self.out)?;
                self.move_types(reader, locals)?;
                let stack = reader.copy_u16(&mut self.out)?;
                self.move_types(reader, stack)
            }
            // Tags above `SAME_EXTENDED` append locals, and those below it remove some.
            _ => self.move_types(reader, tag.saturating_sub(SAME_EXTENDED).into()),
        }
    }

    /// Writes a frame's tag and distance, in one byte where that is possible.
    fn begin(&mut self, tag: u8, offset: u16) -> Result<(), Unfit> {
        let distance =
            offset.checked_sub(self.new_base).ok_or(Unfit::Damaged("a frame lies outside the code"))?;
        self.new_base = offset + 1;
        match tag {
            SAME_EXTENDED if distance < FAR => self.out.push(SAME + distance as u8),
            ONE_ITEM_EXTENDED if distance < FAR => self.out.push(ONE_ITEM + distance as u8),
            _ => {
                self.out.push(tag);
                self.out.put_u16(distance);
            }
        }
        Ok(())
    }

    fn move_types(&mut self, reader: &mut Reader, count: u16) -> Result<(), Unfit> {
        for _ in 0..count {
            match reader.copy_u8(&mut self.out)? {
                ..OBJECT => {}
                OBJECT => reader.copy(2, &mut self.out)?,
                UNINITIALIZED => self.out.put_u16(self.layout.moved(reader.u16()?)?),
                _ => return Err(Unfit::Damaged("a stack map frame has an unknown type")),
            }
        }
        Ok(())
    }
}
