//! What the threads of a run share. A class that no thread waits for is the linker's business alone.

use std::{
    num::NonZeroU32,
    sync::{
        Arc,
        atomic::{AtomicU32, AtomicUsize, Ordering},
    },
    task::{Wake, Waker},
};

use clinit_classlinker::{ClassState, Classes, Hierarchy};
use crossbeam::{
    queue::SegQueue,
    sync::{Parker, Unparker},
    utils::{Backoff, CachePadded},
};
use parking_lot::{Mutex, MutexGuard};

use super::clock::Clock;
use crate::{
    Blocker, ClassId, Kind, Scenario,
    engine::{machine::Machine, world::World},
};

/// The thread, or the whole run, has ended.
pub(super) struct Over;

pub(super) struct Stage<'a, 's> {
    pub scenario: &'s Scenario,
    pub clock: &'a Clock,
    states: Vec<ClassState>,
    /// Monitors, events, the lives of threads, and who waits for what.
    world: Mutex<World<'s>>,
    /// Awaited classes that the linker has let go, and that the world has yet to hear of.
    released: Arc<SegQueue<ClassId>>,
    cores: Option<NonZeroU32>,
    /// By rank.
    unparkers: Vec<Unparker>,
    /// Threads that the system has yet to run for the first time.
    absent: AtomicUsize,
    working: CachePadded<AtomicU32>,
}

struct Release(Arc<SegQueue<ClassId>>, ClassId);

impl Wake for Release {
    fn wake(self: Arc<Self>) {
        self.0.push(self.1);
    }
}

impl<'a, 's> Stage<'a, 's> {
    pub fn new(machine: &Machine<'s>, clock: &'a Clock, parkers: &[Parker]) -> Self {
        let scenario = machine.scenario;
        let mut states: Vec<_> = scenario.graph().ids().map(|_| ClassState::default()).collect();
        for &(class, succeeded) in &scenario.program.settled_at_zero {
            states[class.index()] =
                if succeeded { ClassState::initialized() } else { ClassState::erroneous() };
        }
        Self {
            scenario,
            clock,
            states,
            world: Mutex::new(machine.world.clone()),
            released: Arc::default(),
            cores: machine.cores,
            unparkers: parkers.iter().map(|parker| parker.unparker().clone()).collect(),
            absent: AtomicUsize::new(parkers.len()),
            working: CachePadded::default(),
        }
    }

    pub fn into_world(self) -> World<'s> {
        self.world.into_inner()
    }

    /// The last thread to arrive sets the first ones off.
    pub fn arrive(&self) -> Result<(), Over> {
        if self.absent.fetch_sub(1, Ordering::AcqRel) == 1 { self.change(|_| ()) } else { Ok(()) }
    }

    pub fn has_begun(&self) -> bool {
        self.absent.load(Ordering::Acquire) == 0
    }

    pub fn go_on(&self) -> Result<(), Over> {
        if self.clock.is_stopped() { Err(Over) } else { Ok(()) }
    }

    pub fn world(&self) -> Result<MutexGuard<'_, World<'s>>, Over> {
        let world = self.world.lock();
        self.go_on().map(|()| world)
    }

    /// Changes the world, then wakes whom that frees, or ends the run.
    pub fn change<R>(&self, change: impl FnOnce(&mut World<'s>) -> R) -> Result<R, Over> {
        let mut world = self.world()?;
        let result = change(&mut world);
        for thread in std::mem::take(&mut world.woken) {
            self.unparkers[world.rank(thread) as usize].unpark();
        }
        if world.is_over() {
            self.stop();
        }
        Ok(result)
    }

    pub fn stop(&self) {
        self.clock.stop();
        self.unparkers.iter().for_each(Unparker::unpark);
    }

    pub fn waker_for(&self, class: ClassId) -> Waker {
        Arc::new(Release(Arc::clone(&self.released), class)).into()
    }

    /// A thread calls this after each step of the linker, and so before it can seem stuck itself.
    pub fn wake_for_classes(&self) -> Result<(), Over> {
        if self.released.is_empty() {
            return Ok(());
        }
        self.change(|world| {
            while let Some(class) = self.released.pop() {
                if let Some(holder) = world.holder(Blocker::Class(class)) {
                    world.release(class, self.states[class.index()].is_initialized(), holder);
                }
            }
        })
    }

    /// Burns a core until this thread's share of the scenario's cores adds up to `ns`.
    pub fn spin(&self, ns: u64) -> Result<(), Over> {
        self.working.fetch_add(1, Ordering::Relaxed);
        let clock = &self.clock.source;
        let (mut left, mut last, backoff) = (ns as f64, clock.raw(), Backoff::new());
        while left > 0.0 && !self.clock.is_stopped() {
            // Yields too, since there may be more workers than the host has cores.
            backoff.snooze();
            let (reading, workers) = (clock.raw(), f64::from(self.working.load(Ordering::Relaxed)));
            let share = self.cores.map_or(1.0, |cores| (f64::from(cores.get()) / workers).min(1.0));
            left -= clock.delta_as_nanos(last, reading) as f64 * share;
            last = reading;
        }
        self.working.fetch_sub(1, Ordering::Relaxed);
        self.go_on()
    }
}

impl Hierarchy for Stage<'_, '_> {
    type Class = ClassId;

    fn key(&self, class: &ClassId) -> usize {
        class.index()
    }

    fn kind(&self, class: &ClassId) -> Kind {
        self.scenario.graph().kind(*class)
    }

    fn superclass(&self, class: &ClassId) -> Option<ClassId> {
        self.scenario.graph().superclass(*class)
    }

    fn interface(&self, class: &ClassId, position: usize) -> Option<ClassId> {
        self.scenario.graph().interface(class, position)
    }

    fn may_reach_defaults(&self, class: &ClassId) -> bool {
        self.scenario.graph().may_reach_defaults(class)
    }
}

impl Classes for Stage<'_, '_> {
    fn state<'a>(&'a self, class: &'a ClassId) -> &'a ClassState {
        &self.states[class.index()]
    }
}
