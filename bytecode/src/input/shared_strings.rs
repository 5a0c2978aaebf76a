//! Undoes `jlink --compress=1`, which moves the texts of each constant pool to the image's table of strings.

use bytes::Bytes;

use super::image::Image;
use crate::{Damage, cursor::Cursor};

const UTF8: u8 = 1;
const SHARED_TEXT: u8 = 23;
/// A descriptor without its class names, then a package and a simple name for each `L` in it.
const SHARED_DESCRIPTOR: u8 = 25;

pub(super) fn expand(image: &Image, packed: &[u8], size: usize) -> Result<Bytes, Damage> {
    let cursor = &mut Cursor::new(packed, 0);
    let mut class = Vec::with_capacity(size);
    class.extend(cursor.bytes(8)?);
    let count = cursor.u16_be()?;
    class.extend(count.to_be_bytes());
    let mut number = 1;
    while number < u32::from(count) && class.len() <= size {
        let start = *cursor;
        let tag = cursor.u8()?;
        number += if tag == 5 || tag == 6 { 2 } else { 1 };
        let length = match tag {
            SHARED_TEXT | SHARED_DESCRIPTOR => {
                let shared = image.string(compact_number(cursor)?)?.0;
                let text = if tag == SHARED_TEXT { shared } else { &descriptor(image, shared, cursor)? };
                class.push(UTF8);
                class.extend((text.len() as u16).to_be_bytes());
                class.extend(text);
                continue;
            }
            UTF8 => 2 + usize::from({ *cursor }.u16_be()?),
            _ => crate::classfile::constant_length(tag)
                .ok_or_else(|| start.damage(format!("{tag} is no kind of constant")))?,
        };
        class.push(tag);
        class.extend(cursor.bytes(length)?);
    }
    if class.len() + cursor.rest().len() != size {
        return Err(cursor.damage(format!("the class does not expand to its stated {size} bytes")));
    }
    class.extend(cursor.rest());
    Ok(class.into())
}

fn descriptor(image: &Image, outline: &[u8], cursor: &mut Cursor<'_>) -> Result<Vec<u8>, Damage> {
    let length = compact_number(cursor)?;
    let mut names = *cursor;
    cursor.bytes(length)?;
    let mut text = Vec::new();
    for &byte in outline {
        text.push(byte);
        if byte == b'L' && length > 0 {
            let package = image.string(compact_number(&mut names)?)?.0;
            text.extend(package);
            text.extend((!package.is_empty()).then_some(b'/'));
            text.extend(image.string(compact_number(&mut names)?)?.0);
        }
        if text.len() > u16::MAX.into() {
            return Err(names.damage("a descriptor is too long"));
        }
    }
    Ok(text)
}

/// With its top bit set, the first byte has the number's length in its next two. Otherwise it is four bytes long.
fn compact_number(cursor: &mut Cursor<'_>) -> Result<usize, Damage> {
    let first = usize::from(cursor.u8()?);
    let (length, high) = if first & 0x80 == 0 { (4, first) } else { (first >> 5 & 3, first & 0x1f) };
    Ok(cursor
        .bytes(length.saturating_sub(1))?
        .iter()
        .fold(high, |value, &byte| value << 8 | usize::from(byte)))
}
