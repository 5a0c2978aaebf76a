//! Who reads the static fields that a holder class would take over.

use clinit_bytecode::{ClassIndex, Op, Program, flow::Tracer};
use foldhash::HashMap;

/// A method that reads a static field. If it runs during startup, making that field lazy only moves the work.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct FieldRead {
    /// The field's name.
    pub field: String,
    /// The method, after its class: `a.Main.run`.
    pub method: String,
}

/// The reads that the code of `classes` makes of each class's fields, less those of its own initializer.
pub(crate) fn field_reads<'p>(
    program: &'p Program,
    tracer: &mut Tracer<'p>,
    classes: impl Iterator<Item = ClassIndex>,
) -> HashMap<ClassIndex, Vec<FieldRead>> {
    let mut reads: HashMap<_, Vec<_>> = HashMap::default();
    for method in classes.flat_map(|class| program.methods(class)) {
        for op in program.body(method).ops {
            let Op::GetStatic { field, .. } = op else { continue };
            let owner =
                tracer.initialized_by(&op).filter(|&owner| program.initializer(owner) != Some(method));
            let mut fields = owner.into_iter().flat_map(|owner| program.fields(owner));
            // The compiler adds `$assertionsDisabled` and the like, which stay where they are.
            let is_it = |&index: &_| program.field(index).name == field.name && !field.name.starts_with("$");
            if let Some(field) = fields.find(is_it) {
                let method = format!("{}.{}", program.name(method.class), program.method_name(method));
                reads
                    .entry(field.class)
                    .or_default()
                    .push(FieldRead { field: program.field_name(field), method });
            }
        }
    }
    for list in reads.values_mut() {
        list.sort_unstable();
        list.dedup();
    }
    reads
}
