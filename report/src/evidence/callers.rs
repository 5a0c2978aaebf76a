//! The stack that asked for a class, cut down to what a reader needs.

use std::io::{self, Write};

use clinit_analysis::{Asker, Layer, Requester};
use serde::Serialize;

use crate::{
    grid::{BOLD, DIM},
    text::{count, printable},
};

/// So many of the innermost frames are shown whoever's they are.
const INNERMOST: usize = 4;
/// Of the frames before the user's own, so many are shown next to them and next to the innermost.
const LIBRARY_FRAMES: usize = 6;
const OWN_FRAMES: usize = 4;

/// A frame, or the number of those left out.
#[derive(Serialize)]
pub(crate) struct CallerRow {
    text: String,
    /// `None` for a gap.
    layer: Option<&'static str>,
}

/// The innermost frames, the first of the user's own, and both ends of the libraries' between them.
pub(crate) fn caller_rows(asker: &Asker) -> Vec<CallerRow> {
    let layer = |position: usize| asker.frames[position].1;
    let of = |wanted, end| (0..end).filter(move |&position| layer(position) == wanted);
    let own: Vec<_> = of(Layer::Application, asker.frames.len()).take(OWN_FRAMES).collect();
    let libraries = of(Layer::Library, own.first().copied().unwrap_or(asker.frames.len()));
    let ends: Vec<_> =
        libraries.clone().take(LIBRARY_FRAMES).chain(libraries.rev().take(LIBRARY_FRAMES / 2)).collect();
    // The frame above one that is shown says what that one called.
    let is_chosen =
        |position: usize| position < INNERMOST || own.contains(&position) || ends.contains(&position);
    let is_entry = |position: usize| {
        position + 1 < asker.frames.len() && is_chosen(position + 1) && layer(position + 1) != Layer::Platform
    };
    let positions: Vec<_> = (0..asker.frames.len())
        .map(|position| (position, is_chosen(position) || is_entry(position)))
        .collect();
    let rows = positions.chunk_by(|one, next| !one.1 && !next.1).map(|frames| match *frames {
        [(position, _)] => {
            CallerRow { text: asker.frames[position].0.clone(), layer: Some(layer(position).as_str()) }
        }
        _ => CallerRow { text: format!("({})", count(frames.len(), "more frame")), layer: None },
    });
    rows.collect()
}

/// A sentence, if the stack says whose request it was.
pub(crate) fn verdict(asker: &Asker) -> Option<String> {
    match (asker.requester?, asker.own_frame()) {
        (Requester::Jvm, _) => Some("The JVM asked for it".into()),
        _ if !asker.is_whole => None,
        (_, Some(frame)) => Some(format!("Your code asked for it at {}", printable(frame))),
        (Requester::Code(Layer::Platform), _) => {
            Some("Only the JDK's code is on the stack that asked for it".into())
        }
        (Requester::Code(_), None) => {
            Some("A library asked for it, and no recorded frame is of your code".into())
        }
    }
}

pub(crate) fn write_callers(out: &mut dyn Write, asker: &Asker) -> io::Result<()> {
    let Some(verdict) = verdict(asker) else { return Ok(()) };
    writeln!(out, "\n{BOLD}{verdict}{BOLD:#}")?;
    caller_rows(asker).iter().filter(|_| asker.is_whole).try_for_each(|row| match row.layer {
        Some("application") => writeln!(out, "  > at {}", printable(&row.text)),
        Some(_) => writeln!(out, "    at {}", printable(&row.text)),
        None => writeln!(out, "    {DIM}{}{DIM:#}", row.text),
    })
}
