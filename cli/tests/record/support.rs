//! Compiles, records and replays small Java programs.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Output},
};

use clinit_runtime::{ClassRun, Format, Options, Run, Scenario, Step, simulate};
use clinit_testkit::{Jdk, jdks, jdks_from, stdout_of};
use tempfile::TempDir;

use crate::raw_events;

pub const MS: u64 = 1_000_000;

/// Checks JNI calls but not signal handlers, about which JDK 8 warns on stdout when the tests run under `nohup`.
pub const CHECK_JNI: [&str; 2] = ["-Xcheck:jni", "-XX:+AllowUserSignalHandlers"];

/// A deadlock to prove. If `STUCK` names a file, its initializer makes that and hangs.
pub const CYCLE: &str = r#"// Colour.java
    public class Colour {
        static { pause(System.getenv("STUCK")); }
        public static final Colour RED = new Rgb();
        public static class Rgb extends Colour {}
        static void pause(String file) {
            try {
                if (file != null && new java.io.File(file).createNewFile()) Thread.sleep(600_000);
            } catch (Exception e) {}
        }
    }"#;

/// Sleeps in an initializer for as many milliseconds as the property `nap` says, and prints `ready`.
pub const NAPPER: &str = r#"// Main.java
    public class Main { public static void main(String[] args) { new Nap(); System.out.println("ready"); } }
    class Nap { static { try { Thread.sleep(Long.getLong("nap", 0)); } catch (InterruptedException e) {} } }"#;

/// The newest JDK, and a folder with [`NAPPER`] compiled.
pub fn napper() -> Option<(Jdk, TempDir)> {
    let jdk = jdks().pop()?;
    let folder = jdk.compile(NAPPER);
    Some((jdk, folder))
}

/// Runs a command with `--format=json`, and checks its exit status.
pub fn report(command: &mut Command, status: i32) -> serde_json::Value {
    serde_json::from_str(&expect(command.arg("--format=json"), status, "")).unwrap()
}

/// What a folder holds, sorted.
pub fn names_in(folder: &Path) -> Vec<String> {
    let names = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = names.collect();
    names.sort();
    names
}

/// `clinit record` in a folder, with its arguments still to come.
pub fn clinit_record(folder: &Path) -> Command {
    clinit(folder, "record")
}

pub fn clinit(folder: &Path, subcommand: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_clinit"));
    command.arg(subcommand).current_dir(folder).env_remove("JAVA_TOOL_OPTIONS");
    command
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// Checks the exit status and a part of standard error, and returns standard output.
pub fn expect(command: &mut Command, status: i32, message: &str) -> String {
    let output = command.output().unwrap();
    assert!(text(&output.stderr).contains(message), "no `{message}` in: {}", text(&output.stderr));
    assert_eq!(output.status.code(), Some(status));
    text(&output.stdout)
}

/// A compiled `Main.java`, and one JDK to run it on.
pub struct Program<'a> {
    pub folder: &'a Path,
    pub jdk: Jdk,
    pub backend: &'static str,
}

