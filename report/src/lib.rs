//! Finished results as text for people and for programs.
//!
//! Tables carry ANSI styles. Write them through a stream that strips those where there is no terminal, such as
//! `anstream`'s.

mod advice;
mod diff;
mod exploration;
mod grid;
mod hazards;
mod html;
mod inspect;
mod json;
mod recordings;
mod run;
pub mod text;
mod why;

pub use advice::AdviceReport;
pub use diff::DiffReport;
pub use exploration::ExplorationReport;
pub use hazards::HazardReport;
pub use html::Page;
pub use inspect::{InspectReport, RulesReport};
pub use recordings::Recordings;
pub use run::{Column, GroupBy, RunReport, View, Warning};
pub use why::WhyReport;
