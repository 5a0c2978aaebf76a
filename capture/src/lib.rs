//! Real runs into scenarios.
//!
//! A [`Recorder`] runs a command with an agent in every JVM that it starts. Each JVM leaves an
//! [`EventLog`], which becomes a scenario whose replay has the times of the real run.
//!
//! ```no_run
//! use clinit_capture::{Options, Recorder};
//!
//! let command = ["javac".into(), "Hello.java".into()];
//! for log in Recorder::new()?.record(&command, &Options::default(), |notice| eprintln!("{notice}"))?.logs {
//!     let recorded = log.to_scenario()?;
//!     println!("{}: {} classes", recorded.main, recorded.scenario.graph().declared().count());
//! }
//! # Ok::<(), clinit_capture::Error>(())
//! ```

mod convert;
mod error;
mod launch;
mod log;
mod shapes;
mod sighting;
mod supers;
mod trace;

#[doc(hidden)]
pub use clinit_agent::events;
pub use error::Error;
pub use launch::{Backend, Capture, Depth, Notice, Obstacle, Options, Recorder, Sink, Stream};
#[doc(hidden)]
pub use launch::{Substitute, stop_signals};
pub use log::{Conclusion, EventLog, Milestone, Recorded};
pub use sighting::Pattern;
pub use trace::{SystemTrace, Trace, TraceError, TraceWarning};
