//! Tells a thread's sleep from its work, and from its waiting for a core.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use rustix::time::ClockId;

use crate::events::ThreadKey;
use crate::journal::clock_ns;

/// The CPU clock is a system call, ten times the cost of an event, so it is read no more often.
pub const SAMPLE_EVERY_NS: u64 = 200_000;
/// Less than this off the CPU is the noise of two clocks.
const SHORTEST_SLEEP_NS: u64 = 50_000;

/// The time that a thread was on no core.
#[derive(Clone, Copy, Default)]
pub struct OffCore {
    pub slept_ns: u64,
    /// It was ready to run. This includes what a hypervisor or a CPU quota took from it.
    pub queued_ns: u64,
}

pub struct SleepMeter {
    wall_ns: Cell<u64>,
    cpu_ns: Cell<u64>,
    yields: Cell<Option<i64>>,
    /// How much of the thread's waiting for a core has been counted as work.
    queued_ns: Cell<u64>,
}

impl SleepMeter {
    pub fn new() -> Self {
        Self {
            wall_ns: Cell::new(clock_ns(ClockId::Monotonic)),
            cpu_ns: Cell::new(clock_ns(ClockId::ThreadCPUTime)),
            yields: Cell::new(voluntary_switches()),
            queued_ns: Cell::new(queued_ns().unwrap_or(0)),
        }
    }

    pub fn is_due(&self, now_ns: u64) -> bool {
        now_ns.saturating_sub(self.wall_ns.get()) >= SAMPLE_EVERY_NS
    }

    /// How long the thread had been on a core or waiting for one, at the last reading.
    pub fn busy_ns(&self) -> u64 {
        self.cpu_ns.get() + self.queued_ns.get()
    }

    /// How long the current thread was off its core since the last reading.
    pub fn read(&self, now_ns: u64) -> OffCore {
        let elapsed_ns = now_ns.saturating_sub(self.wall_ns.replace(now_ns));
        let cpu_ns = clock_ns(ClockId::ThreadCPUTime);
        let off_cpu_ns = elapsed_ns.saturating_sub(cpu_ns.saturating_sub(self.cpu_ns.replace(cpu_ns)));
        let slept_ns = self.sleep_within(off_cpu_ns);
        let queued_ns = Some(off_cpu_ns - slept_ns).filter(|&ns| ns >= SHORTEST_SLEEP_NS).unwrap_or(0);
        OffCore { slept_ns, queued_ns }
    }

    fn sleep_within(&self, off_cpu_ns: u64) -> u64 {
        if off_cpu_ns < SHORTEST_SLEEP_NS || !self.has_yielded() {
            self.queued_ns.set(self.queued_ns.get() + off_cpu_ns);
            return 0;
        }
        // One short wait for a lock must not turn all the preemptions around it into sleep.
        let queued_ns = queued_ns().map_or(0, |sum_ns| sum_ns.saturating_sub(self.queued_ns.replace(sum_ns)));
        Some(off_cpu_ns.saturating_sub(queued_ns)).filter(|&ns| ns >= SHORTEST_SLEEP_NS).unwrap_or(0)
    }

    /// A thread that never gave up its core was preempted: it had work to do all along.
    fn has_yielded(&self) -> bool {
        let yields = voluntary_switches();
        self.yields.replace(yields) != yields || yields.is_none()
    }
}

/// How long the current thread has waited for a core, in all.
fn queued_ns() -> Option<u64> {
    scheduled_ns("/proc/thread-self/schedstat").map(|[_, queued_ns]| queued_ns)
}

/// What [`SleepMeter::busy_ns`] would be now, for any thread.
pub fn busy_ns_of(thread: ThreadKey) -> Option<u64> {
    scheduled_ns(format!("/proc/self/task/{thread}/schedstat")).map(|times| times.iter().sum())
}

/// Whether a thread is on a core, or waits for one.
pub fn is_running(thread: ThreadKey) -> bool {
    fs::read(format!("/proc/self/task/{thread}/stat")).is_ok_and(|line| {
        // The state follows the name, which may hold brackets and half a character.
        line.rsplit(|&byte| byte == b')').next().is_some_and(|rest| rest.starts_with(b" R"))
    })
}

/// A thread's time on a core, and waiting for one. Only Linux says.
pub fn scheduled_ns(file: impl AsRef<Path>) -> Option<[u64; 2]> {
    let mut line = [0; 64];
    let length = File::open(file).ok()?.read(&mut line).ok()?;
    let mut numbers = str::from_utf8(&line[..length]).ok()?.split(' ').map(|number| number.parse().ok());
    Some([numbers.next()??, numbers.next()??])
}

/// Only Linux counts them for each thread.
#[cfg(not(target_os = "linux"))]
fn voluntary_switches() -> Option<i64> {
    None
}

#[cfg(target_os = "linux")]
#[allow(clippy::useless_conversion, reason = "a C long may have 32 bits")]
fn voluntary_switches() -> Option<i64> {
    // SAFETY: `rusage` is plain integers, and `getrusage` writes only to it.
    unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_THREAD, &mut usage);
        Some(usage.ru_nvcsw.into())
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::{sync::mpsc, thread, time::Duration};

    use super::is_running;
    use crate::journal::current_thread;

    #[test]
    fn a_thread_runs_until_it_parks_whatever_its_name() {
        for name in ["a) R b", "a) S b", "éééééééé"] {
            let (sender, receiver) = mpsc::channel();
            let report_and_park = move || {
                sender.send((current_thread(), is_running(current_thread()))).unwrap();
                loop {
                    thread::park();
                }
            };
            thread::Builder::new().name(name.into()).spawn(report_and_park).unwrap();
            let (key, saw_itself_run) = receiver.recv().unwrap();
            let parks = (0..60_000).any(|_| {
                thread::sleep(Duration::from_millis(1));
                !is_running(key)
            });
            assert!(saw_itself_run && parks, "{name}");
        }
    }
}
