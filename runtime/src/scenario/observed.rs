//! What a recorder saw beside the steps: stacks, exceptions, samples and the reads of fields. No engine looks at it.

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Serialize};

pub use super::android::{App, Launch, LaunchedClass};
use crate::Mistake;

/// A position in [`Observed::stacks`], from 1.
pub type StackId = u32;
pub const EMPTY_STACK: StackId = 0;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Observed {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub frames: Vec<StackFrame>,
    /// The position of each one's innermost frame, and the earlier stack that called it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stacks: Vec<(u32, StackId)>,
    /// By class, the stack that asked for it.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub callers: BTreeMap<String, StackId>,
    /// By class, the exception that failed its initializer, and then each cause.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub failures: BTreeMap<String, Vec<Thrown>>,
    /// By thread, in order of time.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub samples: BTreeMap<String, Vec<Sampled>>,
    /// By class as frames name it, which is the same in every loader.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub initializers: BTreeMap<String, Initializer>,
    /// The classes with `callers` that were asked for by a read of a static field.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub read_at_once: Vec<String>,
    /// By package, what loading took up to the milestone.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub loading: BTreeMap<String, Vec<Loading>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub android: Option<App>,
    /// What an estimate left out, each as a phrase.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub not_followed: Vec<String>,
}

/// The loading of those classes of a package that came the same way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "(Way, u32, u64, u64)", into = "(Way, u32, u64, u64)")]
pub struct Loading {
    pub way: Way,
    pub classes: u32,
    /// What a loader did before the JVM had the bytes: searching and inflating or, for a generated class, making them.
    pub finding_ns: u64,
    /// Parsing and linking, which includes verifying.
    pub defining_ns: u64,
}

/// How a class came into the JVM.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Way {
    /// From a class-data archive or an AOT cache.
    Archive,
    /// From the JDK's modules.
    Jdk,
    /// From a jar, by the JDK's own loader.
    Jar,
    /// The same, from a jar that only a manifest's absolute `Class-Path` names.
    Unlisted,
    /// The same, from a jar whose path has a space or another character that a URL escapes.
    Escaped,
    /// From a folder, by the same.
    Folder,
    /// By a loader of the program's own.
    Custom,
    /// The same, and never linked.
    Unlinked,
    /// By such a loader, from a jar inside a jar.
    Nested,
    /// From a signed jar.
    Signed,
    /// Compiled for Java 5 or earlier, or below a class that is.
    Old,
    /// A lambda or a method handle that the JDK makes.
    Lambda,
    /// Any other class that is made at run time.
    Generated,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StackFrame {
    pub class: String,
    pub method: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// In the bytecode of an initializer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<u32>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub native: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Thrown {
    pub exception: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    pub stack: StackId,
}

/// A stretch of a thread's time in which every sample found the same stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "(u64, u64, StackId, u32)", into = "(u64, u64, StackId, u32)")]
pub struct Sampled {
    pub start_ns: u64,
    pub end_ns: u64,
    pub stack: StackId,
    pub samples: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Initializer {
    /// In order of offset.
    pub statements: Vec<Statement>,
    /// If its fields were watched: each that startup reads, with its first reader.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reads: Option<BTreeMap<String, String>>,
    /// Each unread field that the line of another unread field uses, with that one's class and name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub used_for: BTreeMap<String, String>,
    /// The fields whose watch was given up.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unwatched: Vec<String>,
    /// The fields that reflection or a handle asks for, in startup or later.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub by_name: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Statement {
    pub offset: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// The static fields of its own class that it sets.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sets: Vec<String>,
    /// If it sets none: such a field into whose array, object or collection it only stores.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fills: Option<String>,
    /// If it does neither: the one field that its local variables or its branch lead to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prepares: Option<String>,
}

impl Observed {
    /// The positions of a stack's frames, innermost first.
    pub fn positions(&self, stack: StackId) -> impl Iterator<Item = usize> + Clone {
        let entry = |stack: StackId| Some(self.stacks[stack.checked_sub(1)? as usize]);
        std::iter::successors(entry(stack), move |&(_, caller)| entry(caller))
            .map(|(frame, _)| frame as usize)
    }

