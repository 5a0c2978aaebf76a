//! What the events meant: who claimed each class, who waited, and which thread is which.

use clinit_agent::events::{Class, JavaThreadId};
use clinit_runtime::SleepCause;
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
    pub boot_ns: Option<u64>,
    /// The start and end of each pause for garbage collection, in order.
    pub collections: Vec<[u64; 2]>,
}

impl Timeline<'_> {
    /// Why a thread slept that long between two instants, as far as the JVM's own state tells.
    pub fn sleep_cause(&self, [from_ns, until_ns]: [u64; 2], slept_ns: u64) -> Option<SleepCause> {
        let later = &self.collections[self.collections.partition_point(|&[_, end_ns]| end_ns <= from_ns)..];
        let pauses = later.iter().take_while(|&&[start_ns, _]| start_ns < until_ns);
        let paused_ns: u64 = pauses
            .map(|&[start_ns, end_ns]| end_ns.min(until_ns).saturating_sub(start_ns.max(from_ns)))
            .sum();
        match self.boot_ns {
            // The rest is stopping the threads for it, and letting them go.
            _ if paused_ns > slept_ns / 2 => Some(SleepCause::Collection),
            Some(boot_ns) if until_ns <= boot_ns => Some(SleepCause::Boot),
            _ => None,
        }
    }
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
    /// Whether it reported its own start. The JVM's first threads do not, and are unmeasured until their first event.
    pub is_announced: bool,
    pub end_ns: Option<u64>,
    /// The thread that took over its native thread, as `DestroyJavaVM` does from `main`.
    pub successor: Option<usize>,
    pub moments: Vec<Moment<'a>>,
    /// The start and length of each wait for a core.
    pub core_waits: Vec<[u64; 2]>,
    /// How long it worked after its last event, if it never ended.
    pub last_busy_ns: u64,
    /// Whether it was still at that work when the JVM exited.
    pub runs_at_exit: bool,
    /// Whether it is left out, for lack of room.
    pub is_folded: bool,
}

pub struct Moment<'a> {
    pub at_ns: u64,
    /// Since the moment before.
    pub slept_ns: u64,
    pub cause: Option<SleepCause>,
    pub what: What<'a>,
}

impl<'a> Moment<'a> {
    pub fn new(at_ns: u64, slept_ns: u64, what: What<'a>) -> Self {
        Self { at_ns, slept_ns, cause: None, what }
    }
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
