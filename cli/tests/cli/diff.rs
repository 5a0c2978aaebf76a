//! `clinit diff` on files and folders.

use std::{fmt::Display, fs};

use serde_json::json;

use crate::{Finished, Scratch, assert_expected, clinit, command, workspace};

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

fn recording(class: &str, ms: impl Display) -> serde_json::Value {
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
        ("slow", &["--fail-over", "5%,25ms"], "unchanged", 0),
        ("slow", &["--fail-over", "2ms,25%"], "unchanged", 0),
        ("slow", &["--fail-over", "15%,15ms"], "regressed", 1),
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
    for limit in ["5", "5%,", "5%,6%", "0,5ms", "0,5%", "5%,2ms,1ms"] {
        clinit(&["diff", APP, APP, "--fail-over", limit]).assert_refused("such as `5%` or `2ms`");
    }
}

/// Compares two folders of recordings in which one class takes these times.
fn compare(base: &[f64], head: &[f64], flags: &[&str]) -> Finished {
    let scratch = Scratch::new();
    for (folder, times) in [("base", base), ("head", head)] {
        for (number, ms) in times.iter().enumerate() {
            scratch.file(&format!("{folder}/{number}.json"), recording("A", ms));
        }
    }
    command(&[&["diff", "base", "head"], flags].concat())
        .current_dir(scratch.path(""))
        .output()
        .unwrap()
        .into()
}

#[test]
fn by_default_half_a_millisecond_passes_in_a_small_program() {
    let (base, head) = ([7.0, 7.01, 7.02], [7.51, 7.52, 7.53]);
    let usual = compare(&base, &head, &[]);
    assert!(usual.stdout.contains("startup is not worse by more than 5% and 2.00 ms\n"), "{}", usual.stdout);
    assert_eq!((usual.status, compare(&base, &head, &["--fail-over", "5%"]).status), (0, 1));
    assert_eq!(compare(&base, &[9.1, 9.11, 9.12], &[]).status, 1);
}

#[test]
fn the_headline_tells_noise_from_a_small_change() {
    // Three runs a side that are 1 ms apart give a margin of t(0.975, 4) × √(2/3) = 2.27 ms.
    let (steady, wild) = ([99.0, 100.0, 101.0], [90.0, 100.0, 110.0]);
    let noisy = "too noisy to rule out that startup and self time are worse by more than 5.00 ms";
    for (base, shift, headline) in [
        (
            wild,
            -10.0,
            format!("Inconclusive: {noisy}; about 7 runs of each would tell. Only --strict fails on this"),
        ),
        (wild, 4.9, format!("Inconclusive: {noisy}; try more runs")),
        (steady, 4.0, "are worse, but perhaps not by more than 5.00 ms; about 16 runs".into()),
        (steady, 5.0, "are worse, but too close to the limit to tell whether by more than 5.00 ms".into()),
        (
            steady,
            -4.0,
            "5.00 ms; startup and self time are surely quicker, probably by less than that\n".into(),
        ),
        (steady, -2.0, "Unchanged: neither startup nor self time is worse by more than 5.00 ms\n".into()),
    ] {
        let compared = compare(&base, &base.map(|ms| ms + shift), &["--fail-over", "5ms", "--judge", "both"]);
        assert!(compared.status == 0 && compared.stdout.contains(&headline), "{}", compared.stdout);
    }
}

#[test]
fn a_failure_is_explained_when_the_report_goes_to_a_file() {
    let (base, slow) = ([99.0, 100.0, 101.0], [119.0, 120.0, 121.0]);
    let failed = compare(&base, &slow, &["-o", "a.md"]).stderr;
    let verdict = "error: Regressed: startup is worse by more than 5% and 2.00 ms; \
        top class: A (slower, +20.00 ms)\nthe report is in ";
    assert!(failed.starts_with(verdict) && failed.ends_with("a.md\n"), "{failed}");
    let open = compare(&base, &[50.0, 100.0, 150.0], &["--strict", "-o", "a.md"]);
    assert!(open.status == 3 && open.stderr.contains("Inconclusive: too noisy"), "{}", open.stderr);
    assert_eq!([compare(&base, &base, &["-o", "a.md"]).stderr, compare(&base, &slow, &[]).stderr], ["", ""]);
}

#[test]
fn long_names_keep_the_part_that_differs() {
    let scratch = Scratch::new();
    let [base, head] = ["old", "newer"]
        .map(|side| scratch.file(&format!("{0}/{side}/{0}.json", "é".repeat(70)), recording("A", 1)));
    let (context, rest) = ("é".repeat(14), "é".repeat(39));
    let header = format!("base: …{context}/old/{rest}éé… (1 run), head: …{context}/newer/{rest}… (1 run)\n");
    assert_eq!(clinit(&["diff", &base, &head]).stdout.split_inclusive('\n').next(), Some(&*header));
}

#[test]
fn what_is_no_scenario_gets_the_command_that_suits_it() {
    let scratch = Scratch::new();
    let [jar, apk, trace] = ["a.jar", "a.apk", "a.trace"].map(|name| scratch.file(name, ""));
    clinit(&["diff", &jar, &jar]).assert_refused("clinit diff --record 'java -jar");
    clinit(&["diff", "java -jar a.jar", "java -jar b.jar"]).assert_refused("add --record");
    for file in [&jar, &apk, &trace] {
        for words in [&["run", file][..], &["why", "A", file], &["advise", file]] {
            clinit(words).assert_refused(&format!("`clinit import '{file}' -o app.json`"));
        }
    }
    clinit(&["diff", &apk, &apk]).assert_refused("clinit import");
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

#[test]
fn a_deadlock_is_a_result_that_replaces_an_earlier_report() {
    let (scratch, hung) = (Scratch::new(), "scenarios/deadlock.toml");
    let diffs = ["txt", "md", "json", "html"].map(|extension| (vec!["diff", APP, hung], extension));
    for (words, extension) in
        diffs.into_iter().chain(["txt", "json"].map(|extension| (vec!["advise", hung], extension)))
    {
        let file = scratch.file(&format!("report.{extension}"), "earlier");
        assert_eq!(clinit(&[&words[..], &["-o", &file]].concat()).status, 1);
        let report = fs::read_to_string(file).unwrap();
        assert!(
            report.to_lowercase().contains("deadlock") && report.contains("TypeName"),
            "{words:?}: {report}"
        );
    }
    for (sides, side) in [([APP, hung], "head"), ([hung, APP], "base"), ([hung, hung], "head")] {
        let report = clinit(&["diff", sides[0], sides[1], "--format=json"]).json();
        assert_eq!([&report["verdict"], &report["side"]], ["deadlock", side]);
        assert_eq!(report["deadlock"], clinit(&["run", hung, "--format=json"]).json()["deadlock"]);
    }
}

#[test]
fn a_change_after_the_milestone_is_named_and_not_judged() {
    let scratch = Scratch::new();
    let [base, head] = [1, 9].map(|ms| {
        let lines =
            format!("until = 'up'\nclass Late: work {ms}ms\nthread main: work 5ms; mark up; use Late");
        scratch.file(&format!("{ms}.toml"), clinit_testkit::sketch(&lines))
    });
    for format in ["table", "markdown", "json", "html"] {
        let Finished { status, stdout, .. } = clinit(&["diff", &base, &head, "--format", format]);
        assert!(
            status == 0 && stdout.replace('`', "").contains("1 class changed: Late (slower, +8.00 ms)"),
            "{format}"
        );
        assert!(!stdout.contains("No class changed"), "{format}");
    }
    assert!(clinit(&["diff", &base, &base]).stdout.ends_with("\nNo class changed.\n"));
}
