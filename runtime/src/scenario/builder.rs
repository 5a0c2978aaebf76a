//! Making a scenario in code.

use std::ops::Range;

use clinit_classlinker::{ClassId, GraphBuilder, GraphError};

use super::{
    ClassLabels, EventId, FROM, Info, Labels, LockId, MarkId, Program, Scenario, SiteId, Step, ThreadId,
    ThreadPlan, TimeRange,
};
use crate::{Mistake, mistake::quoted};

/// With this many, the arithmetic of shared cores still fits 128 bits.
pub(super) const MOST_THREADS: usize = 100_000;

/// What classes and interfaces have in common. Start from the default, which has nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Declaration<'a> {
    interfaces: &'a [ClassId],
    init: &'a [Step],
    source: Option<&'a str>,
    generated: bool,
}

impl<'a> Declaration<'a> {
    /// Its direct superinterfaces, in order.
    #[must_use]
    pub fn interfaces(self, interfaces: &'a [ClassId]) -> Self {
        Self { interfaces, ..self }
    }

    /// Its initializer.
    #[must_use]
    pub fn init(self, init: &'a [Step]) -> Self {
        Self { init, ..self }
    }

    /// Its jar or module.
    #[must_use]
    pub fn source(self, source: Option<&'a str>) -> Self {
        Self { source, ..self }
    }

    /// Whether it has no stable name.
    #[must_use]
    pub fn generated(self, generated: bool) -> Self {
        Self { generated, ..self }
    }
}

/// Collects classes and threads. Anything can be named, and so used in a step, before it is declared.
///
/// ```
/// use clinit_runtime::{Declaration, Info, ScenarioBuilder, Step};
///
/// let mut builder = ScenarioBuilder::default();
/// let (class, main) = (builder.class("app.Main"), builder.thread("main"));
/// builder.declare_class(class, None, Declaration::default().init(&[Step::Work(1_000)]))?;
/// builder.declare_thread(main, false, &[Step::Use(class, None)])?;
/// assert_eq!(builder.build(Info::default())?.initializer(class), [Step::Work(1_000)]);
/// # Ok::<(), clinit_runtime::Mistake>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct ScenarioBuilder {
    pub(super) graph: GraphBuilder,
    pub(super) labels: Labels,
    pub(super) program: Program,
}

impl ScenarioBuilder {
    /// The id for a class or interface, named as `a.b.C`, `a/b/C` or `La/b/C;`.
    pub fn class(&mut self, name: &str) -> ClassId {
        let class = self.graph.intern(name);
        if class.index() == self.program.initializers.len() {
            self.program.initializers.push(0..0);
            self.labels.by_class.push(ClassLabels::default());
        }
        class
    }

    /// The id for a thread.
    pub fn thread(&mut self, name: &str) -> ThreadId {
        self.program.thread(name)
    }

    /// The id for an event.
    pub fn event(&mut self, name: &str) -> EventId {
        EventId(self.labels.events.intern(name))
    }

    /// The id for a lock.
    pub fn lock(&mut self, name: &str) -> LockId {
        LockId(self.labels.locks.intern(name))
    }

    /// The id for a mark.
    pub fn mark(&mut self, name: &str) -> MarkId {
        MarkId(self.labels.marks.intern(name))
    }

    /// The id for a call site of one frame.
    pub fn site(&mut self, text: &str) -> SiteId {
        SiteId(self.labels.sites.intern(text))
    }

    /// The id for a call site and its callers, innermost first. There is none without a frame.
    pub fn stack(&mut self, frames: &[impl AsRef<str>]) -> Option<SiteId> {
        let texts: Vec<_> = frames.iter().map(AsRef::as_ref).collect();
        let site = (!texts.is_empty()).then(|| self.site(&texts.join(FROM)))?;
        if texts.len() > 1 && !self.labels.stacks.contains_key(&site) {
            let frames = texts.iter().map(|frame| self.site(frame)).collect();
            self.labels.stacks.insert(site, frames);
        }
        Some(site)
    }

