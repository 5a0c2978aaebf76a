//! Says why a thread slept: in `Thread.sleep`, in the JDK's native I/O, at a monitor, or for the collector.

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use rustix::time::ClockId;

use crate::events::{Cause, Kind, Note};
use crate::journal::{self, clock_ns};
use crate::jvmti::Jvmti;
use crate::sleep_meter::SAMPLE_EVERY_NS;

/// So many are named if the meter can tell their sleep. After those the least length doubles for each further
/// `PER_DOUBLING`, so that a server's I/O does not fill the journal.
const FREELY_NAMED: u64 = 8192;
const PER_DOUBLING: u64 = 1024;

const IO_PACKAGES: [&str; 5] = [
    "Java_java_io_",
    "Java_java_net_",
    "Java_sun_nio_",
    "Java_java_lang_Process",
    "Java_java_lang_UNIXProcess",
];
/// A method of theirs can block if its symbol has one of these in it.
#[rustfmt::skip]
const BLOCKING: [&str; 21] = [
    "unixfilesystem_", "unixnativedispatcher_", "read", "write", "open", "close", "force", "sync", "_lock", "transfer", "_map", "_poll0",
    "wait", "connect", "accept", "receive", "send", "lookup", "host", "fork", "_net_poll",
];
const OF_THE_NETWORK: [&str; 6] = ["_net_", "_Net_", "Socket", "Datagram", "Poll", "KQueue"];

static NAMED: AtomicU64 = AtomicU64::new(0);
static COLLECTING_SINCE_NS: AtomicU64 = AtomicU64::new(0);
/// The function that each wrapper stands for.
static WRAPPED: [OnceLock<(Native, Cause)>; WRAPPERS.len()] = [const { OnceLock::new() }; WRAPPERS.len()];

thread_local! {
    static CONTENDING_SINCE_NS: Cell<Option<u64>> = const { Cell::new(None) };
}

/// Records that the call which began at `since_ns`, on the monotonic clock, has just returned.
pub fn name(cause: Cause, since_ns: u64) {
    let length_ns = clock_ns(ClockId::Monotonic).saturating_sub(since_ns);
    let doublings = NAMED.load(Ordering::Relaxed).saturating_sub(FREELY_NAMED) / PER_DOUBLING;
    if length_ns >= SAMPLE_EVERY_NS << doublings.min(32) {
        NAMED.fetch_add(1, Ordering::Relaxed);
        journal::record(Kind::Slept { cause, length_ns });
    }
}

pub fn begin_contending() {
    CONTENDING_SINCE_NS.set(Some(clock_ns(ClockId::Monotonic)));
}

pub fn end_contending() {
    CONTENDING_SINCE_NS.take().into_iter().for_each(|since_ns| name(Cause::Monitor, since_ns));
}

pub extern "C" fn collection_start(_: Jvmti) {
    COLLECTING_SINCE_NS.store(clock_ns(ClockId::Monotonic), Ordering::Relaxed);
}

pub extern "C" fn collection_finish(_: Jvmti) {
    let length_ns = clock_ns(ClockId::Monotonic) - COLLECTING_SINCE_NS.load(Ordering::Relaxed);
    journal::note(Note::Collected { length_ns });
}

/// What to bind in place of `function`, if the native method of this symbol can block.
///
/// # Safety
/// `function` implements that method.
pub unsafe fn wrap(symbol: &str, function: *mut c_void) -> Option<*mut c_void> {
    // On a 32-bit machine a `jlong` is two words.
    let cause = cause_of(symbol).filter(|_| cfg!(target_pointer_width = "64"))?;
    // SAFETY: see `Native`.
    let function = unsafe { std::mem::transmute::<*mut c_void, Native>(function) };
    let slot = WRAPPED.iter().position(|slot| slot.set((function, cause)).is_ok())?;
    Some(WRAPPERS[slot] as *mut c_void)
}

fn cause_of(symbol: &str) -> Option<Cause> {
    if symbol.starts_with("JVM_Sleep") {
        return Some(Cause::Timer);
    }
    IO_PACKAGES.iter().find(|package| symbol.starts_with(**package))?;
    let symbol_in_lower_case = symbol.to_ascii_lowercase();
    let is_set_up = symbol.contains("_init") || symbol.ends_with("Value");
    BLOCKING.iter().find(|word| !is_set_up && symbol_in_lower_case.contains(**word))?;
    Some(if OF_THE_NETWORK.iter().any(|part| symbol.contains(part)) { Cause::Network } else { Cause::Io })
}

macro_rules! wrappers {
    ($($word:ident)*; $($slot:literal)*) => {
        /// These methods take and give only integers and pointers, twelve at most. The C calling conventions let a
        /// caller pass more words than are used, and the extra ones are read from the caller's own stack.
        type Native = unsafe extern "C" fn($($word: usize),*) -> usize;

        unsafe extern "C" fn wrapper<const SLOT: usize>($($word: usize),*) -> usize {
            let Some(&(original, cause)) = WRAPPED[SLOT].get() else { return 0 };
            let since_ns = clock_ns(ClockId::Monotonic);
            // SAFETY: the arguments are those that the JVM passed for it.
            let result = unsafe { original($($word),*) };
            name(cause, since_ns);
            result
        }

        const WRAPPERS: &[Native] = &[$(wrapper::<$slot>),*];
    };
}

wrappers!(
    a b c d e f g h i j k l m n;
    0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39
    40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64 65 66 67 68 69 70 71 72 73 74 75 76 77 78 79
);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_natives_that_can_block_are_wrapped() {
        let symbols = [
            ("JVM_SleepNanos", Some(Cause::Timer)),
            ("Java_java_io_RandomAccessFile_readBytes0", Some(Cause::Io)),
            ("Java_java_lang_ProcessImpl_forkAndExec", Some(Cause::Io)),
            ("Java_sun_nio_ch_Net_connect0", Some(Cause::Network)),
            ("Java_java_net_Inet6AddressImpl_lookupAllHostAddr", Some(Cause::Network)),
            ("Java_sun_nio_fs_UnixNativeDispatcher_realpath0", Some(Cause::Io)),
            ("Java_sun_nio_ch_Net_poll", Some(Cause::Network)),
            ("Java_sun_nio_ch_Net_pollinValue", None),
            ("Java_java_io_UnixFileSystem_initIDs", None),
            ("Java_org_acme_Disk_read", None),
        ];
        assert_eq!(symbols.map(|(symbol, _)| (symbol, cause_of(symbol))), symbols);
    }
}
