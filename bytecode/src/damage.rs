//! What can be wrong with an input, and where.

use std::{fmt, io, path::PathBuf};

/// A fault in the bytes of one file or archive entry.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("at offset {offset}: {problem}")]
#[non_exhaustive]
pub struct Damage {
    /// Bytes from the start of the file or inflated entry.
    pub offset: usize,
    /// What was wrong there.
    pub problem: String,
}

impl Damage {
    #[cold]
    pub(crate) fn new(offset: usize, problem: impl Into<String>) -> Self {
        Self { offset, problem: problem.into() }
    }
}

/// Something that was left out, or does not fit, while the rest was read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Warning {
    /// The file, then each nested entry after a `!/`.
    pub place: String,
    /// What is wrong, with its offset if it has one.
    pub problem: String,
}

impl Warning {
    pub(crate) fn new(place: impl Into<String>, problem: impl fmt::Display) -> Self {
        Self { place: place.into(), problem: problem.to_string() }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.problem)
    }
}

/// Why an input could not be used at all.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file could not be opened or read.
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The file is not what it seems, has no code, or is past a limit.
    #[error("{place}: {problem}")]
    Unusable {
        /// The file, then each nested entry after a `!/`.
        place: String,
        /// What is wrong, and what to do about it.
        problem: String,
    },
}

impl Error {
    pub(crate) fn unusable(place: impl Into<String>, problem: impl Into<String>) -> Self {
        Self::Unusable { place: place.into(), problem: problem.into() }
    }
}

impl From<Error> for Warning {
    fn from(error: Error) -> Self {
        match error {
            Error::Unreadable { path, cause } => {
                Self::new(path.display().to_string(), format!("cannot read it: {cause}"))
            }
            Error::Unusable { place, problem } => Self { place, problem },
        }
    }
}
