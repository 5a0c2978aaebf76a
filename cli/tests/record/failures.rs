//! The exception behind a failed class.

use std::fs;

use serde_json::json;

use crate::support::{clinit, expect, on_each_backend};

const SWALLOWED: &str = r#"public class Main { public static void main(String[] args) {
        try { new Pool(); } catch (Throwable ignored) {}
        try { new Client(); } catch (NoClassDefFoundError ignored) {}
    } }
    class Pool { static { connect(); }
        static void connect() {
            try { Integer.parseInt("hunter" + 2); } catch (Exception e) { throw new IllegalStateException("hunter2", e); }
        } }
    class Client { static Object pool = new Pool(); }"#;

#[test]
fn a_later_failure_leads_to_the_first_error_whose_message_is_kept_only_on_request() {
    on_each_backend(SWALLOWED, |program| {
        program.record_into("out.json", &["--keep-events"], &[]);
        for file in ["out.json", "out.events"] {
            assert!(
                !String::from_utf8_lossy(&fs::read(program.folder.join(file)).unwrap()).contains("hunter2"),
                "{file}"
            );
        }
        let failure = &program.why("Client", "out.json")["failure"];
        let [first, cause] = [0, 1].map(|position| &failure["exceptions"][position]);
        assert_eq!(
            (&failure["thrown_by"], &first["exception"]),
            (&json!("Pool"), &json!("java.lang.IllegalStateException"))
        );
        assert_eq!(
            (&first["message"], &cause["exception"]),
            (&json!("***"), &json!("java.lang.NumberFormatException"))
        );
        assert_eq!(
            first["stack"],
            json!(["Pool.connect(Main.java:7)", "Pool.<clinit>(Main.java:5)", "Main.main(Main.java:2)"])
        );
        assert!(
            expect(clinit(program.folder, "run").arg("out.json"), 0, "")
                .contains("  Pool: java.lang.NumberFormatException: ***")
        );

        program.record_into("out.json", &["--keep-values"], &[]);
        assert_eq!(program.why("Pool", "out.json")["failure"]["exceptions"][0]["message"], "hunter2");
    });
}
