//! What the JDK's own classes do with the objects that they are given. Their real code hides that behind native
//! calls, or in more detail than one pass can follow, and an APK does not have it at all.

mod android;
mod callbacks;
mod containers;
mod functions;
mod loaders;
mod locks;
mod members;
mod reflection;
mod settings;
mod streams;
mod strings;
mod threads;

use clinit_bytecode::{Dispatch, Text};

pub(super) use self::functions::is_function_type;
use super::Interpreter;
use crate::{
    code::{Call, Target, split_descriptor},
    memory::Value,
};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Model {
    /// Gives this argument back.
    Identity(usize),
    /// Does nothing that matters.
    Inert,
    ArrayCopy,
    /// Calls the action that it is given.
    Privileged,
    Android(android::Kind),
    Collector,
    Container,
    /// Turns its arguments into text.
    Print,
    Loader(loaders::Kind),
    Lock(locks::Kind),
    Member(members::Kind),
    Reflection(reflection::Kind),
    Setting(settings::Kind),
    /// Adds a known result to the real code, which may call a `toString`.
    Spell(strings::Kind),
    Thread(threads::Kind),
}

/// A call that a model stands in for.
struct Site<'c, 'p> {
    call: &'c Call<'p>,
    target: Target,
    /// With the receiver first, if there is one.
    arguments: &'c [Value],
    receiver: Option<Value>,
    /// The others, each with its declared type.
    declared: Vec<(Text<'p>, Value)>,
    result: Text<'p>,
}

impl<'c, 'p> Site<'c, 'p> {
    fn new(call: &'c Call<'p>, target: Target, arguments: &'c [Value]) -> Self {
        let receiver = arguments.first().copied().filter(|_| call.dispatch != Dispatch::Static);
        let (types, result) = split_descriptor(call.named.descriptor);
        let declared = types.into_iter().zip(arguments.iter().copied().skip(receiver.iter().len())).collect();
        Self { call, target, arguments, receiver, declared, result }
    }

    fn name(&self) -> Text<'p> {
        self.call.named.name
    }

    fn argument(&self, position: usize) -> Value {
        self.arguments.get(position).copied().unwrap_or(Value::Unknown)
    }

    /// The first argument of this type.
    fn of_type(&self, wanted: &str) -> Option<Value> {
        self.declared.iter().find(|(declared, _)| *declared == wanted).map(|&(_, value)| value)
    }
}

impl<'p> Interpreter<'p> {
    pub(super) fn model_of(&self, target: Target, name: Text<'p>) -> Option<Model> {
        let class = match target {
            Target::Method(method) => self.program.class(method.class).name(),
            Target::Missing(class) => self.types.name(class),
        };
        let (class, name) = (str::from_utf8(class.as_bytes()).ok()?, str::from_utf8(name.as_bytes()).ok()?);
        let is_missing = matches!(target, Target::Missing(_));
        // Without a JDK, the search for one of `Object`'s methods ends where it began.
        let is_objects = is_missing && matches!(name, "getClass" | "clone" | "wait" | "notify" | "notifyAll");
        let class = if is_objects { "java/lang/Object" } else { class };
        if let Some(kind) = self.scope.api_level.and_then(|_| android::kind(class, name)) {
            return Some(Model::Android(kind));
        }
        let is_platform =
            ["java/", "javax/", "jdk/", "sun/"].iter().any(|platform| class.starts_with(platform));
        let is_kotlins = is_missing && class.starts_with("kotlin/");
        if !is_platform && !is_kotlins {
            return None;
        }
        Some(match (class, name) {
            ("java/lang/Object", "<init>") => Model::Inert,
            ("java/lang/Object", "clone")
            | ("java/util/Objects", "requireNonNull")
            | ("java/lang/String", "intern") => Model::Identity(0),
            ("java/lang/Class", "cast") => Model::Identity(1),
            ("java/lang/System", "arraycopy") => Model::ArrayCopy,
            ("java/security/AccessController", "doPrivileged" | "doPrivilegedWithCombiner") => {
                Model::Privileged
            }
            _ if streams::makes_collectors(class, name) => Model::Collector,
            _ if callbacks::prints(class, name) => Model::Print,
            _ => (settings::kind(class, name).map(Model::Setting))
                .or(loaders::kind(class, name).map(Model::Loader))
                .or(members::kind(class, name).map(Model::Member))
                .or(reflection::kind(class, name).map(Model::Reflection))
                .or(locks::kind(class, name).map(Model::Lock))
                .or(threads::kind(class, name).map(Model::Thread))
                .or(strings::kind(class, name).map(Model::Spell))
                .or(containers::is_container(class).then_some(Model::Container))?,
        })
    }

    /// The result, or none if the real code is to be followed after all.
    pub(super) fn apply(
        &mut self,
        model: Model,
        call: &Call<'p>,
        target: Target,
        arguments: &[Value],
    ) -> Option<Value> {
        let argument = |position: usize| arguments.get(position).copied().unwrap_or(Value::Unknown);
        let site = || Site::new(call, target, arguments);
        let result = match model {
            Model::Identity(position) => return Some(argument(position)),
            Model::Inert => return Some(Value::Unknown),
            Model::Setting(kind) => return self.on_setting(kind, &site()),
            Model::ArrayCopy => {
                let contents = self.heap.element(argument(0));
                self.add_element(argument(2), contents);
                return Some(Value::Unknown);
            }
            Model::Privileged => {
                let &(action, function) = site().declared.first()?;
                return self.call_function(action, function, Value::Unknown);
            }
            Model::Spell(kind) => return self.spell(kind, &site()),
            Model::Android(kind) => self.on_android(kind, &site())?,
            Model::Print => return self.on_print(&site()),
            Model::Collector => self.make_collector(&site())?,
            Model::Container => self.on_container(&site())?,
            Model::Loader(kind) => self.on_loader(kind, &site())?,
            Model::Lock(kind) => self.on_lock(kind, &site())?,
            Model::Member(kind) => self.on_member(kind, &site())?,
            Model::Reflection(kind) => self.reflect(kind, &site())?,
            Model::Thread(kind) => self.on_thread(kind, &site())?,
        };
        // The real code still initializes the classes that it is made of.
        match target {
            Target::Method(method) if self.scope.follows_platform => {
                if !self.walk.visits.methods.contains_key(&method) {
                    self.enter(method, &vec![Value::Unknown; arguments.len()]);
                }
            }
            _ => self.walk.recorder.effort.opaque_calls += self.walk.path.likelihood,
        }
        Some(result)
    }
}
