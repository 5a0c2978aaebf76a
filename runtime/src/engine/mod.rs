//! Running a scenario. One [`machine::Machine`] executes the steps; an engine decides when each thread moves.

mod cores;
mod fiber;
mod ledger;
mod machine;
mod outcome;
mod threads;
mod virtual_time;
mod world;

use std::num::NonZeroU32;

pub use threads::run_on_threads;
pub use virtual_time::simulate;

use crate::{Mistake, Run, Scenario};

/// How to run a scenario. The default is as the scenario says.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// Overrides the scenario's `cores`.
    pub cores: Option<NonZeroU32>,
    /// Overrides the scenario's `until`.
    pub until: Option<String>,
    /// Fills [`Run::spans`].
    pub timeline: bool,
}

/// What makes time pass.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// See [`simulate`].
    #[default]
    Virtual,
    /// See [`run_on_threads`].
    Threads,
}

impl Engine {
    /// Runs a scenario on this engine.
    ///
    /// # Errors
    /// As the engine's own function says.
    pub fn run(self, scenario: &Scenario, options: &Options) -> Result<Run, Mistake> {
        match self {
            Self::Virtual => simulate(scenario, options),
            Self::Threads => run_on_threads(scenario, options),
        }
    }
}
