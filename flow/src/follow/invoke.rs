//! Whether a call is worth following again.
//!
//! A method is followed once for each shape of its arguments, which is what decides where its own calls go. Short
//! methods are followed every time.

use clinit_bytecode::MethodIndex;

use super::{
    Interpreter, Purpose,
    visits::{Detail, Visit, shape},
};
use crate::{
    Gap, Limit, Runs,
    code::Routine,
    limits,
    memory::{Nature, Value},
};

/// In any run, a method is followed for this many mixes of constants, and then with them unknown.
const VISITS_WITH_CONSTANTS: usize = 8;

impl<'p> Interpreter<'p> {
    /// Follows a call of exactly this method.
    pub(super) fn enter(&mut self, method: MethodIndex, arguments: &[Value]) -> Value {
        let can_come_back = || arguments.iter().any(|&argument| self.heap.is_ours(argument));
        let is_in_scope = self.scope.follows_platform || !self.is_platform(method.class) || can_come_back();
        if !is_in_scope || self.is_unlikely() || self.is_giving_up() || !(self.scope.may_run)(method) {
            return self.pass_over(arguments);
        }
        if self.walk.recorder.stack.len() >= limits::DEEPEST_CALL {
            self.note_limit(Limit::Depth);
            return self.pass_over(arguments);
        }
        let routine = self.links.routine(self.program, method);
        if routine.body.ops.is_empty() {
            let is_native = self.program.method(method).access.is_native() && !self.is_platform(method.class);
            self.gaps.extend(is_native.then_some(Gap::Native(method)));
            return self.pass_over(arguments);
        }
        if let Some(result) = self.enter_by_class_id(method, arguments) {
            return result;
        }
        let visited = self.walk.visits.methods.get(&method);
        let is_running = visited.is_some_and(|visited| visited.running > 0);
        let tells_constants = routine.has_switch || visited.is_some_and(|visited| visited.compares_strings);
        if self.walk.is_of_any_run() {
            return self.enter_in_any_run(method, &routine, arguments, tells_constants);
        }
        let (detail, most) = match tells_constants {
            true => (Detail::Constants, limits::VISITS_OF_A_SWITCH),
            false => (Detail::Rough, limits::VISITS),
        };
        let shape = shape(&self.heap, self.walk.path.context(), arguments, detail);
        if self.is_worth_a_visit(method, &routine, shape, most)
            || (!is_running && self.sets_a_class_id(method))
        {
            return self.visit(method, &routine, arguments, shape, most);
        }
        arguments.first().into_iter().for_each(|&receiver| self.heap.blur(receiver));
        self.recall(method, shape)
    }

    /// Here a visit is left out only where one with the same or vaguer arguments has been made, or a gap says so.
    fn enter_in_any_run(
        &mut self,
        method: MethodIndex,
        routine: &Routine<'p>,
        arguments: &[Value],
        tells_constants: bool,
    ) -> Value {
        if self.walk.recorder.steps > limits::LAST_STEP_FACTOR * self.budget()
            && self.walk.recorder.stack.len() > limits::DEPTH_PAST_THE_LAST_STEP
        {
            self.note_over_budget();
            return self.pass_over(arguments);
        }
        if self.share_call(method, arguments) {
            return Value::Unknown;
        }
        let context = self.walk.path.context();
        let exact = shape(&self.heap, context, arguments, Detail::Full);
        let visited = self.walk.visits.methods.get(&method);
        let most = if tells_constants { limits::VISITS_OF_A_SWITCH } else { VISITS_WITH_CONSTANTS };
        let is_cheap = self.is_cheap(routine) && visited.is_none_or(|visited| visited.running == 0);
        let is_one_too_many = |visited: &super::visits::Visited| {
            visited.visits.len() >= most && visited.with_shape(exact).is_none()
        };
        if is_cheap {
            return self.visit(method, routine, arguments, exact, most);
        }
        let (arguments, shape) = match visited.is_some_and(is_one_too_many) {
            _ if visited.is_some_and(|visited| visited.running >= limits::RECURSIONS) => {
                (vec![Value::Unknown; arguments.len()], context)
            }
            true => {
                let vaguer: Vec<_> =
                    arguments.iter().map(|&argument| self.without_constants(argument)).collect();
                let shape = shape(&self.heap, context, &vaguer, Detail::Full);
                (vaguer, shape)
            }
            false => (arguments.to_vec(), exact),
        };
        if self.is_worth_a_visit(method, routine, shape, limits::ALL_VISITS) {
            return self.visit(method, routine, &arguments, shape, limits::ALL_VISITS);
        }
        if self.walk.visits.methods[&method].with_shape(shape).is_none() && !self.is_over_budget() {
            self.note_limit(Limit::Visits);
        }
        arguments.first().into_iter().for_each(|&receiver| self.heap.blur(receiver));
        self.recall(method, shape)
    }

    /// A string that names a class is kept, since reflection needs it.
    fn without_constants(&mut self, value: Value) -> Value {
        let is_text = |object| matches!(self.heap[object].nature, Nature::String(_, None));
        if matches!(self.heap.usual(value), Value::Int(_)) && !self.heap.is_known(value)
            || self.heap.objects(value).any(is_text) && !self.heap.is_ours(value)
        {
            return Value::Unknown;
        }
        self.heap.blur(value);
        value
    }

