//! Takes off what a log or a web page has put around a dump's lines. Plain prefixes stay, since no reader minds them.

use std::{borrow::Cow, sync::LazyLock};

use regex::{Captures, Regex};
use serde_json::{Map, Value};

/// Where Docker, Logstash, journald and others keep the text of a JSON record.
const MESSAGE_KEYS: [&str; 5] = ["log", "message", "msg", "MESSAGE", "textPayload"];

/// The same in logfmt: `level=info msg="..."`.
static QUOTED_MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
    let keys = MESSAGE_KEYS.join("|");
    Regex::new(&format!(r#"(?:^|=(?:"[^"]*"|\S*) )(?:{keys})=("(?:[^"\\]|\\.)*")"#))
        .expect("the pattern is valid")
});

/// The colours of a terminal, and what HTML makes of spaces, brackets and quotes.
static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\x1b\[[0-9;]*m|\u{a0}|&(?:nbsp|lt|gt|quot);").expect("the pattern is valid")
});

/// The text that a line stands for, which may be several lines.
pub fn unwrapped(line: &str) -> Cow<'_, str> {
    match json_message(line).or_else(|| logfmt_message(line)) {
        Some(message) => without_markup(&message).into_owned().into(),
        None => without_markup(line),
    }
}

fn without_markup(text: &str) -> Cow<'_, str> {
    MARKUP.replace_all(text, |found: &Captures<'_>| match &found[0] {
        "\u{a0}" | "&nbsp;" => " ",
        "&lt;" => "<",
        "&gt;" => ">",
        "&quot;" => "\"",
        _ => "",
    })
}

fn json_message(line: &str) -> Option<String> {
    let record: Map<String, Value> = line.starts_with('{').then(|| serde_json::from_str(line).ok())??;
    MESSAGE_KEYS.iter().find_map(|&key| record.get(key)?.as_str()).map(Into::into)
}

/// Its escapes are JSON's.
fn logfmt_message(line: &str) -> Option<String> {
    serde_json::from_str(&QUOTED_MESSAGE.captures(line)?[1]).ok()
}
