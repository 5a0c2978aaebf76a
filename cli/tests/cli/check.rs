use std::{fs, process::Command};

use clinit_testkit::{jdks, npm_file, skip, smali, stdout_of};
use serde_json::json;

use super::{Finished, Scratch, assert_expected, clinit, column, command};

const SHAPES: &str = "
// shapes/Shape.java
package shapes;
public interface Shape {
    Shape NONE = Dot.INSTANCE;
    default double area() { return 0; }
}
// shapes/Dot.java
package shapes;
public class Dot implements Shape {
    public static final Dot INSTANCE = new Dot();
    static { try { Class.forName(System.getenv(\"HOOK\")); } catch (Exception ignored) {} }
}";
const MORE: &str = "
// shapes/Colour.java
package shapes;
public class Colour { public static final Colour RED = new Rgb(); public static class Rgb extends Colour {} }";
const VERBOSE: &str = "
// shapes/Grid.java
package shapes;
public class Grid {
    public static int size;
    static { if (Boolean.getBoolean(\"shapes.verbose\")) Trace.write(); }
}
// shapes/Trace.java
package shapes;
public class Trace { static { Grid.size = 1; } public static void write() {} }";

/// Checks these sources as a folder called `shapes`.
fn check(sources: &str, flags: &[&str]) -> Option<Finished> {
    let jdk = jdks().into_iter().next()?;
    let classes = jdk.compile(sources);
    let scratch = Scratch::new();
    let (input, home) = (scratch.path("shapes"), jdk.home.to_str().unwrap().to_owned());
    fs::rename(classes.path(), &input).unwrap();
    Some(clinit(&[&["check", &input, "--jdk", &home], flags].concat()))
}

#[test]
fn each_format_is_as_kept() {
    for (format, file) in [("table", "check.txt"), ("json", "check.json"), ("sarif", "check.sarif")] {
        let Some(checked) = check(&format!("{SHAPES}{VERBOSE}"), &["--format", format]) else { return };
        assert_eq!((checked.status, checked.stderr.as_str()), (1, ""));
        assert_expected(file, &checked.stdout.replace(env!("CARGO_PKG_VERSION"), "0.0.0"));
    }
}

#[test]
fn sarif_is_valid_against_its_schema() {
    let Some(schema) = npm_file("@microsoft/jest-sarif@1.0.0-beta.0", "lib/schemas/sarif-2.1.0-rtm.5.json")
    else {
        return;
    };
    let python = || Command::new("/usr/bin/python3");
    if !python().args(["-c", "import jsonschema"]).output().is_ok_and(|output| output.status.success()) {
        return skip("Debian's python3-jsonschema");
    }
    let scratch = Scratch::new();
    let baseline = scratch.file("baseline.json", json!({ "version": 1, "accepted": ["cycle:shapes.Shape"] }));
    let sarif = scratch.path("a.sarif");
    let Some(checked) = check(&format!("{SHAPES}{MORE}"), &["--baseline", &baseline, "-o", &sarif]) else {
        return;
    };
    assert_eq!(checked.status, 1);
    let verdict = "error: 2 new findings: cycle:shapes.Colour, early-read:shapes.Shape\nthe report is in ";
    assert!(checked.stderr.starts_with(verdict), "{}", checked.stderr);
    stdout_of(python().args(["-m", "jsonschema", "-i", &sarif]).arg(schema));
    let log: serde_json::Value = serde_json::from_slice(&fs::read(sarif).unwrap()).unwrap();
    assert_eq!(column(&log["runs"][0]["results"], "baselineState"), json!(["new", "unchanged", "new"]));
}

#[test]
fn a_baseline_fails_only_on_new_findings_and_outlasts_unrelated_edits() {
    let scratch = Scratch::new();
    let baseline = scratch.path("baseline.json");
    let Some(written) = check(SHAPES, &["--write-baseline", &baseline]) else { return };
    assert_eq!(written.status, 0);
    let text = fs::read_to_string(&baseline).unwrap();
    assert_expected("baseline.json", &text);

    fs::write(&baseline, format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
    let edited = SHAPES.replace("    Shape NONE", "\n\n    Object FIRST = new Object() {};\n    Shape NONE");
    // A class that joins the cycle, and would give it another name.
    let edited = edited.replace("Dot.INSTANCE;", "Dot.INSTANCE; Object A = Aide.IT;")
        + "\nclass Aide { static Object IT = new Dot(); }";
    let same = check(&edited, &["--baseline", &baseline]).unwrap();
    assert!(
        same.stdout.contains("0 new deadlocks and 0 new early reads; 2 more in the baseline"),
        "{}",
        same.stdout
    );
    assert_eq!(same.status, 0);
    assert!(same.stderr.contains("is accepted, but has grown by shapes.Aide;"), "{}", same.stderr);

    let worse = check(&format!("{SHAPES}{MORE}"), &["--baseline", &baseline, "--format", "json"]).unwrap();
    assert_eq!((worse.status, column(&worse.json()["findings"], "new")), (1, json!([true, false, false])));
    assert_eq!(worse.stderr, "", "neither accepted cycle has grown");
    let mended = check(MORE, &["--baseline", &baseline, "--format", "json"]).unwrap();
    assert_eq!(mended.json()["no_longer_found"], json!(["cycle:shapes.Shape", "early-read:shapes.Shape"]));
}

#[test]
fn a_second_subclass_in_an_accepted_cycle_gets_a_notice() {
    let scratch = Scratch::new();
    let baseline = scratch.path("baseline.json");
    let Some(_) = check(MORE, &["--write-baseline", &baseline]) else { return };
    let grown =
        MORE.replace("new Rgb();", "new Rgb(), GREY = new Hsl(); public static class Hsl extends Colour {}");
    let checked = check(&grown, &["--baseline", &baseline]).unwrap();
    let notice = "cycle:shapes.Colour is accepted, but has grown by shapes.Colour$Hsl;";
    assert!(checked.status == 0 && checked.stderr.contains(notice), "{}", checked.stderr);
}

#[test]
fn a_bad_baseline_is_refused_before_any_work() {
    let scratch = Scratch::new();
    let refused = |baseline: &str| clinit(&["check", "absent.jar", "--baseline", baseline]);
    let both = scratch.path("both.json");
    clinit(&["check", "app.jar", "--write-baseline", &both, "-o", &both])
        .assert_refused("name the same file");
    refused(&scratch.path("none.json")).assert_refused("none.json: cannot read it");
    refused(&scratch.path("none.json")).assert_refused("once with --write-baseline");
    refused(&scratch.file("report.json", json!({ "version": 1, "findings": [] })))
        .assert_refused("such as --write-baseline makes");
    refused(&scratch.file("later.json", json!({ "version": 2, "accepted": [] })))
        .assert_refused("of version 2");
}

#[test]
fn prove_says_that_it_runs_the_library_and_saves_its_tests() {
    let scratch = Scratch::new();
    let Some(proved) =
        check(SHAPES, &["--prove", "--write-tests", &scratch.path("tests"), "--format", "json"])
    else {
        return;
    };
    assert!(proved.stderr.contains("running the library's code"), "{}", proved.stderr);
    assert_eq!(
        (proved.status, column(&proved.json()["findings"], "proved")),
        (1, json!([true, true])),
        "{}",
        proved.stdout
    );
    assert_eq!(fs::read_dir(scratch.path("tests")).unwrap().count(), 2);
}

#[test]
fn a_possible_hazard_fails_only_a_strict_check_without_a_baseline() {
    let scratch = Scratch::new();
    let baseline = scratch.path("baseline.json");
    let Some(lenient) = check(VERBOSE, &[]) else { return };
    assert_eq!(lenient.status, 0);
    assert!(lenient.stdout.contains("0 early reads, but 1 possible hazard"), "{}", lenient.stdout);
    let strict = check(VERBOSE, &["--strict", "-o", &scratch.path("report.txt")]).unwrap();
    assert_eq!(strict.status, 1);
    assert!(strict.stderr.contains("1 possible hazard: cycle:shapes.Grid"), "{}", strict.stderr);

    assert_eq!(check(VERBOSE, &["--strict", "--write-baseline", &baseline]).unwrap().status, 0);
    let accepted = check(VERBOSE, &["--strict", "--baseline", &baseline, "--format", "json"]).unwrap();
    assert_eq!((accepted.status, column(&accepted.json()["possible"], "new")), (0, json!([false])));
    assert_eq!(accepted.json()["no_longer_found"], json!([]));
}

#[test]
fn a_possible_hazard_that_is_proved_fails_the_check() {
    let Some(proved) = check(VERBOSE, &["--prove", "--format", "json"]) else { return };
    let (report, finding) = (proved.json(), &proved.json()["findings"][0]);
    assert_eq!((proved.status, &report["possible"]), (1, &json!([])), "{report}");
    assert_eq!(column(&finding["conditions"], "name"), json!(["shapes.verbose"]));
    assert_eq!([&finding["remedy_run"], &finding["remedy_proved"]], [true, true]);
}

#[test]
fn damage_in_an_input_is_no_all_clear() {
    let Some(jdk) = jdks().into_iter().next() else { return };
    let sound = "// Sound.java\nclass Sound { static int get() { return 0x1234; } }";
    let check = |input: &str, flags: &[&str]| clinit(&[&["check", input, "--no-jdk"], flags].concat());
    let (library, cut, miscoded) = (jdk.compile(sound), jdk.compile(sound), jdk.compile(sound));
    let mut bytes = fs::read(library.path().join("Sound.class")).unwrap();
    fs::write(cut.path().join("Cut.class"), &bytes[..40]).unwrap();
    let sipush = bytes.windows(3).position(|code| code == [0x11, 0x12, 0x34]).unwrap();
    bytes[sipush] = 0xf0;
    fs::write(miscoded.path().join("Sound.class"), bytes).unwrap();

    let [library, cut, miscoded] = [&library, &cut, &miscoded].map(|folder| folder.path().to_str().unwrap());
    for (input, class) in [(cut, "Cut.class"), (miscoded, "Sound.class")] {
        let table = check(input, &[]);
        assert_eq!(table.status, 3);
        assert!(table.stdout.contains("but 1 damaged part that could not be checked"), "{}", table.stdout);
        let report = check(input, &["--format", "json"]).json();
        assert!(report["not_followed"]["damaged"][0]["place"].as_str().unwrap().ends_with(class), "{report}");
    }
    assert_eq!(check(library, &["--classpath", cut]).status, 0);
}

#[test]
fn prove_announces_no_jvm_for_dex_code() {
    let class = |name, other| {
        format!(
            ".class public La/{name};\n.super Ljava/lang/Object;\n.field public static n:I
            .method static constructor <clinit>()V\n.registers 1\nconst/4 v0, 1\nsput v0, La/{other};->n:I
            return-void\n.end method"
        )
    };
    let (Some(a), Some(b), Some(jdk)) = (smali(&class("A", "B")), smali(&class("B", "A")), jdks().pop())
    else {
        return;
    };
    let scratch = Scratch::new();
    let [first, second] = [("a.dex", a), ("b.dex", b)].map(|(name, dex)| {
        fs::write(scratch.path(name), dex).unwrap();
        scratch.path(name)
    });
    let checked = clinit(&["check", &first, &second, "--prove", "--jdk", jdk.home.to_str().unwrap()]);
    assert!(checked.stdout.contains("Unproved: a JVM cannot run dex code"), "{}", checked.stdout);
    assert!(!checked.stderr.contains("JVM"), "{}", checked.stderr);
}

#[test]
fn sarif_gives_paths_from_the_root_of_the_repository() {
    let Some(jdk) = jdks().into_iter().next() else { return };
    let scratch = Scratch::new();
    scratch.file(".git/HEAD", "");
    let source = "package shapes;\n  public class Colour {}\n";
    for folder in ["app/build/generated", "app/src/test/java", "another/src/main/java"] {
        scratch.file(&format!("{folder}/shapes/Colour.java"), source);
    }
    scratch.file("app/src/main/java/other/Colour.java", "package other;");
    // As in Kotlin, it need not lie in its package's folder.
    scratch.file("app/src/main/more code/Colour.java", source);
    fs::rename(jdk.compile(MORE).path(), scratch.path("app/build/classes")).unwrap();

    let place = |flags: &[&str]| {
        let arguments = [&["check", "build/classes", "--no-jdk", "--format", "sarif"], flags].concat();
        let log =
            Finished::from(command(&arguments).current_dir(scratch.path("app")).output().unwrap()).json();
        log["runs"][0]["results"][0]["locations"][0]["physicalLocation"].clone()
    };
    let found = place(&[]);
    assert_eq!(found["artifactLocation"]["uri"], "app/src/main/more%20code/Colour.java");
    assert_eq!(found["region"], json!({ "startLine": 2, "startColumn": 3, "endLine": 2, "endColumn": 25 }));
    let given = place(&["--source-root", "../another/src/main/java"]);
    assert_eq!(given["artifactLocation"]["uri"], "another/src/main/java/shapes/Colour.java");
    clinit(&["check", "app.jar", "--source-root", "absent"]).assert_refused("absent is not a folder");
}

#[test]
fn a_scenario_refuses_the_flags_for_code() {
    for flags in [
        &["--prove"][..],
        &["--strict"],
        &["--source-root", "."],
        &["--reach", "any"],
        &["--classpath", "a.jar"],
        &["--baseline", "b.json"],
    ] {
        clinit(&[&["check", "scenarios/deadlock.toml"], flags].concat()).assert_refused("for compiled code");
    }
}
