//! Runs the command with a change made, within the budget.

use std::{
    ffi::OsString,
    path::Path,
    sync::{LazyLock, Mutex, PoisonError},
    time::{Duration, Instant},
};

use clinit_analysis::tuning::Edit;
use clinit_capture::{Capture, Depth, EventLog, Options, Pattern, Recorded, Recorder, Stream, Substitute};
use clinit_runtime::{Scenario, simulate};
use regex::Regex;

use crate::{Observer, Settings, behaviour::Transcript};

/// Of each stream. What follows is not compared.
pub const MOST_OUTPUT: usize = 1 << 20;
/// A run that takes this many times as long as usual, and this much more, hangs.
const HANG: (u32, Duration) = (5, Duration::from_secs(5));
/// For a command that has been asked to stop.
const GRACE: Duration = Duration::from_secs(5);

/// A way to run the command.
#[derive(Clone, Debug, Default)]
pub struct Setup {
    pub words: Vec<OsString>,
    pub options: Vec<String>,
    /// In place of the JVM's own.
    pub class_path: Option<String>,
    pub substitutes: Vec<Substitute>,
    /// Each scratch file that stands for one of the user's, with that one.
    pub stand_ins: Vec<[String; 2]>,
    pub has_cache: bool,
    pub adds_threads: bool,
}

/// What is seen of a run.
#[derive(Clone, Copy, PartialEq)]
pub enum Watch {
    /// Its time and its output. There is no agent.
    Plain,
    /// The same, with time for its JVM to write a cache.
    Training,
    /// A command that is not the user's, so that it has no match to wait for.
    Tool,
    Timed,
    /// At this depth, with a copy of each class.
    Copying(Depth),
    Sampled,
}

/// Why no more runs are made.
#[derive(Debug)]
pub enum Halt {
    Interrupted,
    OutOfTime,
    Failed(String),
}

pub struct Ran {
    pub wall: Duration,
    pub transcript: Transcript,
    /// The time after which it was stopped, if it was.
    pub hung_after: Option<Duration>,
    /// The program's JVM, or why there is no recording of it.
    pub jvm: Result<(EventLog, Recorded), String>,
}

pub struct Runner<'a> {
    recorder: Recorder,
    settings: &'a Settings,
    observer: &'a dyn Observer,
    began: Instant,
    /// No run goes on after this much time.
    pub allowance: Duration,
    /// How long an unchanged run takes, with its shutdown. Zero until that is known.
    pub usual: Duration,
    pub runs: usize,
    /// The main class or jar of the program's JVM.
    main: Option<String>,
    /// How many JVMs the command starts, and how many of them run a program.
    pub jvms: [usize; 2],
    pub has_cut_output: bool,
}

impl<'a> Runner<'a> {
    pub fn new(recorder: Recorder, settings: &'a Settings, observer: &'a dyn Observer) -> Self {
        let (began, allowance) = (Instant::now(), settings.budget());
        Self {
            recorder,
            settings,
            observer,
            began,
            allowance,
            usual: Duration::ZERO,
            runs: 0,
            main: None,
            jvms: [0; 2],
            has_cut_output: false,
        }
    }

    pub fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    pub fn left(&self) -> Duration {
        self.allowance.saturating_sub(self.elapsed())
    }

    pub fn run(&mut self, doing: &str, setup: &Setup, watch: Watch) -> Result<Ran, Halt> {
        let limit = match watch {
            _ if self.usual.is_zero() => Duration::MAX,
            Watch::Training | Watch::Tool => self.usual * HANG.0 + Duration::from_secs(60),
            _ => self.usual * HANG.0 + HANG.1,
        };
        self.run_for(doing, setup, watch, limit)
    }

