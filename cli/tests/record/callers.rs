//! Who asked for a slow class, in an ordinary recording.

use serde_json::json;

use crate::support::{Program, clinit, expect, napper, on_each_backend};

#[test]
fn a_slow_class_has_its_callers_through_the_jdk_and_compiled_code() {
    let source = r#"import java.util.*;
        public class Main {
            static { Nap.take(); }
            public static void main(String[] args) { run(); }
            static void run() { Optional.of(1).ifPresent(new Asker()); }
        }
        class Asker implements java.util.function.Consumer<Integer> { public void accept(Integer one) { new Slow(); } }
        class Base { static { Nap.take(); } }
        class Slow extends Base { static int ONE = 1; }
        class Nap { static void take() { try { Thread.sleep(5); } catch (InterruptedException e) {} } }"#;
    on_each_backend(source, |program| {
        let compiled = [
            "-Xcomp",
            "-XX:TieredStopAtLevel=1",
            "-XX:CompileCommand=quiet",
            "-XX:CompileCommand=compileonly,Asker::*",
            "-XX:CompileCommand=compileonly,Main::*",
        ];
        program.record_into("out.json", &[], &compiled);
        for class in ["Slow", "Base"] {
            let why = program.why(class, "out.json");
            let methods: Vec<_> = why["stack"]
                .as_array()
                .unwrap()
                .iter()
                .filter_map(|frame| frame.as_str()?.split('(').next())
                .collect();
            assert_eq!(
                methods,
                ["Asker.accept", "Asker.accept", "java.util.Optional.ifPresent", "Main.run", "Main.main"]
            );
            assert_eq!(why["own_frame"], "Asker.accept(Main.java:7)");
        }
        let main = program.why("Main", "out.json");
        assert_eq!((&main["asked_by"], &main["stack"]), (&json!("jvm"), &json!([])));
    });
}

#[test]
fn a_folder_of_classes_feeds_the_advice_of_a_page() {
    let Some((jdk, folder)) = napper() else { return };
    let program = Program { folder: folder.path(), jdk, backend: "native" };
    program.record_into("out.toml", &[], &["-Dnap=200"]);
    std::fs::create_dir(folder.path().join("pages")).unwrap();
    std::fs::rename(folder.path().join("out.toml"), folder.path().join("pages/out.toml")).unwrap();
    let page = expect(
        clinit(folder.path(), "run").args(["pages/out.toml", "--classpath=.", "--format=html"]),
        0,
        "",
    );
    assert!(page.contains(r#""field_reads":[]"#));
}
