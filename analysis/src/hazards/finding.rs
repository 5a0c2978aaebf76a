//! What `check` reports. It is all names, so it outlives the program.

use clinit_bytecode::Site;

/// One cycle, and one way in which it goes wrong.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// Its hazard and the class that causes it, such as `cycle:a.B`, so it outlasts other edits.
    pub id: String,
    /// What goes wrong.
    pub hazard: Hazard,
    /// The classes of the cycle, with those that `threads` name first.
    pub classes: Vec<ClassName>,
    /// Who can set it off.
    pub reach: Reach,
    /// The threads that it takes: two or more for a deadlock, and one for an early read.
    pub threads: Vec<Strand>,
    /// What must be so for it to happen. Without any, every run that enters this way goes there.
    pub conditions: Vec<Condition>,
    /// The class that, initialized before anything else, prevents it and causes no other hazard.
    pub initialize_first: Option<ClassName>,
    /// How to bring it about on a JVM: start the first thread, and hold it where this class's initializer begins.
    /// Then run each other one in turn until it waits, and let the first go on. A task's deadlock needs no holding.
    #[doc(hidden)]
    pub hold_at: Option<ClassName>,
    /// What came of trying that.
    pub proof: Proof,
    /// What came of trying it again after `initialize_first`: proved if it no longer happened.
    pub remedy_proof: Proof,
    /// The change to the source that removes it.
    pub fix: Option<Fix>,
}

/// Code to move out of a class's initializer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fix {
    /// The class to edit.
    pub class: ClassName,
    /// The line of its initializer that leads into the hazard.
    pub site: Site,
    /// The constants to move into a holder class, each with where it is set. None if that line sets no constant.
    pub constants: Vec<(String, Site)>,
}

/// Something that a hazard needs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Condition {
    /// What must be so.
    pub kind: ConditionKind,
    /// Where the code depends on it.
    pub site: Option<Site>,
    /// A use of the program that may bring it about, if made before the threads start.
    pub setup: Option<Entry>,
}

/// What a [`Condition`] asks for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the variants say what the fields are")]
pub enum ConditionKind {
    /// This system property is set: to this value, if one is known.
    Property { key: String, value: Option<String> },
    /// The same for an environment variable.
    Environment { name: String, value: Option<String> },
    /// Assertions are enabled.
    Assertions,
    /// Other code has changed this field, such as `a.B.verbose`.
    Changed { field: String },
    /// A `catch` block runs. One that catches everything has no class.
    Caught { exception: Option<String> },
    /// A call goes to an object of this class, or to a lambda in it.
    Receiver { class: String },
    /// The threads share a context class loader of this class.
    ContextLoader { class: ClassName },
    /// The threads use keys in one bin of this `ConcurrentHashMap`.
    SameBin { map: String },
    /// No other thread opens this latch, or completes this future.
    NoOtherSignal { latch: String },
    /// A branch that could not be decided goes this way.
    Branch,
}

impl Finding {
    /// Whether an id from an earlier search means this finding. A cycle is named after one of its classes, and a class
    /// that joins it may take that place.
    pub fn answers_to(&self, id: &str) -> bool {
        let is_a_cycle = matches!(self.hazard, Hazard::Cycle | Hazard::EarlyRead);
        let class = id.strip_prefix(self.hazard.as_str()).and_then(|rest| rest.strip_prefix(':'));
        self.id == id || (is_a_cycle && self.classes.iter().any(|named| Some(&*named.name) == class))
    }
}

/// A way for initialization to go wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Hazard {
    /// Two threads enter a cycle of initializers from different ends.
    Cycle,
    /// An initializer waits for a thread, future or parallel stream that needs its class.
    Task,
    /// A monitor is taken inside an initializer, and around a use of its class.
    Monitor,
    /// A static field is read before its initializer has set it.
    EarlyRead,
}

impl Hazard {
    /// Its `kind` in reports: `deadlock` or `early-read`.
    pub fn kind(self) -> &'static str {
        if self == Self::EarlyRead { "early-read" } else { "deadlock" }
    }

    /// Its own word, with which the id of a finding begins.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Cycle => "cycle",
            Self::Task => "task",
            Self::Monitor => "monitor",
            Self::EarlyRead => "early-read",
        }
    }
}

