//! The attached threads, and who waits for whom. Only attaching, waiting and waking take its lock.

use std::{
    collections::BTreeMap,
    task::{Poll, Waker},
};

use clinit_stats::ThreadLabel;

use super::{
    Wait,
    state::{ClassState, Seat},
};
use crate::sync::Mutex;

pub(super) struct WaitingRoom<C>(Mutex<Seats<C>>);

struct Seats<C> {
    labels: Vec<ThreadLabel>,
    free: Vec<Seat>,
    /// A holder removes its waiters before it does anything else, so a cycle here is a real one.
    waiters: BTreeMap<Seat, Waiter<C>>,
}

struct Waiter<C> {
    class: C,
    key: usize,
    holder: Seat,
    waker: Waker,
}

impl<C> Default for Seats<C> {
    fn default() -> Self {
        Self { labels: Vec::new(), free: Vec::new(), waiters: BTreeMap::new() }
    }
}

impl<C> WaitingRoom<C> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    pub fn attach(&self, label: ThreadLabel) -> Seat {
        let mut seats = self.0.lock();
        if let Some(seat) = seats.free.pop() {
            seats.labels[seat as usize] = label;
            return seat;
        }
        seats.labels.push(label);
        seats.labels.len() as Seat - 1
    }

    /// The seat of a thread that still holds classes is not used again, or its next user would seem to hold them.
    pub fn detach(&self, seat: Seat, holds_classes: bool) {
        let mut seats = self.0.lock();
        seats.free.extend((!holds_classes).then_some(seat));
        let _dropped_unlocked = seats.waiters.remove(&seat);
        drop(seats);
    }

    pub fn stop_waiting(&self, seat: Seat) {
        let _dropped_unlocked = self.0.lock().waiters.remove(&seat);
    }

    /// Wakes those who wait for a class that `holder` has let go.
    pub fn wake(&self, key: usize, holder: Seat) {
        // A waiter flags the class under this lock, so by now it is in the list.
        let waits_for_it = |_: &Seat, waiter: &mut Waiter<C>| (waiter.key, waiter.holder) == (key, holder);
        let woken: Vec<_> = self.0.lock().waiters.extract_if(.., waits_for_it).collect();
        woken.into_iter().for_each(|(_, waiter)| waiter.waker.wake());
    }
}

impl<C: Clone> WaitingRoom<C> {
    /// Ready once the class is not held. With `refuses_cycles`, a wait that would close one returns it.
    pub fn poll(
        &self,
        seat: Seat,
        (class, key, state): (&C, usize, &ClassState),
        waker: &Waker,
        refuses_cycles: bool,
    ) -> Poll<Result<(), Vec<Wait<C>>>> {
        let mut seats = self.0.lock();
        let Some(holder) = state.await_holder() else {
            seats.waiters.remove(&seat);
            return Poll::Ready(Ok(()));
        };
        seats.waiters.insert(seat, Waiter { class: class.clone(), key, holder, waker: waker.clone() });
        match refuses_cycles.then(|| seats.cycle_from(seat)).flatten() {
            Some(cycle) => {
                seats.waiters.remove(&seat);
                Poll::Ready(Err(cycle))
            }
            None => Poll::Pending,
        }
    }

    pub fn wait_of(&self, seat: Seat) -> Option<Wait<C>> {
        let seats = self.0.lock();
        seats.waiters.contains_key(&seat).then(|| seats.wait_of(seat))
    }

    pub fn waits(&self) -> Vec<Wait<C>> {
        let seats = self.0.lock();
        seats.waiters.keys().map(|&seat| seats.wait_of(seat)).collect()
    }
}

impl<C: Clone> Seats<C> {
    fn cycle_from(&self, first: Seat) -> Option<Vec<Wait<C>>> {
        let chain = std::iter::successors(Some(first), |seat| Some(self.waiters.get(seat)?.holder));
        let length = 1 + chain.clone().skip(1).take(self.waiters.len()).position(|seat| seat == first)?;
        Some(chain.take(length).map(|seat| self.wait_of(seat)).collect())
    }

    fn wait_of(&self, seat: Seat) -> Wait<C> {
        let (waiter, label) = (&self.waiters[&seat], |seat: Seat| self.labels[seat as usize].clone());
        Wait { thread: label(seat), class: waiter.class.clone(), holder: label(waiter.holder) }
    }
}
