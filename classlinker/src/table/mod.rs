//! A class table for a VM that has none of its own.

mod additions;
mod definition;
mod index;
mod loading;

use std::fmt;

use crate::{
    ClassGraph, ClassId, ClassState, Classes, GraphError, Hierarchy, Kind, LoaderId, OBJECT, Relation,
    binary_name, builder::check_supertype, graph::Node, sync::Mutex,
};
pub(crate) use additions::{Added, Additions};
pub use definition::{Definition, Supertype};

/// Classes and their states. Any thread can define one while others are initialized: no reader waits for that, and
/// every id stays valid. Classes are never unloaded.
pub struct ClassTable {
    graph: ClassGraph,
    first_states: Box<[ClassState]>,
    later_states: boxcar::Vec<ClassState>,
    defining: Mutex<()>,
}

impl ClassTable {
    /// A table that begins with these classes, none of them initialized. The default begins with none.
    pub fn new(mut graph: ClassGraph) -> Self {
        let state = |class| match graph.kind(class) {
            Kind::Undeclared if graph.name(class) == OBJECT => ClassState::initialized(),
            Kind::Undeclared => ClassState::erroneous(),
            _ => ClassState::default(),
        };
        let first_states = graph.ids().map(state).collect();
        graph.additions.get_or_insert_default();
        Self { graph, first_states, later_states: boxcar::Vec::new(), defining: Mutex::default() }
    }

    /// The classes so far, with their names and supertypes.
    pub fn graph(&self) -> &ClassGraph {
        &self.graph
    }

    /// Whether a class is fully initialized. If so, all that its initializer wrote is visible to the caller.
    #[inline]
    pub fn is_initialized(&self, class: ClassId) -> bool {
        self.state(&class).is_initialized()
    }

    /// Adds a class whose supertypes are defined. [`load`](Self::load) finds them too. The id is always a
    /// new one, even for a name that a builder only interned.
    ///
    /// # Errors
    /// If its loader has that name already, or a supertype is unknown, of the wrong kind or the class itself.
    /// The table is then as it was.
    pub fn define(&self, definition: Definition) -> Result<ClassId, GraphError> {
        let _alone = self.defining.lock();
        if self.graph.find_in(definition.defining_loader(), &definition.name).is_some() {
            return Err(GraphError::Duplicate { class: definition.name });
        }
        let (loader, added) = (definition.defining_loader(), self.check(definition)?);
        // The state comes first, since whoever sees the class may ask for it.
        let class =
            ClassId::from_index(self.first_states.len() + self.later_states.push(ClassState::default()));
        self.additions().classes.push(added);
        self.additions().make_known(&self.graph, loader, class);
        Ok(class)
    }

    /// Has a loader know another's class. If it has come by that name meanwhile, that class stands.
    fn share(&self, loader: LoaderId, class: ClassId) -> ClassId {
        let (_alone, name) = (self.defining.lock(), self.graph.name(class));
        self.graph.find_in(loader, name).unwrap_or_else(|| {
            self.additions().make_known(&self.graph, loader, class);
            class
        })
    }

    fn additions(&self) -> &Additions {
        self.graph.additions.as_ref().expect("a table's graph can grow")
    }

    fn check(&self, definition: Definition) -> Result<Added, GraphError> {
        let Definition { name, kind, superclass, interfaces, .. } = &definition;
        let named = superclass.as_ref().filter(|superclass| !self.is_implied(superclass));
        let superclass =
            match named.map(|named| self.resolve(&definition, named, Relation::Superclass)).transpose()? {
                Some(superclass) if kind.is_interface() && self.graph.name(superclass) != OBJECT => {
                    let superclass = self.graph.name(superclass).into();
                    return Err(GraphError::InterfaceWithSuperclass { class: name.clone(), superclass });
                }
                _ if kind.is_interface() => None,
                named => named
                    .or_else(|| self.graph.find(OBJECT).filter(|&root| self.graph.kind(root) == Kind::Class)),
            };
        let resolve =
            |(position, interface)| self.resolve(&definition, interface, Relation::Interface(position));
        let interfaces: Box<[_]> = interfaces.iter().enumerate().map(resolve).collect::<Result<_, _>>()?;
        let node = Node { superclass, kind: *kind, reaches_defaults: self.graph.reach_defaults(&interfaces) };
        Ok(Added { node, loader: definition.defining_loader(), name: definition.name.into(), interfaces })
    }

    /// Whether it is the root class, which need not be defined and is the boot loader's for everyone.
    fn is_implied(&self, superclass: &Supertype) -> bool {
        match superclass {
            Supertype::Id(class) => {
                self.graph.kind(*class) == Kind::Undeclared && self.graph.name(*class) == OBJECT
            }
            Supertype::Name(name) => binary_name(name) == OBJECT,
        }
    }

    fn resolve(
        &self,
        of: &Definition,
        supertype: &Supertype,
        relation: Relation,
    ) -> Result<ClassId, GraphError> {
        let class = || of.name.clone();
        let found = match supertype {
            Supertype::Id(found) => *found,
            Supertype::Name(name) => {
                self.graph.find_in(of.defining_loader(), name).ok_or_else(|| match binary_name(name) {
                    name if name == of.name => {
                        GraphError::Cycle { class: class(), cycle: vec![class()], relation }
                    }
                    name => GraphError::UnknownSupertype { class: class(), supertype: name.into(), relation },
                })?
            }
        };
        check_supertype(&of.name, self.graph.name(found), self.graph.kind(found), relation).map(|()| found)
    }

    #[cold]
    fn later_state(&self, class: ClassId) -> &ClassState {
        self.later_states.get(class.index() - self.first_states.len()).expect("the id is from this table")
    }
}

impl Default for ClassTable {
    fn default() -> Self {
        Self::new(ClassGraph::default())
    }
}

impl Hierarchy for ClassTable {
    type Class = ClassId;

    fn key(&self, class: &ClassId) -> usize {
        class.index()
    }

    fn kind(&self, class: &ClassId) -> Kind {
        self.graph.kind(*class)
    }

    fn superclass(&self, class: &ClassId) -> Option<ClassId> {
        self.graph.superclass(*class)
    }

    fn interface(&self, class: &ClassId, position: usize) -> Option<ClassId> {
        self.graph.interface(class, position)
    }

    fn may_reach_defaults(&self, class: &ClassId) -> bool {
        self.graph.may_reach_defaults(class)
    }
}

impl Classes for ClassTable {
    #[inline]
    fn state<'a>(&'a self, class: &'a ClassId) -> &'a ClassState {
        self.first_states.get(class.index()).unwrap_or_else(|| self.later_state(*class))
    }
}

impl fmt::Debug for ClassTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClassTable").field("classes", &self.graph.declared().count()).finish_non_exhaustive()
    }
}
