//! JVMs that do not run as usual under an agent. Each is recorded anyway, or refused with the true cause.

use std::{
    fs::{self, Permissions},
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::Path,
    process::Command,
};

use clinit_runtime::Scenario;
use clinit_testkit::{Jdk, jdks, jdks_from, program, stdout_of};
use tempfile::TempDir;

use crate::support::{NAPPER, clinit, clinit_record, expect, napper, text};

/// An archive takes classes from jars only.
fn with_jar(jdk: &Jdk) -> TempDir {
    let folder = jdk.compile(NAPPER);
    stdout_of(
        Command::new(jdk.tool("jar"))
            .args(["cfe", "app.jar", "Main", "Main.class", "Nap.class"])
            .current_dir(&folder),
    );
    folder
}

fn jdk_25() -> Option<(Jdk, TempDir)> {
    let jdk = jdks_from(25).pop()?;
    let folder = with_jar(&jdk);
    Some((jdk, folder))
}

#[test]
fn a_jvm_that_writes_an_archive_is_refused_for_that() {
    for jdk in jdks() {
        let (folder, java) = (with_jar(&jdk), jdk.tool("java").display().to_string());
        let direct = format!("'{java}' -XX:ArchiveClassesAtExit=a.jsa -jar app.jar");
        fs::write(folder.path().join("start.sh"), format!("'{java}' -version\n{direct}")).unwrap();
        for words in [&["sh", "-c", &direct][..], &["sh", "start.sh"], &["--runs=2", "sh", "start.sh"]] {
            let output = clinit_record(folder.path()).args(words).output().unwrap();
            let stderr = text(&output.stderr);
            assert!(
                stderr.contains("as -XX:ArchiveClassesAtExit asks") && !stderr.contains("container"),
                "{stderr}"
            );
            assert!(output.status.code() == Some(125) && !folder.path().join("sh.clinit.json").exists());
        }
    }
}

#[test]
fn a_warm_up_makes_the_archive_that_a_fresh_checkout_lacks() {
    let Some((jdk, folder)) = jdk_25() else { return };
    let (folder, java) = (folder.path(), jdk.tool("java"));
    let line =
        |option, file| format!("'{}' {option} -XX:SharedArchiveFile={file} -jar app.jar", java.display());
    let visible = |file| line("-XX:+AutoCreateSharedArchive", file);
    expect(clinit_record(folder).args(["sh", "-c", &visible("a.jsa")]), 125, "add --runs");
    expect(clinit_record(folder).args(["--runs=1", "sh", "-c", &visible("a.jsa")]), 0, "recorded 1 run");
    // Only the JVM's own message tells of this one.
    let hidden = line("-XX:+AutoCreate''SharedArchive", "c.jsa");
    expect(clinit(folder, "diff").args(["--record", "--runs=1", &visible("b.jsa"), &hidden]), 0, "");
    assert!(["a.jsa", "b.jsa", "c.jsa"].iter().all(|file| folder.join(file).exists()));
}

#[test]
fn the_portable_back_end_leaves_an_aot_cache_alone() {
    let Some((jdk, folder)) = jdk_25() else { return };
    let record = |options: &[&str], message| {
        let mut command = clinit_record(folder.path());
        expect(
            command
                .args(["--backend=portable"])
                .arg(jdk.tool("java"))
                .args(options)
                .args(["-jar", "app.jar"]),
            125,
            message,
        )
    };
    let making = record(&["-XX:AOTCacheOutput=app.aot"], "would spoil the AOT cache");
    assert!(making.contains("ready\n") && !making.contains("ClassFileLoadHook"), "{making}");
    fs::write(folder.path().join("options"), "-XX:AOTMode=on -XX:AOTCache=app.aot").unwrap();
    assert_eq!(
        record(&["@options"], "starting with -XX:AOTMode=on\nrecord with --backend native"),
        "ready\n"
    );
}

#[test]
fn the_reason_for_the_portable_back_end_is_said_and_stored() {
    let Some(jdk) = jdks_from(8).into_iter().find(|jdk| jdk.version < 17) else {
        return clinit_testkit::skip("a JDK before 17");
    };
    let (folder, reason) = (jdk.compile(NAPPER), "and the native back end knows JDK 17 to 25");
    expect(clinit_record(folder.path()).args(["-o", "a.json"]).arg(jdk.tool("java")).arg("Main"), 0, reason);
    let scenario = Scenario::load(&folder.path().join("a.json")).unwrap();
    assert!(scenario.info().recording.as_ref().unwrap().fallback_reason.as_ref().unwrap().ends_with(reason));
    let line = format!("'{}' Main", jdk.tool("java").display());
    expect(clinit(folder.path(), "diff").args(["--record", "--runs=1", &line, &line]), 0, reason);
}

#[test]
fn a_launcher_may_drop_its_privileges() {
    let (Some(setpriv), Some((jdk, folder))) = (program("setpriv"), napper()) else { return };
    if fs::metadata(&folder).unwrap().uid() != 0 {
        return clinit_testkit::skip("to be root");
    }
    let closed = TempDir::new().unwrap();
    for (folder, mode) in [(&folder, 0o755), (&closed, 0o700)] {
        fs::set_permissions(folder, Permissions::from_mode(mode)).unwrap();
    }
    let record = |temporary: &Path, flags: &[&str]| {
        let mut command = clinit_record(folder.path());
        command.env("TMPDIR", temporary).args(flags).arg(&setpriv).args([
            "--reuid=65534",
            "--regid=65534",
            "--clear-groups",
        ]);
        command.arg(jdk.tool("java")).arg("Main");
        command
    };
    assert_eq!(expect(&mut record("/tmp".as_ref(), &[]), 0, "recorded Main"), "ready\n");
    for flags in [&[][..], &["--runs=1"]] {
        expect(&mut record(closed.path(), flags), 125, "set TMPDIR to a folder that every user can enter");
    }
}
