//! What was recorded and under which conditions, as every report says it.

use std::num::NonZeroU32;

use clinit_analysis::Crowding;
use clinit_runtime::{Info, Recording, masked_words};
use serde::Serialize;

use crate::text::{count, percent};

/// A scenario's `recording` for a JSON report. An older one may hold the values of its command.
pub(crate) fn recording_json(info: &Info) -> Option<Recording> {
    let mut recording = info.recording.clone()?;
    recording.command = masked_words(&recording.command);
    recording.core_waits.clear();
    Some(recording)
}

/// `JVM 2 of 3`.
pub fn jvm_of_several((number, all): (NonZeroU32, NonZeroU32)) -> String {
    format!("JVM {number} of {all}")
}

/// The warning for a `typical` run of the `busy` ones among `all`.
pub fn busy_machine(typical: Crowding, busy: usize, all: usize) -> String {
    let when = if all > 1 { format!(" in {busy} of {}", count(all, "run")) } else { String::new() };
    format!(
        "the machine was too busy to trust the times{when}: other processes used {}% of its cores, and {} of startup was waiting for a core",
        typical.other_load_percent.unwrap_or_default(),
        percent(typical.waited_ns.into(), typical.startup_ns.into())
    )
}

#[derive(Serialize)]
pub(crate) struct CrowdingJson {
    busy: bool,
    core_wait_ns: u64,
    other_load_percent: Option<u64>,
}

impl From<Crowding> for CrowdingJson {
    fn from(crowding: Crowding) -> Self {
        Self {
            busy: crowding.is_busy(),
            core_wait_ns: crowding.waited_ns,
            other_load_percent: crowding.other_load_percent,
        }
    }
}
