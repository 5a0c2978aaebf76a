//! Decodes each method, and resolves what each op names, once.

use std::rc::Rc;

use clinit_bytecode::{Constant, Dispatch, MemberRef, MethodIndex, Op, Program, Text};
use foldhash::HashMap;

use super::Interpreter;
use crate::{
    code::{Call, Link, Routine, Signature, Target, TypeId},
    limits,
    memory::ObjectId,
};

#[derive(Default)]
pub(super) struct Links<'p> {
    routines: HashMap<MethodIndex, Rc<Routine<'p>>>,
    /// In all of those.
    ops: usize,
    calls: HashMap<(TypeId, Signature), Rc<Call<'p>>>,
    pub strings: HashMap<Text<'p>, ObjectId>,
    pub boxes: HashMap<i32, ObjectId>,
    pub class_objects: HashMap<TypeId, ObjectId>,
}

impl<'p> Links<'p> {
    pub fn routine(&mut self, program: &'p Program, method: MethodIndex) -> Rc<Routine<'p>> {
        let decode = || {
            let routine = Routine::decode(program, method);
            self.ops += routine.body.ops.len();
            Rc::new(routine)
        };
        self.routines.entry(method).or_insert_with(decode).clone()
    }

    /// A method that is forgotten is linked again, which a trace's effort would count.
    pub fn bound_memory(&mut self) {
        if self.ops > limits::OPS_KEPT {
            (self.routines, self.ops) = Default::default();
        }
    }
}

impl<'p> Interpreter<'p> {
    #[inline]
    pub(super) fn link<'r>(&mut self, routine: &'r Routine<'p>, op: usize) -> &'r Link<'p> {
        routine.links[op].get_or_init(|| self.resolve(&routine.body.ops[op]))
    }

    fn resolve(&mut self, op: &Op<'p>) -> Link<'p> {
        let (effort, likelihood) = (&mut self.walk.recorder.effort, self.walk.path.likelihood);
        match op {
            Op::Lambda { .. } | Op::Dynamic { .. } => effort.bootstraps += likelihood,
            _ => effort.links += likelihood,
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
            Op::GetStatic { field, .. } if let Some(level) = self.api_level_in(field) => Link::Value(level),
            Op::GetStatic { field, .. } | Op::PutStatic { field, .. } => {
                let (class, signature) = self.types.member(field);
                let found = self.types.field(class, signature);
                if found.is_none() {
                    self.note_if_missing(class);
                }
                Link::Static(found)
            }
            Op::GetField { field, .. } | Op::PutField { field, .. } => {
                let signature = self.types.signature(field.name, field.descriptor);
                let class = self.types.named(field.class);
                match self.final_field(class, signature) {
                    Some(field) => Link::Final(signature, field),
                    None if field.descriptor == "I" && self.is_class_id(class, signature) => {
                        Link::ClassId(signature)
                    }
                    None => Link::Field(signature),
                }
            }
            Op::Invoke { dispatch, method, .. } => Link::Call(self.call_of(method, dispatch)),
            Op::Lambda { ref lambda, .. } => Link::Call(self.call_of(lambda.target, lambda.dispatch)),
            _ => Link::Nothing,
        }
    }

    pub(super) fn call_of(&mut self, named: MemberRef<'p>, dispatch: Dispatch) -> Rc<Call<'p>> {
        let (class, signature) = self.types.member(named);
        if let Some(known) =
            self.links.calls.get(&(class, signature)).filter(|known| known.dispatch == dispatch)
        {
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
        self.links.calls.insert((class, signature), call.clone());
        call
    }
}
