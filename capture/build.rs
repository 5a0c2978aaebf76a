//! Builds the agent as a shared library, for `include_bytes!`.

use std::{env, path::PathBuf, process::Command};

/// The agent is always optimized, and small: it is written out and loaded for each recording.
const PROFILE: [(&str, &str); 5] =
    [("LTO", "true"), ("CODEGEN_UNITS", "1"), ("PANIC", "abort"), ("STRIP", "symbols"), ("DEBUG", "false")];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(has_agent)");
    // The agent's build script names its folder only on a platform that it supports.
    let Some(source) = env::var_os("DEP_CLINIT_AGENT_SOURCE").map(PathBuf::from) else { return };
    let variable = |name| env::var_os(name).expect("cargo sets it");
    let (build_folder, target) = (PathBuf::from(variable("OUT_DIR")).join("agent"), variable("TARGET"));

    let status = Command::new(variable("CARGO"))
        .args(["rustc", "--lib", "--release", "--crate-type", "cdylib", "--manifest-path"])
        .arg(source.join("Cargo.toml"))
        .arg("--target")
        .arg(&target)
        .env("CARGO_TARGET_DIR", &build_folder)
        // The outer build holds the lock on its own folder, wherever that was configured to be.
        .env("CARGO_BUILD_BUILD_DIR", &build_folder)
        .envs(PROFILE.map(|(key, value)| (format!("CARGO_PROFILE_RELEASE_{key}"), value)))
        // Lints, coverage and sanitizers are meant for the outer build, not for a library inside a JVM.
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env("CARGO_ENCODED_RUSTFLAGS", "")
        .status()
        .expect("cargo can run cargo");
    assert!(status.success(), "the agent did not build");

    let extension = if variable("CARGO_CFG_TARGET_OS") == "macos" { "dylib" } else { "so" };
    let library = build_folder.join(target).join("release/libclinit_agent").with_extension(extension);
    println!("cargo::rustc-env=CLINIT_AGENT_LIBRARY={}", library.display());
    println!("cargo::rustc-cfg=has_agent");
    for input in ["src", "build.rs", "Cargo.toml"] {
        println!("cargo::rerun-if-changed={}", source.join(input).display());
    }
}
