//! This process's event file. It is mapped, so what was written survives SIGKILL.
//!
//! One lock covers the file and keeps its times rising, which puts events in the order of cause and effect.
//! Nothing calls into the JVM while holding it, so it cannot hold up a safepoint for long.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;
use memmap2::{MmapMut, MmapOptions};
use rustix::time::{ClockId, clock_gettime};

use crate::events::file::{Appender, EXTENSION};
use crate::events::{Event, Kind, Note, ThreadKey};
use crate::sleep_meter::{OffCore, SleepMeter, busy_ns_of, is_running};

/// The most a file can hold: some twenty million events.
const CAPACITY: usize = 256 << 20;
const GROWTH: usize = 256 << 10;

static JOURNAL: Mutex<Option<Journal>> = Mutex::new(None);

thread_local! {
    static THREAD: (ThreadKey, SleepMeter) = (system_thread_id(), SleepMeter::new());
}

struct Journal {
    file: File,
    map: MmapMut,
    allocated: usize,
    appender: Appender,
    zero_ns: u64,
    last_ns: u64,
    /// What the meter of each live thread showed at its last event.
    busy_ns: HashMap<ThreadKey, u64>,
}

impl Journal {
    /// Claims disk space ahead of use: a write to a mapped hole on a full disk would be a SIGBUS.
    fn grow(&mut self) -> io::Result<()> {
        if self.allocated == CAPACITY {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        // Written zeros also put the pages in the cache, which makes their first touch cheaper.
        io::Write::write_all(&mut self.file, &vec![0; GROWTH])?;
        self.allocated += GROWTH;
        Ok(())
    }

    fn append(&mut self, event: &Event<'_>) -> io::Result<()> {
        while !self.appender.append(&mut self.map[..self.allocated], event) {
            self.grow().inspect_err(|_| self.appender.mark_full(&mut self.map[..self.allocated]))?;
        }
        Ok(())
    }
}

#[cfg(target_os = "linux")]
fn system_thread_id() -> ThreadKey {
    rustix::thread::gettid().as_raw_pid() as ThreadKey
}

#[cfg(target_os = "macos")]
fn system_thread_id() -> ThreadKey {
    let mut id = 0;
    // SAFETY: it writes only to `id`.
    unsafe { libc::pthread_threadid_np(libc::pthread_self(), &mut id) };
    id as ThreadKey
}

pub fn clock_ns(clock: ClockId) -> u64 {
    let time = clock_gettime(clock);
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Creates the file in `folder`, and returns it with time zero.
pub fn open(folder: &Path) -> io::Result<(PathBuf, u64)> {
    // Names sort in order of start. A process id alone could repeat.
    let name = format!("{:020}-{}.{EXTENSION}", clock_ns(ClockId::Monotonic), std::process::id());
    let path = folder.join(name);
    let file = File::options().read(true).write(true).create_new(true).open(&path)?;
    // Whatever the umask: the recorder may be another user. The folder's name keeps others out.
    _ = file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o644));
    // SAFETY: the file is new and in a private folder, and only the part that `grow` wrote is touched.
    let map = unsafe { MmapOptions::new().len(CAPACITY).map_mut(&file) }?;
    let mut journal = Journal {
        file,
        map,
        allocated: 0,
        appender: Appender::default(),
        zero_ns: 0,
        last_ns: 0,
        busy_ns: HashMap::default(),
    };
    journal.grow()?;
    let zero_ns = clock_ns(ClockId::Monotonic);
    journal.zero_ns = zero_ns;
    *JOURNAL.lock().unwrap_or_else(PoisonError::into_inner) = Some(journal);
    Ok((path, zero_ns))
}

pub fn current_thread() -> ThreadKey {
    THREAD.with(|(key, _)| *key)
}

/// Writes an event of the current thread, timed now.
pub fn record(kind: Kind<'_>) {
    record_timed(kind);
}

/// The same, and returns the event's time, which no other event has.
pub fn record_timed(kind: Kind<'_>) -> Option<u64> {
    // First, so that its system calls hold up no other thread and count in the gap that called for them.
    let now_ns = clock_ns(ClockId::Monotonic);
    match off_core(now_ns) {
        Some(off_core) => write(kind, off_core, || clock_ns(ClockId::Monotonic)),
        None => write(kind, OffCore::default(), || now_ns),
    }
}

/// Writes an event whose own cost counts after it. On a busy machine, a thread often loses its core in the
/// meter's system calls, and HotSpot counts that time in an initializer that has begun.
pub fn record_late(kind: Kind<'_>) {
    let now_ns = clock_ns(ClockId::Monotonic);
    write(kind, off_core(now_ns).unwrap_or_default(), || now_ns);
}

/// Writes an event that leaves the thread's sleep to the next.
pub fn describe(kind: Kind<'_>) {
    write(kind, OffCore::default(), || clock_ns(ClockId::Monotonic));
}

pub fn note(note: Note<'_>) {
    describe(Kind::Note(note));
}

/// For the JVM's exit. A thread that has had no event for long may be spinning, or asleep.
pub fn note_busy_threads() {
    let threads = JOURNAL
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .as_ref()
        .map(|journal| journal.busy_ns.clone());
    for (thread, before_ns) in threads.unwrap_or_default() {
        // First, since the figures of a thread that sleeps are whole.
        let is_running = is_running(thread);
        let length_ns = busy_ns_of(thread).unwrap_or(0).saturating_sub(before_ns);
        // Less may lie before its last event.
        if length_ns > 2 * crate::sleep_meter::SAMPLE_EVERY_NS {
            note(Note::Busy { thread, length_ns, is_running });
        }
    }
}

/// `None` if the meter was read a moment ago, and so took no time now.
fn off_core(now_ns: u64) -> Option<OffCore> {
    THREAD.with(|(_, meter)| meter.is_due(now_ns).then(|| meter.read(now_ns)))
}

fn write(kind: Kind<'_>, off_core: OffCore, now_ns: impl FnOnce() -> u64) -> Option<u64> {
    let (thread, busy_ns) = THREAD.with(|(key, meter)| (*key, meter.busy_ns()));
    let mut slot = JOURNAL.lock().unwrap_or_else(PoisonError::into_inner);
    let journal = slot.as_mut()?;
    journal.last_ns = now_ns().saturating_sub(journal.zero_ns).max(journal.last_ns + 1);
    match kind {
        Kind::ThreadEnd => _ = journal.busy_ns.remove(&thread),
        Kind::Note(_) => {}
        _ => _ = journal.busy_ns.insert(thread, busy_ns),
    }
    let OffCore { slept_ns, queued_ns } = off_core;
    let event = Event { at_ns: journal.last_ns, thread, slept_ns, queued_ns, kind };
    if journal.append(&event).is_err() {
        *slot = None;
    }
    Some(event.at_ns)
}
