//! A run in which every thread stands just before an operation, and the moves that lead on from it.

use std::{
    hash::{BuildHasher, Hash, Hasher},
    num::NonZeroU32,
};

use foldhash::{HashMap, HashSet, quality::FixedState};

use super::races::Races;
use crate::{
    Operation, Options, Scenario, Schedule, ThreadId,
    engine::{fiber::Pause, gate::Gate, machine::Machine, world::World},
    schedule::{Stop, Turn},
};

/// What a move takes along, besides its own thread's operations up to the next race.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pace {
    /// Nothing, so that every switch is counted.
    Exact,
    /// All that the other threads can do without a race.
    Eager,
}

/// No thread ever blocks in the machine. It waits by standing before an operation that would block it, and so any
/// waiter can be the one to get a freed lock.
#[derive(Clone)]
pub(super) struct State<'s> {
    machine: Machine<'s>,
    races: &'s Races,
    /// By thread. `None` before its first move and after its last.
    next: Vec<Option<Operation>>,
    has_cycle: bool,
    /// The turns so far, if they are being noted.
    notes: Option<Vec<Note>>,
}

#[derive(Clone)]
struct Note {
    thread: ThreadId,
    did: Vec<Operation>,
    next: Option<Operation>,
}

/// What is true of an operation that a thread stands before.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Prospect {
    Waits,
    /// It would end the run, which brings no deadlock nearer. While the thread stands there, the run is no stall.
    EndsTheRun,
    Races,
    Commutes,
}

fn prospect(
    scenario: &Scenario,
    races: &Races,
    world: &World<'_>,
    thread: ThreadId,
    next: Operation,
) -> Prospect {
    if world.blocker_of(thread, next).is_some() {
        Prospect::Waits
    } else if next == Operation::Exit || next == Operation::End && world.is_last_non_daemon(thread) {
        Prospect::EndsTheRun
    } else if races.is_race(scenario, world, thread, next) {
        Prospect::Races
    } else {
        Prospect::Commutes
    }
}

/// Lets a thread do the operation that it stands before, and then those that commute.
struct OneMove<'a> {
    scenario: &'a Scenario,
    races: &'a Races,
    may_race: bool,
    did: Option<&'a mut Vec<Operation>>,
    stopped_before: Option<Operation>,
}

impl Gate for OneMove<'_> {
    const KEEPS_TIME: bool = false;

    fn admits(&mut self, world: &World<'_>, thread: ThreadId, operation: Operation) -> bool {
        let prospect = prospect(self.scenario, self.races, world, thread, operation);
        let may_race = std::mem::take(&mut self.may_race);
        if prospect == Prospect::Commutes || prospect == Prospect::Races && may_race {
            self.did.iter_mut().for_each(|did| did.push(operation));
        } else {
            self.stopped_before = Some(operation);
        }
        !self.has_stopped()
    }

    fn has_stopped(&self) -> bool {
        self.stopped_before.is_some()
    }
}

impl<'s> State<'s> {
    pub fn new(scenario: &'s Scenario, races: &'s Races) -> Self {
        let machine = Machine::with_milestone(scenario, &Options::default(), None);
        let next = vec![None; machine.fibers.len()];
        Self { machine, races, next, has_cycle: false, notes: None }
    }

