//! The supertypes that initializing a class takes with it.

use crate::{ClassIndex, Program, Role};

#[doc(hidden)]
impl Program {
    /// A class's superclass, if the program has it.
    pub fn superclass(&self, class: ClassIndex) -> Option<ClassIndex> {
        self.find(self.class(class).superclass()?)
    }

    /// Those of a class's direct interfaces that the program has, in declared order.
    pub fn interfaces(&self, class: ClassIndex) -> impl Iterator<Item = ClassIndex> {
        self.class(class).interfaces().into_iter().filter_map(|name| self.find(name))
    }

    /// Whether it is an interface that is initialized with the classes that implement it.
    pub fn has_default_methods(&self, class: ClassIndex) -> bool {
        let class = self.class(class);
        // ART, unlike HotSpot, does not count private methods.
        let counts = |access: crate::Access| !access.is_private() || class.dex_place().is_none();
        let mut methods = (0..class.method_count()).map(|number| class.method(number).access);
        class.access().is_interface()
            && methods.any(|access| !access.is_abstract() && !access.is_static() && counts(access))
    }

    /// Warns of each circle among the supertypes of the inputs. The JDK's classes lead back to none, and are not read.
    pub(crate) fn warn_of_circular_hierarchies(&self) {
        #[derive(Clone, Copy, PartialEq)]
        enum Visit {
            NotYet,
            OnPath,
            Done,
        }
        let supertypes = |class| {
            let names = self.class(class).interfaces().into_iter().chain(self.class(class).superclass());
            names
                .filter(|&name| self.role_of(name) != Some(Role::Platform))
                .filter_map(|name| self.find(name))
        };
        let (mut visits, mut path) = (vec![Visit::NotYet; self.class_count()], Vec::new());
        for start in self.input_classes() {
            let mut next = Some(start);
            loop {
                match next.map(|class| (class, visits[class.index()])) {
                    Some((class, Visit::NotYet)) => {
                        visits[class.index()] = Visit::OnPath;
                        path.push((class, supertypes(class)));
                    }
                    Some((class, Visit::OnPath)) => self.warn_of_circle(class),
                    Some((_, Visit::Done)) => {}
                    None => path.pop().into_iter().for_each(|(class, _)| visits[class.index()] = Visit::Done),
                }
                let Some((_, above)) = path.last_mut() else { break };
                next = above.next();
            }
        }
    }

    #[cold]
    pub(crate) fn warn_of_circle(&self, class: ClassIndex) {
        let name = self.name(class);
        self.warn_of_class(class, &format!("{name:.300} is its own supertype, so no runtime can load it"));
    }
}
