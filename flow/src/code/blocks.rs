//! A method's basic blocks, in an order in which one pass can run them.

use std::ops::Range;

use clinit_bytecode::{Body, Handler, Op, Register};

use crate::limits;

const UNREACHED: u32 = u32::MAX;

pub(crate) struct Block {
    pub ops: Range<usize>,
    /// For an `If`, where it falls through and then where it jumps; for a `Switch`, its cases and then its default.
    pub successors: Vec<u32>,
    /// The blocks that may catch what it throws, each with the number of its handler.
    pub handlers: Vec<(u32, u32)>,
    /// Every path from here throws.
    pub is_cold: bool,
    /// The head of the innermost loop that it is in.
    pub head: Option<u32>,
    /// Set on the head of a loop.
    pub repeats: Option<Loop>,
}

pub(crate) struct Loop {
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

impl Block {
    /// Its successors, and then its handlers.
    fn next(&self) -> impl Iterator<Item = u32> {
        self.successors.iter().copied().chain(self.handlers.iter().map(|handler| handler.0))
    }
}

/// Blocks in reverse postorder: only a loop's edges lead backwards.
pub(super) struct Graph {
    pub blocks: Vec<Block>,
    /// A limit left out some loops or the handlers.
    pub is_cut: bool,
}

/// What leads to a handler.
#[derive(Clone, Copy, PartialEq)]
enum Catching {
    Nothing,
    Throws,
    AllItCovers,
}

/// The blocks that run when nothing throws.
pub(super) fn usual_blocks(body: &Body<'_>) -> Vec<Block> {
    let blocks = ordered(body, Catching::Nothing).blocks;
    // Where every path throws, the method must be counting on its own handlers.
    let always_throws = blocks.first().is_some_and(|entry| entry.is_cold);
    if always_throws && !body.handlers.is_empty() { ordered(body, Catching::Throws).blocks } else { blocks }
}

pub(super) fn all_blocks(body: &Body<'_>) -> Graph {
    let jumps = body.ops.iter().filter(|op| matches!(op, Op::If { .. } | Op::Goto { .. })).count();
    match (jumps + body.handlers.len()).saturating_mul(body.handlers.len()) > limits::HANDLER_EDGES {
        true => Graph { is_cut: true, ..ordered(body, Catching::Nothing) },
        false => ordered(body, Catching::AllItCovers),
    }
}

fn ordered(body: &Body<'_>, catching: Catching) -> Graph {
    let mut blocks = in_reverse_postorder(split(body, catching));
    for at in (0..blocks.len()).rev() {
        let leads_on = |&next: &u32| next as usize <= at || !blocks[next as usize].is_cold;
        let returns = matches!(body.ops[blocks[at].ops.end - 1], Op::Return { .. });
        blocks[at].is_cold = !returns && !blocks[at].successors.iter().any(leads_on);
    }
    let is_cut = mark_loops(body, &mut blocks) > limits::LOOPS;
    Graph { blocks, is_cut }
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

fn split(body: &Body<'_>, catching: Catching) -> Vec<Block> {
    let jumps = |op: &Op<'_>, next: u32| match op {
        Op::Throw if catching == Catching::Throws => {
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
    let handlers = if catching == Catching::AllItCovers { &body.handlers[..] } else { &[] };
    starts.extend(handlers.iter().flat_map(|it| [it.covers.start, it.covers.end, it.target]));
    starts.sort_unstable();
    starts.dedup();
    let block = |bounds: &[u32]| {
        let targets = jumps(&body.ops[bounds[1] as usize - 1], bounds[1]).unwrap_or(vec![bounds[1]]);
        // Only damaged code runs off its end.
        let falls_off = targets.contains(&length);
        let number = |target: &u32| starts.partition_point(|start| start < target) as u32;
        let successors = if falls_off { Vec::new() } else { targets.iter().map(number).collect() };
        // javac makes the handler of a `synchronized` block cover itself.
        let catches = |(_, it): &(u32, &Handler<'_>)| {
            it.covers.contains(&bounds[0]) && !it.covers.contains(&it.target) && it.target < length
        };
        Block {
            ops: bounds[0] as usize..bounds[1] as usize,
            successors,
            handlers: (0..).zip(handlers).filter(catches).map(|(at, it)| (number(&it.target), at)).collect(),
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
    let (mut path, mut next_rank) = (vec![(0, blocks[0].next().count())], blocks.len() as u32);
    seen[0] = true;
    while let Some((block, left)) = path.last_mut() {
        if *left == 0 {
            next_rank -= 1;
            rank[*block] = next_rank;
            path.pop();
            continue;
        }
        *left -= 1;
        let Block { successors, handlers, .. } = &blocks[*block];
        let next =
            successors.get(*left).copied().unwrap_or_else(|| handlers[*left - successors.len()].0) as usize;
        if !std::mem::replace(&mut seen[next], true) {
            path.push((next, blocks[next].next().count()));
        }
    }
    let mut ranked: Vec<_> = rank.iter().zip(blocks).filter(|&(&rank, _)| rank != UNREACHED).collect();
    ranked.sort_unstable_by_key(|&(&rank, _)| rank);
    let renumber = |(_, mut block): (_, Block)| {
        let handlers = block.handlers.iter_mut().map(|handler| &mut handler.0);
        block.successors.iter_mut().chain(handlers).for_each(|next| *next = rank[*next as usize] - next_rank);
        block
    };
    ranked.into_iter().map(renumber).collect()
}

/// Says how many loops there are.
fn mark_loops(body: &Body<'_>, blocks: &mut [Block]) -> usize {
    let edges = || (0..).zip(&*blocks).flat_map(|(from, block)| block.next().map(move |to| (to, from)));
    let mut heads: Vec<u32> = edges().filter(|(to, from)| to <= from).map(|(to, _)| to).collect();
    if heads.is_empty() {
        return 0;
    }
    heads.sort_unstable();
    heads.dedup();
    let mut predecessors = vec![Vec::new(); blocks.len()];
    edges().for_each(|(to, from)| predecessors[to as usize].push(from));
    // Outer heads come first, so an inner loop has the last word on its blocks.
    for &head in heads.iter().take(limits::LOOPS) {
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
    heads.len()
}

pub(crate) fn assigned(op: &Op<'_>) -> Option<Register> {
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
