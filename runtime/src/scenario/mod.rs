//! A validated scenario: classes, threads and their steps.

#[allow(missing_docs, reason = "it is hidden, with `observed`")]
mod android;
mod builder;
mod editor;
mod info;
#[doc(hidden)]
pub mod observed;
mod ranges;
mod step;
mod validate;

use std::{ops::Range, sync::Arc};

use clinit_classlinker::{ClassGraph, ClassId, NameId, NameTable};

pub use builder::{Declaration, ScenarioBuilder};
pub use editor::Editor;
pub use info::{Info, Origin, Recording};
pub(crate) use ranges::{TimeRange, middle};
pub use step::{EventId, LockId, MarkId, SiteId, SleepCause, Step, ThreadId};
pub(crate) use validate::{Owner, Part};

use crate::{Blocker, Mistake};

/// Stands before each caller where a site is written out.
pub(crate) const FROM: &str = " from ";

/// Classes and threads with the steps that they run. Methods that take an id expect one from this scenario or
/// its builder.
#[derive(Clone, Debug)]
pub struct Scenario {
    info: Info,
    /// Shared between variants of a scenario, which differ only in their steps.
    graph: Arc<ClassGraph>,
    labels: Arc<Labels>,
    pub(crate) program: Program,
}

/// Every name that is not a class's or a thread's.
#[derive(Clone, Debug, Default)]
struct Labels {
    events: NameTable,
    locks: NameTable,
    marks: NameTable,
    sites: NameTable,
    /// The frames of each site that has several. Each is a site too.
    stacks: foldhash::HashMap<SiteId, Box<[SiteId]>>,
    sources: NameTable,
    by_class: Vec<ClassLabels>,
}

#[derive(Clone, Copy, Debug, Default)]
struct ClassLabels {
    source: Option<NameId>,
    generated: bool,
}

/// What the engines execute.
#[derive(Clone, Debug, Default)]
pub(crate) struct Program {
    /// Every list of steps, end to end.
    pub steps: Vec<Step>,
    pub ranges: ranges::Ranges,
    /// By class.
    pub initializers: Vec<Range<u32>>,
    /// By thread.
    pub threads: Vec<ThreadPlan>,
    pub declared_threads: Vec<ThreadId>,
    thread_names: NameTable,
    /// Classes that no thread initializes, and whether they count as initialized or as failed.
    pub settled_at_zero: Vec<(ClassId, bool)>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ThreadPlan {
    pub run: Range<u32>,
    pub daemon: bool,
    /// Its position in declared order, once it is declared.
    pub rank: Option<u32>,
    pub started_by_a_step: bool,
}

impl Program {
    fn list(&self, range: &Range<u32>) -> &[Step] {
        &self.steps[range.start as usize..range.end as usize]
    }
}

impl Scenario {
    /// The most threads that one can have.
    pub const MOST_THREADS: usize = builder::MOST_THREADS;

    /// Its top-level keys.
    pub fn info(&self) -> &Info {
        &self.info
    }

    /// Its classes and interfaces.
    #[inline]
    pub fn graph(&self) -> &ClassGraph {
        &self.graph
    }

    /// The steps of a class's initializer.
    pub fn initializer(&self, class: ClassId) -> &[Step] {
        self.program.list(&self.program.initializers[class.index()])
    }

    /// Every step, of all initializers and threads, in no particular order.
    pub fn all_steps(&self) -> &[Step] {
        &self.program.steps
    }

    /// Whether the time of any step is a range.
    pub fn has_ranges(&self) -> bool {
        self.program.steps.iter().any(|step| self.range_of(step).is_some())
    }

    /// That of a step that is borrowed from this scenario.
    pub(crate) fn range_of(&self, step: &Step) -> Option<TimeRange> {
        self.program.ranges.of(self.program.steps.element_offset(step)?, *step)
    }

    /// The jar or module that a class came from.
    pub fn source(&self, class: ClassId) -> Option<&str> {
        self.labels.by_class[class.index()].source.map(|source| self.labels.sources.name(source))
    }

    /// Whether a class is a lambda, proxy or other class with no stable name.
    pub fn is_generated(&self, class: ClassId) -> bool {
        self.labels.by_class[class.index()].generated
    }

    /// The threads in declared order. There is at least one, and the first is the main thread.
    pub fn threads(&self) -> &[ThreadId] {
        &self.program.declared_threads
    }

    /// The steps that a thread runs.
    pub fn thread_steps(&self, thread: ThreadId) -> &[Step] {
        self.program.list(&self.program.threads[thread.index()].run)
    }

    /// Whether the run can end without this thread.
    pub fn is_daemon(&self, thread: ThreadId) -> bool {
        self.program.threads[thread.index()].daemon
    }

    /// A class's binary name.
    pub fn class_name(&self, class: ClassId) -> &str {
        self.graph.name(class)
    }

    /// A thread's name.
    pub fn thread_name(&self, thread: ThreadId) -> &str {
        self.program.thread_names.name(thread.0)
    }

    /// An event's name.
    pub fn event_name(&self, event: EventId) -> &str {
        self.labels.events.name(event.0)
    }

    /// A lock's name.
    pub fn lock_name(&self, lock: LockId) -> &str {
        self.labels.locks.name(lock.0)
    }

    /// A mark's name.
    pub fn mark_name(&self, mark: MarkId) -> &str {
        self.labels.marks.name(mark.0)
    }

    /// A call site on one line, with each caller after ` from `.
    pub fn site_name(&self, site: SiteId) -> &str {
        self.labels.sites.name(site.0)
    }

    /// A call site's frames, innermost first. There is at least one.
    pub fn site_frames(&self, site: SiteId) -> impl Iterator<Item = &str> {
        let several = self.labels.stacks.get(&site);
        let frames = several.into_iter().flatten().copied().chain(several.is_none().then_some(site));
        frames.map(|frame| self.site_name(frame))
    }

    /// The same scenario with other observations.
    #[doc(hidden)]
    pub fn with_observed(mut self, observed: observed::Observed) -> Result<Self, Mistake> {
        observed.check()?;
        self.info.observed = Arc::new(observed);
        Ok(self)
    }

    /// The name of the class, lock, thread or event that a thread waits for.
    pub fn blocker_name(&self, blocker: Blocker) -> &str {
        match blocker {
            Blocker::Class(class) => self.class_name(class),
            Blocker::Lock(lock) => self.lock_name(lock),
            Blocker::Thread(thread) => self.thread_name(thread),
            Blocker::Event(event) => self.event_name(event),
            Blocker::Turn => "its turn",
        }
    }

    pub(crate) fn find_mark(&self, name: &str) -> Result<MarkId, Mistake> {
        self.labels.find_mark(name)
    }

    /// How many events, locks and marks there are.
    pub(crate) fn counts(&self) -> [usize; 3] {
        [&self.labels.events, &self.labels.locks, &self.labels.marks].map(NameTable::len)
    }
}

impl Labels {
    fn find_mark(&self, name: &str) -> Result<MarkId, Mistake> {
        self.marks.find(name).map(MarkId).ok_or_else(|| {
            let known = self.marks.ids().map(|mark| self.marks.name(mark));
            let otherwise = match known.clone().take(10).collect::<Vec<_>>().join(", ") {
                none if none.is_empty() => "this scenario has no `mark` step".into(),
                some => format!("its marks include: {some}"),
            };
            Mistake::unknown("mark", name, known, otherwise)
        })
    }
}
