//! What threads share: the state of classes, locks, events and each other, and who waits for what.

use std::{
    collections::BTreeSet,
    hash::{Hash, Hasher},
};

use clinit_classlinker::protocol::Claim;
use foldhash::HashMap;

use super::gate::Operation;
use crate::{Blocker, ClassId, EventId, LockId, Scenario, ThreadId, scenario::ThreadPlan};

const UNTOUCHED: u32 = 0;
const INITIALIZED: u32 = 1;
const ERRONEOUS: u32 = 2;
/// This and larger values mean that the class is held, by the thread of that rank.
const FIRST_HOLDER: u32 = 3;

/// A thread's position in declared order, which breaks every tie.
pub(super) type Rank = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Status {
    NotStarted,
    /// It can move, or is spending time. Holds the thread that last started or woke it.
    Live(Option<ThreadId>),
    Waiting(Blocker),
    Ended,
}

#[derive(Clone)]
pub(super) struct World<'s> {
    plans: &'s [ThreadPlan],
    by_rank: &'s [ThreadId],
    classes: Vec<u32>,
    /// The owner, and how often it has entered.
    locks: Vec<Option<(ThreadId, u32)>>,
    signalled: Vec<bool>,
    threads: Vec<Status>,
    waiters: HashMap<Blocker, BTreeSet<Rank>>,
    live: usize,
    non_daemons: usize,
    /// Threads that have become able to move since the engine last looked.
    pub woken: Vec<ThreadId>,
}

impl<'s> World<'s> {
    pub fn new(scenario: &'s Scenario) -> Self {
        let program = &scenario.program;
        let [events, locks, _] = scenario.counts();
        let mut classes = vec![UNTOUCHED; program.initializers.len()];
        for &(class, succeeded) in &program.settled_at_zero {
            classes[class.index()] = if succeeded { INITIALIZED } else { ERRONEOUS };
        }
        Self {
            plans: &program.threads,
            by_rank: &program.declared_threads,
            classes,
            locks: vec![None; locks],
            signalled: vec![false; events],
            threads: vec![Status::NotStarted; program.threads.len()],
            waiters: HashMap::default(),
            live: 0,
            non_daemons: 0,
            woken: Vec::new(),
        }
    }

    #[inline]
    pub fn rank(&self, thread: ThreadId) -> Rank {
        self.plans[thread.index()].rank.expect("validation leaves no undeclared thread in use")
    }

    pub fn status(&self, thread: ThreadId) -> Status {
        self.threads[thread.index()]
    }

    pub fn has_non_daemons(&self) -> bool {
        self.non_daemons > 0
    }

    pub fn is_over(&self) -> bool {
        !self.has_non_daemons() || !self.anyone_can_move()
    }

    pub fn is_last_non_daemon(&self, thread: ThreadId) -> bool {
        self.non_daemons == 1 && !self.plans[thread.index()].daemon
    }

    pub fn anyone_can_move(&self) -> bool {
        self.live > 0
    }

    #[inline]
    pub fn is_initialized(&self, class: ClassId) -> bool {
        self.classes[class.index()] == INITIALIZED
    }

    /// Whether a claim would win the class or wait for it. Any other claim has the same answer for good.
    pub fn is_open_to(&self, class: ClassId, rank: Rank) -> bool {
        ![INITIALIZED, ERRONEOUS, FIRST_HOLDER + rank].contains(&self.classes[class.index()])
    }

    #[inline]
    pub fn claim(&mut self, class: ClassId, rank: Rank) -> Claim {
        let state = &mut self.classes[class.index()];
        if *state == UNTOUCHED {
            *state = FIRST_HOLDER + rank;
            return Claim::Won;
        }
        match *state {
            INITIALIZED => Claim::Initialized,
            ERRONEOUS => Claim::Erroneous,
            holder if holder == FIRST_HOLDER + rank => Claim::HeldByThisThread,
            _ => Claim::HeldByAnother,
        }
    }

    #[inline]
    pub fn release(&mut self, class: ClassId, succeeded: bool, by: ThreadId) {
        self.classes[class.index()] = if succeeded { INITIALIZED } else { ERRONEOUS };
        if !self.waiters.is_empty() {
            self.wake_all(Blocker::Class(class), by);
        }
    }

    /// Returns whether this is the thread's first start.
    pub fn start(&mut self, thread: ThreadId, by: Option<ThreadId>) -> bool {
        let first = self.status(thread) == Status::NotStarted;
        if first {
            self.non_daemons += usize::from(!self.plans[thread.index()].daemon);
            self.make_live(thread, by);
        }
        first
    }

    pub fn end(&mut self, thread: ThreadId) {
        self.threads[thread.index()] = Status::Ended;
        self.live -= 1;
        self.non_daemons -= usize::from(!self.plans[thread.index()].daemon);
        self.wake_all(Blocker::Thread(thread), thread);
    }

