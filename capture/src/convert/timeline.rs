//! What the events meant: who claimed each class, who waited, and which thread is which.

use clinit_agent::events::{Class, JavaThreadId};
use foldhash::HashMap;

/// A recording by thread and by class. Both are referred to by their position here.
#[derive(Default)]
pub struct Timeline<'a> {
    pub classes: Vec<ClassHistory<'a>>,
    /// The main thread first.
    pub threads: Vec<ThreadHistory<'a>>,
    pub by_java_id: HashMap<JavaThreadId, usize>,
    pub hand_overs: Vec<HandOver>,
    /// Whether one of the threads reaches the milestone.
    pub has_mark: bool,
    pub end_ns: u64,
    /// Whether one of the threads ends the run.
    pub exited: bool,
}

pub struct ClassHistory<'a> {
    pub shape: &'a Class<'a>,
    pub location: Option<&'a str>,
    pub claim: Option<Claim>,
    pub asked_as_super: bool,
}

impl ClassHistory<'_> {
    pub fn is_root(&self) -> bool {
        self.shape.name == "java/lang/Object"
    }
}

#[derive(Clone, Copy)]
pub struct Claim {
    pub thread: usize,
    /// When it was requested or, if that took linking, linked.
    pub at_ns: u64,
    pub body_ns: Option<u64>,
    pub end_ns: Option<u64>,
    pub failed: bool,
}

/// One thread ends another's wait.
pub struct HandOver {
    pub waker: usize,
    pub waiter: usize,
    pub at_ns: u64,
}

#[derive(Default)]
pub struct ThreadHistory<'a> {
    pub name: Option<&'a str>,
    pub daemon: bool,
    /// When another thread started it.
    pub started_ns: Option<u64>,
    pub end_ns: Option<u64>,
    /// The thread that took over its native thread, as `DestroyJavaVM` does from `main`.
    pub successor: Option<usize>,
    pub moments: Vec<Moment<'a>>,
    /// The start and length of each wait for a core.
    pub core_waits: Vec<[u64; 2]>,
    /// Whether it is left out, for lack of room.
    pub is_folded: bool,
}

pub struct Moment<'a> {
    pub at_ns: u64,
    /// Since the moment before.
    pub slept_ns: u64,
    pub what: What<'a>,
}

#[derive(Clone, Copy)]
pub enum What<'a> {
    /// Only the passing of time.
    Tick,
    /// Loading or linking begins.
    Load(Option<usize>),
    LoadEnd,
    Ask(Ask<'a>),
    Recursion(usize, Option<&'a str>),
    Body,
    BodyEnd {
        failed: bool,
    },
    Start(JavaThreadId),
    Join {
        id: JavaThreadId,
        timed: bool,
        until_ns: Option<u64>,
    },
    /// A wait for a monitor that never ended.
    Stall {
        owner: JavaThreadId,
    },
    /// The two sides of a hand-over. Neither comes without the other.
    Signal(usize),
    Await(usize),
    Mark,
    End,
    Exit,
}

/// A request, at the point where its class is linked.
#[derive(Clone, Copy)]
pub struct Ask<'a> {
    pub class: usize,
    pub site: Option<&'a str>,
    pub as_super: bool,
    pub claims: bool,
    pub until_ns: Option<u64>,
}
