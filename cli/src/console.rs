//! Messages on standard error. If that is closed, they are dropped.

use std::{fmt::Display, io::Write};

use anstyle::AnsiColor;
use clinit_report::text::printable;

pub fn error(message: impl Display) {
    labelled("error", AnsiColor::Red, message);
}

pub fn warning(message: impl Display) {
    labelled("warning", AnsiColor::Yellow, message);
}

pub fn note(message: impl Display) {
    labelled("clinit", AnsiColor::Green, message);
}

fn labelled(label: &str, colour: AnsiColor, message: impl Display) {
    let (style, message) = (colour.on_default().bold(), message.to_string());
    let lines: Vec<_> = message.lines().map(printable).collect();
    _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {}", lines.join("\n"));
}
