//! The runs of the base and of the head, and loading them from files.

use std::path::Path;

use anyhow::Result;
use clinit_analysis::diff::{Diff, Gate, RunCosts};
use clinit_report::RunReport;
use clinit_runtime::{Engine, Format, Mistake, Run, Scenario, Series, masked_line};

use crate::input::{self, Input, RunFlags};

/// What came of getting the runs.
pub enum Outcome {
    Runs(Sides),
    Halt(Box<Halt>),
    /// With the exit status. The reason has been given.
    Failure(u8),
}

/// A run that deadlocked, or never ended.
pub struct Halt {
    pub is_head: bool,
    pub scenario: Scenario,
    pub run: Run,
}

pub struct Sides {
    costs: [Series<RunCosts>; 2],
    /// The runs themselves, if one of each side is to be shown.
    whole: Option<[Series<(Scenario, Run)>; 2]>,
}

impl Sides {
    pub fn new(keeps_runs: bool) -> Self {
        Self { costs: Default::default(), whole: keeps_runs.then(Default::default) }
    }

    /// Side 0 is the base.
    pub fn add(&mut self, side: usize, scenario: Scenario, run: Run) -> Result<(), Mistake> {
        self.costs[side].push(run.startup_ns(), RunCosts::of(&scenario, &run)?);
        if let Some(whole) = &mut self.whole {
            whole[side].push(run.startup_ns(), (scenario, run));
        }
        Ok(())
    }

    pub fn compare(&self, gate: Gate) -> Result<Diff, Mistake> {
        Diff::between(self.costs[0].runs(), self.costs[1].runs(), gate)
    }

    pub fn medians(&self) -> [RunReport<'_>; 2] {
        [0, 1].map(|side| {
            let (scenario, run) =
                self.whole.as_ref().and_then(|whole| whole[side].median()).expect("the runs were kept");
            RunReport::new(scenario, run)
        })
    }

    /// If both sides deadlock, it is the head's that needs mending.
    pub fn load(mut self, places: [&Path; 2], how: &RunFlags) -> Result<Outcome> {
        let mut halt = None;
        for (side, place) in places.into_iter().enumerate() {
            for file in input::files(place)? {
                let input = Input::from_file(&file).map_err(|error| with_hint_to_record(error, &file))?;
                let run = input.run(Engine::Virtual, &how.options())?;
                if !run.deadlock.is_empty() {
                    halt = Some(Box::new(Halt { is_head: side == 1, scenario: input.scenario, run }));
                    break;
                }
                self.add(side, input.scenario, run).map_err(|mistake| mistake.in_file(&file))?;
            }
        }
        Ok(halt.map_or(Outcome::Runs(self), Outcome::Halt))
    }
}

/// A side that is not named like a scenario may be a jar to run, or a command.
fn with_hint_to_record(mut error: anyhow::Error, side: &Path) -> anyhow::Error {
    let hint = match side.extension() {
        _ if input::is_stdin(side) || Format::of(side).is_ok() => return error,
        Some(extension) if extension == "jar" && side.is_file() => {
            "to compare two jars, run them: clinit diff --record 'java -jar old.jar' 'java -jar new.jar'"
        }
        _ if input::is_importable(side) => return error,
        _ => "give a .toml or .json scenario or a folder of them; to compare two commands, add --record",
    };
    if let Some(mistake) = error.downcast_mut::<Mistake>() {
        mistake.help = Some(hint.into());
        let text = side.to_string_lossy();
        mistake.file = Some(if text.contains(" -") { masked_line(&text).into() } else { side.into() });
    }
    error
}
