//! Where a JDK keeps its classes.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use super::class_path::jars_in;

/// The home of the JDK that `JAVA_HOME` names, else of the `java` on `PATH`.
pub fn installed_jdk() -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let on_path = env::split_paths(&path).filter_map(|folder| {
        let java = folder.join(format!("java{}", env::consts::EXE_SUFFIX)).canonicalize().ok()?;
        Some(java.parent()?.parent()?.to_owned())
    });
    let named = env::var_os("JAVA_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
    named.into_iter().chain(on_path).find(|home| Jdk::at(home).is_some())
}

pub(super) struct Jdk {
    /// Its image, or before Java 9 its jars.
    pub files: Vec<PathBuf>,
    /// Its feature release, such as 17.
    pub release: Option<u32>,
}

impl Jdk {
    pub fn at(home: &Path) -> Option<Self> {
        // A bundle for macOS, and the JRE within a JDK 8.
        [home.to_owned(), home.join("Contents/Home"), home.join("jre")].iter().find_map(|home| {
            let lib = home.join("lib");
            let (image, runtime) = (lib.join("modules"), lib.join("rt.jar"));
            if image.is_file() {
                return Some(Self { files: vec![image], release: release(home) });
            }
            runtime.is_file().then(|| {
                let mut files = [jars_in(&lib), jars_in(&lib.join("ext"))].concat();
                files.sort_by_key(|jar| *jar != runtime);
                Self { files, release: Some(8) }
            })
        })
    }
}

fn release(home: &Path) -> Option<u32> {
    let text = fs::read_to_string(home.join("release")).ok()?;
    let (_, version) = text.split_once("JAVA_VERSION=\"")?;
    version.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}
