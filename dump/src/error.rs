use std::io;

use crate::Dump;

/// Why a file gave no dump.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The system could not read it.
    #[error("cannot read it: {0}")]
    Unreadable(io::Error),
    /// It is over [`Dump::LARGEST_MIB`].
    #[error("it is larger than the limit of {} MiB; cut the dump out of it", Dump::LARGEST_MIB)]
    TooLarge,
    /// It holds something else.
    #[error("this is no thread dump: {0}\nto take one, run `jcmd PID Thread.print -l`")]
    NoDump(&'static str),
    /// It begins as a dump in JSON, and does not go on as one.
    #[error("the JSON dump that begins at line {line} is damaged or cut short: {problem}")]
    Json {
        /// Where the dump begins.
        line: usize,
        /// What is wrong, and where within the dump.
        problem: String,
    },
}
