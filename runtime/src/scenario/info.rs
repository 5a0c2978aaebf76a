//! What a scenario says about itself.

use std::{collections::BTreeMap, num::NonZeroU32, sync::Arc};

use super::observed::Observed;

/// The top-level keys of a scenario.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Info {
    /// A title for reports.
    pub name: Option<String>,
    /// How many threads can work at full speed at once. `None` is no limit.
    pub cores: Option<NonZeroU32>,
    /// The mark at which startup is over. `None` is the main thread's end.
    pub until: Option<String>,
    /// Where the times come from.
    pub origin: Origin,
    /// How it was recorded.
    pub recording: Option<Recording>,
    #[doc(hidden)]
    pub observed: Arc<Observed>,
}

impl Info {
    /// Which of its command's JVMs was recorded and how many there were, if there were several.
    pub fn jvm_of_several(&self) -> Option<(NonZeroU32, NonZeroU32)> {
        let recording = self.recording.as_ref()?;
        recording.jvm_number.zip(recording.jvm_count)
    }
}

/// Where a scenario's times come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// A person or a script.
    #[default]
    Written,
    /// The recorder, in a real JVM.
    Recorded,
    /// Another tool's trace.
    Traced,
    /// A model.
    Estimated,
}

impl Origin {
    pub(crate) const ALL: [Self; 4] = [Self::Written, Self::Recorded, Self::Traced, Self::Estimated];

    /// Its word in a scenario file.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Written => "written",
            Self::Recorded => "recorded",
            Self::Traced => "traced",
            Self::Estimated => "estimated",
        }
    }
}

/// The circumstances of a recording.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Recording {
    /// The program and its arguments. The recorder masks their values, unless it is told not to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub command: Vec<String>,
    /// The JVM's name and version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jvm: Option<String>,
    /// Which of the command's JVMs it was, from 1 in order of start, if there were several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jvm_number: Option<NonZeroU32>,
    /// How many there were, in that case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jvm_count: Option<NonZeroU32>,
    /// The recorder's back end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backend: Option<String>,
    /// Why the native back end did not fit, if another took its place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fallback_reason: Option<String>,
    /// What the back end could not see, each as a phrase.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unseen: Vec<String>,
    /// The cores that the program could use.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host_cores: Option<NonZeroU32>,
    /// From the start of the process to time zero.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub launch_ns: Option<u64>,
    /// From time zero until the JVM had booted, and turned to the program.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub boot_ns: Option<u64>,
    /// The processor time of the JIT compilers, over the whole run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compilers_ns: Option<u64>,
    /// That of the garbage collector.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub collector_ns: Option<u64>,
    /// Whether the JVM was given a class-data archive or an AOT cache.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub uses_cache: bool,
    /// When the command was started, in milliseconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_ms: Option<u64>,
    /// The share of the program's cores that other processes used while the command ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_load_percent: Option<u64>,
    /// By thread, each time in startup that it was ready to run and had no core: the start and the length, in
    /// nanoseconds. The steps count that time as `work` or `load`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub core_waits: BTreeMap<String, Vec<[u64; 2]>>,
}

impl Recording {
    /// What a sampled trace has in [`Recording::unseen`].
    #[doc(hidden)]
    pub const BETWEEN_SAMPLES: &str = "initializers between two samples";

    #[doc(hidden)]
    pub fn is_sampled(&self) -> bool {
        self.unseen.iter().any(|phrase| phrase == Self::BETWEEN_SAMPLES)
    }

    /// The feature release of its JVM, such as 17.
    pub fn jdk_release(&self) -> Option<u32> {
        let version = self.jvm.as_deref()?.rsplit(' ').next()?;
        let mut numbers = version.split(|c: char| !c.is_ascii_digit()).map(|number| number.parse().ok());
        match (numbers.next()?, version.contains('.').then(|| numbers.next()?).flatten()) {
            // JDK 8 gives HotSpot's own version, as in `25.412-b08`.
            (Some(25), Some(1..)) => Some(8),
            (release, _) => release,
        }
    }
}
