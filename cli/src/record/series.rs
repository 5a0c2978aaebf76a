//! Repeated runs of commands, each of which must succeed: what `record --runs` and `diff --record` share.

use std::{collections::BTreeSet, ffi::OsString, fmt::Display, time::Duration};

use anyhow::Result;
use clinit_capture::{Capture, Conclusion, Milestone, Options, Recorder, Stream};
use clinit_runtime::simulate;

use super::{
    jvms::{self, Jvm, NO_MILESTONE, TIME_ONLY},
    progress::{Echo, Progress},
};
use crate::{console, interrupt, stuck};

/// Why a series ended early.
pub struct Stop {
    pub reason: String,
    /// The exit status that `record` gives for it.
    pub status: u8,
    pub cause: Cause,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    Failure,
    Deadlock,
    Interruption,
}

impl Stop {
    pub fn failure(reason: impl Display, status: u8) -> Self {
        Self { reason: format!("{reason:#}"), status, cause: Cause::Failure }
    }

    pub fn unrecorded(reason: impl Display) -> Self {
        Self::failure(reason, super::NOTHING_RECORDED)
    }

    /// Says where the JVMs of a run had got to when its time was up.
    fn out_of_time(limit: Duration, capture: Capture) -> Self {
        let mut stop = Self::failure(jvms::out_of_time(limit), super::OUT_OF_TIME);
        for Jvm { recorded, .. } in jvms::of(capture).0 {
            let Ok(run) = simulate(&recorded.scenario, &Default::default()) else { continue };
            let state = match stuck::deadlock(&recorded.scenario, &run) {
                Some(waits) => {
                    stop.cause = Cause::Deadlock;
                    format!("deadlocked: {waits}")
                }
                None => {
                    stuck::unfinished(&recorded.scenario, &run).unwrap_or("no initializer was open".into())
                }
            };
            stop.reason += &format!("\n{}: {state}", recorded.main);
        }
        stop
    }
}

pub struct Series {
    recorder: Recorder,
    options: Options<'static>,
    expected_statuses: Vec<u8>,
    /// Those that runs have really ended with.
    seen_statuses: BTreeSet<u8>,
    progress: Progress,
    /// What is true of every run is said once.
    warned: Vec<String>,
}

impl Series {
    /// `runs` counts the warm-ups too. With no `expected_statuses`, a run must end with 0.
    pub fn new(
        mut options: Options<'static>,
        expected_statuses: &[u8],
        runs: u64,
        echo: Echo,
    ) -> Result<Self> {
        // Otherwise the first run would use up the input of all.
        options.empty_input = true;
        Ok(Self {
            recorder: interrupt::recorder()?,
            options,
            expected_statuses: if expected_statuses.is_empty() { vec![0] } else { expected_statuses.into() },
            seen_statuses: BTreeSet::new(),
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
            let reason = match stop.cause == Cause::Interruption {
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
        options.output = Some(&sink);
        let notify = |notice| progress.aside(|| console::note(notice));
        let capture = self.recorder.record(command, &options, notify).map_err(Stop::unrecorded)?;
        self.check_interruption()?;

        if let Some(limit) = self.options.time_limit.filter(|_| capture.timed_out) {
            return Err(Stop::out_of_time(limit, capture));
        }
        if let Some(pattern) = self.options.until_output.as_ref().filter(|_| !capture.matched) {
            let (reason, status) = jvms::unmatched(pattern, capture.status);
            return Err(Stop::failure(reason, status));
        }
        self.seen_statuses.insert(capture.status);
        if !self.expected_statuses.contains(&capture.status) && !capture.matched {
            let mut reason = format!("the command ended with status {}", capture.status);
            // With no JVM, the flag would only lead to the next error.
            if !capture.logs.is_empty() {
                let all: Vec<_> = self.seen_statuses.iter().map(u8::to_string).collect();
                reason += &format!("; if that is as it should be, give --expect-status {}", all.join(","));
            }
            return Err(Stop::failure(reason, capture.status.max(1)));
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
        let stop =
            |signal| Stop { reason: String::new(), status: 128 + signal as u8, cause: Cause::Interruption };
        self.recorder.interruption().map(stop).map_or(Ok(()), Err)
    }
}
