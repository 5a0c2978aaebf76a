//! Code that the JDK calls back: collectors, parallel pipelines, and the methods of what it hashes, sorts and prints.

use clinit_analysis::hazards::Reach;
use clinit_testkit::jdks;

use crate::{assert_proved_in, hazards};

/// A package whose `A` runs this code, and whose `B` needs `A`. `Key`'s methods all need `B`.
fn package(name: &str, code: &str) -> String {
    let imports = "import java.util.*; import java.util.stream.*; import java.util.concurrent.*;";
    format!(
        "// {name}/A.java
        package {name}; {imports}
        public class A {{ public static int x; static {{ {code} }} }}
        class Key implements Comparable<Key> {{
            public int hashCode() {{ return B.x; }}
            public int compareTo(Key other) {{ return B.x; }}
            public String toString() {{ return \"\" + B.x; }}
        }}
        // {name}/B.java
        package {name};
        public class B {{ public static int x = A.x; }}\n"
    )
}

#[test]
fn what_the_jdk_calls_back_closes_a_cycle_or_waits_for_the_class() {
    let cases = [
        ("cycle", "collected", "Stream.of(1).collect(Collectors.toMap(n -> n, n -> B.x));"),
        (
            "cycle",
            "nested",
            "Stream.of(1).collect(Collectors.groupingBy(n -> n, Collectors.summingInt(n -> B.x)));",
        ),
        ("cycle", "hashed", "new HashMap<Key, String>().put(new Key(), \"\");"),
        ("cycle", "sorted", "Collections.sort(Arrays.asList(new Key(), new Key()));"),
        ("cycle", "compared", "new TreeSet<String>((one, other) -> B.x).add(\"\");"),
        ("cycle", "formatted", "String.format(\"%s\", new Key());"),
        ("task", "late", "IntStream.range(0, 100_000).filter(n -> n > 0).parallel().sum();"),
        ("task", "mapped", "LongStream.range(0, 100_000).parallel().mapToInt(n -> 1).sum();"),
    ];
    let Some(jdk) = jdks().pop() else { return };
    let classes = jdk.compile(&cases.map(|(_, name, code)| package(name, code)).concat());
    let ids = cases.map(|(kind, name, _)| format!("{kind}:{name}.A"));
    assert_proved_in(&jdk, &[classes.path().into()], &ids.each_ref().map(|id| (&**id, "")));
}

#[test]
fn the_standard_streams_and_a_singleton_that_is_made_late_are_locks() {
    let sources = "
        // out/Log.java
        package out;
        public class Log { public static void write() { synchronized (System.out) { Banner.x++; } } }
        // out/Banner.java
        package out;
        public class Banner { public static int x; static { System.out.print(\"\"); } }
        // late/Registry.java
        package late;
        public class Registry {
            private static Registry instance;
            static synchronized Registry get() { if (instance == null) instance = new Registry(); return instance; }
            synchronized void add() { }
            synchronized void start() { Plugin.x++; }
            public static void boot() { get().start(); }
        }
        // late/Plugin.java
        package late;
        public class Plugin { public static int x; static { Registry.get().add(); } }";
    let Some(jdk) = jdks().pop() else { return };
    assert_proved_in(
        &jdk,
        &[jdk.compile(sources).path().into()],
        &[("monitor:out.Banner", ""), ("monitor:late.Plugin", "")],
    );
}

#[test]
fn look_alikes_that_cannot_hang_in_a_usual_run_are_no_findings() {
    let behind_a_lock = |name: &str, more: &str| {
        format!(
            "// {name}/Door.java
            package {name};
            public class Door {{
                public static synchronized int one() {{ return A.x; }}
                public static synchronized int other() {{ return B.x; }}
                {more}
            }}
            class A {{ static int x = B.x + 1; }}
            class B {{ static int x; static {{ new A(); }} }}\n"
        )
    };
    let sources = [
        package(
            "sequential",
            "Arrays.asList(1, 2).parallelStream().filter(n -> n > 0).sequential().count();",
        ),
        package("direct", "CompletableFuture.supplyAsync(() -> 1, Runnable::run).join();"),
        package("identity", "new IdentityHashMap<Key, String>().put(new Key(), \"\");"),
        package("constant", "if (Boolean.FALSE) x = B.x;"),
        package("level", "if (Integer.getInteger(\"level\", 0) > 2) x = B.x;"),
        behind_a_lock("locked", ""),
        behind_a_lock("ajar", "public static int unlocked() { return B.x; }"),
    ];
    let Some(jdk) = jdks().pop() else { return };
    let found = hazards(&jdk, &[jdk.compile(&sources.concat()).path().into()], Reach::Public);
    let cycles = |all: &[clinit_analysis::hazards::Finding]| {
        Vec::from_iter(
            all.iter().map(|finding| finding.id.clone()).filter(|id| !id.starts_with("early-read")),
        )
    };
    assert_eq!([cycles(&found.findings), cycles(&found.possible)], [["cycle:ajar.A"], ["cycle:level.A"]]);
}
