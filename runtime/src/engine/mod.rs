//! Running a scenario. One [`machine::Machine`] executes the steps; an engine decides when each thread moves.

mod cores;
mod explore;
mod fiber;
mod gate;
mod ledger;
mod machine;
mod outcome;
mod replay;
mod threads;
mod virtual_time;
mod world;

use std::num::NonZeroU32;

use crate::{Mistake, Run, Scenario, mistake::quoted};
pub use explore::{Budget, Exploration, Verdict, explore};
pub use gate::Operation;
use machine::Machine;
pub use replay::{TurnTaken, replay};

/// How to run a scenario. The default is as the scenario says.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// Overrides the scenario's `cores`.
    pub cores: Option<NonZeroU32>,
    /// Overrides the scenario's `until`.
    pub until: Option<String>,
    /// Puts each load into [`Run::spans`]. A recording has several for each class.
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
        unless_mark_is_missed(scenario, self.play(scenario, options)?)
    }

    /// A run that may miss its mark.
    pub(crate) fn play(self, scenario: &Scenario, options: &Options) -> Result<Run, Mistake> {
        let machine = Machine::new(scenario, options)?;
        let finished = match self {
            Self::Virtual => virtual_time::drive(machine),
            Self::Threads => threads::drive(machine)?,
        };
        Ok(finished.into_run())
    }
}

fn unless_mark_is_missed(scenario: &Scenario, run: Run) -> Result<Run, Mistake> {
    match run.until {
        Some(mark) if run.startup.is_none() && run.deadlock.is_empty() => {
            Err(Mistake::new(format!("the mark {} is never reached", quoted(scenario.mark_name(mark))))
                .with_help(
                    "its thread fails or never starts, its class is never used, or the run ends first",
                ))
        }
        _ => Ok(run),
    }
}

/// Runs a scenario in virtual time. The same input always gives the same run.
///
/// At each instant the earliest-declared thread that can move does so, until it spends time or waits.
///
/// # Errors
/// If the milestone is an unknown mark, or one that the run ends without reaching. A deadlock is no error.
pub fn simulate(scenario: &Scenario, options: &Options) -> Result<Run, Mistake> {
    Engine::Virtual.run(scenario, options)
}

/// Runs a scenario on real threads, in real time. The operating system decides races.
///
/// # Errors
/// As [`simulate`], and if there are over 10,000 threads or the system refuses one.
pub fn run_on_threads(scenario: &Scenario, options: &Options) -> Result<Run, Mistake> {
    Engine::Threads.run(scenario, options)
}
