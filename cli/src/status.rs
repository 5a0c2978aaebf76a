//! Exit statuses.

use std::{fmt::Display, process::ExitCode};

use crate::{console, output::Output};

/// A deadlock, a regression or a hazard.
pub const FINDING: u8 = 1;
pub const BAD_INPUT: u8 = 2;
const UNDECIDED: u8 = 3;

pub fn finding_if(found: bool) -> ExitCode {
    if found { FINDING.into() } else { ExitCode::SUCCESS }
}

/// A finding of the report that went to `output`.
pub fn finding(output: &Output, verdict: impl Display) -> ExitCode {
    explained(FINDING, output, verdict)
}

pub fn undecided(output: &Output, verdict: impl Display) -> ExitCode {
    explained(UNDECIDED, output, verdict)
}

/// With the report in a file, a build's log would otherwise show a failure and no cause.
fn explained(status: u8, output: &Output, verdict: impl Display) -> ExitCode {
    if let Output::File(path) | Output::Stream(path) = output {
        console::error(format_args!("{verdict}\nthe report is in {}", path.display()));
    }
    status.into()
}

/// A deadlock that is the whole report, where another was asked for. It is said even beside the report.
pub fn deadlock(output: &Output, message: impl Display) -> ExitCode {
    if matches!(output, Output::Stdout) {
        console::error(&message);
    }
    finding(output, message)
}
