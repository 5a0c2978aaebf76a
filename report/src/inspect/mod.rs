//! The answer to `inspect`.

mod details;
mod json;
mod profile;
mod rules;
mod table;

use std::{path::PathBuf, time::Duration};

use clinit_bytecode::{DexDetails, ProfileKind, summary::Summary};

pub use self::rules::ProfileReport;

const DEFAULT_TOP: usize = 10;

/// The statistics of a program, ready to be written.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct InspectReport<'a> {
    /// How many rows each list of the table has. Without it, ten.
    pub top: Option<usize>,
    /// The statistics of `--detail`.
    #[doc(hidden)]
    pub details: Option<&'a DexDetails>,
    inputs: &'a [PathBuf],
    summary: &'a Summary,
    time: Duration,
}

impl<'a> InspectReport<'a> {
    /// The report of `summary`, which took `time` to make from `inputs`.
    pub fn new(inputs: &'a [PathBuf], summary: &'a Summary, time: Duration) -> Self {
        Self { top: None, details: None, inputs, summary, time }
    }

    fn top(&self) -> usize {
        self.top.unwrap_or(DEFAULT_TOP)
    }

    fn ns_per_instruction(&self) -> Option<f64> {
        let instructions = self.summary.total.instructions;
        (instructions > 0).then(|| self.time.as_nanos() as f64 / instructions as f64)
    }
}

/// Its word in JSON, and its description in a table.
fn kind_words(kind: ProfileKind) -> (&'static str, &'static str) {
    match kind {
        ProfileKind::Text => ("text", "text profile"),
        ProfileKind::Binary010 => ("binary-010", "binary profile 010"),
        ProfileKind::Binary015 => ("binary-015", "binary profile 015"),
        ProfileKind::Preloaded => ("preloaded-classes", "list of preloaded classes"),
        ProfileKind::ClassList => ("class-list", "JVM class list"),
        ProfileKind::LoadLog => ("load-log", "JVM log of loaded classes"),
        _ => ("other", "profile"),
    }
}
