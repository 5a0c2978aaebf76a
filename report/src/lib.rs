//! Finished results as text for people and for programs.
//!
//! Tables carry ANSI styles. Write them through a stream that strips those where there is no terminal, such as
//! `anstream`'s.
//!
//! | Result | Report |
//! |---|---|
//! | A run, or a what-if | [`RunReport`], and with charts [`HtmlReport`] |
//! | Why a class is initialized | [`WhyReport`] |
//! | Advice | [`AdviceReport`] |
//! | A comparison | [`DiffReport`], or [`HaltReport`] if a run got stuck |
//! | A program's statistics, or a profile's | [`InspectReport`], [`ProfileReport`] |
//! | Hazards in bytecode | [`HazardReport`] |
//! | A hang, from a thread dump | [`HangReport`] |
//! | A search of a scenario's schedules | [`ExplorationReport`] |
//!
//! ```
//! use clinit_report::RunReport;
//! use clinit_runtime::{Format, Options, Scenario, simulate};
//!
//! let text = r#"
//!     version = 1
//!     class = [{ name = "A", init = ["work 1ms", "use B"] }, { name = "B", init = ["work 2ms"] }]
//!     thread = [{ name = "main", run = ["use A"] }]
//! "#;
//! let scenario = Scenario::parse(text, Format::Toml)?;
//! let run = simulate(&scenario, &Options::default())?;
//!
//! let mut stacks = Vec::new();
//! RunReport::new(&scenario, &run).write_folded(&mut stacks)?;
//! assert_eq!(stacks, b"main;A 1000000\nmain;A;B 2000000\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod advice;
mod cache_steps;
mod diff;
mod document;
mod evidence;
mod exploration;
mod grid;
mod hang;
mod hazards;
mod html;
mod inspect;
mod json;
#[doc(hidden)]
pub mod provenance;
mod recordings;
mod run;
mod sampled;
#[doc(hidden)]
pub mod text;
mod tuning;
mod why;

pub use advice::AdviceReport;
pub use diff::{DiffReport, HaltReport};
pub use exploration::ExplorationReport;
pub use hang::HangReport;
pub use hazards::{HazardReport, SourceFiles, SourceLine};
pub use html::HtmlReport;
pub use inspect::{InspectReport, ProfileReport};
pub use recordings::Recordings;
pub use run::{Column, GroupBy, RunReport, RunWarning, View};
#[doc(hidden)]
pub use tuning::TuningReport;
pub use why::WhyReport;
