//! Exit statuses.

use std::process::ExitCode;

use crate::console;

/// A deadlock, a regression or a hazard.
const FINDING: u8 = 1;
pub const BAD_INPUT: u8 = 2;
pub const UNDECIDED: u8 = 3;

pub fn finding_if(found: bool) -> ExitCode {
    if found { FINDING.into() } else { ExitCode::SUCCESS }
}

/// A deadlock that leaves a command nothing to report is still a finding, and no fault of the input.
pub fn deadlock(error: &anyhow::Error) -> ExitCode {
    console::error(format_args!("{error:#}"));
    FINDING.into()
}
