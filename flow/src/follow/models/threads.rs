//! Handing code to another thread, and waiting for it.

use clinit_bytecode::{Op, Text};

use super::{Site, functions::function_method};
use crate::{
    Effect, Limit, LockKind, Need, Trace, TraceId,
    code::Target,
    follow::{
        Interpreter,
        dispatch::EACH_OF_SEVERAL,
        visits::{Detail, shape},
    },
    limits,
    memory::{Nature, Value},
};

const RUNNABLE: Text<'static> = Text::new(b"Ljava/lang/Runnable;");
const CALLABLE: Text<'static> = Text::new(b"Ljava/util/concurrent/Callable;");
const FORK_JOIN_TASK: Text<'static> = Text::new(b"Ljava/util/concurrent/ForkJoinTask;");

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// Makes a thread or a `FutureTask`, which keeps the code for later.
    Keep,
    /// The same by a builder or factory, which may also start it.
    NewThread,
    /// Gives a pool, scope or condition that waits can be tied to.
    NewPool,
    /// Runs what was kept, on this thread.
    Run,
    /// Runs its receiver on another thread.
    StartItself,
    /// Hands its argument to a pool, and gives a future.
    Submit,
    SubmitAndAwait,
    Await,
    /// Asks whether a task has ended, which in a loop is a wait.
    Poll,
    /// Gives a future that ends after the ones it is given.
    Combine,
    Signal,
    /// Both of the above, as at a barrier.
    Meet,
    /// Puts into a blocking queue, or takes from one.
    Queue,
}

pub(super) fn kind(class: &str, name: &str) -> Option<Kind> {
    let class = class.strip_prefix("java/util/concurrent/").unwrap_or(class);
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| class.ends_with(ending));
    let is_pool = ends_in(&["Executor", "ExecutorService", "ForkJoinPool", "CompletionService"])
        || class.starts_with("StructuredTaskScope");
    let is_future = ends_in(&["Future", "FutureTask", "ForkJoinTask", "CompletionStage"]);
    let is_stage = ends_in(&["CompletableFuture", "CompletionStage"]);
    let is_builder = class.starts_with("java/lang/Thread$Builder") || class == "ThreadFactory";
    let is_queue =
        ends_in(&["BlockingQueue", "BlockingDeque", "SynchronousQueue", "TransferQueue", "/AbstractQueue"]);
    let is_chained = ["then", "when", "handle", "exceptionally"].iter().any(|start| name.starts_with(start));
    Some(match (class, name) {
        ("java/lang/Thread" | "FutureTask", "<init>") => Kind::Keep,
        (_, "start" | "unstarted" | "newThread") if is_builder => Kind::NewThread,
        ("java/lang/Thread", "startVirtualThread") => Kind::NewThread,
        ("Executors", _) if name.starts_with("new") => Kind::NewPool,
        (_, "commonPool" | "open") if is_pool => Kind::NewPool,
        (_, "newCondition") => Kind::NewPool,
        ("java/lang/Thread" | "FutureTask", "run") => Kind::Run,
        ("java/lang/Thread", "start") | ("ForkJoinTask", "fork") => Kind::StartItself,
        (_, "supplyAsync" | "runAsync" | "completeAsync") if is_stage => Kind::Submit,
        (_, "submit" | "execute" | "fork") if is_pool => Kind::Submit,
        _ if name.starts_with("schedule") && (is_pool || class == "java/util/Timer") => Kind::Submit,
        ("java/awt/EventQueue" | "javax/swing/SwingUtilities", "invokeLater") => Kind::Submit,
        ("java/awt/EventQueue" | "javax/swing/SwingUtilities", "invokeAndWait") => Kind::SubmitAndAwait,
        (_, "invokeAll" | "invokeAny" | "invoke") if is_pool => Kind::SubmitAndAwait,
        ("ForkJoinTask", "invokeAll") => Kind::SubmitAndAwait,
        (_, "close" | "awaitTermination" | "awaitQuiescence" | "take" | "join") if is_pool => Kind::Await,
        (_, "get" | "join" | "quietlyJoin") if is_future => Kind::Await,
        ("java/lang/Thread", "join") | ("java/lang/Object", "wait") | ("CountDownLatch", "await") => {
            Kind::Await
        }
        ("locks/Condition", "await" | "awaitUninterruptibly") | ("Phaser", "awaitAdvance") => Kind::Await,
        (_, "isDone" | "isTerminated") if is_future || is_pool => Kind::Poll,
        ("java/lang/Thread", "isAlive") => Kind::Poll,
        (_, "allOf" | "anyOf" | "toCompletableFuture") if is_stage => Kind::Combine,
        _ if is_stage && is_chained => Kind::Combine,
        (_, "complete" | "completeExceptionally") if is_stage => Kind::Signal,
        ("CountDownLatch", "countDown") | ("Phaser", "arrive" | "arriveAndDeregister") => Kind::Signal,
        ("java/lang/Object", "notify" | "notifyAll") | ("locks/Condition", "signal" | "signalAll") => {
            Kind::Signal
        }
        ("CyclicBarrier", "await") | ("Phaser", "arriveAndAwaitAdvance") | ("Exchanger", "exchange") => {
            Kind::Meet
        }
        (_, "put" | "offer" | "add" | "transfer" | "take") if is_queue => Kind::Queue,
        _ => return None,
    })
}

