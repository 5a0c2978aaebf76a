//! Repeated runs of commands, each of which must succeed: what `record --runs` and `diff --record` share.

use std::{collections::BTreeSet, ffi::OsString, fmt::Display, time::Duration};

use anyhow::Result;
use clinit_capture::{Capture, Conclusion, Depth, Milestone, Obstacle, Options, Recorder, Stream};
use clinit_runtime::simulate;

use super::{
    hang::Account,
    jvms::{self, Jvm, NO_MILESTONE, TIME_ONLY},
    progress::{Echo, Progress},
};
use crate::{
    console, interrupt,
    jvm_choice::{self, JvmChoice},
    status, stuck,
};

/// A JVM that watches fields only interprets, so its time limit is this many times as long.
const WATCHED_SLOWDOWN: u32 = 50;

/// Why a series ended early.
pub struct Stop {
    pub reason: String,
    /// The exit status that `record` gives for it.
    pub status: u8,
    pub cause: Cause,
}

pub enum Cause {
    Failure,
    /// With the JVM that shows it.
    Deadlock(Box<Jvm>),
    Hang(Box<Jvm>),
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
        let (mut jvms, mut deadlocked) = (jvms::of(capture).0, None);
        for (position, jvm) in jvms.iter().enumerate() {
            let scenario = &jvm.recorded.scenario;
            let Ok(run) = simulate(scenario, &Default::default()) else { continue };
            let waits = stuck::deadlock(scenario, &run).map(|waits| format!("deadlocked: {waits}"));
            deadlocked = deadlocked.or(waits.is_some().then_some(position));
            let account = Account::of(&jvm.log);
            let state = match &account {
                Some(Account { is_deadlock: true, .. }) => "deadlocked".into(),
                _ => waits.or(stuck::unfinished(scenario, &run)).unwrap_or("no initializer was open".into()),
            };
            stop.reason += &format!("\n{}: {state}", jvm.title());
            stop.reason.extend(account.map(|account| format!("\n{}", account.text.trim_end())));
        }
        stop.cause = match (deadlocked, jvm_choice::best(&jvms::candidates(&jvms), |_| true)) {
            (Some(position), _) => Cause::Deadlock(Box::new(jvms.swap_remove(position))),
            (_, Some(position)) => Cause::Hang(Box::new(jvms.swap_remove(position))),
            _ => Cause::Failure,
        };
        stop
    }
}

/// A command, and the one of its JVMs that stands for it in every run.
pub struct Subject {
    command: Vec<OsString>,
    /// Its main class or jar, and its position among the JVMs of the warm-up.
    main: String,
    position: usize,
    /// Those JVMs.
    warm_up: Vec<Jvm>,
    has_run: bool,
}

impl Subject {
    pub fn jvm_of_warm_up(&self) -> &Jvm {
        &self.warm_up[self.position]
    }

    /// Of two JVMs that take about as long, either may be the longest. Commands that start equally many get the same
    /// one: the longest of all, and in the other command the only one of its name, or else the one at its position.
    pub fn align(subjects: &mut [Self; 2]) {
        let rank = |subject: &Self| jvms::candidates(&subject.warm_up)[subject.position].rank();
        let has_match = subjects.iter().any(|subject| subject.jvm_of_warm_up().recorded.milestone.is_some());
        let [base, head] = subjects;
        if base.warm_up.len() != head.warm_up.len() || base.warm_up.len() == 1 || has_match {
            return;
        }
        let (longest, other) = if rank(base) > rank(head) { (base, head) } else { (head, base) };
        let namesakes: Vec<_> =
            (0..other.warm_up.len()).filter(|&at| other.warm_up[at].recorded.main == longest.main).collect();
        other.position = if let [only] = namesakes[..] { only } else { longest.position };
        other.main = other.jvm_of_warm_up().recorded.main.clone();
    }

    fn find(&self, jvms: &[Jvm]) -> Option<usize> {
        let is_as_before = jvms.len() == self.warm_up.len() && jvms[self.position].recorded.main == self.main;
        let has_match = jvms.iter().any(|jvm| jvm.recorded.milestone.is_some());
        let namesake = || jvm_choice::best(&jvms::candidates(jvms), |jvm| jvm.main() == self.main);
        if is_as_before && !has_match { Some(self.position) } else { namesake() }
    }
}

