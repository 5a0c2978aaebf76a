//! What a recording holds of one class beyond its times. `why`, `run` and the page word it alike.

mod callers;
mod failure;
mod lines;

pub(crate) use callers::{CallerRow, caller_rows, verdict as callers_verdict, write_callers};
pub(crate) use failure::FailureJson;
pub(crate) use lines::LinesJson;