    /// Declares a class.
    ///
    /// # Errors
    /// If the name is already declared, or the scenario has too many steps.
    pub fn declare_class(
        &mut self,
        class: ClassId,
        superclass: Option<ClassId>,
        declaration: Declaration<'_>,
    ) -> Result<(), Mistake> {
        self.graph.declare_class(class, superclass, declaration.interfaces).map_err(declared_twice)?;
        self.describe(class, declaration)
    }

    /// Declares an interface.
    ///
    /// # Errors
    /// If the name is already declared, or the scenario has too many steps.
    pub fn declare_interface(
        &mut self,
        interface: ClassId,
        default_methods: bool,
        declaration: Declaration<'_>,
    ) -> Result<(), Mistake> {
        self.graph
            .declare_interface(interface, declaration.interfaces, default_methods)
            .map_err(declared_twice)?;
        self.describe(interface, declaration)
    }

    /// Declares a thread. The first is the main thread, and earlier ones win ties.
    ///
    /// # Errors
    /// If the name is already declared, or the scenario has too many threads or steps.
    pub fn declare_thread(&mut self, thread: ThreadId, daemon: bool, run: &[Step]) -> Result<(), Mistake> {
        self.program.declare_thread(thread, daemon, run)
    }

    /// Checks everything and returns the scenario.
    ///
    /// # Errors
    /// If the hierarchy is not valid, a step names something undeclared, an `unlock` has no `lock`, the times
    /// add up to more than 100 years, or no thread would keep the run going at time zero.
    pub fn build(self, info: Info) -> Result<Scenario, Mistake> {
        self.validate(info).map_err(|fault| fault.mistake)
    }

    /// Gives a range to a step of the list that is declared next.
    pub(crate) fn set_range(&mut self, position: usize, range: TimeRange) {
        self.program.ranges.insert(self.program.steps.len() + position, range);
    }

    fn describe(&mut self, class: ClassId, declaration: Declaration<'_>) -> Result<(), Mistake> {
        self.program.initializers[class.index()] = self.program.append(declaration.init)?;
        let source = declaration.source.map(|source| self.labels.sources.intern(source));
        self.labels.by_class[class.index()] = ClassLabels { source, generated: declaration.generated };
        Ok(())
    }
}

impl Program {
    pub(super) fn thread(&mut self, name: &str) -> ThreadId {
        let thread = ThreadId(self.thread_names.intern(name));
        self.threads.resize_with(self.thread_names.len(), ThreadPlan::default);
        thread
    }

    pub(super) fn declare_thread(
        &mut self,
        thread: ThreadId,
        daemon: bool,
        run: &[Step],
    ) -> Result<(), Mistake> {
        if self.threads[thread.index()].rank.is_some() {
            let name = quoted(self.thread_names.name(thread.0));
            return Err(Mistake::new(format!("the thread {name} is declared twice"))
                .with_help("give each thread its own name, for example by adding `#2`"));
        }
        let rank = self.declared_threads.len();
        if rank == MOST_THREADS {
            return Err(Mistake::new(format!(
                "there are more than {MOST_THREADS} threads, which is the limit"
            )));
        }
        self.threads[thread.index()] =
            ThreadPlan { run: self.append(run)?, daemon, rank: Some(rank as u32), started_by_a_step: false };
        self.declared_threads.push(thread);
        Ok(())
    }

    /// Empties a list that another has replaced.
    pub(super) fn retire(&mut self, old: Range<u32>, new: &Range<u32>) {
        let [old, new] = [&old, new].map(|list| list.start as usize..list.end as usize);
        self.ranges.follow(&self.steps, old.clone(), new);
        self.steps[old].fill(Step::Work(0));
    }

    pub(super) fn append(&mut self, steps: &[Step]) -> Result<Range<u32>, Mistake> {
        let start = self.steps.len();
        let end =
            u32::try_from(start + steps.len()).map_err(|_| Mistake::new("there are more than 2³² steps"))?;
        self.steps.extend_from_slice(steps);
        Ok(start as u32..end)
    }
}

fn declared_twice(error: GraphError) -> Mistake {
    Mistake::new(error.to_string())
        .with_help("remove one, or add `@2` to the name of a second loader's class")
}
