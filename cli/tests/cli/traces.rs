//! Perfetto traces and folded stacks, against the JSON report.

use std::collections::BTreeMap;

use clinit_testkit::{generate, sketch};
use prost::encoding::decode_varint;
use serde_json::{Map, Value, json};

use crate::{Scratch, assert_expected, clinit, command};

/// A protobuf message read by field number alone, so that nothing is shared with the writer.
struct Message<'a>(Vec<(u64, u64, &'a [u8])>);

impl<'a> Message<'a> {
    fn parse(mut bytes: &'a [u8]) -> Self {
        let mut fields = Vec::new();
        while !bytes.is_empty() {
            let key = decode_varint(&mut bytes).unwrap();
            let number = match key & 7 {
                1 => u64::from_le_bytes(bytes.split_off(..8).unwrap().try_into().unwrap()),
                _ => decode_varint(&mut bytes).unwrap(),
            };
            let length = if key & 7 == 2 { number as usize } else { 0 };
            fields.push((key >> 3, number, bytes.split_off(..length).unwrap()));
        }
        Self(fields)
    }

    fn numbers(&self, field: u64) -> impl Iterator<Item = u64> {
        self.0.iter().filter(move |found| found.0 == field).map(|found| found.1)
    }

    fn number(&self, field: u64) -> Option<u64> {
        self.numbers(field).next()
    }

    fn text(&self, field: u64) -> Option<&'a str> {
        self.0.iter().find(|found| found.0 == field).map(|found| str::from_utf8(found.2).unwrap())
    }

    fn messages(&self, field: u64) -> impl Iterator<Item = Self> {
        self.0.iter().filter(move |found| found.0 == field).map(|found| Self::parse(found.2))
    }
}

#[derive(Debug, Default)]
struct Slice {
    name: String,
    category: String,
    thread: String,
    parent: Option<usize>,
    start: u64,
    length: u64,
    arguments: Map<String, Value>,
    flows_out: Vec<u64>,
    flow_in: Option<u64>,
}

fn slices(scenario: &str) -> Vec<Slice> {
    let bytes = command(&["run", scenario, "--format", "perfetto"]).output().unwrap().stdout;
    let (mut tracks, mut slices) = (BTreeMap::<_, (String, Vec<usize>)>::new(), Vec::<Slice>::new());
    for packet in Message::parse(&bytes).messages(1) {
        for track in packet.messages(60) {
            let names = track.messages(4).map(|thread| thread.text(5).unwrap().to_owned());
            tracks.extend(names.map(|name| (track.number(1).unwrap(), (name, Vec::new()))));
        }
        let Some(event) = packet.messages(11).next() else { continue };
        let (at, (thread, open)) =
            (packet.number(8).unwrap(), tracks.get_mut(&event.number(11).unwrap()).unwrap());
        if event.number(9) == Some(2) {
            let slice = &mut slices[open.pop().expect("an end has its beginning")];
            (slice.length, slice.flow_in) = (at - slice.start, slice.flow_in.or(event.number(48)));
            continue;
        }
        if let Some(flow) = event.number(48) {
            slices[*open.last().expect("a wait is open")].flow_in = Some(flow);
        }
        let arguments = event.messages(4).map(|argument| {
            let value =
                argument.number(4).map(Value::from).or(argument.number(2).map(|flag| json!(flag == 1)));
            (argument.text(10).unwrap().into(), value.unwrap_or(argument.text(6).into()))
        });
        slices.push(Slice {
            name: event.text(23).unwrap().into(),
            category: event.text(22).unwrap().into(),
            thread: thread.clone(),
            parent: open.last().copied(),
            start: at,
            arguments: arguments.collect(),
            flows_out: event.numbers(47).collect(),
            ..Slice::default()
        });
        open.extend((event.number(9) == Some(1)).then_some(slices.len() - 1));
    }
    assert!(tracks.values().all(|(_, open)| open.is_empty()), "every slice is closed");
    slices
}

