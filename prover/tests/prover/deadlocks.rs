use std::{fs, process::Command};

use clinit_analysis::hazards::Proof;
use clinit_testkit::{jdks, jdks_from, stdout_of};

use crate::{assert_proved, assert_proved_in, finding, prover};

pub const PARENT_AND_CHILD: &str = "
    // a/Parent.java
    package a;
    public class Parent { public static final Parent DEFAULT = new Child(); }
    // a/Child.java
    package a;
    public class Child extends Parent { }";

#[test]
fn each_kind_of_member_enters_a_cycle() {
    let sources = "
        // method/A.java
        package method;
        public class A { static Object a = B.b; public interface In {} static class Hidden {}
            public static void of(In in, Hidden hidden, long n, char c, int[][] rows, String s, java.util.List<In> all) {}
            public static void of(Thread in, Hidden hidden, long n, char c, int[][] rows, String s, java.util.List<In> all) {} }
        // method/B.java
        package method;
        public class B { static Object b = A.a; public B(boolean flag) throws Exception {} }
        // sub/A.java
        package sub;
        public abstract class A { static Object a = B.make(); protected A(short n) {} public abstract void run(); }
        // sub/B.java
        package sub;
        public class B { static Object b = A.a; static Object make() { return b; } }
        // face/Shape.java
        package face;
        public interface Shape { Object NONE = Size.none; default void draw() {} }
        // face/Size.java
        package face;
        public class Size { static Object none = new Shape() {}; }
        // object/Door.java
        package object;
        public class Door { public Object left() { return Left.left; } public Object right() { return Right.right; } }
        class Left { static Object left = Right.right; }
        class Right { static Object right = Left.left; }
        // given/Doors.java
        package given;
        public class Doors {
            protected static Object left() { return Left.left; }
            public static class Only { public static final Only IT = new Only(); private Only() {} public Object right() { return Right.right; } }
        }
        class Left { static Object left = Right.right; }
        class Right { static Object right = Left.left; }
        // closed/A.java
        package closed;
        class A { static Object a = B.b; }
        class B { static Object b = A.a; }";
    assert_proved(
        sources,
        &[
            (
                "cycle:method.A",
                r#"method.A.of((method.A.In) Arguments.doingNothing(method.A.In.class), null, (long) 0, (char) 0, new int[0][], "", (java.util.List) new ArrayList<>());"#,
            ),
            ("cycle:sub.A", "throws Throwable { super((short) 0); }"),
            ("cycle:face.Shape", "return face.Shape.NONE;"),
            ("cycle:object.Left", "new object.Door().right();"),
            ("cycle:given.Left", "given.Doors.Only.IT.right();"),
            ("cycle:closed.A", r#"Class.forName("closed.B");"#),
        ],
    );
}

#[test]
fn a_task_and_a_monitor_are_proved() {
    let sources = "
        // a/Joins.java
        package a;
        public class Joins {
            public static int count;
            static {
                Thread worker = new Thread(new Runnable() { public void run() { count++; } });
                worker.start();
                try { worker.join(); } catch (InterruptedException e) { }
            }
        }
        // a/Supplies.java
        package a;
        public class Supplies {
            public static final Object VALUE = java.util.concurrent.CompletableFuture.supplyAsync(() -> 1).join();
        }
        // a/Sums.java
        package a;
        public class Sums {
            public static final int SUM = java.util.stream.IntStream.range(0, 100_000).parallel().map(n -> n).sum();
        }
        // a/Registry.java
        package a;
        public class Registry {
            public static synchronized Object lookUp() { return Plugin.ONE; }
            static synchronized void add(Object plugin) { }
        }
        // a/Plugin.java
        package a;
        public class Plugin { public static final Object ONE = new Object(); static { Registry.add(ONE); } }
        // a/Table.java
        package a;
        public class Table {
            static final Object LOCK = new Object();
            public static Object get() { synchronized (LOCK) { return Row.ONE; } }
        }
        // a/Row.java
        package a;
        public class Row {
            public static Object ONE;
            static {
                synchronized (Table.LOCK) {
                    ONE = new Object();
                }
            }
        }";
    assert_proved(
        sources,
        &[
            ("task:a.Joins", "It waits for its task"),
            ("task:a.Supplies", "It waits for its task"),
            ("task:a.Sums", "It waits for its task"),
            ("monitor:a.Plugin", "It waits for the monitor"),
            ("monitor:a.Row", "It waits for the monitor"),
        ],
    );
}

#[test]
fn a_hang_a_line_away_from_the_prediction_is_a_proof() {
    let Some(jdk) = jdks().pop() else { return };
    let finding = finding(&jdk, &[jdk.compile(PARENT_AND_CHILD).path().into()], "cycle:a.Parent");
    let moved = jdk.compile(&PARENT_AND_CHILD.replace("public static", "\npublic static"));
    assert_eq!(prover(&jdk, moved.path()).prove(&finding), Proof::Proved);
}

#[test]
fn the_hook_keeps_branches_handlers_and_lines_in_a_signed_and_sealed_jar() {
    // The first frame lies 62 bytes in, and one has an object under construction.
    let initializer = |other: &str| {
        format!(
            "public static Object value; static int n;
             static {{
                 n++; n++; n++; n++; n++; n = n + 1000; n = 100;
                 if (n < 0) n = 0;
                 switch (n) {{ case 1: n = 5; break; case 2: n = 7; break; case 3: n = 9; }}
                 try {{ new StringBuilder(n > 0 ? \"a\" : \"b\").charAt(9); }} catch (RuntimeException e) {{ n++; }}
                 for (long i = 0; i < 2; i++) n++;
                 value = {other}.value;
             }}"
        )
    };
    let sources = format!(
        "// a/A.java\npackage a; public class A {{ {} }}\n// a/B.java\npackage a; public class B {{ {} }}\n\
         // manifest.txt\nSealed: true\nCreated-By: test",
        initializer("B"),
        initializer("A")
    );
    for jdk in jdks() {
        let folder = jdk.compile(&sources);
        let run = |tool, arguments: &str| {
            stdout_of(Command::new(jdk.tool(tool)).args(arguments.split(' ')).current_dir(&folder))
        };
        run("jar", "cfm a.jar manifest.txt a");
        run("keytool", "-genkeypair -keystore keys -storepass testing -alias test -keyalg EC -dname CN=test");
        run("jarsigner", "-keystore keys -storepass testing a.jar test");
        assert_proved_in(&jdk, &[folder.path().join("a.jar")], &[("cycle:a.A", "to be initialized")]);
    }
}

#[test]
fn a_saved_test_is_java_8_and_runs_as_its_head_says() {
    for jdk in jdks_from(8) {
        let library = jdk.compile(PARENT_AND_CHILD);
        let test = prover(&jdk, library.path())
            .test(&finding(&jdk, &[library.path().into()], "cycle:a.Parent"))
            .unwrap();
        assert_eq!(test.file_name, "Cycle_a_Parent.java");
        fs::write(library.path().join(&test.file_name), &test.source).unwrap();
        let release = if jdk.version > 8 { "--release" } else { "-source" };
        stdout_of(
            Command::new(jdk.tool("javac")).args([release, "8", &test.file_name]).current_dir(&library),
        );
        let run = Command::new(jdk.tool("java"))
            .args(["-cp", ".", "Cycle_a_Parent"])
            .current_dir(&library)
            .output()
            .unwrap();
        let printed = String::from_utf8_lossy(&run.stdout);
        assert!(
            printed.contains("a.Parent.<clinit>(Parent.java:2)") && printed.contains("\nPROVED: "),
            "{printed}"
        );
        assert_eq!(run.status.code(), Some(1));
    }
}
