//! Waits for classes.
//!
//! A thread claims a class before it initializes the supertypes (JVMS 5.5, steps 6 and 7). So besides the classes with
//! a `<clinit>` frame, it may hold subclasses of those, or of the class that it waits for, and no frame shows that.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::evidence::{Edge, Evidence, ThreadIndex};
use crate::{
    Inference, Kind,
    frame::Frame,
    model::{State, Thread},
};

/// The native methods through which reflection initializes a class.
const REFLECTION: [&str; 6] = [
    "forName0",
    "ensureClassInitialized",
    "ensureClassInitialized0",
    "newInstance0",
    "allocateInstance",
    "invoke0",
];

/// These do nothing but call a task. With one on top, the thread is in a lambda's frame, which Java code does not see.
const TASK_CALLERS: [(&str, &str); 7] = [
    ("java.lang.Thread", "run"),
    ("java.lang.VirtualThread", "run"),
    ("java.util.concurrent.FutureTask", "run"),
    ("java.util.concurrent.Executors$RunnableAdapter", "call"),
    ("java.util.concurrent.ThreadPoolExecutor", "runWorker"),
    ("java.util.concurrent.CompletableFuture$AsyncRun", "run"),
    ("java.util.concurrent.CompletableFuture$AsyncSupply", "run"),
];

/// A class that a thread initializes or waits for, which may be on behalf of a subclass.
struct Request<'a> {
    thread: ThreadIndex,
    asker: Option<&'a Frame>,
}

pub struct ClassWaits<'a, 'e> {
    evidence: &'e Evidence<'a>,
    /// The threads with a `<clinit>` frame of each class. Each loader can have a class of one name.
    open: HashMap<&'a str, Vec<ThreadIndex>>,
    requests: HashMap<String, Vec<Request<'a>>>,
    has_open_platform_class: bool,
}

impl<'a, 'e> ClassWaits<'a, 'e> {
    /// The edge of each thread that waits for a class, or may.
    pub fn edges(evidence: &'e Evidence<'a>) -> Vec<Option<Edge>> {
        let mut waits = Self {
            evidence,
            open: HashMap::default(),
            requests: HashMap::default(),
            has_open_platform_class: false,
        };
        for (index, thread) in evidence.threads() {
            for (depth, class) in thread.initializers() {
                waits.has_open_platform_class |= thread.frames[depth].is_platform();
                waits.open.entry(class).or_default().push(index);
                waits.add_request(class, index, thread.frames.get(depth + 1));
            }
        }
        // A waiter holds the subclasses that it came through, so those that wait for an open class go first.
        let mut edges: Vec<_> = evidence.threads().map(|(index, _)| waits.by_bytecode(index)).collect();
        for (index, thread) in evidence.threads() {
            let named = if let State::AwaitsClass(class) = &thread.state { class.as_ref() } else { None };
            for class in named.into_iter().chain(edges[index].iter().flat_map(|edge| &edge.classes)) {
                waits.add_request(class, index, thread.frames.first());
            }
        }
        for (index, edge) in edges.iter_mut().enumerate().filter(|(_, edge)| edge.is_none()) {
            *edge = match &evidence.thread(index).state {
                State::AwaitsClass(Some(class)) => Some(waits.named(index, class)),
                _ => waits.by_bytecode(index).or_else(|| waits.unnamed(index)),
            };
        }
        edges
    }

    fn add_request(&mut self, class: &str, thread: ThreadIndex, asker: Option<&'a Frame>) {
        self.requests.entry(class.into()).or_default().push(Request { thread, asker });
    }

    fn running_elsewhere(&self, class: &str, own: ThreadIndex) -> Vec<ThreadIndex> {
        let threads = self.open.get(class).filter(|threads| threads.len() == 1 || self.evidence.may_search());
        threads.into_iter().flatten().copied().filter(|&thread| thread != own).dedup().collect()
    }

    fn with_supertypes(&self, class: &str) -> Vec<String> {
        [class.into()].into_iter().chain(self.evidence.code.supertypes(class).into_iter().flatten()).collect()
    }

    /// The threads that came to a supertype of `class` through it. If their line cannot tell, they count as `in_doubt` says.
    fn claimants(&self, class: &str, in_doubt: bool) -> Vec<ThreadIndex> {
        let code = &self.evidence.code;
        let came_through = |request: &&Request<'a>| match request
            .asker
            .filter(|asker| !asker.is_platform())
            .and_then(|asker| code.line(asker))
        {
            Some(line) => {
                line.initializes.iter().any(|used| self.with_supertypes(used).iter().any(|it| it == class))
            }
            None => in_doubt,
        };
        let requests =
            code.supertypes(class).into_iter().flatten().filter_map(|above| self.requests.get(&above));
        let requests = requests.filter(|_| self.evidence.may_search()).flatten();
        requests.filter(came_through).map(|request| request.thread).unique().collect()
    }