    pub fn threads(&self) -> &'s [ThreadId] {
        self.machine.scenario.threads()
    }

    /// `None` unless the thread is alive, in a run that goes on.
    fn prospect(&self, thread: ThreadId) -> Option<Prospect> {
        let Machine { scenario, world, .. } = &self.machine;
        let of = |next| prospect(scenario, self.races, world, thread, next);
        (world.is_alive(thread) && world.has_non_daemons())
            .then(|| self.next[thread.index()].map_or(Prospect::Commutes, of))
    }

    pub fn can_move(&self, thread: ThreadId) -> bool {
        matches!(self.prospect(thread), Some(Prospect::Races | Prospect::Commutes))
    }

    /// A cycle of waits lasts, however the run goes on.
    pub fn is_deadlock(&self) -> bool {
        let is_stopped = |&thread| matches!(self.prospect(thread), None | Some(Prospect::Waits));
        self.has_cycle || self.machine.world.has_non_daemons() && self.threads().iter().all(is_stopped)
    }

    /// Moves a thread that can move.
    pub fn advance(&mut self, thread: ThreadId, pace: Pace) {
        self.advance_alone(thread);
        self.settle(pace);
    }

    pub fn settle(&mut self, pace: Pace) {
        let mut moved = pace == Pace::Eager;
        while std::mem::take(&mut moved) {
            for &thread in self.threads() {
                if !self.has_cycle && self.prospect(thread) == Some(Prospect::Commutes) {
                    self.advance_alone(thread);
                    moved = true;
                }
            }
        }
    }

    fn advance_alone(&mut self, thread: ThreadId) {
        let may_race = self.prospect(thread) == Some(Prospect::Races);
        let note = self.notes.as_mut().and_then(|notes| {
            if notes.last().is_none_or(|note| note.thread != thread) {
                notes.push(Note { thread, did: Vec::new(), next: None });
            }
            notes.last_mut()
        });
        let (did, noted_next) = note.map(|note| (&mut note.did, &mut note.next)).unzip();
        let mut gate = OneMove {
            scenario: self.machine.scenario,
            races: self.races,
            may_race,
            did,
            stopped_before: None,
        };
        let pause = self.machine.run_through(&mut gate, thread, 0);
        assert!(matches!(pause, Pause::Held | Pause::Ended), "the gate admits nothing that waits");
        self.machine.world.woken.clear();
        self.next[thread.index()] = gate.stopped_before;
        noted_next.into_iter().for_each(|next| *next = gate.stopped_before);

        // A new cycle goes through the thread that moved.
        let chain = std::iter::successors(self.awaited_by(thread), |&waiter| self.awaited_by(waiter));
        self.has_cycle |= chain.take(self.next.len()).any(|holder| holder == thread);
    }

    /// The thread that holds what this one waits for.
    pub fn awaited_by(&self, waiter: ThreadId) -> Option<ThreadId> {
        let world = &self.machine.world;
        world.holder(world.blocker_of(waiter, self.next[waiter.index()]?)?)
    }

    /// Stands for the state. The odds that two of a billion states share one are under 1 in 10^20.
    pub fn fingerprint(&self) -> [u64; 2] {
        [1, 2].map(|seed| {
            let mut hasher = FixedState::with_seed(seed).build_hasher();
            self.machine.world.hash_classes_and_events(&mut hasher);
            for (fiber, next) in self.machine.fibers.iter().zip(&self.next) {
                (fiber.as_ref().map(|fiber| fiber.end.is_some()), next).hash(&mut hasher);
                fiber.iter().for_each(|fiber| fiber.hash_position(&mut hasher));
            }
            hasher.finish()
        })
    }

    /// The schedule of the moves that `play` makes from here.
    pub fn schedule(&self, play: impl FnOnce(&mut Self)) -> Schedule {
        let scenario = self.machine.scenario;
        let mut state = Self { notes: Some(Vec::new()), ..self.clone() };
        play(&mut state);
        let turn = |Note { thread, did, next }| Turn {
            thread: scenario.thread_name(thread).into(),
            stop: next.map(|next| {
                let (verb, name) = next.words(scenario);
                let earlier = did.iter().filter(|&&done| done == next).count();
                Stop { verb, name: name.into(), occurrence: NonZeroU32::MIN.saturating_add(earlier as u32) }
            }),
        };
        Schedule {
            turns: without_idle_beginnings(state.notes.unwrap_or_default()).into_iter().map(turn).collect(),
        }
    }
}

/// A thread's first turn, if it only came to its first operation, can be part of its second.
fn without_idle_beginnings(notes: Vec<Note>) -> Vec<Note> {
    let last_turns: HashMap<_, _> =
        notes.iter().enumerate().map(|(index, note)| (note.thread, index)).collect();
    let (mut begun, mut kept) = (HashSet::default(), Vec::<Note>::new());
    for (index, note) in notes.into_iter().enumerate() {
        if begun.insert(note.thread) && note.did.is_empty() && last_turns[&note.thread] > index {
            continue;
        }
        match kept.last_mut().filter(|last| last.thread == note.thread) {
            Some(last) => {
                last.did.extend(note.did);
                last.next = note.next;
            }
            None => kept.push(note),
        }
    }
    kept
}
