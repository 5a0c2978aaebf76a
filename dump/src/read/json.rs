//! The dumps of `jcmd PID Thread.dump_to_file -format=json`. JDK 21 writes only names and stacks.

use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    Dump, Error,
    frame::Frame,
    model::{Object, State, Thread},
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Document {
    thread_dump: ThreadDump,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ThreadDump {
    runtime_version: Option<String>,
    thread_containers: Vec<Container>,
}

#[derive(Deserialize)]
struct Container {
    threads: Vec<JsonThread>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JsonThread {
    tid: Value,
    name: String,
    state: Option<String>,
    stack: Vec<String>,
    blocked_on: Option<String>,
    waiting_on: Option<String>,
    park_blocker: Option<ParkBlocker>,
    #[serde(default)]
    monitors_owned: Vec<Monitors>,
}

#[derive(Deserialize)]
struct ParkBlocker {
    object: String,
    #[serde(default)]
    owner: Value,
}

#[derive(Deserialize)]
struct Monitors {
    /// Null for a lock that the compiler did away with.
    locks: Vec<Option<String>>,
}

pub fn dumps(text: &str) -> Result<Vec<Dump>, Error> {
    let keys =
        text.match_indices("\"threadDump\"").filter(|&(at, key)| is_before_object(&text[at + key.len()..]));
    let starts = keys.filter_map(|(at, _)| text[..at].rfind('{')).dedup();
    let (mut line, mut counted) = (1, 0);
    let read = |(start, end): (usize, usize)| {
        let before = &text[std::mem::replace(&mut counted, start)..start];
        line += before.matches('\n').count();
        let prefix = before.rsplit('\n').next().map_or(0, str::len);
        let document = first_document(&text[start..end])
            .or_else(|error| first_document(&without_prefixes(&text[start..end], prefix)).map_err(|_| error))
            .map_err(|error| Error::Json { line, problem: error.to_string() })?;
        let ThreadDump { runtime_version, thread_containers } = document.thread_dump;
        let threads =
            thread_containers.into_iter().flat_map(|container| container.threads).map(thread).collect();
        Ok(Dump {
            line,
            title: runtime_version.map(|version| format!("JDK {version}")),
            threads,
            ..Dump::default()
        })
    };
    starts.chain([text.len()]).tuple_windows().map(read).collect()
}

fn is_before_object(text: &str) -> bool {
    text.trim_start().strip_prefix(':').is_some_and(|value| value.trim_start().starts_with('{'))
}

/// A log may go on after it.
fn first_document(text: &str) -> serde_json::Result<Document> {
    Document::deserialize(&mut serde_json::Deserializer::from_str(text))
}

/// For a log that begins each line with as many bytes as it began the first.
fn without_prefixes(text: &str, width: usize) -> String {
    let mut lines = text.lines();
    lines.next().into_iter().chain(lines.filter_map(|line| line.get(width..))).join("\n")
}

fn thread(json: JsonThread) -> Thread {
    let id = |value: &Value| value.as_u64().or_else(|| value.as_str()?.parse().ok());
    let (blocker, owner) = json.park_blocker.map(|blocker| (blocker.object, id(&blocker.owner))).unzip();
    let held = json.monitors_owned.into_iter().flat_map(|monitors| monitors.locks).flatten();
    let mut thread = Thread {
        name: json.name,
        id: id(&json.tid),
        state: State::Unknown,
        frames: json.stack.iter().filter_map(|frame| Frame::parse(frame)).collect(),
        awaited: json.blocked_on.or(json.waiting_on).or(blocker).and_then(|object| Object::parse(&object)),
        owner: owner.flatten(),
        held: held.filter_map(|object| Object::parse(&object)).collect(),
    };
    thread.state =
        json.state.as_deref().and_then(State::of_java).unwrap_or_else(|| thread.state_by_frames(false));
    thread
}
