//! Waits for a command and everything it starts, and passes signals on to them.

use std::{
    fs, io,
    os::unix::process::CommandExt,
    process::{Child, Command},
    sync::mpsc::{Receiver, Sender, channel},
    thread,
    time::{Duration, Instant},
};

use rustix::{
    io::Errno,
    process::{
        Pid, Signal, WaitOptions, getpid, getppid, kill_process, set_child_subreaper,
        set_parent_process_death_signal, wait,
    },
    time::{ClockId, clock_gettime},
};
use signal_hook::{
    consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM},
    iterator::{Handle, SignalsInfo, exfiltrator::WithOrigin},
    low_level::siginfo::Cause,
};

use crate::{Error, Notice};

/// Signals closer than this are one request: `timeout` signals both a process and its group.
const SAME_REQUEST: Duration = Duration::from_millis(300);
/// How long a command that has printed its match may take to shut down.
const GRACE: Duration = Duration::from_secs(5);

pub enum Message {
    ChildEnded,
    Signal {
        signal: Signal,
        from_terminal: bool,
    },
    /// The output has matched.
    Stop,
}

/// It outlives each command, so that a signal between two is not lost.
#[derive(Debug)]
pub struct Supervisor {
    sender: Sender<Message>,
    messages: Receiver<Message>,
    signals: Handle,
    interruption: Option<Signal>,
}

/// Times are on the monotonic clock.
pub struct Finished {
    pub status: u8,
    pub ended: Vec<(u32, u64)>,
}

impl Supervisor {
    pub fn new() -> io::Result<Self> {
        // Under `nohup`, a handler would undo for the command what the user asked for.
        let hangup = (!is_ignored(SIGHUP)).then_some(SIGHUP);
        let mut signals =
            SignalsInfo::<WithOrigin>::new([SIGCHLD, SIGINT, SIGTERM, SIGQUIT].into_iter().chain(hangup))?;
        // Orphans become our children. One could start a JVM, which would fail once the agent was deleted.
        set_child_subreaper(Some(getpid()))?;
        let (sender, messages) = channel();
        let supervisor =
            Self { sender: sender.clone(), messages, signals: signals.handle(), interruption: None };
        thread::Builder::new().spawn(move || {
            for origin in signals.forever() {
                _ = sender.send(match Signal::from_named_raw(origin.signal) {
                    None | Some(Signal::CHILD) => Message::ChildEnded,
                    Some(signal) => Message::Signal {
                        signal,
                        from_terminal: origin.cause == Cause::Kernel && signal != Signal::HUP,
                    },
                });
            }
        })?;
        Ok(supervisor)
    }

    pub fn sender(&self) -> Sender<Message> {
        self.sender.clone()
    }

    /// The first signal that asked this process to stop. Call it between commands: it drops what is left of the last.
    pub fn interruption(&mut self) -> Option<i32> {
        for message in self.messages.try_iter() {
            if let Message::Signal { signal, .. } = message
                && signal != Signal::QUIT
            {
                self.interruption.get_or_insert(signal);
            }
        }
        self.interruption.map(Signal::as_raw)
    }

    /// Returns when this process has no children left.
    pub fn wait(&mut self, child: u32, mut notify: impl FnMut(Notice)) -> io::Result<Finished> {
        let mut finished = Finished { status: 0, ended: Vec::new() };
        let (mut stopping_since, mut kill_at, mut killing) = (None::<Instant>, None::<Instant>, false);
        let mut command_ended = false;
        loop {
            let message = match kill_at {
                Some(at) => self.messages.recv_timeout(at.saturating_duration_since(Instant::now())).ok(),
                None => self.messages.recv().ok(),
            };
            match message {
                Some(Message::ChildEnded) => {}
                Some(Message::Stop) => {
                    stopping_since.get_or_insert_with(Instant::now);
                    kill_at = Some(Instant::now() + GRACE);
                    signal_descendants(Signal::TERM);
                }
                Some(Message::Signal { signal, from_terminal }) => {
                    // SIGQUIT asks a JVM for a thread dump.
                    if signal != Signal::QUIT {
                        self.interruption.get_or_insert(signal);
                        let since = stopping_since.get_or_insert_with(|| {
                            notify(Notice::Stopping);
                            Instant::now()
                        });
                        killing |= since.elapsed() > SAME_REQUEST;
                    }
                    // A terminal has signalled its foreground group already, but not a daemon that left it.
                    if !killing && (!from_terminal || command_ended) {
                        signal_descendants(signal);
                    }
                }
                None => {
                    notify(Notice::Killing);
                    (kill_at, killing) = (None, true);
                }
            }
            if killing {
                signal_descendants(Signal::KILL);
            }
            if !finished.reap(child)? {
                return Ok(finished);
            }
            if !command_ended && finished.ended.iter().any(|&(pid, _)| pid == child) {
                command_ended = true;
                if stopping_since.is_none() {
                    notify(Notice::Stragglers);
                }
            }
        }
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        self.signals.close();
    }
}

impl Finished {
    /// Returns whether any child is left.
    fn reap(&mut self, command: u32) -> io::Result<bool> {
        loop {
            match wait(WaitOptions::NOHANG) {
                Ok(Some((pid, status))) => {
                    let pid = pid.as_raw_pid() as u32;
                    self.ended.push((pid, monotonic_ns()));
                    if pid == command {
                        let by_signal = status.terminating_signal().map(|signal| 128 + signal);
                        self.status = status.exit_status().or(by_signal).unwrap_or_default() as u8;
                    }
                }
                Ok(None) => return Ok(true),
                Err(Errno::CHILD) => return Ok(false),
                Err(Errno::INTR) => {}
                Err(errno) => return Err(errno.into()),
            }
        }
    }
}

/// Starts a command that is killed if this thread ends first.
#[allow(unsafe_code)]
pub fn spawn(mut command: Command) -> Result<Child, Error> {
    let parent = getpid();
    let die_with_parent = move || {
        set_parent_process_death_signal(Some(Signal::KILL))?;
        if getppid() == Some(parent) { Ok(()) } else { Err(Errno::SRCH.into()) }
    };
    // SAFETY: between fork and exec it makes two system calls, and neither allocates nor locks.
    unsafe { command.pre_exec(die_with_parent) };
    let program = command.get_program().to_string_lossy().into_owned();
    command.spawn().map_err(|reason| Error::Spawn { program, reason })
}

pub fn monotonic_ns() -> u64 {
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