    pub fn is_alive(&self, thread: ThreadId) -> bool {
        matches!(self.status(thread), Status::Live(_) | Status::Waiting(_))
    }

    pub fn signal(&mut self, event: EventId, by: ThreadId) {
        self.signalled[event.index()] = true;
        self.wake_all(Blocker::Event(event), by);
    }

    pub fn is_signalled(&self, event: EventId) -> bool {
        self.signalled[event.index()]
    }

    pub fn try_lock(&mut self, lock: LockId, thread: ThreadId) -> bool {
        let (owner, entries) = self.locks[lock.index()].get_or_insert((thread, 0));
        *entries += u32::from(*owner == thread);
        *owner == thread
    }

    /// A freed lock is not handed over. Its earliest-declared waiter wakes, and takes it unless a thread that
    /// moves sooner has done so.
    pub fn unlock(&mut self, lock: LockId) {
        let (owner, entries) =
            self.locks[lock.index()].take().expect("validation pairs each unlock with a lock");
        if entries > 1 {
            self.locks[lock.index()] = Some((owner, entries - 1));
        } else if let Some(mut waiters) = self.waiters.remove(&Blocker::Lock(lock)) {
            let first = waiters.pop_first().expect("no empty set is kept");
            self.make_live(self.by_rank[first as usize], Some(owner));
            if !waiters.is_empty() {
                self.waiters.insert(Blocker::Lock(lock), waiters);
            }
        }
    }

    pub fn block(&mut self, thread: ThreadId, on: Blocker) {
        self.threads[thread.index()] = Status::Waiting(on);
        self.live -= 1;
        let rank = self.rank(thread);
        self.waiters.entry(on).or_default().insert(rank);
    }

    /// Lets a waiter take a free lock ahead of the one that [`Self::unlock`] woke.
    pub fn jump_queue(&mut self, thread: ThreadId, after: Option<ThreadId>) {
        let (Status::Waiting(on), rank) = (self.status(thread), self.rank(thread)) else { return };
        if self.waiters.get_mut(&on).is_some_and(|waiters| waiters.remove(&rank) && waiters.is_empty()) {
            self.waiters.remove(&on);
        }
        self.make_live(thread, after);
    }

    /// What the thread would wait for, if it tried the operation now.
    pub fn blocker_of(&self, thread: ThreadId, operation: Operation) -> Option<Blocker> {
        let if_another_holds = |on| self.holder(on).is_some_and(|holder| holder != thread).then_some(on);
        match operation {
            Operation::Claim(class) => if_another_holds(Blocker::Class(class)),
            Operation::Lock(lock) => if_another_holds(Blocker::Lock(lock)),
            Operation::Join(other) => self.is_alive(other).then_some(Blocker::Thread(other)),
            Operation::Await(event) => (!self.is_signalled(event)).then_some(Blocker::Event(event)),
            _ => None,
        }
    }

    /// The part of the world that the threads' positions do not tell.
    pub fn hash_classes_and_events(&self, hasher: &mut impl Hasher) {
        (&self.classes, &self.signalled).hash(hasher);
    }

    pub fn holder(&self, blocker: Blocker) -> Option<ThreadId> {
        match blocker {
            Blocker::Class(class) => {
                self.classes[class.index()].checked_sub(FIRST_HOLDER).map(|rank| self.by_rank[rank as usize])
            }
            Blocker::Lock(lock) => self.locks[lock.index()].map(|(owner, _)| owner),
            Blocker::Thread(thread) => Some(thread),
            Blocker::Event(_) | Blocker::Turn => None,
        }
    }

    /// The threads that wait in a cycle, or for a thread that does, by index.
    pub fn stuck_on_a_cycle(&self) -> Vec<bool> {
        let mut stuck: Vec<Option<bool>> = vec![None; self.threads.len()];
        for &first in self.by_rank {
            let (mut path, mut next) = (Vec::new(), Some(first));
            // A thread on the path counts as stuck for now, so meeting it again closes a cycle.
            while let Some(thread) = next.filter(|thread| stuck[thread.index()].is_none()) {
                stuck[thread.index()] = Some(true);
                path.push(thread);
                next = match self.status(thread) {
                    Status::Waiting(blocker) => self.holder(blocker),
                    _ => None,
                };
            }
            let verdict = next.map_or(Some(false), |thread| stuck[thread.index()]);
            path.iter().for_each(|thread| stuck[thread.index()] = verdict);
        }
        stuck.into_iter().map(|stuck| stuck == Some(true)).collect()
    }

    fn wake_all(&mut self, blocker: Blocker, by: ThreadId) {
        for rank in self.waiters.remove(&blocker).into_iter().flatten() {
            self.make_live(self.by_rank[rank as usize], Some(by));
        }
    }

    fn make_live(&mut self, thread: ThreadId, by: Option<ThreadId>) {
        self.threads[thread.index()] = Status::Live(by);
        self.live += 1;
        self.woken.push(thread);
    }
}
