//! The account of a dump. Names are the original ones, and a site is a frame as Java prints it.

/// Who waits for whom in one dump.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Hang {
    /// The answer.
    pub verdict: Verdict,
    /// The threads that can never go on: each cycle in its order, and then those that wait behind one.
    pub deadlock: Vec<Wait>,
    /// The cycles that fit the dump, but that it does not settle.
    pub possible: Vec<Wait>,
    /// The open initializers, those with the most waiters first.
    pub initializers: Vec<Initializer>,
    /// How to break each cycle of `deadlock`, by its number.
    pub remedies: Vec<Remedy>,
    /// What could not be worked out.
    pub gaps: Vec<Gap>,
}

/// What a dump comes to. The graver is the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// No cycle is among the waits that it shows.
    NoCycle,
    /// A cycle fits it, or it lacks what could show one.
    Undecided,
    /// Some threads wait for each other.
    Deadlock,
}

/// What one thread waits for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Wait {
    /// Its name, with its id where the name alone would not tell it from another.
    pub thread: String,
    /// The kind of thing that it waits for.
    pub kind: Kind,
    /// The class, the lock's or event's class, or the thread, if that is known.
    pub waits_for: Option<String>,
    /// Otherwise, the open classes that it may be.
    pub possible_classes: Vec<String>,
    /// The lock's address or hash, which tells it from others of its class.
    pub lock_id: Option<String>,
    /// The thread that has to go on first, if that is known.
    pub held_by: Option<String>,
    /// The threads that it may be, if there are several.
    pub possible_holders: Vec<String>,
    /// The innermost initializer that it runs.
    pub within: Option<String>,
    /// Its innermost frame outside the JDK.
    pub site: Option<String>,
    /// How this was worked out, unless the dump states it all.
    pub inference: Option<Inference>,
    /// The number of its cycle, from zero. None if it only waits behind one.
    pub cycle: Option<usize>,
}

/// What can be waited for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The end of a class's initialization.
    Class,
    /// A monitor, or a lock of `java.util.concurrent`.
    Lock,
    /// The end of a thread.
    Thread,
    /// A future, a latch, a condition or the like.
    Event,
}

/// The grounds for a wait that the dump does not state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inference {
    /// The bytecode of the line uses the class.
    Bytecode,
    /// The thread is entering a lambda of the class.
    Lambda,
    /// The class has no frame, and its holder is at one of its supertypes.
    Supertype,
    /// No other thread of the dump can be the holder.
    Elimination,
    /// The holder's bytecode has taken such a lock, and not released it.
    LockInBytecode,
    /// The holder is in the class that asks for the lock.
    SameClass,
    /// The holder runs a task that the waiter made.
    OwnTask,
    /// The thread may just as well be running.
    Runnable,
}

/// A class that is being initialized.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Initializer {
    /// Its name.
    pub class: String,
    /// The thread that holds it.
    pub thread: String,
    /// Where its initializer has got to. None if that has not begun, since a supertype comes first.
    pub site: Option<String>,
    /// What the thread is doing.
    pub activity: Activity,
    /// The thread's innermost frame outside the JDK.
    pub thread_site: Option<String>,
    /// The threads that wait for it. Each of these lists is in order of name.
    pub waiters: Vec<String>,
    /// Those of the `waiters` whose wait the dump does not state.
    pub inferred_waiters: Vec<String>,
    /// Other threads, which may wait for it.
    pub possible_waiters: Vec<String>,
}

/// What a thread is doing.
#[derive(Clone, Debug)]
pub enum Activity {
    /// It runs, or is in native code.
    Running,
    /// It sleeps, or waits with a time limit.
    TimedWait,
    /// It waits without one.
    Waits(Box<Wait>),
}

/// How to break a cycle. A class or site is none where the dump does not give it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each variant's line tells its fields")]
pub enum Remedy {
    /// The initializer of `class` should not use the class `used` at `site`. That is its own subclass if `is_subclass`.
    MoveUse { class: String, used: Option<String>, is_subclass: bool, site: Option<String> },
    /// The initializer of `class` should not wait for another thread at `site`.
    MoveWait { class: String, site: Option<String> },
    /// `class` should be initialized before `lock` is taken around `site`.
    InitializeBeforeLock { class: Option<String>, lock: Option<String>, site: Option<String> },
    /// No initializer has a part in it.
    OrderLocks,
}

/// Something that could not be worked out.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    /// Threads or frames are missing.
    Partial,
    /// A virtual thread is running, and the dump lacks its stack.
    VirtualThreads,
    /// The format has no states and no locks.
    NoStates,
    /// The format shows a thread that waits for a class as running.
    HiddenClassWaits,
    /// The classes' code would say more of some wait.
    NoClassPath,
    /// The class path lacks this frame's class, method or line.
    NotOnClassPath(String),
    /// No thread was found to hold the class that this thread waits for.
    ClassHolder(String),
    /// The same for a lock.
    LockOwner(String),
    /// Nothing says which thread is to end this thread's wait.
    Signaller(String),
    /// So many threads wait that the search for holders was given up.
    TooManyWaits,
}
