//! A method's basic blocks, in an order in which one pass can run them.

use std::ops::Range;

use crate::{Body, Op, Register};

const UNREACHED: u32 = u32::MAX;
/// Finding a loop's blocks takes a pass over them, so hostile code must not have thousands.
const MOST_LOOPS: usize = 500;

pub(super) struct Block {
    pub ops: Range<usize>,
    /// For an `If`, where it falls through and then where it jumps; for a `Switch`, its cases and then its default.
    pub successors: Vec<u32>,
    /// Every path from here throws.
    pub is_cold: bool,
    /// The head of the innermost loop that it is in.
    pub head: Option<u32>,
    /// Set on the head of a loop.
    pub repeats: Option<Loop>,
}

pub(super) struct Loop {
    /// The registers that it assigns.
    pub changes: Vec<Register>,
    /// How many edges leave it for blocks that are not cold.
    pub exits: u32,
    members: Vec<u32>,
}

impl Loop {
    pub fn contains(&self, block: u32) -> bool {
        self.members.binary_search(&block).is_ok()
    }
}

/// The blocks that run when nothing throws, in reverse postorder: only a loop's edges lead backwards.
pub(super) fn blocks(body: &Body<'_>) -> Vec<Block> {
    let blocks = ordered(body, false);
    // Where every path throws, the method must be counting on its own handlers.
    let always_throws = blocks.first().is_some_and(|entry| entry.is_cold);
    if always_throws && !body.handlers.is_empty() { ordered(body, true) } else { blocks }
}

fn ordered(body: &Body<'_>, catches: bool) -> Vec<Block> {
    let mut blocks = in_reverse_postorder(split(body, catches));
    for at in (0..blocks.len()).rev() {
        let leads_on = |&next: &u32| next as usize <= at || !blocks[next as usize].is_cold;
        let returns = matches!(body.ops[blocks[at].ops.end - 1], Op::Return { .. });
        blocks[at].is_cold = !returns && !blocks[at].successors.iter().any(leads_on);
    }
    mark_loops(body, &mut blocks);
    blocks
}

fn jumps(op: &Op<'_>, next: u32) -> Option<Vec<u32>> {
    match op {
        Op::If { target, .. } => Some(vec![next, *target]),
        Op::Goto { target } => Some(vec![*target]),
        Op::Switch { cases, default, .. } => {
            Some(cases.iter().map(|case| case.1).chain([*default]).collect())
        }
        Op::Return { .. } | Op::Throw => Some(Vec::new()),
        _ => None,
    }
}

fn split(body: &Body<'_>, catches: bool) -> Vec<Block> {
    let jumps = |op: &Op<'_>, next: u32| match op {
        Op::Throw if catches => {
            let handler = body.handlers.iter().find(|handler| handler.covers.contains(&(next - 1)));
            Some(Vec::from_iter(handler.map(|handler| handler.target)))
        }
        _ => jumps(op, next),
    };
    let length = body.ops.len() as u32;
    let mut starts = vec![0, length];
    for (next, op) in (1..).zip(&body.ops) {
        starts.extend(jumps(op, next).into_iter().flat_map(|targets| targets.into_iter().chain([next])));
    }
    starts.sort_unstable();
    starts.dedup();
    let block = |bounds: &[u32]| {
        let targets = jumps(&body.ops[bounds[1] as usize - 1], bounds[1]).unwrap_or(vec![bounds[1]]);
        // Only damaged code runs off its end.
        let falls_off = targets.contains(&length);
        let number = |target: &u32| starts.partition_point(|start| start < target) as u32;
        let successors = if falls_off { Vec::new() } else { targets.iter().map(number).collect() };
        Block {
            ops: bounds[0] as usize..bounds[1] as usize,
            successors,
            is_cold: false,
            head: None,
            repeats: None,
        }
    };
    starts.windows(2).map(block).collect()
}

fn in_reverse_postorder(blocks: Vec<Block>) -> Vec<Block> {
    if blocks.is_empty() {
        return blocks;
    }
    let (mut rank, mut seen) = (vec![UNREACHED; blocks.len()], vec![false; blocks.len()]);
    // Later successors are walked first, which keeps the order of the source where there is a choice.
    let (mut path, mut next_rank) = (vec![(0, blocks[0].successors.len())], blocks.len() as u32);
    seen[0] = true;
    while let Some((block, left)) = path.last_mut() {
        if *left == 0 {
            next_rank -= 1;
            rank[*block] = next_rank;
            path.pop();
            continue;
        }
        *left -= 1;
        let next = blocks[*block].successors[*left] as usize;
        if !std::mem::replace(&mut seen[next], true) {
            path.push((next, blocks[next].successors.len()));
        }
    }
    let mut ranked: Vec<_> = rank.iter().zip(blocks).filter(|&(&rank, _)| rank != UNREACHED).collect();
    ranked.sort_unstable_by_key(|&(&rank, _)| rank);
    let renumber = |(_, mut block): (_, Block)| {
        block.successors.iter_mut().for_each(|next| *next = rank[*next as usize] - next_rank);
        block
    };
    ranked.into_iter().map(renumber).collect()
}

fn mark_loops(body: &Body<'_>, blocks: &mut [Block]) {
    let edges =
        || (0..).zip(&*blocks).flat_map(|(from, block)| block.successors.iter().map(move |&to| (to, from)));
    let mut heads: Vec<u32> = edges().filter(|(to, from)| to <= from).map(|(to, _)| to).collect();
    if heads.is_empty() {
        return;
    }
    heads.sort_unstable();
    heads.dedup();
    let mut predecessors = vec![Vec::new(); blocks.len()];
    edges().for_each(|(to, from)| predecessors[to as usize].push(from));
    // Outer heads come first, so an inner loop has the last word on its blocks.
    for head in heads.into_iter().take(MOST_LOOPS) {
        let (mut members, mut at) = (vec![head], 0);
        blocks[head as usize].head = Some(head);
        while let Some(&member) = members.get(at) {
            for &earlier in &predecessors[member as usize] {
                if earlier > head && blocks[earlier as usize].head.replace(head) != Some(head) {
                    members.push(earlier);
                }
            }
            at += 1;
        }
        members.sort_unstable();
        let inside = || members.iter().map(|&member| &blocks[member as usize]);
        let mut changes: Vec<_> =
            inside().flat_map(|block| &body.ops[block.ops.clone()]).filter_map(assigned).collect();
        changes.sort_unstable();
        changes.dedup();
        let is_exit = |&&next: &&u32| members.binary_search(&next).is_err() && !blocks[next as usize].is_cold;
        let exits = inside().flat_map(|block| &block.successors).filter(is_exit).count() as u32;
        blocks[head as usize].repeats = Some(Loop { changes, exits, members });
    }
}

fn assigned(op: &Op<'_>) -> Option<Register> {
    match *op {
        Op::Constant { to, .. }
        | Op::Move { to, .. }
        | Op::Opaque { to }
        | Op::New { to, .. }
        | Op::NewArray { to, .. }
        | Op::ArrayLoad { to, .. }
        | Op::GetStatic { to, .. }
        | Op::GetField { to, .. }
        | Op::Lambda { to, .. }
        | Op::InstanceOf { to, .. } => Some(to),
        Op::Invoke { to, .. } | Op::Dynamic { to, .. } => to,
        _ => None,
    }
}
