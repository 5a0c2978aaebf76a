//! What the other benchmarks run on.

use std::{fs, process::Command, thread};

use clinit_benches::figures::Table;
use clinit_testkit::stdout_of;

/// The value on the line of a Linux system file that begins with `key`.
fn setting(file: &str, key: &str) -> String {
    let text = fs::read_to_string(file).unwrap_or_default();
    let value = text.lines().find_map(|line| line.strip_prefix(key)).unwrap_or("Unknown");
    value.trim_matches([' ', '\t', ':', '"']).into()
}

fn main() {
    let (processor, system) =
        (setting("/proc/cpuinfo", "model name"), setting("/etc/os-release", "PRETTY_NAME="));
    let cores = thread::available_parallelism().expect("a number of cores");
    let rustc = stdout_of(Command::new("rustc").arg("--version"));
    let mut table = Table::new("machine", "Processor | Cores | System | Rust");
    table.row(format!("{processor} | {cores} | {system} | {}", rustc.split(' ').nth(1).expect("a version")));
    table.publish();
}
