//! Which class's initialization asks for which.

use std::{collections::VecDeque, rc::Rc};

use clinit_bytecode::{ClassIndex, MethodIndex, Program, Role, Supertypes};
use clinit_flow::{Effect, Event, Runs, Summaries};
use foldhash::{HashMap, HashSet};
use petgraph::{algo::kosaraju_scc, graph::DiGraph};

use super::level::Level;

#[derive(Default)]
pub(super) struct Node {
    pub superclass: Option<ClassIndex>,
    /// The interfaces that are initialized with it, at any height, in order.
    pub interfaces: Vec<ClassIndex>,
    pub events: Rc<[Event]>,
}

impl Node {
    pub fn supertypes(&self) -> impl DoubleEndedIterator<Item = ClassIndex> {
        self.superclass.into_iter().chain(self.interfaces.iter().copied())
    }

    /// In order.
    pub fn requests(&self, level: Level) -> impl Iterator<Item = ClassIndex> {
        self.supertypes().chain(uses(&self.events, level))
    }
}

pub(super) fn uses(events: &[Event], level: Level) -> impl Iterator<Item = ClassIndex> {
    events.iter().filter_map(move |event| match event.effect {
        Effect::Use(class) if level.admits(event) => Some(class),
        _ => None,
    })
}

/// It has the inputs' classes, and the libraries' that those lead to. The JDK's cannot lead back.
pub(super) struct Graph<'s, 'p> {
    pub program: &'p Program,
    pub summaries: &'s mut Summaries<'p>,
    pub runs: Runs,
    supertypes: Supertypes<'p>,
    /// In the order in which they were added.
    pub classes: Vec<ClassIndex>,
    nodes: HashMap<ClassIndex, Rc<Node>>,
    requesters: HashMap<ClassIndex, Vec<ClassIndex>>,
}

impl<'s, 'p> Graph<'s, 'p> {
    /// The classes that are `booted` are done before any program runs.
    pub fn new(
        program: &'p Program,
        summaries: &'s mut Summaries<'p>,
        runs: Runs,
        booted: &[ClassIndex],
    ) -> Self {
        let nodes = booted.iter().map(|&class| (class, Rc::default())).collect();
        let (supertypes, requesters) = (Supertypes::new(program), HashMap::default());
        let mut graph =
            Self { program, summaries, runs, supertypes, classes: booted.to_vec(), nodes, requesters };
        graph.add(program.input_classes().collect());
        graph
    }

    /// What outside calls of these methods do.
    pub fn call(&mut self, class: ClassIndex, methods: &[MethodIndex]) -> Rc<[Event]> {
        let events = self.summaries.calls(class, methods, self.runs);
        self.include(events)
    }

    /// Adds the classes that these events use.
    pub fn include(&mut self, events: Rc<[Event]>) -> Rc<[Event]> {
        self.add(uses(&events, Level::All).collect());
        events
    }

    fn add(&mut self, mut waiting: Vec<ClassIndex>) {
        waiting.reverse();
        while let Some(class) = waiting.pop() {
            if self.nodes.contains_key(&class) {
                continue;
            }
            let is_followed = |&above: &ClassIndex| self.program.source(above).role != Role::Platform;
            let node = Node {
                superclass: self.supertypes.of(class).0.filter(is_followed),
                interfaces: self
                    .supertypes
                    .initialized_interfaces(class)
                    .into_iter()
                    .filter(is_followed)
                    .collect(),
                events: self.summaries.initializer(class, self.runs),
            };
            for requested in node.requests(Level::All) {
                self.requesters.entry(requested).or_default().push(class);
                waiting.push(requested);
            }
            self.nodes.insert(class, Rc::new(node));
            self.classes.push(class);
        }
    }

    pub fn is_input(&self, class: ClassIndex) -> bool {
        self.program.source(class).role == Role::Input
    }

    pub fn node(&self, class: ClassIndex) -> Rc<Node> {
        self.nodes.get(&class).cloned().unwrap_or_default()
    }

    pub fn requesters(&self, class: ClassIndex) -> &[ClassIndex] {
        self.requesters.get(&class).map_or(&[], Vec::as_slice)
    }

    /// The strongly connected parts that hold an input's initializer, a class on its own too. Each is sorted.
    pub fn cycles(&self, level: Level, without: &HashSet<ClassIndex>) -> Vec<Vec<ClassIndex>> {
        let mut graph = DiGraph::<ClassIndex, ()>::new();
        let classes = || self.classes.iter().filter(|class| !without.contains(class));
        let numbers: HashMap<_, _> = classes().map(|&class| (class, graph.add_node(class))).collect();
        for class in classes() {
            for &requested in
                self.nodes[class].requests(level).filter_map(|requested| numbers.get(&requested))
            {
                graph.add_edge(numbers[class], requested, ());
            }
        }
        let parts = kosaraju_scc(&graph).into_iter();
        let mut parts: Vec<Vec<_>> =
            parts.map(|part| part.into_iter().map(|node| graph[node]).collect()).collect();
        parts.retain(|part| part.iter().any(|&class| self.is_input(class)));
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
        level: Level,
        pass: impl Fn(ClassIndex) -> bool,
    ) -> Vec<ClassIndex> {
        let (mut waiting, mut seen, mut found) = (roots, HashSet::default(), Vec::new());
        waiting.reverse();
        while let Some(class) = waiting.pop() {
            if pass(class) && seen.insert(class) {
                found.push(class);
                let first = waiting.len();
                waiting.extend(self.node(class).requests(level));
                waiting[first..].reverse();
            }
        }
        found
    }

    /// The fewest classes that lead from one of `from` to another class, with both ends. It is empty if none do.
    pub fn path(
        &self,
        from: &[ClassIndex],
        to: ClassIndex,
        level: Level,
        pass: impl Fn(ClassIndex) -> bool,
    ) -> Vec<ClassIndex> {
        let mut before: HashMap<_, _> = from.iter().map(|&class| (class, None)).collect();
        let mut waiting = VecDeque::from(from.to_vec());
        while let Some(class) = waiting.pop_front().filter(|_| !before.contains_key(&to)) {
            for next in self.node(class).requests(level).filter(|&next| pass(next)) {
                before.entry(next).or_insert_with(|| {
                    waiting.push_back(next);
                    Some(class)
                });
            }
        }
        let backwards = std::iter::successors(before.contains_key(&to).then_some(to), |class| before[class]);
        let mut path: Vec<_> = backwards.collect();
        path.reverse();
        path
    }
}
