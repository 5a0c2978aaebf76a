//! Calls that code outside the program makes.

use clinit_bytecode::{ClassIndex, FieldIndex, MethodIndex};

use super::Interpreter;
use crate::{Effect, code::split_descriptor, memory::Value};

impl Interpreter<'_> {
    pub fn call_from_outside(&mut self, class: ClassIndex, methods: &[MethodIndex]) {
        self.receiver_after(class, methods);
    }

    /// Gives the object that the last constructor or static method gave.
    pub(super) fn receiver_after(&mut self, class: ClassIndex, methods: &[MethodIndex]) -> Value {
        let (class, mut receiver) = (self.types.of(class), Value::Unknown);
        for &method in methods {
            let declared = self.program.method(method);
            if declared.name == "<init>" {
                receiver = self.instantiate(class);
            }
            let result = self.call_with_unknowns(method, receiver);
            if declared.access.is_static() && !declared.descriptor.as_bytes().ends_with(b")V") {
                receiver = result;
            }
        }
        receiver
    }

    pub fn call_on_static(&mut self, field: FieldIndex, method: MethodIndex) {
        let receiver = self.once_set(field, method.class);
        self.call_with_unknowns(method, receiver);
    }

    fn call_with_unknowns(&mut self, method: MethodIndex, receiver: Value) -> Value {
        let declared = self.program.method(method);
        let mut arguments = vec![Value::Unknown; split_descriptor(declared.descriptor).0.len()];
        // Whoever has an object has initialized its class.
        if declared.access.is_static() || !self.program.class(method.class).access().is_interface() {
            self.use_class(method.class);
        }
        if !declared.access.is_static() {
            arguments.insert(0, receiver);
        }
        let result = self.enter(method, &arguments);
        // It has left a lock for its caller to release.
        if !self.walk.path.held.is_empty() {
            self.note(Effect::Callback);
        }
        result
    }
}
