//! One thread's way through its steps and the initializers that they trigger, with no recursion.

use std::{
    convert::Infallible,
    hash::{Hash, Hasher},
    ops::{
        ControlFlow::{self, Break, Continue},
        Range,
    },
};

use clinit_classlinker::protocol::{Claim, Host, InitStack, Next};

use super::{
    gate::{Gate, Operation},
    ledger::{Account, Ledger},
    world::{Rank, Status, World},
};
use crate::{
    Blocker, ClassId, Ending, LockId, MarkId, Reason, Scenario, SiteId, SpanKind, Step, ThreadId, Totals,
};

/// Why a thread has stopped moving.
#[derive(Clone, Copy, Debug)]
pub(super) enum Pause {
    /// Call it again once it has had this much of a core.
    Work(u64),
    /// Call it again after this long.
    Sleep(u64),
    /// Call it again once it shows up in [`World::woken`].
    Blocked,
    /// Its [`Gate`] stopped it before an operation. Call it again at any time.
    Held,
    /// It has ended, or the run has.
    Ended,
}

/// What a thread does that needs other threads' fibers, or takes it off the core.
pub(super) enum Effect {
    Pause(Pause),
    Start(ThreadId),
    Mark(MarkId),
    End(Ending),
    Exit,
}

/// Where a [`Gate`] stopped a thread, if that was not before a step.
#[derive(Clone, Copy)]
enum Halfway {
    Claiming(Option<SiteId>),
    Ending(Ending),
}

/// One thread's position.
#[derive(Clone)]
pub(super) struct Fiber {
    /// What is left of the innermost list of steps.
    steps: Range<u32>,
    /// The same for each outer list, which stands just after its `use` or `try`.
    callers: Vec<Range<u32>>,
    init: InitStack,
    /// Monitors entered, each with the depth of the list that entered it.
    locks: Vec<(usize, LockId)>,
    halfway: Option<Halfway>,
    /// The span that it paused in, and when that began.
    pub in_span: Option<(SpanKind, u64)>,
    pub account: Account,
    pub started_by: Option<ThreadId>,
    pub start_ns: u64,
    pub end: Option<(Ending, u64)>,
}

/// All that a moving thread touches besides its own position.
pub(super) struct Turn<'m, 's, G> {
    pub gate: &'m mut G,
    pub scenario: &'s Scenario,
    pub world: &'m mut World<'s>,
    pub ledger: &'m mut Ledger,
    pub account: Account,
    pub rank: Rank,
    pub now: u64,
    pub alone_until: u64,
    /// The site of the use being made, until its class is claimed.
    pub site: Option<SiteId>,
}

impl<G: Gate> Turn<'_, '_, G> {
    #[inline(always)]
    fn is_stopped_before(&mut self, operation: Operation) -> bool {
        G::CAN_STOP && !self.gate.admits(self.world, self.account.thread, operation)
    }
}

impl<G: Gate> Host for Turn<'_, '_, G> {
    #[inline]
    fn is_initialized(&self, class: ClassId) -> bool {
        self.world.is_initialized(class)
    }

    #[inline(always)]
    fn claim(&mut self, class: ClassId, reason: Reason) -> Claim {
        // The protocol can be left and taken up again only where it waits, so a stop passes for a wait.
        if G::CAN_STOP
            && self.world.is_open_to(class, self.rank)
            && self.is_stopped_before(Operation::Claim(class))
        {
            return Claim::HeldByAnother;
        }
        let (claim, site) = (self.world.claim(class, self.rank), self.site.take());
        if G::KEEPS_TIME && claim == Claim::Won {
            self.ledger.open(&mut self.account, class, reason, site, self.now);
        }
        claim
    }

    #[inline(always)]
    fn release(&mut self, class: ClassId, succeeded: bool) {
        if G::KEEPS_TIME {
            self.ledger.close(&mut self.account, ending(succeeded), self.now);
        }
        self.world.release(class, succeeded, self.account.thread);
    }
}

fn ending(succeeded: bool) -> Ending {
    if succeeded { Ending::Completed } else { Ending::Failed }
}

impl Fiber {
    pub fn new(scenario: &Scenario, thread: ThreadId, started_by: Option<ThreadId>, now: u64) -> Self {
        Self {
            steps: scenario.program.threads[thread.index()].run.clone(),
            callers: Vec::new(),
            init: InitStack::default(),
            locks: Vec::new(),
            halfway: None,
            in_span: None,
            account: Account { thread, innermost: None, totals: Totals::default() },
            started_by,
            start_ns: now,
            end: None,
        }
    }

