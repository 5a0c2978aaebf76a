//! Finding the methods that a call can reach.

use std::rc::Rc;

use super::{
    Frame, Gap, Tracer,
    heap::{Closure, Nature, ObjectId, Value},
    routine::Call,
    types::{OBJECT, Target},
};
use crate::{Dispatch, MemberRef, Text};

/// The likelihood of each of several targets. They are not rivals: a loop over a list calls them all.
const EACH_OF_SEVERAL: f32 = 0.5;
/// The likelihood of a target that is only known to have been instantiated somewhere.
const GUESSED: f32 = 0.25;
/// A lambda can be a reference to its own interface's method.
const DEEPEST_LAMBDA: usize = 16;

/// A call on an unknown object, which must also go to the classes that are instantiated after it.
pub(super) struct OpenCall<'p> {
    call: Rc<Call<'p>>,
    arguments: usize,
    stack: Vec<Frame>,
    likelihood: f32,
    /// How many of the instances it has gone to.
    served: usize,
}

impl<'p> Tracer<'p> {
    pub(super) fn invoke(&mut self, call: &Rc<Call<'p>>, arguments: &[Value]) -> Value {
        if let (Dispatch::Static, Target::Method(method)) = (call.dispatch, call.resolved) {
            self.use_class(method.class);
        }
        let Some(&receiver) = arguments.first().filter(|_| !call.is_fixed) else {
            return self.call_target(call, call.resolved, arguments);
        };
        if let Value::One(object) = receiver {
            return match self.is_instance(object, call.class) {
                Some(false) => Value::Unknown,
                _ => self.call_on(call, &[object], receiver, arguments),
            };
        }

        let mut groups: Vec<(_, Vec<_>)> = Vec::new();
        for object in self.heap.objects(receiver) {
            if self.is_instance(object, call.class) != Some(false) {
                let lambda = matches!(self.heap[object].nature, Nature::Lambda(_)).then_some(object);
                let key = (self.target_on(call, object), lambda);
                match groups.iter_mut().find(|group| group.0 == key) {
                    Some(group) => group.1.push(object),
                    None => groups.push((key, vec![object])),
                }
            }
        }
        let (share, mut results) = (if groups.len() > 1 { EACH_OF_SEVERAL } else { 1.0 }, Vec::new());
        for (_, objects) in &groups {
            let receiver = match objects[..] {
                [only] if groups.len() == 1 && !receiver.is_open() => Value::One(only),
                _ => self.heap.among(objects.clone(), receiver.is_open()),
            };
            results.push(self.perhaps(share, |tracer| tracer.call_on(call, objects, receiver, arguments)));
        }
        if groups.is_empty() || (receiver.is_open() && self.walk.is_broad) {
            results.push(self.call_on_unknown(call, arguments));
        }
        results.extend(receiver.is_open().then_some(Value::Unknown));
        self.heap.join_all(&results)
    }

    /// Calls the method of this name and descriptor on whatever `arguments[0]` may be.
    pub(super) fn invoke_virtual(
        &mut self,
        class: Text<'p>,
        method: (Text<'p>, Text<'p>),
        arguments: &[Value],
    ) -> Value {
        let call = self.call_of(MemberRef { class, name: method.0, descriptor: method.1 }, Dispatch::Virtual);
        self.invoke(&call, arguments)
    }

    fn target_on(&mut self, call: &Call<'p>, object: ObjectId) -> Target {
        match self.heap[object].nature {
            Nature::Container | Nature::Services(_) | Nature::Member(..) => call.resolved,
            _ => self.types.method(self.heap[object].class, call.signature),
        }
    }

    /// All of `objects` have the same target, and `receiver` holds them.
    fn call_on(
        &mut self,
        call: &Rc<Call<'p>>,
        objects: &[ObjectId],
        receiver: Value,
        arguments: &[Value],
    ) -> Value {
        let target = self.target_on(call, objects[0]);
        if let Nature::Lambda(closure) = &self.heap[objects[0]].nature {
            let is_default =
                matches!(target, Target::Method(method) if !self.program.method(method).access.is_abstract());
            if closure.name == call.named.name && !is_default {
                return self.call_closure(&closure.clone(), &arguments[1..]);
            }
        }
        self.call_target(call, target, &[&[receiver], &arguments[1..]].concat())
    }

