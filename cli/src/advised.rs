//! Advice on a command's input, with all that it is about.

use std::borrow::Cow;

use anyhow::Result;
use clinit_analysis::{Advice, Dependencies, Knowledge, prediction_options};
use clinit_report::{AdviceReport, RunReport};
use clinit_runtime::{Run, Scenario, simulate};

use crate::{
    input::{Input, RunFlags},
    program::ProgramFlags,
};

pub struct Advised<'a> {
    pub scenario: Cow<'a, Scenario>,
    pub run: Run,
    /// Empty if the run deadlocks.
    advice: Advice,
    code: Option<Dependencies>,
}

impl<'a> Advised<'a> {
    /// `warn` is told if the class path lacks classes.
    pub fn of(
        input: &'a Input,
        how: &RunFlags,
        program: &ProgramFlags,
        warn: impl FnOnce(String),
    ) -> Result<Self> {
        let scenario = input.typical()?;
        let options = prediction_options(&scenario, &how.options());
        let run = input.blame(simulate(&scenario, &options))?;
        let code = program.dependencies(&scenario, &run, warn)?;
        let knowledge = Knowledge {
            code: code.as_ref(),
            profile: Some(&input.profile),
            own_code: &how.own,
            recorded: Some(&input.scenario),
        };
        let advice = match run.deadlock.is_empty() {
            true => input.blame(Advice::knowing(&scenario, &run, &options, &knowledge))?,
            false => Advice::default(),
        };
        Ok(Self { scenario, run, advice, code })
    }

    /// `recorded` is the report of the input as it is.
    pub fn report<'r>(&'r self, recorded: RunReport<'r>) -> AdviceReport<'r> {
        let mut evened = recorded;
        (evened.scenario, evened.run, evened.critical_path) = (&self.scenario, &self.run, None);
        let report = AdviceReport::new(evened, &self.advice).with_code(self.code.as_ref());
        if self.run.deadlock.is_empty() { report.with_recorded(recorded) } else { report }
    }
}
