//! The formats, and what happens to a dump on its way to a bug report.

use std::io::{self, Read};

use clinit_bytecode::Mapping;
use clinit_dump::{Dump, Error, Gap, Hang, Verdict};

use crate::{explain, summary};

const JDK_8: &str = include_str!("../samples/jdk8.txt");
const JDK_17: &str = include_str!("../samples/jdk17.txt");
const JDK_25: &str = include_str!("../samples/jdk25.txt");
const JSON: &str = include_str!("../samples/jdk25.json");
const ANR: &str = include_str!("../samples/anr.txt");

const SHAPES: [&str; 2] = ["main > Circle > painter", "painter > Shape > main"];

fn each_line(text: &str, change: impl Fn(&str) -> String) -> String {
    text.lines().map(|line| change(line) + "\n").collect()
}

/// The same dump in other clothes.
fn disguises(text: &str) -> Vec<String> {
    let crash = "java.lang.IllegalStateException: no\n\tat Circle.<clinit>(Circle.java:1)\n";
    vec![
        each_line(text, |line| line.trim().into()),
        each_line(text, |line| format!("{line}\r")),
        each_line(text, |line| format!("{line}\n")),
        text.replace('\n', "\r"),
        each_line(text, |line| format!("> {}", line.replace('\t', "\u{a0}\u{a0}"))),
        each_line(text, |line| format!("2025-03-01 10:15:02,113 INFO [web-1] a.Out - {line}")),
        each_line(text, |line| format!("03-01 10:15:02.113  4711  4720 I art     : {line}")),
        format!("\u{feff}starting\n{crash}{text}{crash}"),
    ]
}

#[test]
fn a_log_or_a_paste_changes_nothing() {
    for text in [JDK_8, JDK_17, JDK_25, JSON, ANR] {
        let plain = format!("{:?}", explain(text));
        for disguised in disguises(text) {
            assert_eq!(format!("{:?}", explain(&disguised)), plain, "{disguised}");
        }
    }
}

