//! `clinit explain` on dumps that each JDK takes of a program that hangs.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, Command, Stdio},
};

use clinit_testkit::{Jdk, jdks_from, stdout_of};
use serde_json::{Value, json};

/// Each argument starts one hang. Threads meet by spinning, so one that is not runnable has come to its last wait.
const SOURCE: &str = r#"// Main.java
    import java.util.concurrent.*;
    import java.util.concurrent.locks.*;
    public class Main {
        static final java.util.Set<String> REACHED = ConcurrentHashMap.newKeySet();
        static void reach(String point) { REACHED.add(point); }
        static void after(String point) { while (!REACHED.contains(point)) Thread.yield(); }
        static void meet(String own, String other) { reach(own); after(other); }
        static void go(String name, Runnable body) { new Thread(body, "t-" + name).start(); }
        public static void main(String[] args) throws Exception {
            for (String hang : args) switch (hang) {
                case "subclass":
                    go("base", () -> Base.use());
                    after("base");
                    go("sub", () -> new Sub());
                    break;
                case "monitor":
                    go("prices", () -> new Prices());
                    go("store", () -> Store.load());
                    break;
                case "lock":
                    go("gauge", () -> new Gauge());
                    go("reader", () -> Panel.read());
                    break;
                case "reflection":
                    go("left", () -> new Left());
                    go("right", () -> new Right());
                    break;
                case "future":
                    go("eager", () -> new Eager());
                    after("eager");
                    break;
                case "slow":
                    go("slow", () -> new Slow());
                    after("slow");
                    go("patient", () -> new Slow());
            }
            System.out.println("started");
            System.in.read();
            Runtime.getRuntime().halt(0);
        }
    }
    class Base {
        static {
            Main.reach("base");
            // Until the other thread has claimed Sub, which is when it stands still.
            Idle.await("t-sub");
            new Sub();
        }
        static void use() {}
    }
    class Idle {
        static void await(String name) {
            try {
                javax.management.ObjectName commands = new javax.management.ObjectName("com.sun.management:type=DiagnosticCommand");
                Object[] arguments = { new String[0] };
                String[] types = { String[].class.getName() };
                String waits = "(?s).*\"" + name + "\"[^\n]*(in Object.wait|\n[^\n]*\n[^\n]*\n[^\n]*Class initialization).*";
                while (!java.lang.management.ManagementFactory.getPlatformMBeanServer()
                    .invoke(commands, "threadPrint", arguments, types).toString().matches(waits)) Thread.yield();
            } catch (Exception e) { throw new Error(e); }
        }
    }
    class Middle extends Base {}
    class Sub extends Middle {}
    class Prices {
        static { Main.meet("prices", "store"); Store.add(); }
    }
    class Store {
        static void add() {
            synchronized (Store.class) {
                Main.reach("never");
            }
        }
        static synchronized void load() {
            Main.meet("store", "prices");
            new Prices();
        }
    }
    class Gauge {
        static int value;
        static { Main.meet("gauge", "reader"); Panel.add(); }
    }
    class Dial extends Gauge {}
    class Panel {
        static final ReentrantReadWriteLock LOCK = new ReentrantReadWriteLock();
        static void add() { LOCK.writeLock().lock(); }
        static int read() {
            LOCK.readLock().lock();
            try {
                Main.meet("reader", "gauge");
                return Dial.value;
            } finally { LOCK.readLock().unlock(); }
        }
    }
    class Left {
        static {
            Main.meet("left", "right");
            try { Class.forName("Right"); } catch (Exception e) {}
        }
    }
    class Right {
        static {
            Main.meet("right", "left");
            new Left();
        }
    }
    class Eager {
        static {
            FutureTask<Integer> task = new FutureTask<>(new Job());
            Main.go("job", task);
            Main.reach("eager");
            try { task.get(); } catch (Exception e) {}
        }
    }
    class Job implements Callable<Integer> {
        public Integer call() { return new Eager().hashCode(); }
    }
    class Slow {
        static { Main.reach("slow"); while (Main.REACHED != null) LockSupport.parkNanos(Long.MAX_VALUE); }
    }"#;

/// A JVM that hangs. It ends with its standard input.
struct Hung<'a> {
    jdk: &'a Jdk,
    classes: &'a Path,
    child: Child,
}

