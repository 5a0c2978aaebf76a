//! Running a scenario by a schedule: one thread at a time, in virtual time.

use foldhash::HashMap;

use super::{
    Options,
    fiber::Pause,
    gate::{Gate, Operation},
    machine::Machine,
    unless_mark_is_missed,
    world::{Status, World},
};
use crate::{
    Blocker, Mistake, Run, Scenario, Schedule, SpanKind, ThreadId,
    mistake::quoted,
    schedule::{Stop, Turn},
};

/// What a thread did in one turn of a schedule.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TurnTaken {
    /// The thread.
    pub thread: ThreadId,
    /// Its operations, in order.
    pub did: Vec<Operation>,
    /// The operation that it came to last, and has yet to do. `None` if it ended.
    pub next: Option<Operation>,
    /// Whether that made it wait. Otherwise the schedule holds it back.
    pub waits: bool,
}

/// Runs a scenario by a schedule. After the last turn, the threads that can still move do so in declared order.
///
/// Only one thread moves at a time, so cores play no part. The others are blocked, on [`Blocker::Turn`] if on
/// nothing else.
///
/// # Errors
/// If the schedule does not fit the scenario, and as [`simulate`](crate::simulate).
pub fn replay(scenario: &Scenario, schedule: &Schedule, options: &Options) -> Result<Run, Mistake> {
    let mut replay = Replay::new(Machine::new(scenario, options)?);
    replay.follow(schedule)?;
    unless_mark_is_missed(scenario, replay.finish())
}

impl Schedule {
    /// What happens in each turn.
    ///
    /// # Errors
    /// If the schedule does not fit the scenario.
    pub fn turns(&self, scenario: &Scenario) -> Result<Vec<TurnTaken>, Mistake> {
        Replay::new(Machine::with_milestone(scenario, &Options::default(), None)).follow(self)
    }
}

struct Replay<'s> {
    machine: Machine<'s>,
    /// By thread: the operation that it stands before or waits in.
    next: Vec<Option<Operation>>,
    /// By thread: what it was woken from, until it moves.
    woken_from: Vec<Option<Blocker>>,
    /// The thread that last spent time, and so kept the others waiting.
    last_mover: Option<ThreadId>,
}

/// Lets a thread go as far as its stop.
struct UpTo<'a> {
    scenario: &'a Scenario,
    stop: Option<&'a Stop>,
    occurrences: u32,
    taken: TurnTaken,
}

impl UpTo<'_> {
    fn is_at_stop(&self) -> bool {
        self.stop.is_some_and(|stop| stop.occurrence.get() == self.occurrences)
    }

    fn count(&mut self, operation: Operation) {
        let words = operation.words(self.scenario);
        self.occurrences += u32::from(self.stop.is_some_and(|stop| (stop.verb, stop.name.as_str()) == words));
    }
}

impl Gate for UpTo<'_> {
    fn admits(&mut self, world: &World<'_>, thread: ThreadId, operation: Operation) -> bool {
        self.count(operation);
        self.taken.waits = world.blocker_of(thread, operation).is_some();
        if self.taken.waits || self.is_at_stop() {
            self.taken.next = Some(operation);
        } else {
            self.taken.did.push(operation);
        }
        !self.has_stopped()
    }

    fn has_stopped(&self) -> bool {
        self.taken.next.is_some() && !self.taken.waits
    }
}

impl<'s> Replay<'s> {
    fn new(mut machine: Machine<'s>) -> Self {
        machine.cores = None;
        let threads = machine.fibers.len();
        let mut replay =
            Self { next: vec![None; threads], woken_from: vec![None; threads], machine, last_mover: None };
        replay.hold_back_the_woken();
        replay
    }

    fn follow(&mut self, schedule: &Schedule) -> Result<Vec<TurnTaken>, Mistake> {
        let scenario = self.machine.scenario;
        let threads: HashMap<_, _> =
            scenario.threads().iter().map(|&t| (scenario.thread_name(t), t)).collect();
        let take = |(index, turn): (usize, &Turn)| {
            let taken = match threads.get(turn.thread.as_str()) {
                Some(&thread) => self.take_turn(thread, turn.stop.as_ref()),
                None => Err(Mistake::unknown("thread", &turn.thread, threads.keys().copied(), FIND_ANOTHER)),
            };
            taken.map_err(|mistake| Mistake {
                message: format!("turn {} does not fit the scenario: {}", index + 1, mistake.message),
                ..mistake
            })
        };
        schedule.turns.iter().enumerate().map(take).collect()
    }