    fn call_closure(&mut self, closure: &Closure<'p>, arguments: &[Value]) -> Value {
        if self.walk.lambda_depth == DEEPEST_LAMBDA {
            return Value::Unknown;
        }
        self.walk.lambda_depth += 1;
        let made = (closure.call.named.name == "<init>").then(|| self.instantiate(closure.call.class));
        let result = self.invoke(&closure.call, &[made.as_slice(), &closure.captured, arguments].concat());
        self.walk.lambda_depth -= 1;
        made.unwrap_or(result)
    }

    fn call_target(&mut self, call: &Call<'p>, target: Target, arguments: &[Value]) -> Value {
        let model = if target == call.resolved { call.model } else { self.model_of(target, call.named.name) };
        if let Some(result) = model.and_then(|model| self.apply(model, call, target, arguments)) {
            return result;
        }
        self.call_code(target, arguments)
    }

    pub(super) fn call_code(&mut self, target: Target, arguments: &[Value]) -> Value {
        match target {
            Target::Method(method) => self.enter(method, arguments),
            Target::Missing(class) => {
                self.note_if_missing(class);
                self.pass_over(arguments)
            }
        }
    }

    fn call_on_unknown(&mut self, call: &Rc<Call<'p>>, arguments: &[Value]) -> Value {
        let arguments = [&[Value::Unknown], &arguments[1..]].concat();
        let is_everywhere = match call.resolved {
            Target::Method(method) => self.program.class(method.class).name() == OBJECT,
            // An APK has no `Object`.
            Target::Missing(_) => {
                ["equals", "hashCode", "toString"].iter().any(|&name| call.named.name == name)
            }
        };
        if self.walk.is_broad && call.model.is_none() && !is_everywhere {
            if self.walk.open_signatures.insert((call.class, call.signature)) {
                let (stack, likelihood) = (self.walk.stack.clone(), self.walk.likelihood);
                let served = self.serve(call, &arguments, 0);
                let open =
                    OpenCall { call: call.clone(), arguments: arguments.len(), stack, likelihood, served };
                self.walk.open_calls.push(open);
            }
            return Value::Unknown;
        }
        if call.model.is_some() {
            return self.call_target(call, call.resolved, &arguments);
        }
        if self.types.is_ours(call.class) {
            self.note_gap(Gap::UnknownReceiver);
        }
        // Most methods that have code are never overridden, and most interfaces of a program have one class in use.
        match (call.resolved, self.instances.get(&call.class).map(Vec::as_slice)) {
            (Target::Method(method), _)
                if !self.program.method(method).access.is_abstract() && !is_everywhere =>
            {
                self.perhaps(EACH_OF_SEVERAL, |tracer| tracer.enter(method, &arguments));
            }
            (_, Some(&[only])) if self.types.is_ours(call.class) => {
                self.perhaps(GUESSED, |tracer| tracer.call_on(call, &[only], Value::One(only), &arguments));
            }
            _ => _ = self.pass_over(&arguments),
        }
        Value::Unknown
    }

    /// Makes the call on each instance of its class from number `served` on, and says how many there are.
    fn serve(&mut self, call: &Rc<Call<'p>>, arguments: &[Value], mut served: usize) -> usize {
        while let Some(&object) = self.instances.get(&call.class).and_then(|instances| instances.get(served))
        {
            // Which of the JDK's many lists, streams or functions it is, nobody can tell.
            if self.heap[object].is_ours || self.instances[&call.class].len() <= 2 {
                self.perhaps(GUESSED, |tracer| {
                    tracer.call_on(call, &[object], Value::One(object), arguments)
                });
            }
            served += 1;
        }
        served
    }

    pub(super) fn finish_open_calls(&mut self) {
        let (mut at, mut settled) = (0, 0);
        while settled < self.walk.open_calls.len() {
            at %= self.walk.open_calls.len();
            let open = &self.walk.open_calls[at];
            settled += 1;
            if open.served < self.instances.get(&open.call.class).map_or(0, Vec::len) {
                let (call, arguments, served) =
                    (open.call.clone(), vec![Value::Unknown; open.arguments], open.served);
                (self.walk.stack, self.walk.likelihood) = (open.stack.clone(), open.likelihood);
                self.walk.open_calls[at].served = self.serve(&call, &arguments, served);
                settled = 0;
            }
            at += 1;
        }
    }
}
