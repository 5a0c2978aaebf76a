//! Works out what each event meant, from those around it.

use clinit_agent::events::{Cause, ClassKey, Event, JavaThreadId, Kind, Note, ThreadKey};
use clinit_runtime::SleepCause;
use foldhash::HashMap;

use super::TimedNote;
use super::timeline::{Ask, Claim, ClassHistory, HandOver, Moment, ThreadHistory, Timeline, What};
use crate::Error;

/// Something begun, with the position of its moment.
#[derive(Clone, Copy)]
enum Open {
    /// A request whose initializer has not begun.
    Request(usize),
    Body(usize),
    /// A request whose initializer has ended.
    Returning,
    Load(usize),
    /// With the moment of the request that it is the first part of.
    Link(Option<usize>),
    Wait(usize),
}

impl<'a> Timeline<'a> {
    pub fn of(
        events: &'a [Event<'a>],
        notes: &[TimedNote<'_>],
        killed_at_ns: u64,
        marked_print_ns: Option<u64>,
    ) -> Result<Self, Error> {
        let mut reader = Reader { marked_print_ns, ..Reader::default() };
        for (index, event) in events.iter().enumerate() {
            reader.read(event).ok_or(Error::Inconsistent(index))?;
        }
        let Reader { mut timeline, starts, by_key, .. } = reader;
        for &(at_ns, ref note) in notes {
            match *note {
                Note::Booted => timeline.boot_ns = Some(at_ns),
                Note::Collected { length_ns } => {
                    timeline.collections.push([at_ns.saturating_sub(length_ns), at_ns])
                }
                Note::Busy { thread, length_ns, is_running } if timeline.exited => {
                    if let Some(&thread) = by_key.get(&thread) {
                        timeline.threads[thread].last_busy_ns = length_ns;
                        timeline.threads[thread].runs_at_exit = is_running;
                    }
                }
                _ => {}
            }
        }
        for (id, at_ns) in starts {
            if let Some(&thread) = timeline.by_java_id.get(&id) {
                timeline.threads[thread].started_ns.get_or_insert(at_ns);
            }
        }
        if !timeline.exited {
            timeline.end_ns = killed_at_ns.max(timeline.end_ns + 1);
        }
        Ok(timeline)
    }
}

#[derive(Default)]
struct Reader<'a> {
    timeline: Timeline<'a>,
    by_key: HashMap<ThreadKey, usize>,
    /// For each thread, innermost last.
    open: Vec<Vec<Open>>,
    starts: Vec<(JavaThreadId, u64)>,
    /// The thread and the moment of each wake that has ended no wait yet, by its time.
    wakes: HashMap<u64, (usize, usize)>,
    marked_print_ns: Option<u64>,
}

impl<'a> Reader<'a> {
    /// Returns `None` for an event that cannot be.
    fn read(&mut self, event: &'a Event<'a>) -> Option<()> {
        let at_ns = Some(event.at_ns).filter(|at| (self.timeline.end_ns..u64::MAX / 2).contains(at))?;
        self.timeline.end_ns = at_ns;
        if event.kind == Kind::Exit {
            self.revive(event.thread);
        }
        let thread = self.thread(event.thread);
        if event.queued_ns > 0 {
            // It lies somewhere since the event before. The end is where a thread that has slept waits.
            let length_ns = event.queued_ns.min(at_ns);
            self.timeline.threads[thread].core_waits.push([at_ns - length_ns, length_ns]);
        }
        let what = match event.kind {
            Kind::Class(ref shape) => {
                shape
                    .superclass
                    .iter()
                    .chain(&shape.interfaces)
                    .try_for_each(|&key| self.class(key).map(drop))?;
                self.timeline.classes.push(ClassHistory {
                    shape,
                    location: None,
                    claim: None,
                    asked_as_super: false,
                });
                What::Tick
            }
            Kind::Source { class, location } => {
                self.timeline.classes.get_mut(class as usize)?.location = Some(location);
                What::Tick
            }
            Kind::Thread { key, id, name, daemon } => {
                let described = self.thread(key);
                let history = &mut self.timeline.threads[described];
                (history.name, history.daemon) = (Some(name), daemon);
                history.is_announced |= described == thread;
                self.timeline.by_java_id.insert(id, described);
                What::Tick
            }
            Kind::Start { id } => {
                self.starts.push((id, at_ns));
                What::Start(id)
            }
            Kind::ThreadEnd => {
                self.timeline.threads[thread].end_ns = Some(at_ns);
                What::End
            }
            Kind::Exit => {
                self.timeline.exited = true;
                What::Exit
            }
            Kind::Recursion { class, site } => What::Recursion(self.class(class)?, site),
            Kind::Wake if self.can_take_a_step(thread) => {
                let moments = &mut self.timeline.threads[thread].moments;
                self.wakes.insert(at_ns, (thread, moments.len()));
                moments.push(Moment::new(at_ns, event.slept_ns, What::Tick));
                return Some(());
            }
            Kind::Woken { wake_ns, waited_ns } if self.can_take_a_step(thread) => {
                self.hand_over(thread, event, wake_ns, waited_ns);
                return Some(());
            }
            Kind::Slept { cause, length_ns } if event.slept_ns > 0 => {
                self.push_wait(thread, event, length_ns, What::Tick, Some(sleep_cause(cause)));
                return Some(());
            }
            Kind::Print { .. } if self.marked_print_ns == Some(at_ns) && self.can_take_a_step(thread) => {
                self.timeline.has_mark = true;
                What::Mark
            }
            _ => self.read_nested(thread, event)?,
        };
        if event.slept_ns > 0 || !matches!(what, What::Tick) {
            self.timeline.threads[thread].moments.push(Moment::new(at_ns, event.slept_ns, what));
        }
        Some(())
    }

