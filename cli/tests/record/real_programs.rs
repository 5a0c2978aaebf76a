//! Recordings of javac, Maven and Clojure against HotSpot's own log.

use std::{fs, path::Path};

use clinit_testkit::{
    Jdk,
    hotspot::{self, LOG_OPTION, tally},
    jdks, jdks_from, program,
};

use crate::support::{CHECK_JNI, Replay, clinit_record};

#[test]
fn javac() {
    agrees_with_hotspot(hotspot::JAVAC);
}

#[test]
fn maven() {
    if program("mvn").is_some() {
        agrees_with_hotspot(hotspot::MAVEN);
    }
}

#[test]
fn clojure() {
    if program("clojure").is_some() {
        agrees_with_hotspot(hotspot::CLOJURE);
    }
}

fn agrees_with_hotspot(command: &[&str]) {
    let folder = hotspot::project();
    let folder = folder.path();
    for jdk in jdks() {
        let replay = record(folder, &jdk, "native", command, LOG_OPTION);
        let log = fs::read_to_string(folder.join("init.log")).unwrap();
        let logged: Vec<_> = hotspot::logged(log.lines()).collect();
        // An enum whose constants come from the CDS archive is initialized without a line in the log.
        let (graph, names) = (replay.scenario.graph(), replay.names());
        let is_enum =
            |name| graph.find(name).and_then(|class| graph.superclass(class)) == graph.find("java.lang.Enum");
        let in_log = |name: &str| logged.contains(&&*name.split('@').next().unwrap().replace('.', "/"));
        let recorded = tally(names.filter(|name| !is_enum(name) || in_log(name)));
        let logged = tally(logged.into_iter());
        let differing: Vec<_> = recorded
            .keys()
            .chain(logged.keys())
            .filter(|&name| recorded.get(name) != logged.get(name))
            .collect();
        assert!(differing.is_empty(), "on JDK {}: {differing:?}", jdk.version);
        assert!(replay.exact > replay.run.classes.len() * 8 / 10, "only {} times were checked", replay.exact);
    }
    for jdk in jdks_from(11) {
        let replay =
            record(folder, &jdk, "portable", command, &format!("{} {LOG_OPTION}", CHECK_JNI.join(" ")));
        let (share, mut missed) = hotspot::coverage(folder, replay.names());
        missed.retain(|name| !["java.", "jdk.", "sun."].iter().any(|own| name.starts_with(own)));
        assert!(share >= 0.85 && missed.is_empty(), "on JDK {}: {share}, {missed:?}", jdk.version);
    }
}

fn record(folder: &Path, jdk: &Jdk, backend: &str, command: &[&str], options: &str) -> Replay {
    let mut recorder = clinit_record(folder);
    jdk.select(&mut recorder).env("JAVA_TOOL_OPTIONS", options).args(["--backend", backend]);
    let output = recorder.args(["--keep-events", "-o", "out.json", "--"]).args(command).output().unwrap();
    let replay = Replay::of(folder, &output, 0);
    let jvm = replay.scenario.info().recording.as_ref().and_then(|recording| recording.jvm.as_ref()).unwrap();
    assert!(jvm.contains(&format!(" {}", jdk.version)), "{command:?} ran on {jvm}");
    replay
}
