//! ART traces are written here by the format's rules. JFR recordings come from a real JVM.

use std::{fs, process::Command};

use clinit_testkit::{jdks, proto::varint, skip, smali, stdout_of};
use serde_json::{Value, json};

use super::{Finished, Scratch, clinit, column};

const METHODS: [&str; 6] = [
    "0\ta.Main\trun\t()V\tMain.java\n",
    "0x4\ta.a\t<clinit>\t()V\tA.java\n",
    "0x8\ta.b\t<clinit>\t()V\tB.java\n",
    "0xc\ta.c\t<clinit>\t()V\tC.java\n",
    "0x10\ta.d\t<clinit>\t()V\tD.java\n",
    "0x14\ta.Main\tearlier\t()V\tMain.java\n",
];
const MAIN: u16 = 7;
const WORKER: u16 = 3;
/// A thread, a method with its action, and the processor and wall times in microseconds. The worker's come first, as
/// they would if its buffer was flushed first. `a.a` is the superclass of `a.b`, which sets off `a.c`; `a.d` throws.
const RECORDS: [(u16, u32, u32, u32); 11] = [
    (WORKER, 0x10, 0, 150),
    (WORKER, 0x10 | 2, 5, 190),
    (MAIN, 0x14 | 1, 5, 10),
    (MAIN, 0, 10, 20),
    (MAIN, 0x4, 90, 100),
    (MAIN, 0x4 | 1, 120, 130),
    (MAIN, 0x8, 122, 132),
    (MAIN, 0xc, 132, 142),
    (MAIN, 0xc | 1, 152, 192),
    (MAIN, 0x8 | 1, 160, 200),
    (MAIN, 1, 260, 300),
];

fn art_trace(version: u16, is_streaming: bool, options: &str) -> Vec<u8> {
    let methods = if is_streaming { String::new() } else { METHODS.concat() };
    let text = format!(
        "*version\n{version}\n{options}pid=65543\n*threads\n65543\tui\n3\tworker\n*methods\n{methods}*end\n"
    );
    let mut bytes = if is_streaming { Vec::new() } else { text.clone().into_bytes() };
    let version_word = version | if is_streaming { 0xF0 } else { 0 };
    let mut header =
        [&b"SLOW"[..], &version_word.to_le_bytes(), &[32, 0], &[9; 8], &[if version == 3 { 14 } else { 0 }]]
            .concat();
    header.resize(32, 0);
    bytes.extend(header);
    for method in METHODS.iter().filter(|_| is_streaming) {
        bytes.extend([&[0, 0, 1, method.len() as u8, 0], method.as_bytes()].concat());
    }
    for (thread, word, cpu, wall) in RECORDS {
        bytes.extend(thread.to_le_bytes());
        bytes.extend(
            [Some(word), (version == 3).then_some(cpu), Some(wall)]
                .into_iter()
                .flatten()
                .flat_map(u32::to_le_bytes),
        );
    }
    if is_streaming {
        bytes.extend([&[0, 0, 3], &(text.len() as u32).to_le_bytes()[..], text.as_bytes()].concat());
    }
    bytes
}

/// The import, and the report of its scenario's run.
fn import(bytes: &[u8], flags: &[&str]) -> (Finished, Value) {
    let scratch = Scratch::new();
    let (trace, scenario) = (scratch.path("start.trace"), scratch.path("start.toml"));
    fs::write(&trace, bytes).unwrap();
    let imported = clinit(&[&["import", &trace, "-o", &scenario], flags].concat());
    let report = (imported.status == 0).then(|| clinit(&["run", &scenario, "--format", "json"]).json());
    (imported, report.unwrap_or_default())
}

/// Each class with its parent, and its start, inclusive, exclusive and self time in microseconds.
fn rows(report: &Value) -> Value {
    let row = |class: &Value| {
        let times = ["start_ns", "inclusive_ns", "exclusive_ns", "self_ns"]
            .map(|key| class[key].as_u64().unwrap() / 1000);
        json!([class["name"], class["parent"], times])
    };
    report["classes"].as_array().unwrap().iter().map(row).collect()
}

#[test]
fn each_form_of_an_art_trace_gives_the_true_times() {
    for (version, is_streaming) in [(2, false), (2, true), (3, false), (3, true)] {
        let (imported, report) = import(&art_trace(version, is_streaming, ""), &[]);
        assert!(!imported.stderr.contains("warning"), "{}", imported.stderr);
        assert_eq!(
            rows(&report),
            json!([
                ["a.a", null, [100, 30, 30, 30]],
                ["a.b", null, [132, 68, 68, 18]],
                ["a.c", "a.b", [142, 50, 50, 50]],
                ["a.d", null, [150, 40, 40, 40]]
            ])
        );
        assert_eq!((&report["origin"], &report["startup_ns"]), (&json!("traced"), &json!(300_000)));
        assert_eq!(column(&report["classes"], "thread"), json!(["ui", "ui", "ui", "worker"]));
        assert_eq!(report["total"]["failed"], 1);
        assert_eq!(report["classes"][0]["site"], "a.Main.run(Main.java)");
    }
}

