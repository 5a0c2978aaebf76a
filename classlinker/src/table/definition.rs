//! What a class file says of a class's place in the hierarchy.

use crate::{ClassId, Kind, LoaderId, Relation, binary_name};

/// A supertype, as a class that is defined or as a name under the subtype's loader.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Supertype {
    /// A class of any loader.
    Id(ClassId),
    /// A name in any form that [`binary_name`] accepts.
    Name(String),
}

impl From<ClassId> for Supertype {
    fn from(class: ClassId) -> Self {
        Self::Id(class)
    }
}

impl From<&str> for Supertype {
    fn from(name: &str) -> Self {
        Self::Name(name.into())
    }
}

impl From<String> for Supertype {
    fn from(name: String) -> Self {
        Self::Name(name)
    }
}

/// A class or interface to define. It has no supertype until it is given some.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    pub(super) loader: Option<LoaderId>,
    pub(super) name: String,
    pub(super) kind: Kind,
    pub(super) superclass: Option<Supertype>,
    pub(super) interfaces: Vec<Supertype>,
}

impl Definition {
    /// A class, named in any form that [`binary_name`] accepts.
    pub fn class(name: &str) -> Self {
        let name = binary_name(name).into();
        Self { loader: None, name, kind: Kind::Class, superclass: None, interfaces: Vec::new() }
    }

    /// An interface. With a non-abstract instance method, it has default methods.
    pub fn interface(name: &str, default_methods: bool) -> Self {
        let kind = Kind::interface(default_methods);
        Self { kind, ..Self::class(name) }
    }

    /// Its defining loader. Without one, that is the loader that [`load`](super::ClassTable::load) asked, or else
    /// the boot loader.
    #[must_use]
    pub fn loader(self, loader: LoaderId) -> Self {
        Self { loader: Some(loader), ..self }
    }

    /// Its superclass. [`OBJECT`](crate::OBJECT) need not be defined, and is the only one that an interface can name.
    #[must_use]
    pub fn superclass(self, superclass: impl Into<Supertype>) -> Self {
        Self { superclass: Some(superclass.into()), ..self }
    }

    /// Its direct superinterfaces, in order.
    #[must_use]
    pub fn interfaces(self, interfaces: impl IntoIterator<Item: Into<Supertype>>) -> Self {
        Self { interfaces: interfaces.into_iter().map(Into::into).collect(), ..self }
    }

    pub(super) fn defining_loader(&self) -> LoaderId {
        self.loader.unwrap_or(LoaderId::BOOT)
    }

    pub(super) fn relations(&self) -> impl Iterator<Item = Relation> + use<> {
        let superclass = self.superclass.is_some().then_some(Relation::Superclass);
        superclass.into_iter().chain((0..self.interfaces.len()).map(Relation::Interface))
    }

    pub(super) fn supertype(&mut self, relation: Relation) -> &mut Supertype {
        match relation {
            Relation::Superclass => self.superclass.as_mut().expect("it is one of `relations`"),
            Relation::Interface(position) => &mut self.interfaces[position],
        }
    }
}
