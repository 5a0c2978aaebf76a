//! Debian's builds of libraries with known deadlocks.

use std::path::{Path, PathBuf};

use clinit_analysis::hazards::{Finding, Hazard, Proof, Reach};
use clinit_prover::Prover;
use clinit_testkit::{jdks, skip};

use crate::findings;

fn assert_deadlock(package: &str, jars: &[&str], class: &str) {
    let jars: Vec<PathBuf> = jars.iter().map(|jar| Path::new("/usr/share/java").join(jar)).collect();
    if !jars.iter().all(|jar| jar.exists()) {
        return skip(package);
    }
    for jdk in jdks() {
        let found = findings(&jdk, &jars, Reach::Public);
        let is_it = |finding: &&Finding| {
            finding.hazard == Hazard::Cycle && finding.classes.iter().any(|it| it.name == class)
        };
        let prover = Prover::new(&jdk.home, jars.clone()).unwrap();
        assert_eq!(found.iter().find(is_it).map(|finding| prover.prove(finding)), Some(Proof::Proved));
    }
}

#[test]
fn javapoet() {
    assert_deadlock("libjavapoet-java", &["javapoet.jar"], "com.squareup.javapoet.TypeName");
}

#[test]
fn log4j() {
    assert_deadlock("liblog4j1.2-java", &["log4j-1.2.jar"], "org.apache.log4j.Priority");
}

#[test]
fn netty() {
    let jars = ["netty-codec-http.jar", "netty-codec.jar", "netty-buffer.jar", "netty-common.jar"];
    assert_deadlock("libnetty-java", &jars, "io.netty.handler.codec.http.EmptyHttpHeaders");
}
