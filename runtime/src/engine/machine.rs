//! Executes steps. It is told the time, and never waits: it returns to its engine instead.

use std::{num::NonZeroU32, ops::Range};

use clinit_classlinker::protocol::{Claim, Host, InitStack, Next};

use super::{
    Options,
    ledger::{Account, Ledger},
    world::{Rank, Status, World},
};
use crate::{
    Blocker, ClassId, Ending, LockId, MarkId, MarkTime, Mistake, Reason, Scenario, SiteId, SpanKind, Startup,
    Step, ThreadId, Totals,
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
    /// It has ended, or the run has.
    Ended,
}

/// One thread's position.
pub(super) struct Fiber {
    /// What is left of the innermost list of steps.
    steps: Range<u32>,
    /// The same for each outer list, which stands just after its `use` or `try`.
    callers: Vec<Range<u32>>,
    init: InitStack,
    /// Monitors entered, each with the depth of the list that entered it.
    locks: Vec<(usize, LockId)>,
    /// The span that it paused in, and when that began.
    pub in_span: Option<(SpanKind, u64)>,
    pub account: Account,
    pub started_by: Option<ThreadId>,
    pub start_ns: u64,
    pub end: Option<(Ending, u64)>,
}

pub(super) struct Machine<'s> {
    pub scenario: &'s Scenario,
    pub cores: Option<NonZeroU32>,
    pub until: Option<MarkId>,
    pub world: World<'s>,
    pub ledger: Ledger,
    /// By thread; `None` until it starts.
    pub fibers: Vec<Option<Fiber>>,
    pub marks: Vec<MarkTime>,
    reached: Vec<bool>,
    pub startup: Option<Startup>,
    /// The thread that ran `exit`.
    pub exited: Option<ThreadId>,
    pub now: u64,
}

/// What a thread does that needs other threads' fibers, or takes it off the core.
enum Effect {
    Pause(Pause),
    Start(ThreadId),
    Mark(MarkId),
    End(Ending),
    Exit,
}

impl<'s> Machine<'s> {
    pub fn new(scenario: &'s Scenario, options: &Options) -> Result<Self, Mistake> {
        let (info, program) = (scenario.info(), &scenario.program);
        let until = options.until.as_ref().or(info.until.as_ref());
        let [_, _, marks] = scenario.counts();
        let mut machine = Self {
            scenario,
            cores: options.cores.or(info.cores),
            until: until.map(|name| scenario.find_mark(name)).transpose()?,
            world: World::new(scenario),
            ledger: Ledger::new(program.initializers.len(), options.timeline),
            fibers: program.threads.iter().map(|_| None).collect(),
            marks: Vec::new(),
            reached: vec![false; marks],
            startup: None,
            exited: None,
            now: 0,
        };
        for &thread in scenario.threads().iter().filter(|t| !program.threads[t.index()].started_by_a_step) {
            machine.start(thread, None);
        }
        Ok(machine)
    }

    pub fn is_over(&self) -> bool {
        self.exited.is_some() || !self.world.has_non_daemons() || !self.world.anyone_can_move()
    }

    /// Moves a live thread, from `self.now`, until it has to pause.
    ///
    /// The engine promises that no other thread moves before `alone_until`, and that a core is free till then.
    /// Up to that time, the thread advances `self.now` by itself.
    pub fn run(&mut self, thread: ThreadId, alone_until: u64) -> Pause {
        loop {
            let mut turn = Turn {
                scenario: self.scenario,
                rank: self.world.rank(thread),
                world: &mut self.world,
                ledger: &mut self.ledger,
                now: self.now,
                site: None,
                account: self.fibers[thread.index()].as_ref().expect("a live thread has started").account,
            };
            let fiber = self.fibers[thread.index()].as_mut().expect("a live thread has started");
            let effect = fiber.run(&mut turn, alone_until);
            (fiber.account, self.now) = (turn.account, turn.now);
            match effect {
                Effect::Pause(pause) => return pause,
                Effect::Start(started) => self.start(started, Some(thread)),
                Effect::Mark(mark) => self.reach(mark, thread),
                Effect::Exit => {
                    self.exited = Some(thread);
                    return Pause::Ended;
                }
                Effect::End(ending) => {
                    fiber.end = Some((ending, self.now));
                    self.world.end(thread);
                    if self.until.is_none() && thread == self.scenario.threads()[0] {
                        self.end_startup(thread);
                    }
                    return Pause::Ended;
                }
            }
        }
    }