    /// Innermost first.
    pub fn stack(&self, stack: StackId) -> impl Iterator<Item = &StackFrame> + Clone {
        self.positions(stack).map(|frame| &self.frames[frame])
    }

    pub fn launch(&self) -> Option<&Launch> {
        self.android.as_ref()?.launch.as_ref()
    }

    pub fn is_deep(&self) -> bool {
        !self.samples.is_empty()
    }

    pub(crate) fn check(&self) -> Result<(), Mistake> {
        /// No JVM's sampled stack is deeper, and each use of one walks it.
        const DEEPEST: u32 = 4096;
        let damaged = |what| {
            Err(Mistake::new(format!("`observed` is damaged: {what}"))
                .with_help("record again, or remove that key"))
        };
        let mut depths = vec![0];
        for &(frame, caller) in &self.stacks {
            match depths.get(caller as usize) {
                Some(&depth) if depth < DEEPEST && (frame as usize) < self.frames.len() => {
                    depths.push(depth + 1)
                }
                _ => return damaged("a stack has an unknown frame or caller, or is over 4,096 deep"),
            }
        }
        let thrown = self.failures.values().flatten().map(|thrown| thrown.stack);
        let sampled = self.samples.values().flatten().map(|sampled| sampled.stack);
        if self
            .callers
            .values()
            .copied()
            .chain(thrown)
            .chain(sampled)
            .any(|stack| stack as usize > self.stacks.len())
        {
            return damaged("it names a stack that it lacks");
        }
        let is_in_order = |samples: &Vec<Sampled>| {
            let times = samples.iter().flat_map(|sampled| [sampled.start_ns, sampled.end_ns]);
            times.chain([crate::time::HUNDRED_YEARS_NS]).is_sorted()
        };
        let mut initializers = self.initializers.values();
        match self.samples.values().all(is_in_order)
            && initializers.all(|code| code.statements.is_sorted_by_key(|statement| statement.offset))
        {
            true => Ok(()),
            false => damaged("samples or statements are out of order"),
        }
    }
}

impl StackFrame {
    pub fn is_initializer(&self) -> bool {
        self.method == "<clinit>"
    }
}

/// As Java prints it.
impl fmt::Display for StackFrame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.class, self.method)?;
        match (&self.file, self.line) {
            _ if self.native => f.write_str("(Native Method)"),
            (None, _) => f.write_str("(Unknown Source)"),
            (Some(file), None) => write!(f, "({file})"),
            (Some(file), Some(line)) => write!(f, "({file}:{line})"),
        }
    }
}

impl Initializer {
    /// The position of the statement that holds an offset.
    pub fn statement_at(&self, offset: u32) -> Option<usize> {
        self.statements.partition_point(|statement| statement.offset <= offset).checked_sub(1)
    }
}

impl Statement {
    /// The fields that it is there for.
    pub fn fields(&self) -> impl Iterator<Item = &String> + Clone {
        self.sets.iter().chain(&self.fills)
    }
}

impl From<(u64, u64, StackId, u32)> for Sampled {
    fn from((start_ns, end_ns, stack, samples): (u64, u64, StackId, u32)) -> Self {
        Self { start_ns, end_ns, stack, samples }
    }
}

impl From<Sampled> for (u64, u64, StackId, u32) {
    fn from(Sampled { start_ns, end_ns, stack, samples }: Sampled) -> Self {
        (start_ns, end_ns, stack, samples)
    }
}

impl From<(Way, u32, u64, u64)> for Loading {
    fn from((way, classes, finding_ns, defining_ns): (Way, u32, u64, u64)) -> Self {
        Self { way, classes, finding_ns, defining_ns }
    }
}

impl From<Loading> for (Way, u32, u64, u64) {
    fn from(Loading { way, classes, finding_ns, defining_ns }: Loading) -> Self {
        (way, classes, finding_ns, defining_ns)
    }
}
