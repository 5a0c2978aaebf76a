//! What clinit's tests share: scenarios, and the programs that they run. A test that lacks a program says so and
//! skips, except when `CI=true`.

mod android;
#[cfg(doctest)]
mod doctests;
pub mod generate;
pub mod hotspot;
pub mod libraries;
pub mod oracle;
mod packages;
pub mod perfetto;
pub mod proto;
pub mod shop;
mod sketch;

use std::{
    env, fs,
    io::Write,
    path::{Path, PathBuf},
    process::Command,
};

pub use android::{api_demos_apk, espresso_apk, smali};
pub use packages::{npm_file, wheel_file};
pub use sketch::sketch;

/// An installed JDK.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Jdk {
    /// Its feature release, such as 17.
    pub version: u32,
    /// Its `JAVA_HOME`.
    pub home: PathBuf,
}

impl Jdk {
    fn at(home: &Path) -> Option<Self> {
        // Some builds of the older releases have no `release` file.
        let text = fs::read_to_string(home.join("release")).ok().or_else(|| {
            let output = Command::new(home.join("bin/java")).arg("-fullversion").output().ok()?;
            String::from_utf8(output.stderr).ok()
        })?;
        let (_, version) = text.split_once("JAVA_VERSION=\"").or(text.split_once("version \""))?;
        let version =
            version.trim_start_matches("1.").split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
        let jdk = Self { version, home: home.canonicalize().ok()? };
        jdk.tool("javac").exists().then_some(jdk)
    }

    /// The path of one of its programs, such as `java`.
    pub fn tool(&self, name: &str) -> PathBuf {
        self.home.join("bin").join(format!("{name}{}", env::consts::EXE_SUFFIX))
    }

    /// Compiles `sources` into a new folder. A line such as `// a/B.java` begins each file; one that is not Java is
    /// copied there.
    ///
    /// # Panics
    /// If they do not compile.
    pub fn compile(&self, sources: &str) -> tempfile::TempDir {
        let [originals, classes] = [(); 2].map(|()| tempfile::tempdir().expect("a temporary folder"));
        let is_heading = |line: &&str| {
            line.trim().strip_prefix("// ").is_some_and(|rest| rest.contains('.') && !rest.contains(' '))
        };
        let lines: Vec<_> = sources.trim().lines().collect();
        let mut javac = Command::new(self.tool("javac"));
        javac.args(["-J-XX:TieredStopAtLevel=1", "-encoding", "UTF-8", "-d"]).arg(classes.path());
        for file in lines.chunk_by(|_, line| !is_heading(line)) {
            let name = file[0].trim().trim_start_matches("// ");
            let path = if name.ends_with(".java") { &originals } else { &classes }.path().join(name);
            fs::create_dir_all(path.with_file_name(""))
                .and_then(|()| fs::write(&path, file[1..].join("\n")))
                .expect("a writable folder");
            javac.args(name.ends_with(".java").then_some(path));
        }
        stdout_of(&mut javac);
        classes
    }
}

/// One JDK of each installed release from 17 on, oldest first. With none, the test is skipped.
///
/// They are those in `CLINIT_TEST_JDKS`, a list like `PATH`, or else `JAVA_HOME` and those in `/usr/lib/jvm`.
pub fn jdks() -> Vec<Jdk> {
    jdks_from(17)
}

/// The same, from an older release on.
pub fn jdks_from(oldest: u32) -> Vec<Jdk> {
    let homes: Vec<PathBuf> = match env::var_os("CLINIT_TEST_JDKS") {
        Some(list) => env::split_paths(&list).collect(),
        None => {
            let installed =
                fs::read_dir("/usr/lib/jvm").into_iter().flatten().flatten().map(|entry| entry.path());
            env::var_os("JAVA_HOME").map(PathBuf::from).into_iter().chain(installed).collect()
        }
    };
    let mut jdks: Vec<_> =
        homes.iter().filter_map(|home| Jdk::at(home)).filter(|jdk| jdk.version >= oldest).collect();
    jdks.sort();
    jdks.dedup_by_key(|jdk| jdk.version);
    if jdks.is_empty() {
        skip(&format!("a JDK, {oldest} or newer"));
    }
    jdks
}

/// A program on `PATH`. Without it, the test is skipped.
pub fn program(name: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let found = env::split_paths(&path).map(|folder| folder.join(name)).find(|program| program.is_file());
    if found.is_none() {
        skip(name);
    }
    found
}

/// Says that the running test is skipped for lack of `what`.
///
/// # Panics
/// If `CI=true`.
pub fn skip(what: &str) {
    let thread = std::thread::current();
    let test = thread.name().unwrap_or("a test");
    assert!(env::var("CI").as_deref() != Ok("true"), "{test} needs {what}, and may not skip when CI=true");
    // Not `eprintln!`, which the harness hides for a test that passes.
    _ = writeln!(std::io::stderr(), "SKIPPED {test}: it needs {what}");
}

/// Runs a command and returns its standard output.
///
/// # Panics
/// If it does not succeed.
pub fn stdout_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(
        output.status.success(),
        "{command:?}: {}\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8_lossy(&output.stdout).into_owned()
}
