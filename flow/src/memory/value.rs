//! Abstract values and objects.

use std::rc::Rc;

use clinit_bytecode::Text;

use crate::{
    List, Need, TraceId,
    code::{Call, Signature, TypeId},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ObjectId(pub(super) u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Value {
    /// No value has come this way.
    Unset,
    Unknown,
    Int(i32),
    /// This object, and not null.
    One(ObjectId),
    /// One of a set of objects, or null. If `open`, perhaps an unknown one.
    Among {
        set: u32,
        open: bool,
    },
    /// A [`Choice`].
    Depends {
        choice: u32,
        open: bool,
    },
}

impl Value {
    pub const NULL: Self = Self::Int(0);

    /// Whether it may be an object that is not known.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Unknown | Self::Among { open: true, .. } | Self::Depends { open: true, .. })
    }
}

/// A value that is `usual` unless a condition is met. Neither part is a choice itself.
#[derive(Clone, Copy)]
pub(crate) struct Choice {
    pub need: Need,
    pub usual: Value,
    /// All that it can be, the usual included.
    pub any: Value,
}

#[derive(Clone)]
pub(crate) enum Nature<'p> {
    Plain,
    /// An array, or a collection, iterator, stream or pool that a model made. It has only `contents`.
    Container,
    /// Stands for what unknown code gave to a static field, so that it can be named as a lock.
    Opaque,
    /// A string, with its text, and the class that it names, if any.
    String(Rc<[u8]>, Option<TypeId>),
    Class(TypeId),
    Lambda(Rc<Closure<'p>>),
    /// A reflected member, or a handle of one.
    Member(Rc<Member>),
    /// A `ServiceLoader`, or its iterator, that has not made its providers yet.
    Services(TypeId),
    /// A dynamic proxy, whose `contents` are its handler.
    Proxy,
    /// The read or write lock of its `contents`.
    LockView {
        is_shared: bool,
    },
}

impl Nature<'_> {
    /// Whether a model made it, so that its class is not known.
    pub fn is_modelled(&self) -> bool {
        !matches!(self, Self::Plain | Self::String(..) | Self::Class(_) | Self::Lambda(_))
    }
}

pub(crate) struct Closure<'p> {
    pub name: Text<'p>,
    pub call: Rc<Call<'p>>,
    pub captured: Vec<Value>,
}

#[derive(Clone)]
pub(crate) struct Member {
    pub class: TypeId,
    /// None for any member of the class.
    pub name: Option<Rc<[u8]>>,
    pub is_field: bool,
    /// The classes of its parameters.
    pub parameters: Value,
}

#[derive(Clone)]
pub(crate) struct Object<'p> {
    pub class: TypeId,
    pub nature: Nature<'p>,
    /// The stretch of code that made it. A store within that stretch is sure to happen, and replaces the old value.
    pub region: u32,
    /// Code that was not followed may have set its fields.
    pub is_vague: bool,
    /// It is of a class outside the JDK, or has been given such an object.
    pub is_ours: bool,
    /// A parallel stream.
    pub is_parallel: bool,
    /// A collection that locks itself in each of its methods.
    pub is_synchronized: bool,
    /// The elements of an array or collection, keys among them.
    pub contents: Value,
    /// For a thread, pool, latch or future: what must end before a wait for it does.
    pub tasks: List<TraceId>,
    pub fields: Vec<(Signature, Value)>,
    /// Which of the classes that R8 merged it is. No code can change that, so a vague object keeps it.
    pub class_ids: List<(Signature, i32)>,
}

/// What decides where a call on an object goes, or what it reflects.
pub(crate) type Kind = (TypeId, Option<TypeId>, Option<Signature>, Option<i32>);

impl<'p> Object<'p> {
    pub fn new(class: TypeId, nature: Nature<'p>, region: u32, is_ours: bool) -> Self {
        Self {
            class,
            is_vague: matches!(
                nature,
                Nature::String(..) | Nature::Class(_) | Nature::Member(_) | Nature::Opaque
            ),
            nature,
            region,
            is_ours,
            is_parallel: false,
            is_synchronized: false,
            contents: Value::Unset,
            tasks: List::default(),
            fields: Vec::new(),
            class_ids: List::default(),
        }
    }

    pub fn class_id(&self, field: Signature) -> Option<i32> {
        self.class_ids.iter().find(|(other, _)| *other == field).map(|&(_, id)| id)
    }

    /// The first constant that was stored in it, which is often a tag or a mode.
    pub fn first_number(&self) -> Option<i32> {
        self.fields
            .iter()
            .find_map(|field| if let Value::Int(number) = field.1 { Some(number) } else { None })
    }

    pub fn kind(&self) -> Kind {
        match &self.nature {
            &Nature::String(_, class) => (self.class, class, None, None),
            &Nature::Class(class) | &Nature::Services(class) => (self.class, Some(class), None, None),
            Nature::Member(member) => (self.class, Some(member.class), None, None),
            Nature::Lambda(closure) => {
                (self.class, Some(closure.call.class), Some(closure.call.signature), None)
            }
            _ => {
                let ids = self.class_ids.iter().map(|&(_, id)| id);
                (self.class, None, None, ids.reduce(|all, id| all.rotate_left(8) ^ id))
            }
        }
    }
}
