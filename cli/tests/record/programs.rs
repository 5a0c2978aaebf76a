//! What a recording holds, on programs whose behaviour is known.

use std::fs;

use clinit_runtime::{Ending, Step};

use crate::support::{MS, on_each_backend, on_each_jdk};

#[test]
fn hierarchy_triggers_and_call_sites() {
    let source = r#"public class Main {
        public static void main(String[] args) throws Exception {
            new Leaf();
            Class.forName("Reflected");
        } }
        interface Plain { Object O = new Object(); void m(); }
        interface Defaulted extends Plain { default void m() {} }
        class Base { static { Leaf.poke(); for (int i = 0; i < 1000; i++) Leaf.poke(); } }
        class Leaf extends Base implements Defaulted { static void poke() {}
            static { new Helper(); } }
        class Helper {}
        class Reflected {}"#;
    on_each_jdk(source, |program| {
        let replay = program.record();
        let ours = ["Leaf", "Base", "Plain", "Defaulted", "Helper", "Reflected"];
        let order: Vec<_> = replay.names().filter(|name| ours.contains(name)).collect();
        assert_eq!(order, ["Leaf", "Base", "Defaulted", "Helper", "Reflected"]);
        assert_eq!(["Base", "Defaulted", "Helper"].map(|name| replay.parent(name)), [Some("Leaf"); 3]);
        assert_eq!(replay.site("Leaf"), Some("Main.main(Main.java:3)"));
        assert_eq!(replay.site("Reflected"), Some("Main.main(Main.java:4)"));
        assert_eq!(replay.site("Helper"), Some("Leaf.<clinit>(Main.java:10)"));

        let (leaf, scenario) = (replay.class("Leaf").class, &replay.scenario);
        let back_edges =
            replay.steps("Base").iter().filter(|step| matches!(step, Step::Use(to, _) if *to == leaf));
        assert_eq!(back_edges.count(), 1);
        assert!(replay.run.load_cost_ns(leaf) > 0);
        assert!(replay.class("Leaf").timing.loading_ns() > 0);
        assert_eq!(scenario.source(replay.class("java.lang.String").class), Some("java.base"));
        let folder = format!("{}/", program.folder.file_name().unwrap().display());
        assert_eq!(scenario.source(leaf), Some(&*folder));
        let recording = scenario.info().recording.as_ref().unwrap();
        assert!(recording.jvm.as_ref().unwrap().contains(&format!(" {}", program.jdk.version)));
        assert!(recording.launch_ns.is_some_and(|ns| ns > 0));
    });
}

#[test]
fn spinning_is_work_and_sleeping_is_sleep() {
    let source = r#"public class Main {
        static final java.lang.management.ThreadMXBean CLOCK = java.lang.management.ManagementFactory.getThreadMXBean();
        static long spun, slept;
        public static void main(String[] args) throws Exception {
            Thread.sleep(1); CLOCK.getCurrentThreadCpuTime();
            long start = System.nanoTime(); new Spins();
            long middle = System.nanoTime(); new Sleeps();
            long end = System.nanoTime();
            System.out.println(spun + " " + (middle - start) + " " + slept + " " + (end - middle));
        } }
        class Spins { static {
            long start = System.nanoTime(), end = Main.CLOCK.getCurrentThreadCpuTime() + 30_000_000;
            while (Main.CLOCK.getCurrentThreadCpuTime() < end) {}
            Main.spun = System.nanoTime() - start;
        } }
        class Sleeps { static {
            long start = System.nanoTime();
            try { Thread.sleep(40); } catch (InterruptedException e) {}
            Main.slept = System.nanoTime() - start;
        } }"#;
    on_each_backend(source, |program| {
        let replay = program.record();
        // However busy the machine, an initializer lies between the program's own clocks inside it and around it.
        let clocks: Vec<u64> = replay.stdout.split_whitespace().map(|ns| ns.parse().unwrap()).collect();
        for (name, clocks) in ["Spins", "Sleeps"].into_iter().zip(clocks.chunks(2)) {
            let inclusive_ns = replay.class(name).timing.inclusive_ns();
            assert!(
                (clocks[0]..=clocks[1]).contains(&inclusive_ns),
                "{name}: {inclusive_ns} against {clocks:?}"
            );
        }
        let time = |name, is_sleep| -> u64 {
            let steps = replay.steps(name).iter().filter(|step| step.is_sleep() == is_sleep);
            steps.map(|step| step.time_ns()).sum()
        };
        assert!(time("Spins", false) >= 29 * MS && time("Sleeps", true) >= 30 * MS);
    });
}

