//! Descriptors, and the names that Java source in another package has for their types.

use clinit_bytecode::{ClassIndex, MethodIndex, Program};

use crate::spelling;

/// A damaged class may be its own supertype, or nested in itself.
const DEEPEST: usize = 64;

/// The descriptor of each parameter.
pub(crate) fn parameters(descriptor: &str) -> Option<Vec<&str>> {
    let (mut rest, mut types) = (descriptor.strip_prefix('(')?, Vec::new());
    while !rest.starts_with(')') {
        let element = rest.trim_start_matches('[');
        let length = if element.starts_with('L') { element.find(';')? + 1 } else { 1 };
        let (first, others) = rest.split_at_checked(rest.len() - element.len() + length)?;
        types.push(first);
        rest = others;
    }
    Some(types)
}

/// The class, and then its supertypes.
pub(crate) fn lineage(program: &Program, class: ClassIndex) -> Vec<ClassIndex> {
    let mut types = vec![class];
    for at in 0..DEEPEST {
        let Some(&next) = types.get(at) else { break };
        types.extend(program.superclass(next).into_iter().chain(program.interfaces(next)));
    }
    types
}

/// The methods of this name that a class declares or inherits, nearest first.
pub(crate) fn methods_named(program: &Program, class: ClassIndex, name: &str) -> Vec<MethodIndex> {
    let owners = if name == "<init>" { vec![class] } else { lineage(program, class) };
    let methods = owners.into_iter().flat_map(|owner| program.methods(owner));
    methods.filter(|&method| program.method(method).name.decode() == name).collect()
}

/// Of a class or a primitive type. None if another package cannot name it.
pub(crate) fn name(program: &Program, descriptor: &str) -> Option<String> {
    const PRIMITIVES: [&str; 8] = ["boolean", "byte", "char", "short", "int", "long", "float", "double"];
    if descriptor.starts_with('L') {
        class_name(program, program.find_as_compiled(descriptor)?)
    } else {
        PRIMITIVES.get("ZBCSIJFD".find(descriptor)?).map(|&name| name.into())
    }
}

pub(crate) fn class_name(program: &Program, class: ClassIndex) -> Option<String> {
    let (mut class, mut names) = (program.class(class), Vec::new());
    while let Some(nesting) = class.nesting() {
        (nesting.access.is_public() && names.len() < DEEPEST).then_some(())?;
        names.insert(0, nesting.simple_name?.to_string());
        class = program.class(program.find(nesting.outer?)?);
    }
    names.insert(0, class.name().dotted());
    spelling::name(&names.join(".")).ok().filter(|_| class.access().is_public())
}
