//! What the supervisor needs of the system, on Linux.

use std::{fs, io, time::Instant};

pub use clinit_agent::tether::tie_to_this_thread;
use rustix::{
    param::clock_ticks_per_second,
    process::{Pid, Signal, getpid, set_child_subreaper},
    thread::{CpuSet, sched_getaffinity},
};

pub fn adopt_orphans() -> io::Result<()> {
    match set_child_subreaper(Some(getpid())) {
        // QEMU's user mode lacks the call.
        Err(rustix::io::Errno::INVAL) => Ok(()),
        result => Ok(result?),
    }
}

pub fn is_ignored(signal: i32) -> bool {
    is_in_mask("self", "SigIgn:", signal)
}

pub fn catches(process: Pid, signal: Signal) -> bool {
    is_in_mask(&process.as_raw_pid().to_string(), "SigCgt:", signal.as_raw())
}

fn is_in_mask(process: &str, key: &str, signal: i32) -> bool {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
    let mask = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix(key)?.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
}

/// Each process, with its parent.
pub fn processes() -> Vec<(Pid, Pid)> {
    let with_parent = |entry: fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        let parent =
            String::from_utf8_lossy(&stat).rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()?;
        Some((pid, Pid::from_raw(parent)?))
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(with_parent).collect()
}

/// The time spent on the cores that this process may use, in clock ticks.
pub struct ProcessorUse {
    at: Instant,
    cores: u64,
    by_all: u64,
    /// By this process and the children that it has reaped.
    by_us: u64,
}

impl ProcessorUse {
    pub fn so_far() -> Option<Self> {
        let (allowed, all) = (sched_getaffinity(None).ok()?, fs::read_to_string("/proc/stat").ok()?);
        let numbers =
            |text: &str| text.split_whitespace().map(|word| word.parse().unwrap_or(0)).collect::<Vec<u64>>();
        let busy = all.lines().filter_map(|line| {
            let (core, times) = line.strip_prefix("cpu")?.split_once(' ')?;
            core.parse().ok().filter(|&core| core < CpuSet::MAX_CPU && allowed.is_set(core))?;
            let [user, nice, system, _idle, _io, irq, softirq, stolen, ..] = numbers(times)[..] else {
                return None;
            };
            Some(user + nice + system + irq + softirq + stolen)
        });
        let busy: Vec<_> = busy.collect();
        // After the command come eleven other fields, and then utime, stime, cutime and cstime.
        let by_us = numbers(fs::read_to_string("/proc/self/stat").ok()?.rsplit_once(')')?.1)
            .get(11..15)?
            .iter()
            .sum();
        Some(Self { at: Instant::now(), cores: busy.len() as u64, by_all: busy.iter().sum(), by_us })
    }

    /// The share of the cores that other processes and the hypervisor have taken since `before`.
    pub fn other_load_percent(&self, before: &Self) -> Option<u64> {
        let capacity = (self.at - before.at).as_secs_f64() * (clock_ticks_per_second() * self.cores) as f64;
        // Each count may be a tick off, which is a lot in a short run.
        let by_us_at_most = self.by_us.checked_sub(before.by_us)? + self.cores + 2;
        let by_others = self.by_all.checked_sub(before.by_all)?.saturating_sub(by_us_at_most);
        (capacity > 0.0).then(|| ((100.0 * by_others as f64 / capacity) as u64).min(100))
    }
}
