//! Handing code to another thread, and waiting for it.

use super::{declared_arguments, function_method};
use crate::{
    Dispatch, Text,
    flow::{Effect, TraceId, Tracer, heap::Value, routine::Call, types::split_descriptor},
};

const RUNNABLE: Text<'static> = Text(b"Ljava/lang/Runnable;");
const CALLABLE: Text<'static> = Text(b"Ljava/util/concurrent/Callable;");
/// A task that a task of a task starts is not followed.
const LAST_GENERATION: u32 = 2;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::flow) enum Kind {
    /// Makes a thread or a `FutureTask`, which keeps the code for later.
    Keep,
    /// Runs what was kept, on this thread.
    Run,
    StartThread,
    /// Hands its argument to a pool, and gives a future.
    Submit,
    SubmitAndAwait,
    Await,
    /// Gives a future that ends after the ones it is given.
    Combine,
    CountDown,
}

pub(super) fn kind(class: &str, name: &str) -> Option<Kind> {
    let class = class.strip_prefix("java/util/concurrent/").unwrap_or(class);
    let is_pool =
        ["Executor", "ExecutorService", "ForkJoinPool"].iter().any(|ending| class.ends_with(ending));
    let is_future =
        matches!(class, "Future" | "FutureTask" | "CompletableFuture" | "ForkJoinTask" | "RunnableFuture");
    Some(match (class, name) {
        ("java/lang/Thread" | "FutureTask", "<init>") => Kind::Keep,
        ("java/lang/Thread" | "FutureTask", "run") => Kind::Run,
        ("java/lang/Thread", "start") => Kind::StartThread,
        ("java/lang/Thread", "startVirtualThread") | ("CompletableFuture", "supplyAsync" | "runAsync") => {
            Kind::Submit
        }
        (_, "submit" | "execute") if is_pool => Kind::Submit,
        _ if name.starts_with("schedule") && (is_pool || class == "java/util/Timer") => Kind::Submit,
        (_, "invokeAll" | "invokeAny") if is_pool => Kind::SubmitAndAwait,
        (_, "close") if is_pool => Kind::Await,
        (_, "get" | "join") if is_future => Kind::Await,
        ("java/lang/Thread", "join") | ("CountDownLatch", "await") => Kind::Await,
        ("CompletableFuture", "allOf") => Kind::Combine,
        ("CompletableFuture", _) if name.starts_with("then") => Kind::Combine,
        ("CountDownLatch", "countDown") | ("CompletableFuture", "complete") => Kind::CountDown,
        _ => return None,
    })
}

