//! Startup scenarios, and the engines that run them.
//!
//! A [`Scenario`] is read from a file or made with a [`ScenarioBuilder`]. [`simulate`] runs it in exact virtual
//! time and [`run_on_threads`] on real threads. Both give a [`Run`]. [`explore`] searches all its schedules for a
//! deadlock, and [`replay`] runs the one that it finds.
//!
//! ```
//! use clinit_runtime::{Format, Options, Scenario, simulate};
//!
//! let text = r#"
//!     version = 1
//!     class = [{ name = "A", init = ["work 1ms", "use B"] }, { name = "B", init = ["work 2ms"] }]
//!     thread = [{ name = "main", run = ["use A"] }]
//! "#;
//! let run = simulate(&Scenario::parse(text, Format::Toml)?, &Options::default())?;
//! assert_eq!((run.total.inclusive_ns, run.total.self_ns), (5_000_000, 3_000_000));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod engine;
mod format;
mod masking;
mod mistake;
mod repeat;
mod run;
mod scenario;
mod schedule;
mod series;
mod time;

pub use clinit_classlinker::{ClassGraph, ClassId, Kind, binary_name, protocol::Reason};
pub use clinit_stats::{Ending, Spread, Timing, Totals};
pub use engine::{
    Budget, Engine, Exploration, Operation, Options, TurnTaken, Verdict, explore, replay, run_on_threads,
    simulate,
};
pub use format::Format;
#[doc(hidden)]
pub use format::load_json;
pub use masking::{masked_line, masked_urls, masked_words};
pub use mistake::{Location, Mistake, did_you_mean};
pub use repeat::{Jitter, Repeats, Spreads, repeat};
pub use run::{Blocker, ClaimId, ClassRun, MarkTime, Run, Span, SpanKind, Startup, Stuck, ThreadRun};
#[doc(hidden)]
pub use scenario::observed;
pub use scenario::{
    Declaration, Editor, EventId, Info, LockId, MarkId, Origin, Recording, Scenario, ScenarioBuilder, SiteId,
    SleepCause, Step, ThreadId,
};
pub use schedule::Schedule;
pub use series::Series;
pub use time::parse_time;
