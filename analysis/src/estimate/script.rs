//! Turns traces into a scenario's steps.

use std::rc::Rc;

use clinit_bytecode::{ClassIndex, Program, Supertypes, is_made_by_r8};
use clinit_flow::{Effect, Frame, Startup, TraceId};
use clinit_runtime::{
    ClassId, Declaration, Info, Mistake, Options, Origin, Reason, Run, Scenario, ScenarioBuilder, Step,
    ThreadId, simulate,
};
use foldhash::{HashMap, HashSet};

use super::{CostTerms, LEAST_LIKELIHOOD, profiled::Profiled};

/// Where the code that the program hands to other threads runs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tasks {
    OnThreads,
    AfterMain,
}

/// A site keeps this many calls from each end of a longer chain.
const FRAMES_AT_EACH_END: usize = 8;
const ENUM: &str = "java/lang/Enum";

#[derive(Clone)]
enum Action {
    /// With the calls that lead to it, outermost first.
    Use(ClassIndex, Rc<[Frame]>),
    /// By its place in `Script::tasks`.
    Start(usize),
}

struct Declared {
    class: ClassIndex,
    actions: Vec<Action>,
    terms: CostTerms,
}

pub(super) struct Script<'p> {
    program: &'p Program,
    profile: &'p Profiled<'p>,
    main: Vec<Action>,
    tasks: Vec<(TraceId, Vec<Action>)>,
    classes: Vec<Declared>,
    /// Every class that is named so far, in order.
    needed: Vec<ClassIndex>,
    is_needed: HashSet<ClassIndex>,
    supertypes: Supertypes<'p>,
    /// The classes that intents are likely sent to.
    launched: Vec<ClassIndex>,
}

/// For each use that claims a class, by its user and that class: the classes to load before it.
type Loads = HashMap<(Result<ClassId, ThreadId>, ClassId), Vec<ClassId>>;

impl<'p> Script<'p> {
    pub fn new(program: &'p Program, profile: &'p Profiled<'p>) -> Self {
        let (main, tasks, classes, needed, is_needed) = Default::default();
        Self {
            program,
            profile,
            main,
            tasks,
            classes,
            needed,
            is_needed,
            supertypes: Supertypes::new(program),
            launched: Vec::new(),
        }
    }

    pub fn use_in_main(&mut self, class: ClassIndex, site: Option<Frame>) {
        if !self.profile.usage.is_preloaded(class) && self.program.class(class).superclass().is_some() {
            self.need(class);
            self.main.push(Action::Use(class, site.into_iter().collect()));
        }
    }

    pub fn add_to_main(&mut self, startup: &Startup<'_>, trace: TraceId, least_likelihood: f32) {
        let actions = self.actions(startup, trace, least_likelihood);
        self.main.extend(actions);
    }

    pub fn take_launched(&mut self) -> Vec<ClassIndex> {
        std::mem::take(&mut self.launched)
    }

    fn need(&mut self, class: ClassIndex) {
        self.needed.extend(self.is_needed.insert(class).then_some(class));
    }

    fn actions(&mut self, startup: &Startup<'_>, trace: TraceId, least_likelihood: f32) -> Vec<Action> {
        let (mut actions, mut seen) = (Vec::new(), HashSet::default());
        for event in startup.trace(trace).events.iter() {
            let is_likely = event.likelihood >= least_likelihood;
            match event.effect {
                Effect::Use(class) if self.profile.usage.is_preloaded(class) => {}
                Effect::Use(class) if self.program.class(class).superclass().is_none() => {}
                Effect::Use(class) => {
                    let happens = match self.profile.lists(class) {
                        Some(true) => is_likely,
                        Some(false) => event.likelihood > 0.99 && self.profile.usage.has_methods(),
                        None => is_likely,
                    };
                    if happens && seen.insert(event.effect) {
                        self.need(class);
                        actions.push(Action::Use(class, event.chain().into()));
                    }
                }
                // A whole component is too much to take on the small chance that is enough for one class.
                Effect::Launch(class) if event.likelihood >= least_likelihood.max(LEAST_LIKELIHOOD) => {
                    self.launched.push(class)
                }
                Effect::Start(task) if is_likely && seen.insert(event.effect) => {
                    let run = self.actions(startup, task, least_likelihood / event.likelihood);
                    if !run.is_empty() {
                        actions.push(Action::Start(self.tasks.len()));
                        self.tasks.push((task, run));
                    }
                }
                _ => {}
            }
        }
        actions
    }

    /// Declares every class that is needed, and so all that those need.
    pub fn close(&mut self, startup: &mut Startup<'p>, least_likelihood: f32) {
        while let Some(&class) = self.needed.get(self.classes.len()) {
            let (superclass, interfaces) = self.supertypes.of(class);
            superclass.into_iter().chain(interfaces).for_each(|supertype| self.need(supertype));
            let is_free = self.profile.usage.is_preloaded(class);
            let trace = (!is_free).then(|| startup.initializer(class)).flatten();
            let actions =
                trace.map(|trace| self.actions(startup, trace, least_likelihood)).unwrap_or_default();
            let effort = trace.map(|trace| startup.trace(trace).effort);
            let terms =
                if is_free { CostTerms::default() } else { CostTerms::of(self.program, class, effort) };
            self.classes.push(Declared { class, actions, terms });
        }
    }

    /// The scenario and its run.
    ///
    /// A load is paid by a class's first user, so a run without loads finds those first.
    pub fn build(&mut self, name: Option<String>, tasks: Tasks) -> Result<(Scenario, Run), Mistake> {
        let mut info = Info::default();
        (info.name, info.origin) = (name, Origin::Estimated);
        let draft = self.write(info.clone(), tasks, &Loads::default())?;
        let loads = first_uses(&draft, &simulate(&draft, &Options::default())?);
        let scenario = self.write(info, tasks, &loads)?;
        simulate(&scenario, &Options::default()).map(|run| (scenario, run))
    }

