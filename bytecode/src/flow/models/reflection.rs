//! Reflection and `ServiceLoader`, where their classes and names are constants.

use super::declared_arguments;
use crate::{
    Dispatch, FieldIndex, MemberRef, MethodIndex, Text,
    flow::{
        Gap, Tracer,
        heap::{Nature, Value},
        routine::Call,
        types::{TypeId, split_descriptor},
    },
};

const CONSTRUCTOR: Text<'static> = Text(b"<init>");

#[derive(Clone, Copy, PartialEq)]
pub(in crate::flow) enum Kind {
    ForName,
    LoadClass,
    GetClass,
    GetName,
    AsSubclass,
    /// Initializes the class that it is given, as `EnumSet.noneOf` does.
    Initialize,
    FindMember,
    FindConstructor,
    NewInstance,
    AccessField,
    InvokeMethod,
    LoadServices,
}

pub(super) fn kind(class: &str, name: &str) -> Option<Kind> {
    Some(match (class, name) {
        ("java/lang/Class", "forName") => Kind::ForName,
        ("java/lang/ClassLoader", "loadClass") => Kind::LoadClass,
        ("java/lang/Object", "getClass") => Kind::GetClass,
        ("java/lang/Class", "getName") => Kind::GetName,
        ("java/lang/Class", "asSubclass") => Kind::AsSubclass,
        ("java/lang/Class", "getEnumConstants")
        | ("java/lang/Enum", "valueOf")
        | ("java/util/EnumSet", "noneOf" | "allOf")
        | ("java/util/EnumMap", "<init>")
        | ("java/lang/invoke/MethodHandles$Lookup", "ensureInitialized")
        | ("sun/misc/Unsafe" | "jdk/internal/misc/Unsafe", "ensureClassInitialized") => Kind::Initialize,
        ("java/lang/Class", "getField" | "getDeclaredField" | "getMethod" | "getDeclaredMethod") => {
            Kind::FindMember
        }
        ("java/lang/Class", "getConstructor" | "getDeclaredConstructor") => Kind::FindConstructor,
        ("java/lang/Class" | "java/lang/reflect/Constructor", "newInstance") => Kind::NewInstance,
        ("java/lang/reflect/Field", "get" | "getInt" | "getLong" | "getBoolean" | "set") => Kind::AccessField,
        ("java/lang/reflect/Method", "invoke") => Kind::InvokeMethod,
        ("java/util/ServiceLoader", "load" | "loadInstalled") => Kind::LoadServices,
        ("java/util/ServiceLoader", "iterator" | "findFirst" | "stream" | "forEach") => Kind::Initialize,
        _ => return None,
    })
}

