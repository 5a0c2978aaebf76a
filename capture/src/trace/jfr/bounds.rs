//! Walks a chunk before the parser does. That would reserve room for any count, recurse to any depth, and follow
//! a circle of checkpoints for ever.

use jfrs::reader::type_descriptor::TypePool;

const HEADER_SIZE: usize = 68;
const METADATA: i64 = 0;
const CHECKPOINT: i64 = 1;
/// The JDK nests types, and the elements that describe them, five deep.
const DEEPEST: u8 = 32;
/// A real value takes a byte or more, or holds one that does.
const VALUES_PER_BYTE: usize = 4;

/// Checks the header, and the tables that describe the chunk's types.
pub fn check_metadata(chunk: &[u8]) -> Option<()> {
    let has_varints = chunk.get(HEADER_SIZE - 1)? & 1 == 1;
    let ticks_per_second = word(chunk, 56)?;
    (has_varints && ticks_per_second > 0).then_some(())?;
    let mut cursor = Cursor::at(chunk, word(chunk, 24)?)?;
    // Its size, type, start, duration and id.
    cursor.skip_numbers(5)?;
    (0..cursor.count()?).try_for_each(|_| cursor.skip_string())?;
    cursor.skip_element(DEEPEST)
}

/// Checks the constant pools and the events.
pub fn check_values(chunk: &[u8], types: &TypePool) -> Option<()> {
    let mut walk = Walk { types, values_left: chunk.len().saturating_mul(VALUES_PER_BYTE) };
    let (mut offset, mut back, mut end) = (0_i64, word(chunk, 16)?, chunk.len());
    while back != 0 {
        offset = offset.checked_add(back)?;
        // Each ends before the one that points to it, so no byte is read twice.
        let mut cursor = Cursor::at(chunk.get(..end)?, offset)?;
        end = offset as usize;
        // Its size, type, start and duration.
        cursor.skip_numbers(4)?;
        back = cursor.number()?;
        cursor.skip(1)?;
        for _ in 0..cursor.count()? {
            let class = cursor.number()?;
            for _ in 0..cursor.count()? {
                cursor.number()?;
                walk.skip_value(&mut cursor, class, DEEPEST)?;
            }
        }
    }

    let mut rest = chunk.get(HEADER_SIZE..)?;
    while !rest.is_empty() {
        let size = usize::try_from(Cursor(rest).number()?).ok()?;
        let mut event = Cursor(rest.split_off(..size)?);
        event.number()?;
        match event.number()? {
            METADATA | CHECKPOINT => {}
            class => walk.skip_value(&mut event, class, DEEPEST)?,
        }
    }
    Some(())
}

fn word(chunk: &[u8], at: usize) -> Option<i64> {
    chunk.get(at..)?.first_chunk().copied().map(i64::from_be_bytes)
}

struct Walk<'a> {
    types: &'a TypePool,
    values_left: usize,
}

impl Walk<'_> {
    fn skip_value(&mut self, cursor: &mut Cursor<'_>, class: i64, depth: u8) -> Option<()> {
        self.values_left = self.values_left.checked_sub(1)?;
        let class = self.types.get(class)?;
        match class.name() {
            "boolean" | "byte" => cursor.skip(1),
            "char" | "short" | "int" | "long" => cursor.skip_numbers(1),
            "float" => cursor.skip(4),
            "double" => cursor.skip(8),
            "java.lang.String" => cursor.skip_string(),
            _ => class.fields.iter().try_for_each(|field| {
                let count = if field.array_type { cursor.count()? } else { 1 };
                (0..count).try_for_each(|_| match field.constant_pool {
                    true => cursor.skip_numbers(1),
                    false => self.skip_value(cursor, field.class_id, depth.checked_sub(1)?),
                })
            }),
        }
    }
}

struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn at(chunk: &'a [u8], offset: i64) -> Option<Self> {
        chunk.get(usize::try_from(offset).ok()?..).map(Self)
    }

    /// Seven bits to a byte, and eight in the ninth.
    fn number(&mut self) -> Option<i64> {
        let mut value = 0;
        for shift in (0..56).step_by(7) {
            let byte = *self.0.split_off_first()?;
            value |= i64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        Some(value | i64::from(*self.0.split_off_first()?) << 56)
    }

    /// A number of things that could fit in the bytes left.
    fn count(&mut self) -> Option<usize> {
        usize::try_from(self.number()?).ok().filter(|&count| count <= self.0.len())
    }

    fn skip(&mut self, bytes: usize) -> Option<()> {
        self.0.split_off(..bytes).map(drop)
    }

    fn skip_numbers(&mut self, count: usize) -> Option<()> {
        (0..count).try_for_each(|_| self.number().map(drop))
    }

    fn skip_string(&mut self) -> Option<()> {
        const NULL: u8 = 0;
        const EMPTY: u8 = 1;
        const CONSTANT: u8 = 2;
        const CHARACTERS: u8 = 4;
        match *self.0.split_off_first()? {
            NULL | EMPTY => Some(()),
            CONSTANT => self.skip_numbers(1),
            CHARACTERS => self.count().and_then(|count| self.skip_numbers(count)),
            _ => self.count().and_then(|count| self.skip(count)),
        }
    }

    /// A name, pairs of a key and a value, and further elements.
    fn skip_element(&mut self, depth: u8) -> Option<()> {
        self.number()?;
        let attributes = self.count()?;
        self.skip_numbers(2 * attributes)?;
        (0..self.count()?).try_for_each(|_| self.skip_element(depth.checked_sub(1)?))
    }
}
