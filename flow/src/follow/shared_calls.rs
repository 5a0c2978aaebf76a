//! Methods that are too costly to follow again for each of their many callers, as a logger's factory is.
//!
//! In any run, such a call that is handed nothing of the program's is only noted. What the method may do with unknown
//! arguments is worked out once, and put in its place when the trace is read.

use std::{collections::BTreeSet, rc::Rc};

use clinit_bytecode::MethodIndex;
use foldhash::{HashMap, HashSet};

use super::{Interpreter, Walk, walk::Purpose};
use crate::{Effect, Event, Runs, limits, memory::Value};

#[derive(Default)]
pub(super) struct SharedCalls {
    is_shared: HashMap<MethodIndex, bool>,
    events: HashMap<MethodIndex, Rc<[Event]>>,
}

impl Interpreter<'_> {
    /// Notes the call and says so, if it is one that is shared.
    pub(super) fn share_call(&mut self, method: MethodIndex, arguments: &[Value]) -> bool {
        let is_shared = matches!(self.walk.purpose, Purpose::Initializer | Purpose::Entry)
            && !self.walk.recorder.stack.is_empty()
            && self.program.method(method).access.is_static()
            && self.walk.initializing != Some(method.class)
            && !arguments.iter().any(|&argument| self.heap.is_ours(argument))
            && self.is_costly_and_common(method);
        if is_shared {
            self.note(Effect::Call(method));
            self.walk.has_used_a_class = true;
        }
        is_shared
    }

    fn is_costly_and_common(&mut self, method: MethodIndex) -> bool {
        if let Some(&known) = self.shared_calls.is_shared.get(&method) {
            return known;
        }
        let mut steps = 0;
        if self.index().calling(self.program, method).len() >= limits::CALLERS_OF_A_SHARED_CALL {
            let gaps = std::mem::take(&mut self.gaps);
            self.follow_alone(Walk::alone(Runs::Any, Purpose::Measure), |it| {
                it.call_from_outside(method.class, &[method]);
                steps = it.walk.recorder.steps;
            });
            self.gaps = gaps;
        }
        *self.shared_calls.is_shared.entry(method).or_insert(steps >= limits::STEPS_OF_A_SHARED_CALL)
    }

    /// The events with those of each shared call in its place.
    pub fn with_shared_calls(&mut self, events: Rc<[Event]>) -> Rc<[Event]> {
        if !events.iter().any(|event| matches!(event.effect, Effect::Call(_))) {
            return events;
        }
        let (mut all, mut seen) = (Vec::new(), HashSet::default());
        for event in events.iter() {
            let Effect::Call(method) = event.effect else {
                all.push(event.clone());
                continue;
            };
            for inner in self.events_of(method).iter() {
                let conditions = event.guard.unusual() + inner.guard.unusual();
                let locks: BTreeSet<_> = event.held.iter().chain(inner.held.iter()).copied().collect();
                let has_a_claim = event.guard.claim_count() + inner.guard.claim_count() > 0;
                if seen.insert((inner.effect, locks, has_a_claim, conditions.min(2))) {
                    all.push(inner.within(event));
                }
            }
        }
        all.into()
    }

    fn events_of(&mut self, method: MethodIndex) -> Rc<[Event]> {
        if let Some(known) = self.shared_calls.events.get(&method) {
            return known.clone();
        }
        let walk = Walk::alone(Runs::Any, Purpose::SharedCall);
        let events = self.follow_alone(walk, |it| it.call_from_outside(method.class, &[method]));
        self.shared_calls.events.entry(method).or_insert(events).clone()
    }
}
