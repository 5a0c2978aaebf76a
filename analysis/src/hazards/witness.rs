//! A run of a model in which threads are stuck, told by the events that took them there.

use clinit_bytecode::ClassIndex;
use clinit_flow::{Effect, Event, Hold, Monitor};
use clinit_runtime::{
    Blocker, Budget, ClassRun, Ending, Options, Reason, Run, Scenario, Stuck, Verdict, explore, replay,
};

use super::{
    graph::Graph,
    model::{Model, Order, Owner},
};

pub(super) const MOST_STATES: u64 = 20_000;
const MOST_HOLDS_TRIED: usize = 24;

/// What each thread has done.
pub(super) struct Witness {
    pub threads: Vec<Track>,
    /// Holding the first thread where this class's initializer begins brings it about.
    pub hold_at: Option<ClassIndex>,
}

pub(super) struct Track {
    /// The classes that it has open, outermost first. A supertype is claimed by no event.
    pub claims: Vec<(ClassIndex, Option<Move>)>,
    pub end: Wait,
    pub last: Option<Move>,
}

/// An event, and whose it is.
pub(super) type Move = (Owner, Event);

#[derive(Clone, Copy)]
pub(super) enum Wait {
    Class(ClassIndex),
    Lock(Hold),
    Task,
    Read(clinit_bytecode::FieldIndex),
}

/// The answer of a search for a deadlock.
pub(super) enum Outcome {
    Deadlock(Witness),
    Safe,
    Undecided,
}

impl Track {
    pub fn moves(&self) -> impl Iterator<Item = &Move> {
        self.claims.iter().flat_map(|claim| &claim.1).chain(&self.last)
    }

    pub fn holds(&self) -> impl Iterator<Item = Hold> {
        self.moves().flat_map(|(_, event)| event.held.to_vec())
    }

    fn flags_won(&self) -> impl Iterator<Item = (Owner, Monitor)> {
        self.moves().flat_map(|(owner, event)| event.guard.claims().map(|flag| (*owner, flag)))
    }
}

impl Witness {
    /// Code that has won a flag which an earlier thread has too.
    fn second_winner(&self) -> Option<(Owner, Monitor)> {
        let mut pairs =
            (1..self.threads.len()).flat_map(|later| (0..later).map(move |earlier| (earlier, later)));
        pairs.find_map(|(earlier, later)| {
            let is_taken =
                |won: &(Owner, Monitor)| self.threads[earlier].flags_won().any(|other| other.1 == won.1);
            self.threads[later].flags_won().find(is_taken)
        })
    }

    /// The scenario has no read locks, and no `tryLock`.
    fn waits_for_real(&self) -> bool {
        self.threads.iter().all(|track| match track.end {
            Wait::Lock(wanted) => {
                track.last.is_some()
                    && self.threads.iter().flat_map(Track::holds).any(|held| held.excludes(wanted))
            }
            _ => true,
        })
    }
}

impl Model {
    /// Looks first for a schedule that one latch can force, since that can be tried on a JVM, and then asks the explorer.
    pub fn deadlock(&mut self, graph: &Graph<'_, '_>) -> Outcome {
        loop {
            let outcome = self.forced(graph).map_or_else(|| self.explored(graph), Outcome::Deadlock);
            let Outcome::Deadlock(witness) = &outcome else { return outcome };
            match witness.second_winner() {
                Some(lost) => self.lost.push(lost),
                None if witness.waits_for_real() => return outcome,
                None => return Outcome::Safe,
            }
        }
    }

    fn forced(&self, graph: &Graph<'_, '_>) -> Option<Witness> {
        let (_, alone, _) = self.play(graph, Order::Free);
        let claimed = alone.classes.iter().map(|claimed| self.classes[claimed.class.index()]);
        let holds =
            claimed.filter(|&class| self.task.is_none() && graph.program.initializer(class).is_some());
        holds.take(MOST_HOLDS_TRIED).find_map(|class| {
            let (scenario, run, _) = self.play(graph, Order::Holding(class));
            let is_mutual = run.deadlock.len() == self.threads.len()
                && run.deadlock.iter().all(|stuck| !matches!(stuck.waits_for, Blocker::Event(_)));
            is_mutual.then(|| self.witness(graph, &scenario, &run, Some(class)))
        })
    }

