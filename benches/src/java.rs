//! The Java programs in `benches/programs`, each built before and after its change.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use clinit_testkit::{Jdk, skip, stdout_of};
use tempfile::TempDir;

/// Debian's `libjackson2-databind-java` and `libguava-java`.
const JARS: [&str; 4] = ["jackson-core", "jackson-databind", "jackson-annotations", "guava"];

/// A compiled program. Its sources are those of its folder and of `common/`; the files in `after/` replace some of them.
pub struct Program {
    folder: TempDir,
    /// The words that run it as it was.
    pub before: Vec<String>,
    /// The words that run it with the change made.
    pub after: Vec<String>,
}

fn sources(folder: &Path) -> Vec<PathBuf> {
    let files =
        fs::read_dir(folder).expect("the program's folder").map(|entry| entry.expect("an entry").path());
    files.filter(|file| file.is_file()).collect()
}

impl Program {
    /// Compiles the program of this name, or skips if its libraries are not installed.
    pub fn build(name: &str, jdk: &Jdk) -> Option<Self> {
        let original = crate::workspace().join("benches/programs").join(name);
        let text: String =
            sources(&original).iter().map(|file| fs::read_to_string(file).expect("a source file")).collect();
        let jars = JARS
            .iter()
            .filter(|jar| text.contains(if **jar == "guava" { "com.google" } else { "com.fasterxml" }));
        let jars: Vec<_> = jars.map(|jar| format!("/usr/share/java/{jar}.jar")).collect();
        if let Some(missing) = jars.iter().find(|jar| !Path::new(jar).exists()) {
            skip(missing);
            return None;
        }
        let folder = TempDir::new().expect("a temporary folder");
        let [before, after] = ["before", "after"].map(|side| {
            let classes = folder.path().join(side);
            let class_path = [&[classes.display().to_string()], &jars[..]].concat().join(":");
            let mut files = sources(&original);
            if side == "after" {
                files.retain(|file| !original.join("after").join(file.file_name().expect("a name")).exists());
                files.extend(sources(&original.join("after")));
            }
            stdout_of(
                Command::new(jdk.tool("javac"))
                    .args(["-cp", &class_path, "-d"])
                    .arg(&classes)
                    .arg("-sourcepath")
                    .arg(original.with_file_name("common"))
                    .args(files),
            );
            vec![jdk.tool("java").display().to_string(), "-cp".into(), class_path, "Main".into()]
        });
        Some(Self { folder, before, after })
    }

    /// A place for files, which go when the program does.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}
