//! Real libraries, and a JVM's verdict on their classes.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use crate::{skip, stdout_of};

const NAMES: [&str; 11] = [
    "guava",
    "clojure",
    "jackson-databind",
    "scala-library",
    "log4j-1.2",
    "antlr",
    "joda-time",
    "netty-common",
    "netty-codec-http",
    "dexlib2",
    "commons-lang3",
];
/// What they need in order to link.
const DEPENDENCIES: [&str; 6] = [
    "jackson-core",
    "jackson-annotations",
    "netty-buffer",
    "netty-codec",
    "netty-handler",
    "netty-transport",
];

/// The source of a main class for [`unlinkable`].
pub const LINKER: &str = r#"
// Link.java
import java.nio.file.*;
public class Link {
    public static void main(String[] list) throws Exception {
        for (String name : Files.readAllLines(Paths.get(list[0]))) {
            try {
                // HotSpot links a class, and so verifies it, before it lists its constructors.
                Class.forName(name, false, Link.class.getClassLoader()).getDeclaredConstructors();
            } catch (LinkageError error) {
                System.out.println(name + " " + error.getClass().getSimpleName());
            }
        }
    }
}"#;

/// Eleven of Debian's jars, and a class path for them. JDK 8 runs all but Jackson. Without them, the test is skipped.
pub fn jars() -> Option<[Vec<PathBuf>; 2]> {
    let all: Vec<_> = NAMES
        .into_iter()
        .chain(DEPENDENCIES)
        .map(|name| Path::new("/usr/share/java").join(format!("{name}.jar")))
        .collect();
    if let Some(missing) = all.iter().find(|jar| !jar.exists()) {
        skip(&missing.display().to_string());
        return None;
    }
    Some([all[..NAMES.len()].into(), all])
}

/// The classes among `names` that do not link, each with its error. `java` has [`LINKER`] on its class path.
pub fn unlinkable(java: &mut Command, names: &[String]) -> Vec<String> {
    let list = tempfile::NamedTempFile::new().expect("a temporary file");
    fs::write(&list, names.join("\n")).expect("a writable file");
    stdout_of(java.args(["-Xverify:all", "-XX:TieredStopAtLevel=1", "Link"]).arg(list.path()))
        .lines()
        .map(str::to_owned)
        .collect()
}
