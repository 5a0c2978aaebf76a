//! Runs a command with the agent in its JVMs.

#[cfg(has_agent)]
mod agent_folder;
#[cfg(has_agent)]
mod attach;
mod obstacle;
#[cfg(has_agent)]
mod run;
#[cfg(has_agent)]
mod supervisor;
#[cfg(has_agent)]
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod system;

use std::{ffi::OsString, fmt, time::Duration};

pub use obstacle::Obstacle;

use crate::{Error, EventLog, Pattern};

/// How to watch a JVM.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// The best one that fits.
    #[default]
    Auto,
    /// Wrap HotSpot's own functions: Linux on x86-64, JDK 17 to 25.
    Native,
    /// Rewrite each initializer as it loads, through JVMTI: JDK 8 to 25.
    Portable,
}

/// How much to see.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Depth {
    /// Initializers and threads, with the callers of the slow initializers and the exceptions of those that fail.
    #[default]
    Ordinary,
    /// Also samples of each thread's stack.
    Samples,
    /// Also which static fields startup reads. The JVM compiles nothing then, so the times are of no use.
    Reads,
}

/// One of a command's two outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// Standard output.
    Stdout,
    /// Standard error.
    Stderr,
}

/// Takes a command's output as it comes, on a thread for each stream.
pub type Sink<'a> = &'a (dyn Fn(Stream, &[u8]) + Sync);

/// How to record. By default the command has this process's standard streams.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Options<'a> {
    /// The back end.
    pub backend: Backend,
    /// How much to see.
    pub depth: Depth,
    /// Mark the first output that matches as the end of startup, and stop the command there.
    pub until_output: Option<Pattern>,
    /// Where the command's output goes, in place of this process's own.
    pub output: Option<Sink<'a>>,
    /// Give the command nothing to read.
    pub empty_input: bool,
    /// Stop the command, and all that it started, if they run for longer than this.
    pub time_limit: Option<Duration>,
    /// At the time limit, first ask each JVM for a [thread dump](EventLog::thread_dump).
    pub dumps_threads: bool,
    /// Store the command as it is, and the messages of exceptions. Otherwise values are [masked](clinit_runtime::masked_words).
    pub keep_values: bool,
    /// Run the command with no agent, so that it can make what it cannot under one.
    pub unrecorded: bool,
    /// Options for every JVM, which its own command line overrides.
    #[doc(hidden)]
    pub jvm_options: &'a [String],
    /// Options for every JVM, which override its own command line.
    #[doc(hidden)]
    pub overriding_options: &'a [String],
    /// Keep a copy of each class that the program defines.
    #[doc(hidden)]
    pub copies_classes: bool,
    #[doc(hidden)]
    pub substitutes: &'a [Substitute],
    /// How long a command that is stopped may take to shut down, in place of the usual.
    #[doc(hidden)]
    pub grace: Option<Duration>,
}

/// Other bytes for a class, whichever loader defines it.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct Substitute {
    pub original: Vec<u8>,
    pub replacement: Vec<u8>,
    /// A new class for the same loader, or nothing.
    pub companion: Vec<u8>,
}

/// What a command left behind.
#[derive(Debug)]
#[non_exhaustive]
pub struct Capture {
    /// Its exit status, or 128 plus the signal that killed it.
    pub status: u8,
    /// Whether it printed a match for [`Options::until_output`].
    pub matched: bool,
    /// Whether it was stopped at [`Options::time_limit`].
    pub timed_out: bool,
    /// The events of each of its JVMs, in the order that they started.
    pub logs: Vec<EventLog>,
    /// What kept one of them from starting with the agent, if that is known.
    pub obstacle: Option<Obstacle>,
    /// From its start to the match, or else to its end.
    pub wall: Duration,
}

/// Why [`Recorder::record`] has not returned yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notice {
    /// The command has ended, and processes that it started have not.
    Stragglers,
    /// The command has been asked to stop.
    Stopping,
    /// The command was asked to stop at its match or its time limit, and has had its time to do so.
    Killing,
}

impl fmt::Display for Notice {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Stragglers => "waiting for processes that the command left running; Ctrl-C stops them",
            Self::Stopping => "stopping the command; Ctrl-C again kills it",
            Self::Killing => "the command did not stop on SIGTERM, so it is being killed",
        })
    }
}

/// The signals that ask this process to stop, less those that it was started to ignore. None where no back end runs.
pub fn stop_signals() -> Vec<i32> {
    #[cfg(has_agent)]
    return supervisor::stop_signals();
    #[cfg(not(has_agent))]
    Vec::new()
}

/// Runs commands, one at a time.
///
/// This is for the main function of a tool. It reaps every child of the process, and takes over SIGINT,
/// SIGTERM, SIGHUP and SIGQUIT for good: they go to the command, so that its events can still be saved.
/// If the process is killed, so are the command and its JVMs.
#[derive(Debug)]
#[non_exhaustive]
pub struct Recorder {
    #[cfg(has_agent)]
    supervisor: supervisor::Supervisor,
}

impl Recorder {
    /// Takes over the signals.
    ///
    /// # Errors
    /// If no back end runs here.
    pub fn new() -> Result<Self, Error> {
        #[cfg(has_agent)]
        return Ok(Self { supervisor: supervisor::Supervisor::new().map_err(Error::System)? });
        #[cfg(not(has_agent))]
        Err(Error::Platform)
    }

    /// Runs a command until it and all that it started have ended.
    ///
    /// # Errors
    /// If no temporary folder is usable, or the command cannot be started.
    #[cfg_attr(not(has_agent), allow(unused_variables))]
    pub fn record(
        &mut self,
        command: &[OsString],
        options: &Options<'_>,
        notify: impl FnMut(Notice),
    ) -> Result<Capture, Error> {
        #[cfg(has_agent)]
        return run::record(&mut self.supervisor, command, options, notify);
        #[cfg(not(has_agent))]
        Err(Error::Platform)
    }

    /// The number of the first signal that asked this process to stop, during a command or between two.
    pub fn interruption(&mut self) -> Option<i32> {
        #[cfg(has_agent)]
        return self.supervisor.interruption();
        #[cfg(not(has_agent))]
        None
    }
}
