//! What to call a class, a monitor or an entry.

use clinit_bytecode::{ClassIndex, MethodIndex, Program, Site};
use clinit_flow::{Frame, Monitor, Root, Summaries};

use super::{ClassName, Entry, Member};

#[derive(Clone, Copy)]
pub(super) struct Names<'p>(pub &'p Program);

impl Names<'_> {
    pub fn site(self, frame: Frame) -> Site {
        self.0.site(frame.method, frame.offset)
    }

    pub fn method(self, method: MethodIndex) -> String {
        format!("{}.{}", self.0.name(method.class), self.0.method_name(method))
    }

    /// As source code that has imported its outermost class names it.
    pub fn short(self, class: ClassIndex) -> String {
        let name = self.0.name(class);
        name.rsplit_once('.').map_or(&*name, |(_, short)| short).trim_end_matches('$').replace('$', ".")
    }

    pub fn class(self, class: ClassIndex) -> ClassName {
        let compiled = self.0.class(class).name().dotted();
        ClassName { name: self.0.name(class), compiled, in_kotlin: self.in_kotlin(class) }
    }

    /// Kotlin compiles an `object` to a class with an `INSTANCE`, and keeps a companion's properties in its outer
    /// class, whose initializer is therefore the companion's.
    fn in_kotlin(self, class: ClassIndex) -> Option<String> {
        let (program, definition) = (self.0, self.0.class(class));
        let file = definition.source_file().map(|file| file.to_string()).filter(|file| file.ends_with(".kt"));
        if file.is_none() && !definition.has_annotation("Lkotlin/Metadata;") {
            return None;
        }
        let short = |class| self.short(class);
        let static_fields = |class: ClassIndex| {
            let fields = program.fields(class);
            fields.filter(|&field| program.field(field).access.is_static()).filter_map(|field| {
                Some((
                    program.field_name(field),
                    program.find(program.field(field).descriptor.class_of_descriptor()?)?,
                ))
            })
        };
        let companion_of = |outer: ClassIndex| {
            static_fields(outer)
                .find(|(name, held)| program.name(*held) == format!("{}${name}", program.name(outer)))
        };
        let is_anonymous = definition.nesting().is_some_and(|nesting| nesting.outer.is_none());
        let outer = definition.nesting().and_then(|nesting| program.find(nesting.outer?));
        if let Some(outer) = outer.filter(|&outer| companion_of(outer).is_some_and(|(_, held)| held == class))
        {
            Some(format!("the companion object of {}", short(outer)))
        } else if !is_anonymous
            && static_fields(class).any(|(name, held)| name == "INSTANCE" && held == class)
        {
            Some(format!("object {}", short(class)))
        } else if companion_of(class).is_some() {
            Some(format!("{} with its companion object", short(class)))
        } else {
            let has_constructor =
                (0..definition.method_count()).any(|number| definition.method(number).name == "<init>");
            let is_file = !has_constructor && !definition.access().is_interface();
            file.filter(|_| is_file).map(|file| format!("the top level of {file}"))
        }
    }

    pub fn monitor(self, summaries: &Summaries<'_>, monitor: Monitor) -> String {
        let root = match monitor.root {
            Root::Class(class) => format!("{}.class", self.0.name(class)),
            Root::Field(field) => format!("{}.{}", self.0.name(field.class), self.0.field_name(field)),
            Root::String(text) => format!("{:?}", summaries.text(text)),
            Root::Loader(class) => format!("a {}", self.0.name(class)),
        };
        root + summaries.text(monitor.path)
    }

    /// The entry that names `class`, for a member of `declarer`.
    pub fn entry(self, class: ClassIndex, declarer: ClassIndex, member: Member) -> Entry {
        let (program, named) = (self.0, self.class(class));
        let short = self.short(class);
        let method = |name: &str, descriptor: &str| {
            let methods = program.methods(declarer);
            let mut methods = methods
                .filter(|&it| program.method(it).name == name && program.method(it).descriptor == descriptor);
            methods.next().map_or(name.into(), |method| program.method_name(method)) + arguments(descriptor)
        };
        let text = match &member {
            Member::StaticField { name } => {
                let mut fields = program.fields(declarer);
                let field = fields.find(|&field| program.field(field).name == &**name);
                match field.map_or(name.clone(), |field| program.field_name(field)) {
                    name if name == "INSTANCE" && named.in_kotlin.is_some() => short,
                    name => format!("{short}.{name}"),
                }
            }
            Member::StaticMethod { name, descriptor } => format!("{short}.{}", method(name, descriptor)),
            Member::Constructor { descriptor } => format!("new {short}{}", arguments(descriptor)),
            Member::Subtype { constructor: Some(_) } => format!("a subclass of {short}"),
            Member::Subtype { constructor: None } => format!("a class that implements {short}"),
            Member::InstanceMethod { constructor, name, descriptor } => {
                format!("new {short}{}.{}", arguments(constructor), method(name, descriptor))
            }
            Member::ProtectedMethod { name, descriptor, .. } => {
                format!("{short}.{} from a subclass", method(name, descriptor))
            }
            Member::Other | Member::OnStatic { .. } => format!("code that makes or extends {short}"),
            Member::OnLoader { name, descriptor, .. } => {
                format!("{} of a {short}", method(name, descriptor))
            }
            Member::ForName => format!("Class.forName({:?})", named.name),
        };
        Entry { source_name: self.source_name(class), class: named, member, text }
    }

    /// A `$` is a dot only where it joins a member class to its outer one.
    fn source_name(self, class: ClassIndex) -> String {
        let (program, mut inner, mut members) = (self.0, class, Vec::new());
        while let Some(nesting) = program.class(inner).nesting().filter(|_| members.len() < 32) {
            let Some((outer, name)) =
                nesting.outer.and_then(|outer| program.find(outer)).zip(nesting.simple_name)
            else {
                break;
            };
            members.insert(0, name.to_string());
            inner = outer;
        }
        members.insert(0, program.class(inner).name().dotted());
        members.join(".")
    }
}

pub(super) fn arguments(descriptor: &str) -> &'static str {
    if descriptor.starts_with("()") { "()" } else { "(…)" }
}
