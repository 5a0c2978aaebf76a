//! A scenario of just the classes that a hazard involves.

use std::rc::Rc;

use clinit_bytecode::{
    ClassIndex, FieldIndex,
    flow::{Effect, Event, Monitor, TraceId},
};
use clinit_runtime::{
    Blocker, Budget, ClassId, Declaration, Info, MarkId, Options, Run, Scenario, ScenarioBuilder, Step,
    ThreadId, Verdict, explore, replay, simulate,
};
use foldhash::HashMap;

use super::Search;

const MOST_STATES: u64 = 20_000;
const MOST_HOLDS_TRIED: usize = 24;

/// What goes into a scenario. All other classes and effects are left out.
#[derive(Clone)]
pub(super) struct Model {
    /// A class's place here is its id in the scenario.
    pub classes: Vec<ClassIndex>,
    pub least: f32,
    /// What each thread does, a task's too.
    pub threads: Vec<Rc<[Event]>>,
    /// The last thread is this task.
    pub task: Option<TraceId>,
    pub monitor: Option<Monitor>,
    /// Reads and writes of these classes' fields become marks.
    pub has_fields: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Order {
    Free,
    /// The first thread stops where this class's initializer begins, and only then does the second start.
    Holding(ClassIndex),
    /// This class is initialized before any thread starts.
    First(ClassIndex),
}

/// A read or write, and the event of that class's initializer that it is.
pub(super) type Accesses = HashMap<MarkId, (ClassIndex, usize, FieldIndex)>;

/// A run in which every thread is stuck.
pub(super) struct Deadlock {
    pub scenario: Scenario,
    pub run: Run,
    pub hold_at: Option<ClassIndex>,
}

impl Model {
    pub fn new(mut classes: Vec<ClassIndex>, least: f32, threads: Vec<Rc<[Event]>>) -> Self {
        let mut seen = foldhash::HashSet::default();
        classes.retain(|&class| seen.insert(class));
        Self { classes, least, threads, task: None, monitor: None, has_fields: false }
    }
}

impl Search<'_> {
    pub(super) fn scenario(&self, model: &Model, order: Order) -> (Scenario, Accesses) {
        let (mut builder, mut accesses) = (ScenarioBuilder::default(), Accesses::default());
        let ids: HashMap<_, _> = model
            .classes
            .iter()
            .map(|&class| (class, builder.class(&format!("c{}", class.index()))))
            .collect();
        let threads: Vec<ThreadId> =
            (0..model.threads.len()).map(|number| builder.thread(&number.to_string())).collect();
        let (go, lock, task) = (builder.event("go"), builder.lock("monitor"), threads[threads.len() - 1]);
        let mut steps = |builder: &mut ScenarioBuilder, owner: Option<ClassIndex>, events: &[Event]| {
            let (mut steps, mut is_held) = (Vec::new(), Vec::new());
            for (at, event) in events.iter().enumerate() {
                let is_likely = event.likelihood >= model.least;
                match event.effect {
                    Effect::Lock(monitor) if model.monitor == Some(monitor) => {
                        is_held.push(is_likely);
                        steps.extend(is_likely.then_some(Step::Lock(lock)));
                    }
                    Effect::Unlock(monitor) if model.monitor == Some(monitor) => {
                        steps.extend((is_held.pop() == Some(true)).then_some(Step::Unlock(lock)));
                    }
                    Effect::Use(class) if is_likely => {
                        steps.extend(ids.get(&class).map(|&id| Step::Use(id, None)))
                    }
                    Effect::Start(started) if model.task == Some(started) => steps.push(Step::Start(task)),
                    Effect::Await(awaited) if is_likely && model.task == Some(awaited) => {
                        steps.push(Step::Join(task))
                    }
                    Effect::Read(field) | Effect::Write(field)
                        if model.has_fields && ids.contains_key(&field.class) =>
                    {
                        if let Some(owner) =
                            owner.filter(|_| is_likely || matches!(event.effect, Effect::Write(_)))
                        {
                            let mark = builder.mark(&accesses.len().to_string());
                            accesses.insert(mark, (owner, at, field));
                            steps.extend([Step::Work(1), Step::Mark(mark), Step::Work(1)]);
                        }
                    }
                    _ => {}
                }
            }
            steps
        };

        let valid = "a model's hierarchy and steps are valid";
        for (number, (&thread, events)) in threads.iter().zip(&model.threads).enumerate() {
            let before = match (order, number) {
                (Order::First(class), 0) => vec![Step::Use(ids[&class], None), Step::Signal(go)],
                (Order::First(_) | Order::Holding(_), 1) => vec![Step::Await(go)],
                _ => Vec::new(),
            };
            let is_task = model.task.is_some() && thread == task;
            let run = [if is_task { Vec::new() } else { before }, steps(&mut builder, None, events)].concat();
            builder.declare_thread(thread, false, &run).expect(valid);
        }
        for &class in &model.classes {
            let node = self.graph.node(class);
            let mut init = steps(&mut builder, Some(class), &node.events);
            if matches!(order, Order::Holding(held) if held == class) {
                init.splice(0..0, [Step::Signal(go), Step::Sleep(1)]);
            }
            let interfaces: Vec<ClassId> =
                node.interfaces.iter().filter_map(|above| ids.get(above).copied()).collect();
            let declaration = Declaration::default().interfaces(&interfaces).init(&init);
            let declared = match self.program.class(class).access().is_interface() {
                true => builder.declare_interface(ids[&class], true, declaration),
                false => builder.declare_class(
                    ids[&class],
                    node.superclass.and_then(|above| ids.get(&above).copied()),
                    declaration,
                ),
            };
            declared.expect(valid);
        }
        (builder.build(Info::default()).expect(valid), accesses)
    }