    fn named(&self, own: ThreadIndex, class: &str) -> Edge {
        let edge = |holders, inference| Edge {
            classes: vec![class.into()],
            ..Edge::new(Kind::Class, holders, inference)
        };
        let running = self.running_elsewhere(class, own);
        if !running.is_empty() || self.open.is_empty() {
            return edge(running, None);
        }
        let awaits_it = |thread: &Thread| thread.state == self.evidence.thread(own).state;
        if self.evidence.code.supertypes(class).is_some() {
            let mut claimants = self.claimants(class, true);
            claimants.retain(|&thread| !awaits_it(self.evidence.thread(thread)));
            return edge(claimants, Some(Inference::Supertype));
        }
        let may_claim = |_, thread: &Thread| {
            !awaits_it(thread)
                && (thread.is_in_initializer() || matches!(thread.state, State::AwaitsClass(_)))
        };
        edge(self.evidence.others(own, may_claim), Some(Inference::Elimination))
            .settled_if(self.evidence.is_whole())
    }

    /// The classes that the innermost line uses and another thread holds.
    fn by_bytecode(&self, own: ThreadIndex) -> Option<Edge> {
        let thread = self.evidence.thread(own);
        let top =
            thread.frames.first().filter(|_| may_await_unnamed_class(thread) && !self.open.is_empty())?;
        let line = self.evidence.code.line(top)?;
        let found = line.initializes.iter().unique().filter_map(|used| self.first_held(used, own));
        let edge = edge_to(found.collect(), Inference::Bytecode)?;
        // A whole method says too little of a thread that may be running.
        Some(match top.line.is_some() || thread.state == State::AwaitsClass(None) {
            true => edge,
            false => Edge { inference: Some(Inference::Runnable), ..edge.settled_if(false) },
        })
    }

    /// Where a thread that initializes `used` has to wait, and for whom.
    fn first_held(&self, used: &str, own: ThreadIndex) -> Option<(String, Vec<ThreadIndex>)> {
        for class in self.with_supertypes(used) {
            let holders = self.open.get(&*class).cloned().unwrap_or_else(|| self.claimants(&class, false));
            if !holders.is_empty() {
                // A thread passes through a class of its own.
                return (!holders.contains(&own)).then_some((class, holders));
            }
        }
        None
    }

    /// For a thread whose line does not say which class it needs.
    fn unnamed(&self, own: ThreadIndex) -> Option<Edge> {
        let thread = self.evidence.thread(own);
        let top = thread.frames.first().filter(|_| may_await_unnamed_class(thread))?;
        let is_stated = thread.state == State::AwaitsClass(None);
        if self.open.is_empty() {
            return is_stated.then(|| Edge::new(Kind::Class, Vec::new(), None));
        }
        let is_sure = is_stated || is_reflective(top) || enters_hidden_lambda(thread);
        if let Some(edge) = self.by_reflection(own).or_else(|| self.by_lambda(own)) {
            return Some(edge);
        }
        if is_sure {
            return Some(
                self.by_elimination(own, Inference::Elimination).settled_if(self.evidence.is_whole()),
            );
        }
        // Its code uses no class that is held, or is the JDK's, which uses none of the program's but through a lambda.
        let is_cleared = match top.is_platform() {
            true => !is_in_stream(top) && thread.caller().is_some() && !self.has_open_platform_class,
            false => self.evidence.code.line(top).is_some_and(|line| {
                !line.initializes.iter().any(|used| self.may_be_claimed_by_reflection(used, own))
            }),
        };
        let edge = (!is_cleared).then(|| self.by_elimination(own, Inference::Runnable).settled_if(false));
        edge.filter(|edge| !edge.holders.is_empty())
    }

    /// Whether another thread may have come through this class to an open supertype, by a name that no line shows.
    fn may_be_claimed_by_reflection(&self, class: &str, own: ThreadIndex) -> bool {
        let is_reflecting = |_, thread: &Thread| thread.frames.first().is_some_and(is_reflective);
        self.evidence
            .code
            .supertypes(class)
            .into_iter()
            .flatten()
            .any(|above| self.open.contains_key(&*above))
            && !self.open.contains_key(class)
            && !self.evidence.others(own, is_reflecting).is_empty()
    }

