//! How often the regression gate is right on real programs, and how sharp it is beside a plain comparison.
//!
//! A block is 15 rounds. Each records the program twice as it is and once with 3% added, in turns. A block gives two
//! trials of each kind: the changed runs against each set of unchanged ones, and the unchanged against each other, with
//! a coin tossed in each round for which is the base.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
};

use clinit_benches::{
    clinit_binary,
    figures::{Table, judged},
    filter, is_smoke_test,
    programs::Program,
};
use clinit_stats::{Difference, Sample, median};
use clinit_testkit::{jdks, program, stdout_of};
use serde_json::Value;
use statrs::{
    distribution::{ContinuousCDF, StudentsT},
    statistics::Statistics,
};
use tempfile::TempDir;

const ADDED_SHARE: f64 = 0.03;

fn main() {
    let (Some(jdk), Some(_)) = (jdks().into_iter().next(), program("hyperfine")) else { return };
    let (clinit, scratch) = (clinit_binary(), TempDir::new().expect("a temporary folder"));
    // Recording takes nearly all the time, so the runs can be kept for a change to the statistics alone.
    let store = env::var_os("CLINIT_GATE_RUNS").map_or(scratch.path().into(), PathBuf::from);
    let mut verdicts = Table::new(
        "gate",
        "Program | Machine | Startup | Trials | Itself: unchanged | Itself: regressed | 3% added: fails, naming the class | Called busy",
    );
    let mut intervals = Table::new(
        "gate-intervals",
        "Program | Machine | Interval | Plain | Ratio | Holds zero | Holds the addition | hyperfine",
    );
    verdicts.row("Target | Quiet | | | 90% | 2.5% | 90%");
    intervals.row("Target | Quiet | | | 0.33 | 95% | 95%");
    let (openapi, [tomcat, scanning]) =
        (Program::openapi(&jdk), [false, true].map(|scans| Program::tomcat(&jdk, scans)));
    let cases = [
        (&openapi, "Quiet", 20),
        (&tomcat, "Quiet", 20),
        (&scanning, "Quiet", 10),
        (&openapi, "Busy", 10),
        (&tomcat, "Busy", 10),
    ];
    for (program, machine, blocks) in cases.into_iter().take(if is_smoke_test() { 2 } else { cases.len() }) {
        let Some(program) =
            program.as_ref().filter(|program| format!("{}/{machine}", program.name).contains(&filter()))
        else {
            continue;
        };
        let (blocks, rounds) = if is_smoke_test() { (1, 2) } else { (blocks, 15) };
        let case = Case {
            clinit: &clinit,
            program,
            folder: store.join(format!("{}-{machine}", program.name)),
            rounds,
        };
        let [verdict_cells, interval_cells] =
            beside_a_busy_loop(machine == "Busy", || case.measure(blocks)).cells();
        eprintln!("{}/{machine}: {verdict_cells} | {interval_cells}", program.name);
        verdicts.row(format!("{} | {machine} | {verdict_cells}", program.name));
        intervals.row(format!("{} | {machine} | {interval_cells}", program.name));
    }
    verdicts.publish();
    intervals.publish();
}

fn beside_a_busy_loop<T>(is_busy: bool, work: impl FnOnce() -> T) -> T {
    struct StopOnDrop<'a>(&'a AtomicBool);
    impl Drop for StopOnDrop<'_> {
        fn drop(&mut self) {
            self.0.store(false, Relaxed);
        }
    }
    let goes_on = AtomicBool::new(is_busy);
    thread::scope(|scope| {
        let _stop = StopOnDrop(&goes_on);
        scope.spawn(|| {
            while goes_on.load(Relaxed) {
                std::hint::spin_loop()
            }
        });
        work()
    })
}

struct Case<'a> {
    clinit: &'a Path,
    program: &'a Program,
    folder: PathBuf,
    rounds: usize,
}

#[derive(Default)]
struct Results {
    added_ns: f64,
    against_itself: Vec<Value>,
    with_addition: Vec<Value>,
    /// Half the width of each of hyperfine's intervals, as a share of the base.
    hyperfine: Vec<f64>,
}

