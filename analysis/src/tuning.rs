//! What came of making changes to a real program. `clinit-trial` finds it out, and the reports show it.

use crate::{Action, CacheKind, Saving};

/// The result of `clinit tune`.
#[derive(Clone, Debug, Default)]
pub struct Tuning {
    /// With its values masked.
    pub command: Vec<String>,
    pub jvm: Option<String>,
    /// Of the median recording.
    pub startup_ns: Option<u64>,
    pub trials: Vec<Trial>,
    pub best: Option<Best>,
    /// What was not looked at, each as a sentence.
    pub unseen: Vec<String>,
    /// How often the command ran.
    pub runs: usize,
    pub elapsed_ns: u64,
    pub is_interrupted: bool,
}

/// One change, and what it did.
#[derive(Clone, Debug)]
pub struct Trial {
    pub change: Edit,
    pub predicted: Option<Saving>,
    pub outcome: Outcome,
    /// If it was tried again, once other changes had been kept.
    pub again: Option<Outcome>,
    pub screening: Option<Screening>,
}

/// The changes to keep.
#[derive(Clone, Debug)]
pub struct Best {
    /// Positions among the trials.
    pub trials: Vec<usize>,
    pub outcome: Outcome,
    /// Whether its runs had no part in choosing it.
    pub is_fresh: bool,
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub verdict: Verdict,
    /// The positions of the trials whose changes both sides had.
    pub on_top_of: Vec<usize>,
    pub measured: Option<Measured>,
    /// Why, unless the figures say it. It ends in no full stop.
    pub reason: Option<String>,
    /// The lines of output that differ, each after a `-` or a `+`.
    pub difference: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Faster,
    NoGain,
    Slower,
    ChangedBehaviour,
    NotTried,
}

/// A saving with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Measured {
    pub saved_ns: i64,
    pub low_ns: i64,
    pub high_ns: i64,
    /// The time without the change.
    pub base_ns: u64,
    /// Of each side.
    pub runs: usize,
    /// Whether the whole command was timed, with no agent. Otherwise it is the recorded JVM's startup.
    pub is_plain: bool,
}

/// What one recorded run shows of lazy work.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Screening {
    pub gone_ns: u64,
    pub moved_ns: u64,
    /// Who pays for most of what moved.
    pub payer: Option<Payer>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Payer {
    pub frame: String,
    /// If that is the line of a static field: its class and its name.
    pub field: Option<(String, String)>,
}

#[derive(Clone, Debug)]
pub enum Edit {
    /// The kind is `None` on a JDK that has none.
    Cache {
        kind: Option<CacheKind>,
        repacking: Repacking,
    },
    Unpack(NestedJar),
    /// `-XX:TieredStopAtLevel=1`
    QuickCompiler,
    /// The first is the one that the trial is named after.
    Lazy(Vec<LazyEdit>),
    Background {
        class: String,
        main: Place,
    },
}

/// What has to happen to the class path before the JVM will cache it.
#[derive(Clone, Debug, Default)]
pub struct Repacking {
    pub unpacked: Option<NestedJar>,
    pub packed_folders: Vec<String>,
}

/// A Spring Boot jar.
#[derive(Clone, Debug)]
pub struct NestedJar {
    pub path: String,
    pub start_class: String,
    /// `BOOT-INF` or `WEB-INF`.
    pub folder: String,
}

/// Where an edit goes.
#[derive(Clone, Debug, Default)]
pub struct Place {
    pub class: String,
    /// With its package's folders.
    pub file: Option<String>,
    /// The first and the last of each stretch.
    pub lines: Vec<[u32; 2]>,
    /// Its jar.
    pub source: Option<String>,
    pub is_kotlin: bool,
    pub is_library: bool,
}

#[derive(Clone, Debug, Default)]
pub struct LazyEdit {
    pub place: Place,
    /// `None` for the whole initializer.
    pub field: Option<String>,
    /// All that the lines set.
    pub moved: Vec<MovedField>,
    /// Whether the lines are more than one assignment.
    pub is_block: bool,
    /// The methods that use those fields, among the classes that the command loaded.
    pub users: Vec<String>,
    /// The user's own line that pulls in a library's class.
    pub own_frame: Option<String>,
}

#[derive(Clone, Debug)]
pub struct MovedField {
    pub name: String,
    /// As Java writes it, without packages.
    pub type_name: String,
    pub is_final: bool,
    pub is_volatile: bool,
    /// Its keyword with a space, or nothing.
    pub visibility: &'static str,
}

impl Edit {
    pub const QUICK_COMPILER: &str = "-XX:TieredStopAtLevel=1";

    pub fn action(&self) -> Action {
        match self {
            Self::Cache { .. } | Self::Unpack(_) | Self::QuickCompiler => Action::Cache,
            Self::Lazy(_) => Action::Lazy,
            Self::Background { .. } => Action::Background,
        }
    }
}

impl Outcome {
    pub fn because(verdict: Verdict, reason: impl Into<String>) -> Self {
        Self {
            verdict,
            on_top_of: Vec::new(),
            measured: None,
            reason: Some(reason.into()),
            difference: Vec::new(),
        }
    }

    pub fn not_tried(reason: impl Into<String>) -> Self {
        Self::because(Verdict::NotTried, reason)
    }
}

impl Verdict {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Faster => "faster",
            Self::NoGain => "no-gain",
            Self::Slower => "slower",
            Self::ChangedBehaviour => "changed-behaviour",
            Self::NotTried => "not-tried",
        }
    }
}
