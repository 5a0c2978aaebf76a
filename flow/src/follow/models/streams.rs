//! Streams and collectors. A stage's function is called where it is given, and kept: only the last step of a pipeline
//! shows whether other threads call it too.

use clinit_bytecode::Text;

use super::{Site, functions::function_method};
use crate::{
    Effect, Need,
    follow::Interpreter,
    memory::{Nature, Value},
};

/// The names of the fields in which a stream or a collector keeps its functions, and what they were called with. The
/// descriptor of each is the function's type.
const FUNCTION: Text<'static> = Text::new(b"<function>");
const INPUT: Text<'static> = Text::new(b"<input>");
pub(super) const COLLECTOR: &str = "Ljava/util/stream/Collector;";

/// A function's type, the function, and its input.
pub(super) type Stage<'p> = (Text<'p>, Value, Value);

pub(super) fn makes_collectors(class: &str, name: &str) -> bool {
    class == "java/util/stream/Collectors" || (class, name) == ("java/util/stream/Collector", "of")
}

impl<'p> Interpreter<'p> {
    pub(super) fn make_collector(&mut self, site: &Site<'_, 'p>) -> Option<Value> {
        (site.result == COLLECTOR).then_some(())?;
        let (collector, stages) = (self.container(Value::Unset), self.functions_given(site, Value::Unset));
        self.keep_stages(collector, &stages);
        Some(collector)
    }

    /// The functions among a call's arguments, and those inside its collectors.
    pub(super) fn functions_given(&mut self, site: &Site<'_, 'p>, input: Value) -> Vec<Stage<'p>> {
        let mut stages = Vec::new();
        for &(declared, value) in &site.declared {
            if declared == COLLECTOR {
                stages.extend(
                    self.stages_of(value)
                        .into_iter()
                        .map(|(declared, function, _)| (declared, function, input)),
                );
            } else if declared.class_of_descriptor().and_then(function_method).is_some() {
                stages.push((declared, value, input));
            }
        }
        stages
    }

    pub(super) fn stages_of(&self, value: Value) -> Vec<Stage<'p>> {
        let kept = self.heap.objects(value).flat_map(|object| self.heap[object].fields.windows(2));
        let stage = |pair: &[(_, Value)]| {
            let (name, declared) = self.types.spelling(pair[0].0);
            (name == FUNCTION).then_some((declared, pair[0].1, pair[1].1))
        };
        kept.filter_map(stage).collect()
    }

    /// A pipeline that is built in a recursion could grow without end.
    pub(super) fn keep_stages(&mut self, keeper: Value, stages: &[Stage<'p>]) {
        const MOST: usize = 64;
        for object in self.heap.objects(keeper) {
            for &(declared, function, input) in stages.iter().take(MOST) {
                let [of_function, of_input] =
                    [FUNCTION, INPUT].map(|name| self.types.signature(name, declared));
                self.heap[object].fields.extend([(of_function, function), (of_input, input)]);
            }
        }
    }

    /// Whether the stream that a call gives, or ends, is parallel. A `ConcurrentHashMap` has such calls of its own.
    pub(super) fn is_parallel(&self, site: &Site<'_, 'p>, bag: Value) -> bool {
        let is_a_stream =
            |object| matches!(self.heap[object].nature, Nature::Container) && self.heap[object].is_parallel;
        let is_bulk = ["forEach", "search", "reduce"].iter().any(|verb| site.name().starts_with(verb));
        match site.declared[..] {
            _ if site.name() == "sequential" => false,
            _ if site.name().starts_with("parallel") => true,
            [(threshold, value), ..]
                if threshold == "J" && is_bulk && !site.call.named.class.starts_with("java/util/stream/") =>
            {
                value != Value::Int(i32::MAX)
            }
            [.., (_, flag)] if site.call.named.class == "java/util/stream/StreamSupport" => {
                flag == Value::Int(1) || (flag != Value::Int(0) && self.walk.is_of_any_run())
            }
            _ => self.heap.objects(bag).any(is_a_stream),
        }
    }

    /// The calling thread takes a part of the work itself, and waits for the rest.
    pub(super) fn share_out(&mut self, stages: &[Stage<'p>]) {
        for &(declared, function, input) in stages {
            self.start(declared, function, input).into_iter().for_each(|task| self.note(Effect::Await(task)));
        }
    }

    pub(super) fn call_on_each(&mut self, (declared, function, input): Stage<'p>) -> Option<Value> {
        let was_in_loop = std::mem::replace(&mut self.walk.path.is_in_loop, true);
        let output = self.perhaps(1.0, Need::Branch, |it| it.call_function(declared, function, input));
        self.walk.path.is_in_loop = was_in_loop;
        output
    }
}
