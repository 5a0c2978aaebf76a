//! The validated hierarchy of classes and interfaces.

use std::{borrow::Cow, ops::Range};

use crate::{NameId, NameTable};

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

/// Classes and interfaces with their supertypes. It has no cycle and no dangling name.
///
/// Methods that take a [`ClassId`] expect one from this graph or its builder.
#[derive(Clone, Debug, Default)]
pub struct ClassGraph {
    pub(crate) names: NameTable,
    pub(crate) nodes: Vec<Node>,
    pub(crate) interface_ranges: Vec<Range<u32>>,
    pub(crate) interface_pool: Vec<ClassId>,
}

impl ClassGraph {
    /// The declared class or interface of this name, in any form that [`binary_name`] accepts.
    pub fn find(&self, name: &str) -> Option<ClassId> {
        self.names.find(&binary_name(name)).map(ClassId).filter(|&id| self.kind(id) != Kind::Undeclared)
    }

    /// Its binary name, with dots.
    pub fn name(&self, class: ClassId) -> &str {
        self.names.name(class.0)
    }

    /// What it is.
    #[inline]
    pub fn kind(&self, class: ClassId) -> Kind {
        self.nodes[class.index()].kind
    }

    /// Its superclass, unless that is an undeclared [`OBJECT`].
    #[inline]
    pub fn superclass(&self, class: ClassId) -> Option<ClassId> {
        self.nodes[class.index()].superclass
    }

    /// Its direct superinterfaces, in declared order.
    pub fn interfaces(&self, class: ClassId) -> &[ClassId] {
        let range = &self.interface_ranges[class.index()];
        &self.interface_pool[range.start as usize..range.end as usize]
    }

    /// Every id in order, those of undeclared names too.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = ClassId> + Clone + use<> {
        self.names.ids().map(ClassId)
    }

    /// The declared classes and interfaces, in order of first mention.
    pub fn declared(&self) -> impl Iterator<Item = ClassId> + Clone {
        self.ids().filter(|&id| self.kind(id) != Kind::Undeclared)
    }
}
