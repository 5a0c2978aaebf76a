//! The calls that a rewritten initializer makes, and what stays as it was.

use std::{fs, path::Path, process::Command};

use clinit_testkit::{Jdk, jdks, stdout_of};

use crate::{assembled::*, instrument_folder};

/// Initializes the class of each `class:choice:failing hook` in a loader of its own.
const RUNNER: &str = r#"
// hook/Hook.java
package hook;
import java.net.*;
public class Hook {
    static String[] run;
    static Throwable failure;
    static void note(String call) {
        System.out.print(" " + call);
        if (run.length > 2 && run[2].equals(call)) throw new Error("from " + call);
    }
    public static void enter() { note("enter"); }
    public static void exit() { note("exit"); }
    public static Throwable thrown(Throwable exception) { note("thrown"); return exception; }
    public static int choice() { return Integer.parseInt(run[1]); }
    public static void fail() { if (failure != null) return; note("fail"); throw (Error) (failure = new Error()); }
    public static void main(String[] runs) throws Exception {
        URL[] folder = { new java.io.File("").getAbsoluteFile().toURI().toURL() };
        for (String each : runs) {
            run = each.split(":");
            failure = null;
            try {
                Class.forName(run[0], true, new URLClassLoader(folder));
            } catch (Throwable left) {
                System.out.print(left == failure ? " line " + left.getStackTrace()[1].getLineNumber() : " " + left);
            }
            System.out.println();
        }
    }
}"#;

const COMPILED: &str = r#"
// Plain.java
class Plain implements java.io.Serializable {
    static {
        if (hook.Hook.choice() == 1)
            hook.Hook.fail();
        try {
            if (hook.Hook.choice() == 2) hook.Hook.fail();
        } catch (Error caught) {
            System.out.print(" caught");
        }
        synchronized (Plain.class) {
            if (hook.Hook.choice() == 3) hook.Hook.fail();
        }
    }
}
// Face.java
interface Face { Object VALUE = new StringBuilder(hook.Hook.choice() == 0 ? "a" : "b"); }
// Outer.java
class Outer { static { new Plain(); } }
// Without.java
class Without { String name = "<clinit>"; }
// hook/Hook.java
package hook;
public class Hook {
    public static int choice() { return 0; }
    public static void fail() {}
    public static void enter() {}
    public static void exit() {}
}"#;

fn assert_runs(jdk: &Jdk, folder: &Path, expected: &[(impl AsRef<str>, &str)]) {
    let runner = jdk.compile(RUNNER);
    let mut java = Command::new(jdk.tool("java"));
    java.arg("-cp").arg(runner.path()).arg("hook.Hook").current_dir(folder);
    let output = stdout_of(java.args(expected.iter().map(|(run, _)| run.as_ref())));
    assert_eq!(output.lines().count(), expected.len(), "{output}");
    for (line, (run, calls)) in output.lines().zip(expected) {
        assert_eq!(line.trim(), *calls, "{} on JDK {}", run.as_ref(), jdk.version);
    }
}

#[test]
fn compiled_initializers_report_once_and_keep_their_lines_and_serial_version() {
    for jdk in jdks() {
        let classes = jdk.compile(COMPILED);
        let serial_version = || {
            stdout_of(
                Command::new(jdk.tool("serialver")).args(["-classpath", ".", "Plain"]).current_dir(&classes),
            )
        };
        let before = serial_version();
        assert_eq!(instrument_folder(classes.path()), ["Face", "Outer", "Plain"]);
        let expected = [
            ("Plain:0", "enter exit"),
            ("Plain:1", "enter fail thrown line 4"),
            ("Plain:2", "enter fail caught exit"),
            ("Plain:3", "enter fail thrown line 11"),
            ("Plain:0:enter", "enter java.lang.Error: from enter"),
            ("Plain:0:exit", "enter exit java.lang.Error: from exit"),
            ("Face:0", "enter exit"),
            ("Outer:0", "enter enter exit exit"),
            ("Outer:1", "enter enter fail thrown thrown line 4"),
            ("Without:0", ""),
        ];
        assert_runs(&jdk, classes.path(), &expected);
        assert_eq!(serial_version(), before);
    }
}

