//! Full disks, odd paths, other agents and busy cores.

use std::{
    fs,
    os::unix::fs::symlink,
    path::Path,
    process::Command,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
};

use clinit_runtime::{Ending, Scenario};
use clinit_testkit::{jdks, stdout_of};
use tempfile::TempDir;

use crate::support::{
    CYCLE, MS, Replay, clinit, clinit_record, expect, names_in, on_each_backend, on_each_jdk, text,
};

const CLINIT: &str = env!("CARGO_BIN_EXE_clinit");
const HELLO: &str = r#"public class Main {
        public static void main(String[] args) { System.out.println(Outer.TEXT); }
        public static void premain(String options, java.lang.instrument.Instrumentation jvm) throws Exception {
            jvm.addTransformer(new Renamer(), true);
            jvm.retransformClasses(Main.class, java.util.HashMap.class, Thread.class);
        }
    }
    class Outer { static final String TEXT = Inner.TEXT; }
    class Inner { static String TEXT = "hello"; }
    class Renamer implements java.lang.instrument.ClassFileTransformer {
        // Classes are resolved now, since one that loads in `transform` may be the one being transformed.
        final java.nio.charset.Charset bytes = java.nio.charset.StandardCharsets.ISO_8859_1;
        { transform(null, "Inner", null, null, new byte[0]); }
        public byte[] transform(ClassLoader loader, String name, Class<?> old, java.security.ProtectionDomain domain, byte[] file) {
            return "Inner".equals(name) ? new String(file, bytes).replace("hello", "howdy").getBytes(bytes) : file.clone();
        }
    }"#;

/// A limit on the size of files, in blocks of 512 bytes, stands in for a full disk.
fn with_room(blocks: u32) -> [String; 4] {
    ["sh".into(), "-c".into(), format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$@\""), "sh".into()]
}

#[test]
fn a_full_disk_keeps_the_earlier_file() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("out.html"), "earlier").unwrap();
    let scenario = Path::new(env!("CARGO_MANIFEST_DIR")).join("../scenarios/app-startup.toml");
    let [shell, words @ ..] = with_room(8);
    let mut command = Command::new(shell);
    command.args(words).args([CLINIT, "run", "-o", "out.html"]).arg(scenario).current_dir(&folder);
    expect(&mut command, 2, "cannot write");
    assert_eq!(fs::read_to_string(folder.path().join("out.html")).unwrap(), "earlier");
    assert_eq!(names_in(folder.path()), ["out.html"]);
}

#[test]
fn a_program_runs_with_no_room_for_any_event() {
    on_each_jdk(HELLO, |program| {
        let mut command = clinit_record(program.folder);
        command.args(with_room(100)).arg(program.java()).arg("Main");
        assert_eq!(expect(&mut command, 125, "the temporary folder's disk is full"), "hello\n");
    });
}

#[test]
fn another_place_stands_in_for_an_unusable_temporary_folder() {
    on_each_jdk(HELLO, |program| {
        fs::create_dir_all(program.folder.join("a=b")).unwrap();
        // Nobody can write to `/proc`, which is also mounted noexec.
        for unusable in ["nowhere", "a=b", "/proc"] {
            let output = program.command().arg("Main").env("TMPDIR", unusable).output().unwrap();
            assert_eq!(program.replay(&output, 0).parent("Inner"), Some("Outer"));
        }
    });
}

#[test]
fn paths_may_have_spaces_and_accents_in_any_locale() {
    on_each_backend(HELLO, |program| {
        let folder = tempfile::Builder::new().prefix("déjà vu").tempdir().unwrap();
        let out = folder.path().join("été 1.json");
        for locale in ["C", "C.UTF-8"] {
            let mut command = clinit_record(program.folder);
            command.env("TMPDIR", folder.path()).env("LC_ALL", locale);
            command.args(["--backend", program.backend, "-o"]).arg(&out).arg(program.java()).arg("Main");
            assert_eq!(expect(&mut command, 0, "été 1.json"), "hello\n");
            assert_eq!(names_in(folder.path()), ["été 1.json"]);
            assert_eq!(Scenario::load(&out).unwrap().info().name.as_deref(), Some("Main"));
        }
    });
}

#[test]
fn a_proof_takes_such_paths_in_the_c_locale() {
    let Some(jdk) = jdks().into_iter().next() else { return };
    let (classes, folder) =
        (jdk.compile(CYCLE), tempfile::Builder::new().prefix("déjà vu").tempdir().unwrap());
    fs::rename(classes.path(), folder.path().join("clé")).unwrap();
    symlink(&jdk.home, folder.path().join("jdk é")).unwrap();
    let mut command = clinit(folder.path(), "check");
    command.args(["clé", "--prove", "--jdk", "jdk é"]).env("TMPDIR", folder.path()).env("LC_ALL", "C");
    expect(&mut command, 1, "clinit: proved: cycle:");
    assert_eq!(names_in(folder.path()), ["clé", "jdk é"]);
}

#[test]
fn another_agent_may_rewrite_the_same_classes() {
    on_each_backend(HELLO, |program| {
        let manifest = "Premain-Class: Main\nCan-Retransform-Classes: true\n";
        fs::write(program.folder.join("manifest"), manifest).unwrap();
        if !program.folder.join("agent.jar").exists() {
            let words = ["cfm", "agent.jar", "manifest"];
            stdout_of(Command::new(program.jdk.tool("jar")).args(words).current_dir(program.folder));
        }
        let replay =
            program.replay(&program.command().args(["-javaagent:agent.jar", "Main"]).output().unwrap(), 0);
        assert_eq!((&*replay.stdout, replay.parent("Inner")), ("howdy\n", Some("Outer")));
    });
}

