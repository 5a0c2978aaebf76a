//! The initializer's `Code` attribute (JVMS 4.7.3), with its handlers and debugging tables.

use super::{
    Unfit, annotations,
    bytes::{Reader, Writer},
    frames,
    layout::Layout,
    pool::{Additions, FRAMES, Pool},
};

const ANY_EXCEPTION: u16 = 0;

pub(super) fn rewrite(body: &[u8], pool: &Pool, additions: &Additions) -> Result<Vec<u8>, Unfit> {
    let mut reader = Reader::new(body);
    let (max_stack, max_locals) = (reader.u16()?, reader.u16()?);
    let layout = Layout::of(reader.sized()?)?;

    let mut out = Vec::new();
    // The added handlers hold an exception on the stack.
    out.put_u16(max_stack.max(1));
    out.put_u16(max_locals);
    out.put_sized(&layout.instructions(additions)?)?;
    write_handlers(&mut reader, &layout, &mut out)?;

    let mut attributes = Vec::new();
    let mut old_frames = None;
    for _ in 0..reader.u16()? {
        let (name, body) = reader.attribute()?;
        match pool.text(name)? {
            FRAMES => old_frames = Some(body),
            b"LineNumberTable" => attributes.push((name, move_lines(body, &layout)?)),
            b"LocalVariableTable" | b"LocalVariableTypeTable" => {
                attributes.push((name, move_locals(body, &layout)?))
            }
            // A JVM runs a class whose type annotations are damaged, so only they are given up.
            b"RuntimeVisibleTypeAnnotations" | b"RuntimeInvisibleTypeAnnotations" => {
                attributes.extend(annotations::rewrite(body, &layout).map(|body| (name, body)));
            }
            _ => {}
        }
    }
    reader.finish()?;
    // In version 50, code that lacks its other frames still falls back to the old verifier.
    if let Some(constants) = additions.frames {
        attributes
            .push((constants.attribute_name, frames::rewrite(old_frames, &layout, constants.throwable)?));
    }

    out.put_count(attributes.len())?;
    for (name, body) in attributes {
        out.put_u16(name);
        out.put_sized(&body)?;
    }
    Ok(out)
}

/// The first entry that matches wins. So the calls of `exit` come first, which hides them from
/// every other handler, and the entry that reports an exception comes last.
fn write_handlers(reader: &mut Reader, layout: &Layout, out: &mut Vec<u8>) -> Result<(), Unfit> {
    let own = reader.u16()?;
    out.put_count(layout.exits().len() + usize::from(own) + 1)?;
    let mut put = |entry: [u16; 4]| entry.into_iter().for_each(|field| out.put_u16(field));
    for (start, end) in layout.exits() {
        put([start, end, layout.silent_handler(), ANY_EXCEPTION]);
    }
    for _ in 0..own {
        let [start, end, handler, caught] = [reader.u16()?, reader.u16()?, reader.u16()?, reader.u16()?];
        put([layout.moved(start)?, layout.moved(end)?, layout.moved(handler)?, caught]);
    }
    put([Layout::START, layout.reporting_handler, layout.reporting_handler, ANY_EXCEPTION]);
    Ok(())
}

fn move_lines(body: &[u8], layout: &Layout) -> Result<Vec<u8>, Unfit> {
    let (mut reader, mut out) = (Reader::new(body), Vec::with_capacity(body.len()));
    for _ in 0..reader.copy_u16(&mut out)? {
        let start = reader.u16()?;
        // The call of `enter` belongs to the first line.
        out.put_u16(if start == 0 { 0 } else { layout.moved(start)? });
        let _line = reader.copy_u16(&mut out)?;
    }
    reader.finish().map(|()| out)
}

fn move_locals(body: &[u8], layout: &Layout) -> Result<Vec<u8>, Unfit> {
    let (mut reader, mut out) = (Reader::new(body), Vec::with_capacity(body.len()));
    for _ in 0..reader.copy_u16(&mut out)? {
        layout.move_range(&mut reader, &mut out)?;
        // Name, type and slot.
        reader.copy(6, &mut out)?;
    }
    reader.finish().map(|()| out)
}