    pub fn run_for(
        &mut self,
        doing: &str,
        setup: &Setup,
        watch: Watch,
        limit: Duration,
    ) -> Result<Ran, Halt> {
        self.check_interruption()?;
        let left = self.left();
        if left <= self.usual {
            return Err(Halt::OutOfTime);
        }
        self.observer.progress(doing, self.elapsed(), self.allowance);
        let pattern = self.settings.until_output.as_ref().filter(|_| watch != Watch::Tool);
        let output = Mutex::new(Output::default());
        let sink = |stream: Stream, bytes: &[u8]| {
            output.lock().unwrap_or_else(PoisonError::into_inner).add(stream, bytes, pattern)
        };
        let overriding: Vec<_> =
            setup.class_path.iter().map(|path| format!("-Djava.class.path={path}")).collect();

        let mut options = Options::default();
        (options.backend, options.until_output, options.empty_input) =
            (self.settings.backend, pattern.cloned(), true);
        (options.jvm_options, options.overriding_options, options.substitutes) =
            (&setup.options, &overriding, &setup.substitutes);
        options.output = Some(&sink);
        // A command that ignores SIGTERM is killed within the budget too. A server writes its cache in its grace.
        let grace = if watch == Watch::Training { limit.min(left / 2) } else { GRACE.min(left / 10) };
        let left = left - grace;
        (options.time_limit, options.grace) = (Some(limit.min(left)), Some(grace));
        match watch {
            Watch::Plain | Watch::Training | Watch::Tool => options.unrecorded = true,
            Watch::Timed => {}
            Watch::Copying(depth) => (options.depth, options.copies_classes) = (depth, true),
            Watch::Sampled => options.depth = Depth::Samples,
        }
        let capture = self
            .recorder
            .record(&setup.words, &options, drop)
            .map_err(|error| Halt::Failed(error.to_string()))?;
        self.runs += usize::from(watch != Watch::Tool);
        self.check_interruption()?;
        if capture.timed_out && left < limit {
            return Err(Halt::OutOfTime);
        }
        let output = output.into_inner().unwrap_or_else(PoisonError::into_inner);
        self.has_cut_output |= output.streams.iter().any(|bytes| bytes.len() >= MOST_OUTPUT);
        let streams = output.streams.map(|bytes| self.own_lines(&String::from_utf8_lossy(&bytes), setup));
        let transcript = Transcript { status: (!capture.matched).then_some(capture.status), streams };
        Ok(Ran {
            wall: capture.wall,
            transcript,
            hung_after: capture.timed_out.then_some(limit),
            jvm: self.program_of(capture),
        })
    }

    /// For a run with no change in it. One that failed says nothing of how long the program takes, or what it prints.
    pub fn require_success(&self, ran: &Ran) -> Result<(), Halt> {
        let statuses = if self.settings.expected_statuses.is_empty() {
            &[0][..]
        } else {
            &self.settings.expected_statuses
        };
        let problem = match (ran.hang(), ran.transcript.status, &self.settings.until_output) {
            (Some(hang), ..) => hang,
            (_, Some(status), Some(pattern)) => {
                format!("it ended with status {status} and never printed a match for `{pattern}`")
            }
            (_, Some(status), None) if !statuses.contains(&status) => {
                format!(
                    "it ended with status {status}; if that is as it should be, give --expect-status {status}"
                )
            }
            _ => return Ok(()),
        };
        let output = ran.transcript.last_lines(20).join("\n");
        Err(Halt::Failed(format!(
            "the unchanged command failed: {problem}{}{output}",
            if output.is_empty() { "" } else { "\nits output:\n" }
        )))
    }

    fn check_interruption(&mut self) -> Result<(), Halt> {
        self.recorder.interruption().map_or(Ok(()), |_| Err(Halt::Interrupted))
    }

    pub fn interruption(&mut self) -> Option<i32> {
        self.recorder.interruption()
    }

