//! Follows code without running it, to find which classes it initializes.
//!
//! Methods are interpreted on abstract values: constants, and sets of the objects that were seen made. So a virtual
//! call goes to the classes that really reach it, and a lambda counts only where it is called. A loop runs once, and a
//! branch that cannot be decided goes both ways. The result is a [`Trace`], and [`Gap`]s say where it stopped.
//!
//! - [`Startup`] follows one run in order, as an estimate needs: each trace sees what the earlier ones did.
//! - [`Summaries`] follows each initializer on its own, as a search for hazards needs: a trace depends on the program
//!   alone, and not on what was asked before it.
//!
//! This crate is a part of `clinit`, and all of it may change in any release.

mod code;
mod condition;
mod follow;
mod limits;
mod list;
mod memory;
mod monitor;
mod startup;
mod summaries;
mod trace;
mod words;

pub use code::{Index, Reachable, split_descriptor};
pub use condition::{Condition, Guard, Need};
pub use limits::Limit;
pub use list::List;
pub use monitor::{Hold, LockKind, Monitor, Root};
pub use startup::{Scope, Startup};
pub use summaries::{Runs, Summaries};
pub use trace::{Effect, Effort, Event, Frame, Gap, Trace, TraceId};
pub use words::Word;