    fn take_turn(&mut self, thread: ThreadId, stop: Option<&Stop>) -> Result<TurnTaken, Mistake> {
        let scenario = self.machine.scenario;
        let misfit = |what: String| {
            Err(Mistake::new(format!("thread {} {what}", quoted(scenario.thread_name(thread))))
                .with_help(FIND_ANOTHER))
        };
        let named = |on: Blocker| format!("{} {}", on.kind(), quoted(scenario.blocker_name(on)));
        match (self.machine.world.status(thread), self.blocker(thread)) {
            (Status::NotStarted, _) => return misfit("has not started".into()),
            (Status::Ended, _) => return misfit("has ended".into()),
            (Status::Waiting(_), Some(on)) => return misfit(format!("still waits for {}", named(on))),
            _ if self.machine.is_over() => return misfit("cannot move, as the run is over".into()),
            _ => self.machine.world.jump_queue(thread, self.last_mover),
        }
        self.hold_back_the_woken();
        let gate = self.advance(thread, stop);
        let Some(stop) = stop.filter(|_| !gate.is_at_stop() || gate.taken.next.is_none()) else {
            return Ok(gate.taken);
        };
        let instead = self.blocker(thread).map_or("ends".into(), |on| format!("waits for {}", named(on)));
        let which =
            if stop.occurrence.get() > 1 { format!(" number {}", stop.occurrence) } else { "".into() };
        misfit(format!("{instead} before it comes to {}{which}", quoted(&stop.text())))
    }

    fn blocker(&self, thread: ThreadId) -> Option<Blocker> {
        self.machine.world.blocker_of(thread, self.next[thread.index()]?)
    }

    /// Moves a live thread until it waits, ends or comes to the stop.
    fn advance<'a>(&mut self, thread: ThreadId, stop: Option<&'a Stop>) -> UpTo<'a>
    where
        's: 'a,
    {
        let taken = TurnTaken { thread, did: Vec::new(), next: None, waits: false };
        let mut gate = UpTo { scenario: self.machine.scenario, stop, occurrences: 0, taken };
        let woken_from = self.woken_from[thread.index()].take();
        self.end_wait(thread, self.last_mover);
        self.begin_wait(thread, woken_from);
        match self.next[thread.index()].filter(|_| woken_from.is_some()) {
            // A thread that wakes finishes its step without passing the gate again.
            Some(operation) if self.blocker(thread).is_some() => {
                gate.count(operation);
                (gate.taken.next, gate.taken.waits) = (Some(operation), true);
            }
            None | Some(Operation::Claim(_)) => {}
            Some(operation) => {
                gate.count(operation);
                gate.taken.did.push(operation);
            }
        }
        let began = self.machine.now;
        loop {
            // With no time to itself, the thread comes back before each step that takes some. So a thread that
            // it starts is held back from the right instant.
            let pause = self.machine.run_through(&mut gate, thread, 0);
            self.hold_back_the_woken();
            match pause {
                Pause::Work(ns) | Pause::Sleep(ns) => self.machine.now += ns,
                Pause::Held => break self.begin_wait(thread, Some(Blocker::Turn)),
                Pause::Blocked | Pause::Ended => break,
            }
        }
        if self.machine.now > began {
            self.last_mover = Some(thread);
        }
        self.next[thread.index()] = gate.taken.next;
        gate
    }

    fn begin_wait(&mut self, thread: ThreadId, on: Option<Blocker>) {
        let fiber = self.machine.fibers[thread.index()].as_mut().expect("the thread has started");
        fiber.in_span = on.map(|on| (SpanKind::Wait(on, None), self.machine.now));
    }

    /// Books the wait that a thread is in, if any, and returns what it was for.
    fn end_wait(&mut self, thread: ThreadId, ended_by: Option<ThreadId>) -> Option<Blocker> {
        let Machine { fibers, ledger, now, .. } = &mut self.machine;
        let fiber = fibers[thread.index()].as_mut()?;
        let (SpanKind::Wait(on, _), since) = fiber.in_span.take()? else { return None };
        ledger.book(&mut fiber.account, SpanKind::Wait(on, ended_by), since, *now);
        Some(on)
    }

    /// A thread that has just started or woken waits for its turn from now.
    fn hold_back_the_woken(&mut self) {
        while let Some(thread) = self.machine.world.woken.pop() {
            let Status::Live(waker) = self.machine.world.status(thread) else { continue };
            self.woken_from[thread.index()] = self.end_wait(thread, waker);
            self.begin_wait(thread, Some(Blocker::Turn));
        }
    }

    fn finish(mut self) -> Run {
        let threads = self.machine.scenario.threads();
        let is_live = |replay: &Self, thread| matches!(replay.machine.world.status(thread), Status::Live(_));
        // First those that can only wait, so that no `exit` comes before the deadlock is complete.
        for &thread in threads {
            if !self.machine.is_over() && is_live(&self, thread) && self.blocker(thread).is_some() {
                self.advance(thread, None);
            }
        }
        for &thread in threads.iter().cycle() {
            if self.machine.is_over() {
                break;
            }
            if is_live(&self, thread) {
                self.advance(thread, None);
            }
        }
        for &thread in threads {
            if is_live(&self, thread) {
                self.end_wait(thread, self.last_mover);
            }
        }
        self.machine.into_run()
    }
}

const FIND_ANOTHER: &str =
    "the schedule is of another scenario, or of this one before a change; check it again";
