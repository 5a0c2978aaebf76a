//! What the events meant: who claimed each class, who waited, and which thread is which.

use clinit_agent::events::{Class, ClassKey, Event, JavaThreadId, Kind, ThreadKey};
use foldhash::HashMap;

use crate::Error;

/// A recording by thread and by class. Both are referred to by their position here.
#[derive(Default)]
pub struct Timeline<'a> {
    pub classes: Vec<ClassHistory<'a>>,
    /// The main thread first.
    pub threads: Vec<ThreadHistory<'a>>,
    pub by_java_id: HashMap<JavaThreadId, usize>,
    pub end_ns: u64,
    /// Whether one of the threads ends the run.
    pub exited: bool,
}

pub struct ClassHistory<'a> {
    pub shape: &'a Class<'a>,
    pub location: Option<&'a str>,
    pub claim: Option<Claim>,
    pub asked_as_super: bool,
}

impl ClassHistory<'_> {
    pub fn is_root(&self) -> bool {
        self.shape.name == "java/lang/Object"
    }
}

#[derive(Clone, Copy)]
pub struct Claim {
    pub thread: usize,
    /// When it was requested or, if that took linking, linked.
    pub at_ns: u64,
    pub body_ns: Option<u64>,
    pub end_ns: Option<u64>,
    pub failed: bool,
}

#[derive(Default)]
pub struct ThreadHistory<'a> {
    pub name: Option<&'a str>,
    pub daemon: bool,
    /// When another thread started it.
    pub started_ns: Option<u64>,
    pub end_ns: Option<u64>,
    /// The thread that took over its native thread, as `DestroyJavaVM` does from `main`.
    pub successor: Option<usize>,
    pub moments: Vec<Moment<'a>>,
    open: Vec<Open>,
}

pub struct Moment<'a> {
    pub at_ns: u64,
    /// Since the moment before.
    pub slept_ns: u64,
    pub what: What<'a>,
}

#[derive(Clone, Copy)]
pub enum What<'a> {
    /// Only the passing of time.
    Tick,
    /// Loading or linking begins.
    Load(Option<usize>),
    LoadEnd,
    Ask(Ask<'a>),
    Recursion(usize, Option<&'a str>),
    Body,
    BodyEnd {
        failed: bool,
    },
    Start(JavaThreadId),
    Join {
        id: JavaThreadId,
        timed: bool,
        until_ns: Option<u64>,
    },
    /// A wait for a monitor that never ended.
    Stall {
        owner: JavaThreadId,
    },
    End,
    Exit,
}

/// A request, at the point where its class is linked.
#[derive(Clone, Copy)]
pub struct Ask<'a> {
    pub class: usize,
    pub site: Option<&'a str>,
    pub as_super: bool,
    pub claims: bool,
    pub until_ns: Option<u64>,
}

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
    pub fn of(events: &'a [Event<'a>], killed_at_ns: u64) -> Result<Self, Error> {
        let mut reader = Reader::default();
        for (index, event) in events.iter().enumerate() {
            reader.read(event).ok_or(Error::Inconsistent(index))?;
        }
        let Reader { mut timeline, starts, .. } = reader;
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
    starts: Vec<(JavaThreadId, u64)>,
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
            _ => self.read_nested(thread, event)?,
        };
        if event.slept_ns > 0 || !matches!(what, What::Tick) {
            self.timeline.threads[thread].moments.push(Moment { at_ns, slept_ns: event.slept_ns, what });
        }
        Some(())
    }

    /// Reads the events that come in pairs.
    fn read_nested(&mut self, thread: usize, event: &Event<'a>) -> Option<What<'a>> {
        let history = &self.timeline.threads[thread];
        let (here, innermost) = (history.moments.len(), history.open.last().copied());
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
                self.timeline.threads[thread].open.pop();
                (Open::Body(class), What::Body)
            }
            Kind::Link { class } => {
                let class = self.class(class)?;
                let is_for_it = |&request: &usize| matches!(history.moments[request].what, What::Ask(ask) if ask.class == class && !ask.claims);
                (Open::Link(request.filter(is_for_it)), What::Load(Some(class)))
            }
            Kind::Load => (Open::Load(here), What::Load(None)),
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
        self.timeline.threads[thread].open.push(open);
        Some(what)
    }

    fn close(&mut self, thread: usize, event: &Event<'a>) -> Option<What<'a>> {
        let Timeline { threads, classes, .. } = &mut self.timeline;
        let ThreadHistory { open, moments, .. } = &mut threads[thread];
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
                moments.push(Moment { at_ns: event.at_ns, slept_ns: event.slept_ns, what: What::LoadEnd });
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
        self.by_key.insert(key, new);
        new
    }
}
