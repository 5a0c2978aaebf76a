//! `clinit check` beside the tools that read the same code, and its memory on a whole JDK.

use std::process::{Command, Stdio};

use clinit_benches::{clinit_binary, is_smoke_test, side_by_side};
use clinit_testkit::{espresso_apk, jdks, program};
use criterion::{Criterion, criterion_group, criterion_main};

const GUAVA: &str = "/usr/share/java/guava.jar";

/// Findings are no failure.
fn run(command: &mut Command) {
    let status = command.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap();
    assert!(matches!(status.code(), Some(0 | 1)), "{command:?}: {status}");
}

fn check(criterion: &mut Criterion) {
    let (clinit, Some(jdk)) = (clinit_binary(), jdks().into_iter().next()) else { return };
    let check = || {
        let mut command = Command::new(&clinit);
        command.arg("check").env("JAVA_HOME", &jdk.home);
        command
    };
    let jdeps = || run(Command::new(jdk.tool("jdeps")).args(["-v", GUAVA]));
    side_by_side(criterion, "check of Guava against jdeps", || run(check().arg(GUAVA)), jdeps);
    if let (Some(apk), Some(dexdump)) = (espresso_apk(), program("dexdump")) {
        let dexdump = || run(Command::new(&dexdump).arg("-d").arg(&apk));
        side_by_side(criterion, "check of Espresso against dexdump", || run(check().arg(&apk)), dexdump);
    }
    for jdk in jdks().into_iter().filter(|_| !is_smoke_test()) {
        let mut timed = Command::new("/usr/bin/time");
        timed.args([
            "--quiet",
            "--format",
            &format!("check of all of JDK {}: %e s, %M KiB at its peak", jdk.version),
        ]);
        timed
            .arg(&clinit)
            .arg("check")
            .arg(&jdk.home)
            .arg("--no-jdk")
            .stdout(Stdio::null())
            .status()
            .unwrap();
    }
}

criterion_group!(benches, check);
criterion_main!(benches);
