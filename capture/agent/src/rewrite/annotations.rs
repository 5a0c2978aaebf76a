//! Type annotations on code (JVMS 4.7.20), which point at instructions and at handlers.

use super::{
    Unfit,
    bytes::{Reader, Writer},
    layout::Layout,
};

const MAX_NESTING: u8 = 64;
const DAMAGED: Unfit = Unfit::Damaged("a type annotation is malformed");

pub(super) fn rewrite(body: &[u8], layout: &Layout) -> Result<Vec<u8>, Unfit> {
    let (mut reader, mut out) = (Reader::new(body), Vec::with_capacity(body.len()));
    for _ in 0..reader.copy_u16(&mut out)? {
        move_target(&mut reader, layout, &mut out)?;
        let path_steps = reader.copy_u8(&mut out)?;
        reader.copy(usize::from(path_steps) * 2, &mut out)?;
        copy_annotation(&mut reader, &mut out, 0)?;
    }
    reader.finish().map(|()| out)
}

fn move_target(reader: &mut Reader, layout: &Layout, out: &mut Vec<u8>) -> Result<(), Unfit> {
    match reader.copy_u8(out)? {
        // A local variable or a resource.
        0x40 | 0x41 => {
            for _ in 0..reader.copy_u16(out)? {
                layout.move_range(reader, out)?;
                let _slot = reader.copy_u16(out)?;
            }
        }
        // A handler, by its index. The entries for the calls of `exit` now come before it.
        0x42 => out.put_count(usize::from(reader.u16()?) + layout.exits().len())?,
        // `instanceof`, `new` or a method reference.
        0x43..=0x46 => out.put_u16(layout.moved(reader.u16()?)?),
        // A cast or a type argument.
        0x47..=0x4B => {
            out.put_u16(layout.moved(reader.u16()?)?);
            let _argument = reader.copy_u8(out)?;
        }
        _ => return Err(DAMAGED),
    }
    Ok(())
}

fn copy_annotation(reader: &mut Reader, out: &mut Vec<u8>, depth: u8) -> Result<(), Unfit> {
    let _type = reader.copy_u16(out)?;
    for _ in 0..reader.copy_u16(out)? {
        let _name = reader.copy_u16(out)?;
        copy_value(reader, out, depth)?;
    }
    Ok(())
}

fn copy_value(reader: &mut Reader, out: &mut Vec<u8>, depth: u8) -> Result<(), Unfit> {
    if depth == MAX_NESTING {
        return Err(DAMAGED);
    }
    match reader.copy_u8(out)? {
        b'B' | b'C' | b'D' | b'F' | b'I' | b'J' | b'S' | b'Z' | b's' | b'c' => reader.copy(2, out),
        b'e' => reader.copy(4, out),
        b'@' => copy_annotation(reader, out, depth + 1),
        b'[' => (0..reader.copy_u16(out)?).try_for_each(|_| copy_value(reader, out, depth + 1)),
        _ => Err(DAMAGED),
    }
}