    /// By the id of a class in the scenario.
    pub fn into_terms(self) -> Vec<CostTerms> {
        self.classes.into_iter().map(|declared| declared.terms).collect()
    }

    fn write(&mut self, info: Info, tasks: Tasks, loads: &Loads) -> Result<Scenario, Mistake> {
        let (program, mut builder) = (self.program, ScenarioBuilder::default());
        let mut ids: HashMap<ClassIndex, ClassId> = HashMap::default();
        for declared in &self.classes {
            // A mapping of another build can give two classes one name.
            let name = program.name(declared.class);
            let names = std::iter::once(name.clone()).chain((2..).map(|number| format!("{name}@{number}")));
            let id = names.map(|name| builder.class(&name)).find(|id| id.index() == ids.len());
            ids.insert(declared.class, id.expect("the names never run out"));
        }
        let main = builder.thread("main");
        let threads = (1..=self.tasks.len()).filter(|_| tasks == Tasks::OnThreads);
        let threads: Vec<_> = threads.map(|number| builder.thread(&format!("task {number}"))).collect();
        let steps = |builder: &mut ScenarioBuilder, user, actions: &[Action]| {
            let (mut steps, mut used) = (Vec::new(), HashSet::default());
            for action in actions {
                match *action {
                    Action::Use(class, ref calls) if used.insert(class) => {
                        let load = |&loaded: &ClassId| {
                            Step::Load(
                                self.classes.get(loaded.index()).map_or(0, |it| it.terms.load_ns()),
                                Some(loaded),
                            )
                        };
                        steps.extend(
                            loads
                                .get(&(user, ids[&class]))
                                .into_iter()
                                .flatten()
                                .map(load)
                                .filter(|load| load.time_ns() > 0),
                        );
                        let site = builder.stack(&site_frames(program, calls));
                        steps.push(Step::Use(ids[&class], site));
                    }
                    Action::Use(..) => {}
                    Action::Start(task) => steps.extend(threads.get(task).copied().map(Step::Start)),
                }
            }
            steps
        };

        let after_main = self.tasks.iter().filter(|_| tasks == Tasks::AfterMain).flat_map(|(_, run)| run);
        let run =
            steps(&mut builder, Err(main), &self.main.iter().chain(after_main).cloned().collect::<Vec<_>>());
        builder.declare_thread(main, false, &run)?;
        for (&thread, (_, actions)) in threads.iter().zip(&self.tasks) {
            let run = steps(&mut builder, Err(thread), actions);
            builder.declare_thread(thread, true, &run)?;
        }
        // Advice knows an enum by its superclass, which an APK lacks.
        let is_bare_enum = |declared: &Declared| {
            program
                .class(declared.class)
                .superclass()
                .is_some_and(|name| name == ENUM && program.find(name).is_none())
        };
        let stand_in = self.classes.iter().any(is_bare_enum).then(|| builder.class(ENUM));
        if let Some(stand_in) = stand_in {
            builder.declare_class(stand_in, None, Declaration::default())?;
        }
        for declared in &self.classes {
            let (class, id) = (declared.class, ids[&declared.class]);
            let mut init = steps(&mut builder, Ok(id), &declared.actions);
            init.extend(Some(Step::Work(declared.terms.work_ns())).filter(|work| work.time_ns() > 0));
            let (superclass, interfaces) = self.supertypes.of(class);
            let interfaces: Vec<_> = interfaces.iter().map(|interface| ids[interface]).collect();
            let declaration = Declaration::default()
                .interfaces(&interfaces)
                .init(&init)
                .generated(is_made_by_r8(&program.name(class)))
                .source(Some(&program.source(class).name));
            match program.class(class).access().is_interface() {
                true => builder.declare_interface(id, program.has_default_methods(class), declaration)?,
                false => {
                    let is_enum = program.class(class).superclass().is_some_and(|name| name == ENUM);
                    let superclass =
                        superclass.map(|superclass| ids[&superclass]).or(stand_in.filter(|_| is_enum));
                    builder.declare_class(id, superclass, declaration)?
                }
            }
        }
        builder.build(info)
    }
}

/// The place of a use, and then each of its callers.
fn site_frames(program: &Program, calls: &[Frame]) -> Vec<String> {
    let mut frames: Vec<_> = program
        .stack(calls.iter().rev().map(|call| (call.method, call.offset)))
        .iter()
        .map(ToString::to_string)
        .collect();
    if frames.len() > 2 * FRAMES_AT_EACH_END + 1 {
        let middle = FRAMES_AT_EACH_END..frames.len() - FRAMES_AT_EACH_END;
        frames.splice(middle.clone(), [format!("{} more calls", middle.len())]);
    }
    frames
}

/// Using a class loads it and all its supertypes, whether or not those are initialized with it.
fn first_uses(scenario: &Scenario, run: &Run) -> Loads {
    let (graph, mut loads) = (scenario.graph(), Loads::default());
    let mut is_loaded = vec![false; graph.ids().len()];
    for claimed in run.classes.iter().filter(|claimed| claimed.reason == Reason::Use) {
        let (mut loaded, mut waiting) = (Vec::new(), vec![claimed.class]);
        while let Some(class) = waiting.pop() {
            if !std::mem::replace(&mut is_loaded[class.index()], true) {
                loaded.push(class);
                waiting.extend(graph.superclass(class).iter().chain(graph.interfaces(class)));
            }
        }
        loaded.reverse();
        loads.insert(
            (claimed.parent.map(|parent| run[parent].class).ok_or(claimed.thread), claimed.class),
            loaded,
        );
    }
    loads
}
