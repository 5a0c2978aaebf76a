//! Runs `javac` or `java` apart from the user's settings, under a time limit.

use std::{
    ffi::OsStr,
    io::{self, Read},
    path::Path,
    process::{Command, ExitStatus, Stdio},
    sync::{
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

use process_wrap::std::CommandWrap;

/// Output past this is dropped.
const MOST_OUTPUT: u64 = 64 << 10;
const STOP_SEEN_WITHIN: Duration = Duration::from_millis(20);
/// Each could add options, agents or classes, or let the library open a window.
const UNSET: [&str; 8] = [
    "JAVA_TOOL_OPTIONS",
    "_JAVA_OPTIONS",
    "JDK_JAVA_OPTIONS",
    "JDK_JAVAC_OPTIONS",
    "OPENJ9_JAVA_OPTIONS",
    "IBM_JAVA_OPTIONS",
    "CLASSPATH",
    "DISPLAY",
];

pub(crate) struct Ended {
    pub status: ExitStatus,
    /// The start of both its streams.
    pub output: String,
}

/// None if the time ran out, and an error once `stop` is set. However it ends, the processes that it started are killed.
pub(crate) fn run(
    mut command: Command,
    folder: &Path,
    limit: Duration,
    stop: &AtomicBool,
) -> io::Result<Option<Ended>> {
    let (mut reader, writer) = io::pipe()?;
    command.current_dir(folder).stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    for variable in UNSET {
        command.env_remove(variable);
    }
    // In the C locale, or one that is not installed, a JVM on Linux cannot open such a path.
    let is_accented = |word: &OsStr| word.to_str().is_some_and(|word| !word.is_ascii());
    if cfg!(target_os = "linux")
        && command.get_args().chain([command.get_program(), folder.as_os_str()]).any(is_accented)
    {
        command.env("LC_ALL", "C.UTF-8");
    }
    let mut command = CommandWrap::from(command);
    #[cfg(unix)]
    command.wrap(process_wrap::std::ProcessGroup::leader());
    #[cfg(windows)]
    command.wrap(process_wrap::std::JobObject);
    let mut child = command.spawn()?;
    // It holds the pipe's other end, which must close with the child.
    drop(command);

    let (sender, closed) = mpsc::channel();
    thread::spawn(move || {
        let mut output = Vec::new();
        _ = reader.by_ref().take(MOST_OUTPUT).read_to_end(&mut output);
        _ = io::copy(&mut reader, &mut io::sink());
        _ = sender.send(String::from_utf8_lossy(&output).into_owned());
    });
    let (started, mut output) = (Instant::now(), None);
    while output.is_none() && started.elapsed() < limit && !stop.load(Ordering::Relaxed) {
        output = closed.recv_timeout(STOP_SEEN_WITHIN).ok();
    }
    // It fails only if nothing is left to kill.
    _ = child.start_kill();
    let status = child.wait()?;
    if stop.load(Ordering::Relaxed) {
        return Err(io::Error::other("it was stopped"));
    }
    Ok(output.map(|output| Ended { status, output }))
}
