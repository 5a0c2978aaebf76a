//! The edit that maintainers make: the constants that lead into a hazard move to a class of their own.

use clinit_bytecode::{ClassIndex, MemberRef, Op};
use clinit_flow::Frame;

use super::{
    Fix,
    graph::Graph,
    model::Owner,
    names::Names,
    witness::{Track, Wait, Witness},
};

/// In the first of `classes` that is the user's to edit, and whose initializer takes part.
pub(super) fn fix(graph: &mut Graph<'_, '_>, classes: &[ClassIndex], witness: &Witness) -> Option<Fix> {
    let (program, names) = (graph.program, Names(graph.program));
    let step_of = |&class: &ClassIndex| {
        let mut moves = witness.threads.iter().flat_map(Track::moves);
        moves.find(|made| made.0 == Owner::Initializer(class))?.1.chain().into()
    };
    let chain: Vec<Frame> = classes
        .iter()
        .filter(|&&class| graph.is_input(class))
        .filter_map(step_of)
        .find(|chain: &Vec<_>| !chain.is_empty())?;
    // The calls that it makes say which line it is at, if R8 has moved that line to an outline.
    let (frame, site) =
        (chain[0], program.stack(chain.iter().rev().map(|call| (call.method, call.offset))).pop()?);
    let (class, body) = (frame.method.class, program.body(frame.method));
    let own_name = program.class(class).name();
    let at = body.offsets.iter().rposition(|&offset| offset == frame.offset)?;
    let leading_call = if let Op::Invoke { method, .. } = body.ops[at] { Some(method) } else { None };
    // An enum's constants cannot leave it.
    let is_enum = program.class(class).superclass().is_some_and(|above| above == "java/lang/Enum");

    let (mut moved, mut leads_in, mut has_the_step) = (Vec::<(MemberRef<'_>, u32)>::new(), false, false);
    for (number, op) in body.ops.iter().enumerate() {
        leads_in |= number == at
            || graph
                .summaries
                .initialized_by(op)
                .is_some_and(|used| used != class && classes.contains(&used))
            || matches!(op, Op::Invoke { method, .. } if Some(*method) == leading_call)
            || matches!(op, Op::GetStatic { field, .. } if moved.iter().any(|other| other.0 == *field));
        has_the_step |= number == at;
        let ends_a_statement = match *op {
            Op::PutStatic { field, .. } if field.class == own_name => {
                let is_final =
                    |it| program.field(it).name == field.name && program.field(it).access.is_final();
                let can_move = program.fields(class).any(is_final)
                    && !(is_enum && field.descriptor.class_of_descriptor() == Some(own_name));
                if leads_in
                    && can_move
                    && !field.name.starts_with("$")
                    && moved.iter().all(|other| other.0 != field)
                {
                    moved.push((field, body.offsets[number]));
                } else if has_the_step && !moved.iter().any(|other| other.0 == field) {
                    moved.clear();
                    break;
                }
                true
            }
            Op::Invoke { to: None, method, .. } if method.name != "<init>" && has_the_step => {
                moved.clear();
                break;
            }
            Op::Invoke { to: None, method, .. } => method.name != "<init>",
            _ => false,
        };
        if ends_a_statement {
            (leads_in, has_the_step) = (false, false);
        }
    }
    let constant = |(named, offset): (MemberRef<'_>, u32)| {
        let field = program.fields(class).find(|&field| program.field(field).name == named.name)?;
        Some((program.field_name(field), names.site(Frame { offset, ..frame })))
    };
    let constants = match witness
        .threads
        .iter()
        .map(|track| track.end)
        .find(|end| matches!(end, Wait::Task | Wait::Read(_)))
    {
        // The task's code would move with the constant, and need the holder.
        Some(Wait::Task) => Vec::new(),
        // An enum's constants come first, so what their constructors read has to move.
        Some(Wait::Read(read)) if is_enum && read.class == class && (has_the_step || moved.is_empty()) => {
            let is_read = |field: &MemberRef<'_>| {
                field.name == program.field(read).name
                    && field.descriptor.class_of_descriptor() != Some(own_name)
            };
            let writes = body.ops.iter().zip(&body.offsets).filter_map(|(op, &offset)| match *op {
                Op::PutStatic { field, .. }
                    if field.class == own_name && is_read(&field) && !field.name.starts_with("$") =>
                {
                    Some((field, offset))
                }
                _ => None,
            });
            writes.take(1).filter_map(constant).collect()
        }
        _ if has_the_step => Vec::new(),
        _ => moved.into_iter().filter_map(constant).collect(),
    };
    Some(Fix { class: names.class(class), site, constants })
}
