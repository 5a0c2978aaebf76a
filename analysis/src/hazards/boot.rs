//! What a JVM initializes on one thread before any program runs, so that no program can enter it from another end.

use clinit_bytecode::{ClassIndex, Program};

/// Those that HotSpot initializes by name while it creates the VM. JDK 8 has no `Module`.
const BY_THE_JVM: [&str; 9] = [
    "java.lang.String",
    "java.lang.System",
    "java.lang.Class",
    "java.lang.ThreadGroup",
    "java.lang.Thread",
    "java.lang.Module",
    "java.lang.reflect.Method",
    "java.lang.ref.Finalizer",
    "java.lang.OutOfMemoryError",
];

pub(super) fn roots(program: &Program) -> impl Iterator<Item = ClassIndex> {
    BY_THE_JVM.iter().filter_map(|name| program.find_as_compiled(name))
}
