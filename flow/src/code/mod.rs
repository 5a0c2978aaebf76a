//! What can be known of code without following any value.

mod blocks;
mod index;
mod reachable;
mod routine;
mod types;

pub(crate) use blocks::{Block, assigned};
pub use index::Index;
pub(crate) use index::can_be_filled;
pub use reachable::Reachable;
pub(crate) use routine::{Call, Link, ReadUse, Routine};
pub use types::split_descriptor;
pub(crate) use types::{OBJECT, Signature, Target, TypeId, Types};
