//! A scenario of just the classes and locks that a hazard involves.

use std::rc::Rc;

use clinit_bytecode::{ClassIndex, FieldIndex};
use clinit_flow::{Effect, Event, Hold, Monitor, TraceId};
use clinit_runtime::{
    ClassId, Declaration, Info, LockId, MarkId, Options, Run, Scenario, ScenarioBuilder, Step, ThreadId,
    simulate,
};
use foldhash::HashMap;

use super::{graph::Graph, level::Level};

/// What goes into a scenario. All other classes and effects are left out.
#[derive(Clone)]
pub(super) struct Model {
    /// A class's place here is its id in the scenario.
    pub classes: Vec<ClassIndex>,
    pub level: Level,
    /// What each thread does, a task's too.
    pub threads: Vec<Rc<[Event]>>,
    /// The last thread is this task.
    pub task: Option<TraceId>,
    /// The same goes for a lock's place.
    pub locks: Vec<Hold>,
    /// Code that has lost each of these flags to another thread.
    pub lost: Vec<(Owner, Monitor)>,
    /// Reads and writes of these classes' fields become marks.
    pub has_fields: bool,
}

/// Whose list an event is in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Owner {
    Thread(usize),
    Initializer(ClassIndex),
}

#[derive(Clone, Copy)]
pub(super) enum Order {
    Free,
    /// The first thread stops where this class's initializer begins. The others then start, one after another.
    Holding(ClassIndex),
    /// This class is initialized before any thread starts.
    First(ClassIndex),
}

/// A read or write, and the event of that class's initializer that it is.
pub(super) type Accesses = HashMap<MarkId, (ClassIndex, Event, FieldIndex)>;

impl Model {
    pub fn new(mut classes: Vec<ClassIndex>, level: Level, threads: Vec<Rc<[Event]>>) -> Self {
        let mut seen = foldhash::HashSet::default();
        classes.retain(|&class| seen.insert(class));
        Self { classes, level, threads, task: None, locks: Vec::new(), lost: Vec::new(), has_fields: false }
    }

    pub fn events(&self, graph: &Graph<'_, '_>, owner: Owner) -> Rc<[Event]> {
        match owner {
            Owner::Thread(number) => self.threads[number].clone(),
            Owner::Initializer(class) => graph.node(class).events.clone(),
        }
    }

    pub fn admits(&self, owner: Owner, event: &Event) -> bool {
        self.level.admits(event) && !event.guard.claims().any(|flag| self.lost.contains(&(owner, flag)))
    }

    pub fn play(&self, graph: &Graph<'_, '_>, order: Order) -> (Scenario, Run, Accesses) {
        let (scenario, accesses) = self.scenario(graph, order);
        let run = simulate(&scenario, &Options::default()).expect("it has no milestone to miss");
        (scenario, run, accesses)
    }

    pub fn scenario(&self, graph: &Graph<'_, '_>, order: Order) -> (Scenario, Accesses) {
        let mut builder = ScenarioBuilder::default();
        let ids = self
            .classes
            .iter()
            .map(|&class| (class, builder.class(&format!("c{}", class.index()))))
            .collect();
        let threads: Vec<_> =
            (0..self.threads.len()).map(|number| builder.thread(&number.to_string())).collect();
        let locks = (0..self.locks.len()).map(|number| builder.lock(&number.to_string())).collect();
        let (go, task) = (builder.event("go"), threads[threads.len() - 1]);
        let mut writer =
            Writer { model: self, graph, builder, ids, locks, task, accesses: Accesses::default() };

        let valid = "a model's hierarchy and steps are valid";
        for (number, &thread) in threads.iter().enumerate() {
            let mut steps = match (order, number) {
                _ if self.task.is_some() && thread == task => Vec::new(),
                (Order::First(class), 0) => vec![Step::Use(writer.ids[&class], None), Step::Signal(go)],
                (Order::First(_), _) => vec![Step::Await(go)],
                (Order::Holding(_), 1..) => vec![Step::Await(go), Step::Sleep(number as u64)],
                (Order::Holding(_) | Order::Free, _) => Vec::new(),
            };
            steps.extend(writer.steps(Owner::Thread(number)));
            writer.builder.declare_thread(thread, false, &steps).expect(valid);
        }
        for &class in &self.classes {
            let (node, mut init) = (graph.node(class), writer.steps(Owner::Initializer(class)));
            if matches!(order, Order::Holding(held) if held == class) {
                init.splice(0..0, [Step::Signal(go), Step::Sleep(threads.len() as u64)]);
            }
            let id_of = |class: &ClassIndex| writer.ids.get(class).copied();
            let interfaces: Vec<ClassId> = node.interfaces.iter().filter_map(id_of).collect();
            let (id, superclass) = (writer.ids[&class], node.superclass.as_ref().and_then(id_of));
            let declaration = Declaration::default().interfaces(&interfaces).init(&init);
            let declared = match graph.program.class(class).access().is_interface() {
                true => writer.builder.declare_interface(id, true, declaration),
                false => writer.builder.declare_class(id, superclass, declaration),
            };
            declared.expect(valid);
        }
        (writer.builder.build(Info::default()).expect(valid), writer.accesses)
    }
}

