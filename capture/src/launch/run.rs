//! One run of a command under the agent.

use std::{
    env,
    ffi::OsString,
    io::{self, ErrorKind, Read, Write},
    num::NonZeroU32,
    path::Path,
    process::{Command, Stdio},
    sync::OnceLock,
    thread,
    time::{Duration, SystemTime},
};

use clinit_runtime::{Recording, masked_words};
use foldhash::HashMap;

use super::{
    agent_folder::AgentFolder,
    attach, obstacle,
    supervisor::{self, StopRequest, Supervisor, monotonic_ns},
    system::ProcessorUse,
};
use crate::{
    Capture, Error, EventLog, Notice, Obstacle, Options, Stream,
    log::Launch,
    sighting::{Lookout, Sighting},
};

/// How long a command that has printed its match, or run out of time, may take to shut down.
const GRACE: Duration = Duration::from_secs(5);
/// An unrecorded JVM may write an archive as it exits.
const UNRECORDED_GRACE: Duration = Duration::from_secs(120);
const TOOL_OPTIONS: &str = "JAVA_TOOL_OPTIONS";
const OVERRIDING_OPTIONS: &str = "_JAVA_OPTIONS";
/// What a pipe holds, so that one read never cuts a write that fitted.
const PIPE_SIZE: usize = 64 << 10;

