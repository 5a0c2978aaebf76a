//! `record --deep`. How close a line's time is to the truth is for the benchmark `deep` to say.

use std::{fs, process::Command};

use clinit_testkit::{jdks, stdout_of};
use serde_json::{Value, json};

use crate::support::{Program, clinit, expect, on_each_backend, report};

const FIELDS: &str = r#"import java.lang.invoke.MethodHandles; import java.util.*;
public class Main {
    static Object spin(Object input) { for (long end = System.nanoTime() + 200_000_000; System.nanoTime() < end;) {} return "" + input; }
    public static void main(String[] args) throws Throwable {
        Object[] all = { Tables.INDEX, Tables.class.getDeclaredField("REFLECTED").get(null), Other.COPY };
        MethodHandles.lookup().findStaticGetter(Tables.class, "HANDLED", Object.class).invoke();
        spin(1);
    }
}
class Other { static final Object COPY = Tables.COPIED, UNUSED_COPY = Tables.COPIED_IN_VAIN; }
class Tables {
    static final Object WORDS = new Object();
    static final Object INDEX = new StringBuilder()
        .append(Main.spin(WORDS))
        .toString();
    static final Object RAW = new Object();
    static final Object COOKED = WORDS == null ? null : Arrays.asList(RAW, WORDS);
    static final Map<Long, Object> FILLED = new HashMap<>();
    static { FILLED.put(1L << 40, RAW); }
    static final Object ESCAPES = new Object();
    static { Objects.hashCode(ESCAPES); }
    static final Object REFLECTED = new Object(), HANDLED = new Object(), COPIED = new Object(), COPIED_IN_VAIN = new Object();
    static final Object SLEPT = nap();
    static final List<Object> LOOPED = Arrays.asList(1), ASKED = new ArrayList<>(), TESTED = new ArrayList<>();
    static { for (Object each : LOOPED) each.hashCode(); Objects.hashCode(ASKED.add(1)); if (TESTED.add(1)) Thread.yield(); }
    static Object nap() { try { Thread.sleep(100); } catch (InterruptedException e) {} return null; }
}"#;

fn line_of<'a>(why: &'a Value, field: &str) -> &'a Value {
    why["lines"]
        .as_array()
        .unwrap()
        .iter()
        .find(|line| line["field"] == field)
        .unwrap_or_else(|| panic!("no {field} in {why}"))
}

#[test]
fn each_line_has_its_field_its_causes_and_its_reader() {
    on_each_backend(FIELDS, |program| {
        program.record_into("deep", &["--deep", "--runs=1"], &[]);
        let why = program.why("Tables", "deep");
        let lines = why["lines"].as_array().unwrap();
        let fields = |read: bool| {
            lines
                .iter()
                .filter(|line| line["read"] == read)
                .filter_map(|line| line["field"].as_str())
                .collect::<Vec<_>>()
        };
        assert_eq!(
            fields(true),
            ["WORDS", "INDEX", "ESCAPES", "REFLECTED", "HANDLED", "COPIED", "LOOPED", "ASKED", "TESTED"]
        );
        assert_eq!(fields(false), ["RAW", "COOKED", "FILLED", "COPIED_IN_VAIN", "SLEPT"]);
        let readers =
            ["WORDS", "INDEX", "REFLECTED", "HANDLED"].map(|field| line_of(&why, field)["reader"].clone());
        assert_eq!(
            readers,
            [
                "Tables.<clinit>(Main.java:13)",
                "Main.main(Main.java:5)",
                "Main.main(Main.java:5)",
                "Main.main(Main.java:6)"
            ]
        );
        assert!(
            lines.iter().any(|line| line["line"] == 19 && line["fills"] == "FILLED" && line["read"] == false)
        );

        assert_eq!(line_of(&why, "COPIED_IN_VAIN")["used_for"], "Other.UNUSED_COPY");
        let (index, slept) = (line_of(&why, "INDEX"), line_of(&why, "SLEPT"));
        assert_eq!(
            (&index["line"], &index["causes"][0], &slept["causes"][0]),
            (&json!(13), &json!("computing"), &json!("sleeping or waiting"))
        );
        assert_eq!(index["calls"][0]["method"], "Main.spin");
        let sum: u64 = lines.iter().map(|line| line["inclusive_ns"].as_u64().unwrap()).sum();
        assert_eq!(sum, why["chain"].as_array().unwrap().last().unwrap()["exclusive_ns"]);
        let methods =
            &report(clinit(program.folder, "run").arg("deep"), 0)["outside_initializers"]["methods"];
        assert!(
            methods.as_array().unwrap().iter().any(|method| method["method"] == "Main.spin"),
            "{methods}"
        );
    });
}

#[test]
fn a_class_without_line_numbers_has_fields_and_the_offsets_of_its_class_file() {
    let Some(jdk) = jdks().pop() else { return };
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("Main.java"), FIELDS).unwrap();
    stdout_of(Command::new(jdk.tool("javac")).args(["-g:none", "Main.java"]).current_dir(&folder));
    for backend in ["native", "portable"] {
        let program = Program { folder: folder.path(), jdk: jdk.clone(), backend };
        program.record_into("one.json", &["--deep"], &[]);
        // `new`, `dup`, `invokespecial` and `putstatic` come before it.
        let index = line_of(&program.why("Tables", "one.json"), "INDEX").clone();
        assert_eq!(
            (&index["line"], &index["offset"], &index["read"]),
            (&Value::Null, &json!(10), &Value::Null)
        );
        let table = expect(clinit(program.folder, "why").args(["Tables", "one.json"]), 0, "");
        assert!(table.contains("offset") && table.contains("To see which fields startup reads"), "{table}");
    }
}

#[test]
fn a_service_lookup_over_many_jars_names_both() {
    let Some(jdk) = jdks().pop() else { return };
    let folder = jdk.compile(
        "// Main.java
        public class Main { static final boolean ANY = java.util.ServiceLoader.load(Main.class).iterator().hasNext();
            public static void main(String[] args) {} }",
    );
    stdout_of(Command::new(jdk.tool("jar")).args(["cf", "0.jar", "Main.class"]).current_dir(&folder));
    (1..1500).for_each(|number| {
        _ = fs::copy(folder.path().join("0.jar"), folder.path().join(format!("{number}.jar"))).unwrap()
    });
    let program = Program { folder: folder.path(), jdk, backend: "native" };
    program.record_into("deep", &["--deep", "--runs=3"], &["-cp", ".:*"]);
    let causes = line_of(&program.why("Main", "deep"), "ANY")["causes"].to_string();
    assert!(causes.contains("ServiceLoader") && causes.contains("opening jars"), "{causes}");
}
