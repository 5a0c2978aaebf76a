//! Class initialization as JVMS 5.5 defines it.
//!
//! Describe the classes with a [`GraphBuilder`], then either hand the [`ClassGraph`] to a [`ClassLinker`],
//! which runs your initializers on your threads, or drive the [`protocol`] yourself.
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
mod graph;
mod interface_walk;
mod linker;
mod names;
pub mod protocol;

pub use builder::{GraphBuilder, GraphError, Relation};
pub use graph::{ClassGraph, ClassId, Kind, OBJECT, binary_name};
pub use linker::{BodyError, ClassLinker, Finished, InitError, LinkerThread, Wait};
pub use names::{NameId, NameTable};
