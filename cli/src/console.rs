//! Messages on standard error. If that is closed, they are dropped.

use std::{fmt::Display, io::Write, path::Path};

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

/// A path as a word of a command that can be pasted into a shell.
pub fn shell_word(path: &Path) -> String {
    shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into_owned()
}

/// For what each trace of a series would repeat.
pub fn warning_once(message: impl Display) {
    static SAID: std::sync::Mutex<Vec<String>> = std::sync::Mutex::new(Vec::new());
    let (text, Ok(mut said)) = (message.to_string(), SAID.lock()) else { return };
    if !said.contains(&text) {
        warning(&text);
        said.push(text);
    }
}
