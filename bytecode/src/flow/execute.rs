//! One pass over one method.

use super::{
    Effect, Frame, Monitor, Tracer,
    blocks::Block,
    heap::Value,
    routine::{Link, Routine},
};
use crate::{Comparison, Constant, MethodIndex, Op, Register};

/// The likelihood of a block that every path goes through, allowing for rounding.
const SURE: f32 = 0.999;

/// What has flowed into a block.
#[derive(Clone, Default)]
struct Arrival {
    registers: Vec<Value>,
    /// Its likelihood, given that the method runs.
    share: f32,
    /// How many monitors are held.
    held: usize,
}

impl<'p> Tracer<'p> {
    /// Follows a method, and gives what it may return.
    pub(super) fn run(&mut self, method: MethodIndex, arguments: &[Value]) -> Value {
        let routine = self.routine(method);
        if routine.blocks.first().is_none_or(|entry| entry.is_cold) {
            return Value::Unknown;
        }
        let mut registers = vec![Value::Unset; routine.body.registers as usize];
        for (position, &register) in routine.body.parameters.iter().enumerate() {
            registers[register as usize] = arguments.get(position).copied().unwrap_or(Value::Unknown);
        }
        let walk = &mut self.walk;
        let outer = (walk.likelihood, walk.region, walk.is_in_loop, walk.held.len());
        walk.stack.push(Frame { method, offset: 0 });
        if routine.is_synchronized {
            let is_static = self.program.method(method).access.is_static();
            let receiver = arguments.first().and_then(|&receiver| self.monitor(receiver));
            if let Some(monitor) = if is_static { Some(Monitor::Class(method.class)) } else { receiver } {
                self.walk.lock(monitor);
            }
        }
        let result = stacker::maybe_grow(64 << 10, 4 << 20, || self.run_blocks(&routine, registers));
        let walk = &mut self.walk;
        walk.unlock_to(outer.3);
        walk.stack.pop();
        (walk.likelihood, walk.region, walk.is_in_loop) = (outer.0, outer.1, outer.2);
        if result == Value::Unset { Value::Unknown } else { result }
    }

    fn run_blocks(&mut self, routine: &Routine<'p>, registers: Vec<Value>) -> Value {
        let (likelihood, region, is_in_loop) = (self.walk.likelihood, self.walk.region, self.walk.is_in_loop);
        let mut arrivals = vec![Arrival::default(); routine.blocks.len()];
        arrivals[0] = Arrival { registers, share: 1.0, held: self.walk.held.len() };
        // One `synchronized` block may be left on several paths, which this one pass takes in turn.
        let (mut result, mut monitors) = (Value::Unset, self.walk.held.clone());
        for (at, block) in routine.blocks.iter().enumerate() {
            let (share, held) = (arrivals[at].share.min(1.0), arrivals[at].held);
            if share == 0.0 {
                continue;
            }
            let mut registers = std::mem::take(&mut arrivals[at].registers);
            for &register in block.repeats.iter().flat_map(|repeats| &repeats.changes) {
                registers[register as usize] = self.heap.join(registers[register as usize], Value::Unknown);
            }
            self.walk.likelihood = likelihood * share;
            self.walk.is_in_loop = is_in_loop || block.head.is_some();
            self.walk.region =
                if share > SURE && block.head.is_none() { region } else { self.fresh_region() };
            self.walk.unlock_to(held);
            for &monitor in monitors.get(self.walk.held.len()..held).unwrap_or_default() {
                self.walk.lock(monitor);
            }
            self.charge(block.ops.len());
            for op in block.ops.clone() {
                self.step(routine, op, &mut registers);
            }
            if self.walk.held.len() > held {
                monitors.clone_from(&self.walk.held);
            }
            if let Op::Return { from: Some(from) } = routine.body.ops[block.ops.end - 1] {
                result = self.heap.join(result, registers[from as usize]);
            }
            self.branch(routine, at, registers, &mut arrivals);
        }
        result
    }

