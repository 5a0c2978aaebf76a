//! Publishes this package's folder, so that `clinit-capture` can build it as a shared library.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(has_agent, native_backend)");
    let target =
        ["OS", "ARCH", "ENV"].map(|key| env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default());
    if target == ["linux", "x86_64", "gnu"] {
        println!("cargo::rustc-cfg=native_backend");
    }
    if (target[0] == "linux" && target[2] == "gnu") || target[0] == "macos" {
        println!("cargo::rustc-cfg=has_agent");
        println!("cargo::metadata=source={}", env::var("CARGO_MANIFEST_DIR").expect("cargo sets it"));
    }
}
