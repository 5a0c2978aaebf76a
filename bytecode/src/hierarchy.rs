//! The supertypes that initializing a class takes with it.

use crate::{ClassIndex, Program};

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
}
