//! `--time-limit`. The program hangs on purpose, so the newest JDK stands for all.

use std::{fs, path::Path};

use clinit_testkit::jdks;
use tempfile::TempDir;

use crate::support::{clinit, clinit_record, expect};

const SOURCE: &str = r#"// Main.java
    public class Main {
        static final java.util.concurrent.Phaser BOTH = new java.util.concurrent.Phaser(2);
        public static void main(String[] args) throws Exception {
            if (args[0].equals("A")) new Thread("other") { public void run() { new B(); } }.start();
            Class.forName(args[0]);
        }
    }
    class A { static { Main.BOTH.arriveAndAwaitAdvance(); new B(); } }
    class B { static { Main.BOTH.arriveAndAwaitAdvance(); new A(); } }
    class Gauge { static { Main.BOTH.arriveAndAwaitAdvance(); Locked.LOCK.lock(); } }
    class Locked {
        static final java.util.concurrent.locks.Lock LOCK = new java.util.concurrent.locks.ReentrantLock();
        public static void main(String[] args) {
            LOCK.lock();
            new Thread("other") { public void run() { new Gauge(); } }.start();
            Main.BOTH.arriveAndAwaitAdvance();
            new Gauge();
        }
    }
    class Hangs { static { Main.BOTH.arriveAndAwaitAdvance(); } }"#;

/// Long enough for a JVM on a busy machine to get stuck.
const LIMIT: &str = "--time-limit=5s";

/// The compiled program's folder, and the shell command that runs it there and initializes a class.
fn program(class: &str) -> Option<(TempDir, String)> {
    let jdk = jdks().pop()?;
    Some((jdk.compile(SOURCE), format!("'{}' Main {class}", jdk.tool("java").display())))
}

#[test]
fn record_stops_a_deadlock_and_saves_it() {
    let Some((folder, java)) = program("A") else { return };
    let mut record = clinit_record(folder.path());
    expect(record.args([LIMIT, "-o", "a.json", "sh", "-c", &java]), 124, "main in A waits for B");
    expect(clinit(folder.path(), "run").arg("a.json"), 1, "");
}

#[test]
fn a_lock_is_named_by_its_class_under_either_back_end() {
    let Some((folder, java)) = program("A") else { return };
    let message = "other in Gauge waits for the lock java.util.concurrent.locks.ReentrantLock";
    for backend in ["--backend=auto", "--backend=portable"] {
        let words = [LIMIT, backend, "sh", "-c", &java.replace("Main A", "Locked")];
        expect(clinit_record(folder.path()).args(words), 124, message);
    }
}

#[test]
fn a_jvm_that_gives_no_dump_is_explained_from_its_recording() {
    let Some((folder, java)) = program("A") else { return };
    let words = [LIMIT, "sh", "-c", &java.replace("Main A", "-XX:+DisableAttachMechanism Main A")];
    expect(
        clinit_record(folder.path()).args(words),
        124,
        "the program was deadlocked: main in A waits for B",
    );
}

#[test]
fn diff_fails_on_a_deadlock() {
    let Some((folder, java)) = program("A") else { return };
    fs::write(folder.path().join("a.md"), "**Unchanged**").unwrap();
    let mut diff = clinit(folder.path(), "diff");
    expect(
        diff.args(["--record", LIMIT, &java.replace("Main A", "Main Main"), &java, "-o", "a.md"]),
        1,
        "other in B waits for A",
    );
    let report = fs::read_to_string(folder.path().join("a.md")).unwrap();
    assert!(
        report.contains("**Deadlock:** a run of the head") && report.contains("`other`, initializing `B`"),
        "{report}"
    );
}

#[test]
fn a_series_saves_the_run_that_deadlocks() {
    let Some((folder, java)) = program("A") else { return };
    expect(
        clinit_record(folder.path()).args([LIMIT, "--runs=2", "-o", "runs", "sh", "-c", &java]),
        124,
        "is the last in runs",
    );
    expect(clinit(folder.path(), "run").arg("runs"), 1, "a deadlock ends 1 of the 1 runs");
}

#[test]
fn diff_names_the_initializer_that_never_ends() {
    let Some((folder, java)) = program("Hangs") else { return };
    let message = "1 initializer had not finished: Hangs on main";
    let report = expect(clinit(folder.path(), "diff").args(["--record", LIMIT, &java, &java]), 2, message);
    assert!(report.contains("main was still initializing Hangs"), "{report}");
}

#[test]
fn a_series_ends_at_a_command_that_ignores_the_request_to_stop() {
    let folder = TempDir::new().unwrap();
    let words = ["--runs=2", "--time-limit=1s", "sh", "-c", "trap '' TERM; sleep 600"];
    let message = "the warm-up failed: the command was stopped at its --time-limit";
    expect(clinit_record(folder.path()).args(words), 124, message);
}

#[test]
fn a_run_within_its_limit_is_left_alone_and_zero_is_refused() {
    expect(clinit_record(Path::new(".")).args(["--time-limit=0s", "true"]), 2, "more than zero");
    let Some((folder, java)) = program("Main") else { return };
    expect(clinit_record(folder.path()).args(["--time-limit=600s", "sh", "-c", &java]), 0, "recorded Main");
}