struct Writer<'m, 's, 'p> {
    model: &'m Model,
    graph: &'m Graph<'s, 'p>,
    builder: ScenarioBuilder,
    ids: HashMap<ClassIndex, ClassId>,
    locks: Vec<LockId>,
    task: ThreadId,
    accesses: Accesses,
}

impl Writer<'_, '_, '_> {
    fn steps(&mut self, owner: Owner) -> Vec<Step> {
        let (model, events) = (self.model, self.model.events(self.graph, owner));
        let (mut steps, mut open) = (Vec::new(), Vec::new());
        for (at, event) in events.iter().enumerate() {
            if !model.admits(owner, event) && !matches!(event.effect, Effect::Write(_)) {
                continue;
            }
            let own = match (event.effect, owner) {
                (Effect::Use(class), _) if self.ids.contains_key(&class) => {
                    vec![Step::Use(self.ids[&class], None)]
                }
                (Effect::Lock(hold), _) if model.locks.contains(&hold.lock()) => Vec::new(),
                // Whoever started the task, it may not have run yet.
                (Effect::Await(task), _) if model.task == Some(task) => {
                    vec![Step::Start(self.task), Step::Join(self.task)]
                }
                (
                    Effect::Read(field) | Effect::Dereference(field) | Effect::Write(field),
                    Owner::Initializer(class),
                ) if model.has_fields
                    && self.ids.contains_key(&field.class)
                    && !is_meant(class, &events[at..]) =>
                {
                    let mark = self.builder.mark(&self.accesses.len().to_string());
                    self.accesses.insert(mark, (class, event.clone(), field));
                    vec![Step::Work(1), Step::Mark(mark), Step::Work(1)]
                }
                _ => continue,
            };
            self.take_locks_of(event, &mut open, &mut steps);
            steps.extend(own);
        }
        steps.extend(open.into_iter().rev().map(Step::Unlock));
        steps
    }

    /// Goes from the locks that are `open` to those that an event has or takes.
    fn take_locks_of(&self, event: &Event, open: &mut Vec<LockId>, steps: &mut Vec<Step>) {
        if self.locks.is_empty() {
            return;
        }
        let taken = if let Effect::Lock(hold) = event.effect { Some(hold) } else { None };
        let holds = event.held.to_vec().into_iter().chain(taken);
        let numbers = holds.filter_map(|hold| self.model.locks.iter().position(|&lock| lock == hold.lock()));
        let wanted: Vec<_> = numbers.map(|number| self.locks[number]).collect();
        let kept = open.iter().zip(&wanted).take_while(|(a, b)| a == b).count();
        steps.extend(open.drain(kept..).rev().map(Step::Unlock));
        steps.extend(wanted[kept..].iter().copied().map(Step::Lock));
        *open = wanted;
    }
}

/// Of the first of these events. An initializer that reads its own field too early does so on every run, so its author
/// has seen the result. That is worth a word only if it is sure, and not the field being made: a sentinel's constructor
/// expects that null.
fn is_meant(class: ClassIndex, events: &[Event]) -> bool {
    let next_write =
        || events.iter().map(|event| event.effect).find(|effect| matches!(effect, Effect::Write(_)));
    match events[0].effect {
        Effect::Read(field) if field.class == class => {
            let is_sure = events[0].guard.conditions().iter().all(|condition| condition.need.is_unusual());
            !is_sure || next_write() == Some(Effect::Write(field))
        }
        _ => false,
    }
}