#[test]
fn escapes_and_encodings_are_undone() {
    let docker = each_line(JDK_17, |line| serde_json::json!({ "log": format!("{line}\n") }).to_string());
    let one_record = serde_json::json!({ "message": JDK_17 }).to_string();
    let logfmt = |text: &str| format!("time=\"10:15 UTC\" level=info msg={text:?} source=stdout");
    let html = JDK_17.replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;");
    let coloured = each_line(JDK_17, |line| format!("\x1b[32m{}\x1b[0m", line.replace(' ', "\u{a0}")));
    let utf_16 = format!("\u{feff}{JDK_17}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin_1 = [b"gr\xfc\xdf\n", JDK_17.as_bytes()].concat();
    for bytes in [
        docker.into(),
        one_record.into(),
        each_line(JDK_17, logfmt).into(),
        logfmt(JDK_17).into(),
        html.into(),
        coloured.into(),
        JDK_17.replace('\t', "#011").into(),
        utf_16,
        latin_1,
    ] {
        assert_eq!(summary(&Hang::of(&Dump::parse(&bytes).unwrap()[0], None, None).deadlock), SHAPES);
    }
}

#[test]
fn a_dump_begins_at_the_same_line_whatever_ends_the_lines() {
    for (text, own_line) in [(JDK_17, "Full thread dump"), (JSON, "{")] {
        let text = format!("one\ntwo\n{}", &text[text.find(own_line).unwrap()..]);
        for ending in ["\n", "\r\n", "\r"] {
            assert_eq!(
                Dump::parse(text.replace('\n', ending).as_bytes()).unwrap()[0].line(),
                3,
                "{ending:?}"
            );
        }
    }
}

#[test]
fn without_code_each_format_gives_what_it_shows() {
    assert_eq!(summary(&explain(JDK_17).deadlock), SHAPES);
    assert_eq!(summary(&explain(JDK_8).deadlock), ["main > ? > painter", "painter > Shape > main"]);
    for hang in [JDK_25, JSON].map(explain) {
        assert_eq!(summary(&hang.possible), ["main > ? > painter", "painter > Shape > main"]);
        assert_eq!(
            (hang.verdict, hang.gaps),
            (Verdict::Undecided, vec![Gap::HiddenClassWaits, Gap::NoClassPath])
        );
    }
}

#[test]
fn an_anr_has_a_dump_for_each_process() {
    let dumps = Dump::parse(ANR.as_bytes()).unwrap();
    assert_eq!(
        dumps.iter().map(|dump| (dump.line(), dump.thread_count())).collect::<Vec<_>>(),
        [(3, 4), (38, 1)]
    );
    assert!(dumps[0].title().unwrap().starts_with("com.example.shop, pid 4711"));
    assert_eq!(Hang::of(&dumps[1], None, None).verdict, Verdict::NoCycle);

    let mapping = "shop.Prices -> a.b:\nshop.Store -> a.c:\n    1:1:void load():40:40 -> b\n";
    let hang = Hang::of(&dumps[0], None, Some(&Mapping::parse("mapping", mapping.as_bytes()).unwrap()));
    // The daemon waits on the same object, but in `Object.wait`.
    assert_eq!(summary(&hang.deadlock), ["loader > shop.Prices > main", "main > shop.Store.class > loader"]);
    assert_eq!(hang.deadlock[0].site.as_deref(), Some("shop.Store.load(Store.java:40)"));
}

#[test]
fn dumps_in_a_row_stay_apart() {
    let count = |text: String| Dump::parse(text.as_bytes()).unwrap().len();
    assert_eq!([JDK_8, JDK_17, JDK_25, JSON].map(|text| count(text.repeat(3))), [3; 4]);
    assert_eq!(count([JSON, JDK_25, JDK_8, ANR].concat()), 5);
}

#[test]
fn thread_info_and_visualvm_name_their_owners() {
    let thread_info = r#"
        "a" daemon prio=5 Id=12 BLOCKED on Store@1b6d3586 owned by "b "2"" Id=13
            at app//Store.add(Store.java:4)
            -  blocked on Store@1b6d3586
        "b "2"" Id=13 WAITING on java.util.concurrent.locks.ReentrantLock$NonfairSync@4554617c owned by "a" Id=12
            at java.base@17/jdk.internal.misc.Unsafe.park(Native Method)
            at java.base@17/java.util.concurrent.locks.ReentrantLock.lock(ReentrantLock.java:322)"#;
    let visualvm = r#"
        "a" - Thread t@12
           java.lang.Thread.State: BLOCKED
            at Store.add(Store.java:4)
            - waiting to lock <1b6d3586> (a Store) owned by "b "2"" t@13
        "b "2"" - Thread t@13
           java.lang.Thread.State: WAITING
            at sun.misc.Unsafe.park(Native Method)
            - waiting to lock <4554617c> (a java.util.concurrent.locks.ReentrantLock$NonfairSync) owned by "a" t@12
            at java.util.concurrent.locks.ReentrantLock.lock(ReentrantLock.java:322)"#;
    for text in [thread_info, visualvm] {
        let expected = [r#"a > Store > b "2""#, r#"b "2" > java.util.concurrent.locks.ReentrantLock > a"#];
        assert_eq!(summary(&explain(text).deadlock), expected);
    }
}

#[test]
fn no_piece_of_a_deadlock_is_an_all_clear() {
    for text in
        [JDK_8, JDK_17, JSON, &JDK_25[..JDK_25.find("#17").unwrap()], &ANR[..ANR.find("----- end").unwrap()]]
    {
        for piece in (0..text.len()).step_by(23).flat_map(|cut| [&text[..cut], &text[cut..]]) {
            for dump in Dump::parse(piece.as_bytes()).into_iter().flatten() {
                assert_ne!(Hang::of(&dump, None, None).verdict, Verdict::NoCycle, "{piece}");
            }
        }
    }
    assert_eq!(explain(&JDK_17.replace("<clinit>", "")).verdict, Verdict::Undecided);
}

#[test]
fn what_is_no_dump_is_refused_with_its_cause() {
    for (text, cause) in [
        (" \n", "it is empty"),
        ("JAVA PROFILE 1.0.2\0", "a heap dump"),
        ("PK\x03\x04\0\0", "binary data"),
        ("java.lang.Error\n\tat A.<clinit>(A.java:1)", "none under a thread's heading"),
        ("Thread 7: (state = BLOCKED)\n - A.run() @bci=0, line=3", "jstack -F"),
        (&JDK_17[..200], "ends before the first stack"),
        (&JSON[..400], "begins at line 1 is damaged or cut short"),
        ("{\"version\": 1}", "no thread with a stack"),
    ] {
        let error = Dump::parse(text.as_bytes()).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    assert!(matches!(Dump::read(io::repeat(b'a').take(u64::MAX)), Err(Error::TooLarge)));
}