impl<'p> Tracer<'p> {
    pub(super) fn reflect(&mut self, kind: Kind, call: &Call<'p>, arguments: &[Value]) -> Option<Value> {
        let (declared, first) = (declared_arguments(call, arguments), *arguments.first()?);
        let of_type =
            |wanted: &str| declared.iter().find(|(declared, _)| *declared == wanted).map(|&(_, value)| value);
        let (name, class) = (of_type("Ljava/lang/String;"), of_type("Ljava/lang/Class;"));
        let is_known = |tracer: &Self, value| tracer.heap.objects(value).next().is_some();
        let may_initialize =
            matches!(kind, Kind::NewInstance | Kind::InvokeMethod | Kind::AccessField | Kind::ForName);
        if may_initialize && !is_known(self, name.filter(|_| kind == Kind::ForName).unwrap_or(first)) {
            self.note_gap(Gap::Reflection);
        }
        Some(match kind {
            Kind::ForName | Kind::LoadClass => {
                let by_module = of_type("Ljava/lang/Module;").is_some();
                let initializes = kind == Kind::ForName && !by_module && of_type("Z") != Some(Value::Int(0));
                self.each(name?, |tracer, _, nature| match nature {
                    Nature::String(_, Some(class)) => {
                        tracer
                            .types
                            .class(class)
                            .filter(|_| initializes)
                            .into_iter()
                            .for_each(|class| tracer.use_class(class));
                        Some(tracer.class_object(class))
                    }
                    _ => None,
                })
            }
            Kind::GetClass => self.each(first, |tracer, class, nature| {
                matches!(nature, Nature::Plain).then(|| tracer.class_object(class))
            }),
            Kind::GetName => self.each(first, |tracer, _, nature| {
                let Nature::Class(class) = nature else { return None };
                let name = Nature::String(Text::default(), Some(class));
                let name = tracer.allocate(Text(b"java/lang/String"), name, false);
                tracer.heap[name].is_vague = true;
                tracer.computed_strings.insert(name, tracer.types.name(class).dotted().into());
                Some(Value::One(name))
            }),
            // Whoever narrows a class of unknown name to a service has read the names from its file.
            Kind::AsSubclass if !is_known(self, first) => self.each(class?, |tracer, _, nature| {
                let Nature::Class(service) = nature else { return None };
                let providers = tracer.providers(service);
                let classes: Vec<_> =
                    providers.into_iter().map(|provider| tracer.class_object(provider)).collect();
                Some(tracer.heap.unite(&classes)).filter(|&classes| classes != Value::Unset)
            }),
            Kind::AsSubclass => first,
            Kind::Initialize => {
                self.each(class.unwrap_or(first), |tracer, _, nature| {
                    let Nature::Class(class) = nature else { return None };
                    tracer.use_class(tracer.types.class(class)?);
                    None
                });
                self.on_container(call, call.resolved, arguments)?
            }
            Kind::FindMember | Kind::FindConstructor => {
                let name = match name.map(|name| (name, self.heap.objects(name).next())) {
                    None => CONSTRUCTOR,
                    Some((Value::One(_), Some(name))) => match self.heap[name].nature {
                        Nature::String(name, _) => name,
                        _ => return Some(Value::Unknown),
                    },
                    Some(_) => return Some(Value::Unknown),
                };
                let parameters = of_type("[Ljava/lang/Class;")
                    .map_or(Value::Unset, |array| self.heap.gather(array, |array| array.contents));
                let member_class = split_descriptor(call.named.descriptor).1.class_of_descriptor()?;
                self.each(first, |tracer, _, nature| {
                    let Nature::Class(class) = nature else { return None };
                    let member =
                        tracer.allocate(member_class, Nature::Member(class, name, parameters), false);
                    tracer.heap[member].is_vague = true;
                    Some(Value::One(member))
                })
            }
            Kind::NewInstance => self.each(first, |tracer, _, nature| match nature {
                Nature::Class(class) => Some(tracer.construct(class, Value::Unset)),
                Nature::Member(class, _, parameters) => Some(tracer.construct(class, parameters)),
                _ => None,
            }),
            Kind::AccessField => self.each(first, |tracer, _, nature| {
                let Nature::Member(class, name, _) = nature else { return None };
                let field = tracer.static_field_named(class, name)?;
                Some(tracer.read_static(field))
            }),
            Kind::InvokeMethod => self.each(first, |tracer, _, nature| {
                let Nature::Member(class, name, parameters) = nature else { return None };
                tracer.call_named(class, name, parameters, *arguments.get(1)?)
            }),
            Kind::LoadServices => self.each(class?, |tracer, _, nature| {
                let Nature::Class(service) = nature else { return None };
                Some(Value::One(tracer.allocate(call.named.class, Nature::Services(service), true)))
            }),
        })
    }

