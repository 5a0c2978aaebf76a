//! Passes registers, likelihood and conditions from a block to those that can follow it.

use clinit_bytecode::{Comparison, Op};

use super::Interpreter;
use crate::{
    Condition, Frame, Guard, Hold, List, Need,
    code::{Block, Routine},
    memory::Value,
};

/// The share of a way that a usual run does not take. It only ranks: such a way is followed like any other.
pub(super) const RARE: f32 = 1.0 / 1024.0;
/// The share of the thread that wins a flag, which the first to come does.
const WINS: f32 = 0.9;

/// What has flowed into a block.
#[derive(Clone, Default)]
pub(super) struct Arrival {
    pub registers: Vec<Value>,
    /// Its likelihood, given that the method runs.
    pub share: f32,
    pub held: List<Hold>,
    /// Of the way that asks for least.
    pub guard: Guard,
}

/// One call of a method.
pub(super) struct Pass<'r, 'p> {
    pub routine: &'r Routine<'p>,
    pub blocks: &'r [Block],
    pub takes_every_path: bool,
    pub arrivals: Vec<Arrival>,
}

/// What is known of the way that a branch takes, by its place among the block's successors.
#[derive(Clone, Copy)]
enum Decision {
    Open,
    Made(usize),
    /// It takes this way unless the need is met.
    Usually(usize, Need),
}

impl<'p> Interpreter<'p> {
    pub(super) fn branch(&mut self, pass: &mut Pass<'_, 'p>, at: usize, mut registers: Vec<Value>) {
        let (blocks, block, takes_every_path) = (pass.blocks, &pass.blocks[at], pass.takes_every_path);
        let (last, before) = (block.ops.end - 1, pass.arrivals[at].share.min(1.0));
        let is_warm = |next: u32| block.is_cold || !blocks[next as usize].is_cold;
        let way = |choice: usize| block.successors.get(choice).copied();
        let (decided, usual) = match self.decide(&pass.routine.body.ops[last], &registers) {
            // A usual run is taken to get past a check that seems sure to throw.
            Decision::Made(choice) => (way(choice).filter(|&next| takes_every_path || is_warm(next)), None),
            Decision::Usually(choice, need) => (None, way(choice).map(|next| (next, need))),
            Decision::Open => (None, None),
        };
        let repeats = block.head.and_then(|head| Some((head, blocks[head as usize].repeats.as_ref()?)));
        let leaves = |next: u32| is_warm(next) && repeats.is_some_and(|(_, repeats)| !repeats.contains(next));
        // A loop ends at some time, whatever its first pass decides.
        let is_taken = |&next: &u32| {
            (takes_every_path || is_warm(next))
                && (leaves(next) || decided.is_none_or(|choice| choice == next))
        };
        let ways = block
            .successors
            .iter()
            .filter(|&&next| is_taken(&next) && is_warm(next) && !leaves(next))
            .count();
        let is_a_fork = block.successors.len() > 1 && self.walk.runs.is_some();
        let here =
            self.walk.recorder.here().map(|frame| Frame { offset: pass.routine.body.offsets[last], ..frame });
        let forward = block.successors.iter().copied().filter(|&next| next as usize > at);
        let mut forward = forward.filter(is_taken).peekable();
        while let Some(next) = forward.next() {
            let even = match repeats {
                Some((head, repeats)) if leaves(next) => {
                    pass.arrivals[head as usize].share / repeats.exits.max(1) as f32
                }
                _ if !is_warm(next) && ways > 0 => before * RARE,
                _ => before / ways.max(1) as f32,
            };
            let (share, need) = match usual {
                Some((_, Need::Claim(_))) if leaves(next) => (even, Need::Branch),
                Some((loser, Need::Claim(_))) if loser == next => (before * (1.0 - WINS), Need::Branch),
                Some((_, claim @ Need::Claim(_))) => (before * WINS, claim),
                Some((usual, _)) if usual == next => (if leaves(next) { even } else { before }, Need::Branch),
                // What is left when the usual way only throws.
                Some((usual, _)) if !is_warm(usual) => (even, Need::Branch),
                Some((_, need)) => (before * RARE, need),
                None => (even, Need::Branch),
            };
            let guard = &self.walk.path.guard;
            let guard = match is_a_fork && share < before {
                true => guard.and(Condition { need, at: here }, before),
                false => guard.clone(),
            };
            let registers =
                if forward.peek().is_none() { std::mem::take(&mut registers) } else { registers.clone() };
            let arrival = Arrival { registers, share, held: self.walk.path.held.clone(), guard };
            self.arrive(&mut pass.arrivals[next as usize], arrival, |a, b| a + b);
        }
    }

