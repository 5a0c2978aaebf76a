//! The readers, through their public API.

mod dex;
mod jvm;
mod mapping;
mod profile;