fn assert_trace_equals_report(scenario: &str) {
    let (slices, report) = (slices(scenario), clinit(&["run", scenario, "--format", "json"]).json());
    let of = |category: &'static str| {
        slices.iter().enumerate().filter(move |(_, slice)| slice.category == category)
    };
    let classes = report["classes"].as_array().unwrap();
    assert_eq!(of("class").count(), classes.len());
    for (position, slice) in of("class") {
        let class = classes.iter().find(|class| class["name"] == slice.name).unwrap();
        let children: u64 =
            slices.iter().filter(|child| child.parent == Some(position)).map(|child| child.length).sum();
        let drawn = json!([
            slice.thread,
            slice.parent.map(|at| &slices[at].name),
            slice.start,
            slice.length,
            slice.length - children
        ]);
        assert_eq!(
            drawn,
            json!(["thread", "parent", "start_ns", "inclusive_ns", "self_ns"].map(|key| &class[key]))
        );
        for (key, value) in class.as_object().unwrap().iter().filter(|(key, _)| *key != "name") {
            assert_eq!(slice.arguments.get(key).unwrap_or(&Value::Null), value, "{key} of {}", slice.name);
        }
    }
    for thread in report["threads"].as_array().unwrap() {
        let waits = of("wait").filter(|(_, wait)| thread["name"] == wait.thread);
        assert_eq!(thread["blocked_ns"], waits.map(|(_, wait)| wait.length).sum::<u64>());
    }
    for (_, wait) in of("wait") {
        let source =
            wait.flow_in.map(|flow| slices.iter().find(|slice| slice.flows_out.contains(&flow)).unwrap());
        assert_eq!(source.map(|source| json!(source.thread)).as_ref(), wait.arguments.get("held_by"));
    }
    let marks: Vec<_> =
        of("mark").map(|(_, m)| json!({"name": m.name, "at_ns": m.start, "thread": m.thread})).collect();
    assert_eq!(json!(marks), report["marks"]);
}

#[test]
fn every_slice_equals_the_report() {
    assert_trace_equals_report("scenarios/app-startup.toml");
    assert_trace_equals_report("scenarios/recorded-java-version.json");
    let scratch = Scratch::new();
    for seed in 0..100 {
        let lines = generate::racy(&mut fastrand::Rng::with_seed(seed), "mark here");
        assert_trace_equals_report(&scratch.file("racy.toml", sketch(&lines)));
    }
}

#[test]
fn a_deadlocks_slices_are_closed_and_marked() {
    let slices = slices("scenarios/deadlock.toml");
    let mut marked: Vec<_> = slices
        .iter()
        .filter(|s| s.arguments.contains_key("deadlock"))
        .map(|s| (&*s.name, s.start + s.length))
        .collect();
    marked.sort_unstable();
    assert_eq!(
        marked,
        [
            ("gen.ClassName", 2_000_000),
            ("gen.TypeName", 2_000_000),
            ("wait for gen.TypeName (deadlock)", 2_000_000)
        ]
    );
}

#[test]
fn the_same_run_gives_the_same_bytes() {
    for format in ["perfetto", "html"] {
        let bytes =
            || command(&["run", "scenarios/app-startup.toml", "--format", format]).output().unwrap().stdout;
        assert_eq!(bytes(), bytes());
    }
}

#[test]
fn folded_stacks_are_weighted_by_self_time() {
    assert_expected(
        "run.folded",
        &clinit(&["run", "scenarios/app-startup.toml", "--format", "folded"]).stdout,
    );
    let scratch = Scratch::new();
    let folded =
        |scenario: Value| clinit(&["run", &scratch.file("s.json", scenario), "--format", "folded"]).stdout;

    let classes =
        json!([{"name": "a;b\n", "init": ["work 1ns", "use c 7"]}, {"name": "c 7", "init": ["work 2ns"]}]);
    let hostile = folded(
        json!({"version": 1, "class": classes, "thread": [{"name": "t;u", "run": [r#"use "a;b\n""#]}]}),
    );
    assert_eq!(
        hostile.lines().collect::<Vec<_>>(),
        [r"t\u{3b}u;a\u{3b}b\n 1", r"t\u{3b}u;a\u{3b}b\n;c\u{20}7 2"]
    );

    let link =
        |n: u32| json!({"name": format!("C{n}"), "init": ["work 1ns", format!("use C{}", (n + 1) % 1500)]});
    let deep = folded(
        json!({"version": 1, "class": (0..1500).map(link).collect::<Vec<_>>(), "thread": [{"name": "t", "run": ["use C0"]}]}),
    );
    assert!(deep.lines().count() == 1000 && deep.ends_with(";C999 501\n"));
}
