//! Which class's initialization asks for which.

use std::rc::Rc;

use clinit_bytecode::{
    ClassIndex, Program, Role, Supertypes,
    flow::{Effect, Event, Scope, TraceId, Tracer},
};
use foldhash::{HashMap, HashSet};
use petgraph::{algo::kosaraju_scc, graph::DiGraph};

#[derive(Default)]
pub(super) struct Node {
    pub superclass: Option<ClassIndex>,
    /// The interfaces that are initialized with it, at any height, in order.
    pub interfaces: Vec<ClassIndex>,
    pub events: Rc<[Event]>,
}

impl Node {
    pub fn supertypes(&self) -> impl Iterator<Item = ClassIndex> {
        self.superclass.into_iter().chain(self.interfaces.iter().copied())
    }

    /// In order.
    pub fn requests(&self, least: f32) -> impl Iterator<Item = ClassIndex> {
        self.supertypes().chain(uses(&self.events, least))
    }
}

/// A use by outside code.
pub(super) fn use_of(class: ClassIndex) -> Event {
    Event { effect: Effect::Use(class), chain: [].into(), likelihood: 1.0 }
}

pub(super) fn uses(events: &[Event], least: f32) -> impl Iterator<Item = ClassIndex> {
    events.iter().filter_map(move |event| match event.effect {
        Effect::Use(class) if event.likelihood >= least => Some(class),
        _ => None,
    })
}

/// An initializer that reads its own field too early does so on every run, so its author has seen the result. That
/// is worth a word only if it is sure, and not the field being made: a sentinel's constructor expects that null.
fn without_intended_reads(class: ClassIndex, events: &[Event]) -> Rc<[Event]> {
    let mut next_write = None;
    let is_kept = |event: &&Event| match event.effect {
        Effect::Write(field) => {
            next_write = Some(field);
            true
        }
        Effect::Read(field) if field.class == class => {
            event.likelihood >= super::LIKELIHOODS[0] && next_write != Some(field)
        }
        _ => true,
    };
    let kept: Vec<_> = events.iter().rev().filter(is_kept).collect();
    kept.into_iter().rev().cloned().collect()
}

/// It has the inputs' classes, and the libraries' that those lead to. The JDK's cannot lead back.
pub(super) struct Graph<'p> {
    program: &'p Program,
    pub tracer: Tracer<'p>,
    supertypes: Supertypes<'p>,
    /// In the order in which they were added.
    pub classes: Vec<ClassIndex>,
    nodes: HashMap<ClassIndex, Rc<Node>>,
    requesters: HashMap<ClassIndex, Vec<ClassIndex>>,
}

impl<'p> Graph<'p> {
    pub fn new(program: &'p Program) -> Self {
        let (tracer, supertypes) = (Tracer::new(program, Scope::default()), Supertypes::new(program));
        let (classes, nodes, requesters) = Default::default();
        let mut graph = Self { program, tracer, supertypes, classes, nodes, requesters };
        graph.add(program.input_classes().collect());
        let roots = super::boot::roots(program).filter(|root| graph.nodes.contains_key(root)).collect();
        for booted in graph.reached_from(roots, super::LIKELIHOODS[0], |_| true) {
            graph.nodes.insert(booted, Rc::default());
        }
        graph
    }

    /// The events of a trace. The classes that it uses join the graph.
    pub fn events(&mut self, trace: TraceId) -> Rc<[Event]> {
        let events = self.copy(trace);
        self.add(uses(&events, 0.0).collect());
        events
    }

    fn copy(&self, trace: TraceId) -> Rc<[Event]> {
        self.tracer.trace(trace).events[..].into()
    }

    fn add(&mut self, mut waiting: Vec<ClassIndex>) {
        waiting.reverse();
        while let Some(class) = waiting.pop() {
            if self.nodes.contains_key(&class) {
                continue;
            }
            let events = self.tracer.initializer(class).map(|trace| self.copy(trace)).unwrap_or_default();
            let events = without_intended_reads(class, &events);
            let superclass = self.supertypes.of(class).0.filter(|&above| self.is_followed(above));
            let node = Node { superclass, interfaces: self.default_interfaces(class), events };
            for requested in node.requests(0.0) {
                self.requesters.entry(requested).or_default().push(class);
                waiting.push(requested);
            }
            self.nodes.insert(class, Rc::new(node));
            self.classes.push(class);
        }
    }

    fn is_followed(&self, class: ClassIndex) -> bool {
        self.program.source(class).role != Role::Platform
    }

    fn default_interfaces(&mut self, class: ClassIndex) -> Vec<ClassIndex> {
        let mut found = self.supertypes.initialized_interfaces(class);
        found.retain(|&interface| self.is_followed(interface));
        found
    }

    pub fn node(&self, class: ClassIndex) -> Rc<Node> {
        self.nodes.get(&class).cloned().unwrap_or_default()
    }

    pub fn requesters(&self, class: ClassIndex) -> &[ClassIndex] {
        self.requesters.get(&class).map_or(&[], Vec::as_slice)
    }

    /// The strongly connected parts that hold an input's initializer, a class on its own too.
    pub fn cycles(&self, least: f32) -> Vec<Vec<ClassIndex>> {
        let mut graph = DiGraph::<ClassIndex, ()>::new();
        let numbers: HashMap<_, _> =
            self.classes.iter().map(|&class| (class, graph.add_node(class))).collect();
        for class in &self.classes {
            for requested in self.nodes[class].requests(least) {
                graph.add_edge(numbers[class], numbers[&requested], ());
            }
        }
        let parts = kosaraju_scc(&graph)
            .into_iter()
            .map(|part| part.into_iter().map(|node| graph[node]).collect::<Vec<_>>());
        let is_ours = |class: &ClassIndex| self.program.source(*class).role == Role::Input;
        let mut parts: Vec<_> = parts.filter(|part| part.iter().any(is_ours)).collect();
        parts.retain(|part| part.iter().any(|class| !self.nodes[class].events.is_empty()));
        parts.iter_mut().for_each(|part| part.sort_unstable());
        parts.sort_unstable();
        parts
    }

    /// These classes, and all whose initialization may lead to one.
    pub fn leading_to(&self, classes: &[ClassIndex]) -> HashSet<ClassIndex> {
        let (mut waiting, mut found) = (classes.to_vec(), HashSet::default());
        while let Some(class) = waiting.pop() {
            waiting.extend(if found.insert(class) { self.requesters(class) } else { &[] });
        }
        found
    }

    /// The classes that initializing `roots` may claim, in order, going only through those that `pass`.
    pub fn reached_from(
        &self,
        roots: Vec<ClassIndex>,
        least: f32,
        pass: impl Fn(ClassIndex) -> bool,
    ) -> Vec<ClassIndex> {
        let (mut waiting, mut seen, mut found) = (roots, HashSet::default(), Vec::new());
        waiting.reverse();
        while let Some(class) = waiting.pop() {
            if pass(class) && seen.insert(class) {
                found.push(class);
                let first = waiting.len();
                waiting.extend(self.node(class).requests(least));
                waiting[first..].reverse();
            }
        }
        found
    }
}
