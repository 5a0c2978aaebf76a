//! Why there is no recording.

use std::{io, path::PathBuf};

use clinit_runtime::Mistake;

/// Why a command, or one of its JVMs, could not be recorded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No back end runs here.
    #[error(
        "recording needs Linux with glibc or macOS, and this is {} on {}\n\
         record in a container or on another machine: the scenario runs anywhere",
        std::env::consts::OS,
        std::env::consts::ARCH
    )]
    Platform,
    /// The agent cannot be put where a JVM could load it.
    #[error("cannot use the temporary folder {}: {reason}\nno other place would do either; set TMPDIR to a writable folder that is not mounted noexec", folder.display())]
    TemporaryFolder {
        /// The first that was tried.
        folder: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// A pattern is not a regular expression.
    #[error("{0}")]
    Pattern(String),
    /// The command did not start.
    #[error("cannot run `{program}`: {reason}")]
    Spawn {
        /// Its first word.
        program: String,
        /// The system's answer.
        reason: io::Error,
    },
    /// The system would not let the command be watched, or its events be read.
    #[error("cannot follow the command: {0}")]
    System(io::Error),
    /// The back end does not fit the JVM, which ran untouched.
    #[error("{jvm} ran unrecorded: {reason}")]
    Refused {
        /// The JVM's name and version.
        jvm: String,
        /// What did not fit.
        reason: String,
    },
    /// The JVM ended before it initialized a class.
    #[error("a JVM ended before it initialized any class")]
    Empty,
    /// The JVM's event file is blank.
    #[error("a JVM wrote no event: it was killed as it started, or the temporary folder's disk is full")]
    Blank,
    /// An event file cannot be decoded.
    #[error("{0}")]
    Format(String),
    /// An event contradicts those before it.
    #[error("event {0} does not follow from the events before it")]
    Inconsistent(usize),
    /// The recording is beyond what a scenario can hold.
    #[error("the recording is not a valid scenario: {0}")]
    Scenario(Mistake),
}
