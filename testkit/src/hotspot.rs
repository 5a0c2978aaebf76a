//! Real startups, and HotSpot's own account of them to hold a recording against.

use std::{collections::BTreeMap, env, fs, path::Path, process::Command};

use clinit_runtime::{ClassRun, Reason, Run};

use crate::Jdk;

/// The compiler on an empty class.
pub const JAVAC: &[&str] = &["javac", "Hello.java"];
/// Maven on an empty project.
pub const MAVEN: &[&str] = &["mvn", "-o", "-q", "-Dmaven.repo.local=repository", "validate"];
/// Clojure on a constant.
pub const CLOJURE: &[&str] = &["clojure", "-e", "1"];

/// Has the JVM list each initialization in `init.log`. JDK 8 cannot.
pub const LOG_OPTION: &str = "-Xlog:class+init=info:file=init.log:none:filecount=0";
/// Has the JVM save its counters in `counters`. Logging takes time inside initializers, so use one or the other.
pub const COUNTERS_OPTION: &str = "-XX:PerfDataSaveFile=counters";

const POM: &str = "<project><modelVersion>4.0.0</modelVersion>\
    <groupId>a</groupId><artifactId>b</artifactId><version>1</version></project>";

/// A new folder with the files that those startups read.
pub fn project() -> tempfile::TempDir {
    let folder = tempfile::tempdir().expect("a temporary folder");
    for (name, text) in [("Hello.java", "class Hello {}"), ("pom.xml", POM)] {
        fs::write(folder.path().join(name), text).expect("a writable folder");
    }
    folder
}

impl Jdk {
    /// Makes this the JDK that a command finds, by `PATH` or by `JAVA_HOME`.
    pub fn select<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        let path = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths([self.home.join("bin")].into_iter().chain(env::split_paths(&path)));
        command.env("PATH", path.expect("a path")).env("JAVA_HOME", &self.home)
    }
}

/// The classes that these lines of `init.log` initialize.
pub fn logged<'a>(lines: impl Iterator<Item = &'a str>) -> impl Iterator<Item = &'a str> {
    lines.filter_map(|line| line.split_once(" Initializing '")?.1.split('\'').next())
}

/// How often each name occurs, less what tells namesakes apart.
pub fn tally<'a>(names: impl Iterator<Item = &'a str>) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for name in names {
        let stem = ["$$Lambda", "$$Hidden", "+0x", "@"]
            .iter()
            .fold(name, |name, end| name.split_once(end).map_or(name, |(stem, _)| stem));
        *counts.entry(stem.replace('/', ".")).or_default() += 1;
    }
    counts
}

/// The share of the static initializers in the folder's log that were recorded, and the names of the others.
pub fn coverage<'a>(folder: &Path, recorded: impl Iterator<Item = &'a str>) -> (f64, Vec<String>) {
    let log = fs::read_to_string(folder.join("init.log")).expect("the JVM's log");
    let mut logged = tally(logged(log.lines().filter(|line| !line.contains("(no method)"))));
    let (all, recorded) = (logged.values().sum::<usize>(), tally(recorded));
    logged.retain(|name, count| {
        *count = count.saturating_sub(recorded.get(name).copied().unwrap_or(0));
        *count > 0
    });
    (1.0 - logged.values().sum::<usize>() as f64 / all as f64, logged.into_keys().collect())
}

/// The summed exclusive time of the outermost initializers, as a multiple of `sun.cls.classInitTime` in the
/// folder's counters.
pub fn against_counter(folder: &Path, run: &Run) -> f64 {
    let counters = fs::read(folder.join("counters")).expect("the JVM's counters");
    let outermost = run.classes.iter().filter(|class| is_outermost(run, class));
    let recorded: u64 = outermost.map(|class| class.timing.exclusive_ns()).sum();
    recorded as f64 / counter(&counters, "sun.cls.classInitTime").expect("the counter") as f64
}

/// Whether no other initializer was running around it.
fn is_outermost(run: &Run, class: &ClassRun) -> bool {
    let is_super = matches!(class.reason, Reason::Superclass | Reason::Interface);
    class.parent.is_none_or(|parent| is_super && is_outermost(run, &run[parent]))
}

/// An entry of a saved `hsperfdata` file has a 20-byte header that ends with the offset of its value, and then its name.
fn counter(data: &[u8], name: &str) -> Option<u64> {
    let name = [name.as_bytes(), b"\0"].concat();
    let entry = &data[data.windows(name.len()).position(|window| window == name)? - 20..];
    let offset = u32::from_le_bytes(*entry[16..].first_chunk()?);
    Some(u64::from_le_bytes(*entry[offset as usize..].first_chunk()?))
}
