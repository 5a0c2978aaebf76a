//! Finding the methods that a call can reach.

use std::rc::Rc;

use clinit_bytecode::{Dispatch, MemberRef, Text};

use super::{Interpreter, branch::RARE};
use crate::{
    Limit, Need,
    code::{Call, Target},
    limits,
    memory::{Choice, Closure, Nature, ObjectId, Value},
};

/// The likelihood of each of several targets. They are not rivals: a loop over a list calls them all.
pub(super) const EACH_OF_SEVERAL: f32 = 0.5;

impl<'p> Interpreter<'p> {
    pub(super) fn invoke(&mut self, call: &Rc<Call<'p>>, arguments: &[Value]) -> Value {
        if let (Dispatch::Static, Target::Method(method)) = (call.dispatch, call.resolved) {
            self.use_class(method.class);
        }
        let Some(&receiver) = arguments.first().filter(|_| !call.is_fixed) else {
            return self.call_target(call, call.resolved, arguments);
        };
        let Some(Choice { need, usual, any }) = self.heap.choice(receiver) else {
            return self.dispatch(call, receiver, arguments, false);
        };
        // A call on a null would throw, so one that is usually made on none is made only if the need is met.
        let has_usual = !matches!(usual, Value::Unset | Value::NULL);
        let result = if has_usual { self.dispatch(call, usual, arguments, false) } else { Value::Unset };
        let is_unusual = |object: &ObjectId| self.heap.objects(usual).all(|other| other != *object);
        let others = self.heap.objects(any).filter(is_unusual).collect();
        let others = self.heap.among(others, any.is_open());
        if others == Value::Unset {
            return if has_usual { result } else { Value::Unknown };
        }
        let is_stored = matches!(need, Need::Changed(_));
        let unusual = self.perhaps(RARE, need, |it| it.dispatch(call, others, arguments, is_stored));
        let unusual = self.heap.only_if(need, unusual);
        self.heap.join(result, unusual)
    }

    fn dispatch(
        &mut self,
        call: &Rc<Call<'p>>,
        receiver: Value,
        arguments: &[Value],
        is_stored: bool,
    ) -> Value {
        if let Value::One(object) = receiver {
            return match self.is_instance(object, call.class) {
                Some(false) => Value::Unknown,
                _ => self.call_on(call, &[object], receiver, arguments),
            };
        }
        let mut groups: Vec<(_, Vec<_>)> = Vec::new();
        for object in self.heap.objects(receiver) {
            // Only a model can do anything with an object that merely has a name.
            let is_unknown = matches!(self.heap[object].nature, Nature::Opaque) && call.model.is_none();
            if !is_unknown && self.is_instance(object, call.class) != Some(false) {
                let stands_apart = matches!(self.heap[object].nature, Nature::Lambda(_) | Nature::Proxy);
                let key = (self.target_on(call, object), stands_apart.then_some(object));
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
            results
                .push(self.perhaps(share, Need::Branch, |it| it.call_on(call, objects, receiver, arguments)));
        }
        if groups.is_empty() || (receiver.is_open() && self.walk.is_broad) {
            results.push(self.call_on_unknown(call, arguments));
        }
        if receiver.is_open() {
            self.try_each_receiver(call, arguments, is_stored);
            results.push(Value::Unknown);
        }
        self.heap.join_all(&results)
    }

    /// Calls the method of this name and descriptor on whatever `arguments[0]` may be.
    pub(super) fn invoke_virtual(
        &mut self,
        class: Text<'p>,
        [name, descriptor]: [&'p str; 2],
        arguments: &[Value],
    ) -> Value {
        let (name, descriptor) = (Text::new(name.as_bytes()), Text::new(descriptor.as_bytes()));
        let call = self.call_of(MemberRef { class, name, descriptor }, Dispatch::Virtual);
        self.invoke(&call, arguments)
    }

    fn target_on(&mut self, call: &Call<'p>, object: ObjectId) -> Target {
        match self.heap[object].nature.is_modelled() {
            true => call.resolved,
            false => self.types.method(self.heap[object].class, call.signature),
        }
    }

    /// All of `objects` have the same target, and `receiver` holds them.
    pub(super) fn call_on(
        &mut self,
        call: &Rc<Call<'p>>,
        objects: &[ObjectId],
        receiver: Value,
        arguments: &[Value],
    ) -> Value {
        let target = self.target_on(call, objects[0]);
        match &self.heap[objects[0]].nature {
            Nature::Lambda(closure) => {
                let is_default = matches!(target, Target::Method(method) if !self.program.method(method).access.is_abstract());
                if closure.name == call.named.name && !is_default {
                    let closure = closure.clone();
                    return self.nested(|it| it.call_closure(&closure, &arguments[1..]));
                }
            }
            Nature::Proxy => return self.nested(|it| it.call_proxy(objects[0])),
            _ => {}
        }
        self.call_target(call, target, &[&[receiver], &arguments[1..]].concat())
    }

    /// Follows a call that has no frame of its own, and so could go round without the stack growing.
    pub(super) fn nested(&mut self, follow: impl FnOnce(&mut Self) -> Value) -> Value {
        if self.walk.lambda_depth == limits::DEEPEST_LAMBDA
            || self.walk.recorder.steps > limits::PROGRAM_STEPS * 8
        {
            self.note_limit(Limit::Depth);
            return Value::Unknown;
        }
        self.walk.lambda_depth += 1;
        self.walk.recorder.steps += 1;
        let result = stacker::maybe_grow(64 << 10, 4 << 20, || follow(self));
        self.walk.lambda_depth -= 1;
        result
    }

    fn call_closure(&mut self, closure: &Closure<'p>, arguments: &[Value]) -> Value {
        let made = (closure.call.named.name == "<init>").then(|| self.instantiate(closure.call.class));
        let result = self.invoke(&closure.call, &[made.as_slice(), &closure.captured, arguments].concat());
        made.unwrap_or(result)
    }

    pub(super) fn call_target(&mut self, call: &Call<'p>, target: Target, arguments: &[Value]) -> Value {
        let model = if target == call.resolved { call.model } else { self.model_of(target, call.named.name) };
        let Some(model) = model else { return self.call_code(target, arguments) };
        let follow = |it: &mut Self| {
            it.apply(model, call, target, arguments).unwrap_or_else(|| it.call_code(target, arguments))
        };
        // Models can lead to each other for ever, as for a list that holds itself.
        let frame = Some(self.walk.recorder.stack.len());
        let outer = std::mem::replace(&mut self.walk.model_frame, frame);
        let result = if outer == frame { self.nested(follow) } else { follow(self) };
        self.walk.model_frame = outer;
        result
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
}
