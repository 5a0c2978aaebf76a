//! Breadth first by turns: every schedule of one turn, then of two, and so on.
//!
//! A state is kept as the way to it, and played again when it is needed.

use std::{collections::hash_map::Entry, ops::ControlFlow};

use foldhash::HashMap;

use super::state::{Pace, State};
use crate::{Schedule, ThreadId};

/// A search of fewer states than this needs no probe.
const FIRST_PROBE: u64 = 256;

pub(super) enum End {
    Deadlock(Schedule),
    Exhausted,
    BudgetSpent,
}

pub(super) struct Outcome {
    pub end: End,
    pub states: u64,
    /// No schedule of this many turns or fewer deadlocks.
    pub safe_turns: usize,
}

/// A state, as the last turn on the way to it.
#[derive(Clone, Copy)]
struct Way {
    /// The way to the turn's beginning. `None` is the start.
    from: Option<usize>,
    thread: ThreadId,
    moves: u32,
}

pub(super) struct Search<'a, 's> {
    start: &'a State<'s>,
    pace: Pace,
    states_left: u64,
    /// The next probe is due when no more states than this are left.
    probe_at: u64,
    budget: u64,
    /// The turn that is being added, from 1.
    turn: u32,
    ways: Vec<Way>,
    /// For each state, the turn that first came to it, and the last thread that did so in that turn.
    seen: HashMap<[u64; 2], (u32, ThreadId)>,
}

impl<'a, 's> Search<'a, 's> {
    pub fn run(start: &'a State<'s>, pace: Pace, states: u64, most_turns: usize) -> Outcome {
        let mut search = Self {
            start,
            pace,
            states_left: states,
            probe_at: states.saturating_sub(FIRST_PROBE),
            budget: states,
            turn: 1,
            ways: Vec::new(),
            seen: HashMap::default(),
        };
        let end = search.add_turns(most_turns).break_value().unwrap_or(End::Exhausted);
        Outcome { end, states: states - search.states_left, safe_turns: search.turn as usize - 1 }
    }

    fn add_turns(&mut self, most_turns: usize) -> ControlFlow<End> {
        let mut state = self.state_at(None);
        self.visit(&state, None)?;
        self.branch(&state, None)?;
        let mut done = 0;
        loop {
            self.turn += 1;
            let frontier = done..self.ways.len();
            if frontier.is_empty() || self.turn as usize > most_turns {
                return ControlFlow::Continue(());
            }
            done = frontier.end;
            let mut at: Option<Way> = None;
            for index in frontier {
                let way = self.ways[index];
                // Most often it lies a little further along the same turn.
                match at.replace(way).filter(|at| (at.from, at.thread) == (way.from, way.thread)) {
                    Some(at) => (at.moves..way.moves).for_each(|_| state.advance(way.thread, self.pace)),
                    None => state = self.state_at(Some(way)),
                }
                self.branch(&state, Some(index))?;
            }
        }
    }

    /// Gives the next turn to each other thread, and tries every length of it.
    fn branch(&mut self, state: &State<'s>, from: Option<usize>) -> ControlFlow<End> {
        let previous = from.map(|index| self.ways[index].thread);
        for &thread in state.threads().iter().filter(|&&t| Some(t) != previous && state.can_move(t)) {
            let (mut state, mut way) = (state.clone(), Way { from, thread, moves: 0 });
            while state.can_move(thread) {
                state.advance(thread, self.pace);
                way.moves += 1;
                match self.seen.entry(state.fingerprint()) {
                    Entry::Vacant(entry) => {
                        entry.insert((self.turn, thread));
                        self.visit(&state, Some(way))?;
                    }
                    // Another thread came here in as many turns, but this one goes on without a switch.
                    Entry::Occupied(mut entry) if entry.get().0 == self.turn && entry.get().1 != thread => {
                        entry.get_mut().1 = thread;
                    }
                    Entry::Occupied(_) => break,
                }
            }
            if self.pace == Pace::Eager && self.states_left <= self.probe_at {
                self.probe(state, way)?;
            }
        }
        ControlFlow::Continue(())
    }

    /// Looks one turn ahead of a thread that waits, by letting the holder run on. In a long cycle that meets a
    /// deadlock long before the search does. After each probe the search doubles before the next.
    fn probe(&mut self, mut state: State<'s>, way: Way) -> ControlFlow<End> {
        let Some(holder) = state.awaited_by(way.thread) else { return ControlFlow::Continue(()) };
        let mut moves = 0;
        while state.can_move(holder) {
            self.spend()?;
            state.advance(holder, self.pace);
            moves += 1;
            if state.is_deadlock() {
                self.ways.push(way);
                return self.found(Some(Way { from: Some(self.ways.len() - 1), thread: holder, moves }));
            }
        }
        self.probe_at = self.states_left.saturating_sub(self.budget - self.states_left);
        ControlFlow::Continue(())
    }

    fn spend(&mut self) -> ControlFlow<End> {
        let Some(left) = self.states_left.checked_sub(1) else { return ControlFlow::Break(End::BudgetSpent) };
        self.states_left = left;
        ControlFlow::Continue(())
    }

    fn found(&self, way: Option<Way>) -> ControlFlow<End> {
        ControlFlow::Break(End::Deadlock(self.start.schedule(|state| self.play(state, way))))
    }

    fn visit(&mut self, state: &State<'s>, way: Option<Way>) -> ControlFlow<End> {
        self.spend()?;
        if state.is_deadlock() {
            return self.found(way);
        }
        self.ways.extend(way);
        ControlFlow::Continue(())
    }

    fn state_at(&self, way: Option<Way>) -> State<'s> {
        let mut state = self.start.clone();
        self.play(&mut state, way);
        state
    }

    fn play(&self, state: &mut State<'s>, way: Option<Way>) {
        let turns: Vec<Way> = std::iter::successors(way, |way| Some(self.ways[way.from?])).collect();
        state.settle(self.pace);
        for turn in turns.iter().rev() {
            (0..turn.moves).for_each(|_| state.advance(turn.thread, self.pace));
        }
    }
}
