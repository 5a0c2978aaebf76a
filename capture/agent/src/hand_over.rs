//! Pairs each wait with the `unpark` or `notify` that ends it.
//!
//! A wait writes nothing until it is known to have a waker, so one that times out or never ends is sleep.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::time::ClockId;

use crate::events::{Cause, Kind, ThreadKey};
use crate::journal::{self, clock_ns};
use crate::sleeps;

/// So many wakes are recorded however short their waits.
const FREE_WAKES: u64 = 4096;
/// After those, a wait must last this long, and twice as long for each further `WAKES_PER_DOUBLING`.
/// Their number then grows with the logarithm of the run's length, and the longest waits are all kept.
const FIRST_MINIMUM_NS: u64 = 16_000;
const WAKES_PER_DOUBLING: u64 = 1024;
const SHARD_BITS: u32 = 6;

static WAKES: AtomicU64 = AtomicU64::new(0);
static SHARDS: [Mutex<Shard>; 1 << SHARD_BITS] =
    [const { Mutex::new(Shard { waiters: Vec::new(), permits: Vec::new() }) }; 1 << SHARD_BITS];

thread_local! {
    static ENDED: Cell<bool> = const { Cell::new(false) };
}

/// Places to wait at are known by address: a thread's `Parker`, or an `ObjectMonitor`.
#[repr(align(64))]
struct Shard {
    /// In order of arrival, which is the order in which HotSpot notifies.
    waiters: Vec<Waiter>,
    /// Each `unpark` that came before its `park`: the place, and the time of its event.
    permits: Vec<(usize, u64)>,
}

struct Waiter {
    place: usize,
    thread: ThreadKey,
    since_ns: u64,
    deadline_ns: u64,
    is_woken: bool,
    wake_ns: Option<u64>,
}

fn shard_of(place: usize) -> MutexGuard<'static, Shard> {
    let index = place.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (usize::BITS - SHARD_BITS);
    SHARDS[index].lock().unwrap_or_else(PoisonError::into_inner)
}

/// A thread that has ended still notifies its joiners, which is a `join` and no hand-over.
pub fn set_thread_ended(ended: bool) {
    ENDED.set(ended);
}

/// Runs a wait, which returns whether it ended normally.
pub fn wait(place: usize, limit_ns: Option<u64>, original: impl FnOnce() -> bool) {
    let (thread, since_ns) = (journal::current_thread(), clock_ns(ClockId::Monotonic));
    let deadline_ns = since_ns.saturating_add(limit_ns.unwrap_or(u64::MAX));
    {
        let mut shard = shard_of(place);
        let permit = shard.permits.iter().position(|&(other, _)| other == place);
        let wake_ns = permit.map(|index| shard.permits.swap_remove(index).1);
        // Not yet woken, since the permit may be that of a dead thread whose address this one has.
        shard.waiters.push(Waiter { place, thread, since_ns, deadline_ns, is_woken: false, wake_ns });
    }
    let ended_normally = original();
    let wake_ns = {
        let waiters = &mut shard_of(place).waiters;
        let own = waiters.iter().rposition(|waiter| (waiter.place, waiter.thread) == (place, thread));
        own.and_then(|index| waiters.remove(index).wake_ns)
    };
    if let Some(wake_ns) = wake_ns.filter(|_| ended_normally && !ENDED.get()) {
        journal::record(Kind::Woken { wake_ns, waited_ns: clock_ns(ClockId::Monotonic) - since_ns });
    } else if clock_ns(ClockId::Monotonic) >= deadline_ns {
        sleeps::name(Cause::Timeout, since_ns);
    }
}

/// Called before a monitor's first waiter is notified.
pub fn notify(monitor: usize) {
    wake_first(&mut shard_of(monitor), monitor);
}

/// Called before a thread is unparked. If it is not parked, its next `park` returns at once.
pub fn unpark(parker: usize) {
    let mut shard = shard_of(parker);
    if !wake_first(&mut shard, parker)
        && shortest_wait_ns() == 0
        && shard.permits.iter().all(|&(place, _)| place != parker)
    {
        shard.permits.extend(record_wake().map(|wake_ns| (parker, wake_ns)));
    }
}

/// Returns whether any thread is at that place.
fn wake_first(shard: &mut Shard, place: usize) -> bool {
    let mut here = shard.waiters.iter_mut().filter(|waiter| waiter.place == place).peekable();
    if here.peek().is_none() {
        return false;
    }
    let now_ns = clock_ns(ClockId::Monotonic);
    if let Some(waiter) = here.find(|waiter| !waiter.is_woken && now_ns < waiter.deadline_ns) {
        waiter.is_woken = true;
        if now_ns.saturating_sub(waiter.since_ns) >= shortest_wait_ns() {
            waiter.wake_ns = record_wake();
        }
    }
    true
}

fn record_wake() -> Option<u64> {
    if ENDED.get() {
        return None;
    }
    WAKES.fetch_add(1, Ordering::Relaxed);
    journal::record_timed(Kind::Wake)
}

fn shortest_wait_ns() -> u64 {
    let beyond = WAKES.load(Ordering::Relaxed).checked_sub(FREE_WAKES);
    beyond.map_or(0, |beyond| FIRST_MINIMUM_NS << (beyond / WAKES_PER_DOUBLING).min(32))
}