impl Case<'_> {
    fn measure(&self, blocks: usize) -> Results {
        let pilot = self.record("pilot", &[0]);
        let report = self.report(Command::new(self.clinit).arg("run").arg(&pilot[0]));
        let added_ns = (ADDED_SHARE * number(&report["startup_ns"])).round();
        let (mut results, mut coin) =
            (Results { added_ns, ..Results::default() }, fastrand::Rng::with_seed(1));
        for block in 0..blocks {
            let [one, other, changed] = &self.record(&block.to_string(), &[0, 0, added_ns as u64])[..] else {
                unreachable!()
            };
            for unchanged in [one, other] {
                results.with_addition.push(self.diff(unchanged, changed, &["--fail-over", "1%"]));
                let sides = [(); 2].map(|()| TempDir::new_in(&self.folder).expect("a temporary folder"));
                for name in (0..self.rounds).map(file_name) {
                    let sources = if coin.bool() { [one, other] } else { [other, one] };
                    for (source, side) in sources.into_iter().zip(&sides) {
                        fs::hard_link(source.join(&name), side.path().join(&name)).expect("a link");
                    }
                }
                results.against_itself.push(self.diff(sides[0].path(), sides[1].path(), &[]));
            }
            if block % 10 == 0 {
                results.hyperfine.push(self.hyperfine(block, added_ns as u64));
            }
        }
        results
    }

    /// A folder of runs for each addition.
    fn record(&self, block: &str, additions_ns: &[u64]) -> Vec<PathBuf> {
        let folders: Vec<_> =
            (0..additions_ns.len()).map(|side| self.folder.join(format!("{block}-{side}"))).collect();
        for round in 0..self.rounds {
            for side in (0..folders.len()).map(|turn| (turn + round) % folders.len()) {
                let file = folders[side].join(file_name(round));
                if !file.exists() {
                    fs::create_dir_all(&folders[side]).expect("a writable folder");
                    let mut record = Command::new(self.clinit);
                    record
                        .args(["record", "-o"])
                        .arg(file)
                        .args(self.program.ready.map(|ready| format!("--until-output={ready}")));
                    stdout_of(
                        record
                            .args(self.program.line(additions_ns[side], false).split(' '))
                            .current_dir(self.program.folder()),
                    );
                }
            }
        }
        folders
    }

    fn diff(&self, base: &Path, head: &Path, flags: &[&str]) -> Value {
        self.report(Command::new(self.clinit).arg("diff").args([base, head]).args(flags))
    }

    fn report(&self, command: &mut Command) -> Value {
        serde_json::from_slice(&command.arg("--format=json").output().expect("clinit runs").stdout)
            .expect("a report")
    }

    /// Student's interval for the difference of its two means.
    fn hyperfine(&self, block: usize, added_ns: u64) -> f64 {
        let file = self.folder.join(format!("hyperfine-{block}.json"));
        if !file.exists() {
            let mut hyperfine = Command::new("hyperfine");
            hyperfine
                .args(["--shell=none", "--warmup=1", &format!("--runs={}", self.rounds), "--export-json"])
                .arg(&file);
            stdout_of(
                hyperfine
                    .args([0, added_ns].map(|ns| self.program.line(ns, true)))
                    .current_dir(self.program.folder()),
            );
        }
        let report: Value = serde_json::from_slice(&fs::read(file).expect("its report")).expect("JSON");
        let [base, head] = [0, 1].map(|side| numbers(&report["results"][side]["times"]));
        let error = ((base.iter().variance() + head.iter().variance()) / self.rounds as f64).sqrt();
        let student = StudentsT::new(0.0, 1.0, 2.0 * (self.rounds - 1) as f64).expect("two runs or more");
        student.inverse_cdf(0.975) * error / base.mean()
    }
}

impl Results {
    fn cells(&self) -> [String; 2] {
        let trials = self.against_itself.len();
        let count = |reports: &[Value], test: &dyn Fn(&Value) -> bool| {
            reports.iter().filter(|report| test(report)).count()
        };
        let [unchanged, regressed] = ["unchanged", "regressed"]
            .map(|word| count(&self.against_itself, &|report| report["verdict"] == word));
        let caught = count(&self.with_addition, &|report| {
            report["verdict"] == "regressed" && report["classes"][0]["name"] == "Tables"
        });
        let busy = count(&self.against_itself, &|report| report["machine"]["base_busy_runs"] != 0);
        let holds = |reports: &[Value], truth: f64| {
            count(reports, &|report| {
                (number(&report["startup"]["low_ns"])..=number(&report["startup"]["high_ns"]))
                    .contains(&truth)
            })
        };
        // Fewer than 90% are no longer about 95%.
        let held = [holds(&self.against_itself, 0.0), holds(&self.with_addition, self.added_ns)]
            .map(|held| judged(format!("{held} of {trials}"), held * 10 >= trials * 9));

        let typical = |figure: &dyn Fn(&Value) -> f64| {
            median(
                self.against_itself
                    .iter()
                    .chain(&self.with_addition)
                    .map(|report| figure(&report["startup"])),
            )
            .expect("a trial")
        };
        let own = |startup: &Value| (number(&startup["high_ns"]) - number(&startup["low_ns"])) / 2.0;
        let plain = |startup: &Value| {
            let [base, head] =
                ["base_samples_ns", "head_samples_ns"].map(|key| Sample::measured(numbers(&startup[key])));
            Difference::between(base, head).margin().expect("two runs or more")
        };
        let (startup_ns, ratio) = (
            typical(&|startup| number(&startup["base_ns"])),
            typical(&|startup| own(startup) / plain(startup)),
        );
        let [own, plain] = [typical(&own), typical(&plain)].map(|ns| 100.0 * ns / startup_ns);
        [
            format!(
                "{:.0} ms | {trials} | {} | {} | {} | {busy}",
                startup_ns / 1e6,
                judged(unchanged, unchanged * 10 >= trials * 9),
                judged(regressed, regressed * 40 <= trials),
                judged(caught, caught * 10 >= trials * 9)
            ),
            format!(
                "{own:.1}% | {plain:.1}% | {} | {} | {:.1}%",
                judged(format!("{ratio:.2}"), ratio <= 1.0 / 3.0),
                held.join(" | "),
                100.0 * self.hyperfine.iter().mean()
            ),
        ]
    }
}

fn file_name(round: usize) -> String {
    format!("run-{round:02}.json")
}

fn number(value: &Value) -> f64 {
    value.as_f64().expect("a number")
}

fn numbers(list: &Value) -> Vec<f64> {
    list.as_array().expect("a list").iter().map(number).collect()
}
