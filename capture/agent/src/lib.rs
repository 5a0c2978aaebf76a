//! The library that `clinit record` loads into a JVM.
//!
//! Built as a `cdylib`, it exports `Agent_OnLoad` and writes one event file into the folder it was
//! loaded from. Used as a Rust library, it offers that file's format, [`events`], on every platform.

#![cfg_attr(native_backend, allow(unsafe_code))]

pub mod events;
pub mod rewrite;

/// The agent's options, which are separated by commas.
pub mod option {
    /// Record writes to standard output and error.
    pub const PRINTS: &str = "prints";
    /// Kill the JVM when the lock on the agent's file is released while the file still exists.
    pub const TETHER: &str = "tether";
}

#[cfg(native_backend)]
mod detour;
#[cfg(native_backend)]
mod entry;
#[cfg(native_backend)]
mod hand_over;
#[cfg(native_backend)]
mod hotspot;
#[cfg(native_backend)]
mod java_thread;
#[cfg(native_backend)]
mod journal;
#[cfg(native_backend)]
mod jvmti;
#[cfg(native_backend)]
mod printing;
#[cfg(native_backend)]
mod sleep_meter;
#[cfg(native_backend)]
mod tether;
