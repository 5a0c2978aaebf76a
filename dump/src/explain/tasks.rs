//! Waits for a thread to end, or for an event. No dump says which thread that depends on.

use super::{
    classes::enters_hidden_lambda,
    evidence::{Edge, Evidence, ThreadIndex},
};
use crate::{
    Inference, Kind,
    frame::Frame,
    model::{State, Thread},
};

/// The methods through which a thread enters a task.
const TASK_METHODS: [&str; 7] = ["run", "call", "get", "compute", "apply", "accept", "invoke"];

/// A way to wait for a task, by the JDK's frames in the thread that waits, and in one that runs such a task.
struct Handover {
    waits_in: (&'static str, &'static str),
    runs_in: (&'static str, &'static str),
}

const HANDOVERS: [Handover; 3] = [
    Handover {
        waits_in: ("java.util.concurrent.FutureTask", "get"),
        runs_in: ("java.util.concurrent.FutureTask", "run"),
    },
    Handover {
        waits_in: ("java.util.concurrent.ForkJoinTask", ""),
        runs_in: ("java.util.concurrent.ForkJoinTask", "doExec"),
    },
    Handover {
        waits_in: ("java.util.concurrent.CompletableFuture", "waitingGet"),
        runs_in: ("java.util.concurrent.CompletableFuture$Async", "run"),
    },
];

/// Whether it waits for a thread or an event, with no time limit. Ask only of a thread that waits for no lock.
pub fn awaits_task(thread: &Thread) -> bool {
    // Closing an executor waits a day at a time, for ever.
    let is_closing =
        || thread.platform_frames().any(|frame| frame.is("java.util.concurrent.ExecutorService", "close"));
    thread.state == State::Waiting || thread.state == State::TimedWaiting && is_closing()
}

pub fn kind(thread: &Thread) -> Kind {
    let joins = thread.platform_frames().any(|frame| frame.is("java.lang.Thread", "join"));
    if joins { Kind::Thread } else { Kind::Event }
}

/// `edges` has at least the waits for classes and locks.
pub fn edge<'a>(evidence: &Evidence<'a>, own: ThreadIndex, edges: &[Option<Edge>]) -> Edge {
    let (thread, kind) = (evidence.thread(own), kind(evidence.thread(own)));
    let is_in = |frame: &Frame, (class, method): (&str, &str)| {
        frame.class.starts_with(class) && frame.method.starts_with(method)
    };
    let handover =
        HANDOVERS.iter().find(|it| thread.platform_frames().any(|frame| is_in(frame, it.waits_in)));
    let runs_such_task =
        |other: &Thread| handover.is_none_or(|it| other.frames.iter().any(|frame| is_in(frame, it.runs_in)));

    let makers = &thread.frames
        [..thread.initializers().next_back().map_or(thread.frames.len(), |(depth, _)| depth + 1)];
    let runs_own_task = |other: &'a Thread| {
        other.frames.iter().any(|task| makers.iter().any(|maker| made(evidence, maker, task)))
    };
    let enters_own_lambda = |index: ThreadIndex, other: &Thread| {
        enters_hidden_lambda(other) && edges[index].as_ref().and_then(Edge::holder) == Some(own)
    };
    let own_tasks = evidence.others(own, |index, other| {
        runs_such_task(other) && (runs_own_task(other) || enters_own_lambda(index, other))
    });
    if !own_tasks.is_empty() {
        return Edge::new(kind, own_tasks, Some(Inference::OwnTask));
    }

    let may_be_joined = |index: ThreadIndex, other: &Thread| {
        let is_main = other.frames.last().is_some_and(|root| root.method == "main");
        !is_main && (other.caller().is_some() || edges[index].is_some())
    };
    let mut holders = match (kind, handover) {
        (Kind::Thread, _) => evidence.others(own, may_be_joined),
        (_, Some(_)) => evidence.others(own, |_, other| runs_such_task(other)),
        // Anything may count a latch down.
        _ => Vec::new(),
    };
    // If one of them waits for no class or lock, nothing speaks for any of the others.
    let is_held_up = |&holder: &ThreadIndex| {
        edges[holder].as_ref().is_some_and(|edge| matches!(edge.kind, Kind::Class | Kind::Lock))
    };
    if !holders.iter().all(is_held_up) {
        holders.clear();
    }
    Edge::new(kind, holders, Some(Inference::Elimination)).settled_if(evidence.is_whole())
}

/// Whether the frame `task` is the start of a task that the frame `maker` made.
fn made<'a>(evidence: &Evidence<'a>, maker: &'a Frame, task: &Frame) -> bool {
    if maker.is_platform() || task.is_platform() {
        return false;
    }
    let is_entry = task.lambda_host().is_some() || TASK_METHODS.contains(&&*task.method);
    // Until a class is initialized, hardly anyone else has had the chance to make its lambdas and inner classes.
    let is_nested = task.class.strip_prefix(&maker.class).is_some_and(|rest| rest.starts_with('$'));
    if maker.method == "<clinit>" && is_entry && is_nested {
        return true;
    }
    evidence.code.line(maker).is_some_and(|line| {
        is_entry && line.method_makes.contains(&task.class)
            || line
                .method_lambdas
                .iter()
                .any(|(class, method)| task.class == *class && task.method == *method)
    })
}
