//! Rewritten classes, as real JVMs verify and run them.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use clinit_bytecode::Jar;
use clinit_testkit::{
    Jdk, jdks_from,
    libraries::{self, LINKER, unlinkable},
    stdout_of,
};
use clinit_trial::{
    classes::{Changes, Classes, Lazy, Main, Patch},
    rewrite::{ClassFile, text},
};
use tempfile::TempDir;

fn classes_of(files: &[Vec<u8>]) -> Classes {
    let mut classes = Classes::default();
    classes.add(files.iter().map(|bytes| (&bytes[..], true)));
    classes
}

/// Writes the changed classes into a folder, and returns their names.
fn write_changed(classes: &Classes, changes: &Changes, main: Option<&Main>, folder: &Path) -> Vec<String> {
    let write = |patch: Patch| {
        let files = [
            (Patch::companion_name(&patch.name), patch.substitute.companion),
            (patch.name.clone(), patch.substitute.replacement),
        ];
        for (name, bytes) in files.into_iter().filter(|(_, bytes)| !bytes.is_empty()) {
            let path = folder.join(name + ".class");
            fs::create_dir_all(path.with_file_name("")).and_then(|()| fs::write(path, bytes)).unwrap();
        }
        patch.name.replace('/', ".")
    };
    classes.patch(changes, main).unwrap().classes.into_iter().map(write).collect()
}

fn java(jdk: &Jdk, first: &[&Path], rest: &[PathBuf]) -> Command {
    let mut java = Command::new(jdk.tool("java"));
    java.arg("-cp")
        .arg(env::join_paths(first.iter().copied().chain(rest.iter().map(PathBuf::as_path))).unwrap());
    java
}

fn class_files(jar: &Path) -> Vec<Vec<u8>> {
    let jar = Jar::open(jar).unwrap();
    let entries = jar.entries().filter(|(_, name)| name.ends_with(".class") && !name.starts_with("META-INF"));
    entries.map(|(entry, _)| jar.read(entry).unwrap()).collect()
}

/// For each class, every other one of its first fields, so that lines stay behind too. Or else its whole initializer.
fn all_that_can_be_lazy(files: &[Vec<u8>], whole: bool) -> Changes {
    let mut changes = Changes::default();
    for bytes in files {
        let (file, alone) = (ClassFile::read(bytes).unwrap(), classes_of(std::slice::from_ref(bytes)));
        let fields = if whole {
            vec![None]
        } else {
            file.fields.iter().take(12).step_by(2).map(|field| Some(text(&field.name))).collect()
        };
        let wanted = fields.into_iter().map(|field| Lazy { class: text(file.name).replace('/', "."), field });
        changes.lazy.extend(wanted.filter(|lazy| {
            alone.patch(&Changes { lazy: vec![lazy.clone()], background: vec![] }, None).is_ok()
        }));
    }
    changes
}

#[test]
fn ten_real_jars_verify_on_each_jdk() {
    let (Some([jars, class_path]), jdks) = (libraries::jars(), jdks_from(8)) else { return };
    let Some(linker) = jdks.first().map(|oldest| oldest.compile(LINKER)) else { return };
    let files: Vec<_> = jars.iter().map(|jar| class_files(jar)).collect();
    for whole in [false, true] {
        let (folder, mut names) = (TempDir::new().unwrap(), Vec::new());
        for (jar, files) in jars.iter().zip(&files) {
            let changes = all_that_can_be_lazy(files, whole);
            assert!(changes.lazy.len() >= 10, "{}", jar.display());
            names.extend(write_changed(&classes_of(files), &changes, None, folder.path()));
        }
        println!("{} classes changed", names.len());
        for jdk in &jdks {
            // A few originals do not link either, for lack of an optional library.
            let unlinked = unlinkable(&mut java(jdk, &[linker.path()], &class_path), &names);
            let is_too_new = |line: &&String| jdk.version < 17 && line.starts_with("com.fasterxml.");
            let lacking: Vec<_> = unlinked.iter().filter(|line| !is_too_new(line)).collect();
            assert!(lacking.len() < names.len() / 50, "JDK {}: {lacking:?}", jdk.version);
            assert_eq!(
                unlinkable(&mut java(jdk, &[folder.path(), linker.path()], &class_path), &names),
                unlinked
            );
        }
    }
}