pub struct Runner {
    recorder: Recorder,
    options: Options<'static>,
    choice: Option<JvmChoice>,
    expected_statuses: Vec<u8>,
    /// Those that runs have really ended with.
    seen_statuses: BTreeSet<u8>,
    pub progress: Progress,
    /// What is true of every run is said once.
    warned: Vec<String>,
}

impl Runner {
    /// With no `expected_statuses`, a run must end with 0.
    pub fn new(
        mut options: Options<'static>,
        choice: Option<JvmChoice>,
        expected_statuses: &[u8],
        echo: Echo,
    ) -> Result<Self> {
        // Otherwise the first run would use up the input of all.
        options.empty_input = true;
        Ok(Self {
            recorder: interrupt::recorder()?,
            options,
            choice,
            expected_statuses: if expected_statuses.is_empty() { vec![0] } else { expected_statuses.into() },
            seen_statuses: BTreeSet::new(),
            progress: Progress::new(echo),
            warned: Vec::new(),
        })
    }

    /// Runs a command for the first time. If its JVM makes a class-data archive when it lacks one, an unrecorded run
    /// goes before. For a deep series it also watches which fields are read.
    pub fn warm_up(&mut self, label: &str, command: Vec<OsString>) -> Result<Subject, Stop> {
        let (depth, time_limit) = (self.options.depth, self.options.time_limit);
        if depth == Depth::Samples {
            self.progress.aside(|| {
                console::note(
                    "the warm-up watches which static fields are read, and so runs up to twenty times slower",
                )
            });
            (self.options.depth, self.options.time_limit) =
                (Depth::Reads, time_limit.map(|limit| limit.saturating_mul(WATCHED_SLOWDOWN)));
        }
        let subject = self.first_run(label, command);
        (self.options.depth, self.options.time_limit) = (depth, time_limit);
        subject
    }

    fn first_run(&mut self, label: &str, command: Vec<OsString>) -> Result<Subject, Stop> {
        self.labelled(label, |runner| {
            let asked = Obstacle::archive_in(&command);
            if asked == Some(Obstacle::MISSING_ARCHIVE) {
                runner.capture(&command, true)?;
            }
            let mut capture = runner.capture(&command, false)?;
            if asked.is_none() && matches!(capture.obstacle, Some(Obstacle::Archive(_))) {
                runner.progress.aside(|| {
                    console::note(
                        "running the command unrecorded, so that it can write its class-data archive",
                    )
                });
                runner.capture(&command, true)?;
                capture = runner.capture(&command, false)?;
            }
            let warm_up = runner.jvms_of(capture)?;
            let position = runner.choose(&warm_up)?;
            runner.vet(&warm_up[position])?;
            Ok(Subject {
                command,
                main: warm_up[position].recorded.main.clone(),
                position,
                warm_up,
                has_run: false,
            })
        })
    }

    /// Records one whole run, and returns its JVMs: at least one, the subject's first.
    pub fn run(&mut self, label: &str, subject: &mut Subject) -> Result<Vec<Jvm>, Stop> {
        self.labelled(label, |runner| {
            let capture = runner.capture(&subject.command, false)?;
            let mut jvms = runner.jvms_of(capture)?;
            let position = match subject.find(&jvms) {
                _ if matches!(runner.choice, Some(JvmChoice::Number(_))) => runner.choose(&jvms)?,
                Some(position) => position,
                // Only the warm-up may have needed it, to fill a cache.
                None if !subject.has_run => runner.choose(&jvms)?,
                None => {
                    return Err(Stop::unrecorded(format_args!(
                        "the command did not start {}, as it had before",
                        subject.main
                    )));
                }
            };
            (subject.main, subject.has_run) = (jvms[position].recorded.main.clone(), true);
            jvms[..=position].rotate_right(1);
            runner.vet(&jvms[0])?;
            let watched = &subject.jvm_of_warm_up().recorded;
            if runner.options.depth == Depth::Samples && watched.main == subject.main {
                let Jvm { log, recorded } = jvms.remove(0);
                jvms.insert(
                    0,
                    Jvm { log, recorded: recorded.with_reads_of(watched).map_err(Stop::unrecorded)? },
                );
            }
            Ok(jvms)
        })
    }

    pub fn warn_once(&mut self, message: impl Display) {
        let message = message.to_string();
        if !self.warned.contains(&message) {
            self.progress.aside(|| console::warning(&message));
            self.warned.push(message);
        }
    }

