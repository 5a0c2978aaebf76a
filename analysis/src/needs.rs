//! The other classes that a class's code names.

use clinit_bytecode::{ClassIndex, Constant, Op, Program};
use clinit_flow::Startup;

pub(crate) fn needs<'p>(
    program: &'p Program,
    startup: &mut Startup<'p>,
    class: ClassIndex,
) -> Vec<ClassIndex> {
    let named =
        program.methods(class).flat_map(|method| program.body(method).ops).filter_map(|op| match op {
            Op::Cast { class, .. }
            | Op::InstanceOf { class, .. }
            | Op::Constant { value: Constant::Class(class), .. } => program.find(class),
            Op::Constant { value: Constant::String(name), .. } => program.find_named(&name.decode()),
            _ => startup.initialized_by(&op),
        });
    let mut needs: Vec<_> =
        program.superclass(class).into_iter().chain(program.interfaces(class)).chain(named).collect();
    needs.sort_unstable();
    needs.dedup();
    needs
}
