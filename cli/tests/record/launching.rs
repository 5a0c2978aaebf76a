//! The command around the JVM: files, streams, the environment and exit statuses.

use std::{fs, os::unix::fs::symlink, process::Command};

use clinit_runtime::Scenario;
use clinit_testkit::{program, stdout_of};
use tempfile::TempDir;

use crate::support::{clinit_record, expect, on_each_jdk};

const ECHO: &str = r#"public class Main { public static void main(String[] args) {
    System.out.println(System.getProperty("kept"));
} }"#;

#[test]
fn each_jvm_of_a_script_gets_a_file() {
    on_each_jdk(ECHO, |program| {
        let temporary = program.folder.join("it's a folder");
        fs::create_dir_all(&temporary).unwrap();
        let mut command = clinit_record(program.folder);
        command.env("TMPDIR", &temporary).env("JAVA_TOOL_OPTIONS", "-Dkept='a b'");
        // The second starts after the script has ended.
        let script = "\"$0\" Main; (sleep 0.3; \"$0\" Main) & exit 3";
        command
            .args(["--backend", "native", "-o", "my run.toml", "--", "sh", "-c", script])
            .arg(program.java());
        assert_eq!(expect(&mut command, 3, "started 2 JVMs"), "a b\na b\n");
        for name in ["my run.toml", "my run.jvm-2.toml"] {
            let path = program.folder.join(name);
            assert_eq!(Scenario::load(&path).unwrap().info().name.as_deref(), Some("Main"));
            fs::remove_file(path).unwrap();
        }
        assert_eq!(fs::read_dir(temporary).unwrap().count(), 0);

        expect(clinit_record(program.folder).arg(program.java()).arg("Main"), 0, "in java.clinit.json");
        expect(
            clinit_record(program.folder).arg(program.java()).args(["-jar", "absent.jar"]),
            125,
            "ended with status 1",
        );
        expect(clinit_record(program.folder).arg(program.java()).arg("-Xmx1k"), 125, "before it initialized");
    });
}

#[test]
fn a_jvm_that_does_not_fit_runs_unharmed_or_falls_back() {
    let Some(strip) = program("strip") else { return };
    on_each_jdk(ECHO, |program| {
        // A JDK of links, but for the files by which it finds itself.
        let copy = TempDir::new().unwrap();
        let (home, copy) = (&program.jdk.home, copy.path());
        fs::create_dir_all(copy.join("lib/server")).unwrap();
        fs::create_dir(copy.join("bin")).unwrap();
        fs::copy(program.java(), copy.join("bin/java")).unwrap();
        let libjvm = "lib/server/libjvm.so";
        stdout_of(Command::new(&strip).arg(home.join(libjvm)).arg("-o").arg(copy.join(libjvm)));
        for entry in fs::read_dir(home.join("lib")).unwrap().map(Result::unwrap) {
            _ = symlink(entry.path(), copy.join("lib").join(entry.file_name()));
        }
        let mut command = clinit_record(program.folder);
        command.args(["--backend", "native"]).arg(copy.join("bin/java")).args(["-Dkept=unharmed", "Main"]);
        assert_eq!(expect(&mut command, 125, "has no symbol table"), "unharmed\n");
        assert!(!program.folder.join("java.clinit.json").exists());

        let mut command = clinit_record(program.folder);
        command.args(["-o", "out.json"]).arg(copy.join("bin/java")).args(["-Dkept=recorded", "Main"]);
        assert_eq!(expect(&mut command, 0, "has no symbol table\nthe portable one was used"), "recorded\n");
    });
}

#[test]
fn mistakes_are_found_before_the_command_runs() {
    let folder = TempDir::new().unwrap();
    let record = |output| {
        let mut command = clinit_record(folder.path());
        command.args(["-o", output, "--", "touch", "ran"]);
        command
    };
    expect(&mut record("nowhere/out.json"), 2, "its folder does not exist");
    expect(&mut record("out.txt"), 2, ".json");
    assert!(!folder.path().join("ran").exists());

    expect(&mut record("out.json"), 125, "started no JVM");
    assert!(folder.path().join("ran").exists() && !folder.path().join("out.json").exists());
    expect(clinit_record(folder.path()).arg("./missing"), 125, "cannot run `./missing`");
}