    /// Any op of a block may throw, so its handlers get the registers from both of its ends.
    pub(super) fn throw_to_handlers(&mut self, pass: &mut Pass<'_, 'p>, at: usize, registers: &[Value]) {
        let (body, before) = (&pass.routine.body, pass.arrivals[at].share.min(1.0));
        for &(next, handler) in pass.blocks[at].handlers.iter().filter(|handler| handler.0 as usize > at) {
            let handler = &body.handlers[handler as usize];
            let caught = handler.catches.map(|class| self.words.of(&self.program.original_name(class)));
            let offset = body.offsets[handler.target as usize];
            let at = self.walk.recorder.here().map(|frame| Frame { offset, ..frame });
            let guard = self.walk.path.guard.and(Condition { need: Need::Caught(caught), at }, before);
            let held = self.walk.path.held.clone();
            let arrival = Arrival { registers: registers.to_vec(), share: before * RARE, held, guard };
            self.arrive(&mut pass.arrivals[next as usize], arrival, f32::max);
        }
    }

    fn arrive(&mut self, there: &mut Arrival, mut new: Arrival, add: fn(f32, f32) -> f32) {
        new.share = new.share.max(f32::MIN_POSITIVE);
        if there.share == 0.0 {
            *there = new;
            return;
        }
        for (old, &value) in
            there.registers.iter_mut().zip(&new.registers).filter(|(old, value)| old != value)
        {
            let parts = [(*old, &there.guard, &new.guard), (value, &new.guard, &there.guard)];
            let [a, b] = parts.map(|(value, guard, other)| self.as_beside(value, guard, other));
            *old = self.heap.join(a, b);
        }
        if (new.guard.named(), -new.share) < (there.guard.named(), -there.share) {
            there.guard = new.guard;
        }
        // A `tryLock` counts as held on both of its ways, and only one of them unlocks.
        if new.held.len() < there.held.len() {
            there.held = new.held;
        }
        there.share = add(there.share, new.share);
    }

    /// A value that came under `guard`, as it counts beside one that came under `other`.
    pub(super) fn as_beside(&mut self, value: Value, guard: &Guard, other: &Guard) -> Value {
        match guard.last_named() {
            Some(need) if guard.named() > other.named() => self.heap.only_if(need, value),
            _ => value,
        }
    }

    fn decide(&self, op: &Op<'_>, registers: &[Value]) -> Decision {
        let get = |register: u32| registers[register as usize];
        let operands = match *op {
            Op::If { left, right, .. } => [get(left), right.map_or(Value::NULL, get)],
            Op::Switch { value, .. } => [get(value), Value::NULL],
            _ => return Decision::Open,
        };
        if let Some(choice) = choose(op, operands.map(|value| self.heap.plain(value))) {
            return Decision::Made(choice);
        }
        let need = operands.iter().find_map(|&value| self.heap.choice(value)).map(|choice| choice.need);
        let usual =
            need.and_then(|need| Some((choose(op, operands.map(|value| self.heap.usual(value)))?, need)));
        usual.map_or(Decision::Open, |(choice, need)| Decision::Usually(choice, need))
    }
}

/// Which of its block's successors a branch takes, if that is known.
fn choose(op: &Op<'_>, operands: [Value; 2]) -> Option<usize> {
    match (op, operands) {
        (Op::Switch { cases, .. }, [Value::Int(key), _]) => {
            Some(cases.iter().position(|case| case.0 == key).unwrap_or(cases.len()))
        }
        (&Op::If { comparison, .. }, [left, right]) => {
            let order = match (left, right) {
                (Value::Int(left), Value::Int(right)) => left.cmp(&right),
                (Value::One(_), Value::One(_)) if left == right => std::cmp::Ordering::Equal,
                (Value::One(_), Value::One(_) | Value::NULL) | (Value::NULL, Value::One(_)) => {
                    std::cmp::Ordering::Greater
                }
                _ => return None,
            };
            let jumps = match comparison {
                Comparison::Equal => order.is_eq(),
                Comparison::NotEqual => order.is_ne(),
                Comparison::Less => order.is_lt(),
                Comparison::GreaterOrEqual => order.is_ge(),
                Comparison::Greater => order.is_gt(),
                Comparison::LessOrEqual => order.is_le(),
            };
            Some(jumps.into())
        }
        _ => None,
    }
}
