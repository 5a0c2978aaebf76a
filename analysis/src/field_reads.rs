//! Who reads the static fields that a holder class would take over.

use clinit_bytecode::{ClassIndex, FieldIndex, MethodIndex, Op, Program};
use clinit_flow::Startup;
use foldhash::{HashMap, HashSet};

/// A method that reads a static field. If it runs during startup, making that field lazy only moves the work.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct FieldRead {
    /// The field's name.
    pub field: String,
    /// The method, after its class: `a.Main.run`.
    pub method: String,
}

impl FieldRead {
    fn new(program: &Program, field: FieldIndex, method: MethodIndex) -> Self {
        Self {
            field: program.field_name(field),
            method: format!("{}.{}", program.name(method.class), program.method_name(method)),
        }
    }
}

/// The reads that the code of `classes` makes of each class's fields, less those of its own initializer.
pub(crate) fn field_reads<'p>(
    program: &'p Program,
    startup: &mut Startup<'p>,
    classes: impl Iterator<Item = ClassIndex>,
) -> HashMap<ClassIndex, Vec<FieldRead>> {
    let mut reads: HashMap<_, Vec<_>> = HashMap::default();
    for method in classes.flat_map(|class| program.methods(class)) {
        for field in program.body(method).ops.iter().filter_map(|op| read_by(program, startup, op)) {
            if program.initializer(field.class) != Some(method) {
                reads.entry(field.class).or_default().push(FieldRead::new(program, field, method));
            }
        }
    }
    for list in reads.values_mut() {
        list.sort_unstable();
        list.dedup();
    }
    reads
}

/// The reads of the fields of `class` by the method of a frame, such as `a.Main.run(Main.java:7)`, and by the methods of
/// `class` that its line leads to.
pub(crate) fn asker_reads<'p>(
    program: &'p Program,
    startup: &mut Startup<'p>,
    class: ClassIndex,
    frame: &str,
) -> Vec<FieldRead> {
    let (method, place) = frame.split_once('(').unwrap_or((frame, ""));
    let line = place.trim_end_matches(')').rsplit_once(':').and_then(|(_, line)| line.parse::<u32>().ok());
    let (asker, name) = method.rsplit_once('.').unwrap_or_default();
    let namesakes = program.find_named(asker).into_iter().flat_map(|asker| program.methods(asker));
    let mut waiting: Vec<_> = namesakes
        .filter(|&method| program.method_name(method) == name)
        .map(|method| (method, line))
        .collect();
    let (mut seen, mut reads) = (HashSet::default(), Vec::new());
    while let Some((method, line)) = waiting.pop() {
        let body = if seen.insert(method) { program.body(method) } else { continue };
        for (op, &offset) in body.ops.iter().zip(&body.offsets) {
            let read = read_by(program, startup, op).filter(|field| field.class == class);
            reads.extend(read.map(|field| FieldRead::new(program, field, method)));
            if let Op::Invoke { method: called, .. } = op
                && called.class == program.class(class).name()
                && (line.is_none()
                    || program.class(method.class).line(method.number as usize, offset) == line)
            {
                let is_called = |&own: &MethodIndex| {
                    (program.method(own).name, program.method(own).descriptor)
                        == (called.name, called.descriptor)
                };
                waiting.extend(program.methods(class).find(is_called).map(|own| (own, None)));
            }
        }
    }
    reads
}

fn read_by<'p>(program: &'p Program, startup: &mut Startup<'p>, op: &Op<'p>) -> Option<FieldIndex> {
    let Op::GetStatic { field, .. } = op else { return None };
    // The compiler adds `$assertionsDisabled` and the like, which stay where they are.
    let is_it = |&index: &_| program.field(index).name == field.name && !field.name.starts_with("$");
    program.fields(startup.initialized_by(op)?).find(is_it)
}
