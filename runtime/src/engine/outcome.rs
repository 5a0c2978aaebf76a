//! Turns a machine whose run is over into a [`Run`].

use super::{machine::Machine, world::Status};
use crate::{Ending, Run, SpanKind, Stuck, ThreadRun};

impl Machine<'_> {
    pub fn into_run(mut self) -> Run {
        let (scenario, now) = (self.scenario, self.now);
        let deadlock = self.stuck_threads();
        let main = scenario.threads()[0];
        let main_is_stuck = self.is_stalled() || deadlock.iter().any(|stuck| stuck.thread == main);
        if self.until.is_none() && self.startup.is_none() && !main_is_stuck {
            self.end_startup(self.exited.unwrap_or(main));
        }

        let mut threads = Vec::new();
        for &thread in scenario.threads() {
            let Some(fiber) = &mut self.fibers[thread.index()] else { continue };
            if let Some((mut kind, since)) = fiber.in_span {
                if let SpanKind::Wait(blocker, other) = &mut kind {
                    *other = match self.world.status(thread) {
                        Status::Live(waker) => waker,
                        _ => self.world.holder(*blocker),
                    };
                }
                self.ledger.book(&mut fiber.account, kind, since, now);
            }
            while fiber.account.innermost.is_some() {
                self.ledger.close(&mut fiber.account, Ending::Unfinished, now);
            }
            let (ending, end_ns) = fiber.end.unwrap_or((Ending::Unfinished, now));
            let (started_by, start_ns, totals) = (fiber.started_by, fiber.start_ns, fiber.account.totals);
            threads.push(ThreadRun { thread, started_by, start_ns, end_ns, ending, totals });
        }
        Run {
            cores: self.cores,
            wall_ns: now,
            until: self.until,
            startup: self.startup,
            total: threads.iter().map(|thread| thread.totals).sum(),
            threads,
            classes: self.ledger.classes,
            marks: self.marks,
            deadlock,
            spans: self.ledger.spans,
            has_timeline: self.ledger.timeline,
            load_costs: self.ledger.load_costs,
        }
    }

    /// No thread can move, although the run should go on.
    fn is_stalled(&self) -> bool {
        self.world.has_non_daemons() && !self.world.anyone_can_move()
    }

    fn stuck_threads(&self) -> Vec<Stuck> {
        let on_a_cycle = self.world.stuck_on_a_cycle();
        let stuck = |&thread: &crate::ThreadId| {
            let Status::Waiting(waits_for) = self.world.status(thread) else { return None };
            let fiber = self.fibers[thread.index()].as_ref()?;
            (self.is_stalled() || on_a_cycle[thread.index()]).then_some(Stuck {
                thread,
                waits_for,
                held_by: self.world.holder(waits_for),
                within: fiber.account.innermost.map(|claim| self.ledger.classes[claim.index()].class),
                since_ns: fiber.in_span?.1,
            })
        };
        self.scenario.threads().iter().filter_map(stuck).collect()
    }
}
