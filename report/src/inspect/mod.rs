//! The answer to `inspect`.

mod details;
mod json;
mod profile;
mod rules;
mod table;

use std::{path::PathBuf, time::Duration};

use clinit_bytecode::{DexDetails, ProfileKind, Summary};

pub use self::rules::RulesReport;

const DEFAULT_TOP: usize = 10;

/// The statistics of a program, ready to be written.
#[derive(Clone, Copy, Debug)]
pub struct InspectReport<'a> {
    inputs: &'a [PathBuf],
    summary: &'a Summary,
    details: Option<&'a DexDetails>,
    time: Duration,
    top: usize,
}

impl<'a> InspectReport<'a> {
    /// The report of `summary`, which took `time` to make from `inputs`. `top` limits the table's lists.
    pub fn new(inputs: &'a [PathBuf], summary: &'a Summary, time: Duration, top: Option<usize>) -> Self {
        Self { inputs, summary, details: None, time, top: top.unwrap_or(DEFAULT_TOP) }
    }

    /// Adds the statistics of `--detail`.
    pub fn with_details(self, details: Option<&'a DexDetails>) -> Self {
        Self { details, ..self }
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
        _ => ("other", "profile"),
    }
}