/// Any argument but a value to hand over is a time limit. `Thread.join` and `Object.wait` take zero for none.
fn has_no_limit(site: &Site<'_, '_>) -> bool {
    let takes_zero = site.name() == "join" || site.name() == "wait";
    match site.declared[..] {
        [(of, Value::Int(i32::MAX)), ..] => of == "J",
        [(of, _)] if of == "Ljava/lang/Object;" || site.name() == "awaitAdvance" => true,
        ref limits => limits.iter().all(|&(_, value)| takes_zero && value == Value::Int(0)),
    }
}

impl<'p> Interpreter<'p> {
    pub(super) fn on_thread(&mut self, kind: Kind, site: &Site<'_, 'p>) -> Option<Value> {
        let receiver = site.receiver.unwrap_or(Value::Unknown);
        match kind {
            Kind::Keep => {
                self.pass_over(site.arguments);
                self.keep_code(site, receiver);
            }
            Kind::NewThread => {
                let thread = Value::One(self.allocate(Text::new(b"java/lang/Thread"), Nature::Plain, false));
                self.heap.blur(thread);
                self.keep_code(site, thread);
                site.name().starts_with("start").then(|| self.start_itself(RUNNABLE, thread));
                return Some(thread);
            }
            Kind::NewPool => return self.walk.runs.map(|_| self.container(Value::Unknown)),
            Kind::Run => {
                let kept = self.heap.element(receiver);
                for interface in [RUNNABLE, CALLABLE] {
                    self.nested(|it| {
                        it.call_function(interface, kept, Value::Unknown).unwrap_or(Value::Unknown)
                    });
                }
                self.walk.tasks.signalled.push((receiver, self.walk.recorder.events.len()));
            }
            Kind::StartItself => {
                self.start_itself(if site.name() == "fork" { FORK_JOIN_TASK } else { RUNNABLE }, receiver);
                return Some(receiver);
            }
            Kind::Submit | Kind::SubmitAndAwait => return self.submit(site, kind == Kind::SubmitAndAwait),
            Kind::Await | Kind::Meet => {
                (kind == Kind::Meet).then(|| self.signal(receiver));
                // A thread may wait for something else at such an object, or be woken by one that is not known.
                let is_latch =
                    !["wait", "close", "take"].iter().any(|&name| site.name() == name) && kind == Kind::Await;
                match has_no_limit(site) {
                    true if is_latch => self.wait_for(receiver),
                    true => self.await_tasks(receiver),
                    false => self.poll(receiver),
                }
            }
            Kind::Poll => self.poll(receiver),
            Kind::Combine => return self.combine(site),
            Kind::Signal => self.signal(receiver),
            Kind::Queue => {
                match site.name() == "take" {
                    true => self.await_tasks(receiver),
                    false => self.walk.tasks.signalled.push((receiver, self.walk.recorder.events.len())),
                }
                return self.on_container(site);
            }
        }
        Some(Value::Unknown)
    }

