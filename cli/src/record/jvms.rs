//! The JVMs of one run, as scenarios and as files.

use std::{path::Path, time::Duration};

use anyhow::Result;
use clinit_capture::{Capture, EventLog, Pattern, Recorded, events};
use clinit_report::text::time;
use clinit_runtime::Format;

use crate::output::Output;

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
}

/// The JVMs in order of start, except that the one that printed the match is first.
pub fn of(capture: Capture) -> (Vec<Jvm>, Vec<Missing>) {
    let (mut jvms, mut missing) = (Vec::new(), Vec::new());
    if capture.logs.is_empty() {
        let reason = match capture.status {
            0 => format!("{NO_JVM}\n{AGENT_LOST}"),
            status => format!(
                "{NO_JVM}, and ended with status {status}\nsee that it runs without clinit; if it does, {AGENT_LOST}"
            ),
        };
        missing.push(Missing { reason, log: None });
    }
    for log in capture.logs {
        match log.to_scenario() {
            Ok(recorded) => jvms.push(Jvm { log, recorded }),
            Err(error) => missing.push(Missing { reason: error.to_string(), log: Some(log) }),
        }
    }
    jvms.sort_by_key(|jvm| (jvm.recorded.milestone.is_none(), jvm.recorded.milestone));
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
