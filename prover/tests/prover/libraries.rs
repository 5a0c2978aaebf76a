//! Debian's builds of libraries with known deadlocks.

use std::path::{Path, PathBuf};

use clinit_testkit::{jdks, skip};

use crate::assert_proved_in;

fn assert_deadlock(package: &str, jars: &[&str], id: &str) {
    let jars: Vec<PathBuf> = jars.iter().map(|jar| Path::new("/usr/share/java").join(jar)).collect();
    if !jars.iter().all(|jar| jar.exists()) {
        return skip(package);
    }
    for jdk in jdks() {
        assert_proved_in(&jdk, &jars, &[(id, "For.CLASS")]);
    }
}

#[test]
fn javapoet() {
    assert_deadlock("libjavapoet-java", &["javapoet.jar"], "cycle:com.squareup.javapoet.TypeName");
}

#[test]
fn log4j() {
    assert_deadlock("liblog4j1.2-java", &["log4j-1.2.jar"], "cycle:org.apache.log4j.Priority");
}

#[test]
fn netty() {
    let jars = ["netty-codec-http.jar", "netty-codec.jar", "netty-buffer.jar", "netty-common.jar"];
    assert_deadlock(
        "libnetty-java",
        &jars,
        "cycle:io.netty.handler.codec.http.EmptyHttpHeaders$InstanceInitializer",
    );
}
