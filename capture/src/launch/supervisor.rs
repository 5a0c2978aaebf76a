//! Waits for a command and everything it starts, and passes signals on to them.

use std::{
    io::{self, ErrorKind, Read, Write},
    os::unix::net::UnixStream,
    process::{Child, Command},
    sync::atomic::{AtomicBool, Ordering},
    time::{Duration, Instant},
};

use rustix::{
    io::Errno,
    process::{Pid, Signal, WaitOptions, getpid, kill_process, wait},
    time::{ClockId, clock_gettime},
};
use signal_hook::{
    consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM},
    iterator::{backend::SignalDelivery, exfiltrator::WithOrigin},
    low_level::siginfo::Cause,
};

use super::system;
use crate::{Error, Notice};

/// Signals closer than this are one request: `timeout` signals both a process and its group.
const SAME_REQUEST: Duration = Duration::from_millis(300);

/// It outlives each command, so that a signal between two is not lost.
#[derive(Debug)]
pub struct Supervisor {
    signals: SignalDelivery<UnixStream, WithOrigin>,
    /// Writes to the socket that signals write to.
    bell: UnixStream,
    interruption: Option<i32>,
}

/// Lets another thread have one command stopped.
pub struct StopRequest {
    is_made: AtomicBool,
    bell: UnixStream,
}

impl StopRequest {
    pub fn make(&self) {
        self.is_made.store(true, Ordering::Release);
        // This fails only if the socket is full, which wakes the supervisor as well.
        _ = (&self.bell).write(&[0]);
    }
}

/// Times are on the monotonic clock.
pub struct Finished {
    pub status: u8,
    pub timed_out: bool,
    pub ended: Vec<(u32, u64)>,
}

impl Supervisor {
    pub fn new() -> io::Result<Self> {
        // Under `nohup`, a handler would undo for the command what the user asked for.
        let hangup = (!system::is_ignored(SIGHUP)).then_some(SIGHUP);
        let handled = [SIGCHLD, SIGINT, SIGTERM, SIGQUIT].into_iter().chain(hangup);
        let (ear, bell) = UnixStream::pair()?;
        bell.set_nonblocking(true)?;
        let signals = SignalDelivery::with_pipe(ear, bell.try_clone()?, WithOrigin::default(), handled)?;
        // Orphans become our children. One could start a JVM, which would fail once the agent was deleted.
        system::adopt_orphans()?;
        Ok(Self { signals, bell, interruption: None })
    }

    pub fn stop_request(&self) -> io::Result<StopRequest> {
        Ok(StopRequest { is_made: AtomicBool::new(false), bell: self.bell.try_clone()? })
    }

    /// The first signal that asked this process to stop. Call it only between commands.
    pub fn interruption(&mut self) -> Option<i32> {
        let pending = self.signals.pending().map(|origin| origin.signal).find(|&signal| asks_to_stop(signal));
        self.interruption = self.interruption.or(pending);
        self.interruption
    }

    /// Returns when this process has no children left. A command that is stopped has the `grace` to shut down.
    pub fn wait(
        &mut self,
        child: u32,
        stop: &StopRequest,
        time_limit: Option<Duration>,
        grace: Duration,
        mut at_time_limit: impl FnMut(),
        mut notify: impl FnMut(Notice),
    ) -> io::Result<Finished> {
        let mut finished = Finished { status: 0, timed_out: false, ended: Vec::new() };
        let mut stop_at = time_limit.and_then(|limit| Instant::now().checked_add(limit));
        let (mut stopping_since, mut kill_at) = (None::<Instant>, None::<Instant>);
        let (mut command_ended, mut killing) = (false, false);
        // A signal that is pending now may have come before the command existed.
        let mut in_foreground = false;
        loop {
            for origin in self.signals.pending() {
                if asks_to_stop(origin.signal) {
                    self.interruption.get_or_insert(origin.signal);
                    killing |= stopping_since.is_some_and(|since| since.elapsed() > SAME_REQUEST);
                    if stopping_since.is_none() {
                        stopping_since = Some(Instant::now());
                        notify(Notice::Stopping);
                    }
                }
                // A terminal has signalled its foreground group already, but not a daemon that left it.
                let has_arrived = origin.cause == Cause::Kernel && origin.signal != SIGHUP && in_foreground;
                if origin.signal != SIGCHLD && !has_arrived && !killing {
                    Signal::from_named_raw(origin.signal).into_iter().for_each(signal_descendants);
                }
            }
            let is_asked = stop.is_made.swap(false, Ordering::Acquire);
            let is_late = !is_asked && stop_at.is_some_and(|at| at <= Instant::now());
            if is_asked || is_late {
                finished.timed_out |= is_late;
                is_late.then(&mut at_time_limit);
                stop_at = None;
                stopping_since.get_or_insert_with(Instant::now);
                kill_at = Some(Instant::now() + grace);
                signal_descendants(Signal::TERM);
            }
            if !killing && kill_at.is_some_and(|at| at <= Instant::now()) {
                notify(Notice::Killing);
                killing = true;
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
            in_foreground = !command_ended;
            self.sleep(kill_at.or(stop_at).filter(|_| !killing))?;
        }
    }

    /// Until a signal, a request to stop, or the deadline.
    fn sleep(&mut self, deadline: Option<Instant>) -> io::Result<()> {
        // A socket takes no time limit of zero.
        let left = |at: Instant| at.saturating_duration_since(Instant::now()) + Duration::from_millis(1);
        let ear = self.signals.get_read_mut();
        ear.set_read_timeout(deadline.map(left))?;
        match ear.read(&mut [0]) {
            Err(error) if !matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::WouldBlock) => {
                Err(error)
            }
            _ => Ok(()),
        }
    }
}

pub fn stop_signals() -> Vec<i32> {
    [SIGHUP, SIGINT, SIGTERM].into_iter().filter(|&signal| !system::is_ignored(signal)).collect()
}

/// SIGQUIT asks a JVM for a thread dump.
fn asks_to_stop(signal: i32) -> bool {
    !matches!(signal, SIGCHLD | SIGQUIT)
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

/// Starts a command that is killed if this thread ends first, where the system can do that.
pub fn spawn(mut command: Command) -> Result<Child, Error> {
    system::tie_to_this_thread(&mut command);
    let program = command.get_program().to_string_lossy().into_owned();
    command.spawn().map_err(|reason| Error::Spawn { program, reason })
}

pub fn monotonic_ns() -> u64 {
    let time = clock_gettime(ClockId::Monotonic);
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

fn signal_descendants(signal: Signal) {
    // It may have ended since it was listed.
    descendants().into_iter().for_each(|process| _ = kill_process(process, signal));
}

/// The command shares our process group, to keep the terminal, so its processes are found by descent.
pub fn descendants() -> Vec<Pid> {
    let mut others = system::processes();
    let (mut parents, mut found) = (vec![getpid()], Vec::new());
    while let Some(parent) = parents.pop() {
        for (child, _) in others.extract_if(.., |(_, its_parent)| *its_parent == parent) {
            found.push(child);
            parents.push(child);
        }
    }
    found
}
