//! A decoded method, and what its ops refer to once they have been linked.

use std::{cell::OnceCell, rc::Rc};

use super::{
    Tracer,
    blocks::{Block, blocks},
    heap::Value,
    models::Model,
    types::{Signature, Target, TypeId},
};
use crate::{Body, Constant, Dispatch, FieldIndex, MemberRef, MethodIndex, Op};

pub(super) struct Routine<'p> {
    pub body: Body<'p>,
    pub blocks: Vec<Block>,
    pub is_synchronized: bool,
    pub has_switch: bool,
    /// For each op, from the first time that it runs.
    links: Vec<OnceCell<Link<'p>>>,
}

pub(super) enum Link<'p> {
    Nothing,
    Value(Value),
    Type(TypeId),
    Static(Option<FieldIndex>),
    Field(Signature),
    Call(Rc<Call<'p>>),
}

/// What an invoke or a method handle names.
pub(super) struct Call<'p> {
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

impl<'p> Tracer<'p> {
    pub(super) fn routine(&mut self, method: MethodIndex) -> Rc<Routine<'p>> {
        let decode = || {
            let mut body = self.program.body(method);
            body.ops.shrink_to_fit();
            let links = std::iter::repeat_with(OnceCell::new).take(body.ops.len()).collect();
            let is_synchronized = self.program.method(method).access.is_synchronized();
            let has_switch = body.ops.iter().any(|op| matches!(op, Op::Switch { .. }));
            Rc::new(Routine { blocks: blocks(&body), body, is_synchronized, has_switch, links })
        };
        self.routines.entry(method).or_insert_with(decode).clone()
    }

    #[inline]
    pub(super) fn link<'r>(&mut self, routine: &'r Routine<'p>, op: usize) -> &'r Link<'p> {
        routine.links[op].get_or_init(|| self.resolve(&routine.body.ops[op]))
    }

    fn resolve(&mut self, op: &Op<'p>) -> Link<'p> {
        let walk = &mut self.walk;
        match op {
            Op::Lambda { .. } | Op::Dynamic { .. } => walk.trace.effort.bootstraps += walk.likelihood,
            _ => walk.trace.effort.links += walk.likelihood,
        }
        match *op {
            Op::Constant { value: Constant::String(text), .. } => Link::Value(self.string(text)),
            Op::Constant { value: Constant::Class(name), .. } => {
                let class = self.types.named(name);
                Link::Value(self.class_object(class))
            }
            Op::New { class, .. } | Op::Cast { class, .. } | Op::InstanceOf { class, .. } => {
                Link::Type(self.types.named(class))
            }
            Op::GetStatic { field, .. } | Op::PutStatic { field, .. } => {
                let (class, signature) = self.member(field);
                let found = self.types.field(class, signature);
                if found.is_none() {
                    self.note_if_missing(class);
                }
                Link::Static(found)
            }
            Op::GetField { field, .. } | Op::PutField { field, .. } => {
                Link::Field(self.types.signature(field.name, field.descriptor))
            }
            Op::Invoke { dispatch, method, .. } => Link::Call(self.call_of(method, dispatch)),
            Op::Lambda { ref lambda, .. } => Link::Call(self.call_of(lambda.target, lambda.dispatch)),
            _ => Link::Nothing,
        }
    }

    fn member(&mut self, named: MemberRef<'p>) -> (TypeId, Signature) {
        (self.types.named(named.class), self.types.signature(named.name, named.descriptor))
    }

    pub(super) fn call_of(&mut self, named: MemberRef<'p>, dispatch: Dispatch) -> Rc<Call<'p>> {
        let (class, signature) = self.member(named);
        if let Some(known) = self.calls.get(&(class, signature)).filter(|known| known.dispatch == dispatch) {
            return known.clone();
        }
        let resolved = self.types.method(class, signature);
        let cannot_be_overridden = |method| {
            let access = self.program.method(method).access;
            let named_class = self.types.class(class).map(|class| self.program.class(class).access());
            access.is_private() || access.is_final() || named_class.is_some_and(|access| access.is_final())
        };
        let is_fixed = dispatch != Dispatch::Virtual
            || named.class.starts_with("[")
            || matches!(resolved, Target::Method(method) if cannot_be_overridden(method));
        let model = self.model_of(resolved, named.name);
        let call = Rc::new(Call { named, class, signature, dispatch, resolved, is_fixed, model });
        self.calls.insert((class, signature), call.clone());
        call
    }
}
