//! Which operations' order can decide a deadlock, judged from the scenario's text.
//!
//! All others are left movers (Lipton, "Reduction", 1975): doing one sooner hides no deadlock and adds no switch.

use std::collections::VecDeque;

use petgraph::{
    algo::kosaraju_scc,
    graph::{DiGraph, NodeIndex},
};

use crate::{
    ClassId, Kind, Operation, Scenario, Step, ThreadId,
    engine::world::{Status, World},
};

pub(super) struct Races {
    /// By class: two threads can ask for it, and it can lead to a wait that might never end.
    classes: Vec<bool>,
    /// By lock: two threads can take it, and one can be stopped while it holds it.
    locks: Vec<bool>,
    /// By thread: one thread can join it while another starts it.
    starts: Vec<bool>,
    /// A daemon can join or start a non-daemon, so it matters which non-daemon is the last to end.
    ends: bool,
}

impl Races {
    pub fn of(scenario: &Scenario) -> Self {
        let requests = Requests::of(scenario);
        let owners = requests.owners();
        let [_, locks, _] = scenario.counts();
        let threads = scenario.program.threads.len();
        let has_daemons = scenario.threads().iter().any(|&thread| scenario.is_daemon(thread));

        let (mut lockers, mut handlers) = (vec![Users::None; locks], vec![Users::None; threads]);
        let (mut held_long, mut joined, mut ends) = (vec![false; locks], vec![false; threads], false);
        for node in requests.graph.node_indices() {
            let Some(owner) = owners[node.index()] else { continue };
            let steps = requests.steps(node);
            for (at, &step) in steps.iter().enumerate() {
                match step {
                    Step::Lock(lock) => {
                        lockers[lock.index()].add(owner);
                        let mut inside =
                            steps[at + 1..].iter().take_while(|&&step| step != Step::Unlock(lock));
                        held_long[lock.index()] |= !inside.all(never_stops);
                    }
                    Step::Start(thread) | Step::Join(thread) => {
                        handlers[thread.index()].add(owner);
                        joined[thread.index()] |= matches!(step, Step::Join(_));
                        let by_a_daemon = match requests.graph[owner] {
                            Node::Thread(owner) => scenario.is_daemon(owner),
                            _ => has_daemons,
                        };
                        ends |= by_a_daemon && !scenario.is_daemon(thread);
                    }
                    _ => {}
                }
            }
        }
        let mut races = Self {
            classes: vec![false; scenario.graph().ids().len()],
            locks: (0..locks).map(|index| held_long[index] && lockers[index] == Users::Several).collect(),
            starts: (0..threads).map(|index| joined[index] && handlers[index] == Users::Several).collect(),
            ends,
        };
        races.find_classes(&requests, &owners);
        races
    }

    /// A class that leads to no cycle of shared classes, and to no step that waits or races, is soon over and
    /// does the same whichever thread runs it.
    fn find_classes(&mut self, requests: &Requests<'_>, owners: &[Option<NodeIndex>]) {
        let graph = &requests.graph;
        let shared = |&node: &NodeIndex| match graph[node] {
            Node::Class(class) if owners[node.index()] == Some(node) => Some(class),
            _ => None,
        };
        let mut risky = vec![false; graph.node_count()];
        // Each component comes after all that it leads to.
        for component in kosaraju_scc(graph) {
            let is_risky = |&node: &NodeIndex| {
                graph.neighbors(node).any(|next| risky[next.index()])
                    || requests.steps(node).iter().any(|step| match *step {
                        Step::Lock(lock) => self.locks[lock.index()],
                        Step::Start(thread) => self.starts[thread.index()],
                        step => matches!(step, Step::Join(_) | Step::Await(_) | Step::Exit),
                    })
            };
            if component.iter().filter_map(shared).count() > 1 || component.iter().any(is_risky) {
                component.iter().for_each(|node| risky[node.index()] = true);
                component.iter().filter_map(shared).for_each(|class| self.classes[class.index()] = true);
            }
        }
    }

    /// Whether it can matter that other threads move before this operation, which would not wait.
    pub fn is_race(&self, scenario: &Scenario, world: &World<'_>, thread: ThreadId, next: Operation) -> bool {
        match next {
            Operation::Claim(class) => {
                self.classes[class.index()] && world.is_open_to(class, world.rank(thread))
            }
            Operation::Lock(lock) => {
                self.locks[lock.index()] && world.holder(crate::Blocker::Lock(lock)).is_none()
            }
            Operation::Start(other) | Operation::Join(other) => {
                self.starts[other.index()] && world.status(other) == Status::NotStarted
            }
            Operation::End => self.ends && !scenario.is_daemon(thread),
            Operation::Unlock(_) | Operation::Signal(_) | Operation::Await(_) | Operation::Exit => false,
        }
    }
}

