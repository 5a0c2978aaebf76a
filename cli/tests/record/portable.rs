//! What only the portable back end has to work out.

use clinit_runtime::{Ending, Step};

use crate::support::{MS, clinit_record, expect, on_each_portable};

#[test]
fn supers_go_under_their_subclass() {
    let source = r#"public class Main {
        public static void main(String[] args) throws Exception {
            new Leaf();
            Class.forName("Reflected");
            new Early();
            new Late();
        } }
        interface Plain { Object O = new Object(); void m(); }
        interface OfMiddle extends Plain { Object P = new Object(); default void m() {} }
        interface OfLeaf { Object Q = new Object(); default void n() {} }
        class Base { static { Leaf.poke(); } }
        class Middle extends Base implements OfMiddle {}
        class Leaf extends Middle implements OfLeaf { static void poke() {}
            static { new Helper(); } }
        class Helper { static {} }
        class Reflected { static {} }
        class Early { static {} }
        class Late extends Early { static {} }"#;
    on_each_portable(source, |program| {
        let replay = program.record();
        let expected = [
            ("Leaf", None),
            ("Middle", Some("Leaf")),
            ("Base", Some("Middle")),
            ("OfMiddle", Some("Middle")),
            ("OfLeaf", Some("Leaf")),
            ("Helper", Some("Leaf")),
            ("Reflected", None),
            ("Early", None),
            ("Late", None),
        ];
        let ours =
            replay.names().filter(|&name| name == "Plain" || expected.iter().any(|pair| pair.0 == name));
        assert_eq!(ours.map(|name| (name, replay.parent(name))).collect::<Vec<_>>(), expected);
        assert_eq!(replay.site("Leaf"), Some("Main.main(Main.java:3)"));
        assert_eq!(replay.site("Reflected"), Some("Main.main(Main.java:4)"));
        assert_eq!(replay.site("Helper"), Some("Leaf.<clinit>(Main.java:14)"));

        let source = |name| replay.scenario.source(replay.class(name).class);
        assert_eq!(source("Leaf"), Some(&*format!("{}/", program.folder.file_name().unwrap().display())));
        assert_eq!(source("sun.launcher.LauncherHelper"), (program.jdk.version > 8).then_some("java.base"));
        let recording = replay.scenario.info().recording.as_ref().unwrap();
        assert_eq!(recording.backend.as_deref(), Some("portable"));
        assert!(recording.unseen.iter().any(|phrase| phrase.contains("without an initializer")));
    });
}

#[test]
fn a_failure_reaches_the_program_unchanged() {
    let source = r#"public class Main { public static void main(String[] args) {
            try { new Outer(); } catch (Error e) { System.out.println(e.getCause().getStackTrace()[0]); }
            new Catcher();
        } }
        class Thrower { static { if (true) throw new IllegalStateException(); } }
        class Outer { static { new Thrower(); } }
        class Catcher { static { try { new Thrower(); } catch (NoClassDefFoundError e) {} } }"#;
    on_each_portable(source, |program| {
        let replay = program.record();
        assert_eq!(replay.stdout, "Thrower.<clinit>(Main.java:5)\n");
        let endings = ["Thrower", "Outer", "Catcher"].map(|name| replay.class(name).ending);
        assert_eq!(endings, [Ending::Failed, Ending::Failed, Ending::Completed]);
    });
}

#[test]
fn threads_are_started_and_joined() {
    let source = r#"public class Main { public static void main(String[] args) throws Exception {
            try { new Thread().wait(); } catch (IllegalMonitorStateException e) {}
            new Joins();
        } }
        class Slow { static { try { Thread.sleep(300); } catch (InterruptedException e) {} } }
        class Worker extends Thread { Worker() { super("worker"); } public void run() { new Slow(); } }
        class Joins { static {
            Thread worker = new Worker();
            worker.start();
            try { worker.join(20); worker.join(); } catch (InterruptedException e) {}
        } }"#;
    on_each_portable(source, |program| {
        let replay = program.record();
        assert_eq!(["Joins", "Slow"].map(|name| replay.thread(name)), ["main", "worker"]);
        assert!(replay.class("Joins").timing.blocked_ns() > 100 * MS);
        let count = |is_it: fn(&&Step) -> bool| replay.steps("Joins").iter().filter(is_it).count();
        assert_eq!(count(|step| matches!(step, Step::Start(_))), 1);
        assert_eq!(count(|step| matches!(step, Step::Join(_))), 1);
    });
}

#[test]
fn a_name_in_two_loaders_is_two_classes() {
    let source = r#"import java.net.*;
        public class Main { public static void main(String[] args) throws Exception {
            for (int i = 0; i < 2; i++) {
                Class.forName("Twin", true, new URLClassLoader(new URL[] { new java.io.File(".").toURI().toURL() }, null));
                System.gc();
            }
        } }
        class Twin { static {} }"#;
    on_each_portable(source, |program| {
        let replay = program.record();
        assert_eq!(["Twin", "Twin@2"].map(|name| replay.thread(name)), ["main"; 2]);
    });
}

#[test]
fn auto_picks_it_for_an_older_jdk() {
    on_each_portable("public class Main { public static void main(String[] args) {} }", |program| {
        let record = |backend, status, message| {
            let mut command = clinit_record(program.folder);
            expect(command.args(["--backend", backend]).arg(program.java()).arg("Main"), status, message);
        };
        if program.jdk.version < 17 {
            record("auto", 0, "(portable back end)");
            record("native", 125, "the native back end knows JDK 17 to 25");
        } else {
            record("auto", 0, "(native back end)");
        }
    });
}

#[test]
fn a_loader_that_hides_the_hook_is_left_alone_and_a_super_used_by_itself_stays_apart() {
    let source = r#"public class Main { public static void main(String[] args) throws Exception {
            final byte[] boxed = java.nio.file.Files.readAllBytes(java.nio.file.Paths.get(Main.class.getResource("Boxed.class").toURI()));
            Class.forName("Boxed", true, new ClassLoader(null) {
                protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                    if (name.equals("Boxed")) return defineClass(name, boxed, 0, boxed.length);
                    if (name.equals("java.lang.Object")) return Object.class;
                    throw new ClassNotFoundException(name);
                } });
            for (String name : new String[] {"Early", "Late"}) { Class.forName(name); Thread.sleep(8); }
        } }
        class Boxed { static Object it = new Object(); }
        class Early { static {} }
        class Late extends Early { static {} }"#;
    on_each_portable(source, |program| {
        let replay = program.record();
        assert!(replay.names().all(|name| name != "Boxed"));
        assert_eq!((replay.parent("Early"), replay.parent("Late")), (None, None));
    });
}