impl<'p> Tracer<'p> {
    pub(super) fn on_thread(&mut self, kind: Kind, call: &Call<'p>, arguments: &[Value]) -> Option<Value> {
        let declared = declared_arguments(call, arguments);
        let receiver = arguments
            .first()
            .copied()
            .filter(|_| call.dispatch != Dispatch::Static)
            .unwrap_or(Value::Unknown);
        match kind {
            Kind::Keep => {
                self.pass_over(arguments);
                for (_, code) in
                    declared.into_iter().filter(|(declared, _)| [RUNNABLE, CALLABLE].contains(declared))
                {
                    self.heap.add_element(receiver, code);
                }
            }
            Kind::Run if self.walk.lambda_depth < 8 => {
                let kept = self.heap.element(receiver);
                self.walk.lambda_depth += 1;
                [RUNNABLE, CALLABLE]
                    .into_iter()
                    .for_each(|interface| _ = self.call_function(interface, kept, Value::Unknown));
                self.walk.lambda_depth -= 1;
                self.finish_with_this_task(receiver);
            }
            Kind::Run => {}
            Kind::StartThread => {
                let task = self.start(RUNNABLE, receiver, Value::Unknown);
                self.attach(receiver, task.as_slice());
            }
            Kind::Submit | Kind::SubmitAndAwait => {
                let &(interface, code) = declared.first()?;
                let (interface, code) = if kind == Kind::Submit {
                    (interface, code)
                } else {
                    (CALLABLE, self.heap.element(code))
                };
                let task = self.start(interface, code, Value::Unknown);
                self.attach(receiver, task.as_slice());
                if let Some(task) = task.filter(|_| kind == Kind::SubmitAndAwait && declared.len() == 1) {
                    self.walk.note(Effect::Await(task));
                }
                return Some(self.future(call, task.as_slice()));
            }
            // Any other argument is a time limit, so that the wait ends. Only `Thread.join` takes zero for none.
            Kind::Await
                if declared.iter().all(|&(of, value)| (of == "J" || of == "I") && value == Value::Int(0)) =>
            {
                self.tasks_of(receiver).into_iter().for_each(|task| self.walk.note(Effect::Await(task)));
            }
            Kind::Await => {}
            Kind::Combine => {
                let earlier = if call.dispatch == Dispatch::Static {
                    self.heap.element(*arguments.first()?)
                } else {
                    receiver
                };
                let mut tasks = self.tasks_of(earlier);
                for (interface, code) in declared {
                    match call.named.name.0.ends_with(b"Async") {
                        true => tasks.extend(self.start(interface, code, Value::Unknown)),
                        false => _ = self.call_function(interface, code, Value::Unknown),
                    }
                }
                return Some(self.future(call, &tasks));
            }
            Kind::CountDown => self.finish_with_this_task(receiver),
        }
        Some(Value::Unknown)
    }

    /// Has another thread call `function`.
    pub(super) fn start(&mut self, interface: Text<'p>, function: Value, input: Value) -> Option<TraceId> {
        let is_code = interface.class_of_descriptor().and_then(function_method).is_some();
        if !is_code || self.walk.generation == LAST_GENERATION || self.heap.objects(function).next().is_none()
        {
            return None;
        }
        let kept = self.heap.element(function);
        let shape = self.shape(&[function, kept], true);
        let task =
            self.walk.tasks.iter().find(|task| task.0 == shape).map(|task| task.1).unwrap_or_else(|| {
                let mut ended = Vec::new();
                let task = self.record(self.walk.child(), |tracer| {
                    tracer.call_function(interface, function, input);
                    ended = std::mem::take(&mut tracer.walk.signalled);
                });
                for (awaited, events) in ended {
                    let part = self.beginning_of(task, events);
                    self.attach(awaited, &[part]);
                }
                self.walk.tasks.push((shape, task));
                task
            });
        self.walk.note(Effect::Start(task));
        Some(task)
    }

    /// The first events of a task, as a task that has been started too.
    fn beginning_of(&mut self, task: TraceId, events: usize) -> TraceId {
        let Some(events) =
            self.trace(task).events.get(..events).filter(|part| part.len() < self.trace(task).events.len())
        else {
            return task;
        };
        let events = events.to_vec();
        let part = self.record(self.walk.child(), |tracer| tracer.walk.trace.events = events);
        self.walk.note(Effect::Start(part));
        part
    }

    /// Whoever waits for this latch or future waits for what this task has done so far.
    fn finish_with_this_task(&mut self, awaited: Value) {
        self.walk.signalled.push((awaited, self.walk.trace.events.len()));
    }

    fn attach(&mut self, to: Value, tasks: &[TraceId]) {
        self.heap.objects(to).for_each(|object| self.heap.tasks.entry(object).or_default().extend(tasks));
    }

    fn tasks_of(&self, value: Value) -> Vec<TraceId> {
        self.heap
            .objects(value)
            .filter_map(|object| self.heap.tasks.get(&object))
            .flatten()
            .copied()
            .collect()
    }

    fn future(&mut self, call: &Call<'p>, tasks: &[TraceId]) -> Value {
        if split_descriptor(call.named.descriptor).1 == "V" {
            return Value::Unknown;
        }
        let future = self.container(Value::Unknown);
        self.attach(future, tasks);
        future
    }
}