    fn start(&mut self, thread: ThreadId, started_by: Option<ThreadId>) {
        if self.world.start(thread, started_by) {
            self.fibers[thread.index()] = Some(Fiber {
                steps: self.scenario.program.threads[thread.index()].run.clone(),
                callers: Vec::new(),
                init: InitStack::default(),
                locks: Vec::new(),
                in_span: None,
                account: Account { thread, innermost: None, totals: Totals::default() },
                started_by,
                start_ns: self.now,
                end: None,
            });
        }
    }

    fn reach(&mut self, mark: MarkId, thread: ThreadId) {
        if !std::mem::replace(&mut self.reached[mark.index()], true) {
            self.marks.push(MarkTime { mark, thread, at_ns: self.now });
            if self.until == Some(mark) {
                self.end_startup(thread);
            }
        }
    }

    pub fn end_startup(&mut self, thread: ThreadId) {
        let mut open = Vec::new();
        let cut =
            |fiber: &Fiber| self.ledger.totals_if_cut(&fiber.account, fiber.in_span, self.now, &mut open);
        let total = self.fibers.iter().flatten().map(cut).sum();
        open.sort_unstable_by_key(|&(claim, _)| claim);
        self.startup =
            Some(Startup { at_ns: self.now, thread, total, claimed: self.ledger.classes.len(), open });
    }
}

/// All that a moving thread touches besides its own position.
struct Turn<'m, 's> {
    scenario: &'s Scenario,
    world: &'m mut World<'s>,
    ledger: &'m mut Ledger,
    account: Account,
    rank: Rank,
    now: u64,
    /// The site of the use being made, until its class is claimed.
    site: Option<SiteId>,
}

impl Host for Turn<'_, '_> {
    #[inline]
    fn is_initialized(&self, class: ClassId) -> bool {
        self.world.is_initialized(class)
    }

    #[inline(always)]
    fn claim(&mut self, class: ClassId, reason: Reason) -> Claim {
        let (claim, site) = (self.world.claim(class, self.rank), self.site.take());
        if claim == Claim::Won {
            self.ledger.open(&mut self.account, class, reason, site, self.now);
        }
        claim
    }

    #[inline(always)]
    fn release(&mut self, class: ClassId, succeeded: bool) {
        self.ledger.close(&mut self.account, ending(succeeded), self.now);
        self.world.release(class, succeeded, self.account.thread);
    }
}

fn ending(succeeded: bool) -> Ending {
    if succeeded { Ending::Completed } else { Ending::Failed }
}

/// Where a fiber goes from one step.
enum Flow {
    Protocol(Next),
    /// The innermost list is over: `true` at its end, `false` by a failure.
    Leave(bool),
    Stop(Effect),
}

impl Fiber {
    fn run(&mut self, turn: &mut Turn<'_, '_>, alone_until: u64) -> Effect {
        let (graph, program) = (turn.scenario.graph(), &turn.scenario.program);
        let mut flow = self.resume(turn);
        loop {
            let mut current = match flow.take() {
                Some(flow) => flow,
                None => self.run_steps(turn, alone_until),
            };
            if let Flow::Leave(succeeded) = current {
                while let Some((_, lock)) = self.locks.pop_if(|(depth, _)| *depth == self.callers.len()) {
                    turn.world.unlock(lock);
                }
                if self.callers.is_empty() {
                    return Effect::End(ending(succeeded));
                }
                current = Flow::Protocol(self.init.finish(graph, turn, succeeded));
            }
            match current {
                Flow::Protocol(Next::RunInitializer(class)) => {
                    let now = turn.now;
                    turn.ledger.innermost(&turn.account).expect("the class is open").begin_body(now);
                    self.steps = program.initializers[class.index()].clone();
                }
                Flow::Protocol(Next::Wait(class)) => return self.block(turn, Blocker::Class(class)),
                Flow::Protocol(Next::Return(result)) => {
                    self.steps = self.callers.pop().expect("a request has its caller");
                    if result.is_err()
                        && matches!(program.steps[self.steps.start as usize - 1], Step::Use(..))
                    {
                        flow = Some(Flow::Leave(false));
                    }
                }
                Flow::Stop(effect) => return effect,
                Flow::Leave(_) => unreachable!("leaving a list goes on to the protocol"),
            }
        }
    }

