//! Building and validating a class graph.

use std::collections::VecDeque;

use petgraph::{
    algo::toposort,
    graph::{DiGraph, NodeIndex},
};

use crate::{ClassGraph, ClassId, Kind, OBJECT, binary_name, graph::Node};

/// How a class names one of its supertypes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    /// As its superclass.
    Superclass,
    /// As the direct superinterface at this position.
    Interface(usize),
}

/// Why classes do not form a hierarchy. `class` is always the declaration at fault.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what the fields are")]
pub enum GraphError {
    #[error("`{class}` is declared twice")]
    Duplicate { class: String },
    #[error("`{class}` inherits from `{supertype}`, which is not declared")]
    UnknownSupertype { class: String, supertype: String, relation: Relation },
    #[error("the class `{class}` extends the interface `{interface}`")]
    ExtendsInterface { class: String, interface: String },
    #[error("`{class}` lists the class `{supertype}` among its interfaces")]
    NotAnInterface { class: String, supertype: String, relation: Relation },
    #[error("`{class}` inherits from itself: {}", describe_cycle(.cycle))]
    Cycle { class: String, cycle: Vec<String>, relation: Relation },
    #[error("`{class}` was found in place of `{wanted}`")]
    WrongName { class: String, wanted: String },
    #[error("the interface `{class}` has the superclass `{superclass}`")]
    InterfaceWithSuperclass { class: String, superclass: String },
}

fn describe_cycle(cycle: &[String]) -> String {
    const SHOWN: usize = 8;
    let rest = cycle.len().checked_sub(SHOWN).filter(|&rest| rest > 0).map(|rest| format!("({rest} more)"));
    let names = cycle.iter().take(SHOWN).chain(&rest).chain(cycle.first());
    names.map(String::as_str).collect::<Vec<_>>().join(" → ")
}

/// Collects declarations in any order: a name can be interned and referred to before it is declared.
#[derive(Clone, Debug, Default)]
pub struct GraphBuilder {
    graph: ClassGraph,
}

impl GraphBuilder {
    /// The id for a name in any form that [`binary_name`] accepts.
    pub fn intern(&mut self, name: &str) -> ClassId {
        let id = ClassId(self.graph.names.intern(&binary_name(name)));
        if id.index() == self.graph.nodes.len() {
            self.graph.nodes.push(Node::default());
            self.graph.interface_ranges.push(0..0);
        }
        id
    }

    /// Declares a class.
    ///
    /// # Errors
    /// If the name is already declared.
    pub fn declare_class(
        &mut self,
        class: ClassId,
        superclass: Option<ClassId>,
        interfaces: &[ClassId],
    ) -> Result<(), GraphError> {
        self.declare(class, Node { superclass, kind: Kind::Class, reaches_defaults: false }, interfaces)
    }

    /// Declares an interface.
    ///
    /// # Errors
    /// If the name is already declared.
    pub fn declare_interface(
        &mut self,
        interface: ClassId,
        extends: &[ClassId],
        default_methods: bool,
    ) -> Result<(), GraphError> {
        let kind = Kind::interface(default_methods);
        self.declare(interface, Node { superclass: None, kind, reaches_defaults: false }, extends)
    }

    fn declare(&mut self, class: ClassId, node: Node, interfaces: &[ClassId]) -> Result<(), GraphError> {
        let graph = &mut self.graph;
        if graph.kind(class) != Kind::Undeclared {
            return Err(GraphError::Duplicate { class: graph.name(class).into() });
        }
        let start = graph.interface_pool.len();
        graph.interface_pool.extend_from_slice(interfaces);
        let end = u32::try_from(graph.interface_pool.len()).expect("fewer than 2³² interface edges");
        graph.nodes[class.index()] = node;
        graph.interface_ranges[class.index()] = start as u32..end;
        Ok(())
    }

    /// The names declared so far.
    pub fn declared_names(&self) -> impl Iterator<Item = &str> {
        self.graph.declared().map(|class| self.graph.name(class))
    }

    /// The binary name behind an id.
    pub fn name(&self, class: ClassId) -> &str {
        self.graph.name(class)
    }