    fn explored(&self, graph: &Graph<'_, '_>) -> Outcome {
        let (scenario, _) = self.scenario(graph, Order::Free);
        match explore(&scenario, Budget::states(MOST_STATES)).verdict {
            Verdict::Deadlock(schedule) => {
                let run = replay(&scenario, &schedule, &Options::default())
                    .expect("the schedule is of this scenario");
                // Then fewer threads deadlock on their own, which is another model's to find.
                match run.deadlock.len() == self.threads.len() {
                    true => Outcome::Deadlock(self.witness(graph, &scenario, &run, None)),
                    false => Outcome::Safe,
                }
            }
            Verdict::NonePossible => Outcome::Safe,
            _ => Outcome::Undecided,
        }
    }

    /// Whether initializing a class before the threads start leaves the explorer no deadlock.
    pub fn is_cured_by(&self, graph: &Graph<'_, '_>, first: ClassIndex) -> bool {
        let (scenario, _) = self.scenario(graph, Order::First(first));
        matches!(explore(&scenario, Budget::states(MOST_STATES)).verdict, Verdict::NonePossible)
    }

    fn witness(
        &self,
        graph: &Graph<'_, '_>,
        scenario: &Scenario,
        run: &Run,
        hold_at: Option<ClassIndex>,
    ) -> Witness {
        let track = |(number, stuck): (usize, &Stuck)| {
            let is_open =
                |claimed: &&ClassRun| claimed.thread == stuck.thread && claimed.ending == Ending::Unfinished;
            let within = stuck.within.map(|class| self.classes[class.index()]);
            let owner = within.map_or(Owner::Thread(number), Owner::Initializer);
            let (end, last) = match stuck.waits_for {
                Blocker::Class(class) => {
                    let class = self.classes[class.index()];
                    let is_supertype = within
                        .is_some_and(|below| graph.node(below).supertypes().any(|above| above == class));
                    (
                        Wait::Class(class),
                        self.first_move(graph, owner, |effect| !is_supertype && effect == Effect::Use(class)),
                    )
                }
                Blocker::Lock(lock) => {
                    let lock = self.locks[lock.index()];
                    let last = self.first_move(
                        graph,
                        owner,
                        |effect| matches!(effect, Effect::Lock(it) if it.lock() == lock),
                    );
                    let wanted = if let Some((_, Event { effect: Effect::Lock(hold), .. })) = last {
                        hold
                    } else {
                        lock
                    };
                    (Wait::Lock(wanted), last)
                }
                _ => (
                    Wait::Task,
                    self.first_move(graph, owner, |effect| Some(effect) == self.task.map(Effect::Await)),
                ),
            };
            Track { claims: self.claims(graph, run, number, run.classes.iter().filter(is_open)), end, last }
        };
        let stuck = scenario.threads().iter().enumerate().filter_map(|(number, &thread)| {
            Some((number, run.deadlock.iter().find(|stuck| stuck.thread == thread)?))
        });
        Witness { threads: stuck.map(track).collect(), hold_at }
    }

    pub fn claims<'r>(
        &self,
        graph: &Graph<'_, '_>,
        run: &Run,
        thread: usize,
        open: impl Iterator<Item = &'r ClassRun>,
    ) -> Vec<(ClassIndex, Option<Move>)> {
        let claim = |claimed: &ClassRun| {
            let class = self.classes[claimed.class.index()];
            let parent = claimed.parent.map(|parent| self.classes[run[parent].class.index()]);
            let owner = parent.map_or(Owner::Thread(thread), Owner::Initializer);
            (
                class,
                self.first_move(graph, owner, |effect| {
                    claimed.reason == Reason::Use && effect == Effect::Use(class)
                }),
            )
        };
        open.map(claim).collect()
    }

    fn first_move(
        &self,
        graph: &Graph<'_, '_>,
        owner: Owner,
        is_it: impl Fn(Effect) -> bool,
    ) -> Option<Move> {
        let events = self.events(graph, owner);
        events
            .iter()
            .find(|event| is_it(event.effect) && self.admits(owner, event))
            .map(|event| (owner, event.clone()))
    }
}