    pub(super) fn play(&self, model: &Model, order: Order) -> (Scenario, Run, Accesses) {
        let (scenario, accesses) = self.scenario(model, order);
        let run = simulate(&scenario, &Options::default()).expect("it has no milestone to miss");
        (scenario, run, accesses)
    }

    /// Asks the explorer, and then looks for a schedule that one latch can force, since that can be tried on a JVM.
    pub(super) fn deadlock(&mut self, model: &Model) -> Option<Deadlock> {
        let (scenario, _) = self.scenario(model, Order::Free);
        let schedule = match explore(&scenario, Budget::states(MOST_STATES)).verdict {
            Verdict::Deadlock(schedule) => Some(schedule),
            Verdict::NonePossible => return None,
            _ => None,
        };
        let (_, alone, _) = self.play(model, Order::Free);
        let claimed = alone.classes.iter().map(|claimed| model.classes[claimed.class.index()]);
        let holds = claimed
            .filter(|&class| model.task.is_none() && self.program.class(class).initializer().is_some());
        let forced = holds.take(MOST_HOLDS_TRIED).find_map(|class| {
            let (scenario, run, _) = self.play(model, Order::Holding(class));
            let is_mutual = run.deadlock.len() == 2
                && run.deadlock.iter().all(|stuck| !matches!(stuck.waits_for, Blocker::Event(_)));
            is_mutual.then_some(Deadlock { scenario, run, hold_at: Some(class) })
        });
        if forced.is_none() && schedule.is_none() {
            self.undecided.push(model.classes[0]);
        }
        forced.or_else(|| {
            let run =
                replay(&scenario, &schedule?, &Options::default()).expect("the schedule is of this scenario");
            Some(Deadlock { scenario, run, hold_at: None })
        })
    }

    /// The first of these classes that, initialized before the threads start, leaves the explorer no deadlock.
    pub(super) fn remedy(
        &self,
        model: &Model,
        classes: impl IntoIterator<Item = ClassIndex>,
    ) -> Option<ClassIndex> {
        classes.into_iter().take(MOST_HOLDS_TRIED).find(|&class| {
            let (scenario, _) = self.scenario(model, Order::First(class));
            matches!(explore(&scenario, Budget::states(MOST_STATES)).verdict, Verdict::NonePossible)
        })
    }
}