    /// The class is named at the caller's line, or is a provider that `ServiceLoader` makes.
    fn by_reflection(&self, own: ThreadIndex) -> Option<Edge> {
        let (thread, code) = (self.evidence.thread(own), &self.evidence.code);
        thread.frames.first().filter(|top| is_reflective(top) && self.evidence.may_search())?;
        let classes: Vec<String> =
            if thread.platform_frames().any(|frame| frame.class.starts_with("java.util.ServiceLoader")) {
                self.open
                    .keys()
                    .filter(|class| code.is_provider(class))
                    .map(|&class| class.into())
                    .sorted()
                    .collect()
            } else {
                code.line(thread.caller()?)?.literals.clone()
            };
        edge_to(classes.iter().filter_map(|class| self.first_held(class, own)).collect(), Inference::Bytecode)
    }

    /// A lambda's body is a static method of its host, so entering it needs that class.
    fn by_lambda(&self, own: ThreadIndex) -> Option<Edge> {
        let thread = self.evidence.thread(own);
        let top = thread.frames.first()?;
        let hosts: Vec<&str> = match top.lambda_host() {
            Some(host) => vec![host],
            None if is_in_stream(top) && self.evidence.may_search() => self.hosts_of_awaited_streams(),
            None => return None,
        };
        let held = hosts.into_iter().map(|host| (host.into(), self.running_elsewhere(host, own)));
        edge_to(held.filter(|(_, holders)| !holders.is_empty()).collect(), Inference::Lambda)
    }

    /// The open classes whose initializers have lambdas of their own, and wait in a stream.
    fn hosts_of_awaited_streams(&self) -> Vec<&'a str> {
        let waiting =
            self.evidence.threads().map(|(_, thread)| thread).filter(|thread| thread.state == State::Waiting);
        let callers =
            waiting.filter(|thread| thread.platform_frames().any(is_in_stream)).filter_map(Thread::caller);
        let hosts: HashSet<String> = callers
            .filter_map(|caller| self.evidence.code.line(caller))
            .flat_map(|line| line.method_lambdas.iter().map(|(host, _)| host.clone()).collect_vec())
            .collect();
        self.open.keys().copied().filter(|&class| hosts.contains(class)).sorted().collect()
    }

    /// Every wait for a class leads to a thread that runs an initializer. If that is the waiter itself, it goes through
    /// another waiter, which has claimed a subclass.
    fn by_elimination(&self, own: ThreadIndex, inference: Inference) -> Edge {
        let evidence = self.evidence;
        let can_close_cycle = evidence.thread(own).is_in_initializer();
        let may_wait = |thread: &Thread| {
            matches!(thread.state, State::AwaitsClass(_))
                || may_await_unnamed_class(thread) && thread.caller().is_some()
        };
        let holders = evidence
            .others(own, |_, thread| thread.is_in_initializer() || can_close_cycle && may_wait(thread));
        let open = |&holder: &ThreadIndex| {
            evidence.thread(holder).initializers().map(|(_, class)| String::from(class))
        };
        Edge {
            classes: holders.iter().flat_map(open).unique().collect(),
            favourite: holders
                .iter()
                .copied()
                .filter(|&it| evidence.thread(it).is_in_initializer())
                .exactly_one()
                .ok(),
            ..Edge::new(Kind::Class, holders, Some(inference))
        }
    }
}

pub fn may_await_unnamed_class(thread: &Thread) -> bool {
    match thread.state {
        State::AwaitsClass(None) => true,
        State::Runnable | State::Unknown => thread.frames.first().is_some_and(|top| {
            is_reflective(top) || !top.is_native() && !top.is("jdk.internal.vm.Continuation", "run")
        }),
        _ => false,
    }
}

pub fn enters_hidden_lambda(thread: &Thread) -> bool {
    thread.frames.first().is_some_and(|top| TASK_CALLERS.iter().any(|(class, method)| top.is(class, method)))
}

fn is_reflective(frame: &Frame) -> bool {
    frame.is_platform() && REFLECTION.contains(&&*frame.method)
}

fn is_in_stream(frame: &Frame) -> bool {
    frame.class.starts_with("java.util.stream.")
}

fn edge_to(held: Vec<(String, Vec<ThreadIndex>)>, inference: Inference) -> Option<Edge> {
    let holders = held.iter().flat_map(|(_, holders)| holders).copied().unique().collect();
    let classes: Vec<_> = held.into_iter().map(|(class, _)| class).unique().collect();
    (!classes.is_empty()).then(|| Edge { classes, ..Edge::new(Kind::Class, holders, Some(inference)) })
}
