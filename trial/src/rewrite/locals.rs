//! Which local variables hold a value that is still needed.

use std::collections::BTreeMap;

use clinit_agent::rewrite::{
    layout::Layout,
    operands::{Slots, local_accesses, never_falls_through},
};

use super::{
    Refusal,
    code::{Code, Type},
};

/// By the offset of each instruction, the slots that may be read from there on before they are written.
pub fn live(code: &Code) -> Result<BTreeMap<u16, Slots>, Refusal> {
    if u32::from(code.max_locals) > Slots::BITS {
        return Err("its initializer has over 128 local variables".into());
    }
    let layout = Layout::of(&code.bytes)?;
    let mut live: BTreeMap<_, _> = layout.starts.iter().map(|&start| (start, 0)).collect();
    let mut has_changed = code.max_locals > 0;
    while std::mem::take(&mut has_changed) {
        for (position, &start) in layout.starts.iter().enumerate().rev() {
            let instruction = &code.bytes[start.into()..];
            let at = |offset: u16| live.get(&offset).copied().unwrap_or(0);
            let next =
                layout.starts.get(position + 1).copied().filter(|_| !never_falls_through(instruction[0]));
            let after = layout
                .targets(start)
                .map(|target| target as u16)
                .chain(next)
                .fold(0, |all, offset| all | at(offset));
            let handlers = code.handlers.iter().filter(|handler| (handler[0]..handler[1]).contains(&start));
            let [read, written] = local_accesses(instruction);
            let needed = handlers.fold(read | after & !written, |all, handler| all | at(handler[2]));
            has_changed |= live.insert(start, needed) != Some(needed);
        }
    }
    Ok(live)
}

/// A frame may list a variable whose assignment has gone to another method.
pub fn forget_dead(code: &mut Code) -> Result<(), Refusal> {
    let live = live(code)?;
    for (offset, frame) in &mut code.frames {
        let (needed, mut slot) = (live.get(offset).copied().unwrap_or(0), 0);
        for item in std::mem::take(&mut frame.locals) {
            match needed.checked_shr(slot).is_some_and(|rest| rest & 1 == 1) {
                true => frame.locals.push(item),
                false => frame.locals.extend(vec![Type::TOP; item.slots()]),
            }
            slot += item.slots() as u32;
        }
    }
    Ok(())
}
