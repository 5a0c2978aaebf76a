//! Reflected fields, methods and constructors, and their handles.

use std::rc::Rc;

use clinit_bytecode::{Dispatch, FieldIndex, MemberRef, MethodIndex, Text};

use super::Site;
use crate::{
    Gap, Need,
    code::{TypeId, split_descriptor},
    follow::{Interpreter, dispatch::EACH_OF_SEVERAL},
    memory::{Member, Nature, Value},
};

const CONSTRUCTOR: &[u8] = b"<init>";
const HANDLE: &str = "Ljava/lang/invoke/MethodHandle;";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// By its name, or for a constructor without one.
    Find,
    FindAll,
    /// Before JDK 22, making the handle of a static field initializes its class. From then on its first use does.
    FindVariable,
    /// Gives a handle that uses the members which it is given.
    Adapt,
    /// Reads or sets a field, calls a method, or makes an object.
    Use,
}

pub(super) fn kind(class: &str, name: &str) -> Option<Kind> {
    const ACCESSED: [&str; 9] = ["", "Boolean", "Byte", "Char", "Short", "Int", "Long", "Float", "Double"];
    let is_accessor =
        || name.strip_prefix("get").or(name.strip_prefix("set")).is_some_and(|of| ACCESSED.contains(&of));
    Some(match (class.strip_prefix("java/lang/")?, name) {
        ("Class", "getField" | "getDeclaredField" | "getMethod" | "getDeclaredMethod")
        | ("Class", "getConstructor" | "getDeclaredConstructor")
        | ("invoke/MethodHandles$Lookup", "findStatic" | "findVirtual" | "findConstructor")
        | ("invoke/MethodHandles$Lookup", "findStaticGetter" | "findStaticSetter") => Kind::Find,
        ("Class", "getFields" | "getDeclaredFields" | "getMethods" | "getDeclaredMethods")
        | ("Class", "getConstructors" | "getDeclaredConstructors") => Kind::FindAll,
        ("invoke/MethodHandles$Lookup", "findStaticVarHandle" | "unreflectVarHandle") => Kind::FindVariable,
        ("invoke/MethodHandles$Lookup", _) if name.starts_with("unreflect") => Kind::Adapt,
        ("Class" | "reflect/Constructor", "newInstance") | ("reflect/Method", "invoke") => Kind::Use,
        ("invoke/MethodHandle", "invoke" | "invokeExact" | "invokeWithArguments") => Kind::Use,
        ("reflect/Field", _) if is_accessor() => Kind::Use,
        ("invoke/MethodHandle" | "invoke/MethodHandles", _) => Kind::Adapt,
        _ => return None,
    })
}

impl<'p> Interpreter<'p> {
    pub(super) fn on_member(&mut self, kind: Kind, site: &Site<'_, 'p>) -> Option<Value> {
        let given =
            site.declared.iter().filter(|it| it.0 == HANDLE || it.0.starts_with("Ljava/lang/reflect/"));
        let given: Vec<_> = given.map(|it| it.1).collect();
        Some(match kind {
            Kind::Find => self.find_member(site)?,
            Kind::FindAll => {
                self.walk.runs?;
                let members = self.find_member(site)?;
                self.container(members)
            }
            Kind::FindVariable => {
                let field = if let [field] = given[..] { field } else { self.find_member(site)? };
                self.use_members(field, Value::Unknown);
                Value::Unknown
            }
            Kind::Adapt if site.result == HANDLE => {
                let own = site.receiver.filter(|_| site.call.named.class == "java/lang/invoke/MethodHandle");
                let handles = self.heap.join_all(&[own.as_slice(), &given].concat());
                self.heap.is_known(handles).then_some(handles)?
            }
            Kind::Adapt => return None,
            Kind::Use => self.use_members(site.receiver?, site.argument(1)),
        })
    }

    fn find_member(&mut self, site: &Site<'_, 'p>) -> Option<Value> {
        let says = |word: &str| site.name().decode().contains(word);
        let name = match site.of_type("Ljava/lang/String;") {
            _ if says("Constructor") => Some(Rc::from(CONSTRUCTOR)),
            name => name.and_then(|name| self.text_of(name)),
        };
        if name.is_none() && self.walk.runs.is_none() {
            return Some(Value::Unknown);
        }
        let parameters = match site.of_type("[Ljava/lang/Class;") {
            Some(array) => self.heap.gather(array, |array| array.contents),
            None => Value::Unknown,
        };
        let is_field = ["Field", "etter", "VarHandle"].into_iter().any(says);
        let class = site.of_type("Ljava/lang/Class;").or(site.receiver)?;
        Some(self.each_class(class, |it, class| {
            let member = Rc::new(Member { class, name: name.clone(), is_field, parameters });
            Some(Value::One(it.allocate(crate::code::OBJECT, Nature::Member(member), false)))
        }))
    }