#[test]
fn each_real_main_verifies_with_a_thread_started() {
    let (Some([jars, class_path]), jdks) = (libraries::jars(), jdks_from(8)) else { return };
    let Some(linker) = jdks.first().map(|oldest| oldest.compile(LINKER)) else { return };
    let (folder, mut names) = (TempDir::new().unwrap(), Vec::new());
    for bytes in jars.iter().flat_map(|jar| class_files(jar)) {
        let (main, changes) = (
            text(ClassFile::read(&bytes).unwrap().name),
            Changes { lazy: vec![], background: vec!["a.B".into()] },
        );
        let (classes, main) = (classes_of(&[bytes]), Main { class: main, line: None });
        if classes.patch(&changes, Some(&main)).is_ok() {
            names.extend(write_changed(&classes, &changes, Some(&main), folder.path()));
            names.push(Patch::companion_name(&main.class).replace('/', "."));
        }
    }
    assert!(names.len() > 20);
    for jdk in &jdks {
        let unlinked = unlinkable(&mut java(jdk, &[folder.path(), linker.path()], &class_path), &names);
        assert!(
            unlinked.iter().all(|line| line.ends_with(" NoClassDefFoundError")) && unlinked.len() < 4,
            "{unlinked:?}"
        );
    }
}

const SHAPES: &str = r#"
// Shapes.java
import java.util.*;
public class Shapes {
    static final List<String> LOG = new ArrayList<>();
    static <T> T log(String name, T value) { LOG.add(name); return value; }
    static final long PLAIN = log("plain", 1L << 40);
    static final double CHOSEN = LOG.isEmpty() ? 0 : log("chosen", 2.5);
    static final Map<String, Integer> FILLED = new TreeMap<>();
    static final int[] BUILT;
    static final String CAUGHT, SWITCHED, DERIVED;
    static int counter = log("counter", 7);
    private static final StringBuilder CONFIGURED = new StringBuilder();
    static {
        FILLED.put("a", log("filled", 1));
        long unrelated = log("eager", 5L);
        int[] squares = new int[log("built", 3)];
        for (int i = 0; i < squares.length; i++) squares[i] = i * i;
        for (int i = 0; i < unrelated; i += 5) log("loop", i);
        BUILT = squares;
        String text;
        try { text = "" + Integer.parseInt(log("caught", "x")); } catch (NumberFormatException e) { text = "none"; }
        CAUGHT = text;
        switch (log("switched", 2)) { case 1: SWITCHED = "one"; break; case 2: SWITCHED = "two"; break; case 3: default: SWITCHED = "more"; }
        DERIVED = log("derived", SWITCHED + "!");
        CONFIGURED.append(log("configured", "c"));
    }
    static class Heir extends Shapes {}
    static class Shadow extends Shapes { static final long PLAIN = Long.parseLong("9"); }
    public static void main(String[] args) { Main.run(CONFIGURED::toString); }
}
class Main {
    static void run(java.util.function.Supplier<String> configured) {
        System.out.println(Shapes.LOG);
        Shapes.counter += 1;
        System.out.println(Arrays.asList(Shapes.DERIVED, Shapes.Heir.PLAIN, Shapes.Shadow.PLAIN, Shapes.FILLED, Shapes.BUILT[2],
            Shapes.CAUGHT, Shapes.SWITCHED, Shapes.counter, configured.get(), Shapes.CHOSEN));
        System.out.println(Shapes.LOG);
    }
}"#;