    /// What the program would have printed without us. Some servers log each option of their JVM.
    fn own_lines(&self, text: &str, setup: &Setup) -> Vec<String> {
        static ABOUT_A_CACHE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"^\[[\d.]+s\]\[\w+ *\]\[(cds|aot)").expect("the pattern is valid"));
        let ours = [
            "Picked up JAVA_TOOL_OPTIONS",
            "Picked up _JAVA_OPTIONS",
            "libclinit_agent",
            Edit::QUICK_COMPILER,
            "-Djava.class.path=",
        ];
        let is_ours = |line: &&str| {
            ours.into_iter().chain(setup.options.iter().map(String::as_str)).any(|option| line.contains(option))
                // The command's other JVMs are given the program's cache too.
                || (self.jvms[0] > 1 && ABOUT_A_CACHE.is_match(line))
        };
        let restored = |line: &str| {
            setup.stand_ins.iter().fold(line.to_owned(), |line, [ours, theirs]| line.replace(ours, theirs))
        };
        text.lines().filter(|line| !is_ours(line)).map(restored).collect()
    }

    fn program_of(&mut self, capture: Capture) -> Result<(EventLog, Recorded), String> {
        if let Some(obstacle) = capture.obstacle {
            return Err(obstacle.to_string());
        }
        let recorded = capture.logs.into_iter().map(|log| log.to_scenario().map(|recorded| (log, recorded)));
        let mut jvms = recorded.collect::<Result<Vec<_>, _>>().map_err(|error| error.to_string())?;
        let counts =
            [jvms.len(), jvms.iter().filter(|(_, recorded)| recorded.main != Recorded::NO_PROGRAM).count()];
        jvms.retain(|(_, recorded)| self.main.as_ref().is_none_or(|main| *main == recorded.main));
        if jvms.is_empty() {
            return Err(match &self.main {
                Some(main) => format!("the command did not start {main}"),
                None => "the command started no JVM that loaded the agent\nthe agent travels in JAVA_TOOL_OPTIONS, which a script may clear and a container or a running daemon never sees".into(),
            });
        }
        let scenarios: Vec<&Scenario> = jvms.iter().map(|(_, recorded)| &recorded.scenario).collect();
        let jvm = jvms.swap_remove(self.observer.choose(&scenarios)?);
        if self.main.is_none() {
            (self.main, self.jvms) = (Some(jvm.1.main.clone()), counts);
        }
        Ok(jvm)
    }
}

impl Ran {
    /// What it was doing, if it had to be stopped.
    pub fn hang(&self) -> Option<String> {
        let stuck = |scenario: &Scenario| {
            let run = simulate(scenario, &Default::default()).ok().filter(|run| !run.deadlock.is_empty())?;
            let waits = run.deadlock.iter().map(|stuck| {
                format!(
                    "{} waits for {}",
                    scenario.thread_name(stuck.thread),
                    scenario.blocker_name(stuck.waits_for)
                )
            });
            Some(format!(", in a deadlock: {}", waits.collect::<Vec<_>>().join("; ")))
        };
        let (seconds, deadlock) = (
            self.hung_after?.as_secs_f64(),
            self.jvm.as_ref().ok().and_then(|(_, recorded)| stuck(&recorded.scenario)),
        );
        Some(format!("it hung, and was stopped after {seconds:.0} s{}", deadlock.unwrap_or_default()))
    }
}

impl Setup {
    pub fn with_option(&self, option: String) -> Self {
        Self { options: [&self.options[..], &[option]].concat(), ..self.clone() }
    }

    pub fn stand_in(&mut self, ours: &Path, theirs: &Path) {
        self.stand_ins.push(
            [ours, &theirs.canonicalize().unwrap_or_else(|_| theirs.into())]
                .map(|path| path.display().to_string()),
        );
    }
}

/// What a command prints up to its match. What follows depends on when the signal reaches it.
#[derive(Default)]
struct Output {
    streams: [Vec<u8>; 2],
    /// Where each one's unfinished line begins.
    line_starts: [usize; 2],
    has_matched: bool,
}

impl Output {
    fn add(&mut self, stream: Stream, bytes: &[u8], pattern: Option<&Pattern>) {
        let (kept, line_start) = (&mut self.streams[stream as usize], &mut self.line_starts[stream as usize]);
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            if self.has_matched || kept.len() >= MOST_OUTPUT {
                return;
            }
            kept.extend(piece);
            self.has_matched = pattern.is_some_and(|pattern| {
                pattern.is_in(kept[*line_start..].trim_ascii_end()) || pattern.is_in(&kept[*line_start..])
            });
            if self.has_matched {
                // How much of that line has come is chance.
                kept.truncate(*line_start);
            } else if piece.ends_with(b"\n") {
                *line_start = kept.len();
            }
        }
    }
}