    fn visit(
        &mut self,
        method: MethodIndex,
        routine: &Routine<'p>,
        arguments: &[Value],
        shape: u64,
        most: usize,
    ) -> Value {
        let (likelihood, before) = (self.walk.path.likelihood, self.walk.recorder.effort);
        let (outer_floor, comparisons) = (self.walk.floor, self.walk.visits.string_comparisons);
        let is_of_any_run = self.walk.is_of_any_run();
        let visited = self.walk.visits.methods.entry(method).or_default();
        visited.running += 1;
        if is_of_any_run {
            visited.remember(Visit { shape, likelihood, outcome: None }, most);
        }
        if self.walk.is_broad {
            // What the JDK does for a call is judged as in an initializer, given that the call is made.
            self.walk.floor = match self.is_platform(method.class) {
                true => outer_floor.or(Some(likelihood * self.scope.least_likelihood)),
                false => None,
            };
        }
        let result = self.run(method, routine, arguments);
        self.walk.floor = outer_floor;
        let (after, visits) = (self.walk.recorder.effort, &mut self.walk.visits);
        let visited = visits.methods.entry(method).or_default();
        visited.compares_strings |= visits.string_comparisons != comparisons;
        let ran = after.straight_ops + after.looped_ops - before.straight_ops - before.looped_ops;
        (visited.running, visited.ops) = (visited.running - 1, ran / likelihood.max(f32::MIN_POSITIVE));
        visited.remember(
            Visit { shape, likelihood, outcome: Some((result, self.walk.path.held.clone())) },
            most,
        );
        result
    }

    pub(super) fn is_unlikely(&self) -> bool {
        let least = match self.walk.is_broad {
            _ if self.walk.is_of_any_run() => return false,
            true => self.walk.floor.unwrap_or(0.0).max(self.scope.least_likelihood_in_program),
            false => self.scope.least_likelihood,
        };
        self.walk.path.likelihood < least
    }

    /// The ops that the trace may run before it follows each further method only once.
    pub(super) fn budget(&self) -> u32 {
        let share = || {
            let each = limits::STEPS_OF_ALL_INITIALIZERS / self.index().initializers().max(1);
            each.clamp(limits::FEWEST_STEPS, limits::STEPS)
        };
        match (self.walk.runs, self.walk.purpose) {
            (None, _) if self.walk.is_broad => limits::PROGRAM_STEPS,
            (Some(Runs::Usual), Purpose::Entry) => limits::STEPS / 4,
            (None | Some(Runs::Usual), _) => limits::STEPS,
            (Some(Runs::Any), Purpose::Initializer) => share(),
            (Some(Runs::Any), Purpose::SharedCall) => limits::STEPS.min(4 * share()),
            (Some(Runs::Any), Purpose::Entry) => limits::FEWEST_STEPS.max(share() / 4),
            (Some(Runs::Any), Purpose::Measure) => limits::STEPS_OF_A_SHARED_CALL / limits::LAST_STEP_FACTOR,
        }
    }

    fn is_over_budget(&self) -> bool {
        self.walk.recorder.steps > self.budget()
    }

    fn is_cheap(&self, routine: &Routine<'_>) -> bool {
        routine.body.ops.len() <= limits::SHORT_METHOD_OPS && self.walk.recorder.steps < self.budget() / 4
    }

    fn note_over_budget(&mut self) {
        self.gaps.extend(self.walk.recorder.stack.first().map(|root| Gap::Budget(root.method)));
    }

    fn is_worth_a_visit(
        &mut self,
        method: MethodIndex,
        routine: &Routine<'_>,
        shape: u64,
        most: usize,
    ) -> bool {
        /// How much likelier a call must be than one like it. Any run has far more unlikely ways to the same code.
        const LIKELIER: [f32; 2] = [2.0, 16.0];
        let (walk, is_of_any_run) = (&self.walk, self.walk.is_of_any_run());
        let Some(visited) = walk.visits.methods.get(&method) else { return true };
        let is_likelier =
            |seen: &Visit| walk.path.likelihood > LIKELIER[usize::from(is_of_any_run)] * seen.likelihood;
        let is_news = visited.with_shape(shape).map_or(visited.visits.len() < most, is_likelier);
        if self.is_over_budget() {
            is_news.then(|| self.note_over_budget());
            return false;
        }
        // A constructor may be chained to by the one that it has called, for another object.
        if is_of_any_run { is_news } else { visited.running < 2 && (is_news || self.is_cheap(routine)) }
    }

    /// What an earlier visit gave.
    fn recall(&mut self, method: MethodIndex, shape: u64) -> Value {
        let walk = &mut self.walk;
        let visited = &walk.visits.methods[&method];
        walk.recorder.charge(visited.ops.min(limits::STEPS as f32), &walk.path);
        let outcome = visited.with_shape(shape).and_then(|visit| visit.outcome.clone());
        walk.visits.string_comparisons += u32::from(visited.compares_strings);
        let Some((result, held)) = outcome else { return Value::Unknown };
        walk.path.held = held;
        // The same objects stand for those that this call would make, but it need not take the same branches.
        match result {
            Value::One(_) | Value::Among { .. } => self.heap.join(result, Value::NULL),
            Value::Depends { .. } => result,
            _ => Value::Unknown,
        }
    }

    /// Stands in for a call whose code is not followed.
    pub(super) fn pass_over(&mut self, arguments: &[Value]) -> Value {
        self.walk.recorder.effort.opaque_calls += self.walk.path.likelihood;
        arguments.first().into_iter().for_each(|&receiver| self.heap.blur(receiver));
        Value::Unknown
    }
}
