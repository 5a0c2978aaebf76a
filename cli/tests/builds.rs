//! The Maven and Gradle builds in `examples/`, run offline. They are a test binary of their own, so that their load
//! does not disturb the recordings' tests.
#![cfg(all(target_os = "linux", target_env = "gnu"))]

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use clinit_testkit::{jdks, program, skip, stdout_of};
use tempfile::TempDir;

const SLOW: &str = "static { try { Thread.sleep(3000); } catch (InterruptedException e) {} }";
/// Far from both no change and the sleep, so that no noise reaches it.
const SETTINGS: [&str; 2] = ["clinit.limit=500ms", "clinit.runs=3"];
const DEADLOCK: &str = "package shop;
    public class Pool { public static final Pool EMPTY = new Fixed(); public static class Fixed extends Pool {} }";

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Takes an example through the life of a project. `tool` gives the command that builds and checks it.
fn follow(example: &str, jar: &str, property_flag: &str, tool: impl Fn() -> Command) {
    let Some(jdk) = jdks().into_iter().next() else { return };
    let copy = tempfile::Builder::new().prefix("it's a ").tempdir().unwrap();
    stdout_of(Command::new("cp").arg("-R").arg(workspace().join("examples/.")).arg(copy.path()));
    let [project, sources, base] = [example, "src/shop", "base.jar"].map(|name| copy.path().join(name));
    let own = Path::new(env!("CARGO_BIN_EXE_clinit")).with_file_name("");
    let inherited = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([own].into_iter().chain(env::split_paths(&inherited))).unwrap();
    let build = |passes: bool, message: &str| {
        let mut command = tool();
        command.current_dir(&project).env("PATH", &path).env("JAVA_HOME", &jdk.home);
        command.args(SETTINGS.map(|setting| format!("{property_flag}{setting}")));
        command.args(base.exists().then(|| format!("{property_flag}clinit.base={}", base.display())));
        let output = command.output().unwrap();
        let log = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(output.status.success() == passes && log.contains(message), "{log}");
        assert!(
            !log.contains("    at org.") && !log.contains("\tat "),
            "a stack trace hides the report: {log}"
        );
        log
    };

    assert!(!build(true, "0 new deadlocks").contains("(3 runs)"), "there is no base yet");
    fs::copy(project.join(jar), &base).unwrap();
    build(true, "(3 runs)");

    let prices = fs::read_to_string(sources.join("Prices.java")).unwrap();
    fs::write(sources.join("Prices.java"), prices.replacen('{', &format!("{{ {SLOW}"), 1)).unwrap();
    let log = build(false, "Regressed: ");
    assert!(log.lines().any(|line| line.contains("slower") && line.contains("shop.Prices")), "{log}");

    fs::write(sources.join("Pool.java"), DEADLOCK).unwrap();
    assert!(!build(false, "cycle:shop.Pool").contains("(3 runs)"), "the check comes first");
}

/// A file that a test needs. Without it, the test is skipped.
fn needed(path: PathBuf, what: &str) -> Option<PathBuf> {
    if !path.exists() {
        skip(what);
        return None;
    }
    Some(path)
}

#[test]
fn maven() {
    let debian = Path::new("/usr/share/maven-repo");
    let plugin = debian.join("org/apache/maven/plugins/maven-antrun-plugin/3.1.0");
    let Some((mvn, _)) = program("mvn").zip(needed(plugin, "the Maven plugins that .ci/run lists")) else {
        return;
    };
    // Maven writes into its repository, even offline.
    let repository = TempDir::new().unwrap();
    stdout_of(Command::new("cp").arg("-Rs").arg(debian.join(".")).arg(repository.path()));
    follow("maven", "target/shop.jar", "-D", || {
        let mut command = Command::new(&mvn);
        command.args(["--batch-mode", "--offline", "verify"]).env("MAVEN_OPTS", "-XX:TieredStopAtLevel=1");
        command.arg(format!("-Dmaven.repo.local={}", repository.path().display()));
        command
    });
}

#[test]
fn gradle() {
    let gradle = workspace().join(".cache/gradle/bin/gradle");
    let Some(gradle) = needed(gradle, "Gradle in .cache/gradle, where .ci/run puts it") else { return };
    let home = TempDir::new().unwrap();
    follow("gradle", "build/libs/shop.jar", "-P", || {
        let mut command = Command::new(&gradle);
        command.args(["--offline", "--no-daemon", "-Dorg.gradle.jvmargs=-XX:TieredStopAtLevel=1", "check"]);
        command.env("GRADLE_USER_HOME", home.path());
        command
    });
}