/// Who can enter a cycle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Reach {
    /// Code outside the package, through public and protected members.
    #[default]
    Public,
    /// Only reflection, or a compiler that initializes classes ahead of time.
    Reflection,
}

/// Whether a finding was shown on a real JVM.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Proof {
    /// Nobody has tried.
    #[default]
    NotTried,
    /// It happened as predicted.
    Proved,
    /// It did not, or could not be tried, for this reason.
    Unproved(String),
}

/// A class.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClassName {
    /// Its binary name, through the mapping if there is one.
    pub name: String,
    /// Its binary name as compiled.
    pub compiled: String,
    /// What its author calls it in Kotlin, such as `object Shape.Circle`.
    pub in_kotlin: Option<String>,
}

/// One thread's way into a hazard.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Strand {
    /// Where it comes in. A task that an initializer starts has none.
    pub entry: Option<Entry>,
    /// The initializations that it has open in the end, outermost first.
    pub holds: Vec<Hop>,
    /// The monitors and locks that it then holds, by the names that [`End`] gives them.
    pub locks: Vec<String>,
    /// What it then waits for or reads.
    pub end: End,
    /// The calls from the innermost initializer, or else from the entry, to that end. Outermost first.
    pub calls: Vec<Site>,
}

/// A class that a thread claims.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Hop {
    /// The class.
    pub class: ClassName,
    /// It is a supertype of the one before.
    pub is_supertype: bool,
    /// The calls to its use from the initializer before, or from the entry. Outermost first.
    pub calls: Vec<Site>,
}

/// Where a thread's way ends.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum End {
    /// It waits for a class that the other thread is initializing.
    #[non_exhaustive]
    Class {
        /// That class.
        class: ClassName,
        /// It is a supertype of the last one held, so the thread is in no code of that one.
        is_supertype: bool,
    },
    /// It waits for a monitor that the other thread holds, such as `a.B.class` or `a.B.LOCK`.
    Monitor(String),
    /// It waits for a lock or semaphore of `java.util.concurrent` that another thread holds.
    Lock(String),
    /// It waits for a latch or future that another thread is to open.
    Latch(String),
    /// It waits for the other thread to finish its task.
    Task,
    /// It reads a field that is still null or zero.
    #[non_exhaustive]
    Read {
        /// The field's class.
        class: ClassName,
        /// Its name, through the mapping if there is one.
        field: String,
        /// Its name as compiled.
        compiled_field: String,
    },
}

/// What outside code does to set a thread on its way.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Entry {
    /// The class that it names.
    pub class: ClassName,
    /// That class as Java source names it, such as `a.b.Outer.Inner`.
    #[doc(hidden)]
    pub source_name: String,
    /// What it does with it.
    #[doc(hidden)]
    pub member: Member,
    /// The same for a reader, such as `new Level(…)`.
    pub text: String,
}

/// A use of a class. Names and descriptors are as compiled.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants say what the fields are")]
pub enum Member {
    /// Reads a public static field.
    StaticField { name: String },
    /// Calls a public static method.
    StaticMethod { name: String, descriptor: String },
    /// Calls a public constructor.
    Constructor { descriptor: String },
    /// Initializes a class of its own that extends this one by that public or protected constructor, or implements
    /// this interface.
    Subtype { constructor: Option<String> },
    /// Calls a public method on an object that it has made with that public constructor.
    InstanceMethod { constructor: String, name: String, descriptor: String },
    /// Calls a public method on the object that a static field or method, its `source`, gives.
    OnStatic { source: Box<Member>, name: String, descriptor: String },
    /// Calls a protected static method from a class of its own, which extends this one by that constructor.
    ProtectedMethod { constructor: String, name: String, descriptor: String },
    /// Calls a public method of the loader that [`ConditionKind::ContextLoader`] names, made by that public constructor.
    OnLoader { constructor: String, name: String, descriptor: String },
    /// Something that takes more code, such as making an inner class, or an object of its own subclass.
    Other,
    /// Calls `Class.forName`.
    ForName,
}
