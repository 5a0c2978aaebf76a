//! Advice on real programs beside what came of it: the cache's prediction, whole tunings, and tunings of no change.
//!
//! `cargo bench -p clinit-benches --bench tune -- cache` runs one table, and `cache:Maven` one program of it. With `CLINIT_TUNE_REPORTS=FOLDER`, each tuning's JSON
//! is kept there.

use std::{env, fs, path::Path, process::Command};

use clinit_benches::{
    clinit_binary,
    figures::{Table, judged},
    filter, is_smoke_test,
    java::Program,
    real::Real,
};
use clinit_stats::Experiment;
use clinit_testkit::{Jdk, jdks, stdout_of};
use serde_json::Value;

type Maker = fn(&Jdk) -> Option<Real>;

/// The cache's model was chosen on the first three.
const PROGRAMS: [Maker; 7] =
    [Real::openapi, Real::maven, Real::clojure, Real::tomcat, Real::spring_boot, Real::kotlinc, Real::javac];
const CHOSEN_ON: usize = 3;
const TOLERANCE: f64 = 0.15;

fn main() {
    if !cfg!(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu")) {
        return println!("tune: the native back end does not run on this platform");
    }
    let (clinit, Some(jdk)) = (clinit_binary(), jdks().into_iter().next()) else { return };
    for (name, table) in
        [("cache", caches as fn(&Path, &Jdk)), ("tunings", tunings), ("unchanged", unchanged)]
    {
        if name.contains(filter().split(':').next().unwrap_or_default()) {
            table(&clinit, &jdk);
        }
    }
}

fn programs(jdk: &Jdk) -> impl Iterator<Item = (usize, Real)> {
    let wanted = PROGRAMS.into_iter().enumerate().filter(|&(position, _)| !is_smoke_test() || position == 2);
    let name = filter().split_once(':').map(|(_, name)| name.to_owned()).unwrap_or_default();
    wanted
        .filter_map(|(position, make)| Some((position, make(jdk)?)))
        .filter(move |(_, real)| real.name.contains(&name))
}

fn json(command: &mut Command) -> Value {
    serde_json::from_str(&stdout_of(command)).expect("a report")
}

fn ms(ns: &Value) -> f64 {
    ns.as_f64().unwrap_or(f64::NAN) / 1e6
}

fn caches(clinit: &Path, jdk: &Jdk) {
    let mut table = Table::new(
        "cache",
        "Program | The model | Startup | At least | Predicted | Measured | Error | Same top advice",
    );
    for (position, real) in programs(jdk) {
        let report = |words: &[&str]| {
            json(Command::new(clinit).args(words).arg("--format=json").current_dir(real.folder()))
        };
        let record = |file: &str| stdout_of(&mut real.under(clinit, jdk, &["record", "-o", file]));
        ["all", "0", "1"]
            .into_iter()
            .for_each(|folder| fs::create_dir(real.folder().join(folder)).expect("a new folder"));
        record("first.json");
        let advice = report(&["advise", "first.json"]);
        let advice = advice["advice"]
            .as_array()
            .and_then(|all| all.iter().find(|one| one["action"] == "cache"))
            .expect("a cache");
        let words = follow(&real, jdk, advice["remedy"].as_str().expect("its steps"));
        real.milliseconds(jdk, &words, advice["flags"][0].as_str());

        // Recorded between the timed runs, because the machine's speed drifts.
        let mut sides = [Vec::new(), Vec::new()];
        for round in 0..if is_smoke_test() { 2 } else { 20 } {
            record(&format!("all/{round}.json"));
            let [from, to] = [format!("all/{round}.json"), format!("{}/{round}.json", round % 2)];
            fs::copy(real.folder().join(from), real.folder().join(to)).expect("a writable folder");
            sides[0].push(real.milliseconds(jdk, &words, advice["flags"][1].as_str()));
            sides[1].push(real.milliseconds(jdk, &real.words, None));
        }
        let mut experiment = Experiment::default();
        experiment.in_turns = true;
        let (saved, savings) = (experiment.plain(&sides), report(&["run", "all", "--cache"]));
        let [least, predicted] =
            ["saves_min_ns", "saves_max_ns"].map(|key| ms(&savings["recordings"][key]["p50"]));
        let ((low, high), error) =
            (saved.interval().expect("several rounds"), predicted / saved.delta() - 1.0);
        let [one, other] = ["0", "1"].map(|series| {
            ["action", "class", "field"].map(|key| report(&["advise", series])["advice"][0][key].clone())
        });
        table.row(format!(
            "{} | {} | {:.0} | {} | {predicted:.0} | {:.0} ({low:.0} to {high:.0}) | {} | {}",
            real.name,
            if position < CHOSEN_ON { "Chosen here" } else { "Judged here" },
            saved.head(),
            judged(format!("{least:.0}"), least <= high),
            saved.delta(),
            judged(format!("{:.0}%", 100.0 * error), error.abs() <= TOLERANCE),
            judged(if one == other { "Yes" } else { "No" }, one == other),
        ));
    }
    table.publish();
}

