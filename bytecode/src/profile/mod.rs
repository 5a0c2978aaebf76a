//! Profiles: which classes a startup used, and which methods ran.

mod binary;
mod flags;
mod pattern;
mod text;

use std::path::Path;

pub use self::flags::{Bins, MethodFlags};
use crate::{Error, text_file};

/// A large app's text profile has about 10 MiB.
const LARGEST_MIB: u64 = 512;

/// The format of a [`Profile`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ProfileKind {
    /// Rules as in `baseline-prof.txt` and `startup-prof.txt`.
    Text,
    /// ART's binary profile, as an APK holds it and Android 9 to 11 write it.
    Binary010,
    /// ART's binary profile, as Android 12 and later write it.
    Binary015,
    /// Android's `preloaded-classes`: those that the zygote initializes before any app starts.
    Preloaded,
    /// The classes that a JVM loaded, from `-XX:DumpLoadedClassList` or a JDK's `lib/classlist`.
    ClassList,
}

/// One profile, not yet bound to a program.
#[derive(Clone, Debug)]
pub struct Profile {
    place: String,
    kind: ProfileKind,
    content: Content,
}

#[derive(Clone, Debug)]
enum Content {
    Names(text::Rules),
    Ids(binary::Binary),
}

/// How many rules a profile has. One that is repeated counts once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RuleCounts {
    /// Rules for classes, array classes included.
    pub classes: u64,
    /// Rules for methods, by their flags.
    pub methods: Bins,
    /// How many of all these have wildcards.
    pub wildcards: u64,
}

impl Profile {
    /// Reads a profile of any [`ProfileKind`], which its content tells.
    ///
    /// # Errors
    /// If the file cannot be read, is past a limit, or is no profile.
    pub fn load(path: &Path) -> Result<Self, Error> {
        Self::parse(&path.display().to_string(), &text_file::read(path, LARGEST_MIB)?)
    }

    /// Reads a profile from its bytes. Errors name `place`, and the line or offset.
    ///
    /// # Errors
    /// If it is damaged, past a limit, or no profile.
    pub fn parse(place: &str, bytes: &[u8]) -> Result<Self, Error> {
        let unusable = |problem: String| Error::Unusable { place: place.into(), problem };
        let (kind, content) = if bytes.starts_with(binary::MAGIC) {
            binary::parse(bytes).map(|(kind, ids)| (kind, Content::Ids(ids))).map_err(unusable)?
        } else if bytes.starts_with(binary::METADATA_MAGIC) {
            return Err(unusable("this is only a profile's metadata; give the .prof file beside it".into()));
        } else {
            text::parse(place, bytes).map(|(kind, rules)| (kind, Content::Names(rules)))?
        };
        Ok(Self { place: place.into(), kind, content })
    }

    /// Its file, then each nested entry after a `!/`.
    pub fn place(&self) -> &str {
        &self.place
    }

    /// Its format.
    pub fn kind(&self) -> ProfileKind {
        self.kind
    }

    /// Counts its rules. In a binary profile, each class and method is one.
    pub fn rule_counts(&self) -> RuleCounts {
        let mut counts = RuleCounts::default();
        match &self.content {
            Content::Names(rules) => {
                counts.classes = rules.classes.len() as u64;
                counts.wildcards = rules.wildcards.len() as u64;
                rules.methods.values().for_each(|&flags| counts.methods.add(flags, 1));
                for rule in &rules.wildcards {
                    match rule.method {
                        Some((_, flags)) => counts.methods.add(flags, 1),
                        None => counts.classes += 1,
                    }
                }
            }
            Content::Ids(ids) => {
                for file in &ids.files {
                    counts.classes += file.classes.len() as u64;
                    file.methods.flagged().for_each(|flags| counts.methods.add(flags, 1));
                }
            }
        }
        counts
    }
}
