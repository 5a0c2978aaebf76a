//! What bounds the work. In [`Runs::Any`](crate::Runs::Any), a limit that leaves code out also leaves a gap.

/// The ops that a trace may run before it follows each further method only once.
pub(crate) const STEPS: u32 = 100_000;
/// The same for a whole program's trace.
pub(crate) const PROGRAM_STEPS: u32 = 2_000_000;
/// In any run, the initializers of the inputs divide these evenly, since most can reach all of a program's error paths.
pub(crate) const STEPS_OF_ALL_INITIALIZERS: u32 = 4_000_000;
pub(crate) const FEWEST_STEPS: u32 = 4_000;
/// There, a trace that has run this many times its budget follows calls only to this depth.
pub(crate) const LAST_STEP_FACTOR: u32 = 2;
pub(crate) const DEPTH_PAST_THE_LAST_STEP: usize = 2;
/// A static method with this many callers, that takes this many steps, is followed once for all of them.
pub(crate) const CALLERS_OF_A_SHARED_CALL: usize = 4;
pub(crate) const STEPS_OF_A_SHARED_CALL: u32 = 2_000;
/// A usual run leaves out what is behind more than six undecided branches.
pub(crate) const LEAST_USUAL_LIKELIHOOD: f32 = 1.0 / 64.0;

/// A method of up to this many ops is followed at every call, since constructors and accessors carry objects about.
pub(crate) const SHORT_METHOD_OPS: usize = 48;
/// How many kinds of arguments a longer one is followed for.
pub(crate) const VISITS: usize = 24;
/// R8 merges lambdas and classes into one method that switches on an argument or a field.
pub(crate) const VISITS_OF_A_SWITCH: usize = 128;
/// In any run, visits past the two above go on with the constants unknown, up to this many.
pub(crate) const ALL_VISITS: usize = 512;
/// Calls of a method within itself. One more is followed with its arguments unknown.
pub(crate) const RECURSIONS: u32 = 3;
pub(crate) const DEEPEST_CALL: usize = 1_000;
/// A lambda can be a reference to its own interface's method.
pub(crate) const DEEPEST_LAMBDA: usize = 64;
/// Threads that start one another.
pub(crate) const TASK_GENERATIONS: u32 = 4;

/// A value keeps this many objects, since every op on it costs as much as they do.
pub(crate) const OBJECTS: usize = 16;
/// In any run it then keeps one more of each class and lambda, up to this many.
pub(crate) const KINDS_OF_OBJECTS: usize = 256;
/// The classes that are tried for an object that is not known.
pub(crate) const GUESSES: usize = 32;
/// Such tries within one another.
pub(crate) const DEEPEST_GUESS: usize = 2;
/// A startup's call on an unknown object goes to the JDK's objects, or in an app to any, only if there are this few kinds.
pub(crate) const CANDIDATES: usize = 2;
/// How many fields away from a static one an object can be, and still have a name as a lock.
pub(crate) const DEEPEST_NAME: usize = 4;

/// Finding a loop's blocks takes a pass over them.
pub(crate) const LOOPS: usize = 500;
/// A method's blocks times its handlers.
pub(crate) const HANDLER_EDGES: usize = 1_000_000;

/// Past these, the decoded methods and the traces of entries are dropped, and made again when they are next needed.
pub(crate) const OPS_KEPT: usize = 600_000;
pub(crate) const EVENTS_KEPT: usize = 100_000;

/// A limit that left code out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Limit {
    /// Calls or lambdas were nested too deep.
    Depth,
    /// A method was called with too many kinds of arguments.
    Visits,
    /// Too many kinds of objects came to one place.
    Objects,
    /// Too many classes could be the receiver of a call.
    Receivers,
    /// Too many threads started one another.
    Tasks,
    /// A method has too many loops or handlers.
    Method,
}

impl Limit {
    /// What was not followed.
    pub fn what(self) -> String {
        match self {
            Self::Depth => format!("calls nested over {DEEPEST_CALL} deep, or lambdas over {DEEPEST_LAMBDA}"),
            Self::Visits => format!("calls of one method with over {ALL_VISITS} kinds of arguments"),
            Self::Objects => format!("objects of over {KINDS_OF_OBJECTS} classes in one value"),
            Self::Receivers => format!(
                "unknown objects that could be of over {GUESSES} classes, or come after too many other guesses"
            ),
            Self::Tasks => format!("threads that start one another over {TASK_GENERATIONS} deep"),
            Self::Method => format!("methods with over {LOOPS} loops, or too many handlers"),
        }
    }
}
