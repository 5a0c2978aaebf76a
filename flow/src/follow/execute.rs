//! One pass over one method.

use clinit_bytecode::{Constant, MethodIndex, Op, Register};

use super::{
    Interpreter,
    branch::{Arrival, Pass},
};
use crate::{
    Frame, Hold, Limit, List, LockKind,
    code::{Link, Routine},
    condition::ALL,
    memory::Value,
};

impl<'p> Interpreter<'p> {
    /// Follows a method, and gives what it may return.
    pub(super) fn run(&mut self, method: MethodIndex, routine: &Routine<'p>, arguments: &[Value]) -> Value {
        self.walk.recorder.stack.push(Frame { method, offset: 0 });
        let takes_every_path = self.takes_every_path();
        let (blocks, is_cut) =
            if takes_every_path { routine.all_blocks() } else { (routine.usual_blocks(), false) };
        is_cut.then(|| self.note_limit(Limit::Method));
        let mut result = Value::Unset;
        if blocks.first().is_some_and(|entry| takes_every_path || !entry.is_cold) {
            let mut registers = vec![Value::Unset; routine.body.registers as usize];
            for (position, &register) in routine.body.parameters.iter().enumerate() {
                registers[register as usize] = arguments.get(position).copied().unwrap_or(Value::Unknown);
            }
            let own_lock = self.lock_of_method(method, routine, arguments);
            own_lock.into_iter().for_each(|hold| self.acquire(hold));
            let pass =
                Pass { routine, blocks, takes_every_path, arrivals: vec![Arrival::default(); blocks.len()] };
            result = stacker::maybe_grow(64 << 10, 4 << 20, || self.run_blocks(pass, registers));
            own_lock.into_iter().for_each(|hold| self.release(hold));
        }
        std::mem::take(&mut self.heap.own.has_overflowed).then(|| self.note_limit(Limit::Objects));
        self.walk.recorder.stack.pop();
        match self.heap.choice(result) {
            Some(choice) if choice.usual == Value::Unset => choice.any,
            _ if result == Value::Unset => Value::Unknown,
            _ => result,
        }
    }

    fn run_blocks(&mut self, mut pass: Pass<'_, 'p>, registers: Vec<Value>) -> Value {
        let (outer, routine) = (self.walk.path.clone(), pass.routine);
        pass.arrivals[0] =
            Arrival { registers, share: 1.0, held: outer.held.clone(), guard: outer.guard.clone() };
        let (mut result, mut held_at_the_end) = (Value::Unset, None::<List<Hold>>);
        for (at, block) in pass.blocks.iter().enumerate() {
            let arrival = &mut pass.arrivals[at];
            if arrival.share == 0.0 || self.is_giving_up() {
                continue;
            }
            let (share, mut registers) = (arrival.share.min(1.0), std::mem::take(&mut arrival.registers));
            for &register in block.repeats.iter().flat_map(|repeats| &repeats.changes) {
                registers[register as usize] = self.heap.join(registers[register as usize], Value::Unknown);
            }
            let path = &mut self.walk.path;
            path.likelihood = outer.likelihood * share;
            path.is_in_loop = outer.is_in_loop || block.head.is_some();
            path.region =
                if share > ALL && block.head.is_none() { outer.region } else { self.heap.fresh_region() };
            (path.held, path.guard) =
                (arrival.held.clone(), arrival.guard.rejoined(share, outer.guard.len()));
            self.walk.recorder.steps = self.walk.recorder.steps.saturating_add(block.ops.len() as u32);
            self.walk.recorder.charge(block.ops.len() as f32, path);

            self.throw_to_handlers(&mut pass, at, &registers);
            for op in block.ops.clone() {
                self.step(routine, op, &mut registers);
            }
            self.throw_to_handlers(&mut pass, at, &registers);
            if let Op::Return { from } = routine.body.ops[block.ops.end - 1] {
                let value = from.map_or(Value::Unset, |from| registers[from as usize]);
                let value = self.as_beside(value, &self.walk.path.guard.clone(), &outer.guard);
                result = self.heap.join(result, value);
                let held = &self.walk.path.held;
                if held_at_the_end.as_ref().is_none_or(|earlier| held.len() < earlier.len()) {
                    held_at_the_end = Some(held.clone());
                }
            }
            self.branch(&mut pass, at, registers);
        }
        self.walk.path = outer;
        held_at_the_end.into_iter().for_each(|held| self.walk.path.held = held);
        result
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
            Op::ArrayStore { array, from } => return self.add_element(get(array), get(from)),
            Op::Lock { object } => {
                self.reach(routine, at);
                return self
                    .hold_on(get(object), LockKind::Monitor)
                    .into_iter()
                    .for_each(|hold| self.acquire(hold));
            }
            Op::Unlock { object } => {
                return self
                    .hold_on(get(object), LockKind::Monitor)
                    .into_iter()
                    .for_each(|hold| self.release(hold));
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
                    (&Op::Constant { to, .. } | &Op::GetStatic { to, .. }, &Link::Value(value)) => {
                        (to, value)
                    }
                    (&Op::New { to, .. }, &Link::Type(class)) => (to, self.instantiate(class)),
                    (&Op::Cast { object, .. }, &Link::Type(class)) => {
                        (object, self.narrow(get(object), class))
                    }
                    (&Op::InstanceOf { to, object, .. }, &Link::Type(class)) => {
                        (to, self.instance_of(get(object), class))
                    }
                    (&Op::GetStatic { to, field: named }, &Link::Static(Some(field))) => {
                        let value = self.read_static(field);
                        self.note_if_early(field, || routine.use_of(at, to));
                        (to, self.as_a_claim(field, value, || routine.writes(named)))
                    }
                    (&Op::GetStatic { to, field }, _) => (to, self.missing_static(field)),
                    (&Op::PutStatic { from, .. }, &Link::Static(Some(field))) => {
                        return self.write_static(field, get(from));
                    }
                    (&Op::GetField { to, object, field: named }, &Link::Field(field)) => {
                        (to, self.read_field(get(object), named, field))
                    }
                    (&Op::PutField { from, object, .. }, &Link::Field(field)) => {
                        let value = self.as_stored(get(from));
                        return self.heap.set_field(get(object), field, value, self.walk.path.region);
                    }
                    (&Op::GetField { to, object, .. }, &Link::ClassId(field)) => {
                        (to, self.class_id_of(get(object), field).map_or(Value::Unknown, Value::Int))
                    }
                    (&Op::PutField { from, object, .. }, &Link::ClassId(field)) => {
                        return self.set_class_id(get(object), field, get(from));
                    }
                    (&Op::GetField { to, object, .. }, &Link::Final(signature, field)) => {
                        (to, self.read_final(get(object), field, signature))
                    }
                    (&Op::PutField { from, object, .. }, &Link::Final(signature, field)) => {
                        self.note_final(get(object), field, get(from));
                        return self.heap.set_field(
                            get(object),
                            signature,
                            [get(from); 2],
                            self.walk.path.region,
                        );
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
                        (to, self.concatenate(**recipe, &values(arguments)))
                    }
                    (&Op::Dynamic { to: Some(to), .. }, _) => (to, Value::Unknown),
                    _ => return,
                }
            }
        };
        registers[to as usize] = value;
    }

    pub(super) fn reach(&mut self, routine: &Routine<'p>, op: usize) {
        if let Some(frame) = self.walk.recorder.stack.last_mut() {
            frame.offset = routine.body.offsets[op];
        }
    }
}