/// Runs the test on each JDK that the native back end knows.
pub fn on_each_jdk(source: &str, test: impl Fn(&Program<'_>)) {
    on_each(jdks(), "native", source, test);
}

/// Runs the test under the portable back end, on each JDK from 8 on.
pub fn on_each_portable(source: &str, test: impl Fn(&Program<'_>)) {
    on_each(jdks_from(8), "portable", source, test);
}

pub fn on_each_backend(source: &str, test: impl Fn(&Program<'_>)) {
    on_each_jdk(source, &test);
    on_each_portable(source, &test);
}

/// Compiles the source once, with the oldest JDK.
fn on_each(jdks: Vec<Jdk>, backend: &'static str, source: &str, test: impl Fn(&Program<'_>)) {
    let folder = TempDir::new().unwrap();
    let Some(oldest) = jdks.first() else { return };
    fs::write(folder.path().join("Main.java"), source).unwrap();
    let flags = ["-J-XX:TieredStopAtLevel=1", "-encoding", "UTF-8", "Main.java"];
    stdout_of(Command::new(oldest.tool("javac")).args(flags).current_dir(&folder));
    for jdk in jdks {
        println!("{backend} on JDK {}", jdk.version);
        test(&Program { folder: folder.path(), jdk, backend });
    }
}

impl Program<'_> {
    pub fn java(&self) -> PathBuf {
        self.jdk.tool("java")
    }

    /// Records `java`, with its arguments still to come.
    pub fn command(&self) -> Command {
        let mut command = clinit_record(self.folder);
        command.args(["--backend", self.backend]);
        command.args(["--keep-events", "-o", "out.json", "--"]).arg(self.java()).args(CHECK_JNI);
        command
    }

    /// Records `Main` into `out`, with flags for `record` and for the JVM.
    pub fn record_into(&self, out: &str, flags: &[&str], jvm_flags: &[&str]) {
        let mut record = clinit_record(self.folder);
        record.args(["--backend", self.backend, "-o", out]).args(flags).arg(self.java());
        let stdout = expect(record.args(CHECK_JNI).args(jvm_flags).arg("Main"), 0, "recorded");
        assert!(!stdout.contains("WARNING"), "JNI was misused: {stdout}");
    }

    pub fn why(&self, class: &str, recording: &str) -> serde_json::Value {
        report(clinit(self.folder, "why").args([class, recording]), 0)
    }

    /// Records a run that succeeds.
    pub fn record(&self) -> Replay {
        self.replay(&self.command().arg("Main").output().unwrap(), 0)
    }

    pub fn replay(&self, output: &Output, status: i32) -> Replay {
        assert!(!text(&output.stdout).contains("WARNING"), "JNI was misused: {}", text(&output.stdout));
        Replay::of(self.folder, output, status)
    }
}

/// A recording, and its run.
pub struct Replay {
    pub scenario: Scenario,
    pub run: Run,
    pub stdout: String,
    pub stderr: String,
    /// How many classes had their inclusive time checked against the raw events.
    pub exact: usize,
}

impl Replay {
    /// Replays `out.json`, and checks it against `out.events`.
    pub fn of(folder: &Path, output: &Output, status: i32) -> Self {
        let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
        assert_eq!(output.status.code(), Some(status), "{stdout}{stderr}");
        let scenario = Scenario::load(&folder.join("out.json")).unwrap();
        let run = simulate(&scenario, &Options::default()).unwrap();
        let exact = raw_events::check(fs::read(folder.join("out.events")).unwrap(), &scenario, &run);
        fs::remove_file(folder.join("out.json")).unwrap();
        Self { scenario, run, stdout, stderr, exact }
    }

    /// Checks that halving a class's self time, as `clinit run --scale` does, takes just that off the startup.
    pub fn assert_on_critical_path(&self, folder: &Path, name: &str) {
        let mut file = fs::File::create(folder.join("scaled.json")).unwrap();
        self.scenario.write(Format::Json, &mut file).unwrap();
        // With cores to spare, the threads' timing alone decides.
        let args = ["scaled.json", "--format=json", "--cores=64", &format!("--scale={name}=0.5")];
        let report: serde_json::Value =
            serde_json::from_str(&stdout_of(clinit(folder, "run").args(args))).unwrap();
        let saved_ns = self.run.startup_ns().unwrap() - report["startup_ns"].as_u64().unwrap();
        let half_ns = self.class(name).timing.self_ns() / 2;
        assert!(half_ns > 10 * MS && saved_ns.abs_diff(half_ns) < MS, "{name}: {saved_ns} of {half_ns} ns");
    }

    /// The initialized classes in order of claim.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.run.classes.iter().map(|class| self.scenario.class_name(class.class))
    }

    pub fn class(&self, name: &str) -> &ClassRun {
        let position = self.names().position(|other| other == name);
        &self.run.classes[position.unwrap_or_else(|| panic!("{name} was not initialized"))]
    }

    pub fn parent(&self, name: &str) -> Option<&str> {
        self.class(name).parent.map(|parent| self.scenario.class_name(self.run[parent].class))
    }

    pub fn thread(&self, name: &str) -> &str {
        self.scenario.thread_name(self.class(name).thread)
    }

    pub fn site(&self, name: &str) -> Option<&str> {
        self.class(name).site.map(|site| self.scenario.site_name(site))
    }

    pub fn steps(&self, name: &str) -> &[Step] {
        self.scenario.initializer(self.class(name).class)
    }

    /// Each stuck thread as `thread waits for X held by other`, sorted.
    pub fn deadlock(&self) -> Vec<String> {
        let name = |thread| self.scenario.thread_name(thread);
        let mut lines: Vec<_> = (self.run.deadlock.iter())
            .map(|stuck| {
                let blocker = self.scenario.blocker_name(stuck.waits_for);
                let blocker = blocker.split(' ').next().unwrap();
                format!("{} waits for {blocker} held by {}", name(stuck.thread), name(stuck.held_by.unwrap()))
            })
            .collect();
        lines.sort();
        lines
    }
}
