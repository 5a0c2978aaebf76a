//! All the threads of a run. The machine is told the time, and never waits: it returns to its engine instead.

use std::{num::NonZeroU32, ops::ControlFlow};

use super::{
    Options,
    fiber::{Effect, Fiber, Pause, Turn},
    gate::{Gate, Open},
    ledger::Ledger,
    world::World,
};
use crate::{Ending, MarkId, MarkTime, Mistake, Scenario, Startup, ThreadId};

#[derive(Clone)]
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

impl<'s> Machine<'s> {
    pub fn new(scenario: &'s Scenario, options: &Options) -> Result<Self, Mistake> {
        let until = options.until.as_ref().or(scenario.info().until.as_ref());
        Ok(Self::with_milestone(scenario, options, until.map(|name| scenario.find_mark(name)).transpose()?))
    }

    pub fn with_milestone(scenario: &'s Scenario, options: &Options, until: Option<MarkId>) -> Self {
        let (info, program) = (scenario.info(), &scenario.program);
        let [_, _, marks] = scenario.counts();
        let mut machine = Self {
            scenario,
            cores: options.cores.or(info.cores),
            until,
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
        machine
    }

    pub fn is_over(&self) -> bool {
        self.exited.is_some() || self.world.is_over()
    }

    /// Moves a live thread, from `self.now`, until it has to pause.
    ///
    /// The engine promises that no other thread moves before `alone_until`, and that a core is free till then.
    /// Up to that time, the thread advances `self.now` by itself.
    pub fn run(&mut self, thread: ThreadId, alone_until: u64) -> Pause {
        self.run_through(&mut Open, thread, alone_until)
    }

    /// The same, with a gate that may stop the thread sooner.
    pub fn run_through(&mut self, gate: &mut impl Gate, thread: ThreadId, alone_until: u64) -> Pause {
        loop {
            let fiber = self.fibers[thread.index()].as_mut().expect("a live thread has started");
            let mut turn = Turn {
                gate,
                scenario: self.scenario,
                rank: self.world.rank(thread),
                world: &mut self.world,
                ledger: &mut self.ledger,
                account: fiber.account,
                now: self.now,
                alone_until,
                site: None,
            };
            let ControlFlow::Break(effect) = fiber.run(&mut turn);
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
                    self.end(thread, ending);
                    return Pause::Ended;
                }
            }
        }
    }

    pub fn start(&mut self, thread: ThreadId, started_by: Option<ThreadId>) {
        if self.world.start(thread, started_by) {
            self.fibers[thread.index()] = Some(Fiber::new(self.scenario, thread, started_by, self.now));
        }
    }

    pub fn end(&mut self, thread: ThreadId, ending: Ending) {
        self.fibers[thread.index()].as_mut().expect("a live thread has started").end =
            Some((ending, self.now));
        self.world.end(thread);
        if self.until.is_none() && thread == self.scenario.threads()[0] {
            self.end_startup(thread);
        }
    }

    pub fn reach(&mut self, mark: MarkId, thread: ThreadId) {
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