impl<'a> Hung<'a> {
    fn start(jdk: &'a Jdk, classes: &'a Path, hangs: &[&str]) -> Self {
        let mut java = Command::new(jdk.tool("java"));
        java.arg("Main").args(hangs).current_dir(classes).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut hung = Self { jdk, classes, child: java.spawn().unwrap() };
        BufReader::new(hung.child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        let mut before = None;
        loop {
            let stacks = stacks_at_rest(&hung.jcmd(&["Thread.print"]));
            if stacks.is_some() && stacks == before {
                return hung;
            }
            before = stacks;
        }
    }

    fn jcmd(&self, words: &[&str]) -> String {
        stdout_of(Command::new(self.jdk.tool("jcmd")).arg(self.child.id().to_string()).args(words))
    }

    /// A dump in each format that its JDK has, as far as they show locks.
    fn dumps(&self) -> Vec<String> {
        let mut dumps = vec![self.jcmd(&["Thread.print"]), self.jcmd(&["Thread.print", "-l"])];
        let file = self.classes.join("threads");
        for format in ["-format=plain", "-format=json"].into_iter().filter(|_| self.jdk.version >= 25) {
            self.jcmd(&["Thread.dump_to_file", "-overwrite", format, file.to_str().unwrap()]);
            dumps.push(fs::read_to_string(&file).unwrap());
        }
        dumps
    }

    fn explain(&self, dump: &str, flags: &[&str]) -> (i32, Value) {
        fs::write(self.classes.join("dump"), dump).unwrap();
        let mut clinit = Command::new(env!("CARGO_BIN_EXE_clinit"));
        let output = clinit
            .args(["explain", "dump", "--format=json"])
            .args(flags)
            .current_dir(self.classes)
            .output()
            .unwrap();
        (output.status.code().unwrap(), serde_json::from_slice(&output.stdout).unwrap())
    }
}

impl Drop for Hung<'_> {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        _ = self.child.wait();
    }
}

/// The stacks of the program's threads, unless one of them is on its way.
fn stacks_at_rest(dump: &str) -> Option<Vec<String>> {
    let threads = dump
        .split("\n\n")
        .filter(|thread| thread.starts_with("\"t-"))
        .filter_map(|thread| thread.split_once('\n'));
    let is_moving = |heading: &str, stack: &str| {
        heading.contains("runnable") || stack.contains("Idle.await") || stack.contains("Main.after")
    };
    threads.map(|(heading, stack)| (!is_moving(heading, stack)).then(|| stack.into())).collect()
}

fn waits(report: &Value) -> Vec<String> {
    let text = |wait: &Value| {
        ["thread", "kind", "waits_for", "held_by"].map(|key| wait[key].as_str().unwrap_or("?")).join(" ")
    };
    report["deadlock"].as_array().unwrap().iter().map(text).collect()
}

/// Runs a test on each JDK, with the program compiled by the oldest.
fn on_each_jdk(hangs: &[&str], test: impl Fn(&Hung<'_>, &str)) {
    let jdks = jdks_from(8);
    let Some(classes) = jdks.first().map(|oldest| oldest.compile(SOURCE)) else { return };
    for jdk in &jdks {
        let hung = Hung::start(jdk, classes.path(), hangs);
        hung.dumps().iter().for_each(|dump| test(&hung, dump));
    }
}

#[test]
fn with_the_class_path_every_format_gives_every_cycle() {
    let expected = [
        "t-base class Sub t-sub",
        "t-sub class Base t-base",
        "t-eager event java.util.concurrent.FutureTask t-job",
        "t-job class Eager t-eager",
        "t-gauge lock java.util.concurrent.locks.ReentrantReadWriteLock t-reader",
        "t-reader class Gauge t-gauge",
        "t-left class Right t-right",
        "t-right class Left t-left",
        "t-prices lock Store.class t-store",
        "t-store class Prices t-prices",
    ];
    on_each_jdk(&["subclass", "monitor", "lock", "reflection", "future", "slow"], |hung, dump| {
        let (status, report) = hung.explain(dump, &["--classpath", "."]);
        assert_eq!((status, waits(&report)), (1, expected.map(String::from).into()), "{dump}");
        assert_eq!(
            (&report["possible"], &report["deadlock"][4]["inferred"]),
            (&json!([]), &json!("lock-in-bytecode"))
        );
    });
}

#[test]
fn a_slow_initializer_is_no_deadlock() {
    on_each_jdk(&["slow"], |hung, dump| {
        assert_eq!(hung.explain(dump, &[]).0, 0, "{dump}");
        let (status, report) = hung.explain(dump, &["--classpath", "."]);
        let open = &report["initializers"][0];
        assert_eq!(
            json!([
                status,
                report["deadlock"],
                open["class"],
                open["thread"],
                open["waiters"],
                open["activity"]
            ]),
            json!([0, [], "Slow", "t-slow", ["t-patient"], "timed-wait"]),
            "{dump}"
        );
    });
}
