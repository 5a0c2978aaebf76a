//! Changes to class files that do what the edits to their source would.

mod accessors;
mod blocks;
mod class_file;
mod code;
mod early;
mod lazy;
mod locals;
mod type_names;

pub use accessors::{ACCESSOR_PREFIX, BODY_PREFIX, redirect};
pub use class_file::{ClassFile, text};
pub use early::{early_thread_class, start_early};
pub use lazy::{Deferred, defer};

/// Why a class stays as it is.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error(transparent)]
    Unfit(#[from] clinit_agent::rewrite::Unfit),
    #[error("{0}")]
    Because(String),
}

impl From<&str> for Refusal {
    fn from(reason: &str) -> Self {
        Self::Because(reason.into())
    }
}