    fn use_members(&mut self, members: Value, receiver: Value) -> Value {
        self.note_if_computed(members);
        self.each(members, |it, _, nature| match nature {
            Nature::Class(class) => Some(it.construct(class, Value::Unset)),
            Nature::Member(member) => it.use_member(&member, receiver),
            _ => None,
        })
    }

    fn use_member(&mut self, member: &Member, receiver: Value) -> Option<Value> {
        let Some(name) = member.name.as_deref() else {
            // Any static one initializes the class. What a method then does is not known.
            (!member.is_field).then(|| self.note_gap(Gap::Reflection));
            let class = self.types.class(member.class)?;
            self.perhaps(EACH_OF_SEVERAL, Need::Branch, |it| it.use_class(class));
            return None;
        };
        match name {
            _ if member.is_field => {
                self.static_field_named(member.class, name).map(|field| self.read_static(field))
            }
            CONSTRUCTOR => Some(self.construct(member.class, member.parameters)),
            _ => self.call_named(member.class, name, member.parameters, receiver),
        }
    }

    pub(super) fn construct(&mut self, class: TypeId, parameters: Value) -> Value {
        let object = self.instantiate(class);
        self.call_named(class, CONSTRUCTOR, parameters, object);
        object
    }

    /// An array keeps no order here, so these are the methods whose parameters are of just these classes, shortest first.
    fn overloads(&mut self, class: TypeId, name: &[u8], parameters: Value) -> Vec<MethodIndex> {
        let given = self.heap.objects(parameters).filter_map(|object| match self.heap[object].nature {
            Nature::Class(class) => Some(self.types.name(class)),
            _ => None,
        });
        let (given, program): (Vec<_>, _) = (given.collect(), self.program);
        let declared = |method: MethodIndex| {
            let declared = split_descriptor(program.method(method).descriptor).0;
            declared.into_iter().map(|it| it.class_of_descriptor().unwrap_or(it)).collect::<Vec<_>>()
        };
        let has_others = |method| declared(method).iter().any(|class| !given.contains(class));
        let fits = |&method: &MethodIndex| {
            program.method(method).name == Text::new(name)
                && given.iter().all(|class| declared(method).contains(class))
                && (parameters.is_open() || !has_others(method))
        };
        let ancestry = self.types.ancestry(class);
        let classes = ancestry.types.iter().filter_map(|&ancestor| self.types.class(ancestor));
        let mut in_each = classes.map(|class| program.methods(class).filter(fits).collect::<Vec<_>>());
        let mut found = in_each.find(|methods| !methods.is_empty()).unwrap_or_default();
        found.sort_by_key(|&method| (has_others(method) != parameters.is_open(), declared(method).len()));
        found
    }

    fn call_named(
        &mut self,
        class: TypeId,
        name: &[u8],
        parameters: Value,
        receiver: Value,
    ) -> Option<Value> {
        let overloads = self.overloads(class, name, parameters);
        let Some((&likeliest, others)) = overloads.split_first() else {
            self.note_gap(Gap::Reflection);
            return None;
        };
        let result = self.call_reflected(likeliest, receiver);
        for &other in others.iter().filter(|_| parameters.is_open()) {
            if self.walk.is_of_any_run() {
                self.perhaps(EACH_OF_SEVERAL, Need::Branch, |it| it.call_reflected(other, receiver));
            }
        }
        result
    }

    fn call_reflected(&mut self, found: MethodIndex, receiver: Value) -> Option<Value> {
        let method = self.program.method(found);
        let mut arguments = vec![Value::Unknown; split_descriptor(method.descriptor).0.len()];
        let dispatch = match method.name == Text::new(CONSTRUCTOR) {
            _ if method.access.is_static() => Dispatch::Static,
            true => Dispatch::Direct,
            false => Dispatch::Virtual,
        };
        if dispatch != Dispatch::Static {
            arguments.insert(0, receiver);
        }
        let class = self.program.class(found.class).name();
        let call =
            self.call_of(MemberRef { class, name: method.name, descriptor: method.descriptor }, dispatch);
        // Reflection on reflection would go round for ever.
        call.model.is_none().then(|| self.invoke(&call, &arguments))
    }

    fn static_field_named(&mut self, class: TypeId, name: &[u8]) -> Option<FieldIndex> {
        let classes = self.types.ancestry(class);
        let classes = classes.types.iter().filter_map(|&ancestor| self.types.class(ancestor));
        let mut fields = classes.flat_map(|class| self.program.fields(class));
        fields
            .find(|&field| self.program.field(field).name == Text::new(name))
            .filter(|&field| self.program.field(field).access.is_static())
    }
}