    /// With the holders of the classes and the next operation, this decides all that the thread will do.
    pub fn hash_position(&self, hasher: &mut impl Hasher) {
        self.steps.start.hash(hasher);
        self.callers.len().hash(hasher);
        self.callers.iter().for_each(|caller| caller.start.hash(hasher));
    }

    #[inline(always)]
    pub fn run<G: Gate>(&mut self, turn: &mut Turn<'_, '_, G>) -> ControlFlow<Effect, Infallible> {
        let (graph, steps) = (turn.scenario.graph(), turn.scenario.program.steps.as_slice());
        self.resume(turn)?;
        if G::CAN_STOP {
            self.go_on_from_halfway(turn)?;
        }
        loop {
            let Some(position) = self.steps.next() else {
                let next = self.leave(turn, true)?;
                self.follow(turn, next)?;
                continue;
            };
            // The commonest steps first, without the jump table that a `match` would become.
            let step = &steps[position as usize];
            if let Step::Work(ns) = *step {
                self.spend(turn, ns, None)?;
            } else if let Step::Use(class, site) | Step::Try(class, site) = *step {
                if !turn.world.is_initialized(class) {
                    self.callers.push(self.steps.clone());
                    turn.site = site;
                    let next = self.init.request(graph, turn, class);
                    self.follow(turn, next)?;
                }
            } else if let Step::Load(ns, class) = *step {
                self.spend(turn, ns, Some(SpanKind::Load(class)))?;
            } else {
                self.rare_step(turn, *step)?;
            }
        }
    }

    #[inline(never)]
    fn rare_step<G: Gate>(&mut self, turn: &mut Turn<'_, '_, G>, step: Step) -> ControlFlow<Effect> {
        if Operation::of(step).is_some_and(|operation| turn.is_stopped_before(operation)) {
            self.steps.start -= 1;
            return Break(Effect::Pause(Pause::Held));
        }
        match step {
            Step::Sleep(ns) => self.spend(turn, ns, Some(SpanKind::Sleep))?,
            Step::SleepOn(ns, cause) => self.spend(turn, ns, Some(SpanKind::SleepOn(cause)))?,
            Step::Throw => {
                let next = self.leave(turn, false)?;
                self.follow(turn, next)?;
            }
            Step::Start(thread) => Break(Effect::Start(thread))?,
            Step::Mark(mark) => Break(Effect::Mark(mark))?,
            Step::Exit => Break(Effect::Exit)?,
            Step::Join(other) if turn.world.is_alive(other) => self.block(turn, Blocker::Thread(other))?,
            Step::Await(event) if !turn.world.is_signalled(event) => {
                self.block(turn, Blocker::Event(event))?
            }
            Step::Lock(lock) if !self.try_lock(turn, lock) => self.block(turn, Blocker::Lock(lock))?,
            Step::Join(_) | Step::Await(_) | Step::Lock(_) => {}
            Step::Signal(event) => turn.world.signal(event, turn.account.thread),
            Step::Unlock(lock) => {
                let entered = self.locks.iter().rposition(|&(_, held)| held == lock);
                self.locks.remove(entered.expect("validation pairs each unlock with a lock"));
                turn.world.unlock(lock);
            }
            Step::Work(_) | Step::Load(..) | Step::Use(..) | Step::Try(..) => {
                unreachable!("`run` takes these")
            }
        }
        Continue(())
    }

    /// Does what the protocol says, until there is a list of steps to go on with.
    #[inline(always)]
    fn follow<G: Gate>(&mut self, turn: &mut Turn<'_, '_, G>, mut next: Next) -> ControlFlow<Effect> {
        let program = &turn.scenario.program;
        loop {
            match next {
                Next::RunInitializer(class) => {
                    if G::KEEPS_TIME {
                        turn.ledger.innermost(&turn.account).expect("the class is open").begin_body(turn.now);
                    }
                    self.steps = program.initializers[class.index()].clone();
                    return Continue(());
                }
                Next::Wait(_) if turn.gate.has_stopped() => {
                    self.halfway = Some(Halfway::Claiming(turn.site));
                    return Break(Effect::Pause(Pause::Held));
                }
                Next::Wait(class) => return self.block(turn, Blocker::Class(class)),
                Next::Return(result) => {
                    self.steps = self.callers.pop().expect("a request has its caller");
                    if result.is_ok() || matches!(program.steps[self.steps.start as usize - 1], Step::Try(..))
                    {
                        return Continue(());
                    }
                    next = self.leave(turn, false)?;
                }
            }
        }
    }

