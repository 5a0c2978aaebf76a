//! Class initialization as JVMS 5.5 defines it.
//!
//! | Your VM has | Use |
//! |---|---|
//! | A class table of its own | A [`Linker`], with [`Hierarchy`] and [`Classes`] implemented for that table |
//! | None, but initializers that borrow its state or are `async` | A [`Linker`] and a [`ClassTable`] |
//! | Neither | A [`ClassLinker`], which is those two and one function for all initializers |
//! | Its own states, locks and clocks too | The bare [`protocol`] |
//!
//! ```
//! use clinit_classlinker::{ClassLinker, GraphBuilder};
//!
//! let mut classes = GraphBuilder::default();
//! let (base, main) = (classes.intern("app.Base"), classes.intern("app.Main"));
//! classes.declare_class(base, None, &[])?;
//! classes.declare_class(main, Some(base), &[])?;
//!
//! let linker = ClassLinker::new(classes.build()?, |thread, class| {
//!     println!("<clinit> of {}", thread.graph().name(class));
//!     Ok(())
//! });
//! linker.attach("main").initialize(main)?;
//! assert_eq!(linker.stats().snapshot().global.totals.initialized, 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod builder;
mod class_linker;
mod graph;
mod hierarchy;
mod interface_walk;
mod linker;
#[cfg(test)]
mod loom_tests;
mod names;
pub mod protocol;
mod sync;
mod table;

pub use builder::{GraphBuilder, GraphError, Relation};
pub use class_linker::{BodyError, ClassHandle, ClassLinker, InitError, LinkerThread, SharedError};
pub use clinit_stats::{Ending, Snapshot, Stats, ThreadLabel, Timing, Totals};
pub use graph::{ClassGraph, ClassId, Kind, LoaderId, OBJECT, binary_name};
pub use hierarchy::{Hierarchy, initialized_interfaces, initialized_supertypes};
pub use linker::{ClassState, Classes, Finished, Linker, Span, UseError, VmThread, Wait};
pub use names::{NameId, NameTable};
pub use table::{ClassTable, Definition, Supertype};
