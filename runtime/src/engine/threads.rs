//! The engine whose threads are the operating system's, and really spin, sleep and block.

use std::{
    num::NonZeroU32,
    sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering},
    thread,
    time::{Duration, Instant},
};

use crossbeam::{
    sync::{Parker, Unparker},
    utils::{Backoff, CachePadded},
};
use parking_lot::Mutex;

use super::{fiber::Pause, machine::Machine, world::Status};
use crate::{Mistake, ThreadId};

const MOST_THREADS: usize = 10_000;
/// The machine keeps its own stack, so a thread needs little.
const STACK_BYTES: usize = 256 << 10;

pub(super) fn drive(machine: Machine<'_>) -> Result<Machine<'_>, Mistake> {
    let threads = machine.scenario.threads();
    if threads.len() > MOST_THREADS {
        return Err(Mistake::new(format!(
            "{} threads are more than the {MOST_THREADS} that can really be run",
            threads.len()
        ))
        .with_help("use the virtual engine"));
    }
    let parkers: Vec<_> = threads.iter().map(|_| Parker::new()).collect();
    let shared = Shared {
        cores: machine.cores,
        machine: Mutex::new((machine, None)),
        clock: quanta::Clock::new(),
        unparkers: parkers.iter().map(|parker| parker.unparker().clone()).collect(),
        absent: AtomicUsize::new(threads.len()),
        working: CachePadded::default(),
        over: CachePadded::default(),
    };
    // All threads exist before time zero, so that a `start` costs a wake-up, as in a pool.
    thread::scope(|scope| {
        for (&thread, parker) in threads.iter().zip(parkers) {
            let shared = &shared;
            let builder = thread::Builder::new().stack_size(STACK_BYTES);
            if let Err(error) = builder.spawn_scoped(scope, move || shared.play(thread, &parker)) {
                shared.stop();
                return Err(Mistake::new(format!("cannot create a thread: {error}"))
                    .with_help("use the virtual engine"));
            }
        }
        Ok(())
    })?;
    Ok(shared.machine.into_inner().0)
}

struct Shared<'s> {
    /// With the clock's reading at time zero, once a thread has moved.
    machine: Mutex<(Machine<'s>, Option<u64>)>,
    clock: quanta::Clock,
    cores: Option<NonZeroU32>,
    /// By rank.
    unparkers: Vec<Unparker>,
    /// Threads that the system has yet to run for the first time.
    absent: AtomicUsize,
    working: CachePadded<AtomicU32>,
    over: CachePadded<AtomicBool>,
}

impl Shared<'_> {
    fn play(&self, thread: ThreadId, parker: &Parker) {
        if self.absent.fetch_sub(1, Ordering::AcqRel) == 1 {
            self.wake(&mut self.machine.lock().0);
        }
        while !self.is_over() {
            match self.take_turn(thread) {
                Pause::Work(ns) => self.spin(ns),
                Pause::Sleep(ns) => {
                    let deadline = Instant::now() + Duration::from_nanos(ns);
                    while Instant::now() < deadline && !self.is_over() {
                        parker.park_deadline(deadline);
                    }
                }
                Pause::Blocked => parker.park(),
                Pause::Held | Pause::Ended => return,
            }
        }
    }

    fn take_turn(&self, thread: ThreadId) -> Pause {
        let (machine, zero) = &mut *self.machine.lock();
        if machine.is_over() {
            return Pause::Ended;
        }
        if self.absent.load(Ordering::Acquire) > 0 || !matches!(machine.world.status(thread), Status::Live(_))
        {
            return Pause::Blocked;
        }
        let reading = self.clock.raw();
        machine.now = machine.now.max(self.clock.delta_as_nanos(*zero.get_or_insert(reading), reading));
        let pause = machine.run(thread, 0);
        self.wake(machine);
        if machine.is_over() {
            self.stop();
        }
        pause
    }

    fn wake(&self, machine: &mut Machine<'_>) {
        for thread in std::mem::take(&mut machine.world.woken) {
            self.unparkers[machine.world.rank(thread) as usize].unpark();
        }
    }

    /// Burns a core until this thread's share of the scenario's cores adds up to `ns`.
    fn spin(&self, ns: u64) {
        self.working.fetch_add(1, Ordering::Relaxed);
        let (mut left, mut last, backoff) = (ns as f64, self.clock.raw(), Backoff::new());
        while left > 0.0 && !self.is_over() {
            // Yields too, since there may be more workers than the host has cores.
            backoff.snooze();
            let (reading, workers) = (self.clock.raw(), f64::from(self.working.load(Ordering::Relaxed)));
            let share = self.cores.map_or(1.0, |cores| (f64::from(cores.get()) / workers).min(1.0));
            left -= self.clock.delta_as_nanos(last, reading) as f64 * share;
            last = reading;
        }
        self.working.fetch_sub(1, Ordering::Relaxed);
    }

    fn is_over(&self) -> bool {
        self.over.load(Ordering::Acquire)
    }

    fn stop(&self) {
        self.over.store(true, Ordering::Release);
        self.unparkers.iter().for_each(Unparker::unpark);
    }
}
