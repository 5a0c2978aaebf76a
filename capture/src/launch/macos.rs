//! What the supervisor needs of the system, on macOS.

use std::{io, process::Command};

use rustix::process::{Pid, Signal};

/// The system has no way to, so a process that outlives its parent is not waited for.
pub fn adopt_orphans() -> io::Result<()> {
    Ok(())
}

/// The system has no way to. The agent's tether still ends each JVM.
pub fn tie_to_this_thread(_: &mut Command) {}

/// A shell that inherits a signal as ignored survives sending it to itself.
pub fn is_ignored(signal: i32) -> bool {
    Command::new("/bin/sh")
        .args(["-c", &format!("kill -{signal} $$")])
        .status()
        .is_ok_and(|status| status.success())
}

/// It is not looked up here. A JVM catches SIGQUIT unless it has `-Xrs`, and then its attach socket is already open.
pub fn catches(_: Pid, _: Signal) -> bool {
    true
}

/// Each process, with its parent.
pub fn processes() -> Vec<(Pid, Pid)> {
    let listing = Command::new("/bin/ps").args(["-A", "-o", "pid=", "-o", "ppid="]).output();
    let pair = |line: &str| {
        let mut ids = line.split_whitespace().map(|id| Pid::from_raw(id.parse().ok()?));
        ids.next()?.zip(ids.next()?)
    };
    String::from_utf8_lossy(&listing.map(|listing| listing.stdout).unwrap_or_default())
        .lines()
        .filter_map(pair)
        .collect()
}

/// The load from other processes is not measured here.
pub enum ProcessorUse {}

impl ProcessorUse {
    pub fn so_far() -> Option<Self> {
        None
    }

    pub fn other_load_percent(&self, _before: &Self) -> Option<u64> {
        match *self {}
    }
}
