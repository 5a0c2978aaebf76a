//! Rewritten classes, as real JVMs verify and run them.

mod assembled;
mod behaviour;
mod limits;
mod real_classes;

use std::{fs, path::Path};

use clinit_agent::rewrite::instrument;
use walkdir::WalkDir;

const HOOK: &str = "hook/Hook";

/// Replaces each class under `folder` that has an initializer, and returns their binary names.
fn instrument_folder(folder: &Path) -> Vec<String> {
    let mut names = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let path = entry.unwrap().into_path();
        let Some(name) = path.strip_prefix(folder).unwrap().to_str().unwrap().strip_suffix(".class") else {
            continue;
        };
        let result = instrument(&fs::read(&path).unwrap(), HOOK);
        if let Some(class) = result.unwrap_or_else(|unfit| panic!("{name}: {unfit}")) {
            fs::write(&path, class).unwrap();
            names.push(name.replace(std::path::MAIN_SEPARATOR, "."));
        }
    }
    names
}
