//! `clinit advise` on real recordings.

use std::{path::Path, process::Command};

use clinit_testkit::{jdks, stdout_of};
use serde_json::Value;

use crate::support::{clinit, clinit_record, expect, on_each_jdk, report};

const TABLES: &str = r#"
public class Main {
    public static void main(String[] args) throws Exception {
        System.out.println(Tables.name() + Loop.FOUND);
        Class.forName("Registers");
    }
    static String nap(String name) { try { Thread.sleep(40); } catch (InterruptedException e) {} return name; }
}
class Tables {
    static final String BASE = Main.nap("base");
    static final String NAME = Main.nap(BASE);
    static final String SPARE = Main.nap(BASE);
    static final String OTHER;
    static {
        String text;
        try { text = Main.nap("other"); } catch (RuntimeException e) { text = ""; }
        OTHER = text;
    }
    static String name() { return NAME; }
}
class Loop { static final String FOUND = Main.nap("loop"); }
class Registers { static { Main.nap("plugin"); } }"#;

fn lazy(advice: &Value) -> Vec<String> {
    let lazy = advice["advice"].as_array().unwrap().iter().filter(|one| one["action"] == "lazy");
    assert!(lazy.clone().all(|one| one["saves_min_ns"] == 0 && one["evidence"].is_string()));
    let mut names: Vec<_> = lazy
        .map(|one| format!("{} {} {}", one["class"].as_str().unwrap(), one["field"], one["line"]))
        .collect();
    names.sort();
    names
}

#[test]
fn only_what_startup_was_not_seen_to_need_is_offered() {
    on_each_jdk(TABLES, |program| {
        let advise = |flags: &[&str]| report(clinit(program.folder, "advise").args(flags), 0);
        program.record_into("plain.json", &[], &[]);
        assert_eq!(lazy(&advise(&["plain.json"])), ["Tables null null"]);
        assert_eq!(lazy(&advise(&["plain.json", "--classpath=."])), [""; 0]);

        program.record_into("deep", &["--deep", "--runs=3"], &[]);
        let advice = advise(&["deep"]);
        assert_eq!(lazy(&advice), [r#"Tables "OTHER" 16"#, r#"Tables "SPARE" 12"#]);
        assert!(advice["recordings"]["samples_ns"].as_array().unwrap().contains(&advice["startup_ns"]));
    });
}

fn cache_advice(folder: &Path, java: &Path, options: &[&str]) -> (Option<Value>, Value) {
    expect(
        clinit_record(folder)
            .args(["-o", "out.json"])
            .arg(java)
            .args(options)
            .args(["-cp", "app.jar", "Main"]),
        0,
        "recorded",
    );
    let advice = report(clinit(folder, "advise").arg("out.json"), 0);
    (advice["advice"].as_array().unwrap().iter().find(|one| one["action"] == "cache").cloned(), advice)
}

#[test]
fn the_flags_for_a_cache_work_and_it_is_not_advised_twice() {
    let source = r#"// Main.java
        public class Main { public static void main(String[] args) throws Exception { javax.xml.parsers.DocumentBuilderFactory.newInstance().newDocumentBuilder(); } }"#;
    for jdk in jdks() {
        let (folder, java) = (jdk.compile(source), jdk.tool("java"));
        stdout_of(Command::new(jdk.tool("jar")).args(["cf", "app.jar", "Main.class"]).current_dir(&folder));
        let (cache, advice) = cache_advice(folder.path(), &java, &[]);
        assert!(advice["recording"]["compilers_ns"].as_u64() > Some(0));
        let cache = cache.unwrap();
        let [train, run] = [0, 1].map(|position| cache["flags"][position].as_str().unwrap());
        assert_eq!(train.contains("AOT"), jdk.version >= 25);
        let what_if = report(clinit(folder.path(), "run").args(["out.json", "--cache"]), 0);
        assert_eq!(what_if["what_if"]["saves_max_ns"], cache["saves_max_ns"]);

        let (unused, advice) = cache_advice(folder.path(), &java, &[run]);
        assert!(
            unused.is_some()
                && advice["not_looked_at"][0].as_str().unwrap().starts_with("Why the JVM took none")
        );
        stdout_of(Command::new(&java).args([train, "-cp", "app.jar", "Main"]).current_dir(&folder));
        let (again, advice) = cache_advice(folder.path(), &java, &[run]);
        assert!(again.is_none() && advice["not_looked_at"][0].as_str().unwrap().contains("already uses one"));
    }
}

#[test]
fn a_jar_is_said_to_be_out_of_a_caches_reach_exactly_if_it_is() {
    for jdk in jdks() {
        let folder =
            jdk.compile("// Main.java\npublic class Main { public static void main(String[] args) {} }");
        stdout_of(
            Command::new(jdk.tool("jar")).args(["cf", "my app.jar", "Main.class"]).current_dir(&folder),
        );
        let (words, java) = (["-cp", "my app.jar", "Main"], || Command::new(jdk.tool("java")));
        stdout_of(java().arg("-XX:ArchiveClassesAtExit=a.jsa").args(words).current_dir(&folder));
        let log = stdout_of(
            java().args(["-XX:SharedArchiveFile=a.jsa", "-Xlog:class+load"]).args(words).current_dir(&folder),
        );
        expect(
            clinit_record(folder.path()).args(["-o", "out.json"]).arg(jdk.tool("java")).args(words),
            0,
            "recorded",
        );
        let advice = report(clinit(folder.path(), "advise").arg("out.json"), 0);
        assert_eq!(
            advice["not_looked_at"].to_string().contains("Move the jars"),
            !log.contains(" Main source: shared")
        );
    }
}
