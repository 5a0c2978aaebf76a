//! The report of one run.

mod android;
mod budget;
mod csv;
mod folded;
mod headline;
mod json;
mod methods;
mod overcount;
mod path;
mod perfetto;
mod repeats;
mod rows;
mod sums;
mod table;
mod warnings;
mod what_if;

use clinit_analysis::{CriticalPath, Ownership, profile::Profile};
use clinit_runtime::{Engine, Repeats, Run, Scenario};

use crate::Recordings;
pub(crate) use android::Listing;
pub(crate) use budget::Part;
pub(crate) use json::{ClassJson, StuckThread, reason_word, state_word};
pub(crate) use methods::OutsideJson;
pub use rows::{Column, GroupBy};
pub(crate) use sums::Sums;
pub(crate) use table::ending_note;
pub use warnings::RunWarning;
pub(crate) use what_if::{WhatIfJson, effect};

/// Which rows to show, and what to warn of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct View {
    /// The order of the rows. Without it, a table or a top is by self time and the rest is in order of claim.
    pub sort: Option<Column>,
    /// How many rows. Without it, a table has ten and other formats have all.
    pub top: Option<usize>,
    /// Makes the rows sums over classes.
    pub group_by: Option<GroupBy>,
    /// An initializer with more self time than this is warned of.
    pub slow_ns: u64,
}

impl Default for View {
    fn default() -> Self {
        Self { sort: None, top: None, group_by: None, slow_ns: 10_000_000 }
    }
}

/// A run, ready to be written in any format.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RunReport<'a> {
    /// What was run.
    pub scenario: &'a Scenario,
    /// What happened.
    pub run: &'a Run,
    /// What it ran on.
    pub engine: Engine,
    /// Whether it is the replay of a schedule.
    pub scheduled: bool,
    /// Which rows to show.
    pub view: View,
    /// Further runs of the same scenario.
    pub repeats: Option<&'a Repeats>,
    /// The folder that the scenario is the median of.
    pub recordings: Option<&'a Recordings>,
    /// The run's critical path.
    pub critical_path: Option<&'a CriticalPath>,
    /// The packages, classes and jars that are the user's own code. With none, the main class decides.
    pub own_code: &'a [String],
    /// The samples of the scenario, or of its whole folder.
    #[doc(hidden)]
    pub profile: Option<&'a Profile>,
    pub(crate) comparison: Option<what_if::Comparison<'a>>,
}

impl<'a> RunReport<'a> {
    /// The default view of a run on the virtual engine.
    pub fn new(scenario: &'a Scenario, run: &'a Run) -> Self {
        Self {
            scenario,
            run,
            engine: Engine::Virtual,
            scheduled: false,
            view: View::default(),
            repeats: None,
            recordings: None,
            critical_path: None,
            own_code: &[],
            profile: None,
            comparison: None,
        }
    }

    pub(crate) fn ownership(&self) -> Ownership<'a> {
        Ownership::of(self.scenario, self.run, self.own_code)
    }

    /// Samples belong to the program as it was recorded.
    pub(crate) fn samples(&self) -> Option<&'a Profile> {
        self.profile.filter(|profile| profile.runs() > 0 && self.comparison.is_none())
    }

    /// Whether the scenario has samples, and the run has the times that they were taken at.
    pub(crate) fn fits_its_samples(&self) -> bool {
        self.scenario.info().observed.is_deep()
            && self.is_as_recorded()
            && self.run.cores == self.scenario.info().cores
    }

    /// Whether the run has the scenario's own times, which its waits for a core refer to.
    pub(crate) fn is_as_recorded(&self) -> bool {
        self.comparison.is_none() && !self.scheduled && self.engine == Engine::Virtual
    }
}
