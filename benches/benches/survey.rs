//! What `clinit check --prove` finds in real code, beside FindBugs. It prints the tables of the manual.
//!
//! It needs the Debian packages of these jars, `libfindbugs-java`, and `CLINIT_JDK8` set to a JDK 8 for FindBugs.

use std::{env, path::Path, process::Command};

use clinit_benches::{clinit_binary, is_smoke_test};
use clinit_testkit::{espresso_apk, jdks};
use serde_json::Value;

/// Those that are joined by `+` are checked together.
const JARS: &str = "javapoet Saxon-HE ant antlr bcel caffeine clojure commons-io commons-lang3 commons-math3 findbugs \
    freemarker guava guice h2 icu4j jackson-databind jaxb-runtime jetty9-server joda-time js jsoup log4j-1.2 log4j-core \
    logback-classic lucene-core-8.7.0+lucene-analyzers-common-8.7.0 lucene-spatial3d-8.7.0 netty-codec-http okhttp \
    org.eclipse.jgit pdfbox2 protobuf xercesImpl xmlbeans xmlgraphics-commons";
const FINDBUGS_PATTERNS: [&str; 2] = ["IC_SUPERCLASS_USES_SUBCLASS_DURING_INIT", "IC_INIT_CIRCULARITY"];

fn main() {
    let (clinit, Some(jdk)) = (clinit_binary(), jdks().into_iter().next()) else { return };
    let check = |name: &str, inputs: &[String], findbugs: String| {
        let output = Command::new(&clinit)
            .arg("check")
            .args(inputs)
            .args(["--prove", "--format", "json", "--jdk"])
            .arg(&jdk.home)
            .output();
        let report: Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
        let findings = report["findings"].as_array().unwrap();
        let [deadlocks, reads] = ["deadlock", "early-read"].map(|kind| {
            let those = || findings.iter().filter(|finding| finding["kind"] == kind);
            format!("{} | {}", those().count(), those().filter(|finding| finding["proved"] == true).count())
        });
        println!("| {name} | {} | {deadlocks} | {reads} | {findbugs} |", report["classes"]);
        for finding in findings.iter().filter(|finding| finding["proved"] == false) {
            eprintln!("unproved {}: {}", finding["id"], finding["unproved_because"]);
        }
    };
    for name in JARS.split_whitespace().take(if is_smoke_test() { 1 } else { usize::MAX }) {
        let jars: Vec<_> = name.split('+').map(|jar| format!("/usr/share/java/{jar}.jar")).collect();
        check(name, &jars, findbugs(&jars).unwrap_or("- | -".into()));
    }
    if !is_smoke_test() {
        let modules =
            ["java.base", "java.desktop"].map(|module| jdk.home.join(format!("jmods/{module}.jmod")));
        for input in modules.into_iter().chain(espresso_apk()) {
            check(
                &input.file_stem().unwrap().to_string_lossy(),
                &[input.display().to_string()],
                "- | -".into(),
            );
        }
    }
}

/// Its warnings of each pattern, from the two detectors that give them.
fn findbugs(jars: &[String]) -> Option<String> {
    let mut java = Command::new(Path::new(&env::var_os("CLINIT_JDK8")?).join("bin/java"));
    java.args([
        "-XX:TieredStopAtLevel=1",
        "-cp",
        "/usr/share/java/findbugs.jar",
        "edu.umd.cs.findbugs.FindBugs2",
    ]);
    java.args(["-low", "-longBugCodes", "-effort:min", "-visitors", "InitializationChain,FindPuzzlers"]);
    let text = String::from_utf8(java.args(jars).output().ok()?.stdout).ok()?;
    Some(FINDBUGS_PATTERNS.map(|pattern| text.matches(pattern).count().to_string()).join(" | "))
}
