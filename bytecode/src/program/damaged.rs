//! Damage to the inputs, after which a search cannot say that it found nothing.

use super::Program;
use crate::Warning;

impl Program {
    /// The [`Self::warnings`] of archives, classes and code in the inputs that could not be read.
    ///
    /// It scans the instructions of every input. Damage that only decoding shows is listed once the method has been
    /// decoded, so call this after the work.
    pub fn damaged_inputs(&self) -> Vec<Warning> {
        for method in self.input_classes().flat_map(|class| self.methods(class)) {
            self.code_size(method);
        }
        self.input_damage.lock().iter().cloned().collect()
    }
}
