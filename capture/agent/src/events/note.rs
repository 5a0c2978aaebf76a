//! What the agent sees beside the timeline: stacks, exceptions, the code of initializers and the reads of fields.

use serde::{Deserialize, Serialize};

use super::{ClassKey, JavaThreadId, ThreadKey};

/// A stack frame, numbered from zero in the order of [`Note::Frame`]s. Stacks list the innermost first.
pub type FrameKey = u32;

/// One observation. Names of classes have slashes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Note<'a> {
    /// The JVM has booted, and turns to the program.
    Booted,
    /// A pause for garbage collection ends.
    Collected {
        /// How long it took.
        length_ns: u64,
    },
    /// At the exit: how long a thread has worked since its last event.
    Busy {
        /// The thread.
        thread: ThreadKey,
        /// Its time on a core or waiting for one.
        length_ns: u64,
        /// Whether it was still at work, so that the kernel had yet to count its latest time.
        is_running: bool,
    },
    /// Introduces the next [`FrameKey`].
    Frame(#[serde(borrow)] Frame<'a>),
    /// Who asked for a class that turned out slow.
    Callers {
        /// The class.
        class: ClassKey,
        /// None if the JVM asked.
        frames: Vec<FrameKey>,
        /// Whether the innermost is known to be reading a static field.
        reads_a_field: bool,
    },
    /// The exception that failed an initializer. Further ones for the class are its causes.
    Thrown {
        /// The class of the initializer.
        class: ClassKey,
        /// That of the exception.
        exception: &'a str,
        /// Its message, or `***`.
        message: Option<&'a str>,
        /// Where it was made.
        frames: Vec<FrameKey>,
    },
    /// A thread's stack, which stands until its next sample.
    Sample {
        /// The thread.
        thread: JavaThreadId,
        /// How long ago the stack begins to stand: halfway back to the look before.
        age_ns: u64,
        /// How many looks since its last sample found that it had not run.
        idle_looks: u32,
        /// The stack.
        frames: Vec<FrameKey>,
    },
    /// The code of a static initializer.
    Initializer {
        /// Its class.
        class: &'a str,
        /// Whether reads of the fields that it sets are noted.
        is_watched: bool,
        /// In order.
        statements: Vec<Statement>,
    },
    /// A static field is read, for the first time or from another statement of an initializer.
    Read {
        /// The field's class.
        class: &'a str,
        /// Its name.
        field: &'a str,
        /// The top of the reader's stack.
        frames: Vec<FrameKey>,
        /// The innermost watched initializer on that stack, if it is in a statement for a field. A reflective read has
        /// none, since its accessor lives on.
        initializer: Option<FrameKey>,
        /// Whether it is found by its name, through reflection or a handle.
        by_name: bool,
    },
    /// Initializers read a field so often that it is watched no longer.
    Unwatched {
        /// The field's class.
        class: &'a str,
        /// Its name.
        field: &'a str,
    },
    /// At the exit: how long the JVM's own threads have been on a core.
    Upkeep {
        /// The JIT compilers.
        compilers_ns: u64,
        /// The garbage collector.
        collector_ns: u64,
    },
}

/// A place in a method.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame<'a> {
    /// The method's class.
    pub class: &'a str,
    /// Its name.
    pub method: &'a str,
    /// The class's source file.
    pub file: Option<&'a str>,
    /// The line there.
    pub line: Option<u32>,
    /// In an initializer, the offset in its original bytecode.
    pub offset: Option<u32>,
    /// Whether the method is native.
    pub native: bool,
}

/// The instructions from one point with an empty operand stack to the next.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Statement {
    /// Of the first, in the original bytecode.
    pub offset: u32,
    /// The lowest line among them.
    pub line: Option<u32>,
    /// The static fields of its own class that it sets.
    pub sets: Vec<String>,
    /// If it sets none: such a field into whose array, object or collection it only stores.
    pub fills: Option<String>,
    /// If it does neither: the one field that its local variables or its branch lead to.
    pub prepares: Option<String>,
}
