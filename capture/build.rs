//! Builds the agent as a shared library, for `include_bytes!`.
//!
//! The agent's source may lie in a registry's cache or a vendor folder, which must stay as it is. So the library
//! is a package of its own in `OUT_DIR`, which only links the agent in.

use std::{
    env,
    ffi::OsString,
    fs, io,
    path::{Path, PathBuf},
    process::{Command, Output},
};

/// The agent is always optimized, and small: it is written out and loaded for each recording.
const PROFILE: [(&str, &str); 5] =
    [("LTO", "true"), ("CODEGEN_UNITS", "1"), ("PANIC", "abort"), ("STRIP", "symbols"), ("DEBUG", "false")];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(has_agent)");
    // The agent's build script names its folder only on a platform that it supports.
    let Some(source) = env::var_os("DEP_CLINIT_AGENT_SOURCE").map(PathBuf::from) else { return Ok(()) };
    let folder = PathBuf::from(variable("OUT_DIR")).join("agent");
    write_package(&folder, &source)?;

    // A published agent carries its own lock file, and a checkout has the workspace's.
    let lock = folder.join("Cargo.lock");
    let pinned =
        source.ancestors().map(|above| above.join("Cargo.lock")).find_map(|file| fs::read(file).ok());
    fs::write(&lock, pinned.unwrap_or_default())?;
    let mut built = build(&folder)?;
    if !built.status.success() {
        // Without `--locked`, the outer build may have fetched other versions. Offline, cargo picks those.
        fs::remove_file(&lock)?;
        built = build(&folder)?;
    }
    assert!(built.status.success(), "the agent did not build:\n{}", String::from_utf8_lossy(&built.stderr));

    let extension = if variable("CARGO_CFG_TARGET_OS") == "macos" { "dylib" } else { "so" };
    let library = folder.join(variable("TARGET")).join("release/libagent").with_extension(extension);
    println!("cargo::rustc-env=CLINIT_AGENT_LIBRARY={}", library.display());
    println!("cargo::rustc-cfg=has_agent");
    for input in ["src", "build.rs", "Cargo.toml"] {
        println!("cargo::rerun-if-changed={}", source.join(input).display());
    }
    Ok(())
}

fn variable(name: &str) -> OsString {
    env::var_os(name).expect("cargo sets it")
}

fn write_package(folder: &Path, source: &Path) -> io::Result<()> {
    let source = source.to_string_lossy().replace('\\', r"\\").replace('"', r#"\""#);
    let manifest = format!(
        r#"
        package = {{ name = "agent", edition = "2024" }}
        lib = {{ path = "lib.rs", crate-type = ["cdylib"] }}
        dependencies.clinit-agent.path = "{source}"
        workspace = {{}}
        "#
    );
    fs::create_dir_all(folder)?;
    fs::write(folder.join("Cargo.toml"), manifest)?;
    fs::write(folder.join("lib.rs"), "extern crate clinit_agent;\n")
}

/// It needs no network: the agent is also a dependency of this package, so the outer build has fetched what it uses.
fn build(folder: &Path) -> io::Result<Output> {
    Command::new(variable("CARGO"))
        .args(["build", "--offline", "--release", "--manifest-path"])
        .arg(folder.join("Cargo.toml"))
        .arg("--target")
        .arg(variable("TARGET"))
        .env("CARGO_TARGET_DIR", folder)
        // The outer build holds the lock on its own folder, wherever that was configured to be.
        .env("CARGO_BUILD_BUILD_DIR", folder)
        .envs(PROFILE.map(|(key, value)| (format!("CARGO_PROFILE_RELEASE_{key}"), value)))
        // Lints, coverage and sanitizers are meant for the outer build, not for a library inside a JVM.
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env("CARGO_ENCODED_RUSTFLAGS", "")
        .output()
}
