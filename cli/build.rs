//! Finds the bundled scenarios. `scenarios` is a link to the workspace's folder, which `cargo package` copies in.

use std::fs;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // Where git makes no links, as on Windows, it writes a file that holds the target.
    let folder = fs::read_to_string("scenarios").unwrap_or_else(|_| "scenarios".into());
    println!("cargo::rustc-env=CLINIT_SCENARIOS={folder}");
}