    fn labelled<T>(
        &mut self,
        label: &str,
        attempt: impl FnOnce(&mut Self) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        self.progress.begin(label);
        let outcome = attempt(self);
        self.progress.advance();
        outcome.map_err(|stop| {
            let reason = match stop.cause {
                Cause::Interruption => format!("{label} was interrupted"),
                _ => format!("{label} failed: {}{}", stop.reason, self.progress.withheld_output()),
            };
            Stop { reason, ..stop }
        })
    }

    fn capture(&mut self, command: &[OsString], unrecorded: bool) -> Result<Capture, Stop> {
        self.check_interruption()?;
        let progress = &self.progress;
        let sink = |stream: Stream, bytes: &[u8]| progress.output(stream, bytes);
        let mut options = self.options.clone();
        options.output = Some(&sink);
        options.unrecorded = unrecorded;
        let capture =
            self.recorder.record(command, &options, |notice| progress.aside(|| console::note(notice)));
        progress.flush();
        let capture = capture.map_err(Stop::unrecorded)?;
        self.check_interruption().map(|()| capture)
    }

    /// Those of a run that went as it should.
    fn jvms_of(&mut self, capture: Capture) -> Result<Vec<Jvm>, Stop> {
        if let Some(limit) = self.options.time_limit.filter(|_| capture.timed_out) {
            return Err(Stop::out_of_time(limit, capture));
        }
        match &capture.obstacle {
            Some(missing) if *missing == Obstacle::MISSING_ARCHIVE => {
                return Err(Stop::unrecorded(ARCHIVE_NOT_KEPT));
            }
            Some(obstacle) => return Err(Stop::unrecorded(obstacle)),
            None => {}
        }
        if let Some(pattern) = self.options.until_output.as_ref().filter(|_| !capture.matched) {
            let (reason, status) = jvms::unmatched(pattern, capture.status);
            return Err(Stop::failure(reason, status));
        }
        self.seen_statuses.insert(capture.status);
        if !self.expected_statuses.contains(&capture.status) && !capture.matched {
            let mut reason = format!("the command ended with status {}", capture.status);
            // With no JVM, the flag would only lead to the next error.
            if !capture.logs.is_empty() && capture.status != jvms::NOT_FOUND {
                let all: Vec<_> = self.seen_statuses.iter().map(u8::to_string).collect();
                reason += &format!("; if that is as it should be, give --expect-status {}", all.join(","));
            }
            return Err(Stop::failure(reason, capture.status.max(1)));
        }
        let (jvms, missing) = jvms::of(capture);
        // Another JVM must not take the place of one that is missing, or runs would not compare.
        missing.first().map_or(Ok(jvms), |missing| Err(Stop::unrecorded(&missing.reason)))
    }

    fn choose(&self, jvms: &[Jvm]) -> Result<usize, Stop> {
        jvm_choice::choose(&jvms::candidates(jvms), self.choice.as_ref())
            .map_err(|error| Stop::failure(error, status::BAD_INPUT))
    }

    fn vet(&mut self, jvm: &Jvm) -> Result<(), Stop> {
        let needs_mark = self.options.until_output.is_some() && self.choice.is_none();
        match (jvm.recorded.milestone, jvm.recorded.conclusion) {
            (None, Conclusion::OutOfSpace) => return Err(Stop::unrecorded("the events ran out of space")),
            (None, _) if needs_mark => return Err(Stop::unrecorded(NO_MILESTONE)),
            (None, Conclusion::Killed) => return Err(Stop::unrecorded("the JVM was killed or crashed")),
            (Some(Milestone::TimeOnly), _) => self.warn_once(TIME_ONLY),
            _ => {}
        }
        jvm.fallback().into_iter().chain(jvm.loss()).for_each(|warning| self.warn_once(warning));
        Ok(())
    }

    fn check_interruption(&mut self) -> Result<(), Stop> {
        let stop =
            |signal| Stop { reason: String::new(), status: 128 + signal as u8, cause: Cause::Interruption };
        self.recorder.interruption().map(stop).map_or(Ok(()), Err)
    }
}

const ARCHIVE_NOT_KEPT: &str = "a JVM does not start under an agent while it has to write a class-data archive, and \
    -XX:+AutoCreateSharedArchive found none even after an unrecorded run
see that the JVM can write the file of -XX:SharedArchiveFile and exits normally, and that nothing deletes the file";