fn never_stops(step: &Step) -> bool {
    matches!(
        step,
        Step::Work(_)
            | Step::Load(..)
            | Step::Sleep(_)
            | Step::SleepOn(..)
            | Step::Mark(_)
            | Step::Signal(_)
            | Step::Unlock(_)
            | Step::Throw
    )
}

/// The owners of the steps that name one lock or thread.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Users {
    None,
    One(NodeIndex),
    Several,
}

impl Users {
    fn add(&mut self, owner: NodeIndex) {
        *self = if [Self::None, Self::One(owner)].contains(self) { Self::One(owner) } else { Self::Several };
    }
}

#[derive(Clone, Copy, Default)]
enum Node {
    Class(ClassId),
    /// An interface as its implementers pass through it, without holding it, to those with default methods.
    #[default]
    Passage,
    Thread(ThreadId),
}

/// Who can ask for which class. A class's node has the class's index.
struct Requests<'s> {
    scenario: &'s Scenario,
    graph: DiGraph<Node, ()>,
}

impl<'s> Requests<'s> {
    fn of(scenario: &'s Scenario) -> Self {
        let classes = scenario.graph();
        let node = |class: ClassId| NodeIndex::new(class.index());
        let mut graph = DiGraph::with_capacity(classes.ids().len() + scenario.threads().len(), 0);
        for kind in classes.ids().map(Node::Class).chain(scenario.threads().iter().copied().map(Node::Thread))
        {
            graph.add_node(kind);
        }
        let heir = |class| {
            if classes.kind(class).is_interface() { graph.add_node(Node::Passage) } else { node(class) }
        };
        let heirs: Vec<NodeIndex> = classes.ids().map(heir).collect();
        for class in classes.ids() {
            let heir = heirs[class.index()];
            graph.extend_with_edges(classes.superclass(class).map(|above| (node(class), node(above))));
            graph.extend_with_edges(
                classes.interfaces(class).iter().map(|above| (heir, heirs[above.index()])),
            );
            if classes.kind(class) == Kind::InterfaceWithDefaults {
                graph.add_edge(heir, node(class), ());
            }
        }
        let mut requests = Self { scenario, graph };
        for user in requests.graph.node_indices() {
            for step in requests.steps(user) {
                if let Step::Use(class, _) | Step::Try(class, _) = *step {
                    requests.graph.add_edge(user, node(class), ());
                }
            }
        }
        requests
    }

    fn steps(&self, node: NodeIndex) -> &'s [Step] {
        match self.graph[node] {
            Node::Class(class) => self.scenario.initializer(class),
            Node::Passage => &[],
            Node::Thread(thread) => self.scenario.thread_steps(thread),
        }
    }

    /// For each node that a thread can reach, the outermost thread or class that lies on every way to it. A
    /// class is claimed once, so one thread runs all that has the same owner. A class that owns itself is shared.
    ///
    /// Each round spreads out from the owners known so far, and where two of them meet is another. A whole tree
    /// of dominators would take quadratic time on a long chain.
    fn owners(&self) -> Vec<Option<NodeIndex>> {
        const MOST_ROUNDS: usize = 100;
        let nodes = self.graph.node_indices();
        let mut is_owner: Vec<bool> =
            nodes.clone().map(|node| matches!(self.graph[node], Node::Thread(_))).collect();
        for _ in 0..MOST_ROUNDS {
            let mut owners: Vec<_> =
                nodes.clone().map(|node| is_owner[node.index()].then_some(node)).collect();
            let mut queue: VecDeque<_> = owners.iter().flatten().map(|&owner| (owner, owner)).collect();
            let mut found_more = false;
            while let Some((node, owner)) = queue.pop_front() {
                for next in self.graph.neighbors(node) {
                    let first = *owners[next.index()].get_or_insert_with(|| {
                        queue.push_back((next, owner));
                        owner
                    });
                    let is_unheld = matches!(self.graph[node], Node::Passage) && is_owner[node.index()];
                    if first != owner || is_unheld {
                        found_more |= !std::mem::replace(&mut is_owner[next.index()], true);
                    }
                }
            }
            if !found_more {
                return owners;
            }
        }
        // Taking everything as shared costs states, and loses no deadlock.
        nodes.map(Some).collect()
    }
}
