//! The JVMs of one run, as scenarios and as files.

use std::{path::Path, time::Duration};

use anyhow::Result;
use clinit_capture::{Capture, Error, EventLog, Pattern, Recorded, events};
use clinit_report::{provenance::jvm_of_several, text::time};
use clinit_runtime::Format;

use crate::{jvm_choice::Candidate, output::Output};

pub const NOT_FOUND: u8 = 127;
const NO_JVM: &str = "the command started no JVM that loaded the agent";
const AGENT_LOST: &str = "the agent travels in JAVA_TOOL_OPTIONS, which a script may clear and a container or a running daemon never sees";

pub const NO_MILESTONE: &str = "no JVM was being recorded when the match was printed";

pub const TIME_ONLY: &str = "the match was printed by native code or another process, not by a Java thread
startup time is right, but there is no critical path to it, and no change is predicted to save anything";

pub struct Jvm {
    pub log: EventLog,
    pub recorded: Recorded,
}

impl Jvm {
    /// Its main class or jar, and which JVM it is if there are several.
    pub fn title(&self) -> String {
        let Recorded { main, scenario, .. } = &self.recorded;
        scenario
            .info()
            .jvm_of_several()
            .map_or(main.clone(), |place| format!("{main} ({})", jvm_of_several(place)))
    }

    pub fn loss(&self) -> Option<String> {
        self.recorded.left_out.as_ref().map(|lost| format!("the recording leaves out {lost}"))
    }

    /// Why it has another back end than the best.
    pub fn fallback(&self) -> Option<String> {
        let reason = self.recorded.scenario.info().recording.as_ref()?.fallback_reason.as_ref()?;
        Some(format!(
            "the native back end does not fit this JVM: {reason}\nthe portable one was used, which sees less and costs more"
        ))
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let format = Format::of(path)?;
        Output::new(Some(path), &[])?.write(|out| self.recorded.scenario.write(format, out))
    }
}

pub fn save_events(log: &EventLog, beside: &Path) -> Result<()> {
    let path = beside.with_extension(events::file::EXTENSION);
    Output::new(Some(&path), &[])?.write(|out| out.write_all(log.as_bytes()))
}

/// Why a run, or one of its JVMs, gave no scenario.
pub struct Missing {
    pub reason: String,
    pub log: Option<EventLog>,
    /// Whether the agent could not be in it. It may then have been the program, and the others only its helpers.
    pub is_refused: bool,
}

pub fn candidates(jvms: &[Jvm]) -> Vec<Candidate<'_>> {
    jvms.iter().zip(1..).map(|(jvm, position)| Candidate::new(&jvm.recorded.scenario, position)).collect()
}

/// The JVMs in order of start.
pub fn of(capture: Capture) -> (Vec<Jvm>, Vec<Missing>) {
    let (mut jvms, mut missing) = (Vec::new(), Vec::new());
    let reason = match (&capture.obstacle, capture.status) {
        (Some(obstacle), _) => Some(obstacle.to_string()),
        _ if !capture.logs.is_empty() => None,
        (_, 0) => Some(format!("{NO_JVM}\n{AGENT_LOST}")),
        (_, NOT_FOUND) => Some(format!(
            "{NO_JVM}, and ended with status {NOT_FOUND}, which means that a program was not found"
        )),
        (_, status) => Some(format!(
            "{NO_JVM}, and ended with status {status}\nsee that it runs without clinit; if it does, {AGENT_LOST}; \
             nor does a JVM start with it while it writes a class-data archive"
        )),
    };
    missing.extend(reason.map(|reason| Missing { reason, log: None, is_refused: true }));
    for log in capture.logs {
        match log.to_scenario() {
            Ok(recorded) => jvms.push(Jvm { log, recorded }),
            Err(error) => missing.push(Missing {
                reason: error.to_string(),
                log: Some(log),
                is_refused: matches!(error, Error::Refused { .. }),
            }),
        }
    }
    (jvms, missing)
}

/// The message and the exit status for a command that ended with `status` and no match.
pub fn unmatched(pattern: &Pattern, status: u8) -> (String, u8) {
    (
        format!("the command ended with status {status} and never printed a match for `{pattern}`"),
        status.max(1),
    )
}

pub fn out_of_time(limit: Duration) -> String {
    format!("the command was stopped at its --time-limit of {}", time(limit.as_nanos()))
}
