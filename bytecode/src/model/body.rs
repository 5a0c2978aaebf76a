//! One instruction set for both formats. It keeps where references and constants flow, and what can initialize a
//! class; arithmetic is only "some value".

use super::Text;

/// A dex register, a JVM local, or a slot of the JVM's operand stack. A `long` or `double` is named by the first of
/// its two.
pub type Register = u32;

/// A decoded method. Every register is below `registers`, and every target is the index of an op.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Body<'a> {
    /// How many registers it uses.
    pub registers: u32,
    /// Where each parameter arrives, `this` first.
    pub parameters: Vec<Register>,
    /// Its ops, in the order of the file. An instruction may give none, or several.
    pub ops: Vec<Op<'a>>,
    /// For each op, the offset of its instruction: in bytes in a class file, in code units in a dex file.
    pub offsets: Vec<u32>,
    /// Its exception handlers, in the order in which they are tried.
    pub handlers: Vec<Handler<'a>>,
    pub(crate) operands: Vec<Register>,
}

impl Body<'_> {
    /// The registers of an op that takes any number.
    pub fn operands(&self, list: Registers) -> &[Register] {
        &self.operands[list.start as usize..list.end as usize]
    }

    pub(crate) fn add_operands(&mut self, registers: impl IntoIterator<Item = Register>) -> Registers {
        let start = self.operands.len();
        self.operands.extend(registers);
        self.operands_from(start)
    }

    pub(crate) fn operands_from(&self, start: usize) -> Registers {
        Registers { start: start as u32, end: self.operands.len() as u32 }
    }
}

/// A list of registers, which [`Body::operands`] gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Registers {
    start: u32,
    end: u32,
}

/// One step of a method.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields of an op are its operands, and are told in its own line")]
pub enum Op<'a> {
    /// `to` gets a constant.
    Constant { to: Register, value: Constant<'a> },
    /// `to` gets `from`.
    Move { to: Register, from: Register },
    /// `to` gets a value that is not followed: a sum, a length, a `long`, a caught exception.
    Opaque { to: Register },
    /// `to` gets a new object, which initializes `class`.
    New { to: Register, class: Text<'a> },
    /// `to` gets a new array. Only dex's `filled-new-array` has `elements`.
    NewArray { to: Register, elements: Registers },
    /// `to` gets a reference from `array`. Reading a primitive is [`Op::Opaque`].
    ArrayLoad { to: Register, array: Register },
    /// `array` gets the reference `from`. Storing a primitive is [`Op::Other`].
    ArrayStore { array: Register, from: Register },
    /// `to` gets a static field.
    GetStatic { to: Register, field: MemberRef<'a> },
    /// A static field gets `from`.
    PutStatic { from: Register, field: MemberRef<'a> },
    /// `to` gets a field of `object`.
    GetField { to: Register, object: Register, field: MemberRef<'a> },
    /// A field of `object` gets `from`.
    PutField { from: Register, object: Register, field: MemberRef<'a> },
    /// A call, with one register for each argument, the receiver first. `to` gets the result, if there is one.
    Invoke { to: Option<Register>, dispatch: Dispatch, method: MemberRef<'a>, arguments: Registers },
    /// `to` gets an object that `LambdaMetafactory` makes.
    Lambda { to: Register, lambda: Box<Lambda<'a>>, captured: Registers },
    /// Any other dynamic call or constant, with the method that links it. A string concatenation has its `recipe`.
    Dynamic {
        to: Option<Register>,
        bootstrap: MemberRef<'a>,
        recipe: Option<Box<Text<'a>>>,
        arguments: Registers,
    },
    /// Goes on only if `object` is null or a `class`, which is a descriptor for an array type.
    Cast { object: Register, class: Text<'a> },
    /// `to` gets whether `object` is a `class`, which is a descriptor for an array type.
    InstanceOf { to: Register, object: Register, class: Text<'a> },
    /// Enters the monitor of `object`.
    Lock { object: Register },
    /// Leaves the monitor of `object`.
    Unlock { object: Register },
    /// Jumps if `left` compares so with `right`, or without one with zero or null.
    If { comparison: Comparison, left: Register, right: Option<Register>, target: u32 },
    /// Jumps.
    Goto { target: u32 },
    /// Jumps to the target whose key is `value`, else to `default`.
    Switch { value: Register, cases: Box<[(i32, u32)]>, default: u32 },
    /// Leaves the method.
    Return { from: Option<Register> },
    /// Throws.
    Throw,
    /// Takes time, and changes nothing that is followed.
    Other,
}

/// A value that stands in the code.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Constant<'a> {
    /// An `int` or smaller. Null is zero, as in dex. The `long`s that say "no time limit" are zero and `i32::MAX`.
    Int(i32),
    /// A string.
    String(Text<'a>),
    /// A class literal: an internal name, or a descriptor for an array or primitive type.
    Class(Text<'a>),
}

/// A field or method as an instruction names it. `class` may only inherit it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemberRef<'a> {
    /// An internal name, or a descriptor for an array type.
    pub class: Text<'a>,
    /// The member's name.
    pub name: Text<'a>,
    /// Its type or signature.
    pub descriptor: Text<'a>,
}

/// How a call finds its method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dispatch {
    /// It has no receiver.
    Static,
    /// It is the one named: a constructor, a private method or a `super` call.
    Direct,
    /// The receiver's class decides.
    Virtual,
}

/// What a lambda or method reference implements, and what it calls.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Lambda<'a> {
    /// The functional interface.
    pub interface: Text<'a>,
    /// The name of the interface's method.
    pub name: Text<'a>,
    /// What that method calls, with the captured values before its own arguments. `<init>` makes an object first.
    pub target: MemberRef<'a>,
    /// How it calls it.
    pub dispatch: Dispatch,
}

/// The test of an [`Op::If`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    GreaterOrEqual,
    Greater,
    LessOrEqual,
}

/// A `catch` or `finally`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Handler<'a> {
    /// The ops that it covers.
    pub covers: std::ops::Range<u32>,
    /// Its first op.
    pub target: u32,
    /// The class that it catches; none for all.
    pub catches: Option<Text<'a>>,
}
