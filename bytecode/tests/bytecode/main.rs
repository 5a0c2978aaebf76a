//! The readers, through their public API.

mod android_manifest;
mod dex;
mod jvm;
mod mapping;
mod profile;
