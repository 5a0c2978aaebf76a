//! Whole commands at ten times the usual sizes, against the same at a tenth. And many recordings in a row.
//!
//! `cargo bench -p clinit-benches --bench scale -- jars` runs the groups whose name holds that text.

use std::{
    ffi::OsStr,
    fs::{self, File},
    io::BufWriter,
    path::{Path, PathBuf},
    process::Command,
    time::Instant,
};

use clinit_benches::{
    Footprint, clinit_binary,
    figures::{Table, count, judged, time},
    filter, footprint, is_smoke_test, workloads, workspace,
};
use clinit_runtime::Format;
use clinit_testkit::{Jdk, jdks, stdout_of};
use tempfile::TempDir;

/// Ten times the input may take this many times as much, which leaves room for caches and for sorting.
const IN_PROPORTION: f64 = 15.0;
const FIRST_JDK_WITH_VIRTUAL_THREADS: u32 = 21;
/// The root of the tree of classes in `programs/scale`, and a class that it has at every size.
const ROOT: &str = "gen.p0.C0";
const INNER: &str = "gen.p0.C39";

/// What was run, and what it took.
type Measured = Vec<(&'static str, Footprint)>;

struct Bench {
    clinit: PathBuf,
    jdks: Vec<Jdk>,
    folder: TempDir,
}

fn main() {
    let jdks = jdks();
    let Some(oldest) = jdks.first().filter(|_| cfg!(all(target_os = "linux", target_arch = "x86_64"))) else {
        return println!("scale: it needs a JDK, and Linux on x86-64");
    };
    let folder = TempDir::new().expect("a temporary folder");
    let sources =
        ["Main.java", "Generated.java"].map(|name| workspace().join("benches/programs/scale").join(name));
    stdout_of(Command::new(oldest.tool("javac")).arg("-d").arg(folder.path()).args(sources));
    let bench = Bench { clinit: clinit_binary(), jdks, folder };

    let mut table =
        Table::new("scale", "Input | Command | Time | Against a tenth | Peak memory | Against a tenth");
    table.row(format!("Target | | | {IN_PROPORTION} | | {IN_PROPORTION}"));
    let mut group = |name: &str, [full, smoke]: [usize; 2], measure: &dyn Fn(usize) -> Measured| {
        if !name.contains(&filter()) {
            return;
        }
        let size = if is_smoke_test() { smoke } else { full };
        let mut input = format!("{} {name}", count(size));
        for ((command, tenth), (_, whole)) in measure(size / 10).into_iter().zip(measure(size)) {
            let [slower, larger] = [whole.seconds / tenth.seconds, whole.mib as f64 / tenth.mib as f64]
                .map(|ratio| judged(format!("{ratio:.1}"), ratio <= IN_PROPORTION));
            let (time, mib) = (time(whole.seconds), count(whole.mib));
            table.row(format!(
                "{} | {command} | {time} | {slower} | {mib} MiB | {larger}",
                std::mem::take(&mut input)
            ));
        }
    };
    group("simulated classes", [10_000_000, 10_000], &|size| bench.simulated(size));
    group("recorded classes", [200_000, 500], &|size| bench.recorded("classes", size));
    group("threads", [1_000, 20], &|size| bench.recorded("threads", size));
    if bench.newest().version >= FIRST_JDK_WITH_VIRTUAL_THREADS {
        group("virtual threads", [1_000, 20], &|size| bench.recorded("virtual", size));
    }
    group("jars", [500, 10], &|size| bench.jars(size));
    if "recordings in a row".contains(&filter()) {
        let runs = if is_smoke_test() { 2 } else { 200 };
        for backend in ["native", "portable"] {
            let seconds = bench.in_a_row(backend, runs);
            let slower = seconds[runs - 1] / seconds[runs.div_ceil(10) - 1];
            let (time, slower) =
                (time(seconds[runs - 1]), judged(format!("{slower:.1}"), slower <= IN_PROPORTION));
            table.row(format!("{runs} recordings in a row | `record`, {backend} | {time} | {slower}"));
        }
    }
    table.publish();
}

impl Bench {
    fn newest(&self) -> &Jdk {
        &self.jdks[self.jdks.len() - 1]
    }

    fn command(&self, program: &Path, words: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
        let mut command = Command::new(program);
        command.args(words).current_dir(&self.folder).env("JAVA_HOME", &self.newest().home);
        command
    }

    /// The words are separated by spaces.
    fn clinit(&self, words: &str) -> Footprint {
        footprint(&self.command(&self.clinit, words.split(' ')))
    }

    fn simulated(&self, classes: usize) -> Measured {
        let file = File::create(self.folder.path().join("app.json")).expect("a new file");
        workloads::chain(classes).write(Format::Json, BufWriter::new(file)).expect("room for the scenario");
        vec![("`run`", self.clinit("run app.json"))]
    }

    /// Leaves `app.json`, from the native back end.
    fn record(&self, words: &[&str]) -> Measured {
        let java = self.newest().tool("java");
        let record = |backend, file| {
            // `record` would read it before replacing it, and it may be of a far larger input.
            _ = fs::remove_file(self.folder.path().join(file));
            let mut command = self.command(&self.clinit, ["record", "--backend", backend, "-o", file, "--"]);
            footprint(command.arg(&java).args(words))
        };
        vec![
            ("The JVM alone", footprint(&self.command(&java, words))),
            ("`record`, native", record("native", "app.json")),
            ("`record`, portable", record("portable", "portable.json")),
        ]
    }

    fn recorded(&self, shape: &str, size: usize) -> Measured {
        let mut measured = self.record(&["Main", shape, &size.to_string()]);
        measured.extend([
            ("`run`", self.clinit("run app.json")),
            ("`why`", self.clinit(&format!("why {INNER} app.json"))),
            ("`advise`", self.clinit("advise app.json")),
            ("`diff`", self.clinit("diff app.json portable.json")),
            ("`run`, HTML", self.clinit("run app.json -o app.html")),
            ("`run`, Perfetto", self.clinit("run app.json -o app.pftrace")),
        ]);
        measured
    }

    fn jars(&self, size: usize) -> Measured {
        stdout_of(&mut self.command(&self.newest().tool("java"), ["Main", "jars", &size.to_string()]));
        let jars: Vec<_> = (0..size).map(|number| format!("library-{number}.jar")).collect();
        let (inputs, class_path) = (jars.join(" "), jars.join(":"));
        let mut measured = self.record(&["-cp", &class_path, ROOT]);
        measured.extend([
            ("`inspect`", self.clinit(&format!("inspect {inputs}"))),
            ("`check`", self.clinit(&format!("check {inputs}"))),
            ("`import`", self.clinit(&format!("import {inputs} --entry {ROOT} -o estimate.json"))),
            ("`advise --classpath`", self.clinit(&format!("advise app.json --classpath {class_path}"))),
        ]);
        measured
    }

    /// Takes the JDKs in turns, and returns the time at the end of each run. Each must save a scenario, and
    /// print and exit as the program does alone.
    fn in_a_row(&self, backend: &str, runs: usize) -> Vec<f64> {
        let words = ["Main", "threads", "8"];
        let alone = stdout_of(&mut self.command(&self.newest().tool("java"), words));
        let start = Instant::now();
        let run = |jdk: &Jdk| {
            let mut command =
                self.command(&self.clinit, ["record", "--backend", backend, "-o", "app.json", "--"]);
            let output = command.arg(jdk.tool("java")).args(words).output().expect("clinit exists");
            let ours = ["Picked up ", "clinit: recorded ", "warning: the machine was too busy"];
            let is_ours = |line: &str| ours.iter().any(|start| line.starts_with(start));
            let is_unchanged = output.stdout == alone.as_bytes()
                && String::from_utf8_lossy(&output.stderr).lines().all(is_ours);
            assert!(output.status.success() && is_unchanged, "{backend} on JDK {}: {output:?}", jdk.version);
            fs::remove_file(self.folder.path().join("app.json")).expect("the scenario was saved");
            start.elapsed().as_secs_f64()
        };
        self.jdks.iter().cycle().take(runs).map(run).collect()
    }
}
