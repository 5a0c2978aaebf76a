//! Initializers that can deadlock, or read a field too early, found in bytecode.

mod finding;

pub use finding::{End, Entry, Finding, Hazard, Hop, Member, Named, Proof, Reach, Strand};