#[test]
fn failures_of_initializers_supers_and_linking() {
    let source = r#"public class Main { public static void main(String[] args) {
            for (String name : "Outer Child Thrower Catcher Unlinkable Missing After".split(" "))
                try { Class.forName(name); } catch (Throwable e) { System.out.println(e.getClass().getSimpleName()); }
        } }
        class Thrower { static { if (true) throw new IllegalStateException(); } }
        class Outer { static { new Thrower(); } }
        class Child extends Thrower {}
        class Catcher { static { try { new Thrower(); } catch (NoClassDefFoundError e) {} } }
        class Gone extends Exception {}
        class Unlinkable { static void m() throws Exception { throw new Gone(); } }
        class After {}"#;
    on_each_jdk(source, |program| {
        _ = fs::remove_file(program.folder.join("Gone.class"));
        let replay = program.record();
        assert_eq!(replay.stdout.lines().count(), 5, "{}", replay.stdout);
        assert_eq!(["Thrower", "Outer", "Child"].map(|name| replay.class(name).ending), [Ending::Failed; 3]);
        assert_eq!(["Catcher", "After"].map(|name| replay.class(name).ending), [Ending::Completed; 2]);
        assert_eq!(replay.run.total.failed, 3);
        assert!(replay.names().all(|name| name != "Unlinkable"));
        assert_eq!(replay.run.threads[0].ending, Ending::Completed);
    });
}

#[test]
fn threads_wait_for_classes_and_for_each_other() {
    let source = r#"public class Main {
        static volatile boolean claimed, asking;
        static void nap(long ms) { try { Thread.sleep(ms); } catch (InterruptedException e) {} }
        public static void main(String[] args) throws Exception {
            Thread first = new Thread(() -> new Slow(), "worker");
            first.start();
            while (!claimed) nap(1);
            new Waits();
            new Joins();
        } }
        class Slow { static { Main.claimed = true; while (!Main.asking) Main.nap(1); Main.nap(300); } }
        class Waits { static { Main.asking = true; new Slow(); } }
        class Napper extends Thread { Napper() { super("worker"); } public void run() { Main.nap(300); new Late(); } }
        class Late {}
        class Joins { static {
            Thread second = new Napper();
            second.start();
            try { second.join(20); second.join(); } catch (InterruptedException e) {}
        } }"#;
    on_each_jdk(source, |program| {
        let replay = program.record();
        assert_eq!(["Slow", "Waits", "Late"].map(|name| replay.thread(name)), ["worker", "main", "worker#2"]);
        assert!(replay.class("Waits").timing.blocked_ns() > 100 * MS);
        assert!(replay.class("Joins").timing.blocked_ns() > 100 * MS);
        let joins = replay.steps("Joins").iter().filter(|step| matches!(step, Step::Join(_)));
        assert_eq!(joins.count(), 1, "the join that timed out is sleep");
        let late =
            replay.run.threads.iter().find(|thread| thread.thread == replay.class("Late").thread).unwrap();
        assert_eq!((late.started_by, late.ending), (Some(replay.class("Main").thread), Ending::Completed));
    });
}