#[test]
fn assembled_initializers_report_once_in_every_version() {
    const RETURNS: &str = "enter exit";
    const THROWS: &str = "enter fail thrown line -1";
    for jdk in jdks() {
        let folder = tempfile::tempdir().unwrap();
        let mut expected = Vec::new();
        let mut add = |name: &str, class: Assembled, runs: &[(&str, &'static str)]| {
            let name = format!("{name}{}", class.version);
            fs::write(folder.path().join(format!("{name}.class")), class.bytes(&name)).unwrap();
            expected.extend(runs.iter().map(|(run, calls)| (format!("{name}:{run}"), *calls)));
        };
        for version in 45..=44 + jdk.version.min(25) as u16 {
            for nops in 0..4 {
                let runs = [("0", RETURNS), ("1", RETURNS), ("2", "enter fail thrown line 30")];
                add(&format!("Table{nops}_"), table_switch(version, nops), &runs);
            }
            add("Lookup", lookup_switch(version), &[("0", RETURNS), ("2", THROWS)]);
            add("Uninitialized", uninitialized(version), &[("0", RETURNS), ("1", RETURNS)]);
            let failing_exit = ("0:exit", "enter exit java.lang.Error: from exit");
            add("Catch", catch_all(version), &[("0", RETURNS), ("1", "enter fail exit"), failing_exit]);
            add("Empty", idle(version, 1), &[("0", RETURNS)]);
        }
        for version in 45..=50 {
            add("Subroutine", subroutine(version), &[("0", RETURNS), ("1", THROWS)]);
            add(
                "Frameless",
                Assembled { attributes: vec![], ..catch_all(version) },
                &[("1", "enter fail exit")],
            );
        }
        // The handler jumps to offset 0, which must not enter again. The second round fails no more.
        let code = [0xB8, 0, FAIL, RETURN, 0x57, 0xA7, 0xFF, 0xFB];
        let looping = Assembled { handlers: vec![[0, 3, 4, 0]], ..Assembled::new(49, &[&code]) };
        add("Loop", looping, &[("0", "enter fail exit")]);
        // The distance of this frame outgrows its tag.
        let far = Assembled::new(52, &[&[0x03, 0x99, 0, 61], &[0; 57], &[RETURN, RETURN]])
            .with(FRAMES, &[0, 1, 62]);
        add("Far", far, &[("0", RETURNS)]);
        // These just fit; `limits` has the next larger ones.
        add("Longest", idle(52, 65_522), &[("0", RETURNS)]);
        add("Farthest", long_jump(32_763), &[("0", RETURNS)]);
        add(
            "Fullest",
            Assembled { spare_constants: u16::MAX - POOL_COUNT - 16, ..idle(52, 1) },
            &[("0", RETURNS)],
        );
        instrument_folder(folder.path());
        assert_runs(&jdk, folder.path(), &expected);
    }
}

#[test]
fn local_variables_and_type_annotations_follow_their_instructions() {
    let Some(jdk) = jdks().pop() else { return };
    let folder = tempfile::tempdir().unwrap();
    let source = r#"
        import java.lang.annotation.*;
        @Target(ElementType.TYPE_USE) @interface Mark { String[] value() default {}; }
        class Marked {
            static {
                java.util.@Mark({"a", "b"}) List<String> local = null;
                try { local = new java.util.@Mark ArrayList<>(); } catch (@Mark Error caught) {}
                System.out.print((@Mark Object) local);
            }
        }"#;
    fs::write(folder.path().join("Marked.java"), source).unwrap();
    let run = |tool, arguments: &[&str]| {
        stdout_of(Command::new(jdk.tool(tool)).args(arguments).current_dir(&folder))
    };
    run("javac", &["-g", "Marked.java"]);
    instrument_folder(folder.path());
    let listing = run("javap", &["-v", "Marked.class"]).split_whitespace().collect::<Vec<_>>().join(" ");
    for part in [
        "4: aconst_null 5: astore_0 6: new",
        "17: astore_1",
        "25: invokestatic",
        "29: return",
        "25 30 34 any 6 14 17 Class java/lang/Error 4 30 30 any",
        "6 19 0 local Ljava/util/List; ",
        "6 19 0 local Ljava/util/List<Ljava/lang/String;>;",
        "NEW, offset=6",
        "CAST, offset=22",
        "EXCEPTION_PARAMETER, exception_index=1",
        r#"LOCAL_VARIABLE, {start_pc=6, length=19, index=0} Mark( value=["a","b"] )"#,
    ] {
        assert!(listing.contains(part), "{part} is not in {listing}");
    }
}
