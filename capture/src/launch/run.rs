//! One run of a command under the agent.

use std::{
    env,
    ffi::OsString,
    io::{self, ErrorKind, Read, Write},
    process::{Command, Stdio},
    sync::OnceLock,
    thread,
};

use super::{
    agent_folder::AgentFolder,
    supervisor::{self, StopRequest, Supervisor, monotonic_ns},
};
use crate::{
    Capture, Error, Notice, Options, Stream,
    log::Launch,
    sighting::{Lookout, Sighting},
};

const TOOL_OPTIONS: &str = "JAVA_TOOL_OPTIONS";
/// What a pipe holds, so that one read never cuts a write that fitted.
const PIPE_SIZE: usize = 64 << 10;

pub fn record(
    supervisor: &mut Supervisor,
    words: &[OsString],
    options: &Options<'_>,
    notify: impl FnMut(Notice),
) -> Result<Capture, Error> {
    let folder = AgentFolder::create()?;
    let mut command = Command::new(words.first().cloned().unwrap_or_default());
    command.args(words.iter().skip(1));
    command.env(
        TOOL_OPTIONS,
        folder.tool_options(env::var_os(TOOL_OPTIONS), options.backend, options.until_output.is_some()),
    );
    if options.empty_input {
        command.stdin(Stdio::null());
    }
    if options.until_output.is_some() || options.output.is_some() {
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
    }

    let stop = supervisor.stop_request().map_err(Error::System)?;
    let spawned_ns = monotonic_ns();
    let mut child = supervisor::spawn(command)?;
    let relay = Relay { options, sighting: OnceLock::new(), stop };
    let finished = thread::scope(|scope| {
        if let (Some(stdout), Some(stderr)) = (child.stdout.take(), child.stderr.take()) {
            scope.spawn(|| relay.copy(stdout, Stream::Stdout));
            scope.spawn(|| relay.copy(stderr, Stream::Stderr));
        }
        supervisor.wait(child.id(), &relay.stop, options.time_limit, notify).map_err(Error::System)
    })?;

    let launch = Launch {
        command: words.iter().map(|word| word.to_string_lossy().into_owned()).collect(),
        host_cores: thread::available_parallelism().ok().and_then(|cores| cores.try_into().ok()),
        spawned: Some((child.id(), spawned_ns)),
        ended: finished.ended,
        sighting: relay.sighting.into_inner(),
    };
    let mut logs = folder.logs().map_err(Error::System)?;
    logs.iter_mut().for_each(|log| log.launch = launch.clone());
    Ok(Capture {
        status: finished.status,
        matched: launch.sighting.is_some(),
        timed_out: finished.timed_out,
        logs,
    })
}

/// Passes the command's output on, and has the command stopped at the first match.
struct Relay<'a> {
    options: &'a Options<'a>,
    sighting: OnceLock<Sighting>,
    stop: StopRequest,
}

impl Relay<'_> {
    fn copy(&self, mut pipe: impl Read, stream: Stream) {
        let (mut buffer, mut lookout) = (vec![0; PIPE_SIZE], Lookout::default());
        loop {
            let bytes = match pipe.read(&mut buffer) {
                Ok(length @ 1..) => &buffer[..length],
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                _ => return,
            };
            let pattern = self.options.until_output.as_ref().filter(|_| self.sighting.get().is_none());
            let sighting = pattern.and_then(|pattern| lookout.read(pattern, bytes, monotonic_ns()));
            if sighting.is_some_and(|sighting| self.sighting.set(sighting).is_ok()) {
                self.stop.make();
            }
            // If our own reader has gone, the program still runs on to its match.
            _ = match (self.options.output, stream) {
                (Some(sink), _) => {
                    sink(stream, bytes);
                    continue;
                }
                (None, Stream::Stdout) => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
                (None, Stream::Stderr) => io::stderr().write_all(bytes),
            };
        }
    }
}
