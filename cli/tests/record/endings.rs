//! Runs that do not end by returning from `main`.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::Path,
    process::{Command, Stdio},
    thread::sleep,
    time::Duration,
};

use clinit_runtime::Ending;
use clinit_testkit::stdout_of;

use crate::support::{MS, Program, Replay, on_each_backend, on_each_jdk};

/// Prints the JVM's process id once the named threads have had time to get stuck.
const READY: &str = r#"
    class Ready extends Thread {
        static final java.util.concurrent.Phaser BOTH = new java.util.concurrent.Phaser(3);
        static void meet() { BOTH.arriveAndAwaitAdvance(); }
        static void nap(long ms) { try { Thread.sleep(ms); } catch (InterruptedException e) {} }
        static String pid() {
            try { return new java.io.File("/proc/self").getCanonicalFile().getName(); } catch (Exception e) { return null; }
        }
        public void run() { String pid = pid(); meet(); nap(500); System.out.println(pid); }
    }"#;

enum Target {
    Jvm,
    Recorder,
}

/// Sends each signal in turn, once the program has printed its process id.
fn interrupt(program: &Program<'_>, target: Target, signals: &[&str], status: i32) -> Replay {
    let mut recorder =
        program.command().arg("Main").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let jvm = BufReader::new(recorder.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    let pid = match target {
        Target::Jvm => jvm.clone(),
        Target::Recorder => recorder.id().to_string(),
    };
    for (index, signal) in signals.iter().enumerate() {
        sleep(Duration::from_millis(700) * index as u32);
        stdout_of(Command::new("sh").args(["-c", &format!("kill -{signal} {pid}")]));
    }
    let replay = program.replay(&recorder.wait_with_output().unwrap(), status);
    assert!(!Path::new("/proc").join(jvm).exists(), "the JVM was left running");
    replay
}

#[test]
fn an_exit_inside_an_initializer() {
    let source = r#"public class Main { public static void main(String[] args) { new Outer(); } }
        class Outer { static { new Quits(); } }
        class Quits { static { System.exit(7); } }"#;
    on_each_backend(source, |program| {
        let replay = program.replay(&program.command().arg("Main").output().unwrap(), 7);
        assert_eq!(["Outer", "Quits"].map(|name| replay.class(name).ending), [Ending::Unfinished; 2]);
        assert!(replay.stderr.contains("2 initializers had not finished"), "{}", replay.stderr);
        assert!(replay.run.deadlock.is_empty());
    });
}

#[test]
fn a_hang_is_unfinished_however_it_is_stopped() {
    let source = r#"public class Main { public static void main(String[] args) {
            new Ready().start();
            new Thread(() -> { Ready.meet(); new Hangs(); }, "waiter").start();
            new Hangs();
        } }
        class Hangs { static { Ready.meet(); Ready.nap(60_000); } }"#;
    on_each_backend(&format!("{source}{READY}"), |program| {
        for (target, signal, status) in [(Target::Jvm, "KILL", 137), (Target::Recorder, "TERM", 143)] {
            let replay = interrupt(program, target, &[signal], status);
            let hangs = replay.class("Hangs");
            assert_eq!((hangs.ending, replay.deadlock()), (Ending::Unfinished, vec![]));
            assert!(hangs.timing.inclusive_ns() > 400 * MS);
            assert_eq!(replay.stderr.contains("killed or crashed"), signal == "KILL");
        }
    });
}

#[test]
fn a_deadlock_of_two_classes_outlasts_a_stuck_shutdown() {
    let source = r#"public class Main { public static void main(String[] args) {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> Ready.nap(60_000)));
            new Ready().start();
            new Thread(() -> new B(), "other").start();
            new A();
        } }
        class A { static { Ready.meet(); new B(); } }
        class B { static { Ready.meet(); new A(); } }"#;
    on_each_jdk(&format!("{source}{READY}"), |program| {
        let replay = interrupt(program, Target::Recorder, &["TERM", "TERM"], 137);
        assert_eq!(replay.deadlock(), ["main waits for B held by other", "other waits for A held by main"]);
        assert!(replay.stderr.contains("deadlocked"), "{}", replay.stderr);
    });
}

#[test]
fn a_deadlock_through_a_join() {
    let source = r#"public class Main { public static void main(String[] args) { new Ready().start(); new A(); } }
        class User extends Thread { User() { super("user"); } public void run() { Ready.meet(); new A(); } }
        class A { static {
            Thread user = new User();
            user.start();
            Ready.meet();
            try { user.join(); } catch (InterruptedException e) {}
        } }"#;
    on_each_jdk(&format!("{source}{READY}"), |program| {
        let replay = interrupt(program, Target::Recorder, &["TERM"], 143);
        assert_eq!(replay.deadlock(), ["main waits for user held by user", "user waits for A held by main"]);
    });
}

#[test]
fn a_deadlock_through_a_monitor() {
    let source = r#"public class Main { public static void main(String[] args) {
            new Ready().start();
            new Thread(() -> { synchronized (Main.class) { Ready.meet(); new A(); } }, "holder").start();
            new A();
        } }
        class A { static { Ready.meet(); synchronized (Main.class) {} } }"#;
    on_each_jdk(&format!("{source}{READY}"), |program| {
        let replay = interrupt(program, Target::Jvm, &["KILL"], 137);
        assert_eq!(
            replay.deadlock(),
            ["holder waits for A held by main", "main waits for monitor held by holder"]
        );
    });
}

#[test]
fn a_program_outlives_the_room_for_its_events() {
    let source = r#"public class Main { public static void main(String[] args) {
            for (int i = 0; i < 60_000; i++) try { Class.forName("Broken"); } catch (Throwable e) {}
            System.out.println("done");
        } }
        class Broken { static { if (true) throw new Error(); } }"#;
    on_each_jdk(source, |program| {
        // A limit on the size of the JVM's files stands in for a full disk.
        fs::write(program.folder.join("limited"), "ulimit -f 1024; exec \"$@\"").unwrap();
        let mut command = crate::support::clinit_record(program.folder);
        command.args(["--keep-events", "-o", "out.json", "sh", "limited"]).arg(program.java()).arg("Main");
        let replay = program.replay(&command.output().unwrap(), 0);
        assert_eq!((&*replay.stdout, replay.class("Broken").ending), ("done\n", Ending::Failed));
        assert!(replay.stderr.contains("ran out of space"), "{}", replay.stderr);
    });
}

#[test]
fn a_killed_recorder_leaves_nothing_running() {
    let source = r#"public class Main { public static void main(String[] args) throws Exception {
            System.out.println("up"); Thread.sleep(30_000); System.out.println("survived");
        } }"#;
    on_each_jdk(source, |program| {
        let mut command = crate::support::clinit_record(program.folder);
        command.args(["sh", "-c", "\"$0\" Main; echo the script survived"]).arg(program.java());
        command.env("TMPDIR", program.folder).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut recorder = command.spawn().unwrap();
        let mut lines = BufReader::new(recorder.stdout.take().unwrap()).lines().map(Result::unwrap);
        assert_eq!(lines.next().unwrap(), "up");
        recorder.kill().unwrap();
        recorder.wait().unwrap();
        assert_eq!(lines.next(), None);
    });
}
