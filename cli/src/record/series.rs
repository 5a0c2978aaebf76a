//! Repeated runs of commands, each of which must succeed: what `record --runs` and `diff --record` share.

use std::{ffi::OsString, fmt::Display};

use anyhow::Result;
use clinit_capture::{Conclusion, Milestone, Options, Recorder, Stream};

use super::{
    jvms::{self, Jvm, NO_MILESTONE, TIME_ONLY},
    progress::{Echo, Progress},
};
use crate::{console, interrupt};

/// Why a series ended early.
pub struct Stop {
    pub reason: String,
    /// The exit status that `record` gives for it.
    pub status: u8,
    pub interrupted: bool,
}

impl Stop {
    pub fn failure(reason: impl Display, status: u8) -> Self {
        Self { reason: format!("{reason:#}"), status, interrupted: false }
    }

    pub fn unrecorded(reason: impl Display) -> Self {
        Self::failure(reason, super::NOTHING_RECORDED)
    }
}

pub struct Series {
    recorder: Recorder,
    options: Options<'static>,
    progress: Progress,
    /// What is true of every run is said once.
    warned: Vec<String>,
}

impl Series {
    /// `runs` counts the warm-ups too.
    pub fn new(mut options: Options<'static>, runs: u64, echo: Echo) -> Result<Self> {
        // Otherwise the first run would use up the input of all.
        options.empty_input = true;
        Ok(Self {
            recorder: interrupt::recorder()?,
            options,
            progress: Progress::new(runs, echo),
            warned: Vec::new(),
        })
    }

    /// Records one whole run, and returns its JVMs: at least one, the main one first.
    pub fn run(&mut self, label: &str, command: &[OsString]) -> Result<Vec<Jvm>, Stop> {
        self.progress.begin(label);
        let outcome = self.attempt(command);
        self.progress.end();
        outcome.map_err(|stop| {
            let reason = match stop.interrupted {
                true => format!("{label} was interrupted"),
                false => format!("{label} failed: {}{}", stop.reason, self.progress.withheld_output()),
            };
            Stop { reason, ..stop }
        })
    }

    pub fn warn_once(&mut self, message: impl Display) {
        let message = message.to_string();
        if !self.warned.contains(&message) {
            self.progress.aside(|| console::warning(&message));
            self.warned.push(message);
        }
    }

    fn attempt(&mut self, command: &[OsString]) -> Result<Vec<Jvm>, Stop> {
        self.check_interruption()?;
        let progress = &self.progress;
        let sink = |stream: Stream, bytes: &[u8]| progress.output(stream, bytes);
        let mut options = self.options.clone();
        if progress.takes_output() {
            options.output = Some(&sink);
        }
        let notify = |notice| progress.aside(|| console::note(notice));
        let capture = self.recorder.record(command, &options, notify).map_err(Stop::unrecorded)?;
        self.check_interruption()?;

        if let Some(pattern) = self.options.until_output.as_ref().filter(|_| !capture.matched) {
            let (reason, status) = jvms::unmatched(pattern, capture.status);
            return Err(Stop::failure(reason, status));
        }
        if capture.status != 0 && !capture.matched {
            return Err(Stop::failure(
                format_args!("the command ended with status {}", capture.status),
                capture.status,
            ));
        }
        let matched = capture.matched;
        let (jvms, missing) = jvms::of(capture);
        // Another JVM must not take the place of one that is missing, or runs would not compare.
        if let Some(missing) = missing.first() {
            return Err(Stop::unrecorded(&missing.reason));
        }
        let main = &jvms[0];
        match (main.recorded.milestone, main.recorded.conclusion) {
            (None, Conclusion::OutOfSpace) => return Err(Stop::unrecorded("the events ran out of space")),
            (None, _) if matched => return Err(Stop::unrecorded(NO_MILESTONE)),
            (None, Conclusion::Killed) => return Err(Stop::unrecorded("the JVM was killed or crashed")),
            (Some(Milestone::TimeOnly), _) => self.warn_once(TIME_ONLY),
            _ => {}
        }
        Ok(jvms)
    }

    fn check_interruption(&mut self) -> Result<(), Stop> {
        let stop = |signal| Stop { reason: String::new(), status: 128 + signal as u8, interrupted: true };
        self.recorder.interruption().map(stop).map_or(Ok(()), Err)
    }
}
