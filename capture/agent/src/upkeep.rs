//! How much processor time the JVM's own threads take. Only Linux says.

use std::fs;

use crate::events::Note;
use crate::journal;
use crate::sleep_meter::scheduled_ns;

/// How the names of the threads begin. The system keeps 15 bytes of each.
const COMPILERS: [&str; 3] = ["C1 Compiler", "C2 Compiler", "JVMCI"];
const COLLECTORS: [&str; 8] =
    ["GC Thread", "G1 ", "ParGC", "ZDriver", "ZWorker", "XWorker", "Shenandoah", "VM Thread"];

/// For the JVM's exit. A compiler thread that has been retired for idleness is not counted.
pub fn note() {
    let (mut compilers_ns, mut collector_ns) = (0, 0);
    for thread in fs::read_dir("/proc/self/task").into_iter().flatten().flatten().map(|entry| entry.path()) {
        let name = fs::read_to_string(thread.join("comm")).unwrap_or_default();
        let is_among = |names: &[&str]| names.iter().any(|start| name.starts_with(start));
        let sum = match (is_among(&COMPILERS), is_among(&COLLECTORS)) {
            (true, _) => &mut compilers_ns,
            (_, true) => &mut collector_ns,
            _ => continue,
        };
        *sum += scheduled_ns(thread.join("schedstat")).map_or(0, |[on_core_ns, _]| on_core_ns);
    }
    if compilers_ns + collector_ns > 0 {
        journal::note(Note::Upkeep { compilers_ns, collector_ns });
    }
}
