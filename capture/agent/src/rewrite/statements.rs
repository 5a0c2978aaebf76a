//! Cuts an initializer into statements, so that an expression over several lines stays with the field that it sets.

use std::collections::BTreeMap;

use super::{
    Unfit,
    bytes::Reader,
    layout::Layout,
    operands::{self, GETSTATIC, PUTSTATIC},
    pool::Pool,
};
use crate::events::Statement;

/// The statements of the `code` of an initializer of `class`, whose name is in modified UTF-8. `pool` is the class's
/// constant pool from its count on, and `lines` has each offset at which a line begins, with that line.
///
/// # Errors
/// If the code or the pool is damaged.
pub fn statements(
    class: &[u8],
    code: &[u8],
    pool: &[u8],
    lines: &[(u32, u32)],
) -> Result<Vec<Statement>, Unfit> {
    let (pool, layout) = (Pool::read(&mut Reader::new(pool))?, Layout::of(code)?);
    let lines: BTreeMap<_, _> = lines.iter().copied().collect();
    let mut statements: Vec<Statement> = Vec::new();
    // The depth of the stack at each target of a branch.
    let mut ahead = BTreeMap::new();
    // `None` after an instruction that never falls through.
    let mut depth = Some(0);
    // The own field whose value lies at the bottom of the stack.
    let mut lowest = None;
    for &start in &layout.starts {
        let (instruction, offset) = (&code[usize::from(start)..], u32::from(start));
        ahead = ahead.split_off(&i64::from(start));
        let reached = depth.or(ahead.get(&i64::from(start)).copied());
        // Only an exception leads to the rest. The second arm of `a ? b : c` starts empty, while the first has left a value.
        if reached.is_none() || (reached == Some(0) && ahead.values().all(|&depth| depth == 0)) {
            statements.push(Statement { offset, ..Statement::default() });
        }
        let (Some(statement), before) = (statements.last_mut(), reached.unwrap_or(1)) else { continue };
        let line = lines.range(..=offset).next_back().map(|(_, &line)| line);
        statement.line = statement.line.into_iter().chain(line).min();

        let (opcode, (taken, left)) = (instruction[0], operands::taken_and_left(instruction, &pool)?);
        if let Some(field) = lowest.take_if(|_| taken >= before) {
            statement.fills = Some(field).filter(|_| operands::works_on_its_first_operand(opcode));
        }
        if let GETSTATIC | PUTSTATIC = opcode {
            let member = pool.member(Reader::new(&instruction[1..]).u16()?)?;
            let own =
                (member.class == Some(class)).then(|| String::from_utf8_lossy(member.name).into_owned());
            match opcode {
                PUTSTATIC => statement.sets.extend(own),
                _ if before == 0 => lowest = own,
                _ => {}
            }
        }
        let after = before.saturating_sub(taken) + left;
        ahead.extend(
            layout.targets(start).filter(|&target| target > start.into()).map(|target| (target, after)),
        );
        depth = (!operands::never_falls_through(opcode)).then_some(after);
    }
    statements
        .iter_mut()
        .filter(|statement| !statement.sets.is_empty())
        .for_each(|statement| statement.fills = None);
    Ok(statements)
}
