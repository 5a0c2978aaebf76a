//! A recording's classes, as the hierarchy that the protocol walks.

use clinit_agent::events::{Class, ClassKey};
use clinit_classlinker::{Hierarchy, Kind};

pub struct Shapes<F> {
    pub shape: F,
    /// Whether each interface counts as having default methods.
    pub takes_every_interface: bool,
}

impl<'a, F: Fn(ClassKey) -> Option<&'a Class<'a>>> Hierarchy for Shapes<F> {
    type Class = ClassKey;

    fn key(&self, &class: &ClassKey) -> usize {
        class as usize
    }

    fn kind(&self, &class: &ClassKey) -> Kind {
        match (self.shape)(class) {
            Some(shape) if shape.interface => {
                Kind::interface(shape.default_methods || self.takes_every_interface)
            }
            _ => Kind::Class,
        }
    }

    fn superclass(&self, &class: &ClassKey) -> Option<ClassKey> {
        (self.shape)(class)?.superclass
    }

    fn interface(&self, &class: &ClassKey, position: usize) -> Option<ClassKey> {
        (self.shape)(class)?.interfaces.get(position).copied()
    }
}