/// Takes the printed steps for unpacking a jar, if there are any, and returns the command after them.
fn follow(real: &Real, jdk: &Jdk, steps: &str) -> Vec<String> {
    let Some(launch) = steps.lines().find(|line| line.starts_with("-cp")) else { return real.words.clone() };
    let commands =
        steps.lines().filter(|line| !line.starts_with(['#', '-'])).collect::<Vec<_>>().join(" && ");
    let script = format!("{commands} && printf '%s\\n' {launch}");
    let launch =
        stdout_of(jdk.select(&mut Command::new("sh")).args(["-c", &script]).current_dir(real.folder()));
    real.words
        .iter()
        .take_while(|&word| word != "-jar")
        .cloned()
        .chain(launch.lines().map(Into::into))
        .collect()
}

fn tunings(clinit: &Path, jdk: &Jdk) {
    let mut table = Table::new("tune", "Program | Change | Predicted | Measured | Verdict");
    let measured = |one: &Value| match one["saved_ns"].is_null() {
        true => String::new(),
        false => {
            format!("{:.0} ({:.0} to {:.0})", ms(&one["saved_ns"]), ms(&one["low_ns"]), ms(&one["high_ns"]))
        }
    };
    for (_, real) in programs(jdk) {
        let flags = ["tune", "--format=json"].into_iter().chain(is_smoke_test().then_some("--budget=20s"));
        let report = json(&mut real.under(clinit, jdk, &flags.collect::<Vec<_>>()));
        if let Some(folder) = env::var_os("CLINIT_TUNE_REPORTS") {
            fs::write(Path::new(&folder).join(format!("{}.json", real.name)), report.to_string())
                .expect("a writable folder");
        }
        let (best, mut kinds) = (&report["best"], Vec::new());
        table.row(format!(
            "{}: {:.0} ms, tuned in {:.0} s | The best set, afresh | | {}",
            real.name,
            // The machine drifts, so a saving is a share only of what was timed beside it.
            ms(Some(&best["base_ns"]).filter(|ns| !ns.is_null()).unwrap_or(&report["startup_ns"])),
            ms(&report["elapsed_ns"]) / 1e3,
            measured(best)
        ));
        for (trial, position) in report["trials"].as_array().expect("a list").iter().zip(0..) {
            let text = |key: &str| trial[key].as_str().unwrap_or_default();
            let (kind, is_kept) = (
                [text("action"), text("variant")],
                best["trials"].as_array().is_some_and(|kept| kept.contains(&position.into())),
            );
            // The top one of each kind, and every gain or loss.
            if kinds.contains(&kind) && !["faster", "slower"].contains(&text("verdict")) {
                continue;
            }
            kinds.push(kind);
            let target = [text("class").rsplit('.').next().unwrap_or_default(), text("field")].join(".");
            let others = trial["with"]
                .as_array()
                .map(Vec::len)
                .filter(|&others| others > 0)
                .map(|others| format!(" and {others} more"));
            let change = if kind[1].is_empty() {
                format!("{} `{}`{}", kind[0], target.trim_end_matches('.'), others.unwrap_or_default())
            } else {
                kind[1].into()
            };
            let [least, most] = ["predicted_low_ns", "predicted_ns"].map(|key| ms(&trial[key]));
            let is_above = least > ms(&trial["high_ns"]);
            let predicted = if most.is_nan() {
                String::new()
            } else {
                format!("{} to {most:.0}", judged(format!("{least:.0}"), !is_above))
            };
            let moved = trial["moved_ns"].as_u64() > trial["gone_ns"].as_u64();
            let note = if is_kept {
                ", kept"
            } else if moved {
                ": its work moves"
            } else {
                ""
            };
            table.row(format!(
                " | {change} | {predicted} | {} | `{}`{note}",
                measured(trial),
                text("verdict")
            ));
        }
    }
    table.publish();
}

/// The field is a small object, which the next line to run reads: making it lazy changes nothing.
fn unchanged(clinit: &Path, jdk: &Jdk) {
    let Some(program) = Program::build("jackson", jdk) else { return };
    let tunings = if is_smoke_test() { 1 } else { 20 };
    let reports = Vec::from_iter((0..tunings).map(|_| {
        let flags = [
            "tune",
            "--format=json",
            "--lazy=com.fasterxml.jackson.core.JsonFactory.DEFAULT_ROOT_VALUE_SEPARATOR",
            "--",
        ];
        json(Command::new(clinit).args(flags).args(&program.before))
    }));
    let with =
        |verdict: &str| reports.iter().filter(|report| report["trials"][0]["verdict"] == verdict).count();
    let mut table =
        Table::new("tune-unchanged", "Tunings | `faster` | `no-gain` | `slower` | With a best set");
    let kept = reports.iter().filter(|report| report["best"]["saved_ns"] != 0).count();
    table.row(format!(
        "{tunings} | {} | {} | {} | {kept}",
        judged(with("faster"), 20 * with("faster") <= tunings),
        with("no-gain"),
        with("slower")
    ));
    table.publish();
}