    fn keep_code(&mut self, site: &Site<'_, 'p>, keeper: Value) {
        for &(_, code) in site.declared.iter().filter(|(declared, _)| [RUNNABLE, CALLABLE].contains(declared))
        {
            self.heap.add_element(keeper, code);
        }
    }

    fn start_itself(&mut self, interface: Text<'p>, code: Value) {
        let task = self.start(interface, code, Value::Unknown);
        self.attach(code, task.as_slice());
    }

    fn submit(&mut self, site: &Site<'_, 'p>, waits: bool) -> Option<Value> {
        if self.has_direct_executor(site) {
            site.declared
                .iter()
                .for_each(|&(interface, code)| _ = self.call_function(interface, code, Value::Unknown));
            return Some(self.future(site, &[]));
        }
        let mut tasks = Vec::new();
        for &(interface, code) in &site.declared {
            let (interface, code) = match interface.as_bytes() {
                b"[Ljava/util/concurrent/ForkJoinTask;" => (FORK_JOIN_TASK, self.heap.element(code)),
                b"Ljava/util/Collection;" if site.receiver.is_none() => {
                    (FORK_JOIN_TASK, self.heap.element(code))
                }
                b"Ljava/util/Collection;" => (CALLABLE, self.heap.element(code)),
                _ => (interface, code),
            };
            let task = self.start(interface, code, Value::Unknown);
            if interface == FORK_JOIN_TASK {
                self.attach(code, task.as_slice());
            }
            tasks.extend(task);
        }
        site.receiver.into_iter().for_each(|pool| self.attach(pool, &tasks));
        if waits && site.of_type("J").is_none() {
            tasks.iter().for_each(|&task| self.note(Effect::Await(task)));
        }
        Some(self.future(site, &tasks))
    }

    /// Whether a call is given an executor that does nothing but run the code, on the calling thread.
    fn has_direct_executor(&mut self, site: &Site<'_, 'p>) -> bool {
        let executor = site.of_type("Ljava/util/concurrent/Executor;").filter(|executor| !executor.is_open());
        let Some(object) = executor.and_then(|executor| self.heap.only(executor)) else { return false };
        let execute = self.types.signature(Text::new(b"execute"), Text::new(b"(Ljava/lang/Runnable;)V"));
        let target = match &self.heap[object].nature {
            Nature::Lambda(closure)
                if closure.call.named.name == "run"
                    && closure.captured.is_empty()
                    && closure.call.named.class == "java/lang/Runnable" =>
            {
                return true;
            }
            Nature::Lambda(closure) => closure.call.resolved,
            _ => self.types.method(self.heap[object].class, execute),
        };
        let Target::Method(method) = target else { return false };
        let body = self.program.body(method);
        let mut calls = body
            .ops
            .iter()
            .filter_map(|op| if let Op::Invoke { method, .. } = op { Some(method.name) } else { None });
        calls.next().is_some_and(|name| name == "run") && calls.next().is_none()
    }

    fn combine(&mut self, site: &Site<'_, 'p>) -> Option<Value> {
        let earlier = site.receiver.unwrap_or_else(|| self.heap.element(site.argument(0)));
        let mut tasks = self.tasks_of(earlier);
        for &(interface, code) in &site.declared {
            tasks.extend(self.tasks_of(code));
            match site.name().as_bytes().ends_with(b"Async") && !self.has_direct_executor(site) {
                true => tasks.extend(self.start(interface, code, Value::Unknown)),
                false => {
                    let composed = self.call_function(interface, code, Value::Unknown);
                    tasks.extend(composed.into_iter().flat_map(|future| self.tasks_of(future)));
                }
            }
        }
        Some(self.future(site, &tasks))
    }