    /// Books the span that the thread paused in, unless a lock that it woke for is taken again.
    fn resume(&mut self, turn: &mut Turn<'_, '_>) -> Option<Flow> {
        let (mut kind, since) = self.in_span?;
        let thread = turn.account.thread;
        if let (SpanKind::Wait(blocker, ended_by), Status::Live(waker)) =
            (&mut kind, turn.world.status(thread))
        {
            *ended_by = waker;
            if let Blocker::Lock(lock) = *blocker
                && !self.try_lock(turn, lock)
            {
                turn.world.block(thread, *blocker);
                return Some(Flow::Stop(Effect::Pause(Pause::Blocked)));
            }
        }
        self.in_span = None;
        turn.ledger.book(&mut turn.account, kind, since, turn.now);
        matches!(kind, SpanKind::Wait(Blocker::Class(_), _))
            .then(|| Flow::Protocol(self.init.retry(turn.scenario.graph(), turn)))
    }

    #[inline(always)]
    fn run_steps(&mut self, turn: &mut Turn<'_, '_>, alone_until: u64) -> Flow {
        let (steps, thread) = (&turn.scenario.program.steps, turn.account.thread);
        while let Some(position) = self.steps.next() {
            let (ns, span) = match steps[position as usize] {
                Step::Work(ns) => (ns, None),
                Step::Load(ns, class) => (ns, Some(SpanKind::Load(class))),
                Step::Sleep(ns) => (ns, Some(SpanKind::Sleep)),
                Step::Use(class, site) | Step::Try(class, site) => {
                    if turn.world.is_initialized(class) {
                        continue;
                    }
                    self.callers.push(self.steps.clone());
                    turn.site = site;
                    return Flow::Protocol(self.init.request(turn.scenario.graph(), turn, class));
                }
                step => match self.synchronize(turn, step, thread) {
                    Some(flow) => return flow,
                    None => continue,
                },
            };
            let (start, end) = (turn.now, turn.now + ns);
            if end < alone_until && turn.world.woken.is_empty() {
                turn.now = end;
                if let Some(kind) = span {
                    turn.ledger.book(&mut turn.account, kind, start, end);
                }
            } else if ns > 0 {
                self.in_span = span.map(|kind| (kind, start));
                let pause = if span == Some(SpanKind::Sleep) { Pause::Sleep(ns) } else { Pause::Work(ns) };
                return Flow::Stop(Effect::Pause(pause));
            }
        }
        Flow::Leave(true)
    }

    /// Runs a step that takes no time and names no class.
    fn synchronize(&mut self, turn: &mut Turn<'_, '_>, step: Step, thread: ThreadId) -> Option<Flow> {
        let effect = match step {
            Step::Throw => return Some(Flow::Leave(false)),
            Step::Start(started) => Effect::Start(started),
            Step::Mark(mark) => Effect::Mark(mark),
            Step::Exit => Effect::Exit,
            Step::Join(other) if turn.world.is_alive(other) => self.block(turn, Blocker::Thread(other)),
            Step::Await(event) if !turn.world.is_signalled(event) => self.block(turn, Blocker::Event(event)),
            Step::Lock(lock) if !self.try_lock(turn, lock) => self.block(turn, Blocker::Lock(lock)),
            Step::Signal(event) => {
                turn.world.signal(event, thread);
                return None;
            }
            Step::Unlock(lock) => {
                let entered = self.locks.iter().rposition(|&(_, held)| held == lock);
                self.locks.remove(entered.expect("validation pairs each unlock with a lock"));
                turn.world.unlock(lock);
                return None;
            }
            _ => return None,
        };
        Some(Flow::Stop(effect))
    }

    fn try_lock(&mut self, turn: &mut Turn<'_, '_>, lock: LockId) -> bool {
        let entered = turn.world.try_lock(lock, turn.account.thread);
        self.locks.extend(entered.then_some((self.callers.len(), lock)));
        entered
    }

    fn block(&mut self, turn: &mut Turn<'_, '_>, on: Blocker) -> Effect {
        turn.world.block(turn.account.thread, on);
        self.in_span = Some((SpanKind::Wait(on, None), turn.now));
        Effect::Pause(Pause::Blocked)
    }
}
