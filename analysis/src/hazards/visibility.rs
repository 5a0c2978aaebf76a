//! What code in another package may do with a class.

use clinit_bytecode::{Access, ClassIndex, FieldIndex, MethodIndex, Program};

use super::Member;
use crate::classes::is_jdk_module;

pub(super) fn is_callable(access: Access) -> bool {
    access.is_public() && !access.is_synthetic()
}

pub(super) fn is_inheritable(access: Access) -> bool {
    (access.is_public() || access.is_protected()) && !access.is_synthetic()
}

#[derive(Clone, Copy)]
pub(super) struct Visibility<'p>(pub &'p Program);

impl Visibility<'_> {
    pub fn outer(self, class: ClassIndex) -> Option<ClassIndex> {
        self.0.find(self.0.class(class).nesting()?.outer?)
    }

    /// An enum constant's body, or another class that the source gives no name by which to ask for it.
    pub fn is_nameless(self, class: ClassIndex) -> bool {
        let class = self.0.class(class);
        class.access().is_synthetic() || class.nesting().is_some_and(|nesting| nesting.outer.is_none())
    }

    /// Whether source code in another package can name it.
    pub fn is_visible(self, class: ClassIndex) -> bool {
        let program = self.0;
        let is_unexported = is_jdk_module(&program.source(class).name)
            && !is_exported_by_the_jdk(&program.class(class).name().dotted());
        // A damaged class may be nested in itself.
        let outwards = std::iter::successors(Some(class), |&inner| self.outer(inner));
        let is_public = |class| match program.class(class).nesting() {
            Some(nesting) => nesting.outer.is_some() && is_callable(nesting.access),
            None => is_callable(program.class(class).access()),
        };
        !is_unexported && outwards.take(32).all(is_public)
    }

    /// An inner class is made with an object of its outer class, and a protected one is named from a subclass of that.
    pub fn needs_its_outer_class(self, class: ClassIndex) -> bool {
        let outer = self.outer(class).filter(|&outer| self.is_visible(outer));
        let (Some(nesting), Some(outer)) = (self.0.class(class).nesting(), outer) else { return false };
        let mut methods = self.0.methods(class).map(|method| self.0.method(method));
        let can_be_made = methods.any(|method| method.name == "<init>" && is_inheritable(method.access));
        match nesting.access.is_protected() {
            true => {
                self.subclass_constructor(outer).is_some()
                    && (can_be_made || self.static_member(class).is_some())
            }
            false => {
                is_callable(nesting.access)
                    && !nesting.access.is_static()
                    && can_be_made
                    && self.constructor(outer).is_some()
            }
        }
    }

    pub fn static_member(self, class: ClassIndex) -> Option<Member> {
        let class = self.0.class(class);
        let is_open = |access: Access| is_callable(access) && access.is_static();
        let mut fields = (0..class.field_count()).map(|number| class.field(number));
        // The compiler copies a constant to where it is used, and a dex file does not show a constant zero.
        let is_constant = |field: &clinit_bytecode::Field<'_>| {
            field.access.is_final()
                && (field.has_constant
                    || (class.dex_place().is_some() && field.descriptor.as_bytes().len() == 1))
        };
        let field = fields.find(|field| is_open(field.access) && !is_constant(field));
        let methods = (0..class.method_count()).map(|number| class.method(number));
        let method = methods.filter(|method| is_open(method.access) && !method.name.starts_with("<"));
        let method =
            method.min_by_key(|method| (method.name == "main", !method.descriptor.starts_with("()")));
        (field.map(|field| Member::StaticField { name: field.name.to_string() })).or(method.map(|method| {
            Member::StaticMethod { name: method.name.to_string(), descriptor: method.descriptor.to_string() }
        }))
    }

    pub fn constructor(self, class: ClassIndex) -> Option<Member> {
        let (program, definition) = (self.0, self.0.class(class));
        if definition.access().is_interface() {
            return (program.has_default_methods(class) && !definition.is_sealed())
                .then_some(Member::Subtype { constructor: None });
        }
        let descriptor = |method| program.method(method).descriptor.to_string();
        (self.public_constructor(class).map(|method| Member::Constructor { descriptor: descriptor(method) }))
            .or_else(|| {
                Some(Member::Subtype { constructor: Some(descriptor(self.subclass_constructor(class)?)) })
            })
    }

    pub fn public_constructor(self, class: ClassIndex) -> Option<MethodIndex> {
        self.constructors(class).find(|&method| self.can_make_with(method))
    }

    /// The one by which another package could extend the class.
    pub fn subclass_constructor(self, class: ClassIndex) -> Option<MethodIndex> {
        let definition = self.0.class(class);
        let is_open = !definition.access().is_final() && !definition.is_sealed();
        self.constructors(class).find(|&method| is_open && is_inheritable(self.0.method(method).access))
    }

    /// Those with the fewest parameters first. An inner class has none to offer, since it needs an outer object.
    fn constructors(self, class: ClassIndex) -> impl Iterator<Item = MethodIndex> + use<> {
        let program = self.0;
        let is_inner = program.class(class).nesting().is_some_and(|nesting| !nesting.access.is_static());
        let is_one = |&method: &MethodIndex| !is_inner && program.method(method).name == "<init>";
        let mut found: Vec<_> = program.methods(class).filter(is_one).collect();
        found.sort_by_key(|&method| parameter_count(program, method));
        found.into_iter()
    }

    pub fn can_make_with(self, constructor: MethodIndex) -> bool {
        is_callable(self.0.method(constructor).access)
            && !self.0.class(constructor.class).access().is_abstract()
    }

    /// A public static field or method that gives an object of a class: its own, or that of the class around it.
    pub fn source_of(self, class: ClassIndex) -> Option<Source> {
        let program = self.0;
        let gives_one = |access: Access, given: clinit_bytecode::Text<'_>| {
            is_callable(access)
                && access.is_static()
                && given.class_of_descriptor() == Some(program.class(class).name())
        };
        [class].into_iter().chain(self.outer(class)).find_map(|owner| {
            let field = program
                .fields(owner)
                .find(|&it| gives_one(program.field(it).access, program.field(it).descriptor));
            let result = |method| clinit_flow::split_descriptor(program.method(method).descriptor).1;
            let factories =
                program.methods(owner).filter(|&it| gives_one(program.method(it).access, result(it)));
            let factory = || factories.min_by_key(|&it| parameter_count(program, it)).map(Source::Factory);
            field.map(Source::Field).or_else(factory)
        })
    }
}

/// Where outside code gets an object that it cannot make.
#[derive(Clone, Copy)]
pub(super) enum Source {
    Field(FieldIndex),
    Factory(MethodIndex),
}

fn parameter_count(program: &Program, method: MethodIndex) -> usize {
    clinit_flow::split_descriptor(program.method(method).descriptor).0.len()
}

fn is_exported_by_the_jdk(name: &str) -> bool {
    const OPEN: [&str; 8] = [
        "java.",
        "javax.",
        "org.",
        "jdk.",
        "sun.misc.",
        "com.sun.source.",
        "com.sun.jdi.",
        "com.sun.net.httpserver.",
    ];
    const CLOSED: [&str; 6] =
        [".internal.", "jdk.tools.", "jdk.vm.", "java.awt.peer.", "java.awt.dnd.peer.", "jdk.graal."];
    OPEN.iter().any(|package| name.starts_with(package)) && !CLOSED.iter().any(|part| name.contains(part))
}
