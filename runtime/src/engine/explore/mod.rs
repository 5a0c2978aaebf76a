//! Searching all the schedules of a scenario for a deadlock.

mod races;
mod search;
mod state;

use crate::{Origin, Scenario, Schedule};
use races::Races;
use search::{End, Search};
use state::{Pace, State};

/// How far a search may go. It counts no time, so the same search always gives the same answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    states: u64,
}

impl Budget {
    /// At most this many states. Each takes up to 150 bytes.
    pub const fn states(states: u64) -> Self {
        Self { states }
    }
}

/// The answer of a search.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// This schedule deadlocks. None that was found has fewer switches.
    Deadlock(Schedule),
    /// No schedule deadlocks.
    NonePossible,
    /// No schedule deadlocks, but the scenario is a recording, a trace or an estimate, which lacks some of the
    /// program's uses.
    NoneFound,
    /// The budget ran out first.
    BudgetSpent,
}

/// A search's answer, and what it covered.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Exploration {
    /// The answer.
    pub verdict: Verdict,
    /// The states that were visited.
    pub states: u64,
    /// Whether the budget sufficed: to try every schedule, or to show that no shorter one deadlocks.
    pub complete: bool,
    /// No schedule with this many switches or fewer deadlocks. `None` if that is known of no number, or of all.
    pub safe_switches: Option<usize>,
}

/// Tries every order in which the threads can move, whatever their steps' times, and stops at the deadlock with
/// the fewest switches between threads.
pub fn explore(scenario: &Scenario, budget: Budget) -> Exploration {
    let races = Races::of(scenario);
    let start = State::new(scenario, &races);
    let search = |pace, states, most_turns| Search::run(&start, pace, states, most_turns);

    // Deciding takes far fewer states when the switches that change nothing are not counted.
    let first = search(Pace::Eager, budget.states, usize::MAX);
    let (mut states, mut safe_turns) = (first.states, first.safe_turns);
    let (verdict, complete) = match first.end {
        End::Exhausted => {
            let is_whole = scenario.info().origin == Origin::Written;
            let verdict = if is_whole { Verdict::NonePossible } else { Verdict::NoneFound };
            return Exploration { verdict, states, complete: true, safe_switches: None };
        }
        End::BudgetSpent => (Verdict::BudgetSpent, false),
        End::Deadlock(schedule) if schedule.switches() <= safe_turns => (Verdict::Deadlock(schedule), true),
        End::Deadlock(schedule) => {
            let second = search(Pace::Exact, budget.states - states, schedule.switches());
            states += second.states;
            safe_turns = safe_turns.max(second.safe_turns);
            match second.end {
                End::Deadlock(shorter) => (Verdict::Deadlock(shorter), true),
                end => (Verdict::Deadlock(schedule), matches!(end, End::Exhausted)),
            }
        }
    };
    Exploration { verdict, states, complete, safe_switches: safe_turns.checked_sub(1) }
}
