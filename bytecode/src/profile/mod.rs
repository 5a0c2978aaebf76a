//! Profiles: which classes a startup used, and which methods ran.

mod binary;
mod by_id;
mod by_name;
mod flags;
mod load_log;
mod pattern;
mod text;
mod usage;

use std::{fs::File, io::Read, path::Path};

use bytes::Bytes;

pub use self::{
    flags::{ByFlags, MethodFlags},
    usage::{ProfileFit, Usage},
};
use crate::{
    Error, Program,
    input::{self, Attachment},
    text_file,
};

/// A large app's text profile has about 10 MiB.
const LARGEST_TEXT_MIB: usize = 256;
/// An APK that holds one may be much larger.
const LARGEST_FILE_MIB: u64 = 4096;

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
    /// The same from `-verbose:class` or `-Xlog:class+load`, which leave out no class loader.
    LoadLog,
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
    pub methods: ByFlags,
    /// How many of all these have wildcards.
    pub wildcards: u64,
}

impl Profile {
    /// Reads a profile of any [`ProfileKind`], which its content tells; or the one in a `.dm`, APK, AAB or AAR.
    ///
    /// # Errors
    /// If the file cannot be read, is past a limit, or is no profile.
    pub fn load(path: &Path) -> Result<Self, Error> {
        // A pipe cannot be looked into first.
        let mut start = [0; 4];
        let is_plain = path.is_file()
            && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
            && !is_zip(&start);
        let limit_mib = if is_plain { LARGEST_TEXT_MIB as u64 } else { LARGEST_FILE_MIB };
        let (place, data) = (path.display().to_string(), Bytes::from(text_file::read(path, limit_mib)?));
        if is_zip(&data) {
            Self::attached(&input::carried_profile(&data, &place)?)
        } else {
            Self::parse(&place, &data)
        }
    }

    /// Whether a file is meant as a profile and as nothing else, though it may be a damaged one.
    #[doc(hidden)]
    pub fn is_one(path: &Path) -> bool {
        text_file::read(path, LARGEST_TEXT_MIB as u64).map(Bytes::from).is_ok_and(|data| {
            if is_zip(&data) {
                return input::carried_profile(&data, "").is_ok_and(|profile| profile.is_dex_metadata());
            }
            data.starts_with(binary::MAGIC)
                || data.starts_with(binary::METADATA_MAGIC)
                || text::begins_like_one(&data)
        })
    }

    fn attached(attachment: &Attachment) -> Result<Self, Error> {
        let data = attachment.read().map_err(|fault| Error::unusable(fault.place, fault.problem))?;
        Self::parse(&attachment.place(), &data)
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
        } else if bytes.len() > LARGEST_TEXT_MIB << 20 {
            return Err(unusable(format!("a text profile may have at most {LARGEST_TEXT_MIB} MiB")));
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

fn is_zip(data: &[u8]) -> bool {
    data.starts_with(b"PK\x03\x04") || data.starts_with(b"PK\x05\x06")
}

impl Program {
    /// The profiles that the inputs carry: an APK's or AAB's `baseline.prof`, and an AAR's `baseline-prof.txt`.
    /// A damaged one is left out, with a warning.
    pub fn own_profiles(&self) -> Vec<Profile> {
        let own =
            self.attachments().iter().filter(|attachment| attachment.is_profile()).map(Profile::attached);
        own.filter_map(|profile| profile.map_err(|error| self.warn(error.into())).ok()).collect()
    }
}
