//! Where a method may hold a lock of `java.util.concurrent`.

use clinit_bytecode::{Body, Op};

pub struct Region {
    /// The op that takes the lock.
    pub start: usize,
    /// The field that the lock was read from.
    pub field: Option<String>,
    /// For each op, whether it can be reached from there with no `unlock` on the way.
    pub covers: Vec<bool>,
}

pub fn of(body: &Body<'_>) -> Vec<Region> {
    let takes = |&op: &usize| calls_lock(&body.ops[op], &["lock", "lockInterruptibly", "tryLock"]);
    (0..body.ops.len()).filter(takes).map(|start| region(body, start)).collect()
}

fn calls_lock(op: &Op<'_>, names: &[&str]) -> bool {
    matches!(op, Op::Invoke { method, .. }
        if method.class.starts_with("java/util/concurrent/locks/") && names.iter().any(|name| method.name == *name))
}

/// The last field of a lock's type that is read before an op.
fn lock_field(body: &Body<'_>, op: usize) -> Option<String> {
    body.ops[..op].iter().rev().find_map(|op| match op {
        Op::GetStatic { field, .. } | Op::GetField { field, .. }
            if field.descriptor.starts_with("Ljava/util/concurrent/locks/") =>
        {
            Some(format!("{}.{}", field.class, field.name))
        }
        _ => None,
    })
}

fn region(body: &Body<'_>, start: usize) -> Region {
    let field = lock_field(body, start);
    let (mut covers, mut pending) = (vec![false; body.ops.len()], vec![start + 1]);
    while let Some(op) = pending.pop() {
        let releases = || calls_lock(&body.ops[op], &["unlock"]) && lock_field(body, op) == field;
        if covers.get(op) != Some(&false) || releases() {
            continue;
        }
        covers[op] = true;
        let handlers = body.handlers.iter().filter(|handler| handler.covers.contains(&(op as u32)));
        pending.extend(handlers.map(|handler| handler.target as usize));
        match &body.ops[op] {
            Op::Return { .. } | Op::Throw => {}
            Op::Goto { target } => pending.push(*target as usize),
            Op::If { target, .. } => pending.extend([op + 1, *target as usize]),
            Op::Switch { cases, default, .. } => pending.extend(
                cases.iter().map(|(_, target)| target).chain([default]).map(|&target| target as usize),
            ),
            _ => pending.push(op + 1),
        }
    }
    Region { start, field, covers }
}
