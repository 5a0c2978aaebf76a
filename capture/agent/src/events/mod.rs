//! What a back end reports, in terms that hold for any JVM.
//!
//! Events say what happened and leave the meaning to the reader: whether a request claimed its class
//! or waited for it shows only in what follows.

pub mod file;
mod note;
pub mod parts;

use serde::{Deserialize, Serialize};

pub use self::note::{Frame, FrameKey, Note, Statement};

/// A class, numbered from zero in the order of [`Kind::Class`] events.
pub type ClassKey = u32;

/// The operating system's number for a thread. After [`Kind::ThreadEnd`] it means a new thread.
pub type ThreadKey = u32;

/// What `Thread.getId` returns.
pub type JavaThreadId = i64;

/// One record of an event file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Event<'a> {
    /// Nanoseconds since time zero. No two events of a file share a time, and they are in order.
    pub at_ns: u64,
    /// The thread it happened on.
    pub thread: ThreadKey,
    /// How long the thread slept since its previous event.
    pub slept_ns: u64,
    /// How long it waited for a core since then.
    pub queued_ns: u64,
    /// What happened.
    #[serde(borrow)]
    pub kind: Kind<'a>,
}

/// What happened. A variant's position is its code in the file, so new ones go at the end.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Kind<'a> {
    /// The first event of every file, on the main thread.
    Process(#[serde(borrow)] Process<'a>),
    /// The back end does not fit this JVM, and has left it untouched.
    Refused {
        /// Why, for the user.
        reason: &'a str,
    },
    /// Introduces the next [`ClassKey`]. Its supers have been introduced before.
    Class(#[serde(borrow)] Class<'a>),
    /// Where a class came from.
    Source {
        /// The class.
        class: ClassKey,
        /// A URL, or the name of a module.
        location: &'a str,
    },
    /// The thread needs a class that is not initialized. [`Kind::RequestEnd`] closes it.
    Request {
        /// The class.
        class: ClassKey,
        /// The code that asked, as a stack frame.
        site: Option<&'a str>,
    },
    /// The innermost request returns.
    RequestEnd {
        /// Whether it threw.
        failed: bool,
    },
    /// A request for a class that this thread is initializing already, once for each initializer.
    Recursion {
        /// The class.
        class: ClassKey,
        /// The code that asked, as a stack frame.
        site: Option<&'a str>,
    },
    /// The initializer of the innermost request begins. A class without one has this event too.
    Body,
    /// The initializer ends. No waiter has been woken yet.
    BodyEnd {
        /// Whether it threw.
        failed: bool,
    },
    /// Linking begins. [`Kind::LinkEnd`] closes it.
    Link {
        /// The class.
        class: ClassKey,
    },
    /// Linking ends.
    LinkEnd {
        /// Whether it threw.
        failed: bool,
    },
    /// The search for a class begins. [`Kind::LoadEnd`] closes it.
    Load,
    /// Loading ends.
    LoadEnd {
        /// The class, if there was one.
        class: Option<ClassKey>,
    },
    /// Says who a thread is. It may come from another thread, and more than once.
    Thread {
        /// The thread described.
        key: ThreadKey,
        /// Its Java identity.
        id: JavaThreadId,
        /// Its name.
        name: &'a str,
        /// Whether the JVM may exit while it runs.
        daemon: bool,
    },
    /// The thread is about to start another.
    Start {
        /// The new thread.
        id: JavaThreadId,
    },
    /// The thread ends. No joiner has been woken yet.
    ThreadEnd,
    /// The thread waits for another to end. [`Kind::Resume`] closes it.
    Join {
        /// The other thread.
        id: JavaThreadId,
        /// Whether the wait has a time limit.
        timed: bool,
    },
    /// An initializer waits for a monitor. [`Kind::Resume`] closes it.
    Contend {
        /// The thread that holds the monitor.
        owner: JavaThreadId,
    },
    /// A wait is over.
    Resume,
    /// The thread ends the JVM.
    Exit,
    /// The thread is about to unpark or notify another.
    Wake,
    /// The thread returns from a `park` or a `wait` that another thread ended.
    Woken {
        /// The time of the [`Kind::Wake`]. It is before the wait for an `unpark` that came early.
        wake_ns: u64,
        /// How long ago the wait began.
        waited_ns: u64,
    },
    /// The thread is about to write to standard output or error.
    Print {
        /// How many bytes.
        length: u32,
        /// The last few of them.
        tail: &'a [u8],
    },
    /// The thread returns from a call that may have put it to sleep.
    Slept {
        /// What kind of call.
        cause: Cause,
        /// How long ago it began.
        length_ns: u64,
    },
    /// Something seen, which is no step of the thread that wrote it. It may come after [`Kind::Exit`].
    Note(#[serde(borrow)] Note<'a>),
    /// The parsing of a class begins, so it is in no archive. [`Kind::LoadEnd`] closes it.
    Parse(Definer),
}

/// Who hands a class to the JVM, as far as that decides whether an archive can hold it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Definer {
    /// Whether it is a loader of the program's own, and not one of the JDK's three.
    pub is_custom: bool,
    /// Whether the class comes from a signed jar.
    pub is_signed: bool,
    /// Whether the class was compiled for Java 5 or earlier.
    pub is_old: bool,
}

/// Why a thread slept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    /// `Thread.sleep`.
    Timer,
    /// A `park` or a `wait` whose time ran out.
    Timeout,
    /// A file, a pipe or another process.
    Io,
    /// A socket, or a name server.
    Network,
    /// Another thread held a monitor.
    Monitor,
}

/// The process that wrote a file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process<'a> {
    /// Its process id.
    pub pid: u32,
    /// The back end that recorded it.
    pub backend: &'a str,
    /// The JVM's name and version.
    pub jvm: &'a str,
    /// Why the native back end did not fit, if another took its place.
    pub fallback_reason: Option<&'a str>,
    /// The main class or jar. It is empty if the JVM runs no program, as with `java -version`.
    pub main: &'a str,
    /// The folder of its JDK.
    pub home: &'a str,
    /// Its class path.
    pub class_path: &'a str,
    /// Whether an option names a class-data archive or an AOT cache to use.
    pub names_a_cache: bool,
    /// Time zero on the system's monotonic clock.
    pub zero_ns: u64,
    /// From the start of the process to time zero, to the nearest scheduler tick.
    pub launch_ns: Option<u64>,
}

/// A class or an interface.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Class<'a> {
    /// Its name with slashes. That of a hidden class has no address.
    pub name: &'a str,
    /// Whether it is a hidden class.
    pub hidden: bool,
    /// Whether it is an interface.
    pub interface: bool,
    /// Whether it is an interface with a method that is neither abstract nor static.
    pub default_methods: bool,
    /// Its superclass. An interface has none.
    pub superclass: Option<ClassKey>,
    /// Its direct superinterfaces, in order.
    pub interfaces: Vec<ClassKey>,
}
