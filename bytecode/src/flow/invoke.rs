//! Whether a call is worth following again.
//!
//! A method is followed once for each mix of argument classes, which is what decides where its own calls go. Short
//! methods are followed every time, since constructors and accessors carry the objects about.

use std::hash::{BuildHasher, Hash, Hasher};

use super::{
    Gap, Tracer,
    heap::{Nature, Value},
};
use crate::MethodIndex;

const SHORT_METHOD_OPS: usize = 48;
const MOST_VISITS: usize = 24;
/// R8 merges lambdas and classes into one method that switches on an argument or a field.
const MOST_VISITS_OF_A_SWITCH: usize = 128;
const DEEPEST_CALL: usize = 256;
/// The ops that an initializer's trace, or a whole program's, may run before it turns frugal.
const STEPS: u32 = 100_000;
const BROAD_STEPS: u32 = 2_000_000;

pub(super) struct Visits {
    /// The shape of the arguments each time, the likelihood then, and the result.
    shapes: Vec<(u64, f32, Value)>,
    is_running: bool,
    /// It, or something that it calls, has told one string constant from another.
    compares_strings: bool,
    /// What the last visit ran, for a likelihood of one.
    ops: f32,
}

impl Tracer<'_> {
    /// Follows a call of exactly this method.
    pub(super) fn enter(&mut self, method: MethodIndex, arguments: &[Value]) -> Value {
        let can_come_back = |tracer: &Self| arguments.iter().any(|&argument| tracer.heap.is_ours(argument));
        let is_in_scope =
            self.scope.follows_platform || !self.is_platform(method.class) || can_come_back(self);
        let is_too_far = self.is_unlikely() || self.walk.stack.len() >= DEEPEST_CALL;
        if !is_in_scope || is_too_far || !(self.scope.may_run)(method) {
            return self.pass_over(arguments);
        }
        let routine = self.routine(method);
        if routine.body.ops.is_empty() {
            return self.pass_over(arguments);
        }
        let is_exact =
            routine.has_switch || self.walk.visits.get(&method).is_some_and(|visits| visits.compares_strings);
        let shape = self.shape(arguments, is_exact);
        let most_visits = if is_exact { MOST_VISITS_OF_A_SWITCH } else { MOST_VISITS };
        if let Some(result) = self.recall(method, shape, routine.body.ops.len(), most_visits) {
            self.blur(arguments);
            return result;
        }

        let (likelihood, before) = (self.walk.likelihood, self.walk.trace.effort);
        let fresh = || Visits { shapes: Vec::new(), is_running: false, compares_strings: false, ops: 0.0 };
        let was_running =
            std::mem::replace(&mut self.walk.visits.entry(method).or_insert_with(fresh).is_running, true);
        let (outer_floor, comparisons) = (self.walk.floor, self.walk.string_comparisons);
        if self.walk.is_broad {
            // What the JDK does for a call is judged as in an initializer, given that the call is made.
            self.walk.floor = match self.is_platform(method.class) {
                true => outer_floor.or(Some(likelihood * self.scope.least_likelihood)),
                false => None,
            };
        }
        let result = self.run(method, arguments);
        self.walk.floor = outer_floor;
        let after = self.walk.trace.effort;
        let visits = self.walk.visits.entry(method).or_insert_with(fresh);
        visits.compares_strings |= self.walk.string_comparisons != comparisons;
        let ran = after.straight_ops + after.looped_ops - before.straight_ops - before.looped_ops;
        (visits.is_running, visits.ops) = (was_running, ran / likelihood.max(f32::MIN_POSITIVE));
        match visits.shapes.iter().position(|seen| seen.0 == shape) {
            Some(at) => visits.shapes[at] = (shape, likelihood.max(visits.shapes[at].1), result),
            None if visits.shapes.len() < most_visits => visits.shapes.push((shape, likelihood, result)),
            None => {}
        }
        result
    }

    pub(super) fn is_unlikely(&self) -> bool {
        let least = match self.walk.is_broad {
            true => self.walk.floor.unwrap_or(0.0).max(self.scope.least_likelihood_in_program),
            false => self.scope.least_likelihood,
        };
        self.walk.likelihood < least
    }

    /// The result of an earlier visit, if another would show nothing new or cost too much.
    fn recall(&mut self, method: MethodIndex, shape: u64, ops: usize, most_visits: usize) -> Option<Value> {
        let walk = &mut self.walk;
        let (visits, budget) = (walk.visits.get(&method)?, if walk.is_broad { BROAD_STEPS } else { STEPS });
        let same = visits.shapes.iter().find(|seen| seen.0 == shape);
        let is_news = same.map_or(visits.shapes.len() < most_visits, |seen| walk.likelihood > 2.0 * seen.1);
        // A constructor may be chained to by the one that it has called, for another object.
        let is_recursive =
            visits.is_running && walk.stack.iter().filter(|frame| frame.method == method).count() > 1;
        if walk.steps > budget {
            self.gaps.extend(walk.stack.first().filter(|_| is_news).map(|root| Gap::Budget(root.method)));
        } else if !is_recursive && (is_news || (ops <= SHORT_METHOD_OPS && walk.steps < budget / 4)) {
            return None;
        }
        walk.string_comparisons += u32::from(visits.compares_strings);
        let effort = &mut walk.trace.effort;
        *(if walk.is_in_loop { &mut effort.looped_ops } else { &mut effort.straight_ops }) +=
            visits.ops.min(STEPS as f32) * walk.likelihood;
        // The same objects stand for those that this call would make, but it need not take the same branches.
        Some(match same.map(|seen| seen.2) {
            Some(result @ (Value::One(_) | Value::Among { .. })) => self.heap.join(result, Value::NULL),
            _ => Value::Unknown,
        })
    }

    /// Stands in for a call whose code is not followed.
    pub(super) fn pass_over(&mut self, arguments: &[Value]) -> Value {
        self.walk.trace.effort.opaque_calls += self.walk.likelihood;
        self.blur(arguments);
        Value::Unknown
    }

    fn blur(&mut self, arguments: &[Value]) {
        if let Some(&Value::One(receiver)) = arguments.first() {
            self.heap[receiver].is_vague = true;
        }
    }

    /// If `is_exact`, every constant counts.
    pub(super) fn shape(&self, arguments: &[Value], is_exact: bool) -> u64 {
        let mut hasher = foldhash::fast::FixedState::default().build_hasher();
        self.walk.held.last().hash(&mut hasher);
        for &argument in arguments {
            // Flags, nulls and small kinds decide branches; other numbers are mostly data.
            matches!(argument, Value::Int(number) if is_exact || (0..=4).contains(&number))
                .then_some(argument)
                .hash(&mut hasher);
            for id in self.heap.objects(argument).take(4) {
                let object = &self.heap[id];
                (object.class, object.is_ours).hash(&mut hasher);
                is_exact.then(|| object.first_number()).hash(&mut hasher);
                match &object.nature {
                    Nature::String(_, Some(class)) | Nature::Class(class) | Nature::Member(class, ..) => {
                        class.hash(&mut hasher);
                    }
                    Nature::String(_, None) if is_exact => self.text_of(Value::One(id)).hash(&mut hasher),
                    Nature::Lambda(closure) => (closure.call.class, closure.call.signature).hash(&mut hasher),
                    _ => {}
                }
            }
        }
        hasher.finish()
    }
}
