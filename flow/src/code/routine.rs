//! A decoded method, and what its ops refer to once they have been linked.

use std::{cell::OnceCell, rc::Rc};

use clinit_bytecode::{
    Body, Comparison, Dispatch, FieldIndex, MemberRef, MethodIndex, Op, Program, Register,
};

use super::{
    Block, Signature, Target, TypeId,
    blocks::{Graph, all_blocks, usual_blocks},
};
use crate::{follow::Model, memory::Value};

/// How far after a read its use is looked for. A call's arguments come between the two.
const OPS_TO_A_USE: usize = 16;

pub(crate) struct Routine<'p> {
    pub body: Body<'p>,
    pub is_synchronized: bool,
    pub has_switch: bool,
    usual: OnceCell<Vec<Block>>,
    all: OnceCell<Graph>,
    /// For each op, from the first time that it runs.
    pub links: Vec<OnceCell<Link<'p>>>,
}

pub(crate) enum Link<'p> {
    Nothing,
    Value(Value),
    Type(TypeId),
    Static(Option<FieldIndex>),
    Field(Signature),
    /// The field that tells merged classes apart.
    ClassId(Signature),
    /// In an app, a final field that holds an object.
    Final(Signature, FieldIndex),
    Call(Rc<Call<'p>>),
}

/// What an invoke or a method handle names.
pub(crate) struct Call<'p> {
    pub named: MemberRef<'p>,
    pub class: TypeId,
    pub signature: Signature,
    pub dispatch: Dispatch,
    pub resolved: Target,
    /// It cannot be overridden, so the receiver's class does not matter.
    pub is_fixed: bool,
    /// What stands in for the resolved method.
    pub model: Option<Model>,
}

/// What code first does with a value that it has read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ReadUse {
    /// Compares it, and so expects that it may be unset.
    Test,
    /// Would throw on a null.
    Dereference,
    Other,
}

impl<'p> Routine<'p> {
    pub fn decode(program: &'p Program, method: MethodIndex) -> Self {
        let mut body = program.body(method);
        body.ops.shrink_to_fit();
        Self {
            is_synchronized: program.method(method).access.is_synchronized(),
            has_switch: body.ops.iter().any(|op| matches!(op, Op::Switch { .. })),
            usual: OnceCell::new(),
            all: OnceCell::new(),
            links: std::iter::repeat_with(OnceCell::new).take(body.ops.len()).collect(),
            body,
        }
    }

    /// The blocks that run when nothing throws.
    pub fn usual_blocks(&self) -> &[Block] {
        self.usual.get_or_init(|| usual_blocks(&self.body))
    }

    /// With the handlers too, and whether a limit left something out of them.
    pub fn all_blocks(&self) -> (&[Block], bool) {
        if self.body.handlers.is_empty() && self.body.ops.len() < crate::limits::LOOPS {
            return (self.usual_blocks(), false);
        }
        let graph = self.all.get_or_init(|| all_blocks(&self.body));
        (&graph.blocks, graph.is_cut)
    }

    pub fn writes(&self, field: MemberRef<'p>) -> bool {
        self.body.ops.iter().any(|op| matches!(op, Op::PutStatic { field: written, .. } if *written == field))
    }

    /// For the op at `read`, which leaves its value in `register`.
    pub fn use_of(&self, read: usize, register: Register) -> ReadUse {
        let mut copies = vec![register];
        for op in self.body.ops[read + 1..].iter().take(OPS_TO_A_USE) {
            let is_it = |register: &Register| copies.contains(register);
            match *op {
                Op::Move { to, ref from } if is_it(from) => copies.push(to),
                Op::If { ref left, right, comparison: Comparison::Equal | Comparison::NotEqual, .. }
                    if is_it(left) || right.as_ref().is_some_and(is_it) =>
                {
                    return ReadUse::Test;
                }
                Op::GetField { ref object, .. }
                | Op::PutField { ref object, .. }
                | Op::Lock { ref object }
                | Op::ArrayLoad { array: ref object, .. }
                | Op::ArrayStore { array: ref object, .. }
                    if is_it(object) =>
                {
                    return ReadUse::Dereference;
                }
                Op::Invoke { dispatch, arguments, .. } if self.body.operands(arguments).iter().any(is_it) => {
                    let is_receiver =
                        dispatch != Dispatch::Static && is_it(&self.body.operands(arguments)[0]);
                    return if is_receiver { ReadUse::Dereference } else { ReadUse::Other };
                }
                Op::PutStatic { ref from, .. } | Op::PutField { ref from, .. } if is_it(from) => break,
                Op::If { .. } | Op::Goto { .. } | Op::Switch { .. } | Op::Return { .. } | Op::Throw => break,
                _ => copies.retain(|&copy| Some(copy) != super::blocks::assigned(op)),
            }
        }
        ReadUse::Other
    }
}
