//! Recordings of javac, Maven and Clojure against HotSpot's own log and counter.

use std::{
    collections::{BTreeMap, BTreeSet},
    env, fs,
    path::Path,
};

use clinit_runtime::{ClassRun, Reason, Run};
use clinit_testkit::{Jdk, jdks, jdks_from, program};
use tempfile::TempDir;

use crate::support::{Replay, clinit_record, within_five_tries};

const POM: &str = "<project><modelVersion>4.0.0</modelVersion>\
    <groupId>a</groupId><artifactId>b</artifactId><version>1</version></project>";

#[test]
fn javac() {
    agrees_with_hotspot(&["javac", "Hello.java"]);
}

#[test]
fn maven() {
    if program("mvn").is_some() {
        agrees_with_hotspot(&["mvn", "-o", "-q", "-Dmaven.repo.local=repository", "validate"]);
    }
}

#[test]
fn clojure() {
    if program("clojure").is_some() {
        agrees_with_hotspot(&["clojure", "-e", "1"]);
    }
}

fn agrees_with_hotspot(command: &[&str]) {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    fs::write(folder.join("Hello.java"), "class Hello {}").unwrap();
    fs::write(folder.join("pom.xml"), POM).unwrap();
    for jdk in jdks() {
        // Logging takes time inside initializers, so the counter is read in a run of its own.
        let replay =
            record(folder, &jdk, "native", command, "-Xlog:class+init=info:file=init.log:none:filecount=0");
        let log = fs::read_to_string(folder.join("init.log")).unwrap();
        let logged = log.lines().filter_map(|line| line.split_once(" Initializing '")?.1.split('\'').next());
        // An enum whose constants come from the CDS archive is initialized without a line in the log.
        let logged: Vec<_> = logged.collect();
        let (graph, names) = (replay.scenario.graph(), replay.names());
        let is_enum =
            |name| graph.find(name).and_then(|class| graph.superclass(class)) == graph.find("java.lang.Enum");
        let in_log = |name: &str| logged.contains(&&*name.split('@').next().unwrap().replace('.', "/"));
        let recorded = tally(names.filter(|name| !is_enum(name) || in_log(name)));
        let differing: Vec<_> = recorded.symmetric_difference(&tally(logged.into_iter())).cloned().collect();
        assert!(differing.is_empty(), "on JDK {}: {differing:?}", jdk.version);
        assert!(replay.exact > replay.run.classes.len() * 8 / 10, "only {} times were checked", replay.exact);

        agrees_with_counter(folder, &jdk, "native", command, 0.05);
    }
    // JDK 8 has no log of initializers.
    for jdk in jdks_from(11) {
        portable_sees_most(folder, &jdk, command);
        agrees_with_counter(folder, &jdk, "portable", command, 0.15);
    }
}

fn portable_sees_most(folder: &Path, jdk: &Jdk, command: &[&str]) {
    let options = "-Xcheck:jni -Xlog:class+init=info:file=init.log:none:filecount=0";
    let replay = record(folder, jdk, "portable", command, options);
    let log = fs::read_to_string(folder.join("init.log")).unwrap();
    let with_code = log.lines().filter(|line| !line.contains("(no method)"));
    let logged = tally(with_code.filter_map(|line| line.split_once(" Initializing '")?.1.split('\'').next()));
    let recorded: BTreeMap<_, _> = tally(replay.names()).into_iter().collect();
    let (mut total, mut seen) = (0, 0);
    for (name, count) in logged {
        let found = recorded.get(&name).map_or(0, |&found| count.min(found));
        assert!(
            found == count || ["java.", "jdk.", "sun."].iter().any(|own| name.starts_with(own)),
            "{name}"
        );
        (total, seen) = (total + count, seen + found);
    }
    println!("{} on JDK {}: portable sees {seen} of {total} initializers", command[0], jdk.version);
    assert!(seen * 100 >= total * 85);
}

fn agrees_with_counter(folder: &Path, jdk: &Jdk, backend: &str, command: &[&str], tolerance: f64) {
    within_five_tries(|| {
        let run = record(folder, jdk, backend, command, "-XX:PerfDataSaveFile=counters").run;
        let counted = counter(&fs::read(folder.join("counters")).unwrap(), "sun.cls.classInitTime");
        let outermost = run.classes.iter().filter(|class| is_outermost(&run, class));
        let ratio = outermost.map(|class| class.timing.exclusive_ns()).sum::<u64>() as f64 / counted as f64;
        let (name, version, classes) = (command[0], jdk.version, run.classes.len());
        let result =
            format!("{name} on JDK {version}, {backend}: {classes} classes, {ratio:.4} of HotSpot's time");
        println!("{result}");
        ((ratio - 1.0).abs() < tolerance).then_some(()).ok_or(result)
    });
}

fn record(folder: &Path, jdk: &Jdk, backend: &str, command: &[&str], options: &str) -> Replay {
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([jdk.home.join("bin")].into_iter().chain(env::split_paths(&path))).unwrap();
    let mut recorder = clinit_record(folder);
    recorder.env("PATH", path).env("JAVA_HOME", &jdk.home).env("JAVA_TOOL_OPTIONS", options);
    recorder.args(["--backend", backend]);
    let output = recorder.args(["--keep-events", "-o", "out.json", "--"]).args(command).output().unwrap();
    let replay = Replay::of(folder, &output, 0);
    let jvm = replay.scenario.info().recording.as_ref().and_then(|recording| recording.jvm.as_ref()).unwrap();
    assert!(jvm.contains(&format!(" {}", jdk.version)), "{command:?} ran on {jvm}");
    replay
}

/// How often each name occurs, less what tells namesakes apart.
fn tally<'a>(names: impl Iterator<Item = &'a str>) -> BTreeSet<(String, usize)> {
    let mut counts = BTreeMap::new();
    for name in names {
        let stem = ["$$Lambda", "$$Hidden", "+0x", "@"]
            .iter()
            .fold(name, |name, end| name.split(end).next().unwrap());
        *counts.entry(stem.replace('/', ".")).or_default() += 1;
    }
    counts.into_iter().collect()
}

/// Whether no other initializer was running around it.
fn is_outermost(run: &Run, class: &ClassRun) -> bool {
    let is_super = matches!(class.reason, Reason::Superclass | Reason::Interface);
    class.parent.is_none_or(|parent| is_super && is_outermost(run, &run[parent]))
}

/// Reads a counter from a saved `hsperfdata` file. An entry's 20-byte header ends with the offset of its
/// value, and is followed by its name.
fn counter(data: &[u8], name: &str) -> u64 {
    let name = [name.as_bytes(), b"\0"].concat();
    let entry = &data[data.windows(name.len()).position(|window| window == name).unwrap() - 20..];
    let offset = u32::from_le_bytes(*entry[16..].first_chunk().unwrap());
    u64::from_le_bytes(*entry[offset as usize..].first_chunk().unwrap())
}