    /// The join of what `act` gives for each object of `value`, given its class and nature.
    fn each(
        &mut self,
        value: Value,
        mut act: impl FnMut(&mut Self, TypeId, Nature<'p>) -> Option<Value>,
    ) -> Value {
        let mut results = Vec::from_iter(value.is_open().then_some(Value::Unknown));
        for object in self.heap.objects(value) {
            let (class, nature) = (self.heap[object].class, self.heap[object].nature.clone());
            results.push(act(self, class, nature).unwrap_or(Value::Unknown));
        }
        if results.is_empty() { Value::Unknown } else { self.heap.unite(&results) }
    }

    fn providers(&mut self, service: TypeId) -> Vec<TypeId> {
        let providers = self.types.class(service).map(|service| self.program.providers(service));
        providers.into_iter().flatten().map(|provider| self.types.of(provider)).collect()
    }

    /// A `ServiceLoader` makes its providers when it is first read.
    pub(super) fn make_providers(&mut self, loaders: Value) {
        for loader in self.heap.objects(loaders) {
            let Nature::Services(service) = self.heap[loader].nature else { continue };
            for provider in self.providers(service) {
                let made = self.construct(provider, Value::Unset);
                self.heap.add_element(Value::One(loader), made);
            }
            self.heap[loader].nature = Nature::Container;
        }
    }

    fn construct(&mut self, class: TypeId, parameters: Value) -> Value {
        let object = self.instantiate(class);
        self.call_named(class, CONSTRUCTOR, parameters, object);
        object
    }

    /// An array keeps no order here, so this is the shortest method whose parameters are of just these classes.
    fn overload(&mut self, class: TypeId, name: Text<'p>, parameters: Value) -> Option<MethodIndex> {
        let given = self.heap.objects(parameters).filter_map(|object| match self.heap[object].nature {
            Nature::Class(class) => Some(self.types.name(class)),
            _ => None,
        });
        let (given, program): (Vec<_>, _) = (given.collect(), self.program);
        let fits = |&method: &MethodIndex| {
            let declared = split_descriptor(program.method(method).descriptor).0;
            let declared: Vec<_> =
                declared.iter().map(|&it| it.class_of_descriptor().unwrap_or(it)).collect();
            let has_others = declared.iter().any(|class| !given.contains(class));
            given.iter().all(|class| declared.contains(class)) && has_others == parameters.is_open()
        };
        self.types.ancestry(class).types.iter().filter_map(|&ancestor| self.types.class(ancestor)).find_map(
            |class| {
                let methods = program.methods(class);
                let methods = methods.filter(|&method| program.method(method).name == name).filter(fits);
                methods.min_by_key(|&method| program.method(method).descriptor.0.len())
            },
        )
    }

    fn call_named(
        &mut self,
        class: TypeId,
        name: Text<'p>,
        parameters: Value,
        receiver: Value,
    ) -> Option<Value> {
        let Some(found) = self.overload(class, name, parameters) else {
            self.note_gap(Gap::Reflection);
            return None;
        };
        let (class, method) = (found.class, self.program.method(found));
        let mut arguments = vec![Value::Unknown; split_descriptor(method.descriptor).0.len()];
        let dispatch = match name == CONSTRUCTOR {
            _ if method.access.is_static() => Dispatch::Static,
            true => Dispatch::Direct,
            false => Dispatch::Virtual,
        };
        if dispatch != Dispatch::Static {
            arguments.insert(0, receiver);
        }
        let named =
            MemberRef { class: self.program.class(class).name(), name, descriptor: method.descriptor };
        let call = self.call_of(named, dispatch);
        // Reflection on reflection would go round for ever.
        call.model.is_none().then(|| self.invoke(&call, &arguments))
    }

    fn static_field_named(&mut self, class: TypeId, name: Text<'p>) -> Option<FieldIndex> {
        let classes = self.types.ancestry(class);
        let classes = classes.types.iter().filter_map(|&ancestor| self.types.class(ancestor));
        let mut fields = classes.flat_map(|class| self.program.fields(class));
        fields
            .find(|&field| self.program.field(field).name == name)
            .filter(|&field| self.program.field(field).access.is_static())
    }
}