    fn charge(&mut self, ops: usize) {
        let walk = &mut self.walk;
        walk.steps = walk.steps.saturating_add(ops as u32);
        let effort = &mut walk.trace.effort;
        *(if walk.is_in_loop { &mut effort.looped_ops } else { &mut effort.straight_ops }) +=
            ops as f32 * walk.likelihood;
    }

    /// Passes a block's registers and its share on to the blocks that can follow it.
    fn branch(
        &mut self,
        routine: &Routine<'p>,
        at: usize,
        mut registers: Vec<Value>,
        arrivals: &mut [Arrival],
    ) {
        let (blocks, block) = (&routine.blocks, &routine.blocks[at]);
        let is_warm = |next: u32| !blocks[next as usize].is_cold;
        let decided = decide(&routine.body.ops[block.ops.end - 1], &registers);
        let decided =
            decided.and_then(|choice| block.successors.get(choice).copied()).filter(|&next| is_warm(next));
        let repeats = block.head.and_then(|head| Some((head, blocks[head as usize].repeats.as_ref()?)));
        let leaves = |next: u32| repeats.is_some_and(|(_, repeats)| !repeats.contains(next));
        // A loop ends at some time, whatever its first pass decides.
        let is_taken =
            |&next: &u32| is_warm(next) && (leaves(next) || decided.is_none_or(|choice| choice == next));
        let ways = block.successors.iter().filter(|next| is_taken(next) && !leaves(**next)).count();
        let mut forward = forward_edges(block, at).filter(is_taken).peekable();
        while let Some(next) = forward.next() {
            let share = match repeats {
                Some((head, repeats)) if leaves(next) => arrivals[head as usize].share / repeats.exits as f32,
                _ => arrivals[at].share.min(1.0) / ways as f32,
            };
            let arrival = &mut arrivals[next as usize];
            if arrival.share == 0.0 {
                arrival.held = self.walk.held.len();
                let is_last = forward.peek().is_none();
                arrival.registers = if is_last { std::mem::take(&mut registers) } else { registers.clone() };
            } else {
                for (old, &new) in arrival.registers.iter_mut().zip(&registers) {
                    *old = self.heap.join(*old, new);
                }
            }
            arrival.share += share.max(f32::MIN_POSITIVE);
        }
    }

