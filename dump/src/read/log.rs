//! Takes off what a log or a web page has put around a dump's lines. Plain prefixes stay, since no reader minds them.

use std::borrow::Cow;

use serde_json::{Map, Value};

/// Where Docker, Logstash, journald and others keep the text of a JSON record.
const MESSAGE_KEYS: [&str; 5] = ["log", "message", "msg", "MESSAGE", "textPayload"];

/// The text that a line stands for, which may be several lines.
pub fn unwrapped(line: &str) -> Cow<'_, str> {
    if let Some(message) = json_message(line) {
        message.into()
    } else if line.contains("&lt;") || line.contains("&quot;") {
        line.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", "\"").into()
    } else {
        line.into()
    }
}

fn json_message(line: &str) -> Option<String> {
    let record: Map<String, Value> = line.starts_with('{').then(|| serde_json::from_str(line).ok())??;
    MESSAGE_KEYS.iter().find_map(|&key| record.get(key)?.as_str()).map(Into::into)
}
