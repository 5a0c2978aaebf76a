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

/// The rules were refined on these. Those that are joined by `+` are checked together.
const KNOWN: &str = "javapoet Saxon-HE ant antlr bcel caffeine clojure commons-io commons-lang3 commons-math3 findbugs \
    freemarker guava guice h2 icu4j jackson-databind jaxb-runtime jetty9-server joda-time js jsoup log4j-1.2 log4j-core \
    logback-classic lucene-core-8.7.0+lucene-analyzers-common-8.7.0 lucene-spatial3d-8.7.0 netty-codec-http okhttp \
    org.eclipse.jgit pdfbox2 protobuf xercesImpl xmlbeans xmlgraphics-commons";
/// These were picked before any result of theirs was seen.
const UNSEEN: &str = "antlr4-runtime bcprov byte-buddy commons-collections4 commons-compress commons-configuration2 derby \
    dom4j gson hsqldb httpclient itext5 jakarta-poi javaparser-core javassist jaxen jfreechart jna jts-core \
    mariadb-java-client postgresql quartz2 snakeyaml velocity xstream";
const COLUMNS: &str = "Input | Classes | Deadlocks | Proved | Early reads | Proved | Possible | Proved";
const FINDBUGS_PATTERNS: [&str; 2] = ["IC_SUPERCLASS_USES_SUBCLASS_DURING_INIT", "IC_INIT_CIRCULARITY"];

/// In the order of [`COLUMNS`], and then FindBugs' warnings, if it ran.
type Counts = Vec<usize>;
const DEADLOCKS: usize = 1;
const POSSIBLE: usize = 5;
const WARNINGS: usize = 7;

fn main() {
    let Some(jdk) = jdks().into_iter().next() else { return };
    let Some(jdk8) = jdks_from(8).into_iter().find(|jdk| jdk.version == 8) else { return skip("JDK 8") };
    let mut totals = Table::new(
        "survey-totals",
        "Libraries | Deadlocks proved | Median possible | Jars with a deadlock | FindBugs warns in",
    );
    totals.row("Target | 90% | 2 | |");
    let groups = [("survey", KNOWN, "used to refine the rules"), ("survey-unseen", UNSEEN, "picked unseen")];
    let most = if is_smoke_test() { 1 } else { usize::MAX };
    for (figures, names, label) in groups.into_iter().take(most) {
        let survey = |name| (name, [check(&jdk, &files(name)), findbugs(&jdk8, &files(name))].concat());
        let jars: Vec<_> = names.split_whitespace().take(most).map(survey).collect();
        publish_jars(figures, &jars);
        totals.row(format!("{} {label} | {}", jars.len(), summary(&jars)));
    }
    totals.publish();

    let mut table = Table::new("survey-platforms", COLUMNS);
    for module in ["java.base", "java.desktop"].into_iter().filter(|_| !is_smoke_test()) {
        add_row(&mut table, module, &check(&jdk, &[jdk.home.join(format!("jmods/{module}.jmod"))]));
    }
    if let Some(apk) = espresso_apk().filter(|_| !is_smoke_test()) {
        add_row(&mut table, "The Espresso APK", &check(&jdk, &[apk]));
    }
    table.publish();
}

fn files(name: &str) -> Vec<PathBuf> {
    let files: Vec<PathBuf> =
        name.split('+').map(|jar| format!("/usr/share/java/{jar}.jar").into()).collect();
    assert!(files.iter().all(|file| file.exists()), "no {files:?}: install benches/survey-packages.txt");
    files
}

fn add_row(table: &mut Table, name: &str, counts: &Counts) {
    table.row(format!("{name} | {}", counts.iter().map(count).collect::<Vec<_>>().join(" | ")));
}

fn sum<'j>(jars: impl Iterator<Item = &'j (&'j str, Counts)> + Clone) -> Counts {
    let column = |at| jars.clone().map(|jar| jar.1[at]).sum();
    (0..WARNINGS + FINDBUGS_PATTERNS.len()).map(column).collect()
}

fn publish_jars(figures: &'static str, jars: &[(&str, Counts)]) {
    let mut table = Table::new(figures, &format!("{COLUMNS} | FindBugs: subclass | Circularity"));
    let (flagged, clean): (Vec<_>, Vec<_>) = jars.iter().partition(|jar| jar.1[1..].iter().any(|&n| n > 0));
    flagged.iter().for_each(|(name, counts)| add_row(&mut table, &name.replace('+', " with "), counts));
    let names: Vec<_> = clean.iter().map(|jar| jar.0).collect();
    add_row(&mut table, &names.join(", "), &sum(clean.into_iter()));
    add_row(&mut table, &format!("All {}", jars.len()), &sum(jars.iter()));
    table.publish();
}

fn summary(jars: &[(&str, Counts)]) -> String {
    let all = sum(jars.iter());
    let (found, proved) = (all[DEADLOCKS], all[DEADLOCKS + 1]);
    let share = 100.0 * proved as f64 / found as f64;
    let mut possible: Vec<_> = jars.iter().map(|jar| jar.1[POSSIBLE]).collect();
    possible.sort_unstable();
    let median = possible[possible.len() / 2];
    let deadlocking = || jars.iter().filter(|jar| jar.1[DEADLOCKS] > 0);
    format!(
        "{} | {} | {} | {}",
        judged(format!("{proved} of {found}, {share:.0}%"), share >= 90.0),
        judged(median.to_string(), median <= 2),
        deadlocking().count(),
        deadlocking().filter(|jar| jar.1[WARNINGS..].iter().any(|&n| n > 0)).count()
    )
}

/// A proof makes a finding of a possible hazard, so each is counted where a plain check lists it.
fn check(jdk: &Jdk, inputs: &[PathBuf]) -> Counts {
    let report = |flags: &[&str]| -> Value {
        let mut command = Command::new(clinit_binary());
        command.arg("check").args(inputs).args(flags).args(["--format", "json", "--jdk"]).arg(&jdk.home);
        serde_json::from_slice(&command.output().expect("clinit runs").stdout).expect("a report")
    };
    let (plain, tried) = (report(&[]), report(&["--prove"]));
    let list = |report: &Value, key: &str| report[key].as_array().expect("a list").clone();
    let (proved, unproved): (Vec<_>, Vec<_>) =
        list(&tried, "findings").into_iter().partition(|finding| finding["proved"] == true);
    for finding in unproved {
        eprintln!("unproved {}: {}", finding["id"], finding["unproved_because"]);
    }
    let of_kind = |kind: &str| list(&plain, "findings").into_iter().filter(|it| it["kind"] == kind).collect();
    let mut counts = vec![plain["classes"].as_u64().expect("a count") as usize];
    for those in [of_kind("deadlock"), of_kind("early-read"), list(&plain, "possible")] {
        let is_proved = |finding: &&Value| proved.iter().any(|other| other["id"] == finding["id"]);
        counts.extend([those.len(), those.iter().filter(is_proved).count()]);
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
