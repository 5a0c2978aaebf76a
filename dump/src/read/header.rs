//! The line that begins a thread.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::{Object, State, Thread};

/// Who wrote a heading. Each shows other things.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Writer {
    /// `"main" #1 prio=5 tid=0x7f nid=0x6a runnable`
    HotSpot,
    /// `"main" prio=5 tid=1 Native`
    Art,
    /// `#1 "main" RUNNABLE`, of `Thread.dump_to_file`. It cannot see a wait for a class.
    ThreadDumper,
    /// `"main" Id=1 RUNNABLE` of `ThreadInfo`, and `"main" - Thread t@1` of VisualVM. Nor can these.
    #[default]
    Management,
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// A name may hold quotes, and what follows it has none but for an owner's name.
static NAME_FIRST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#""(.*?)"\s+((?:#[0-9]+\s|(?:daemon\s+)?(?:prio|os_prio|tid|Id)=|- Thread t@)[^"]*?)(?: owned by ".*" Id=([0-9]+)[^"]*)?$"#,
    )
});
static NUMBER_FIRST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"#([0-9]+) "(.*)"((?: virtual)?(?: [A-Z_]+ [0-9]\S+)?)$"#));

pub fn parse(line: &str) -> Option<(Thread, Writer)> {
    if !line.contains('"') {
        return None;
    }
    let Some(parts) = NAME_FIRST.captures(line) else {
        let (_, [id, name, facts]) = NUMBER_FIRST.captures(line)?.extract();
        let state = facts.split_whitespace().find_map(State::of_java).unwrap_or_default();
        return Some((
            Thread { name: name.into(), id: id.parse().ok(), state, ..Thread::default() },
            Writer::ThreadDumper,
        ));
    };
    let (facts, owner) = (&parts[2], parts.get(3).and_then(|id| id.as_str().parse().ok()));
    let words = || facts.split_whitespace();
    let value = |key: &str| words().find_map(|word| word.strip_prefix(key));
    let (writer, state) = match value("tid=") {
        Some(id) if id.starts_with("0x") && value("nid=") != Some("NA") => {
            (Writer::HotSpot, hotspot_state(facts))
        }
        Some(id) if !id.starts_with("0x") => (Writer::Art, art_state(facts)),
        _ if facts.contains("(not attached)") => (Writer::Art, State::Running),
        _ => (Writer::Management, words().find_map(State::of_java).unwrap_or_default()),
    };
    let id = ["#", "Id=", "t@", "tid="].into_iter().find_map(|key| value(key)?.parse().ok());
    let awaited = facts.split_once(" on ").and_then(|(_, object)| Object::parse(object));
    Some((Thread { name: parts[1].into(), id, state, awaited, owner, ..Thread::default() }, writer))
}

/// The system thread's state. The next line has the Java thread's, which a wait for a class leaves at `RUNNABLE`.
fn hotspot_state(facts: &str) -> State {
    if facts.contains("in Object.wait()") {
        State::AwaitsClass(None)
    } else if facts.contains("waiting for monitor entry") {
        State::Blocked
    } else {
        State::Unknown
    }
}

/// Dalvik had other names for the same states.
fn art_state(facts: &str) -> State {
    let state = facts.split_whitespace().find_map(|word| match word {
        "Blocked" | "MONITOR" => Some(State::Blocked),
        "Waiting" | "WAIT" => Some(State::Waiting),
        "TimedWaiting" | "Sleeping" | "TIMED_WAIT" => Some(State::TimedWaiting),
        _ => None,
    });
    state.unwrap_or(State::Running)
}