    /// Whether the thread is in an initializer or in its own code. Between the two, a scenario has no steps.
    fn can_take_a_step(&self, thread: usize) -> bool {
        let mut outwards = self.open[thread].iter().rev();
        loop {
            match outwards.next() {
                None | Some(Open::Body(_)) => return true,
                Some(Open::Request(_) | Open::Returning) => return false,
                // The code that asked pays for linking.
                Some(Open::Link(Some(_))) => _ = outwards.next(),
                Some(_) => {}
            }
        }
    }

    /// Only now is it known that the thread waited, and that the wake was awaited.
    fn hand_over(&mut self, waiter: usize, event: &Event<'_>, wake_ns: u64, waited_ns: u64) {
        let Timeline { threads, hand_overs, .. } = &mut self.timeline;
        let Some((waker, moment)) = self.wakes.remove(&wake_ns).filter(|&(waker, _)| waker != waiter) else {
            return threads[waiter].moments.push(Moment::new(event.at_ns, event.slept_ns, What::Tick));
        };
        let number = hand_overs.len();
        threads[waker].moments[moment].what = What::Signal(number);
        hand_overs.push(HandOver { waker, waiter, at_ns: wake_ns });
        self.push_wait(waiter, event, waited_ns, What::Await(number), None);
    }

    /// Adds the two ends of a wait whose only event is its end.
    fn push_wait(
        &mut self,
        thread: usize,
        event: &Event<'_>,
        length_ns: u64,
        begin: What<'a>,
        cause: Option<SleepCause>,
    ) {
        let moments = &mut self.timeline.threads[thread].moments;
        let begin_ns = event.at_ns.saturating_sub(length_ns).max(moments.last().map_or(0, |last| last.at_ns));
        let slept_ns = event.slept_ns.min(length_ns);
        moments.push(Moment::new(begin_ns, event.slept_ns - slept_ns, begin));
        moments.push(Moment { cause, ..Moment::new(event.at_ns, slept_ns, What::Tick) });
    }

