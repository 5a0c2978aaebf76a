//! Finished results as text for people and for programs.
//!
//! Tables carry ANSI styles. Write them through a stream that strips those where there is no terminal, such as
//! `anstream`'s.

mod grid;
mod json;
mod run;
pub mod text;

pub use run::{Column, GroupBy, RunReport, View, Warning};