pub fn record(
    supervisor: &mut Supervisor,
    words: &[OsString],
    options: &Options<'_>,
    notify: impl FnMut(Notice),
) -> Result<Capture, Error> {
    let folder = AgentFolder::create()?;
    if rustix::process::geteuid().is_root() || obstacle::changes_user(words) {
        // Some file systems have no modes to set.
        _ = folder.open_to_others();
    }
    let mut command = Command::new(words.first().cloned().unwrap_or_default());
    command.args(words.iter().skip(1));
    folder.write_substitutes(options.substitutes).map_err(Error::System)?;
    let mut tool_options = with_options(env::var_os(TOOL_OPTIONS), options.jvm_options);
    if !options.unrecorded {
        tool_options = Some(folder.tool_options(tool_options, options));
    }
    let overriding = with_options(env::var_os(OVERRIDING_OPTIONS), options.overriding_options);
    command.envs(
        [(TOOL_OPTIONS, tool_options), (OVERRIDING_OPTIONS, overriding)]
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    if options.empty_input {
        command.stdin(Stdio::null());
    }
    if options.until_output.is_some() || options.output.is_some() {
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
    }

    let stop = supervisor.stop_request().map_err(Error::System)?;
    let (mut recording, use_before) = (describe(words, options), ProcessorUse::so_far());
    let spawned_ns = monotonic_ns();
    let mut child = supervisor::spawn(command)?;
    let relay = Relay {
        options,
        library: folder.library(),
        sighting: OnceLock::new(),
        obstacle: OnceLock::new(),
        stop,
    };
    let grace = options.grace.unwrap_or(if options.unrecorded { UNRECORDED_GRACE } else { GRACE });
    let mut dumps = HashMap::default();
    let dump_threads =
        || dumps.extend(options.dumps_threads.then(|| thread_dumps(&folder)).into_iter().flatten());
    let finished = thread::scope(|scope| {
        if let (Some(stdout), Some(stderr)) = (child.stdout.take(), child.stderr.take()) {
            scope.spawn(|| relay.copy(stdout, Stream::Stdout));
            scope.spawn(|| relay.copy(stderr, Stream::Stderr));
        }
        supervisor
            .wait(child.id(), &relay.stop, options.time_limit, grace, dump_threads, notify)
            .map_err(Error::System)
    })?;

    recording.other_load_percent =
        use_before.zip(ProcessorUse::so_far()).and_then(|(before, after)| after.other_load_percent(&before));

    let mut logs = folder.logs().map_err(Error::System)?;
    recording.jvm_count = u32::try_from(logs.len()).ok().filter(|&count| count > 1).and_then(NonZeroU32::new);
    let sighting = relay.sighting.into_inner();
    let ended_ns = finished.ended.iter().find(|&&(pid, _)| pid == child.id()).map(|&(_, at_ns)| at_ns);
    let over_ns = sighting.as_ref().map(|sighting| sighting.read_ns).or(ended_ns).unwrap_or(spawned_ns);
    let launch = Launch {
        recording,
        spawned: Some((child.id(), spawned_ns)),
        ended: finished.ended,
        sighting,
        is_outprinted: false,
    };
    for (log, number) in logs.iter_mut().zip(1..) {
        log.launch = launch.clone();
        log.thread_dump = log.pid().and_then(|pid| dumps.remove(&pid));
        log.launch.recording.jvm_number = launch.recording.jvm_count.and(NonZeroU32::new(number));
    }
    if logs.len() > 1 {
        let prints: Vec<_> = logs.iter().map(EventLog::printed_ns).collect();
        logs.iter_mut()
            .zip(&prints)
            .for_each(|(log, own)| log.launch.is_outprinted = Some(own) < prints.iter().max());
    }
    let has_program = options.unrecorded || logs.iter().any(EventLog::runs_a_program);
    let obstacle = match relay.obstacle.into_inner() {
        Some(Obstacle::Archive(_)) => Obstacle::archive_in(words).or(Some(Obstacle::Archive(None))),
        None if !has_program => Obstacle::archive_in(words).or_else(|| {
            folder
                .closed_to_others()
                .filter(|_| obstacle::changes_user(words))
                .map(|folder| Obstacle::OtherUser(folder.into()))
        }),
        seen => seen,
    };
    Ok(Capture {
        status: finished.status,
        matched: launch.sighting.is_some(),
        timed_out: finished.timed_out,
        logs,
        obstacle,
        wall: Duration::from_nanos(over_ns.saturating_sub(spawned_ns)),
    })
}

/// The dump of each recorded JVM that still runs and answers, by its process id.
fn thread_dumps(folder: &AgentFolder) -> Vec<(u32, Vec<u8>)> {
    let recorded: Vec<_> = folder.logs().unwrap_or_default().iter().filter_map(EventLog::pid).collect();
    let running = supervisor::descendants().into_iter().map(|process| (process.as_raw_pid() as u32, process));
    let jvms = running.filter(|(pid, _)| recorded.contains(pid));
    jvms.filter_map(|(pid, jvm)| Some((pid, attach::thread_dump(jvm).ok()?))).collect()
}

/// The value of a variable of options, with more after its own. A JVM reads quotes there, and no escapes.
fn with_options(mut value: Option<OsString>, options: &[String]) -> Option<OsString> {
    for option in options {
        let text = value.get_or_insert_default();
        let quote = match option.contains('"') {
            true => "'",
            false if option.contains(|c: char| c.is_whitespace() || c == '\'') => "\"",
            false => "",
        };
        text.push(format!("{}{quote}{option}{quote}", if text.is_empty() { "" } else { " " }));
    }
    value
}

/// What is known of a recording before it begins.
fn describe(words: &[OsString], options: &Options<'_>) -> Recording {
    let words: Vec<_> = words.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    let mut recording = Recording::default();
    recording.command = if options.keep_values { words } else { masked_words(&words) };
    recording.host_cores = thread::available_parallelism().ok().and_then(|cores| cores.try_into().ok());
    recording.started_ms =
        SystemTime::UNIX_EPOCH.elapsed().ok().and_then(|age| age.as_millis().try_into().ok());
    recording
}

/// Passes the command's output on, and has the command stopped at the first match.
struct Relay<'a> {
    options: &'a Options<'a>,
    library: &'a Path,
    sighting: OnceLock<Sighting>,
    obstacle: OnceLock<Obstacle>,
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
            obstacle::in_output(bytes, self.library).into_iter().for_each(|seen| _ = self.obstacle.set(seen));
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