#[test]
fn racing_threads_keep_their_winners() {
    let classes =
        (1..150).map(|n| format!("class C{n} extends C{} {{ static {{ Thread.yield(); }} }}", n / 2));
    let source = r#"public class Main { public static void main(String[] args) {
            java.util.concurrent.Phaser gate = new java.util.concurrent.Phaser(4);
            for (int t = 0; t < 4; t++) new Thread(() -> {
                gate.arriveAndAwaitAdvance();
                for (int n = 149; n > 0; n--) try { Class.forName("C" + n); } catch (Exception e) {}
            }).start();
        } }
        class C0 {}"#;
    on_each_backend(&classes.fold(source.to_owned(), |source, class| source + &class), |program| {
        let replay = program.record();
        assert_eq!(replay.names().filter(|name| name.starts_with('C')).count(), 150);
        assert_eq!((replay.run.total.unfinished, replay.run.deadlock.len()), (0, 0));
    });
}

#[test]
fn names_are_unique_and_stable() {
    let source = r#"import java.net.*;
        public class Main { public static void main(String[] args) throws Exception {
            Runnable one = () -> {}, two = () -> {};
            java.lang.reflect.Proxy.newProxyInstance(null, new Class<?>[] { Runnable.class }, (p, m, a) -> null);
            for (int i = 0; i < 3; i++) {
                URL[] here = { new java.io.File(".").toURI().toURL() };
                Class.forName("Twin", true, new URLClassLoader(here, null));
                System.gc(); // Unloads it, so that the next may get its address.
            }
            Thread odd = new Thread(() -> new Twin(), "a \"b\" at \u00e9\ud83d\ude00\n");
            odd.start();
        } }
        class Twin {}"#;
    on_each_jdk(source, |program| {
        let replay = program.record();
        assert_eq!(["Twin", "Twin@2", "Twin@3"].map(|name| replay.thread(name)), ["main"; 3]);
        assert_eq!(replay.thread("Twin@4"), "a \"b\" at é😀\n");
        let is_generated = |name| replay.scenario.is_generated(replay.class(name).class);
        assert_eq!(["Main", "Main$$Lambda$1", "Main$$Lambda$4"].map(is_generated), [false, true, true]);
        assert!(is_generated(replay.names().find(|name| name.contains(".$Proxy")).unwrap()));
        assert_eq!(replay.names().find(|name| name.contains("0x")), None);
    });
}

#[test]
fn a_virtual_thread_initializes_on_its_carrier() {
    let source = r#"public class Main { public static void main(String[] args) throws Exception {
            Runnable task = () -> { new First(); try { Thread.sleep(5); Thread.currentThread().join(5);
                synchronized (args) { args.wait(5); } } catch (InterruptedException e) {} new Second(); };
            ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task)).join();
        } }
        class First { static { try { Thread.sleep(20); } catch (InterruptedException e) {} } }
        class Second { static {} }"#;
    on_each_backend(source, |program| {
        if program.jdk.version >= 21 {
            let replay = program.record();
            assert!(["First", "Second"].iter().all(|name| replay.thread(name).starts_with("ForkJoinPool")));
            assert!(replay.class("First").timing.inclusive_ns() >= 20 * MS);
        }
    });
}

#[test]
fn class_data_sharing_may_be_on_off_or_an_aot_cache() {
    let source = r#"public class Main { public static void main(String[] args) {
            Runnable print = () -> System.out.println(args.length + " arguments"); print.run();
        } }"#;
    on_each_jdk(source, |program| {
        let tool = |name, args: &[&str]| {
            clinit_testkit::stdout_of(
                std::process::Command::new(program.jdk.tool(name)).args(args).current_dir(program.folder),
            )
        };
        tool("jar", &["cf", "my app.jar", "Main.class"]);
        let mut modes = vec![vec!["-Xshare:on"], vec!["-Xshare:off"]];
        if program.jdk.version >= 25 {
            tool("java", &["-XX:AOTCacheOutput=app.aot", "-cp", "my app.jar", "Main"]);
            modes.push(vec!["-XX:AOTMode=on", "-XX:AOTCache=app.aot"]);
        }
        for mode in modes {
            let output = program.command().args(&mode).args(["-cp", "my app.jar", "Main"]).output().unwrap();
            let replay = program.replay(&output, 0);
            assert_eq!(replay.stdout, "0 arguments\n");
            if let [_] = mode[..] {
                assert_eq!(replay.scenario.source(replay.class("Main").class), Some("my app.jar"));
            }
        }
    });
}