#[test]
fn a_debugger_and_the_flight_recorder_may_run_too() {
    on_each_backend(HELLO, |program| {
        if program.jdk.version < 17 {
            return;
        }
        let debugger = "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,quiet=y,address=127.0.0.1:0";
        let mut command = program.command();
        command.args([debugger, "-XX:StartFlightRecording:settings=none,filename=out.jfr", "Main"]);
        let replay = Replay::of(program.folder, &command.output().unwrap(), 0);
        assert!(replay.stdout.ends_with("hello\n"), "{}", replay.stdout);
        assert_eq!(
            (replay.parent("Inner"), replay.class("Outer").ending),
            (Some("Outer"), Ending::Completed)
        );
        fs::remove_file(program.folder.join("out.jfr")).unwrap();
    });
}

#[test]
fn a_recorder_inside_another_takes_its_jvms() {
    on_each_backend(HELLO, |program| {
        let inner = program.command();
        let mut outer = clinit_record(program.folder);
        outer.args(["--backend", program.backend, "-o", "outer.json", "--", CLINIT]).args(inner.get_args());
        let replay = program.replay(&outer.arg("Main").output().unwrap(), 125);
        assert_eq!((&*replay.stdout, replay.parent("Inner")), ("hello\n", Some("Outer")));
        assert!(replay.stderr.contains("started no JVM"), "{}", replay.stderr);
    });
}

#[test]
fn waiting_for_a_core_is_not_sleep() {
    let Some(taskset) = clinit_testkit::program("taskset") else { return };
    if !Path::new("/proc/thread-self/schedstat").exists() {
        return clinit_testkit::skip("a kernel that counts the waits for a core");
    }
    let source = r#"public class Main extends Thread {
            public void run() { while (true) {} }
            static void spin(long ms) { for (long end = System.nanoTime() + ms * 1_000_000; System.nanoTime() < end; ) {} }
            static void nap() { try { Thread.sleep(20); } catch (InterruptedException e) {} }
            public static void main(String[] args) {
                spin(1); nap();
                for (int i = 0; i < 3; i++) { Thread rival = new Main(); rival.setDaemon(true); rival.start(); }
                new Crowded();
            }
        }
        class Crowded { static { Main.nap(); Main.spin(400); } }"#;
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let cores = status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:")).unwrap();
    let core = cores.trim().split([',', '-']).next().unwrap();
    on_each_jdk(source, |program| {
        let mut command = clinit_record(program.folder);
        command.args(["--keep-events", "-o", "out.json"]).arg(&taskset).args(["-c", core]);
        let replay = program.replay(&command.arg(program.java()).arg("Main").output().unwrap(), 0);
        let sleeps = replay.steps("Crowded").iter().filter(|step| step.is_sleep());
        let slept_ns: u64 = sleeps.map(|step| step.time_ns()).sum();
        let began_ns = replay.class("Crowded").timing.start_ns();
        let waits = &replay.scenario.info().recording.as_ref().unwrap().core_waits["main"];
        let waited_ns: u64 =
            waits.iter().filter(|[start_ns, _]| *start_ns >= began_ns).map(|[_, ns]| ns).sum();
        // Three rivals take 300 of its 400 ms, and any other load only adds to that.
        assert!(
            slept_ns >= 15 * MS && waited_ns >= 200 * MS,
            "slept for {slept_ns} ns, waited for {waited_ns}"
        );
    });
}

#[test]
fn a_busy_machine_is_named() {
    let Some(jdk) = jdks().pop() else { return };
    let source = "// Main.java
        class Main { public static void main(String[] args) {
            for (long end = System.nanoTime() + 500_000_000; System.nanoTime() < end; ) {}
        } }";
    let (folder, is_done) = (jdk.compile(source), AtomicBool::new(false));
    let output = thread::scope(|scope| {
        for _ in 0..2 * thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                while !is_done.load(Relaxed) {
                    std::hint::spin_loop()
                }
            });
        }
        let output = clinit_record(folder.path()).arg(jdk.tool("java")).arg("Main").output();
        is_done.store(true, Relaxed);
        output
    });
    let stderr = text(&output.unwrap().stderr);
    assert!(stderr.contains("the machine was too busy to trust the times"), "{stderr}");
}

#[test]
fn a_program_may_start_more_threads_than_a_scenario_holds() {
    let Some(jdk) = jdks().pop() else { return };
    let source = r#"// Main.java
        class Main { public static void main(String[] args) throws Exception {
            Thread[] batch = new Thread[50];
            for (int started = 0; started <= 100_000; started += batch.length) {
                for (int i = 0; i < batch.length; i++) (batch[i] = new Thread()).start();
                for (Thread thread : batch) thread.join();
            }
            Thread last = new Thread("last") { public void run() { new Late(); } };
            last.start();
            last.join();
        } }
        class Late { static {} }"#;
    let folder = jdk.compile(source);
    let mut record = clinit_record(folder.path());
    expect(
        record.args(["-o", "out.json"]).arg(jdk.tool("java")).arg("Main"),
        0,
        "threads that used no class",
    );
    let why = expect(clinit(folder.path(), "why").args(["Late", "out.json", "--format=json"]), 0, "");
    let why: serde_json::Value = serde_json::from_str(&why).unwrap();
    assert_eq!([&why["thread"], &why["started_by"][0]], ["last", "main"]);
}
