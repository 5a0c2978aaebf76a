//! The validated hierarchy of classes and interfaces.

use std::{borrow::Cow, ops::Range};

use crate::{
    Hierarchy, NameId, NameTable,
    table::{Added, Additions},
};

/// The root class. It need not be declared; if it is, it is the superclass of every class that names none.
pub const OBJECT: &str = "java.lang.Object";

/// Turns `a/b/C` and `La/b/C;` into `a.b.C`.
pub fn binary_name(name: &str) -> Cow<'_, str> {
    let name = name.strip_suffix(';').and_then(|name| name.strip_prefix('L')).unwrap_or(name);
    if memchr::memchr(b'/', name.as_bytes()).is_some() { name.replace('/', ".").into() } else { name.into() }
}

/// A class or interface of one graph. Ids are dense, so tables about classes can be plain vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClassId(pub(crate) NameId);

impl ClassId {
    /// Its position among the graph's ids, from zero.
    #[inline]
    pub fn index(self) -> usize {
        self.0.index()
    }

    pub(crate) fn from_index(index: usize) -> Self {
        Self(NameId::from_index(index))
    }
}

/// A class loader, by any number that the VM chooses. One name under two loaders is two classes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LoaderId(pub u64);

impl LoaderId {
    /// Number zero, which has the classes of a [`GraphBuilder`](crate::GraphBuilder).
    pub const BOOT: Self = Self(0);
}

/// What a name stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// The name was only mentioned.
    #[default]
    Undeclared,
    /// A class.
    Class,
    /// An interface that no implementer initializes.
    Interface,
    /// An interface with a non-abstract instance method, which its implementers initialize.
    InterfaceWithDefaults,
}

impl Kind {
    /// That of an interface. With a non-abstract instance method, it has default methods.
    pub fn interface(default_methods: bool) -> Self {
        if default_methods { Self::InterfaceWithDefaults } else { Self::Interface }
    }

    /// Whether it is an interface of either kind.
    pub fn is_interface(self) -> bool {
        matches!(self, Self::Interface | Self::InterfaceWithDefaults)
    }
}

/// What the protocol reads for every class, kept small and apart from the rest.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Node {
    pub superclass: Option<ClassId>,
    pub kind: Kind,
    /// One of its interfaces, or of theirs, has default methods.
    pub reaches_defaults: bool,
}

/// Classes and interfaces with their supertypes. It has no cycle and no dangling name. The graph of a
/// [`ClassTable`](crate::ClassTable) grows as classes are defined.
///
/// Methods that take a [`ClassId`] expect one from this graph or its builder.
#[derive(Clone, Debug, Default)]
pub struct ClassGraph {
    pub(crate) names: NameTable,
    pub(crate) nodes: Vec<Node>,
    pub(crate) interface_ranges: Vec<Range<u32>>,
    pub(crate) interface_pool: Vec<ClassId>,
    /// The classes that came after the builder's, whose ids follow on.
    pub(crate) additions: Option<Box<Additions>>,
}

impl ClassGraph {
    /// The boot loader's class or interface of this name, in any form that [`binary_name`] accepts.
    pub fn find(&self, name: &str) -> Option<ClassId> {
        self.find_in(LoaderId::BOOT, name)
    }

    /// The one that a loader has defined, or has been given by another in [`ClassTable::load`](crate::ClassTable::load).
    pub fn find_in(&self, loader: LoaderId, name: &str) -> Option<ClassId> {
        let name = binary_name(name);
        let built = (loader == LoaderId::BOOT).then(|| self.names.find(&name)).flatten().map(ClassId);
        built
            .filter(|&id| self.kind(id) != Kind::Undeclared)
            .or_else(|| self.additions.as_ref()?.find(self, loader, &name))
    }

    /// Its binary name, with dots.
    pub fn name(&self, class: ClassId) -> &str {
        if class.index() < self.nodes.len() { self.names.name(class.0) } else { &self.added(class).name }
    }

    /// The loader that defined it.
    pub fn loader(&self, class: ClassId) -> LoaderId {
        if class.index() < self.nodes.len() { LoaderId::BOOT } else { self.added(class).loader }
    }

    /// What it is.
    #[inline]
    pub fn kind(&self, class: ClassId) -> Kind {
        self.node(class).kind
    }

    /// Its superclass, unless that is an undeclared [`OBJECT`].
    #[inline]
    pub fn superclass(&self, class: ClassId) -> Option<ClassId> {
        self.node(class).superclass
    }

    /// Its direct superinterfaces, in declared order.
    pub fn interfaces(&self, class: ClassId) -> &[ClassId] {
        match self.interface_ranges.get(class.index()) {
            Some(range) => &self.interface_pool[range.start as usize..range.end as usize],
            None => &self.added(class).interfaces,
        }
    }

    /// Every id so far in order, those of undeclared names too.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = ClassId> + Clone + use<> {
        let added = self.additions.as_ref().map_or(0, |additions| additions.classes.count());
        (0..self.nodes.len() + added).map(ClassId::from_index)
    }

    /// The declared classes and interfaces, in order of first mention.
    pub fn declared(&self) -> impl Iterator<Item = ClassId> + Clone {
        self.ids().filter(|&id| self.kind(id) != Kind::Undeclared)
    }

    /// Whether one of these interfaces, or of theirs, has default methods.
    pub(crate) fn reach_defaults(&self, interfaces: &[ClassId]) -> bool {
        let mut nodes = interfaces.iter().map(|&interface| self.node(interface));
        nodes.any(|node| node.kind == Kind::InterfaceWithDefaults || node.reaches_defaults)
    }

    #[inline]
    fn node(&self, class: ClassId) -> &Node {
        self.nodes.get(class.index()).unwrap_or_else(|| &self.added(class).node)
    }

    #[cold]
    fn added(&self, class: ClassId) -> &Added {
        let added = self
            .additions
            .as_ref()
            .and_then(|additions| additions.classes.get(class.index() - self.nodes.len()));
        added.expect("the id is from this graph")
    }
}

impl Hierarchy for ClassGraph {
    type Class = ClassId;

    #[inline]
    fn key(&self, class: &ClassId) -> usize {
        class.index()
    }

    #[inline]
    fn kind(&self, class: &ClassId) -> Kind {
        self.node(*class).kind
    }

    #[inline]
    fn superclass(&self, class: &ClassId) -> Option<ClassId> {
        self.node(*class).superclass
    }

    fn interface(&self, class: &ClassId, position: usize) -> Option<ClassId> {
        self.interfaces(*class).get(position).copied()
    }

    #[inline]
    fn may_reach_defaults(&self, class: &ClassId) -> bool {
        self.node(*class).reaches_defaults
    }
}
