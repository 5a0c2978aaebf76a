//! What `clinit check --prove` finds in real code, beside FindBugs.
//!
//! It needs what `.ci/run` installs, the packages in `survey-packages.txt`, and for FindBugs a JDK 8 in `CLINIT_TEST_JDKS`.

use std::{path::PathBuf, process::Command};

use clinit_benches::{
    clinit_binary,
    figures::{Table, count, judged},
    is_smoke_test,
};
use clinit_testkit::{Jdk, espresso_apk, jdks, jdks_from, skip, stdout_of};
use serde_json::Value;

/// Those that are joined by `+` are checked together.
const JARS: &str = "javapoet Saxon-HE ant antlr bcel caffeine clojure commons-io commons-lang3 commons-math3 findbugs \
    freemarker guava guice h2 icu4j jackson-databind jaxb-runtime jetty9-server joda-time js jsoup log4j-1.2 log4j-core \
    logback-classic lucene-core-8.7.0+lucene-analyzers-common-8.7.0 lucene-spatial3d-8.7.0 netty-codec-http okhttp \
    org.eclipse.jgit pdfbox2 protobuf xercesImpl xmlbeans xmlgraphics-commons";
const FINDBUGS_PATTERNS: [&str; 2] = ["IC_SUPERCLASS_USES_SUBCLASS_DURING_INIT", "IC_INIT_CIRCULARITY"];

/// Classes; deadlocks and early reads, each with how many were proved; then FindBugs' warnings, if it ran.
type Counts = Vec<usize>;

fn main() {
    let (clinit, Some(jdk)) = (clinit_binary(), jdks().into_iter().next()) else { return };
    let Some(jdk8) = jdks_from(8).into_iter().find(|jdk| jdk.version == 8) else { return skip("JDK 8") };
    let check = |inputs: &[PathBuf]| {
        let mut command = Command::new(&clinit);
        command.arg("check").args(inputs).args(["--prove", "--format", "json", "--jdk"]).arg(&jdk.home);
        counts(&serde_json::from_slice(&command.output().expect("clinit runs").stdout).expect("a report"))
    };
    let mut table = Table::new(
        "survey",
        "Input | Classes | Deadlocks | Proved | Early reads | Proved | FindBugs: subclass | Circularity",
    );
    let mut row = |name: &str, counts: &Counts| {
        table.row(format!("{name} | {}", counts.iter().map(count).collect::<Vec<_>>().join(" | ")));
    };
    let mut jars: Vec<(&str, Counts)> = Vec::new();
    for name in JARS.split_whitespace().take(if is_smoke_test() { 1 } else { usize::MAX }) {
        let files: Vec<PathBuf> =
            name.split('+').map(|jar| format!("/usr/share/java/{jar}.jar").into()).collect();
        assert!(files.iter().all(|file| file.exists()), "no {files:?}: install benches/survey-packages.txt");
        jars.push((name, [check(&files), findbugs(&jdk8, &files)].concat()));
    }
    let (flagged, clean): (Vec<_>, Vec<_>) =
        jars.iter().partition(|(_, counts)| counts[1..].iter().any(|&n| n > 0));
    let sum = |jars: &[&(&str, Counts)]| {
        (0..7).map(|at| jars.iter().map(|jar| jar.1[at]).sum()).collect::<Counts>()
    };
    flagged.iter().for_each(|(name, counts)| row(&name.replace('+', " with "), counts));
    row(&clean.iter().map(|jar| jar.0).collect::<Vec<_>>().join(", "), &sum(&clean));
    let all = sum(&jars.iter().collect::<Vec<_>>());
    row(&format!("All {}", jars.len()), &all);
    if !is_smoke_test() {
        for module in ["java.base", "java.desktop"] {
            row(module, &check(&[jdk.home.join(format!("jmods/{module}.jmod"))]));
        }
        espresso_apk().into_iter().for_each(|apk| row("The Espresso APK", &check(&[apk])));
    }
    table.publish();

    let proved = 100.0 * all[2] as f64 / all[1] as f64;
    let deadlocking = || jars.iter().filter(|(_, counts)| counts[1] > 0);
    let mut table =
        Table::new("survey-totals", "Deadlocks in jars proved | Target | Jars with one | FindBugs warns in");
    table.row(format!(
        "{} | 90% | {} | {}",
        judged(format!("{proved:.0}%"), proved >= 90.0),
        deadlocking().count(),
        deadlocking().filter(|(_, counts)| counts[5] + counts[6] > 0).count()
    ));
    table.publish();
}

fn counts(report: &Value) -> Counts {
    let findings = report["findings"].as_array().expect("a list");
    for finding in findings.iter().filter(|finding| finding["proved"] == false) {
        eprintln!("unproved {}: {}", finding["id"], finding["unproved_because"]);
    }
    let mut counts = vec![report["classes"].as_u64().expect("a count") as usize];
    for kind in ["deadlock", "early-read"] {
        let those = || findings.iter().filter(|finding| finding["kind"] == kind);
        counts.extend([those().count(), those().filter(|finding| finding["proved"] == true).count()]);
    }
    counts
}

/// Its warnings of each pattern, from the two detectors that give them.
fn findbugs(jdk8: &Jdk, jars: &[PathBuf]) -> Counts {
    let mut java = Command::new(jdk8.tool("java"));
    java.args([
        "-XX:TieredStopAtLevel=1",
        "-cp",
        "/usr/share/java/findbugs.jar",
        "edu.umd.cs.findbugs.FindBugs2",
    ]);
    java.args(["-low", "-longBugCodes", "-effort:min", "-visitors", "InitializationChain,FindPuzzlers"]);
    let text = stdout_of(java.args(jars));
    FINDBUGS_PATTERNS.map(|pattern| text.matches(pattern).count()).into()
}
