//! Waits for a command and everything it starts, and passes signals on to them.

use std::{
    fs, io,
    process::Command,
    time::{Duration, Instant},
};

use rustix::{
    io::Errno,
    process::{Pid, Signal, WaitOptions, getpid, kill_process, set_child_subreaper, wait},
    time::{ClockId, clock_gettime},
};
use signal_hook::{
    consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM},
    iterator::{SignalsInfo, exfiltrator::WithOrigin},
    low_level::siginfo::Cause,
};

use crate::{Error, Notice};

/// Signals closer than this are one request: `timeout` signals both a process and its group.
const SAME_REQUEST: Duration = Duration::from_millis(300);

/// Times are on the monotonic clock.
pub struct Finished {
    pub status: u8,
    pub spawned: (u32, u64),
    pub ended: Vec<(u32, u64)>,
}

pub fn run(mut command: Command, mut notify: impl FnMut(Notice)) -> Result<Finished, Error> {
    let system = |errno: Errno| Error::System(errno.into());
    // Under `nohup`, a handler would undo for the command what the user asked for.
    let hangup = (!is_ignored(SIGHUP)).then_some(SIGHUP);
    let handled = [SIGCHLD, SIGINT, SIGTERM, SIGQUIT].into_iter().chain(hangup);
    let mut signals = SignalsInfo::<WithOrigin>::new(handled).map_err(Error::System)?;
    // Orphans become our children. One could start a JVM, which would fail once the agent was deleted.
    set_child_subreaper(Some(getpid())).map_err(system)?;

    let spawned_ns = monotonic_ns();
    let program = command.get_program().to_string_lossy().into_owned();
    let child = command.spawn().map_err(|reason| Error::Spawn { program, reason })?.id();
    let mut finished = Finished { status: 0, spawned: (child, spawned_ns), ended: Vec::new() };
    let (mut first_request, mut killing) = (None::<Instant>, false);

    for origin in signals.forever() {
        match origin.signal {
            // SIGQUIT asks a JVM for a thread dump.
            SIGCHLD | SIGQUIT => {}
            _ if first_request.is_none() => {
                first_request = Some(Instant::now());
                notify(Notice::Stopping);
            }
            _ => killing |= first_request.is_some_and(|first| first.elapsed() > SAME_REQUEST),
        }
        if killing {
            signal_descendants(Signal::KILL);
        } else if let Some(signal) = Signal::from_named_raw(origin.signal).filter(|&s| s != Signal::CHILD) {
            // A terminal has signalled its foreground group already, but not a daemon that left it.
            let from_terminal = origin.cause == Cause::Kernel && signal != Signal::HUP;
            if !from_terminal || finished.ended.iter().any(|&(pid, _)| pid == child) {
                signal_descendants(signal);
            }
        }

        let mut command_ended = false;
        loop {
            match wait(WaitOptions::NOHANG) {
                Ok(Some((pid, status))) => {
                    let pid = pid.as_raw_pid() as u32;
                    finished.ended.push((pid, monotonic_ns()));
                    if pid == child {
                        let by_signal = status.terminating_signal().map(|signal| 128 + signal);
                        finished.status = status.exit_status().or(by_signal).unwrap_or_default() as u8;
                        command_ended = true;
                    }
                }
                Ok(None) => break,
                Err(Errno::CHILD) => return Ok(finished),
                Err(Errno::INTR) => {}
                Err(errno) => return Err(system(errno)),
            }
        }
        if command_ended && first_request.is_none() {
            notify(Notice::Stragglers);
        }
    }
    Err(Error::System(io::Error::other("signals are no longer delivered")))
}

fn monotonic_ns() -> u64 {
    let time = clock_gettime(ClockId::Monotonic);
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

fn is_ignored(signal: i32) -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask =
        status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
}

/// The command shares our process group, to keep the terminal, so its processes are found by descent.
fn signal_descendants(signal: Signal) {
    let with_parent = |entry: fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        let parent =
            String::from_utf8_lossy(&stat).rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()?;
        Some((pid, Pid::from_raw(parent)?))
    };
    let mut others: Vec<_> =
        fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(with_parent).collect();
    let mut parents = vec![getpid()];
    while let Some(parent) = parents.pop() {
        for (child, _) in others.extract_if(.., |(_, its_parent)| *its_parent == parent) {
            // It may have ended since it was listed.
            _ = kill_process(child, signal);
            parents.push(child);
        }
    }
}
