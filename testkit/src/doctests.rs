//! The manual's pages that have Rust in them.

#[doc = include_str!("../../docs/proofs.md")]
struct Proofs;

#[doc = include_str!("../../docs/linker.md")]
struct Linker;