    /// Leaves the innermost list of steps, at its end or by a failure.
    #[inline(always)]
    fn leave<G: Gate>(&mut self, turn: &mut Turn<'_, '_, G>, succeeded: bool) -> ControlFlow<Effect, Next> {
        while let Some((_, lock)) = self.locks.pop_if(|(depth, _)| *depth == self.callers.len()) {
            turn.world.unlock(lock);
        }
        if self.callers.is_empty() {
            return Break(self.end(turn, ending(succeeded)));
        }
        Continue(self.init.finish(turn.scenario.graph(), turn, succeeded))
    }

    #[inline(always)]
    fn end<G: Gate>(&mut self, turn: &mut Turn<'_, '_, G>, ending: Ending) -> Effect {
        if turn.is_stopped_before(Operation::End) {
            self.halfway = Some(Halfway::Ending(ending));
            return Effect::Pause(Pause::Held);
        }
        Effect::End(ending)
    }

    fn go_on_from_halfway<G: Gate>(&mut self, turn: &mut Turn<'_, '_, G>) -> ControlFlow<Effect> {
        match self.halfway.take() {
            None => Continue(()),
            Some(Halfway::Ending(ending)) => Break(self.end(turn, ending)),
            Some(Halfway::Claiming(site)) => {
                turn.site = site;
                let next = self.init.retry(turn.scenario.graph(), turn);
                self.follow(turn, next)
            }
        }
    }

    #[inline(always)]
    fn spend<G: Gate>(
        &mut self,
        turn: &mut Turn<'_, '_, G>,
        ns: u64,
        span: Option<SpanKind>,
    ) -> ControlFlow<Effect> {
        if !G::KEEPS_TIME {
            return Continue(());
        }
        let (start, end) = (turn.now, turn.now + ns);
        if end < turn.alone_until && turn.world.woken.is_empty() {
            turn.now = end;
            if let Some(kind) = span {
                turn.ledger.book(&mut turn.account, kind, start, end);
            }
        } else if ns > 0 {
            self.in_span = span.map(|kind| (kind, start));
            return Break(Effect::Pause(if span.is_some_and(SpanKind::is_sleep) {
                Pause::Sleep(ns)
            } else {
                Pause::Work(ns)
            }));
        }
        Continue(())
    }

    /// Books the span that the thread paused in, unless a lock that it woke for is taken again.
    #[inline(never)]
    fn resume<G: Gate>(&mut self, turn: &mut Turn<'_, '_, G>) -> ControlFlow<Effect> {
        let Some((mut kind, since)) = self.in_span else { return Continue(()) };
        let thread = turn.account.thread;
        if let (SpanKind::Wait(blocker, ended_by), Status::Live(waker)) =
            (&mut kind, turn.world.status(thread))
        {
            *ended_by = waker;
            if let Blocker::Lock(lock) = *blocker
                && !self.try_lock(turn, lock)
            {
                turn.world.block(thread, *blocker);
                return Break(Effect::Pause(Pause::Blocked));
            }
        }
        self.in_span = None;
        turn.ledger.book(&mut turn.account, kind, since, turn.now);
        if let SpanKind::Wait(Blocker::Class(_), _) = kind {
            let next = self.init.retry(turn.scenario.graph(), turn);
            self.follow(turn, next)?;
        }
        Continue(())
    }

    fn try_lock<G: Gate>(&mut self, turn: &mut Turn<'_, '_, G>, lock: LockId) -> bool {
        let entered = turn.world.try_lock(lock, turn.account.thread);
        self.locks.extend(entered.then_some((self.callers.len(), lock)));
        entered
    }

    #[cold]
    fn block<G: Gate>(&mut self, turn: &mut Turn<'_, '_, G>, on: Blocker) -> ControlFlow<Effect> {
        turn.world.block(turn.account.thread, on);
        self.in_span = Some((SpanKind::Wait(on, None), turn.now));
        Break(Effect::Pause(Pause::Blocked))
    }
}