/// A number in signed LEB128.
fn signed(value: i64) -> Vec<u8> {
    match value {
        -64..64 => vec![value as u8 & 0x7f],
        _ => [vec![value as u8 | 0x80], signed(value >> 7)].concat(),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Microseconds,
    Nanoseconds,
    /// The same, with a block for each record, as ART splits one that overflows.
    Split,
    /// That of Perfetto's reader, with a counter of 2 MHz.
    Counted,
}

/// [`RECORDS`] in version 4 or 5, with the methods defined last.
fn block_trace(version: u16, layout: Layout) -> Vec<u8> {
    const POINTERS: u64 = 0x7f12_3456_0000;
    let text = |tag: u8, id: &[u8], text: &str| {
        [&[tag], id, &(text.len() as u16).to_le_bytes(), text.as_bytes()].concat()
    };
    let rate: u64 = if layout == Layout::Counted { 2_000_000 } else { 0 };
    let mut bytes =
        [&b"SLOW"[..], &(version | 0xF0).to_le_bytes(), &[9; 8], &[0; 8], &rate.to_le_bytes(), &[0; 2]]
            .concat();
    let unit = if layout == Layout::Microseconds { 1 } else { 1000 };
    for (thread, id, name) in [(WORKER, 70_003_u32, "worker"), (MAIN, 70_007, "ui")] {
        bytes.extend(text(0, &id.to_le_bytes(), name));
        let own: Vec<_> = RECORDS.iter().filter(|record| record.0 == thread).collect();
        let mut last = [0; 3];
        for block in own.chunks(if layout == Layout::Split { 1 } else { 4 }) {
            let mut records = Vec::new();
            last = if layout == Layout::Split { last } else { [0; 3] };
            for &&(_, word, cpu, wall) in block {
                let (method, [cpu, wall]) = (POINTERS as i64 + i64::from(word), [cpu, wall].map(i64::from));
                let mut step = |at: usize, now: i64| now - std::mem::replace(&mut last[at], now);
                let fields = match layout {
                    Layout::Counted => [
                        Some(signed(step(1, (2 * wall) << 2 | method & 3))),
                        (version == 5).then(|| signed(step(2, cpu))),
                        (word & 3 == 0).then(|| signed(step(0, method))),
                    ],
                    _ => [
                        Some(signed(step(0, method))),
                        Some(varint(step(1, wall * unit) as u64)),
                        (version == 5).then(|| varint(step(2, cpu * unit) as u64)),
                    ],
                };
                records.extend(fields.into_iter().flatten().flatten());
            }
            bytes.extend(
                [
                    &[2],
                    &id.to_le_bytes()[..],
                    &[block.len() as u8, 0, 0],
                    &(records.len() as u32).to_le_bytes(),
                    &records,
                ]
                .concat(),
            );
        }
    }
    for (method, id) in METHODS.iter().zip((POINTERS..).step_by(4)) {
        bytes.extend(text(1, &id.to_le_bytes(), method.split_once('\t').unwrap().1));
    }
    let unit = if unit == 1 { "usec" } else { "nsec" };
    bytes.extend(text(3, &[], &format!("*version\n{version}\nelapsed-time-{unit}=1\npid=70007\n*end\n")));
    bytes
}

#[test]
fn versions_4_and_5_give_the_same_times_in_each_layout() {
    let expected = import(&art_trace(3, true, ""), &[]).1;
    for layout in [Layout::Microseconds, Layout::Nanoseconds, Layout::Split, Layout::Counted] {
        for version in [4, 5] {
            let (imported, report) = import(&block_trace(version, layout), &[]);
            assert!(imported.status == 0 && !imported.stderr.contains("warning"), "{}", imported.stderr);
            assert_eq!((rows(&report), &report["total"]), (rows(&expected), &expected["total"]));
            assert_eq!(column(&report["classes"], "thread"), json!(["ui", "ui", "ui", "worker"]));
        }
    }
    let whole = block_trace(5, Layout::Nanoseconds);
    import(&whole[..whole.len() - 60], &[]).0.assert_refused("the unit of its times");
}

#[test]
fn the_main_thread_is_known_by_its_name_where_threads_are_numbered() {
    // The worker's number is the process's id, by chance.
    let text = "*version\n3\npid=3\n*threads\n7\tmain\n3\tworker\n";
    let trace = art_trace(3, false, "");
    let methods = trace.windows(8).position(|bytes| bytes == b"*methods").unwrap();
    let (_, report) = import(&[text.as_bytes(), &trace[methods..]].concat(), &[]);
    assert_eq!(column(&report["threads"], "name"), json!(["main", "worker"]));
    assert_eq!(report["critical_path"][0]["thread"], "main");
}

#[test]
fn the_app_puts_supers_under_their_subclass_and_a_mapping_restores_names() {
    let Some(dex) = smali(
        ".class La/a;\n.super La/e;\n.class La/b;\n.super La/a;\n.class La/e;\n.super Landroid/view/View;",
    ) else {
        return;
    };
    let scratch = Scratch::new();
    fs::write(scratch.path("classes.dex"), dex).unwrap();
    let mapping = scratch.file("mapping.txt", "shop.Base -> a.a:\nshop.Cart -> a.b:\nshop.Plain -> a.e:\n");
    let trace = art_trace(3, true, "");
    let (_, report) = import(&trace, &["--classpath", &scratch.path("classes.dex"), "--mapping", &mapping]);
    assert_eq!(
        rows(&report),
        json!([
            ["shop.Cart", null, [102, 98, 68, 18]],
            ["shop.Base", "shop.Cart", [102, 30, 30, 30]],
            ["shop.Plain", "shop.Base", [102, 0, 0, 0]],
            ["a.c", "shop.Cart", [142, 50, 50, 50]],
            ["a.d", null, [150, 40, 40, 40]]
        ])
    );
    assert_eq!(import(&trace, &["--mapping", &mapping]).1["classes"][1]["name"], "shop.Cart");
}

#[test]
fn a_hierarchy_that_contradicts_the_trace_moves_no_time() {
    let Some(dex) = smali(".class La/a;\n.super La/c;\n.class La/c;\n.super Ljava/lang/Object;") else {
        return;
    };
    let scratch = Scratch::new();
    fs::write(scratch.path("classes.dex"), dex).unwrap();
    let trace = art_trace(3, false, "");
    assert_eq!(
        rows(&import(&trace, &["--classpath", &scratch.path("classes.dex")]).1),
        rows(&import(&trace, &[]).1)
    );
}

#[test]
fn a_doubtful_art_trace_gets_a_warning_and_a_useless_one_the_way_to_a_better() {
    let warns = |bytes: &[u8], warning: &str| {
        let (imported, _) = import(bytes, &[]);
        assert!(imported.status == 0 && imported.stderr.contains(warning), "{}", imported.stderr);
    };
    let whole = art_trace(3, false, "num-method-calls=11\n");
    warns(&art_trace(3, false, "data-file-overflow=true\n"), "overflowed its buffer");
    warns(&art_trace(2, true, "clock=thread-cpu\n"), "only each thread's processor time");
    warns(&whole[..whole.len() - 14], "cut short");
    warns(&whole[..whole.len() - 20], "an initializer was still running");
    let streaming = art_trace(3, true, "");
    warns(&streaming[..streaming.len() - 5], "cut short");
    let samples = (1..=200_u32).flat_map(|sample| [0_u32, 0, 1, 1].map(|word| (word, 300 + 1000 * sample)));
    let samples = samples.flat_map(|(word, at)| {
        [&MAIN.to_le_bytes()[..], &word.to_le_bytes(), &at.to_le_bytes(), &at.to_le_bytes()].concat()
    });
    let (sampled, scratch) = (whole.iter().copied().chain(samples).collect::<Vec<_>>(), Scratch::new());
    warns(&sampled, "was sampled");
    fs::write(scratch.path("a.trace"), sampled).unwrap();
    clinit(&["import", &scratch.path("a.trace"), "-o", &scratch.path("a.json")]);
    assert!(
        clinit(&["advise", &scratch.path("a.json")])
            .stdout
            .contains("sampled, so most initializers are missing")
    );

    // These have the layout of version 3, as no release of ART has.
    for (version, is_streaming) in [(4, false), (5, true), (6, true)] {
        let (imported, _) = import(&art_trace(version, is_streaming, ""), &[]);
        imported.assert_refused(&format!("version {version}"));
        imported.assert_refused("--profiler-output-version 1");
    }
    let plain = art_trace(3, false, "");
    import(&plain[..plain.len() - RECORDS.len() * 14], &[])
        .0
        .assert_refused("no initializer runs in this trace");
    import(b"junk", &[]).0.assert_refused("it is no Perfetto trace, ART method trace or JFR recording");
    import(&whole, &["--entry", "a.Main"]).0.assert_refused("a trace says what ran");
}

#[test]
fn a_jfr_recording_gives_exclusive_and_self_times() {
    let Some(jdk) = jdks().pop().filter(|jdk| jdk.version >= 25) else { return skip("JDK 25") };
    let classes = jdk.compile(
        "// Main.java
        class Main {
            static void pause() { try { Thread.sleep(5); } catch (Exception e) {} }
            public static void main(String[] args) throws Exception { new B(); Thread t = new Thread(D::new, \"other\"); t.start(); t.join(); }
        }
        class A { static { Main.pause(); } }
        class B extends A { static { Main.pause(); new C(); } }
        class C { static { Main.pause(); } }
        class D { static { Main.pause(); } }",
    );
    let (scratch, class_path) = (Scratch::new(), classes.path().to_str().unwrap());
    let record = |settings: &str| {
        let mut java = Command::new(jdk.tool("java"));
        stdout_of(
            java.arg(format!("-XX:StartFlightRecording:{settings}filename=a.jfr"))
                .arg("Main")
                .current_dir(class_path),
        );
        fs::read(classes.path().join("a.jfr")).unwrap()
    };
    let recording = record("method-trace=::<clinit>,");
    let printed = stdout_of(
        Command::new(jdk.tool("jfr"))
            .args(["print", "--json", "--events", "jdk.MethodTrace", "a.jfr"])
            .current_dir(class_path),
    );
    let printed: Value = serde_json::from_str(&printed).unwrap();
    let duration_ns = |name: &str| {
        let events = printed["recording"]["events"].as_array().unwrap().iter().map(|event| &event["values"]);
        let text = events
            .filter(|event| event["method"]["type"]["name"] == name)
            .find_map(|event| event["duration"].as_str())
            .unwrap();
        text.trim_matches(['P', 'T', 'S']).parse::<f64>().unwrap() * 1e9
    };

    let (_, report) = import(&recording, &["--classpath", class_path, "--no-jdk"]);
    let class = |name: &str| {
        report["classes"].as_array().unwrap().iter().find(|class| class["name"] == name).unwrap()
    };
    let is_near = |name, key: &str, ns: f64| (class(name)[key].as_f64().unwrap() - ns).abs() < 5.0;
    assert!(
        ["A", "B", "C", "D"].into_iter().all(|name| is_near(name, "exclusive_ns", duration_ns(name))),
        "{report}"
    );
    assert!(is_near("B", "self_ns", duration_ns("B") - duration_ns("C")));
    assert_eq!(
        [&class("C")["parent"], &class("C")["site"], &class("D")["thread"]],
        ["B", "B.<clinit>(Main.java:6)", "other"]
    );

    import(&recording[..recording.len() / 2], &[]).0.assert_refused("cut short");
    assert!(import(&[&recording, &recording[..100]].concat(), &[]).0.stderr.contains("cut short"));
    // The last checkpoint's link, made to point forwards; the count of the metadata's strings; the clock's rate;
    // the count of that checkpoint's pools.
    let after_numbers = |header_field: usize, numbers: usize| {
        let event = u64::from_be_bytes(*recording[header_field..].first_chunk().unwrap()) as usize;
        (event..).filter(|&at| recording[at] < 0x80).nth(numbers - 1).unwrap() + 1
    };
    for (at, bytes, part) in [
        (after_numbers(16, 4), &[1][..], "a constant pool"),
        (after_numbers(24, 5), &[0xff, 0xff, 0xff, 0xff, 0x0f], "the tables"),
        (56, &[0; 8], "the tables"),
        (after_numbers(16, 6), &[0xff, 0xff, 0xff, 0xff, 0x0f], "a constant pool"),
    ] {
        let mut damaged = recording.clone();
        damaged[at..at + bytes.len()].copy_from_slice(bytes);
        import(&damaged, &[]).0.assert_refused(part);
    }
    // The length of a string in a constant pool, as the greatest count and as a negative one.
    let text = recording.windows(9).position(|bytes| bytes == b"\x08<clinit>").unwrap();
    for last in [0x07, 0x0f] {
        let mut damaged = recording.clone();
        damaged[text..text + 5].copy_from_slice(&[0xff, 0xff, 0xff, 0xff, last]);
        let (refusal, _) = import(&damaged, &[]);
        refusal.assert_refused("a constant pool or an event of the chunk there is not valid");
        assert_eq!(refusal.stderr.lines().count(), 1);
    }
    import(&record(""), &[]).0.assert_refused("method-trace=::<clinit>");

    let [jfr, art] = [("a.jfr", recording), ("a.trace", art_trace(3, true, ""))].map(|(name, bytes)| {
        fs::write(scratch.path(name), bytes).unwrap();
        let scenario = scratch.path(&format!("{name}.json"));
        assert_eq!(clinit(&["import", &scratch.path(name), "-o", &scenario]).status, 0);
        scenario
    });
    assert!(clinit(&["diff", &jfr, &art]).stderr.contains("different back ends (art-trace and jfr)"));
    assert!(!clinit(&["diff", &jfr, &jfr]).stderr.contains("different back ends"));
}
