//! `clinit diff` on files and folders.

use std::fs;

use serde_json::json;

use crate::{Scratch, assert_expected, clinit, command, workspace};

const APP: &str = "scenarios/app-startup.toml";

#[test]
fn each_format_is_as_documented() {
    let (scratch, base) = (Scratch::new(), fs::read_to_string(workspace().join(APP)).unwrap());
    let head = base.replace(
        r#""load 4ms", "work 5ms""#,
        r#""load 4ms", "work 8ms", "use shop.ui.Theme", "use shop.ui.Checkout""#,
    );
    scratch.file("base.toml", base);
    scratch.file("head.toml", head);
    for (format, name) in [("table", "diff.txt"), ("json", "diff.json"), ("markdown", "diff.md")] {
        let output = command(&["diff", "base.toml", "head.toml", "--format", format])
            .current_dir(scratch.path(""))
            .output()
            .unwrap();
        assert_expected(name, str::from_utf8(&output.stdout).unwrap());
        assert_eq!(output.status.code(), Some(1));
    }
}

fn recording(class: &str, ms: u32) -> serde_json::Value {
    let (classes, run) =
        (json!([{"name": class, "init": [format!("work {ms}ms")]}]), [format!("use {}", json!(class))]);
    json!({"version": 1, "origin": "recorded", "class": classes, "thread": [{"name": "main", "run": run}]})
}

#[test]
fn the_exit_status_follows_the_verdict() {
    let scratch = Scratch::new();
    for (folder, class, times) in [
        ("base", "A", [99, 100, 101]),
        ("slow", "A", [119, 120, 121]),
        ("wild", "A", [50, 100, 150]),
        ("new", "B", [99, 100, 101]),
    ] {
        times.iter().for_each(|&ms| _ = scratch.file(&format!("{folder}/{ms}.json"), recording(class, ms)));
    }
    for (head, flags, verdict, status) in [
        ("base", &["--strict"][..], "unchanged", 0),
        ("slow", &[], "regressed", 1),
        ("slow", &["--fail-over", "25%"], "unchanged", 0),
        ("slow", &["--fail-over", "15ms"], "regressed", 1),
        ("wild", &[], "inconclusive", 0),
        ("wild", &["--strict"], "inconclusive", 3),
        ("new", &[], "unchanged", 0),
        ("new", &["--fail-on-new"], "regressed", 1),
    ] {
        let finished = clinit(
            &[&["diff", &scratch.path("base"), &scratch.path(head), "--format", "json"], flags].concat(),
        );
        assert_eq!(
            (finished.json()["verdict"].as_str(), finished.status),
            (Some(verdict), status),
            "{head} {flags:?}"
        );
    }
    clinit(&["diff", APP, APP, "--fail-over", "5"]).assert_refused("such as `5%` or `2ms`");
}

#[test]
fn names_stay_text_in_markdown() {
    let scratch = Scratch::new();
    let (base, head) =
        (scratch.file("a.json", recording("a.B$C", 1)), scratch.file("b.json", recording("`|<b>\n@all", 9)));
    let markdown = clinit(&["diff", &base, &head, "--format", "markdown"]).stdout;
    assert!(markdown.contains("| added | &#96;&#124;&#60;b&#62;&#92;n&#64;all |"), "{markdown}");
    assert!(markdown.contains("| removed | `a.B$C` |"), "{markdown}");
}
