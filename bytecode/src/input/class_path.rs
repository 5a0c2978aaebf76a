//! A class path as `java -cp` takes it.

use std::{
    env,
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
};

/// Splits a class path at each `:`, or on Windows `;`. An empty element is the current folder, and `dir/*` stands
/// for the jars in `dir`, by name.
pub fn split_class_path(class_path: impl AsRef<OsStr>) -> Vec<PathBuf> {
    let or_here = |path: &Path| if path.as_os_str().is_empty() { ".".into() } else { path.to_owned() };
    let expand = |element: PathBuf| match element.parent() {
        // A folder that is not there stays as it was written, to be reported.
        Some(folder) if element.ends_with("*") && or_here(folder).is_dir() => jars_in(&or_here(folder)),
        _ => vec![or_here(&element)],
    };
    env::split_paths(&class_path).flat_map(expand).collect()
}

pub(super) fn jars_in(folder: &Path) -> Vec<PathBuf> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut jars: Vec<_> =
        files.filter(|file| file.extension().is_some_and(|end| end == "jar" || end == "JAR")).collect();
    jars.sort();
    jars
}
