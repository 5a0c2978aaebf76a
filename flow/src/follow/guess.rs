//! Calls on objects whose class is not known.

use std::rc::Rc;

use clinit_bytecode::Op;
use foldhash::{HashMap, HashSet};

use super::{Interpreter, branch::RARE, dispatch::EACH_OF_SEVERAL, models::is_function_type};
use crate::{
    Effect, Frame, Gap, Limit, Need,
    code::{Call, OBJECT, Signature, Target, TypeId},
    limits,
    memory::{Closure, Kind, Nature, Object, ObjectId, Value},
};

/// The likelihood of a target that is only known to exist.
pub(super) const GUESSED: f32 = 0.25;

/// Objects of which nothing but the class is known.
#[derive(Default)]
pub(super) struct StandIns {
    /// In a startup, for each type: one of every class and lambda under it that has been made.
    made: HashMap<TypeId, Vec<ObjectId>>,
    kinds_made: HashSet<Kind>,
    /// Otherwise, for each call: one for every method of the inputs that it can reach.
    receivers: HashMap<(TypeId, Signature), Rc<[ObjectId]>>,
}

/// Those of one trace.
#[derive(Default)]
pub(super) struct Guesses<'p> {
    tried: HashSet<(TypeId, Signature, u64)>,
    depth: usize,
    /// The ops that were run on their account.
    steps: u32,
    open_calls: Vec<OpenCall<'p>>,
}

/// In a whole program's trace, a call that must also go to the classes that are instantiated after it.
struct OpenCall<'p> {
    call: Rc<Call<'p>>,
    arguments: usize,
    stack: Vec<Frame>,
    likelihood: f32,
    /// How many of the instances it has gone to.
    served: usize,
}

impl<'p> Interpreter<'p> {
    /// Keeps a stand-in for the first object of each class, class id and lambda that a startup makes.
    pub(super) fn enlist(&mut self, object: ObjectId) {
        let made = &self.heap[object];
        if self.walk.runs.is_some() || !self.stand_ins.kinds_made.insert(made.kind()) {
            return;
        }
        let class = made.class;
        let stand_in = Object {
            is_vague: true,
            class_ids: made.class_ids.clone(),
            ..Object::new(class, made.nature.clone(), 0, made.is_ours)
        };
        let stand_in = self.heap.allocate(stand_in);
        for &ancestor in &self.types.ancestry(class).types {
            self.stand_ins.made.entry(ancestor).or_default().push(stand_in);
        }
    }

    /// The stand-ins of a type so far.
    pub(super) fn made(&self, class: TypeId) -> &[ObjectId] {
        self.stand_ins.made.get(&class).map_or(&[], Vec::as_slice)
    }

    pub(super) fn call_on_unknown(&mut self, call: &Rc<Call<'p>>, arguments: &[Value]) -> Value {
        let arguments = [&[Value::Unknown], &arguments[1..]].concat();
        if call.model.is_some() {
            return self.call_target(call, call.resolved, &arguments);
        }
        let is_everywhere = self.is_method_of_object(call);
        if self.walk.is_broad && !is_everywhere {
            self.open_call(call, &arguments);
            return Value::Unknown;
        }
        let is_ours = self.types.is_ours(call.class);
        if is_ours {
            self.note_gap(Gap::UnknownReceiver);
        }
        if !self.walk.path.held.is_empty() && (is_ours || is_function_type(call.named.class)) {
            self.note(Effect::Callback);
        }
        // Most methods that have code are never overridden, and most interfaces of a program have one class in use.
        match call.resolved {
            Target::Method(method) if !self.program.method(method).access.is_abstract() && !is_everywhere => {
                self.perhaps(EACH_OF_SEVERAL, Need::Branch, |it| it.enter(method, &arguments));
            }
            _ => match is_ours.then(|| self.only_receiver(call)).flatten() {
                Some(only) => {
                    self.perhaps(GUESSED, Need::Branch, |it| {
                        it.call_on(call, &[only], Value::One(only), &arguments)
                    });
                }
                None => _ = self.pass_over(&arguments),
            },
        }
        Value::Unknown
    }

    fn is_method_of_object(&self, call: &Call<'p>) -> bool {
        match call.resolved {
            Target::Method(method) => self.program.class(method.class).name() == OBJECT,
            // An APK has no `Object`.
            Target::Missing(_) => {
                ["equals", "hashCode", "toString"].iter().any(|&name| call.named.name == name)
            }
        }
    }

    fn only_receiver(&mut self, call: &Call<'p>) -> Option<ObjectId> {
        let only = |all: &[ObjectId]| if let [only] = *all { Some(only) } else { None };
        match self.walk.runs {
            None => only(self.made(call.class)),
            Some(_) => only(&self.receivers(call)),
        }
    }

