//! One real thread's way through its steps and the initializers that they trigger, with no recursion.

use std::{
    convert::Infallible,
    slice,
    task::Context,
    time::{Duration, Instant},
};

use clinit_classlinker::{Classes, Linker, Span, UseError, VmThread, protocol};
use crossbeam::sync::Parker;

use super::{
    history::{Event, Log},
    stage::{Over, Stage},
};
use crate::{
    Blocker, ClassId, Ending, LockId, SpanKind, Step, ThreadId,
    engine::world::{Status, World},
};

type Next = protocol::Next<ClassId, UseError<ClassId, ()>>;

const TIMED: &str = "stats stay on";

pub(super) struct Player<'a, 's> {
    stage: &'a Stage<'a, 's>,
    thread: ThreadId,
    linked: VmThread<ClassId, ()>,
    parker: Parker,
    /// The thread's own steps, then those of each running initializer.
    lists: Vec<List<'s>>,
    /// The linker's timing of the load or wait that the thread is in.
    span: Option<Span<ClassId, ()>>,
    log: Log,
}

struct List<'s> {
    of: Option<ClassId>,
    steps: slice::Iter<'s, Step>,
    /// Whether its current step is a `try`.
    catches: bool,
    locks: Vec<LockId>,
}

impl<'s> List<'s> {
    fn new(of: Option<ClassId>, steps: &'s [Step]) -> Self {
        Self { of, steps: steps.iter(), catches: false, locks: Vec::new() }
    }
}

impl<'a, 's> Player<'a, 's> {
    pub fn new(
        stage: &'a Stage<'a, 's>,
        linker: &Linker<ClassId, ()>,
        thread: ThreadId,
        parker: Parker,
    ) -> Self {
        let linked = linker.attach(stage.scenario.thread_name(thread));
        let lists = vec![List::new(None, stage.scenario.thread_steps(thread))];
        Self { stage, thread, linked, parker, lists, span: None, log: Log::default() }
    }

    pub fn play(&mut self) {
        let Err(Over) = self.play_steps();
    }

    /// Once no thread moves: has the linker report the classes that are still open.
    pub fn cut_off(self) -> Log {
        drop(self.span);
        while self.linked.abandon(self.stage) {}
        self.log
    }

    fn play_steps(&mut self) -> Result<Infallible, Over> {
        self.stage.arrive()?;
        self.await_turn()?;
        // The first thread to get here makes it time zero.
        self.stage.clock.now();
        loop {
            self.stage.go_on()?;
            match self.list().steps.next() {
                Some(&step) => self.take(step)?,
                None => self.leave(Ok(())).and_then(|next| self.follow(next))?,
            }
        }
    }

    fn take(&mut self, step: Step) -> Result<(), Over> {
        let (stage, thread) = (self.stage, self.thread);
        match step {
            Step::Work(ns) => stage.spin(ns)?,
            Step::Load(ns, class) => {
                self.begin_span(SpanKind::Load(class), Some(self.linked.loading()));
                stage.spin(ns)?;
                self.end_span(SpanKind::Load(class));
            }
            Step::Sleep(ns) => self.sleep(ns, SpanKind::Sleep)?,
            Step::SleepOn(ns, cause) => self.sleep(ns, SpanKind::SleepOn(cause))?,
            Step::Use(class, _) | Step::Try(class, _) if stage.state(&class).is_initialized() => {}
            Step::Use(class, site) | Step::Try(class, site) => {
                self.list().catches = matches!(step, Step::Try(..));
                self.log.first_sites.entry(class).or_insert(site);
                self.follow(self.linked.request(stage, class))?;
            }
            Step::Throw => self.leave(Err(())).and_then(|next| self.follow(next))?,
            Step::Start(other) => stage.change(|world| {
                if world.start(other, Some(thread)) {
                    self.note(Event::Start(other));
                }
            })?,
            Step::Join(other) => {
                self.wait(|world| world.is_alive(other).then_some(Blocker::Thread(other)))?
            }
            Step::Signal(event) => stage.change(|world| world.signal(event, thread))?,
            Step::Await(event) => {
                self.wait(|world| (!world.is_signalled(event)).then_some(Blocker::Event(event)))?
            }
            Step::Lock(lock) => {
                self.wait(|world| (!world.try_lock(lock, thread)).then_some(Blocker::Lock(lock)))?;
                self.list().locks.push(lock);
            }
            Step::Unlock(lock) => {
                let locks = &mut self.list().locks;
                let entered = locks.iter().rposition(|&held| held == lock);
                locks.remove(entered.expect("validation pairs each unlock with a lock"));
                stage.change(|world| world.unlock(lock))?;
            }
            Step::Mark(mark) => self.note(Event::Mark(mark)),
            Step::Exit => stage.change(|_| {
                self.note(Event::Exit);
                stage.stop();
            })?,
        }
        Ok(())
    }

