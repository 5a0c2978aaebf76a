//! What the protocol needs to know of a VM's classes, and the supertypes that follow from it.

use std::{rc::Rc, sync::Arc};

use foldhash::HashSet;

use crate::{Kind, interface_walk::InterfaceWalk};

/// A VM's classes and their direct supertypes. A class's answers must never change.
pub trait Hierarchy {
    /// The VM's handle on a class: an index, a reference or an `Arc`.
    type Class: Clone;

    /// A number that no other class has, such as its index or its address.
    fn key(&self, class: &Self::Class) -> usize;

    /// Whether it is a class, or an interface with or without a non-abstract instance method.
    fn kind(&self, class: &Self::Class) -> Kind;

    /// Its superclass. An interface's is ignored.
    fn superclass(&self, class: &Self::Class) -> Option<Self::Class>;

    /// Its direct superinterface at a position in declared order, or `None` past the last.
    fn interface(&self, class: &Self::Class, position: usize) -> Option<Self::Class>;

    /// False if none of its interfaces, nor of theirs, has default methods. It only saves looking.
    fn may_reach_defaults(&self, class: &Self::Class) -> bool {
        self.interface(class, 0).is_some()
    }
}

macro_rules! through_pointers {
    ($($pointer:ty),*) => {$(
        impl<T: Hierarchy + ?Sized> Hierarchy for $pointer {
            type Class = T::Class;

            fn key(&self, class: &T::Class) -> usize {
                T::key(self, class)
            }

            fn kind(&self, class: &T::Class) -> Kind {
                T::kind(self, class)
            }

            fn superclass(&self, class: &T::Class) -> Option<T::Class> {
                T::superclass(self, class)
            }

            fn interface(&self, class: &T::Class, position: usize) -> Option<T::Class> {
                T::interface(self, class, position)
            }

            fn may_reach_defaults(&self, class: &T::Class) -> bool {
                T::may_reach_defaults(self, class)
            }
        }
    )*};
}

through_pointers!(&T, Box<T>, Rc<T>, Arc<T>);

/// The interfaces that a class initializes after its superclass, in order (JVMS 5.5, step 7). An interface has none.
pub fn initialized_interfaces<H: Hierarchy + ?Sized>(classes: &H, class: &H::Class) -> Vec<H::Class> {
    let mut found = Vec::new();
    add_interfaces(classes, class, &mut InterfaceWalk::default(), &mut found);
    found
}

/// Every supertype that is initialized before a class, in order, each once. An interface has none.
pub fn initialized_supertypes<H: Hierarchy + ?Sized>(classes: &H, class: &H::Class) -> Vec<H::Class> {
    let mut seen = HashSet::default();
    let chain: Vec<_> = std::iter::successors(Some(class.clone()), |below| superclass_of(classes, below))
        .take_while(|class| seen.insert(classes.key(class)))
        .collect();
    let (mut walk, mut found) = (InterfaceWalk::default(), Vec::new());
    for class in chain.into_iter().rev() {
        add_interfaces(classes, &class, &mut walk, &mut found);
        found.push(class);
    }
    found.pop();
    found
}

/// A class file names `Object` as an interface's superclass, but an interface initializes no supertype.
#[inline(always)]
pub(crate) fn superclass_of<H: Hierarchy + ?Sized>(classes: &H, class: &H::Class) -> Option<H::Class> {
    classes.superclass(class).filter(|_| !classes.kind(class).is_interface())
}

#[inline(always)]
pub(crate) fn may_initialize_interfaces<H: Hierarchy + ?Sized>(classes: &H, class: &H::Class) -> bool {
    classes.may_reach_defaults(class) && !classes.kind(class).is_interface()
}

fn add_interfaces<H: Hierarchy + ?Sized>(
    classes: &H,
    class: &H::Class,
    walk: &mut InterfaceWalk<H::Class>,
    found: &mut Vec<H::Class>,
) {
    if may_initialize_interfaces(classes, class) {
        walk.begin(class.clone(), 0);
        found.extend(std::iter::from_fn(|| walk.next(classes)));
    }
}