    /// Checks the hierarchy and returns it. The builder is left empty, or on an error as it was.
    ///
    /// # Errors
    /// If a supertype is unknown or of the wrong kind, or inheritance runs in a cycle.
    pub fn build(&mut self) -> Result<ClassGraph, GraphError> {
        let object = self.graph.names.find(OBJECT).map(ClassId);
        for class in self.graph.declared() {
            self.check_supertypes(class, object)?;
        }
        let root = object.filter(|&object| self.graph.kind(object) == Kind::Class);
        let superclass = |class: ClassId| match self.graph.superclass(class) {
            _ if self.graph.kind(class) != Kind::Class => None,
            None if Some(class) == root => None,
            named if named.is_none() || named == object => root,
            named => named,
        };

        let mut edges =
            DiGraph::<(), Relation>::with_capacity(self.graph.nodes.len(), self.graph.nodes.len());
        self.graph.ids().for_each(|_| _ = edges.add_node(()));
        for class in self.graph.ids() {
            for (supertype, relation) in supertypes(superclass(class), self.graph.interfaces(class)) {
                edges.add_edge(node_of(class), node_of(supertype), relation);
            }
        }
        let subtypes_first = toposort(&edges, None).map_err(|_| self.cycle_in(&edges))?;
        let superclasses: Vec<_> = self.graph.ids().map(superclass).collect();

        let mut graph = std::mem::take(&mut self.graph);
        for class in subtypes_first.into_iter().rev().map(class_of) {
            let reaches_defaults = graph.reach_defaults(graph.interfaces(class));
            let node = &mut graph.nodes[class.index()];
            *node = Node { superclass: superclasses[class.index()], reaches_defaults, ..*node };
        }
        Ok(graph)
    }

    fn check_supertypes(&self, id: ClassId, object: Option<ClassId>) -> Result<(), GraphError> {
        let graph = &self.graph;
        for (super_id, relation) in supertypes(graph.superclass(id), graph.interfaces(id)) {
            let kind = match graph.kind(super_id) {
                Kind::Undeclared if Some(super_id) == object => Kind::Class,
                kind => kind,
            };
            check_supertype(graph.name(id), graph.name(super_id), kind, relation)?;
        }
        Ok(())
    }

    /// The shortest cycle through the first class that lies on one.
    fn cycle_in(&self, edges: &DiGraph<(), Relation>) -> GraphError {
        let start = (petgraph::algo::kosaraju_scc(edges).into_iter())
            .filter(|component| component.len() > 1 || edges.contains_edge(component[0], component[0]))
            .flatten()
            .min()
            .expect("sorting failed on a cycle");
        let mut came_from = vec![None; edges.node_count()];
        let mut queue = VecDeque::from([start]);
        while let (None, Some(node)) = (came_from[start.index()], queue.pop_front()) {
            for next in edges.neighbors(node) {
                if came_from[next.index()].is_none() {
                    came_from[next.index()] = Some(node);
                    queue.push_back(next);
                }
            }
        }
        let mut cycle: Vec<_> = std::iter::successors(came_from[start.index()], |&node| {
            came_from[node.index()].filter(|_| node != start)
        })
        .collect();
        cycle.reverse();
        let first_edge = edges.find_edge(start, cycle[1 % cycle.len()]).expect("the cycle follows edges");
        let name = |node| self.graph.name(class_of(node)).to_owned();
        GraphError::Cycle {
            class: name(start),
            relation: edges[first_edge],
            cycle: cycle.into_iter().map(name).collect(),
        }
    }
}

/// Whether a supertype of this kind can stand in this relation to a class.
pub(crate) fn check_supertype(
    class: &str,
    supertype: &str,
    kind: Kind,
    relation: Relation,
) -> Result<(), GraphError> {
    if kind != Kind::Undeclared && kind.is_interface() == (relation != Relation::Superclass) {
        return Ok(());
    }
    let (class, supertype) = (class.into(), supertype.into());
    Err(match kind {
        Kind::Undeclared => GraphError::UnknownSupertype { class, supertype, relation },
        Kind::Class => GraphError::NotAnInterface { class, supertype, relation },
        _ => GraphError::ExtendsInterface { class, interface: supertype },
    })
}

fn supertypes(
    superclass: Option<ClassId>,
    interfaces: &[ClassId],
) -> impl Iterator<Item = (ClassId, Relation)> {
    let interfaces =
        interfaces.iter().enumerate().map(|(at, &interface)| (interface, Relation::Interface(at)));
    superclass.map(|superclass| (superclass, Relation::Superclass)).into_iter().chain(interfaces)
}

fn node_of(class: ClassId) -> NodeIndex {
    NodeIndex::new(class.index())
}

fn class_of(node: NodeIndex) -> ClassId {
    ClassId::from_index(node.index())
}
