//! What code in another package may do with a class or method.

use clinit_bytecode::{Access, ClassIndex, MethodIndex};

use super::{Member, Reach, Search, doors::Door, graph::use_of};
use crate::classes::is_jdk_module;

fn is_callable(access: Access) -> bool {
    access.is_public() && !access.is_synthetic()
}

fn is_inheritable(access: Access) -> bool {
    (access.is_public() || access.is_protected()) && !access.is_synthetic()
}

impl Search<'_> {
    /// A member of the class itself that initializes it.
    pub(super) fn door_of(&self, class: ClassIndex, reach: Reach) -> Option<Door> {
        let public = match self.name_for(class) {
            Some(named) if named == class => {
                self.static_member(class).or_else(|| self.constructor(class)).map(|member| (class, member))
            }
            Some(heir) => self.static_member(class).map(|member| (heir, member)),
            None => None,
        };
        let public = public.or_else(|| self.needs_its_outer_class(class).then_some((class, Member::Other)));
        let (named, member) = public.or((reach == Reach::Reflection).then_some((class, Member::ForName)))?;
        let mut events = Vec::from_iter(self.outer(class).filter(|_| member == Member::Other).map(use_of));
        events.push(use_of(class));
        Some(Door { entry: self.entry(named, class, member), events: events.into() })
    }

    /// The class itself, or else a public subclass through which its members are inherited.
    fn name_for(&self, class: ClassIndex) -> Option<ClassIndex> {
        let heirs = self
            .graph
            .requesters(class)
            .iter()
            .filter(|&&heir| self.graph.node(heir).superclass == Some(class));
        [&class].into_iter().chain(heirs).copied().find(|&named| self.is_visible(named))
    }

    fn outer(&self, class: ClassIndex) -> Option<ClassIndex> {
        self.program.find(self.program.class(class).nesting()?.outer?)
    }

    /// An inner class is made with an object of its outer class, and a protected one is named from a subclass of that.
    fn needs_its_outer_class(&self, class: ClassIndex) -> bool {
        let outer = self.outer(class).filter(|&outer| self.is_visible(outer));
        let (Some(nesting), Some(outer)) = (self.program.class(class).nesting(), outer) else { return false };
        let can_be_made = self
            .program
            .methods(class)
            .map(|it| self.program.method(it))
            .any(|it| it.name == "<init>" && is_inheritable(it.access));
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

    /// A call of this very method.
    pub(super) fn door_at(&mut self, method: MethodIndex) -> Option<Door> {
        if !self.doors.contains_key(&method) {
            let door = self.trace_door_at(method);
            self.doors.insert(method, door);
        }
        self.doors[&method].clone()
    }

    fn trace_door_at(&mut self, method: MethodIndex) -> Option<Door> {
        let (program, class, declared) = (self.program, method.class, self.program.method(method));
        let named = self.name_for(class).filter(|_| is_inheritable(declared.access))?;
        let (name, descriptor) = (declared.name.to_string(), declared.descriptor.to_string());
        let descriptor_of = |method| program.method(method).descriptor.to_string();
        let is_public = declared.access.is_public();
        let made = self.constructors(named).find(|&made| is_public && self.can_make_with(made));
        let extended = self.subclass_constructor(named);
        let (member, methods) = if declared.access.is_static() && is_public {
            (Member::StaticMethod { name, descriptor }, vec![method])
        } else if declared.access.is_static() {
            (
                Member::ProtectedMethod { constructor: descriptor_of(extended?), name, descriptor },
                vec![method],
            )
        } else if name == "<init>" && named == class && self.can_make_with(method) {
            (Member::Constructor { descriptor }, vec![method])
        } else if name == "<init>" {
            (extended.filter(|_| named == class).map(|_| Member::Other)?, vec![method])
        } else if let Some(made) = made {
            (
                Member::InstanceMethod { constructor: descriptor_of(made), name, descriptor },
                vec![made, method],
            )
        } else if let Some(door) = is_public.then(|| self.door_on_a_static(named, method)).flatten() {
            return Some(door);
        } else {
            (Member::Other, vec![extended?, method])
        };
        let trace = self.graph.tracer.calls(named, &methods);
        let mut entry = self.entry(named, class, member);
        if entry.member == Member::Other {
            entry.text += &format!(
                ", for its {}",
                if declared.name == "<init>" { "constructor".into() } else { program.method_name(method) }
            );
        }
        Some(Door { entry, events: self.graph.events(trace) })
    }

    /// A call on a singleton, or on what a factory gives: a static member of the class, or of the one around it.
    fn door_on_a_static(&mut self, class: ClassIndex, method: MethodIndex) -> Option<Door> {
        let (program, declared) = (self.program, self.program.method(method));
        let wanted = [b"L", program.class(class).name().as_bytes(), b";"].concat();
        let gives_one =
            |access: Access, given: &[u8]| is_callable(access) && access.is_static() && given == wanted;
        let (owner, source, trace) = [class].into_iter().chain(self.outer(class)).find_map(|owner| {
            let mut fields = program.fields(owner);
            if let Some(field) = fields
                .find(|&it| gives_one(program.field(it).access, program.field(it).descriptor.as_bytes()))
            {
                let source = Member::StaticField { name: program.field(field).name.to_string() };
                return Some((owner, source, self.graph.tracer.call_on_static(field, method)));
            }
            let result = |it| {
                program
                    .method(it)
                    .descriptor
                    .as_bytes()
                    .rsplit(|&byte| byte == b')')
                    .next()
                    .unwrap_or_default()
            };
            let factories =
                self.program.methods(owner).filter(|&it| gives_one(program.method(it).access, result(it)));
            let factory = factories.min_by_key(|&it| program.method(it).descriptor.as_bytes().len())?;
            let (name, descriptor) =
                (program.method(factory).name.to_string(), program.method(factory).descriptor.to_string());
            Some((
                owner,
                Member::StaticMethod { name, descriptor },
                self.graph.tracer.calls(class, &[factory, method]),
            ))
        })?;
        let mut entry = self.entry(owner, owner, source.clone());
        entry.text += &format!(
            ".{}{}",
            program.method_name(method),
            super::names::arguments(&declared.descriptor.decode())
        );
        let (name, descriptor) = (declared.name.to_string(), declared.descriptor.to_string());
        entry.member = Member::OnStatic { source: source.into(), name, descriptor };
        Some(Door { entry, events: self.graph.events(trace) })
    }

    fn static_member(&self, class: ClassIndex) -> Option<Member> {
        let class = self.program.class(class);
        let is_door = |access: Access| is_callable(access) && access.is_static();
        let mut fields = (0..class.field_count()).map(|number| class.field(number));
        // The compiler copies a constant to where it is used, and a dex file does not show a constant zero.
        let is_constant = |field: &clinit_bytecode::Field<'_>| {
            field.access.is_final()
                && (field.has_constant
                    || (class.dex_place().is_some() && field.descriptor.as_bytes().len() == 1))
        };
        let field = fields.find(|field| is_door(field.access) && !is_constant(field));
        let methods = (0..class.method_count()).map(|number| class.method(number));
        let method = methods.filter(|method| is_door(method.access) && !method.name.starts_with("<"));
        let method =
            method.min_by_key(|method| (method.name == "main", !method.descriptor.starts_with("()")));
        (field.map(|field| Member::StaticField { name: field.name.to_string() })).or(method.map(|method| {
            Member::StaticMethod { name: method.name.to_string(), descriptor: method.descriptor.to_string() }
        }))
    }

    fn constructor(&self, class: ClassIndex) -> Option<Member> {
        let (program, definition) = (self.program, self.program.class(class));
        if definition.access().is_interface() {
            return (program.has_default_methods(class) && !definition.is_sealed())
                .then_some(Member::Subtype { constructor: None });
        }
        let descriptor = |method| program.method(method).descriptor.to_string();
        let made = self.constructors(class).find(|&method| self.can_make_with(method));
        (made.map(|method| Member::Constructor { descriptor: descriptor(method) })).or_else(|| {
            Some(Member::Subtype { constructor: Some(descriptor(self.subclass_constructor(class)?)) })
        })
    }

    /// The one by which another package could extend the class.
    fn subclass_constructor(&self, class: ClassIndex) -> Option<MethodIndex> {
        let definition = self.program.class(class);
        let is_open = !definition.access().is_final() && !definition.is_sealed();
        self.constructors(class).find(|&method| is_open && is_inheritable(self.program.method(method).access))
    }

    /// Those with the fewest parameters first. An inner class has none to offer, since it needs an outer object.
    fn constructors(&self, class: ClassIndex) -> impl Iterator<Item = MethodIndex> + use<> {
        let (program, definition) = (self.program, self.program.class(class));
        let is_inner = definition.nesting().is_some_and(|nesting| !nesting.access.is_static());
        let mut found: Vec<_> = self
            .program
            .methods(class)
            .filter(|&method| !is_inner && program.method(method).name == "<init>")
            .collect();
        found.sort_by_key(|&method| program.method(method).descriptor.as_bytes().len());
        found.into_iter()
    }

    fn can_make_with(&self, constructor: MethodIndex) -> bool {
        is_callable(self.program.method(constructor).access)
            && !self.program.class(constructor.class).access().is_abstract()
    }

    /// Whether source code in another package can name it.
    fn is_visible(&self, class: ClassIndex) -> bool {
        let (program, name) = (self.program, self.program.class(class).name().dotted());
        let is_unexported = is_jdk_module(&program.source(class).name) && !self.is_exported_by_the_jdk(&name);
        // A damaged class may be nested in itself.
        let outwards = std::iter::successors(Some(class), |&inner| self.outer(inner));
        let is_public = |class| match program.class(class).nesting() {
            Some(nesting) => nesting.outer.is_some() && is_callable(nesting.access),
            None => is_callable(program.class(class).access()),
        };
        !is_unexported && outwards.take(32).all(is_public)
    }

    fn is_exported_by_the_jdk(&self, name: &str) -> bool {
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
}
