//! Taking and leaving the locks that other threads can reach.

use clinit_bytecode::{FieldIndex, MethodIndex};

use super::Interpreter;
use crate::{
    Effect, Hold, LockKind, Monitor, Need, Root,
    code::Routine,
    memory::{Choice, Nature, Value},
};

impl<'p> Interpreter<'p> {
    /// The name of an object, if other threads can reach it. A startup has no use for one.
    pub(super) fn monitor(&mut self, value: Value) -> Option<Monitor> {
        let object = self.heap.only(self.heap.usual(value)).filter(|_| self.walk.runs.is_some())?;
        match self.heap[object].nature.clone() {
            Nature::Class(class) => Some(Root::Class(self.types.class(class)?).into()),
            Nature::String(text, _) if object.is_lasting() => {
                Some(Root::String(self.words.of(&String::from_utf8_lossy(&text))).into())
            }
            Nature::LockView { .. } => {
                let lock = self.heap.only(self.heap[object].contents)?;
                self.heap.name_of(lock, &self.types, &mut self.words)
            }
            _ => (self.heap.name_of(object, &self.types, &mut self.words))
                .or_else(|| Some(Root::Loader(self.own_loader(object)?).into())),
        }
    }

    pub(super) fn hold_on(&mut self, value: Value, kind: LockKind) -> Option<Hold> {
        Some(Hold { monitor: self.monitor(value)?, kind })
    }

    /// What a method holds while it runs.
    pub(super) fn lock_of_method(
        &mut self,
        method: MethodIndex,
        routine: &Routine<'p>,
        arguments: &[Value],
    ) -> Option<Hold> {
        self.walk.runs?;
        let declared = self.program.method(method);
        if routine.is_synchronized && declared.access.is_static() {
            return Some(Hold { monitor: Root::Class(method.class).into(), kind: LockKind::Monitor });
        }
        if routine.is_synchronized {
            return self.hold_on(*arguments.first()?, LockKind::Monitor);
        }
        // Scala 3 computes a lazy value in such a method, and has other threads wait for that one value.
        let name = str::from_utf8(declared.name.as_bytes()).ok()?.split_once("$lzyINIT")?.0;
        let owner = self.monitor(*arguments.first()?)?;
        let path = self.words.of(&format!("{}.{name}", self.words.text(owner.path)));
        Some(Hold { monitor: Monitor { path, ..owner }, kind: LockKind::Exclusive })
    }

    pub(super) fn acquire(&mut self, hold: Hold) {
        if self.walk.path.held.iter().all(|held| held.lock() != hold.lock()) {
            self.note(Effect::Lock(hold));
        }
        self.walk.path.held = self.walk.path.held.with(hold);
    }

    /// The locks of `java.util.concurrent` need not be left in order.
    pub(super) fn release(&mut self, hold: Hold) {
        let held = &self.walk.path.held;
        let Some(newer) = held.iter().position(|held| held.lock() == hold.lock()) else { return };
        let (all, at) = (held.to_vec(), held.len() - newer - 1);
        self.walk.path.held =
            all[at + 1..].iter().fold(held.first(at).clone(), |list, &hold| list.with(hold));
    }

    pub(super) fn holding<T>(&mut self, hold: Option<Hold>, follow: impl FnOnce(&mut Self) -> T) -> T {
        hold.into_iter().for_each(|hold| self.acquire(hold));
        let result = follow(self);
        hold.into_iter().for_each(|hold| self.release(hold));
        result
    }

    /// A value that is `lost` for every thread but the one that wins this flag.
    pub(super) fn claim(&mut self, flag: Monitor, lost: Value) -> Value {
        self.heap.depends(Choice { need: Need::Claim(flag), usual: lost, any: Value::Unknown })
    }

    /// Reading a false flag under a lock, in a method that sets it, is a test-and-set.
    pub(super) fn as_a_claim(
        &mut self,
        field: FieldIndex,
        value: Value,
        is_set_here: impl FnOnce() -> bool,
    ) -> Value {
        let is_one = !self.walk.path.held.is_empty()
            && self.heap.usual(value) == Value::Int(0)
            && self.program.field(field).descriptor == "Z"
            && is_set_here();
        if is_one { self.claim(Root::Field(field).into(), Value::Int(1)) } else { value }
    }
}
