//! Why a class failed.

use std::io::{self, Write};

use clinit_analysis::Failure;
use clinit_runtime::{ClassRun, Ending, Scenario, Step};
use serde::Serialize;

use crate::{
    grid::{ALARM, DIM},
    text::{count, printable},
};

const FRAMES_SHOWN: usize = 8;
const MASK: &str = "***";

#[derive(Serialize)]
pub(crate) struct FailureJson<'a> {
    pub class: &'a str,
    /// The class whose initializer threw first.
    thrown_by: Option<&'a str>,
    /// The exception, and then each cause.
    exceptions: Vec<ExceptionJson<'a>>,
    /// The sites that asked again.
    later_uses: Vec<&'a str>,
}

#[derive(Serialize)]
struct ExceptionJson<'a> {
    exception: &'a str,
    message: Option<&'a str>,
    stack: Vec<String>,
}

impl<'a> FailureJson<'a> {
    /// `None` unless the class failed. It has no later uses yet.
    pub fn of(scenario: &'a Scenario, claimed: &ClassRun) -> Option<Self> {
        let failure = (claimed.ending == Ending::Failed).then(|| Failure::of(scenario, claimed.class))?;
        let exceptions = failure.iter().flat_map(|failure| failure.thrown).map(|thrown| ExceptionJson {
            exception: &thrown.exception,
            message: thrown.message.as_deref(),
            stack: scenario.info().observed.stack(thrown.stack).map(ToString::to_string).collect(),
        });
        Some(Self {
            class: scenario.class_name(claimed.class),
            thrown_by: failure.map(|failure| scenario.class_name(failure.class)),
            exceptions: exceptions.collect(),
            later_uses: Vec::new(),
        })
    }

    /// Only a recording has no step that did not run.
    pub fn with_later_uses(mut self, scenario: &'a Scenario, claimed: &ClassRun) -> Self {
        let steps = scenario
            .all_steps()
            .iter()
            .filter(|_| scenario.info().origin == clinit_runtime::Origin::Recorded);
        let sites = steps.filter_map(|step| match *step {
            Step::Try(class, site) if class == claimed.class && site != claimed.site => site,
            _ => None,
        });
        self.later_uses = sites.map(|site| scenario.site_name(site)).collect();
        self.later_uses.sort_unstable();
        self.later_uses.dedup();
        self
    }

    /// The deepest cause and whose it is, for a list.
    pub fn summary(&self) -> Option<String> {
        let elsewhere = self.elsewhere().map(|class| format!(", in {}", printable(class)));
        Some(self.exceptions.last()?.title() + &elsewhere.unwrap_or_default())
    }

    fn elsewhere(&self) -> Option<&'a str> {
        self.thrown_by.filter(|&class| class != self.class)
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        write!(out, "\n{ALARM}It failed{ALARM:#}")?;
        match self.elsewhere() {
            Some(class) => writeln!(out, ", since the initializer of {} had thrown", printable(class))?,
            None if self.exceptions.is_empty() => writeln!(out, ", and the scenario does not say with what")?,
            None => writeln!(out, ", since its initializer threw")?,
        }
        for (position, thrown) in self.exceptions.iter().enumerate() {
            writeln!(out, "  {}{}", if position > 0 { "Caused by: " } else { "" }, thrown.title())?;
            thrown
                .stack
                .iter()
                .take(FRAMES_SHOWN)
                .try_for_each(|frame| writeln!(out, "    at {}", printable(frame)))?;
            if thrown.stack.len() > FRAMES_SHOWN {
                writeln!(
                    out,
                    "    {DIM}({}){DIM:#}",
                    count(thrown.stack.len() - FRAMES_SHOWN, "more frame")
                )?;
            }
        }
        if self.exceptions.iter().any(|thrown| thrown.message == Some(MASK)) {
            writeln!(out, "  {DIM}A message may hold a secret. Record with --keep-values to see it.{DIM:#}")?;
        }
        writeln!(
            out,
            "  Each later use gets a NoClassDefFoundError{}",
            if self.later_uses.is_empty() { "." } else { ":" }
        )?;
        self.later_uses
            .iter()
            .take(FRAMES_SHOWN)
            .try_for_each(|site| writeln!(out, "    at {}", printable(site)))
    }
}

impl ExceptionJson<'_> {
    fn title(&self) -> String {
        let message = self.message.map(|message| format!(": {message}")).unwrap_or_default();
        printable(&format!("{}{message}", self.exception)).into()
    }
}
