//! What the JDK's own classes do with the objects that they are given. Their real code hides that behind native
//! calls, or in more detail than one pass can follow, and an APK does not have it at all.

mod containers;
mod reflection;
mod strings;
mod threads;

use super::{
    Tracer,
    heap::{Nature, Value},
    routine::Call,
    types::{Target, split_descriptor},
};
use crate::{Dispatch, Text};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Model {
    /// Gives this argument back.
    Identity(usize),
    /// Gives false or null, as in a JVM started with no options.
    Off,
    /// Does nothing that matters.
    Inert,
    /// `equals` or `hashCode`, which is what a `switch` on a string compiles to.
    CompareStrings,
    Property,
    SetProperty,
    ArrayCopy,
    /// Calls the action that it is given.
    Privileged,
    Container,
    /// Adds a known result to the real code, which may call a `toString`.
    Spell(strings::Kind),
    Reflection(reflection::Kind),
    Thread(threads::Kind),
}

impl<'p> Tracer<'p> {
    pub(super) fn model_of(&self, target: Target, name: Text<'p>) -> Option<Model> {
        let class = match target {
            Target::Method(method) => self.program.class(method.class).name(),
            Target::Missing(class) => self.types.name(class),
        };
        let (class, name) = (str::from_utf8(class.0).ok()?, str::from_utf8(name.0).ok()?);
        let is_missing = matches!(target, Target::Missing(_));
        // Without a JDK, the search for one of `Object`'s methods ends where it began.
        let class =
            if is_missing && matches!(name, "getClass" | "clone") { "java/lang/Object" } else { class };
        if !["java/", "jdk/", "sun/"].iter().any(|platform| class.starts_with(platform)) {
            return None;
        }
        Some(match (class, name) {
            ("java/lang/Object", "<init>") => Model::Inert,
            ("java/lang/Object", "clone")
            | ("java/util/Objects", "requireNonNull")
            | ("java/lang/String", "intern") => Model::Identity(0),
            ("java/lang/String", "equals" | "hashCode") => Model::CompareStrings,
            ("java/lang/Class", "cast") => Model::Identity(1),
            ("java/lang/Class", "desiredAssertionStatus")
            | ("java/lang/Boolean", "getBoolean")
            | ("java/lang/System", "getSecurityManager") => Model::Off,
            ("java/lang/System", "getProperty") => Model::Property,
            ("java/lang/System", "setProperty") => Model::SetProperty,
            ("java/lang/System", "arraycopy") => Model::ArrayCopy,
            ("java/security/AccessController", "doPrivileged" | "doPrivilegedWithCombiner") => {
                Model::Privileged
            }
            _ => (reflection::kind(class, name).map(Model::Reflection))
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
        let result = match model {
            Model::Identity(position) => return Some(argument(position)),
            Model::Off => {
                return Some(
                    if self.set_properties.contains(&argument(0)) && call.named.name == "getBoolean" {
                        Value::Unknown
                    } else {
                        Value::NULL
                    },
                );
            }
            Model::Inert => return Some(Value::Unknown),
            Model::CompareStrings => {
                return Some(self.compare_strings(arguments).map_or(Value::Unknown, Value::Int));
            }
            Model::Property => return Some(self.property(arguments)),
            Model::SetProperty => {
                self.set_properties.push(argument(0));
                return Some(Value::Unknown);
            }
            Model::ArrayCopy => {
                let contents = self.heap.element(argument(0));
                self.heap.add_element(argument(2), contents);
                return Some(Value::Unknown);
            }
            Model::Privileged => {
                let action = *split_descriptor(call.named.descriptor).0.first()?;
                return self.call_function(action, argument(0), Value::Unknown);
            }
            Model::Spell(kind) => {
                let known = self.spell(kind, call, arguments)?;
                // The real code of a builder calls its other methods, which must not add the same text again.
                let builder = self.heap.objects(known).find_map(|object| self.builders.remove_entry(&object));
                self.call_code(target, arguments);
                self.builders.extend(builder);
                return Some(known);
            }
            Model::Container => self.on_container(call, target, arguments)?,
            Model::Reflection(kind) => self.reflect(kind, call, arguments)?,
            Model::Thread(kind) => self.on_thread(kind, call, arguments)?,
        };
        // The real code still initializes the classes that it is made of.
        match target {
            Target::Method(method) if self.scope.follows_platform => {
                if !self.walk.visits.contains_key(&method) {
                    self.enter(method, &vec![Value::Unknown; arguments.len()]);
                }
            }
            _ => self.walk.trace.effort.opaque_calls += self.walk.likelihood,
        }
        Some(result)
    }

    fn compare_strings(&mut self, arguments: &[Value]) -> Option<i32> {
        let constant = |value: &Value| match (
            *value,
            self.heap.objects(*value).next().map(|object| &self.heap[object].nature),
        ) {
            // A computed string has no text here.
            (Value::One(_), Some(&Nature::String(text, _))) if !text.0.is_empty() => Some(text),
            _ => None,
        };
        let text = constant(arguments.first()?)?;
        let result = match arguments.get(1) {
            Some(other) => (constant(other)? == text).into(),
            None => text
                .decode()
                .encode_utf16()
                .fold(0_i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into())),
        };
        self.walk.string_comparisons += 1;
        Some(result)
    }

    /// A JVM sets its own properties. Any other is taken to be unset, until the program sets it.
    fn property(&self, arguments: &[Value]) -> Value {
        const STANDARD: [&str; 9] =
            ["java.", "os.", "user.", "file.", "line.", "path.", "sun.", "native.", "std"];
        match arguments.first() {
            Some(&Value::One(key)) if !self.set_properties.contains(&Value::One(key)) => {
                match self.heap[key].nature {
                    Nature::String(key, _)
                        if !key.0.is_empty() && !STANDARD.iter().any(|prefix| key.starts_with(prefix)) =>
                    {
                        arguments.get(1).copied().unwrap_or(Value::NULL)
                    }
                    _ => Value::Unknown,
                }
            }
            _ => Value::Unknown,
        }
    }

    /// Calls `function` with `input` for each parameter, if `interface` describes one of the JDK's function types.
    fn call_function(&mut self, interface: Text<'p>, function: Value, input: Value) -> Option<Value> {
        let class = interface.class_of_descriptor()?;
        let (name, descriptor) = function_method(class)?;
        let (name, descriptor) = (Text(name.as_bytes()), Text(descriptor.as_bytes()));
        let inputs = split_descriptor(descriptor).0.len();
        let arguments: Vec<_> = [function].into_iter().chain(std::iter::repeat_n(input, inputs)).collect();
        let is_known = self.heap.objects(function).next().is_some();
        Some(if is_known {
            self.invoke_virtual(class, (name, descriptor), &arguments)
        } else {
            Value::Unknown
        })
    }
}

/// The arguments of a call after its receiver, each with its declared type.
fn declared_arguments<'p>(call: &Call<'p>, arguments: &[Value]) -> Vec<(Text<'p>, Value)> {
    let receivers = usize::from(call.dispatch != Dispatch::Static);
    split_descriptor(call.named.descriptor)
        .0
        .into_iter()
        .zip(arguments.iter().copied().skip(receivers))
        .collect()
}

