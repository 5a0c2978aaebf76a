//! The answer to `check` on bytecode, as a table, JSON or SARIF.

mod gaps;
mod json;
mod sarif;
mod table;
mod wording;

use std::path::PathBuf;

use clinit_analysis::hazards::{Finding, Hazards};
use clinit_bytecode::Warning;
pub use sarif::{SourceFiles, SourceLine};

/// Findings, ready to be written in any format.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct HazardReport<'a> {
    /// What was checked.
    pub inputs: &'a [PathBuf],
    /// What was found.
    pub hazards: &'a Hazards,
    /// The ids of a baseline, if there is one.
    pub baseline: Option<&'a [String]>,
    /// The parts of the inputs that could not be read, as [`clinit_bytecode::Program::damaged_inputs`] gives them.
    pub damaged: &'a [Warning],
}

impl<'a> HazardReport<'a> {
    /// The report with no baseline and no damage.
    pub fn new(inputs: &'a [PathBuf], hazards: &'a Hazards) -> Self {
        Self { inputs, hazards, baseline: None, damaged: &[] }
    }

    /// Whether no baseline lists a finding.
    pub fn is_new(&self, finding: &Finding) -> bool {
        !self.baseline.is_some_and(|known| known.iter().any(|id| finding.answers_to(id)))
    }

    /// The ids of the baseline that are no longer found, not even as possible or unreached.
    fn gone(&self) -> Vec<&'a str> {
        let Hazards { findings, possible, unreached, .. } = self.hazards;
        let is_gone =
            |id: &&String| !findings.iter().chain(possible).chain(unreached).any(|it| it.answers_to(id));
        self.baseline.into_iter().flatten().filter(is_gone).map(String::as_str).collect()
    }
}
