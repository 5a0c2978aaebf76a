//! Runs `javac` or `java` apart from the user's settings, under a time limit.

use std::{
    io::{self, Read},
    path::Path,
    process::{Command, ExitStatus, Stdio},
    sync::mpsc,
    thread,
    time::Duration,
};

use process_wrap::std::CommandWrap;

/// Output past this is dropped.
const MOST_OUTPUT: u64 = 64 << 10;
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

/// None if the time ran out. Either way, the processes that it started are killed.
pub(crate) fn run(mut command: Command, folder: &Path, limit: Duration) -> io::Result<Option<Ended>> {
    let (mut reader, writer) = io::pipe()?;
    command.current_dir(folder).stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    for variable in UNSET {
        command.env_remove(variable);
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
    let output = closed.recv_timeout(limit).ok();
    // It fails only if nothing is left to kill.
    _ = child.start_kill();
    let status = child.wait()?;
    Ok(output.map(|output| Ended { status, output }))
}
