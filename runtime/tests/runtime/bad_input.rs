//! Each mistake is named, placed and given its likely fix.

use std::fs;

use clinit_runtime::{Format, Scenario};
use fastrand::Rng;

const TOML: &str = r#"version = 1
until = "ready"

[[interface]]
name = "app.Api"

[[class]]
name = "app.Base"

[[class]]
name = "app.Main"
extends = "app.Base"
implements = ["app.Api"]
init = [
    "work 2ms",
    "lock cache",
    "unlock cache",
]

[[thread]]
name = "main"
run = ["start worker", "mark ready"]

[[thread]]
name = "worker"
run = ["use app.Main"]
"#;

/// The same scenario, with each value on the same line.
const JSON: &str = r#"{"version": 1,
"until": "ready",

"interface": [
{"name": "app.Api"}],

"class": [
{"name": "app.Base"},

{
"name": "app.Main",
"extends": "app.Base",
"implements": ["app.Api"],
"init": [
    "work 2ms",
    "lock cache",
    "unlock cache"
]}],

"thread": [
{"name": "main",
"run": ["start worker", "mark ready"]},


{"name": "worker",
"run": ["use app.Main"]}]}
"#;

#[test]
fn mistakes_have_a_line_the_word_and_a_fix() {
    for (right, wrong, line, message, help) in [
        ("extends", "extend", 12, "unknown class key `extend`", "did you mean `extends`?"),
        ("until", "Until", 2, "unknown top-level key `Until`", "did you mean `until`?"),
        ("ready", "raedy", 2, "unknown mark `raedy`", "did you mean `ready`?"),
        ("work 2ms", "wrok 2ms", 15, "unknown step `wrok`", "did you mean `work`?"),
        ("work 2ms", "work 2", 15, "the time `2` has no unit", "did you mean `2ms`?"),
        ("work 2ms", "load 2 app.Base", 15, "unknown time unit `app.Base`", "ns, us, ms, s"),
        ("work 2ms", "work 99999999999999999999s", 15, "too large", "100 years"),
        ("work 2ms", r#"work 3e9s", "work 3e9s"#, 15, "the times overflow, in step 2", "100 years"),
        ("work 2ms", "throw up", 15, "unexpected `up` after `throw`", "remove it"),
        (
            "unlock cache",
            "unlock cahce",
            17,
            "`unlock` of `cahce`, which is not held",
            "did you mean `cache`?",
        ),
        ("\"lock cache", "\"mark cache", 17, "step 3 of the initializer of `app.Main`", "what it has locked"),
        ("use app.Main", "use app.Mian", 26, "unknown class `app.Mian`", "did you mean `app.Main`?"),
        ("use app.Main", "use Main", 26, "unknown class `Main`", "did you mean `app.Main`?"),
        ("use app.Main", r#"use \"app.Main"#, 26, "not a JSON string", "close the quote"),
        ("start worker", "start wroker", 22, "unknown thread `wroker`", "did you mean `worker`?"),
        ("[\"app.Api", "[\"app.Apo", 13, "`app.Apo`, which is not declared", "did you mean `app.Api`?"),
        ("[\"app.Api", "[\"app.Base", 13, "lists the class `app.Base`", "`interface` table"),
        ("app.Base", "app.Bass", 12, "`app.Base`, which is not declared", "did you mean `app.Bass`?"),
        ("app.Base", "app/Main", 11, "`app.Main` is declared twice", "remove one"),
        ("1", "2", 1, "version 2, which is newer", "upgrade clinit"),
    ] {
        for (text, format) in [(TOML, Format::Toml), (JSON, Format::Json)] {
            let mistake = Scenario::parse(&text.replacen(right, wrong, 1), format).unwrap_err();
            assert!(mistake.message.contains(message), "{mistake}");
            assert!(mistake.help.as_ref().is_some_and(|found| found.contains(help)), "{mistake}");
            assert_eq!(mistake.location.as_ref().map(|at| at.line), Some(line), "{format:?}: {mistake}");
        }
    }
}

#[test]
fn mistakes_of_shape_are_named() {
    for (text, message) in [
        ("", "the file is empty"),
        ("name = 'x'", "`version` is missing"),
        ("version = 1", "has no thread"),
        ("version = 1\ncores = 0", "a number of cores, 1 or more"),
        ("version = 1\norigin = 'recoded'", "did you mean `recorded`?"),
        ("version = 1\n[class]\nname = 'A'", "[[class]]"),
        ("version = 1\n[[class]]\ninit = []", "this class has no `name`"),
        ("version = 1\n[[class]]\nname = 'A'\ninit = 'work 1ms'", "a list of steps"),
        ("version = 1\nclass = [{name = 'a.A'}, {name = 'a/A'}]", "`a.A` is declared twice"),
        ("version = 1\nclass = [{name = 'A', extends = 'B'}, {name = 'B', extends = 'A'}]", "B → A → B"),
        ("version = 1\nthread = [{name = 't', run = []}, {name = 't', run = []}]", "`t` is declared twice"),
        ("version = 1\nthread = [{name = 't', run = [], daemon = true}]", "would end at once"),
        ("version = 1\nthread = [{name = 't', run = ['use']}]", "`use` needs a name"),
        ("version = 1\nclass = [{name = 'L;'}]", "the name is empty"),
        ("future = true\nversion = 3", "version 3, which is newer"),
    ] {
        let shown = Scenario::parse(text, Format::Toml).unwrap_err().to_string();
        assert!(shown.contains(message), "{shown}");
    }
    let repeated =
        Scenario::parse(r#"{"version": 1, "thread": [], "thread": []}"#, Format::Json).unwrap_err();
    assert_eq!(repeated.message, "the key `thread` is given twice");
}

#[test]
fn files_as_editors_save_them_read_the_same() {
    let folder = tempfile::tempdir().unwrap();
    for (text, name) in [(TOML, "app.toml"), (JSON, "APP.JSON")] {
        let text = text.replace("2ms", "2000 µs");
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let path = folder.path().join(name);
        for bytes in
            [windows.clone().into_bytes(), windows.encode_utf16().flat_map(u16::to_le_bytes).collect()]
        {
            fs::write(&path, bytes).unwrap();
            assert_eq!(crate::run(&Scenario::load(&path).unwrap()).total.self_ns, 2_000_000);
        }
        fs::write(&path, text.chars().map(|c| c as u8).collect::<Vec<_>>()).unwrap();
        let latin1 = Scenario::load(&path).unwrap_err();
        assert_eq!(
            (latin1.message.as_str(), latin1.location.unwrap().line),
            ("the text is not valid UTF-8", 15)
        );
    }
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let file = tempfile::Builder::new().suffix(".toml").tempfile().unwrap();
    file.as_file().set_len((256 << 20) + 1).unwrap();
    assert_eq!(Scenario::load(file.path()).unwrap_err().message, "the file is too large");
}

#[test]
fn damaged_text_never_panics() {
    let mut random = Rng::with_seed(7);
    let mut accepted = 0;
    for _ in 0..4000 {
        let (text, format) = random.choice([(TOML, Format::Toml), (JSON, Format::Json)]).unwrap();
        let mut chars: Vec<_> = text.chars().collect();
        for _ in 0..random.usize(1..3) {
            let at = random.usize(..chars.len());
            chars.splice(
                at..at + random.usize(..2),
                random.choice("\"\\[]{} \né9e-.µ".chars().collect::<Vec<_>>()),
            );
        }
        if let Ok(scenario) = Scenario::parse(&chars.into_iter().collect::<String>(), format) {
            accepted += usize::from(clinit_runtime::simulate(&scenario, &Default::default()).is_ok());
        }
    }
    assert!((1..2000).contains(&accepted), "{accepted}");
}
