//! `clinit tune`. Each saving is a sleep that is far longer than the noise.

use std::{fs, path::Path, process::Command};

use clinit_testkit::{Jdk, jdks, jdks_from, stdout_of};
use serde_json::{Value, json};

use crate::support::{MS, clinit, expect, names_in};

const SHOP: &str = r#"// Main.java
public class Main {
    public static void main(String[] args) throws Exception {
        if (args.length > 0) Thread.sleep(150);
        First.touch(); Second.touch(); Greeter.touch(); Left.touch(); Gate.open(); Waiter.touch();
        System.out.println(Named.class.getDeclaredField("VALUE").get(null) + " " + Constants.ONE.hashCode());
    }
}
class First { static final Object LOG = Heavy.make(); static void touch() {} }
class Second { static final Object LOG = Heavy.make(); static void touch() {} }
class Heavy { static { try { Thread.sleep(150); } catch (Exception e) {} } static Object make() { return "log"; } }
class Greeter { static final Object SAID = say(); static Object say() { System.out.println("hello"); return 1; } static void touch() {} }
class Named { static final Object VALUE = String.valueOf(1); }
interface Constants { Object ONE = String.valueOf(1); }
class Left { static Object right = new Right(); static void touch() {} }
class Right { static Object left = new Left(); }
class Gate { static volatile boolean isOpen; static void open() { isOpen = true; } }
class Waiter { static { if (!Gate.isOpen) try { Thread.sleep(600_000); } catch (Exception e) {} } static void touch() {} }"#;

/// The report, after a check that nothing was left behind.
fn tune(jdk: &Jdk, folder: &Path, flags: &[&str], words: &[&str]) -> Value {
    fs::create_dir_all(folder.join("tmp")).unwrap();
    let (before, mut tune) = (names_in(folder), clinit(folder, "tune"));
    tune.env("TMPDIR", folder.join("tmp"))
        .args(flags)
        .args(["--format=json", "--"])
        .arg(jdk.tool("java"))
        .args(words);
    let report: Value = serde_json::from_str(&expect(&mut tune, 0, "runs the command many times")).unwrap();
    println!("{report:#}");
    assert_eq!((names_in(folder), names_in(&folder.join("tmp"))), (before, vec![]));
    report
}

fn verdicts(report: &Value) -> Vec<&str> {
    report["trials"].as_array().unwrap().iter().map(|trial| trial["verdict"].as_str().unwrap()).collect()
}

#[test]
fn work_that_only_moves_names_its_next_payer_and_goes_with_both() {
    let jdks = jdks_from(8);
    for jdk in [jdks.first(), jdks.last()].into_iter().flatten() {
        let folder = jdk.compile(SHOP);
        let report = tune(jdk, folder.path(), &["--lazy=First.LOG", "--lazy=Second.LOG"], &["Main"]);
        let (alone, both) = (&report["trials"][0], &report["trials"][1]);
        assert_eq!(
            (&alone["next_payer"]["class"], &alone["next_payer"]["field"]),
            (&json!("Second"), &json!("LOG"))
        );
        assert!(alone["moved_ns"].as_u64() >= Some(150 * MS) && alone["gone_ns"].as_u64() < Some(50 * MS));
        assert_eq!(
            (&both["verdict"], &both["with"][0]["class"], &both["line"]),
            (&json!("faster"), &json!("Second"), &json!(8))
        );
        assert!(
            both["remedy"]
                .as_str()
                .unwrap()
                .contains("static final Object LOG = /* the value from line 9 */;")
        );
        assert_eq!(
            (&report["best"]["trials"][0], &report["best"]["measured_afresh"]),
            (&json!(1), &json!(true))
        );
    }
}

#[test]
fn a_change_that_alters_the_program_or_cannot_be_made_says_why() {
    let Some(jdk) = jdks().pop() else { return };
    let flags = [
        "--lazy=Greeter",
        "--lazy=Named.VALUE",
        "--lazy=Constants.ONE",
        "--background=Right",
        "--background=Waiter",
    ];
    let report = tune(&jdk, jdk.compile(SHOP).path(), &flags, &["Main"]);
    assert_eq!(
        verdicts(&report),
        ["changed-behaviour", "not-tried", "not-tried", "not-tried", "changed-behaviour"]
    );
    assert_eq!(report["trials"][0]["difference"], json!(["- hello"]));
    for (trial, reason) in [(1, "reflection"), (2, "interface"), (3, "can deadlock"), (4, "it hung")] {
        assert!(report["trials"][trial]["reason"].as_str().unwrap().contains(reason), "{reason}");
    }
    assert_eq!((&report["best"]["trials"], &report["best"]["saved_ns"]), (&json!([]), &json!(0)));
}

#[test]
fn a_background_thread_is_really_started_under_both_back_ends() {
    let Some(jdk) = jdks().into_iter().next() else { return };
    for backend in ["--backend=native", "--backend=portable"] {
        let report = tune(&jdk, jdk.compile(SHOP).path(), &["--background=Heavy", backend], &["Main", "nap"]);
        assert_eq!(verdicts(&report), ["faster"]);
        assert!(report["trials"][0]["remedy"].as_str().unwrap().starts_with("In Main.java:3"));
    }
}

