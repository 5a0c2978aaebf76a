//! The binary XML of an APK.

use super::tree::{Attribute, Element, Node};
use crate::{Damage, cursor::Cursor};

pub(super) const MAGIC: [u8; 2] = [3, 0];
const STRING_POOL: u16 = 0x0001;
const START_ELEMENT: u16 = 0x0102;
const END_ELEMENT: u16 = 0x0103;
const UTF8_POOL: u32 = 0x100;
const STRING_VALUE: u8 = 3;
const DECIMAL_VALUE: u8 = 0x10;
const BOOLEAN_VALUE: u8 = 0x12;
const DEEPEST_ELEMENT: usize = 100;

pub(super) fn parse(data: &[u8]) -> Result<Option<Element>, Damage> {
    let (mut at, mut pool, mut open) = (8, None, Vec::<Element>::new());
    while at < data.len() {
        let mut chunk = Cursor::new(data, at);
        let (kind, header, size) = (chunk.u16_le()?, usize::from(chunk.u16_le()?), chunk.u32_le()? as usize);
        match (kind, pool) {
            _ if size < 8 => return Err(chunk.damage("a chunk is shorter than its header")),
            (STRING_POOL, _) => pool = Some(at),
            (START_ELEMENT, _) if open.len() == DEEPEST_ELEMENT => {
                return Err(chunk.damage("elements nest too deep"));
            }
            (START_ELEMENT, Some(pool)) => open.push(element(data, pool, at + header, at + size)?),
            (END_ELEMENT, _) => match (open.pop(), open.last_mut()) {
                (element, Some(parent)) => parent.children.push(Node { element }),
                (root, None) => return Ok(root),
            },
            _ => {}
        }
        at += size;
    }
    Err(Damage::new(data.len(), "the manifest ends inside an element"))
}

fn element(data: &[u8], pool: usize, at: usize, end: usize) -> Result<Element, Damage> {
    const ATTRIBUTE_BYTES: usize = 20;
    let mut fields = Cursor::new(data, at + 4);
    let name = string(data, pool, fields.u32_le()?)?;
    let [first, stride, count] = [fields.u16_le()?, fields.u16_le()?, fields.u16_le()?].map(usize::from);
    let places = (0..count).map(|number| at + first + number * stride.max(ATTRIBUTE_BYTES));
    let mut attributes = Vec::new();
    for place in places.take_while(|&place| place < end) {
        let mut attribute = Cursor::new(data, place + 4);
        let (name, [.., kind], value) = (attribute.u32_le()?, attribute.array::<8>()?, attribute.u32_le()?);
        let value = match kind {
            STRING_VALUE => string(data, pool, value)?,
            DECIMAL_VALUE => value.to_string(),
            BOOLEAN_VALUE => (value != 0).to_string(),
            _ => continue,
        };
        attributes.push(Attribute { name: string(data, pool, name)?, value, compiled: None });
    }
    Ok(Element { name, attributes, children: Vec::new() })
}

/// No name that matters has a length that needs the long form of UTF-16's.
fn string(data: &[u8], pool: usize, number: u32) -> Result<String, Damage> {
    const LONGEST: usize = 1000;
    let header = usize::from(Cursor::new(data, pool + 2).u16_le()?);
    let mut fields = Cursor::new(data, pool + 16);
    let (flags, start) = (fields.u32_le()?, fields.u32_le()? as usize);
    let offset = Cursor::new(data, pool + header + 4 * number as usize).u32_le()? as usize;
    let mut text = Cursor::new(data, pool + start + offset);
    if flags & UTF8_POOL == 0 {
        let units = usize::from(text.u16_le()?);
        let bytes = text.bytes(if units > LONGEST { 0 } else { 2 * units })?;
        return Ok(encoding_rs::UTF_16LE.decode_without_bom_handling(bytes).0.into());
    }
    let mut length = || {
        let first = usize::from(text.u8()?);
        Ok::<_, Damage>(if first < 0x80 { first } else { (first & 0x7f) << 8 | usize::from(text.u8()?) })
    };
    let (_units, bytes) = (length()?, length()?);
    Ok(String::from_utf8_lossy(text.bytes(bytes.min(LONGEST))?).into())
}