    /// Reads the events that come in pairs.
    fn read_nested(&mut self, thread: usize, event: &Event<'a>) -> Option<What<'a>> {
        let history = &self.timeline.threads[thread];
        let (here, innermost) = (history.moments.len(), self.open[thread].last().copied());
        let request = if let Some(Open::Request(moment)) = innermost { Some(moment) } else { None };
        let (open, what) = match event.kind {
            Kind::Request { class, site } => {
                let class = self.class(class)?;
                let as_super = request.is_some_and(|request| self.claim_for_super(thread, request, class));
                let ask = Ask { class, site, as_super, claims: false, until_ns: None };
                (Open::Request(here), What::Ask(ask))
            }
            Kind::Body => {
                let class = self.claim(thread, request?)?;
                self.timeline.classes[class].claim.as_mut()?.body_ns = Some(event.at_ns);
                self.open[thread].pop();
                (Open::Body(class), What::Body)
            }
            Kind::Link { class } => {
                let class = self.class(class)?;
                let is_for_it = |&request: &usize| matches!(history.moments[request].what, What::Ask(ask) if ask.class == class && !ask.claims);
                (Open::Link(request.filter(is_for_it)), What::Load(Some(class)))
            }
            Kind::Load | Kind::Parse(_) => (Open::Load(here), What::Load(None)),
            Kind::Join { id, timed } => (Open::Wait(here), What::Join { id, timed, until_ns: None }),
            Kind::Contend { owner } => (Open::Wait(here), What::Stall { owner }),
            Kind::RequestEnd { .. }
            | Kind::BodyEnd { .. }
            | Kind::LinkEnd { .. }
            | Kind::LoadEnd { .. }
            | Kind::Resume => {
                return self.close(thread, event);
            }
            _ => return Some(What::Tick),
        };
        self.open[thread].push(open);
        Some(what)
    }

    fn close(&mut self, thread: usize, event: &Event<'a>) -> Option<What<'a>> {
        let Timeline { threads, classes, .. } = &mut self.timeline;
        let (open, moments) = (&mut self.open[thread], &mut threads[thread].moments);
        let (now, class_count) = (Some(event.at_ns), classes.len());
        let mut end = |class: usize, failed| {
            classes[class].claim.as_mut().map(|claim| (claim.end_ns, claim.failed) = (now, failed))
        };
        Some(match (open.pop()?, &event.kind) {
            (Open::Body(class), &Kind::BodyEnd { failed }) => {
                end(class, failed)?;
                open.push(Open::Returning);
                What::BodyEnd { failed }
            }
            (Open::Returning, Kind::RequestEnd { .. }) => What::Tick,
            (Open::Request(moment), &Kind::RequestEnd { failed }) => {
                if let What::Ask(ask) = &mut moments[moment].what {
                    ask.until_ns = now;
                    if ask.claims {
                        end(ask.class, failed)?;
                    }
                }
                What::Tick
            }
            (Open::Link(None), Kind::LinkEnd { .. }) => What::LoadEnd,
            // A class is claimed after it is linked, and not at all if that fails.
            (Open::Link(Some(request)), &Kind::LinkEnd { failed }) => {
                let ask = std::mem::replace(&mut moments[request].what, What::Tick);
                moments.push(Moment::new(event.at_ns, event.slept_ns, What::LoadEnd));
                *open.last_mut()? = if failed { Open::Returning } else { Open::Request(moments.len()) };
                if failed { What::Tick } else { matches!(ask, What::Ask(_)).then_some(ask)? }
            }
            (Open::Load(moment), &Kind::LoadEnd { class }) => {
                let class = class.map(|class| class as usize);
                moments[moment].what =
                    class.is_none_or(|class| class < class_count).then_some(What::Load(class))?;
                What::LoadEnd
            }
            (Open::Wait(moment), Kind::Resume) => {
                match &mut moments[moment].what {
                    What::Join { until_ns, .. } => *until_ns = now,
                    stall => *stall = What::Tick,
                }
                What::Tick
            }
            _ => return None,
        })
    }

    /// Only a class that has been claimed asks for its supers. One that cannot be initialized asks for
    /// the class of the error that it is about to throw, which is never an interface.
    fn claim_for_super(&mut self, thread: usize, request: usize, asked: usize) -> bool {
        let What::Ask(ask) = self.timeline.threads[thread].moments[request].what else { return false };
        let classes = &self.timeline.classes;
        let is_super =
            classes[asked].shape.interface || classes[ask.class].shape.superclass == Some(asked as ClassKey);
        let as_super = is_super && self.claim(thread, request).is_some();
        self.timeline.classes[asked].asked_as_super |= as_super;
        as_super
    }

    /// Marks a request as the one that claimed its class, unless another did.
    fn claim(&mut self, thread: usize, request: usize) -> Option<usize> {
        let Moment { at_ns, what: What::Ask(ask), .. } = &mut self.timeline.threads[thread].moments[request]
        else {
            return None;
        };
        let claim = &mut self.timeline.classes[ask.class].claim;
        if claim.is_none() {
            *claim = Some(Claim { thread, at_ns: *at_ns, body_ns: None, end_ns: None, failed: false });
            ask.claims = true;
        }
        ask.claims.then_some(ask.class)
    }

    /// JVMTI reports the end of the thread that exits just before the exit, though it never returns.
    fn revive(&mut self, key: ThreadKey) {
        let Some(&thread) = self.by_key.get(&key) else { return };
        let history = &mut self.timeline.threads[thread];
        if let (Some(_), Some(last)) = (history.end_ns.take(), history.moments.last_mut()) {
            last.what = What::Tick;
        }
    }

    fn class(&self, key: ClassKey) -> Option<usize> {
        Some(key as usize).filter(|&class| class < self.timeline.classes.len())
    }

    fn thread(&mut self, key: ThreadKey) -> usize {
        let threads = &mut self.timeline.threads;
        let known = self.by_key.get(&key).copied();
        if let Some(thread) = known.filter(|&thread| threads[thread].end_ns.is_none()) {
            return thread;
        }
        let new = threads.len();
        // Any other number that comes back has been recycled by the system.
        let inherited_ns = known.filter(|&earlier| earlier == 0).and_then(|main| {
            threads[main].successor = Some(new);
            threads[main].end_ns
        });
        threads.push(ThreadHistory { daemon: new > 0, started_ns: inherited_ns, ..ThreadHistory::default() });
        self.open.push(Vec::new());
        self.by_key.insert(key, new);
        new
    }
}

fn sleep_cause(cause: Cause) -> SleepCause {
    match cause {
        Cause::Timer => SleepCause::Timer,
        Cause::Timeout => SleepCause::Timeout,
        Cause::Io => SleepCause::Io,
        Cause::Network => SleepCause::Network,
        Cause::Monitor => SleepCause::Monitor,
    }
}
