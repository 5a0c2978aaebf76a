//! What the benchmarks share: large scenarios, ways to measure, and the tables that they fill.

pub mod figures;
pub mod java;
mod measure;
pub mod programs;
pub mod real;
pub mod startups;
pub mod workloads;

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

pub use measure::{Footprint, Ratio, footprint, run_quietly, side_by_side};

/// The text after `--` on the command line, which picks the cases whose name holds it.
pub fn filter() -> String {
    env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default()
}

/// Whether each benchmark is only run once, to see that it works.
pub fn is_smoke_test() -> bool {
    env::args().any(|argument| argument == "--test") || env::args().all(|argument| argument != "--bench")
}

/// A million, or in a smoke test far fewer.
pub fn million() -> usize {
    if is_smoke_test() { 20_000 } else { 1_000_000 }
}

/// The workspace's folder.
pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("this package is inside the workspace")
}

/// Builds the release binary and returns its path, unless `CLINIT_BINARY` names another to measure.
pub fn clinit_binary() -> PathBuf {
    if let Some(other) = env::var_os("CLINIT_BINARY") {
        return other.into();
    }
    let built =
        Command::new(env!("CARGO")).args(["build", "--quiet", "--release", "--package", "clinit"]).status();
    assert!(built.is_ok_and(|status| status.success()), "cannot build clinit");
    let target = env::var_os("CARGO_TARGET_DIR").map_or(workspace().join("target"), PathBuf::from);
    target.join(format!("release/clinit{}", env::consts::EXE_SUFFIX))
}
