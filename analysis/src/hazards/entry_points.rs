//! The uses of one class or method that can set a thread on its way.

use std::rc::Rc;

use clinit_bytecode::{ClassIndex, MethodIndex};
use clinit_flow::{Effect, Event};

use super::{
    Entry, Member,
    app::App,
    graph::Graph,
    names::{Names, arguments},
    visibility::{Source, Visibility, is_callable, is_inheritable},
};

/// Whose code can start a thread.
#[derive(Clone, Copy)]
pub(super) enum Caller<'a> {
    /// An app's own.
    App(&'a App),
    /// Any, from another package.
    Public,
    /// That, and `Class.forName`.
    Reflection,
}

/// An entry, and what its thread then does.
#[derive(Clone)]
pub(super) struct EntryPoint {
    pub entry: Entry,
    pub events: Rc<[Event]>,
}

impl EntryPoint {
    /// How many objects a caller has to come by first. An entry with few is the likelier to be used, and to be proved.
    pub fn objects_needed(&self) -> usize {
        let count = |descriptor: &str| {
            let parameters = descriptor.split(')').next().unwrap_or_default();
            parameters.matches(';').count() - parameters.matches("Ljava/lang/String;").count()
        };
        match &self.entry.member {
            Member::StaticMethod { descriptor, .. } | Member::Constructor { descriptor } => count(descriptor),
            Member::InstanceMethod { constructor, descriptor, .. } => {
                1 + count(constructor) + count(descriptor)
            }
            Member::OnStatic { descriptor, .. } | Member::ProtectedMethod { descriptor, .. } => {
                1 + count(descriptor)
            }
            Member::Other => usize::MAX,
            _ => 0,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct EntryPoints<'a> {
    pub caller: Caller<'a>,
}

impl EntryPoints<'_> {
    /// A member of the class itself that initializes it.
    pub fn of_class(
        &self,
        graph: &Graph<'_, '_>,
        class: ClassIndex,
        may_reflect: bool,
    ) -> Option<EntryPoint> {
        let (visibility, names) = (Visibility(graph.program), Names(graph.program));
        let mut events = vec![Effect::Use(class).into()];
        if let Caller::App(app) = self.caller {
            let entry = || Entry {
                text: format!("Android makes {}", names.short(class)),
                ..names.entry(class, class, Member::Other)
            };
            return app
                .components
                .contains(&class)
                .then(|| EntryPoint { entry: entry(), events: events.into() });
        }
        let public = match name_for(graph, class) {
            Some(named) if named == class => visibility
                .static_member(class)
                .or_else(|| visibility.constructor(class))
                .map(|member| (class, member)),
            Some(heir) => visibility.static_member(class).map(|member| (heir, member)),
            None => None,
        };
        let public =
            public.or_else(|| visibility.needs_its_outer_class(class).then_some((class, Member::Other)));
        let reflects = may_reflect && matches!(self.caller, Caller::Reflection);
        let (named, member) = public.or(reflects.then_some((class, Member::ForName)))?;
        let outer = visibility.outer(class).filter(|_| member == Member::Other);
        events.splice(0..0, outer.map(|outer| Effect::Use(outer).into()));
        Some(EntryPoint { entry: names.entry(named, class, member), events: events.into() })
    }

    /// Calls of this very method.
    pub fn at_method(&self, graph: &mut Graph<'_, '_>, method: MethodIndex) -> Vec<EntryPoint> {
        match self.caller {
            Caller::App(_) => vec![inside_the_app(graph, method)],
            Caller::Public | Caller::Reflection => from_outside(graph, method).unwrap_or_default(),
        }
    }
}

/// The class itself, or else a public subclass through which its members are inherited.
fn name_for(graph: &Graph<'_, '_>, class: ClassIndex) -> Option<ClassIndex> {
    let heirs = graph.requesters(class).iter().filter(|&&heir| graph.node(heir).superclass == Some(class));
    [&class].into_iter().chain(heirs).copied().find(|&named| Visibility(graph.program).is_visible(named))
}

fn inside_the_app(graph: &mut Graph<'_, '_>, method: MethodIndex) -> EntryPoint {
    let (program, names) = (graph.program, Names(graph.program));
    let (short, arguments) =
        (names.short(method.class), arguments(&program.method(method).descriptor.decode()));
    let text = match program.method_name(method) {
        name if name == "<init>" => format!("new {short}{arguments}"),
        name => format!("{short}.{name}{arguments}"),
    };
    EntryPoint {
        entry: Entry { text, ..names.entry(method.class, method.class, Member::Other) },
        events: graph.call(method.class, &[method]),
    }
}

fn from_outside(graph: &mut Graph<'_, '_>, method: MethodIndex) -> Option<Vec<EntryPoint>> {
    let (program, class, declared) = (graph.program, method.class, graph.program.method(method));
    let (visibility, names) = (Visibility(program), Names(program));
    let named = name_for(graph, class).filter(|_| is_inheritable(declared.access))?;
    let (name, descriptor) = (declared.name.to_string(), declared.descriptor.to_string());
    let descriptor_of = |method| program.method(method).descriptor.to_string();
    let (is_public, extended) = (declared.access.is_public(), visibility.subclass_constructor(named));
    let is_on_an_object = is_public && !declared.access.is_static() && name != "<init>";
    // A singleton is another object than a new one, and has other locks.
    let source = visibility.source_of(named).filter(|_| is_on_an_object);
    let mut found = Vec::from_iter(source.map(|source| on_source(graph, source, method)));
    let (member, methods) = if declared.access.is_static() && is_public {
        (Member::StaticMethod { name, descriptor }, vec![method])
    } else if declared.access.is_static() {
        (Member::ProtectedMethod { constructor: descriptor_of(extended?), name, descriptor }, vec![method])
    } else if name == "<init>" && named == class && visibility.can_make_with(method) {
        (Member::Constructor { descriptor }, vec![method])
    } else if name == "<init>" {
        (extended.filter(|_| named == class).map(|_| Member::Other)?, vec![method])
    } else if let Some(made) = visibility.public_constructor(named).filter(|_| is_public) {
        (Member::InstanceMethod { constructor: descriptor_of(made), name, descriptor }, vec![made, method])
    } else if !found.is_empty() {
        return Some(found);
    } else {
        (Member::Other, vec![extended?, method])
    };
    let mut entry = names.entry(named, class, member);
    if entry.member == Member::Other {
        let purpose =
            if declared.name == "<init>" { "constructor".into() } else { program.method_name(method) };
        entry.text += &format!(", for its {purpose}");
    }
    found.insert(0, EntryPoint { entry, events: graph.call(named, &methods) });
    Some(found)
}

/// A call on a singleton, or on what a factory gives.
pub(super) fn on_source(graph: &mut Graph<'_, '_>, source: Source, method: MethodIndex) -> EntryPoint {
    let (program, declared) = (graph.program, graph.program.method(method));
    let (owner, source, events) = match source {
        Source::Field(field) => {
            let source = Member::StaticField { name: program.field(field).name.to_string() };
            (field.class, source, graph.summaries.call_on_static(field, method, graph.runs))
        }
        Source::Factory(factory) => {
            let (name, descriptor) =
                (program.method(factory).name.to_string(), program.method(factory).descriptor.to_string());
            let events = graph.summaries.calls(method.class, &[factory, method], graph.runs);
            (factory.class, Member::StaticMethod { name, descriptor }, events)
        }
    };
    let mut entry = Names(program).entry(owner, owner, source.clone());
    entry.text += &format!(".{}{}", program.method_name(method), arguments(&declared.descriptor.decode()));
    let (name, descriptor) = (declared.name.to_string(), declared.descriptor.to_string());
    entry.member = Member::OnStatic { source: source.into(), name, descriptor };
    EntryPoint { entry, events: graph.include(events) }
}

/// `loadClass` on a loader of this class.
pub(super) fn on_loader(graph: &mut Graph<'_, '_>, class: ClassIndex) -> Option<EntryPoint> {
    let (program, visibility) = (graph.program, Visibility(graph.program));
    let is_constructor = |&method: &MethodIndex| program.method(method).name == "<init>";
    let public = visibility.public_constructor(class).filter(|_| visibility.is_visible(class));
    let constructor = public.or_else(|| program.methods(class).find(is_constructor))?;
    let member = Member::OnLoader {
        constructor: program.method(constructor).descriptor.to_string(),
        name: "loadClass".into(),
        descriptor: "(Ljava/lang/String;)Ljava/lang/Class;".into(),
    };
    let mut entry = Names(program).entry(class, class, member);
    if public.is_none() || !is_callable(program.method(constructor).access) {
        entry.member = Member::Other;
    }
    let events = graph.summaries.load_with(constructor, graph.runs);
    Some(EntryPoint { entry, events: graph.include(events) })
}