    #[inline]
    fn step(&mut self, routine: &Routine<'p>, at: usize, registers: &mut [Value]) {
        let get = |register: Register| registers[register as usize];
        let values =
            |list| routine.body.operands(list).iter().map(|&register| get(register)).collect::<Vec<_>>();
        let (to, value) = match routine.body.ops[at] {
            Op::Move { to, from } => (to, get(from)),
            Op::Constant { to, value: Constant::Int(value) } => (to, Value::Int(value)),
            Op::Opaque { to } => (to, Value::Unknown),
            Op::NewArray { to, elements } => {
                let contents = self.heap.join_all(&values(elements));
                (to, self.container(contents))
            }
            Op::ArrayLoad { to, array } => (to, self.heap.element(get(array))),
            Op::ArrayStore { array, from } => return self.heap.add_element(get(array), get(from)),
            Op::Lock { object } => {
                self.reach(routine, at);
                return self.monitor(get(object)).into_iter().for_each(|monitor| self.walk.lock(monitor));
            }
            Op::Unlock { object } => {
                let is_innermost =
                    self.monitor(get(object)).is_some_and(|left| self.walk.held.last() == Some(&left));
                return self.walk.unlock_to(self.walk.held.len() - usize::from(is_innermost));
            }
            Op::If { .. }
            | Op::Goto { .. }
            | Op::Switch { .. }
            | Op::Return { .. }
            | Op::Throw
            | Op::Other => return,
            ref op => {
                self.reach(routine, at);
                match (op, self.link(routine, at)) {
                    (&Op::Constant { to, .. }, &Link::Value(value)) => (to, value),
                    (&Op::New { to, .. }, &Link::Type(class)) => (to, self.instantiate(class)),
                    (&Op::Cast { object, .. }, &Link::Type(class)) => {
                        (object, self.narrow(get(object), class))
                    }
                    (&Op::InstanceOf { to, object, .. }, &Link::Type(class)) => {
                        (to, self.instance_of(get(object), class))
                    }
                    (&Op::GetStatic { to, .. }, &Link::Static(Some(field))) => {
                        let value = self.read_static(field);
                        if self.may_be_unset(field) && !is_only_tested(routine, at, to) {
                            self.walk.note(Effect::Read(field));
                        }
                        (to, value)
                    }
                    (&Op::PutStatic { from, .. }, &Link::Static(Some(field))) => {
                        return self.write_static(field, get(from));
                    }
                    (&Op::GetField { to, object, .. }, &Link::Field(field)) => {
                        (to, self.heap.field(get(object), field))
                    }
                    (&Op::PutField { from, object, .. }, &Link::Field(field)) => {
                        return self.heap.set_field(get(object), field, get(from), self.walk.region);
                    }
                    (&Op::Invoke { to, arguments, .. }, Link::Call(call)) => {
                        let result = self.invoke(call, &values(arguments));
                        let Some(to) = to else { return };
                        (to, result)
                    }
                    (&Op::Lambda { to, ref lambda, captured }, Link::Call(call)) => {
                        (to, self.lambda(lambda, call.clone(), values(captured)))
                    }
                    (&Op::Dynamic { to: Some(to), recipe: Some(ref recipe), arguments, .. }, _) => {
                        (to, self.concatenate(**recipe, &values(arguments)).unwrap_or(Value::Unknown))
                    }
                    (&(Op::GetStatic { to, .. } | Op::Dynamic { to: Some(to), .. }), _) => {
                        (to, Value::Unknown)
                    }
                    _ => return,
                }
            }
        };
        registers[to as usize] = value;
    }

    fn reach(&mut self, routine: &Routine<'p>, op: usize) {
        if let Some(frame) = self.walk.stack.last_mut() {
            frame.offset = routine.body.offsets[op];
        }
    }
}

fn forward_edges(block: &Block, at: usize) -> impl Iterator<Item = u32> {
    block.successors.iter().copied().filter(move |&next| next as usize > at)
}

/// Code that compares a field with null or zero as soon as it has read it expects to find it unset.
fn is_only_tested(routine: &Routine<'_>, read: usize, value: Register) -> bool {
    let (mut copy, mut following) = (value, routine.body.ops[read + 1..].iter().take(4));
    let is_test = |op: &Op<'_>| match *op {
        Op::Move { to, from } if from == copy || from == value => {
            copy = to;
            None
        }
        Op::Constant { .. } => None,
        Op::If { left, right, comparison: Comparison::Equal | Comparison::NotEqual, .. } => {
            Some([Some(left), right].iter().flatten().any(|&tested| tested == copy || tested == value))
        }
        _ => Some(false),
    };
    following.find_map(is_test).unwrap_or(false)
}

/// Which of its block's successors a branch takes, if that is known.
fn decide(op: &Op<'_>, registers: &[Value]) -> Option<usize> {
    match *op {
        Op::If { comparison, left, right, .. } => {
            let right = right.map_or(Value::NULL, |right| registers[right as usize]);
            let order = match (registers[left as usize], right) {
                (Value::Int(left), Value::Int(right)) => left.cmp(&right),
                (Value::One(left), Value::One(right)) => left.cmp(&right),
                (Value::One(_), Value::NULL) | (Value::NULL, Value::One(_)) => std::cmp::Ordering::Greater,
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
        Op::Switch { value, ref cases, .. } => {
            let Value::Int(key) = registers[value as usize] else { return None };
            Some(cases.iter().position(|case| case.0 == key).unwrap_or(cases.len()))
        }
        _ => None,
    }
}
