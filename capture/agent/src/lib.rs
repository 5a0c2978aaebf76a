//! The library that `clinit record` loads into a JVM.
//!
//! Built as a `cdylib`, it exports `Agent_OnLoad` and writes one event file, in or below the folder it was
//! loaded from. It has no API: what is public here is for `clinit-capture`, which is the crate to use.

#![cfg_attr(has_agent, allow(unsafe_code))]

#[doc(hidden)]
pub mod events;
#[doc(hidden)]
pub mod rewrite;

/// The agent's options, which are separated by commas.
#[doc(hidden)]
pub mod option {
    /// Use the native back end or none. With neither this nor [`PORTABLE`], the first that fits is used.
    pub const NATIVE: &str = "native";
    /// Use the portable back end.
    pub const PORTABLE: &str = "portable";
    /// Followed by the name of a folder beside the agent, which gets the event file.
    pub const FOLDER: &str = "folder:";
    /// Record writes to standard output and error.
    pub const PRINTS: &str = "prints";
    /// Kill the JVM when the lock on the agent's file is released while the file still exists.
    pub const TETHER: &str = "tether";
    /// Sample the threads' stacks.
    pub const SAMPLES: &str = "samples";
    /// Note which static fields are read. The JVM then compiles nothing.
    pub const READS: &str = "reads";
    /// Keep the messages of exceptions.
    pub const VALUES: &str = "values";
    /// Keep a copy of each class that is not the JDK's.
    pub const COPIES: &str = "copies";
    /// Replace the classes that a file beside the agent lists.
    pub const SUBSTITUTES: &str = "substitutes";
}

#[cfg(has_agent)]
mod class_files;
#[cfg(has_agent)]
mod deep;
#[cfg(native_backend)]
mod detour;
#[cfg(has_agent)]
mod entry;
#[cfg(has_agent)]
mod failures;
#[cfg(native_backend)]
mod hand_over;
#[cfg(native_backend)]
mod hotspot;
#[cfg(has_agent)]
mod java_thread;
#[cfg(has_agent)]
mod jni;
#[cfg(has_agent)]
mod journal;
#[cfg(has_agent)]
mod jvmti;
#[cfg(has_agent)]
mod portable;
#[cfg(has_agent)]
mod printing;
#[cfg(has_agent)]
mod sleep_meter;
#[cfg(has_agent)]
mod sleeps;
#[cfg(has_agent)]
mod stacks;
#[cfg(has_agent)]
#[doc(hidden)]
pub mod tether;
#[cfg(has_agent)]
mod upkeep;
#[cfg(has_agent)]
mod vm_structs;