    /// Does what the linker says, until there is a list of steps to go on with.
    fn follow(&mut self, mut next: Next) -> Result<(), Over> {
        loop {
            self.stage.wake_for_classes()?;
            next = match next {
                Next::RunInitializer(class) => {
                    self.lists.push(List::new(Some(class), self.stage.scenario.initializer(class)));
                    return Ok(());
                }
                Next::Wait(class) => {
                    self.wait_for_class(class)?;
                    self.linked.retry(self.stage)
                }
                Next::Return(Err(_)) if !self.list().catches => self.leave(Err(()))?,
                Next::Return(_) => return Ok(()),
            };
        }
    }

    /// Leaves the innermost list of steps, at its end or by a failure.
    fn leave(&mut self, result: Result<(), ()>) -> Result<Next, Over> {
        let List { of, locks, .. } = self.lists.pop().expect("a thread that moves is in a list");
        locks.into_iter().rev().try_for_each(|lock| self.stage.change(|world| world.unlock(lock)))?;
        if let Some(class) = of {
            return Ok(self.linked.finish(self.stage, &class, result));
        }
        self.stage.change(|world| {
            self.note(Event::End(if result.is_ok() { Ending::Completed } else { Ending::Failed }));
            world.end(self.thread);
        })?;
        Err(Over)
    }

    fn wait_for_class(&mut self, class: ClassId) -> Result<(), Over> {
        let (stage, linked, waker) = (self.stage, self.linked.clone(), self.stage.waker_for(class));
        self.wait(|world| {
            _ = linked.poll_wait(stage, &mut Context::from_waker(&waker));
            // Threads are attached in order of rank.
            world.claim(class, linked.current_wait()?.holder.number as u32);
            Some(Blocker::Class(class))
        })
    }

    /// Waits for as long as `attempt` says what stands in its way.
    fn wait(&mut self, mut attempt: impl FnMut(&mut World<'s>) -> Option<Blocker>) -> Result<(), Over> {
        let mut waited = None;
        while let Some(on) = self.stage.change(|world| {
            let on = attempt(world)?;
            if waited.is_none() {
                self.begin_span(SpanKind::Wait(on, None), Some(self.linked.blocked()));
            }
            world.block(self.thread, on);
            Some(on)
        })? {
            waited = Some(SpanKind::Wait(on, self.await_turn()?));
        }
        waited.into_iter().for_each(|kind| self.end_span(kind));
        Ok(())
    }

    /// Returns who started or woke the thread.
    fn await_turn(&self) -> Result<Option<ThreadId>, Over> {
        loop {
            let status = self.stage.world()?.status(self.thread);
            match status {
                Status::Live(by) if self.stage.has_begun() => return Ok(by),
                _ => self.parker.park(),
            }
        }
    }

    fn sleep(&mut self, ns: u64, kind: SpanKind) -> Result<(), Over> {
        self.begin_span(kind, None);
        let deadline = Instant::now() + Duration::from_nanos(ns);
        while Instant::now() < deadline {
            self.stage.go_on()?;
            self.parker.park_deadline(deadline);
        }
        self.stage.go_on().map(|()| self.end_span(kind))
    }

    fn begin_span(&mut self, kind: SpanKind, span: Option<Span<ClassId, ()>>) {
        let now = span.as_ref().map_or_else(|| self.stage.clock.now(), |span| span.start_ns().expect(TIMED));
        self.log.events.push((now, Event::BeginSpan(kind)));
        self.span = span;
    }

    fn end_span(&mut self, kind: SpanKind) {
        let now = self.span.take().map_or_else(|| self.stage.clock.now(), |span| span.end().expect(TIMED));
        self.log.events.push((now, Event::EndSpan(kind)));
    }

    fn note(&mut self, event: Event) {
        self.log.events.push((self.stage.clock.now(), event));
    }

    fn list(&mut self) -> &mut List<'s> {
        self.lists.last_mut().expect("a thread that moves is in a list")
    }
}