/// The one abstract method of a function type.
fn function_method(class: Text<'_>) -> Option<(&'static str, &'static str)> {
    let class = str::from_utf8(class.0).ok()?;
    Some(match class.strip_prefix("java/util/function/").unwrap_or(class) {
        "java/lang/Runnable" | "java/util/TimerTask" => ("run", "()V"),
        "java/util/concurrent/Callable" => ("call", "()Ljava/lang/Object;"),
        "java/security/PrivilegedAction" | "java/security/PrivilegedExceptionAction" => {
            ("run", "()Ljava/lang/Object;")
        }
        "Supplier" => ("get", "()Ljava/lang/Object;"),
        "Function" | "UnaryOperator" => ("apply", "(Ljava/lang/Object;)Ljava/lang/Object;"),
        "BiFunction" | "BinaryOperator" => {
            ("apply", "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;")
        }
        "Consumer" => ("accept", "(Ljava/lang/Object;)V"),
        "BiConsumer" => ("accept", "(Ljava/lang/Object;Ljava/lang/Object;)V"),
        "Predicate" => ("test", "(Ljava/lang/Object;)Z"),
        "ToIntFunction" => ("applyAsInt", "(Ljava/lang/Object;)I"),
        "ToLongFunction" => ("applyAsLong", "(Ljava/lang/Object;)J"),
        "ToDoubleFunction" => ("applyAsDouble", "(Ljava/lang/Object;)D"),
        "IntFunction" => ("apply", "(I)Ljava/lang/Object;"),
        "IntConsumer" => ("accept", "(I)V"),
        "IntPredicate" => ("test", "(I)Z"),
        "IntUnaryOperator" => ("applyAsInt", "(I)I"),
        "IntBinaryOperator" => ("applyAsInt", "(II)I"),
        "IntToLongFunction" => ("applyAsLong", "(I)J"),
        "IntToDoubleFunction" => ("applyAsDouble", "(I)D"),
        "LongFunction" => ("apply", "(J)Ljava/lang/Object;"),
        "LongConsumer" => ("accept", "(J)V"),
        "LongPredicate" => ("test", "(J)Z"),
        "LongUnaryOperator" => ("applyAsLong", "(J)J"),
        "LongBinaryOperator" => ("applyAsLong", "(JJ)J"),
        "DoubleFunction" => ("apply", "(D)Ljava/lang/Object;"),
        "DoubleConsumer" => ("accept", "(D)V"),
        "DoublePredicate" => ("test", "(D)Z"),
        "DoubleUnaryOperator" => ("applyAsDouble", "(D)D"),
        "DoubleBinaryOperator" => ("applyAsDouble", "(DD)D"),
        _ => return None,
    })
}
