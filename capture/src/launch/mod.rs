//! Runs a command with the agent in its JVMs.

#[cfg(native_backend)]
mod agent_folder;
#[cfg(native_backend)]
mod supervisor;

use std::{ffi::OsString, fmt};

use crate::{Error, EventLog};

/// How to watch a JVM.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// The best one that fits.
    #[default]
    Auto,
    /// Wrap HotSpot's own functions: Linux on x86-64, JDK 17 to 25.
    Native,
}

/// How to record.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The back end.
    pub backend: Backend,
}

/// What a command left behind.
#[derive(Debug)]
#[non_exhaustive]
pub struct Capture {
    /// Its exit status, or 128 plus the signal that killed it.
    pub status: u8,
    /// The events of each of its JVMs, in the order that they started.
    pub logs: Vec<EventLog>,
}

/// Why [`record`] has not returned yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notice {
    /// The command has ended, and processes that it started have not.
    Stragglers,
    /// The command has been asked to stop.
    Stopping,
}

impl fmt::Display for Notice {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Stragglers => "waiting for processes that the command left running; Ctrl-C stops them",
            Self::Stopping => "stopping the command; Ctrl-C again kills it",
        })
    }
}

/// Runs a command on this process's standard streams, until it and all that it started have ended.
///
/// This is for the main function of a tool. It reaps every child of the process, and takes over SIGINT,
/// SIGTERM, SIGHUP and SIGQUIT for good: they go to the command, so that its events can still be saved.
///
/// # Errors
/// If no back end runs here, the temporary folder is unusable, or the command cannot be started.
pub fn record(command: &[OsString], options: &Options, notify: impl FnMut(Notice)) -> Result<Capture, Error> {
    match options.backend {
        Backend::Auto | Backend::Native => record_natively(command, notify),
    }
}

#[cfg(native_backend)]
fn record_natively(command: &[OsString], notify: impl FnMut(Notice)) -> Result<Capture, Error> {
    const OPTIONS: &str = "JAVA_TOOL_OPTIONS";

    let folder = agent_folder::AgentFolder::create()?;
    let mut process = std::process::Command::new(command.first().cloned().unwrap_or_default());
    process.args(command.iter().skip(1)).env(OPTIONS, folder.tool_options(std::env::var_os(OPTIONS)));
    let finished = supervisor::run(process, notify)?;

    let launch = crate::log::Launch {
        command: command.iter().map(|word| word.to_string_lossy().into_owned()).collect(),
        host_cores: std::thread::available_parallelism().ok().and_then(|cores| cores.try_into().ok()),
        spawned: Some(finished.spawned),
        ended: finished.ended,
    };
    let mut logs = folder.logs().map_err(Error::System)?;
    logs.iter_mut().for_each(|log| log.launch = launch.clone());
    Ok(Capture { status: finished.status, logs })
}

#[cfg(not(native_backend))]
fn record_natively(_: &[OsString], _: impl FnMut(Notice)) -> Result<Capture, Error> {
    Err(Error::Platform)
}
