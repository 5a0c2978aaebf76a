//! The JDK's ways to initialize a class that code only names, and `ServiceLoader`.

use clinit_bytecode::Text;

use super::Site;
use crate::{
    Gap, Hold, LockKind, Need, Root,
    code::{OBJECT, TypeId},
    follow::{Interpreter, branch::RARE, dispatch::EACH_OF_SEVERAL},
    memory::{Nature, Object, ObjectId, Value},
};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    ForName,
    GetClass,
    GetName,
    AsSubclass,
    /// Initializes the class that it is given, as `EnumSet.noneOf` does.
    Initialize,
    /// Makes an object of a class that it is given by name.
    Instantiate,
    NewProxy,
    LoadServices,
    LoadDrivers,
}

pub(super) fn kind(class: &str, name: &str) -> Option<Kind> {
    Some(match (class, name) {
        ("java/lang/Class", "forName") => Kind::ForName,
        ("java/lang/Object", "getClass") => Kind::GetClass,
        ("java/lang/Class", "getName") => Kind::GetName,
        ("java/lang/Class", "asSubclass") => Kind::AsSubclass,
        ("java/lang/Class", "getEnumConstants")
        | ("java/lang/Enum", "valueOf")
        | ("java/util/EnumSet", "noneOf" | "allOf")
        | ("java/util/EnumMap", "<init>")
        | ("java/io/ObjectStreamClass", "lookup" | "lookupAny")
        | ("java/lang/invoke/MethodHandles$Lookup", "ensureInitialized")
        | ("java/lang/invoke/ConstantBootstraps", "enumConstant" | "getStaticFinal")
        | ("sun/misc/Unsafe" | "jdk/internal/misc/Unsafe", "ensureClassInitialized" | "allocateInstance")
        | ("java/util/ServiceLoader", "iterator" | "findFirst" | "stream" | "forEach") => Kind::Initialize,
        ("java/util/ResourceBundle", "getBundle") | ("java/beans/Beans", "instantiate") => Kind::Instantiate,
        ("java/lang/reflect/Proxy", "newProxyInstance") => Kind::NewProxy,
        ("java/util/ServiceLoader", "load" | "loadInstalled") => Kind::LoadServices,
        ("java/sql/DriverManager", "getConnection" | "getDriver" | "getDrivers" | "drivers") => {
            Kind::LoadDrivers
        }
        _ => return None,
    })
}

impl<'p> Interpreter<'p> {
    pub(super) fn reflect(&mut self, kind: Kind, site: &Site<'_, 'p>) -> Option<Value> {
        let (name, class) = (site.of_type("Ljava/lang/String;"), site.of_type("Ljava/lang/Class;"));
        let (first, loader) = (site.argument(0), site.of_type("Ljava/lang/ClassLoader;"));
        Some(match kind {
            Kind::ForName => {
                loader.into_iter().for_each(|loader| self.wait_for_loader(loader));
                let initializes =
                    site.of_type("Ljava/lang/Module;").is_none() && site.of_type("Z") != Some(Value::Int(0));
                self.note_if_computed(name?);
                self.class_named(name?, initializes)
            }
            Kind::GetClass => self.each(first, |it, class, nature| {
                matches!(nature, Nature::Plain).then(|| it.class_object(class))
            }),
            Kind::GetName => self.each_class(first, |it, class| {
                let name = it.string_object(it.types.name(class).dotted().as_bytes());
                // It is mostly for a logger or a message, which need not be followed on its account.
                Some(Value::One(it.heap.allocate(Object { is_ours: false, ..name })))
            }),
            // Whoever narrows a class of unknown name to a service has read the names from its file.
            Kind::AsSubclass if !self.heap.is_known(first) => self.each_class(class?, |it, service| {
                let classes: Vec<_> =
                    it.providers(service).into_iter().map(|provider| it.class_object(provider)).collect();
                Some(it.heap.unite(&classes)).filter(|&classes| classes != Value::Unset)
            }),
            Kind::AsSubclass => first,
            Kind::Initialize => {
                self.each_class(class.unwrap_or(first), |it, class| {
                    it.use_class(it.types.class(class)?);
                    None
                });
                self.on_container(site)?
            }
            Kind::Instantiate => {
                self.walk.runs?;
                let class = self.class_named(name?, false);
                self.each_class(class, |it, class| Some(it.construct(class, Value::Unset)))
            }
            Kind::NewProxy => {
                let interfaces = self.heap.element(site.argument(1));
                self.each_class(interfaces, |it, interface| {
                    it.implement(interface);
                    // The proxy classes of older JDKs also look up each interface with `Class.forName`.
                    let class = it.types.class(interface)?;
                    it.perhaps(EACH_OF_SEVERAL, Need::Branch, |it| it.use_class(class));
                    None
                });
                let proxy = Value::One(self.allocate(OBJECT, Nature::Proxy, true));
                self.heap.add_element(proxy, site.argument(2));
                proxy
            }
            Kind::LoadServices => {
                let loader = if site.declared.len() == 1 && site.name() == "load" {
                    Some(self.context_loader())
                } else {
                    loader
                };
                loader.into_iter().for_each(|loader| self.wait_for_loader(loader));
                self.each_class(class?, |it, service| {
                    Some(Value::One(it.allocate(site.call.named.class, Nature::Services(service), true)))
                })
            }
            Kind::LoadDrivers => {
                self.walk.runs?;
                // The first caller makes every driver, under a lock that the others wait for.
                let hold = self
                    .types
                    .class(site.call.class)
                    .map(|class| Hold { monitor: Root::Class(class).into(), kind: LockKind::Monitor });
                let driver = self.types.named(Text::new(b"java/sql/Driver"));
                self.holding(hold, |it| {
                    it.providers(driver).into_iter().for_each(|class| _ = it.construct(class, Value::Unset))
                });
                Value::Unknown
            }
        })
    }