    /// Makes the call on each class and lambda of the inputs that it could reach. An object of one of the JDK's types
    /// is taken to be the JDK's, unless it is a function that other code has stored.
    pub(super) fn try_each_receiver(&mut self, call: &Rc<Call<'p>>, arguments: &[Value], is_stored: bool) {
        let may_be_ours = self.types.is_ours(call.class) || (is_stored && is_function_type(call.named.class));
        if !self.walk.is_of_any_run() || !may_be_ours {
            return;
        }
        let (receivers, key) = (self.receivers(call), (call.class, call.signature, self.walk.path.context()));
        let most_steps = self.budget() / 2;
        let guesses = &mut self.walk.guesses;
        if receivers.is_empty() || guesses.tried.contains(&key) {
            return;
        }
        if receivers.len() > limits::GUESSES
            || guesses.depth == limits::DEEPEST_GUESS
            || guesses.steps > most_steps
        {
            return self.note_limit(Limit::Receivers);
        }
        guesses.tried.insert(key);
        guesses.depth += 1;
        let (spent, steps) = (guesses.steps, self.walk.recorder.steps);
        for &object in receivers.iter() {
            let class = if let Nature::Lambda(closure) = &self.heap[object].nature {
                closure.call.class
            } else {
                self.heap[object].class
            };
            let need = self.types.class(class).map_or(Need::Branch, Need::Receiver);
            self.perhaps(RARE, need, |it| it.call_on(call, &[object], Value::One(object), arguments));
        }
        let guesses = &mut self.walk.guesses;
        (guesses.depth, guesses.steps) = (guesses.depth - 1, spent + (self.walk.recorder.steps - steps));
    }

    fn receivers(&mut self, call: &Call<'p>) -> Rc<[ObjectId]> {
        if let Some(known) = self.stand_ins.receivers.get(&(call.class, call.signature)) {
            return known.clone();
        }
        let program = self.program;
        let mut classes = self.index().subtypes(program, call.named.class);
        classes.extend(self.types.class(call.class));
        let (mut found, mut seen) = (Vec::new(), HashSet::default());
        for &class in classes.iter().filter(|&&class| !program.class(class).access().is_abstract()) {
            let class = self.types.of(class);
            if let Target::Method(method) = self.types.method(class, call.signature)
                && !self.is_platform(method.class)
                && !program.method(method).access.is_abstract()
            {
                found.push((method, Object::new(class, Nature::Plain, 0, true)));
            }
        }
        // Of the classes that share a method, the one that declares it stands for all.
        found.sort_by_key(|(method, object)| self.types.class(object.class) != Some(method.class));
        let interfaces =
            classes.iter().map(|&class| program.class(class)).filter(|class| class.access().is_interface());
        let interfaces: HashSet<_> = interfaces.map(|class| class.name()).chain([call.named.class]).collect();
        let makers = interfaces.iter().flat_map(|&interface| self.index().making_lambdas(interface));
        for maker in makers.collect::<std::collections::BTreeSet<_>>() {
            let body = program.body(maker);
            for op in &body.ops {
                let Op::Lambda { lambda, captured, .. } = op else { continue };
                let target = self.call_of(lambda.target, lambda.dispatch);
                if let Target::Method(method) = target.resolved
                    && interfaces.contains(&lambda.interface)
                    && lambda.name == call.named.name
                    && !self.is_platform(method.class)
                {
                    let captured = vec![Value::Unknown; body.operands(*captured).len()];
                    let nature =
                        Nature::Lambda(Rc::new(Closure { name: lambda.name, call: target, captured }));
                    found.push((method, Object::new(self.types.named(lambda.interface), nature, 0, true)));
                }
            }
        }
        found.retain(|&(method, _)| seen.insert(method));
        // By something that renaming a class does not change.
        found.sort_by_key(|&(method, _)| program.method(method).code_bytes);
        let vague = found
            .into_iter()
            .map(|(_, object)| self.heap.allocate_lasting(Object { is_vague: true, ..object }));
        let receivers: Rc<[_]> = vague.collect();
        self.stand_ins.receivers.insert((call.class, call.signature), receivers.clone());
        receivers
    }

    fn open_call(&mut self, call: &Rc<Call<'p>>, arguments: &[Value]) {
        if self.walk.guesses.tried.insert((call.class, call.signature, 0)) {
            let (stack, likelihood) = (self.walk.recorder.stack.clone(), self.walk.path.likelihood);
            let served = self.serve(call, arguments, 0);
            let open = OpenCall { call: call.clone(), arguments: arguments.len(), stack, likelihood, served };
            self.walk.guesses.open_calls.push(open);
        }
    }

    /// Makes the call on each instance of its class from number `served` on, and says how many there are.
    fn serve(&mut self, call: &Rc<Call<'p>>, arguments: &[Value], mut served: usize) -> usize {
        // R8 gives a few interfaces most of an app's lambdas, so nearly all of those guesses would be wrong.
        if self.scope.api_level.is_some() && self.made(call.class).len() > limits::CANDIDATES {
            self.note_gap(Gap::UnknownReceiver);
            return self.made(call.class).len();
        }
        while let Some(&object) = self.made(call.class).get(served) {
            // Which of the JDK's many lists, streams or functions it is, nobody can tell.
            if self.heap[object].is_ours || self.made(call.class).len() <= limits::CANDIDATES {
                self.perhaps(GUESSED, Need::Branch, |it| {
                    it.call_on(call, &[object], Value::One(object), arguments)
                });
            }
            served += 1;
        }
        served
    }

    pub(super) fn finish_open_calls(&mut self) {
        let (mut at, mut settled) = (0, 0);
        while settled < self.walk.guesses.open_calls.len() {
            at %= self.walk.guesses.open_calls.len();
            let open = &self.walk.guesses.open_calls[at];
            settled += 1;
            if open.served < self.made(open.call.class).len() {
                let (call, arguments, served) =
                    (open.call.clone(), vec![Value::Unknown; open.arguments], open.served);
                (self.walk.recorder.stack, self.walk.path.likelihood) = (open.stack.clone(), open.likelihood);
                self.walk.guesses.open_calls[at].served = self.serve(&call, &arguments, served);
                settled = 0;
            }
            at += 1;
        }
    }
}
