//! Cuts an initializer into blocks that can be moved to another method.

use std::{collections::BTreeSet, ops::Range};

use clinit_agent::rewrite::{
    layout::Layout,
    operands::{GETSTATIC, Slots, local_accesses},
    statements,
};

use super::{
    Refusal,
    class_file::ClassFile,
    code::{Code, Frame, RETURN},
    locals,
};

/// `jsr`, `ret` and `jsr_w`.
const SUBROUTINES: [u8; 3] = [0xA8, 0xA9, 0xC9];

/// Whole statements, which are entered only at their start and left only at their end.
pub struct Block {
    pub range: Range<u16>,
    /// The class's own fields that it sets, fills or configures.
    pub fields: BTreeSet<String>,
    /// Those that it reads itself.
    pub reads: BTreeSet<String>,
    pub statements: usize,
    /// Blocks that pass values in local variables have the same one, and move together.
    pub family: usize,
}

/// In order. The final `return` is in none.
pub fn blocks(class: &ClassFile<'_>, code: &Code) -> Result<Vec<Block>, Refusal> {
    let (layout, length) = (Layout::of(&code.bytes)?, code.bytes.len() as u16);
    let opcode = |offset: u16| code.bytes[usize::from(offset)];
    if layout.starts.iter().any(|&start| SUBROUTINES.contains(&opcode(start))) {
        return Err("its initializer has a subroutine, as compilers before Java 6 wrote".into());
    }
    let statements = statements(class.name, &code.bytes, class.constants(), &[])?;
    let mut cuts: BTreeSet<_> =
        statements.iter().map(|statement| statement.offset as u16).chain([length]).collect();
    let mut join =
        |first: u16, last: u16| cuts.extract_if(first.saturating_add(1).., |&cut| cut <= last).for_each(drop);
    for &start in &layout.starts {
        for target in layout.targets(start).map(|target| target as u16) {
            if target > start { join(start, target - 1) } else { join(target, start) }
        }
        // What follows an early `return` depends on it.
        if opcode(start) == RETURN && start + 1 < length {
            join(start, length - 1);
        }
    }
    code.handlers
        .iter()
        .for_each(|&[from, until, at, _]| join(from.min(at), until.saturating_sub(1).max(at)));
    cuts.retain(|cut| code.frames.get(cut).is_none_or(|frame| frame.stack.is_empty()));

    let ranges = cuts.iter().zip(cuts.iter().skip(1)).map(|(&start, &end)| start..end);
    let mut blocks = Vec::new();
    for range in ranges.filter(|range| code.bytes[range.start.into()..range.end.into()] != [RETURN]) {
        let [first, end] = [range.start, range.end]
            .map(|cut| statements.partition_point(|statement| statement.offset < cut.into()));
        let inside = &statements[first..end];
        let mut fields: BTreeSet<_> = inside
            .iter()
            .flat_map(|statement| statement.sets.iter().chain(&statement.fills))
            .cloned()
            .collect();
        let [first, end] =
            [range.start, range.end].map(|cut| layout.starts.partition_point(|&start| start < cut));
        let reads = layout.starts[first..end]
            .iter()
            .filter_map(|&start| own_field_read(class, &code.bytes[start.into()..]))
            .collect();
        // As in `MAPPER.configure(…)`.
        if fields.is_empty() && inside.len() == 1 && touched(code, &layout, &range)[1] == 0 {
            fields.extend(own_field_read(class, &code.bytes[range.start.into()..]));
        }
        blocks.push(Block { range, fields, reads, statements: inside.len(), family: blocks.len() });
    }
    relate(code, &layout, &mut blocks)?;
    Ok(blocks)
}

fn own_field_read(class: &ClassFile<'_>, instruction: &[u8]) -> Option<String> {
    let &[GETSTATIC, high, low, ..] = instruction else { return None };
    let member = class.pool.member(u16::from_be_bytes([high, low])).ok()?;
    (member.class == Some(class.name)).then(|| String::from_utf8_lossy(member.name).into_owned())
}

/// The slots that a stretch reads, and those that it writes.
fn touched(code: &Code, layout: &Layout<'_>, range: &Range<u16>) -> [Slots; 2] {
    let [first, end] =
        [range.start, range.end].map(|cut| layout.starts.partition_point(|&start| start < cut));
    let accesses = layout.starts[first..end].iter().map(|&start| local_accesses(&code.bytes[start.into()..]));
    accesses.fold([0, 0], |all, one| [all[0] | one[0], all[1] | one[1]])
}

fn relate(code: &Code, layout: &Layout<'_>, blocks: &mut [Block]) -> Result<(), Refusal> {
    let (live, mut last_users) = (locals::live(code)?, vec![None::<usize>; code.max_locals.into()]);
    for position in 0..blocks.len() {
        let range = &blocks[position].range;
        let ([read, written], needed) =
            (touched(code, layout, range), live.get(&range.start).copied().unwrap_or(0));
        for (slot, last_user) in last_users.iter_mut().enumerate() {
            last_user.take_if(|_| needed >> slot & 1 == 0);
            if (read | written) >> slot & 1 == 1
                && let Some(earlier) = last_user.replace(position)
            {
                let (old, new) = (blocks[position].family, blocks[earlier].family);
                blocks.iter_mut().filter(|block| block.family == old).for_each(|block| block.family = new);
            }
        }
    }
    Ok(())
}

/// A method that runs these blocks of `code`, which are in order.
pub fn extract<'b>(code: &Code, blocks: impl IntoIterator<Item = &'b Block>) -> Result<Code, Refusal> {
    let (blocks, mut method): (Vec<_>, _) = (blocks.into_iter().collect(), Code::default());
    for run in blocks.chunk_by(|one, next| one.range.end == next.range.start) {
        method.append(code, run[0].range.start..run[run.len() - 1].range.end)?;
    }
    method.frames.insert(method.bytes.len() as u16, Frame::default());
    method.bytes.push(RETURN);
    locals::forget_dead(&mut method).map(|()| method)
}
