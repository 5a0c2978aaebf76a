//! Cuts an initializer into statements, so that an expression over several lines stays with the field that it sets.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Unfit,
    bytes::Reader,
    kin::Kin,
    layout::Layout,
    operands::{self, AALOAD, GETSTATIC, POP, POP2, PUTSTATIC},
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
    // Some compilers jump over a loop's body to its condition.
    let behind = |&start: &u16| layout.targets(start).filter(move |&target| target <= start.into());
    let (loop_bodies, mut after): (BTreeSet<_>, _) = (layout.starts.iter().flat_map(behind).collect(), 0);
    let mut kin = Kin::default();
    for &start in &layout.starts {
        let (instruction, offset) = (&code[usize::from(start)..], u32::from(start));
        ahead = ahead.split_off(&i64::from(start));
        let reached = ahead
            .get(&i64::from(start))
            .copied()
            .or(depth)
            .or(loop_bodies.contains(&start.into()).then_some(after));
        // Only an exception leads to the rest. The second arm of `a ? b : c` starts empty, while the first has left a value.
        if reached.is_none() || (reached == Some(0) && ahead.values().all(|&depth| depth == 0)) {
            statements.push(Statement { offset, ..Statement::default() });
        }
        kin.add(
            statements.len().saturating_sub(1),
            instruction,
            ahead.keys().any(|&target| target > start.into()),
        );
        let (Some(statement), before) = (statements.last_mut(), reached.unwrap_or(1)) else { continue };
        let line = lines.range(..=offset).next_back().map(|(_, &line)| line);
        statement.line = statement.line.into_iter().chain(line).min();

        let (opcode, (taken, left)) = (instruction[0], operands::taken_and_left(instruction, &pool)?);
        // A result that goes anywhere else makes it a use of the field.
        statement.fills.take_if(|_| !matches!(opcode, POP | POP2));
        if let Some(field) = lowest.take_if(|_| taken >= before && opcode != AALOAD) {
            statement.fills = operands::stores_into_its_first_operand(instruction, &pool)?.then_some(field);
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
        after = before.saturating_sub(taken) + left;
        ahead.extend(
            layout.targets(start).filter(|&target| target > start.into()).map(|target| (target, after)),
        );
        depth = (!operands::never_falls_through(opcode)).then_some(after);
    }
    statements
        .iter_mut()
        .filter(|statement| !statement.sets.is_empty())
        .for_each(|statement| statement.fills = None);
    kin.name_what_is_prepared(&mut statements);
    Ok(statements)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn statements_go_on_after_a_loop_that_tests_at_the_bottom() {
        // The texts C, A and I, the class C, and its field A.
        let pool = b"\0\x07\x01\0\x01C\x01\0\x01A\x01\0\x01I\x07\0\x01\x0c\0\x02\0\x03\x09\0\x04\0\x05";
        // goto 6; iinc; iload_0; ifne 3; and twice iconst_1; putstatic A.
        let code = [0xA7, 0, 6, 0x84, 0, 1, 0x1A, 0x9A, 0xFF, 0xFC, 0x04, 0xB3, 0, 6, 0x04, 0xB3, 0, 6, 0xB1];
        let found = statements(b"C", &code, pool, &[]).unwrap();
        let shapes: Vec<_> = found.iter().map(|statement| (statement.offset, statement.sets.len())).collect();
        assert_eq!(shapes, [(0, 0), (3, 0), (6, 0), (10, 1), (14, 1), (18, 0)]);
    }
}
