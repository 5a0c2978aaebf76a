//! The values in a command stay out of everything that is stored or shown.

use std::fs;

use crate::support::{clinit, clinit_record, expect, napper, text};

const SECRET: &str = "hunter2";
const ARGUMENTS: &str =
    "-Xmx64m -Ddb.password=hunter2 -cp . Main --api-token hunter2 pg://user:hunter2@db/a.jar";

#[test]
fn a_recording_holds_no_value_unless_it_is_asked_to() {
    let Some((jdk, folder)) = napper() else { return };
    let record = |flags: &[&str]| {
        let mut command = clinit_record(folder.path());
        expect(
            command
                .args(["--keep-events", "-o", "a.json"])
                .args(flags)
                .arg(jdk.tool("java"))
                .args(ARGUMENTS.split(' ')),
            0,
            "",
        );
        ["a.json", "a.events"].map(|file| text(&fs::read(folder.path().join(file)).unwrap()))
    };
    let [scenario, events] = record(&[]);
    assert!(!scenario.contains(SECRET) && !events.contains(SECRET));
    assert!(
        scenario.contains(r#""-Xmx64m","-Ddb.password=***","-cp","***","Main","--api-token","***","***"]"#)
    );
    assert!(record(&["--keep-values"])[0].contains(SECRET));
}

#[test]
fn a_comparison_shows_no_value_even_when_it_fails() {
    let Some((jdk, folder)) = napper() else { return };
    let good = format!("TOKEN={SECRET} '{}' {ARGUMENTS}", jdk.tool("java").display());
    let all_of = |head: &str, flags: &[&str]| {
        let output = clinit(folder.path(), "diff")
            .args(["--record", &good, head, "--runs=1"])
            .args(flags)
            .output()
            .unwrap();
        text(&output.stdout) + &text(&output.stderr)
    };
    for format in ["json", "markdown", "html"] {
        let shown = all_of(&good, &["--format", format]);
        assert!(shown.contains("--api-token ***") && !shown.contains(SECRET), "{format}");
    }
    let failure = all_of(&format!("{good}; exit 3"), &[]);
    assert!(failure.contains("ended with status 3") && !failure.contains(SECRET), "{failure}");
    assert!(all_of(&good, &["--format=json", "--keep-values"]).contains(SECRET));
}