    /// A name or member that is not known, or in any run one that could be another.
    pub(super) fn note_if_computed(&mut self, value: Value) {
        if !self.heap.is_known(value) || (value.is_open() && self.walk.is_of_any_run()) {
            self.note_gap(Gap::Reflection);
        }
    }

    pub(super) fn class_named(&mut self, name: Value, initializes: bool) -> Value {
        self.each(name, |it, _, nature| {
            let Nature::String(_, Some(class)) = nature else { return None };
            it.types.class(class).filter(|_| initializes).into_iter().for_each(|class| it.use_class(class));
            Some(it.class_object(class))
        })
    }

    /// The join of what `act` gives for each object of `value`, given its class and nature.
    pub(super) fn each(
        &mut self,
        value: Value,
        mut act: impl FnMut(&mut Self, TypeId, Nature<'p>) -> Option<Value>,
    ) -> Value {
        let choice = self.heap.choice(value);
        let unknown = if value.is_open() { Value::Unknown } else { Value::Unset };
        let mut results = vec![match choice {
            Some(choice) if !choice.usual.is_open() => self.heap.only_if(choice.need, unknown),
            _ => unknown,
        }];
        for object in self.heap.objects(value) {
            let (class, nature) = (self.heap[object].class, self.heap[object].nature.clone());
            let on_it = |it: &mut Self| act(it, class, nature).unwrap_or(Value::Unknown);
            results.push(
                match choice.filter(|choice| self.heap.objects(choice.usual).all(|usual| usual != object)) {
                    Some(choice) => {
                        let result = self.perhaps(RARE, choice.need, on_it);
                        self.heap.only_if(choice.need, result)
                    }
                    None => on_it(self),
                },
            );
        }
        Some(self.heap.unite(&results)).filter(|&all| all != Value::Unset).unwrap_or(Value::Unknown)
    }

    pub(super) fn each_class(
        &mut self,
        value: Value,
        mut act: impl FnMut(&mut Self, TypeId) -> Option<Value>,
    ) -> Value {
        self.each(
            value,
            |it, _, nature| if let Nature::Class(class) = nature { act(it, class) } else { None },
        )
    }

    pub(in crate::follow) fn call_proxy(&mut self, proxy: ObjectId) -> Value {
        const INVOKE: [&str; 2] =
            ["invoke", "(Ljava/lang/Object;Ljava/lang/reflect/Method;[Ljava/lang/Object;)Ljava/lang/Object;"];
        let arguments = [self.heap[proxy].contents, Value::Unknown, Value::Unknown, Value::Unknown];
        self.invoke_virtual(Text::new(b"java/lang/reflect/InvocationHandler"), INVOKE, &arguments)
    }

    fn providers(&mut self, service: TypeId) -> Vec<TypeId> {
        let providers = self.types.class(service).map(|service| self.program.providers(service));
        providers.into_iter().flatten().map(|provider| self.types.of(provider)).collect()
    }

    /// A `ServiceLoader` makes its providers when it is first read.
    pub(super) fn make_providers(&mut self, loaders: Value) {
        for loader in self.heap.objects(loaders) {
            let Nature::Services(service) = self.heap[loader].nature else { continue };
            self.heap[loader].nature = Nature::Container;
            for provider in self.providers(service) {
                let made = self.construct(provider, Value::Unset);
                self.heap.add_element(Value::One(loader), made);
            }
        }
    }
}
