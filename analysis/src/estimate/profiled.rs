//! What profiles say of a startup: which classes it loaded, and perhaps which methods it ran.

use clinit_bytecode::{ClassIndex, MethodIndex, Program, Role, Usage};
use clinit_flow::{Effect, Frame, Startup};
use foldhash::{HashMap, HashSet};

pub(super) struct Profiled<'p> {
    program: &'p Program,
    pub usage: &'p Usage,
    /// The classes that are listed, and then those that only have a startup method.
    classes: Vec<ClassIndex>,
    is_listed: HashSet<ClassIndex>,
    /// The places of the jars and modules that have a listed class.
    covered: HashSet<&'p str>,
    /// Whether what it leaves out did not run.
    is_whole: bool,
}

impl<'p> Profiled<'p> {
    pub fn new(program: &'p Program, usage: &'p Usage) -> Self {
        let mut classes = usage.startup_classes().to_vec();
        let mut is_listed: HashSet<_> = classes.iter().copied().collect();
        let has_startup_method =
            |&class: &_| program.methods(class).any(|method| usage.flags(method).is_startup());
        let by_method = program.input_classes().filter(|_| usage.has_methods()).filter(has_startup_method);
        classes.extend(by_method.filter(|&class| is_listed.insert(class)));
        let covered = classes.iter().map(|&class| &*program.source(class).place).collect();
        Self { program, usage, classes, is_listed, covered, is_whole: true }
    }

    /// Every build merges its libraries' rules into the app's profile, whether or not the app was ever profiled.
    /// Returns whether it seems to be only that: it has methods, and none of these entries.
    pub fn trust_only_if_it_lists(&mut self, entries: &[ClassIndex]) -> bool {
        let lacks = |class| self.lists(class) == Some(false);
        self.is_whole =
            !self.usage.has_methods() || entries.is_empty() || !entries.iter().copied().all(lacks);
        !self.is_whole
    }

    pub fn is_empty(&self) -> bool {
        self.classes.is_empty()
    }

    /// Whether startup loaded the class, or `None` if the profiles would not say. An app's says nothing of the platform,
    /// and a JVM's nothing of the jars that the program's own class loaders read.
    pub fn lists(&self, class: ClassIndex) -> Option<bool> {
        let source = self.program.source(class);
        let is_covered = match self.usage.has_methods() {
            true => source.role == Role::Input,
            false => source.role == Role::Platform || self.covered.contains(&*source.place),
        };
        (is_covered && self.is_whole && !self.is_empty()).then(|| self.is_listed.contains(&class))
    }

    pub fn may_run(&self, method: MethodIndex) -> bool {
        match self.is_whole
            && self.usage.has_methods()
            && self.program.source(method.class).role == Role::Input
        {
            true => self.usage.flags(method).ran(),
            false => self.lists(method.class) != Some(false),
        }
    }

    /// What the main thread uses, each with a place in a startup method that does so.
    ///
    /// A JVM's list is in the order of loading. An app's profile has no order, so the classes that an initializer
    /// uses come last, and are found to be triggered by it.
    pub fn uses(&self, startup: &mut Startup<'p>) -> Vec<(ClassIndex, Option<Frame>)> {
        let (program, has_methods) = (self.program, self.usage.has_methods());
        let mut users = HashMap::default();
        for method in self.classes.iter().flat_map(|&class| program.methods(class)) {
            let is_initializer = program.initializer(method.class) == Some(method);
            if is_initializer || (has_methods && !self.usage.flags(method).is_startup()) {
                continue;
            }
            let body = program.body(method);
            for (op, &offset) in body.ops.iter().zip(&body.offsets) {
                let used = startup.initialized_by(op).filter(|&used| used != method.class);
                used.map(|used| users.entry(used).or_insert(Frame { method, offset }));
            }
        }
        // An interface is listed when a class that implements it is loaded, which does not initialize it.
        let is_initialized = |&&class: &&ClassIndex| {
            let ran = program.initializer(class).is_some_and(|method| self.usage.flags(method).ran());
            !program.class(class).access().is_interface() || ran || users.contains_key(&class)
        };
        let site = |class| users.get(&class).copied().filter(|_| has_methods);
        let mut uses: Vec<_> =
            self.classes.iter().filter(is_initialized).map(|&class| (class, site(class))).collect();
        let mut triggered = HashSet::default();
        for &(class, _) in &uses {
            let events =
                startup.initializer(class).into_iter().flat_map(|trace| startup.trace(trace).events.iter());
            triggered.extend(events.map(|event| event.effect));
        }
        uses.sort_by_key(|&(class, _)| has_methods && triggered.contains(&Effect::Use(class)));
        uses
    }
}