    /// Has another thread call `function`.
    pub(super) fn start(&mut self, interface: Text<'p>, function: Value, input: Value) -> Option<TraceId> {
        let is_code = interface == FORK_JOIN_TASK
            || interface.class_of_descriptor().and_then(function_method).is_some();
        if !is_code || !self.heap.is_known(function) {
            return None;
        }
        // Two are enough for what a startup runs.
        if self.walk.tasks.generation == self.walk.runs.map_or(2, |_| limits::TASK_GENERATIONS) {
            self.note_limit(Limit::Tasks);
            return None;
        }
        let kept = self.heap.element(function);
        let shape = shape(&self.heap, 0, &[function, kept], Detail::Constants);
        let earlier = self.walk.tasks.started.iter().find(|task| task.0 == shape).map(|task| task.1);
        let task = earlier.unwrap_or_else(|| self.follow_task(interface, function, input));
        self.walk.tasks.started.extend(earlier.is_none().then_some((shape, task)));
        self.note(Effect::Start(task));
        Some(task)
    }

    fn follow_task(&mut self, interface: Text<'p>, function: Value, input: Value) -> TraceId {
        let (mut signalled, mut walk, mut steps) = (Vec::new(), self.walk.child(), self.walk.recorder.steps);
        // Followed alone, a trace and its tasks have one budget.
        walk.recorder.steps = if walk.runs.is_some() { steps } else { 0 };
        let task = self.record(walk, |it| {
            match interface.class_of_descriptor().filter(|_| interface == FORK_JOIN_TASK) {
                Some(class) => ["()V", "()Ljava/lang/Object;"].into_iter().for_each(|descriptor| {
                    it.invoke_virtual(class, ["compute", descriptor], &[function]);
                }),
                None => _ = it.call_function(interface, function, input),
            }
            signalled = std::mem::take(&mut it.walk.tasks.signalled);
            steps = it.walk.runs.map_or(steps, |_| it.walk.recorder.steps);
        });
        self.walk.recorder.steps = steps;
        for (awaited, events) in signalled {
            let part = self.beginning_of(task, events);
            self.attach(awaited, &[part]);
        }
        task
    }

    /// The first events of a task, as a task that has been started too.
    fn beginning_of(&mut self, task: TraceId, events: usize) -> TraceId {
        let all = &self.trace(task).events;
        if events >= all.len() {
            return task;
        }
        let part = self.keep(Trace { events: all[..events].into(), ..Trace::default() });
        self.note(Effect::Start(part));
        part
    }

    /// Whoever waits for this latch or future waits for what this thread has done so far.
    pub(super) fn signal(&mut self, awaited: Value) {
        self.walk.tasks.signalled.push((awaited, self.walk.recorder.events.len()));
        self.monitor(awaited).into_iter().for_each(|latch| self.note(Effect::Signal(latch)));
    }

    /// For the tasks that are known to open it, or else for whoever does.
    pub(super) fn wait_for(&mut self, awaited: Value) {
        let is_open = self.walk.tasks.signalled.iter().any(|signalled| signalled.0 == awaited);
        match self.tasks_of(awaited).is_empty() && !is_open {
            true => self
                .hold_on(awaited, LockKind::Latch)
                .into_iter()
                .for_each(|hold| self.note(Effect::Lock(hold))),
            false => self.await_tasks(awaited),
        }
    }

    fn await_tasks(&mut self, awaited: Value) {
        self.tasks_of(awaited).into_iter().for_each(|task| self.note(Effect::Await(task)));
    }

    /// A wait that ends by itself is one without a limit if a loop goes on making it.
    fn poll(&mut self, awaited: Value) {
        if self.walk.path.is_in_loop && self.walk.is_of_any_run() {
            self.perhaps(EACH_OF_SEVERAL, Need::Branch, |it| it.await_tasks(awaited));
        }
    }

    fn attach(&mut self, to: Value, tasks: &[TraceId]) {
        for object in self.heap.objects(to) {
            for &task in tasks {
                if self.heap[object].tasks.iter().all(|&other| other != task) {
                    self.heap[object].tasks = self.heap[object].tasks.with(task);
                }
            }
        }
    }

    fn tasks_of(&self, value: Value) -> Vec<TraceId> {
        self.heap.objects(value).flat_map(|object| self.heap[object].tasks.to_vec()).collect()
    }

    fn future(&mut self, site: &Site<'_, 'p>, tasks: &[TraceId]) -> Value {
        if site.result == "V" {
            return Value::Unknown;
        }
        let future = self.container(Value::Unknown);
        self.attach(future, tasks);
        future
    }
}
