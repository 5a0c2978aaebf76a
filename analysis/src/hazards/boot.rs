//! What a JVM initializes on one thread before any program runs, so that no program can enter it from another end.

use clinit_bytecode::{ClassIndex, Program, Text};
use clinit_flow::{Runs, Summaries};

use super::{graph::Graph, level::Level};

/// Those that HotSpot initializes by name while it creates the VM. JDK 8 has no `Module`.
const BY_THE_JVM: [&str; 9] = [
    "java/lang/String",
    "java/lang/System",
    "java/lang/Class",
    "java/lang/ThreadGroup",
    "java/lang/Thread",
    "java/lang/Module",
    "java/lang/reflect/Method",
    "java/lang/ref/Finalizer",
    "java/lang/OutOfMemoryError",
];

/// Those of the inputs, with all that their initializers are sure to use.
pub(super) fn booted<'p>(program: &'p Program, summaries: &mut Summaries<'p>) -> Vec<ClassIndex> {
    let roots: Vec<_> = BY_THE_JVM
        .iter()
        .filter_map(|name| program.find_outside_the_jdk(Text::new(name.as_bytes())))
        .collect();
    if roots.is_empty() {
        return roots;
    }
    Graph::new(program, summaries, Runs::Usual, &[]).reached_from(roots, Level::Sure, |_| true)
}