/// What `Shapes` prints on each JDK with these fields lazy.
fn run_shapes(source: &str, fields: &[&str], check: impl Fn(Vec<&str>)) {
    let jdks = jdks_from(8);
    for compiler in [jdks.first(), jdks.last()].into_iter().flatten() {
        let folder = compiler.compile(source);
        let files: Vec<_> =
            fs::read_dir(&folder).unwrap().map(|entry| fs::read(entry.unwrap().path()).unwrap()).collect();
        let lazy =
            fields.iter().map(|&field| Lazy { class: "Shapes".into(), field: Some(field.into()) }).collect();
        write_changed(&classes_of(&files), &Changes { lazy, background: vec![] }, None, folder.path());
        for jdk in jdks.iter().filter(|jdk| jdk.version >= compiler.version) {
            check(stdout_of(java(jdk, &[folder.path()], &[]).arg("Shapes")).lines().collect());
        }
    }
}

#[test]
fn each_field_is_computed_once_at_its_first_use() {
    let values = "[two!, 1099511627776, 9, {a=1}, 4, none, two, 8, c, 2.5]";
    let fields =
        ["PLAIN", "CHOSEN", "FILLED", "BUILT", "CAUGHT", "SWITCHED", "DERIVED", "counter", "CONFIGURED"];
    run_shapes(SHAPES, &[], |lines| assert_eq!(lines[1], values));
    run_shapes(SHAPES, &fields, |lines| {
        // `main` itself takes `CONFIGURED`.
        let first = "eager, loop, configured";
        let later = "counter, switched, derived, plain, filled, built, caught, chosen";
        assert_eq!(lines, [&format!("[{first}]"), values, &format!("[{first}, {later}]")]);
    });
}

#[test]
fn threads_share_one_value_and_a_failure_is_never_a_null() {
    let source = r#"// Shapes.java
        public class Shapes {
            static int made;
            static final Object SLOW = slow(), BROKEN = Integer.valueOf("x"), OWN = own();
            static Object slow() { made++; try { Thread.sleep(200); } catch (Exception e) {} return "slow"; }
            static Object own() { return "was " + OWN; }
            public static void main(String[] args) throws Exception {
                Thread other = new Thread(() -> System.out.println(SLOW));
                other.start();
                System.out.println(SLOW);
                other.join();
                for (int i = 0; i < 2; i++) try { System.out.println(BROKEN); } catch (RuntimeException e) { System.out.println("threw"); }
                System.out.println(OWN + " " + made);
            }
        }"#;
    run_shapes(source, &["SLOW", "BROKEN", "OWN"], |lines| {
        assert_eq!(lines, ["slow", "slow", "threw", "threw", "was null 1"])
    });
}

#[test]
fn what_cannot_be_lazy_is_refused_with_its_reason() {
    let Some(jdk) = jdks_from(8).pop() else { return };
    let folder = jdk.compile(
        "// A.java
         interface A { Object X = new Object(); }
         enum E { X }
         class C { static final int X = 1; static Object y; static { set(); } static void set() { y = 1; } }
         class M { static int base = 5; static final int X = base; static { base = 7; } }
         class N { static { System.gc(); } }",
    );
    let classes = classes_of(
        &["A", "E", "C", "M", "N"].map(|name| fs::read(folder.path().join(format!("{name}.class"))).unwrap()),
    );
    for (class, field, reason) in [
        ("A", Some("X"), "an interface's fields"),
        ("E", Some("X"), "an enum's constants"),
        ("C", Some("X"), "it is a constant"),
        ("C", Some("y"), "a method sets it"),
        ("M", Some("X"), "`base`, which a later line changes"),
        ("N", None, "sets no field"),
        ("java.lang.String", None, "was not seen"),
    ] {
        let changes = Changes {
            lazy: vec![Lazy { class: class.into(), field: field.map(Into::into) }],
            background: vec![],
        };
        let refusal = classes.patch(&changes, None).err().unwrap().to_string();
        assert!(refusal.contains(reason), "{class}: {refusal}");
    }
}