/// A launcher in Spring Boot's manner, with a sleep for the cost of reading jars inside a jar.
const NESTED: &str = r#"// Launcher.java
import java.net.URL;
import java.security.*;
import java.util.jar.*;
public class Launcher extends SecureClassLoader {
    public static void main(String[] args) throws Exception {
        Thread.sleep(200);
        new Launcher().loadClass("app.App").getMethod("main", String[].class).invoke(null, (Object) args);
    }
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        String file = name.replace('.', '/') + ".class";
        try (JarInputStream jar = new JarInputStream(getResourceAsStream("BOOT-INF/lib/lib.jar"))) {
            java.io.InputStream in = getResourceAsStream("BOOT-INF/classes/" + file);
            while (in == null) if (jar.getNextEntry().getName().equals(file)) in = jar;
            byte[] bytes = in.readAllBytes();
            return defineClass(name, bytes, 0, bytes.length, new CodeSource(new URL("jar:file:/boot.jar!/BOOT-INF/lib/lib.jar!/"), (CodeSigner[]) null));
        } catch (java.io.IOException e) { throw new ClassNotFoundException(name); }
    }
}
// app/App.java
package app;
public class App { public static void main(String[] args) throws Exception { lib.Lib.touch(); System.out.println("ready"); Thread.sleep(600_000); } }
// lib/Lib.java
package lib;
public class Lib { static final Object SPARE = nap(); static Object nap() { try { Thread.sleep(150); } catch (Exception e) {} return 1; } public static void touch() {} }
// manifest.txt
Main-Class: Launcher
Start-Class: app.App
Implementation-Version: 1
"#;

#[test]
fn a_nested_jar_is_unpacked_and_cached_and_a_field_is_tried_on_top() {
    for jdk in jdks() {
        let folder = jdk.compile(NESTED);
        let pack = "mkdir -p BOOT-INF/lib BOOT-INF/classes && mv app BOOT-INF/classes && jar cf BOOT-INF/lib/lib.jar lib && \
                    echo >> manifest.txt && jar cfm boot.jar manifest.txt Launcher.class BOOT-INF";
        stdout_of(jdk.select(Command::new("sh").args(["-c", pack]).current_dir(&folder)));
        let report = tune(
            &jdk,
            folder.path(),
            &["--cache", "--lazy=Lib.SPARE", "--until-output=ready"],
            &["-jar", "boot.jar"],
        );
        let (trials, best) = (&report["trials"], &report["best"]);
        assert_eq!([0, 1, 2].map(|trial| verdicts(&report)[trial]), ["faster"; 3]);
        assert_eq!(
            [0, 1, 3].map(|trial| trials[trial]["variant"].as_str().unwrap()),
            ["archive", "unpack", "quick-compiler"]
        );
        assert!(trials[0]["remedy"].as_str().unwrap().contains("jar xf ../boot.jar"));
        assert_eq!(
            (&trials[2]["again"]["verdict"], &trials[2]["needs_maintainers"]),
            (&json!("faster"), &json!(true))
        );
        assert_eq!(best["trials"], json!([0, 2]));
        assert_eq!(
            best["flags"][0],
            if jdk.version >= 25 { "-XX:AOTCache=app.aot" } else { "-XX:SharedArchiveFile=app.jsa" }
        );
    }
}

#[test]
fn a_folder_of_classes_is_packed_and_every_format_keeps_text_as_text() {
    let Some(jdk) = jdks().into_iter().next() else { return };
    let folder = jdk.compile("// Main.java\npublic class Main { public static void main(String[] args) {} }");
    let report = tune(&jdk, folder.path(), &["--cache", "--budget=10s"], &["Main"]);
    assert!(report["trials"][0]["saved_ns"].is_i64());

    let folder = jdk.compile(&SHOP.replace("hello", "<b>``` & \\033[31m"));
    for (file, shown) in [
        ("out.html", r"- &lt;b&gt;``` &amp; \u{1b}[31m"),
        ("out.md", "````diff\n- <b>``` & \\u{1b}[31m\n````"),
    ] {
        expect(
            clinit(folder.path(), "tune")
                .args(["--lazy=Greeter", "-o", file])
                .arg(jdk.tool("java"))
                .arg("Main"),
            0,
            "changed-behaviour",
        );
        let page = fs::read_to_string(folder.path().join(file)).unwrap();
        assert!(page.contains(shown), "{page}");
    }
}

#[test]
fn a_command_that_cannot_be_tuned_is_an_error() {
    let Some(jdk) = jdks().pop() else { return };
    let folder = jdk.compile(SHOP);
    for (flags, main, message) in [
        (&[][..], "Missing", "Could not find or load main class Missing"),
        (&["--lazy=First.LOGG"], "Main", "did you mean `LOG`"),
        (&["--background=Absent"], "Main", "no class matches `Absent`"),
        (&["--until-output=never"], "Main", "never printed a match"),
        (&["--budget=100ms"], "Main", "the budget ran out"),
    ] {
        expect(clinit(folder.path(), "tune").args(flags).arg(jdk.tool("java")).arg(main), 2, message);
    }
    expect(clinit(folder.path(), "tune").arg("true"), 2, "started no JVM");
}
