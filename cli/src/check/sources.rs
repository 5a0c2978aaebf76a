//! Finds the source files of compiled classes, for SARIF's paths.

use std::{
    cell::{OnceCell, RefCell},
    cmp::Reverse,
    collections::HashMap,
    env,
    ffi::{OsStr, OsString},
    fs::{self, File},
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Result, anyhow};
use clinit_report::{SourceFiles, SourceLine};
use walkdir::{DirEntry, WalkDir};

const SOURCE_EXTENSIONS: [&str; 6] = ["java", "kt", "kts", "scala", "groovy", "aj"];
const BUILD_OUTPUT: [&str; 5] = ["build", "target", "out", "bin", "node_modules"];
/// What lies beside a module's build output, and not beside a package that is called `build`.
const MODULE_MARKS: [&str; 7] =
    ["src", "pom.xml", "build.gradle", "build.gradle.kts", "build.sbt", "build.xml", "package.json"];
const LARGEST_SOURCE: u64 = 16 << 20;

/// The folders in which to look. Nothing is listed until a file is asked for.
pub struct Repository {
    trees: Vec<Tree>,
    inputs: Vec<PathBuf>,
    by_name: OnceCell<HashMap<OsString, Vec<Candidate>>>,
    chosen: RefCell<HashMap<[String; 2], Option<Source>>>,
}

struct Tree {
    folder: PathBuf,
    /// The folder, at or above that one, from which paths are given.
    root: PathBuf,
}

struct Candidate {
    absolute: PathBuf,
    from_root: Vec<String>,
}

struct Source {
    from_root: Vec<String>,
    text: String,
}

impl Repository {
    /// Without `source_roots`, it is the Git repository that holds the working directory, if there is one.
    pub fn new(source_roots: &[PathBuf], inputs: &[PathBuf]) -> Result<Self> {
        let here = env::current_dir().and_then(fs::canonicalize).ok();
        let mut trees = Vec::new();
        for given in source_roots {
            let folder = fs::canonicalize(given).ok().filter(|folder| folder.is_dir());
            let folder =
                folder.ok_or_else(|| anyhow!("--source-root {} is not a folder", given.display()))?;
            // A checkout may come without its .git, and is then taken to be the working directory.
            let checkout = here.as_deref().filter(|here| folder.starts_with(here));
            trees.push(Tree { root: git_root(&folder).or(checkout).unwrap_or(&folder).into(), folder });
        }
        if let Some(root) = here.as_deref().and_then(git_root).filter(|_| trees.is_empty()) {
            trees.push(Tree { folder: root.into(), root: root.into() });
        }
        let inputs = inputs.iter().filter_map(|input| fs::canonicalize(input).ok()).collect();
        Ok(Self { trees, inputs, by_name: OnceCell::new(), chosen: RefCell::default() })
    }

    fn list(&self) -> HashMap<OsString, Vec<Candidate>> {
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for Tree { folder, root } in &self.trees {
            let entries = WalkDir::new(folder).sort_by_file_name().into_iter();
            for entry in entries.filter_entry(|entry| !is_skipped(entry)).flatten().filter(is_source) {
                let segments = entry.path().strip_prefix(root).unwrap_or(entry.path()).iter();
                let from_root = segments.map(|segment| segment.to_string_lossy().into()).collect();
                let candidate = Candidate { absolute: entry.path().into(), from_root };
                by_name.entry(entry.file_name().into()).or_default().push(candidate);
            }
        }
        by_name
    }

    /// Of several modules with this file, the one nearest to an input wins, and then main code over tests.
    fn choose(&self, package: &str, file: &str) -> Option<Source> {
        let mut candidates = Vec::from_iter(self.by_name.get_or_init(|| self.list()).get(OsStr::new(file))?);
        candidates.sort_by_key(|Candidate { absolute, from_root }| {
            let shared = |input: &PathBuf| input.iter().zip(absolute).take_while(|(a, b)| a == b).count();
            let is_a_test = from_root.iter().any(|folder| folder == "test" || folder.ends_with("Test"));
            (Reverse(self.inputs.iter().map(shared).max()), is_a_test)
        });
        candidates.into_iter().find_map(|Candidate { absolute, from_root }| {
            let mut bytes = Vec::new();
            File::open(absolute).ok()?.take(LARGEST_SOURCE).read_to_end(&mut bytes).ok()?;
            let text = String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned();
            (declared_package(&text) == package).then(|| Source { from_root: from_root.clone(), text })
        })
    }
}

impl SourceFiles for Repository {
    fn find(&self, package: &str, file: &str, line: u32) -> Option<SourceLine> {
        let mut chosen = self.chosen.borrow_mut();
        let source =
            chosen.entry([package.into(), file.into()]).or_insert_with(|| self.choose(package, file));
        let Source { from_root, text } = source.as_ref()?;
        // Kotlin numbers inlined code past the end of its file.
        let text = text.lines().nth((line as usize).saturating_sub(1)).unwrap_or_default().trim_end();
        let [whole, words] = [text, text.trim_start()].map(|text| text.encode_utf16().count());
        Some(SourceLine { path: from_root.clone(), columns: [whole - words + 1, whole + 1] })
    }
}

/// In a worktree or a submodule, `.git` is a file.
fn git_root(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|above| above.join(".git").exists())
}

/// Hidden folders, other repositories and build output.
fn is_skipped(entry: &DirEntry) -> bool {
    if entry.depth() == 0 || !entry.file_type().is_dir() {
        return false;
    }
    let (name, path) = (entry.file_name().to_string_lossy(), entry.path());
    let is_in_a_module =
        || MODULE_MARKS.iter().chain(&[".git"]).any(|mark| path.with_file_name(mark).exists());
    name.starts_with('.')
        || (BUILD_OUTPUT.contains(&&*name) && is_in_a_module())
        || path.join(".git").exists()
}

/// A link is left out, since code scanning shows nothing in one.
fn is_source(entry: &DirEntry) -> bool {
    let extension = entry.path().extension().unwrap_or_default();
    entry.file_type().is_file() && SOURCE_EXTENSIONS.iter().any(|known| extension == *known)
}

/// The folder proves nothing, since a Kotlin or Scala file may lie anywhere. Scala may declare a package in parts.
fn declared_package(text: &str) -> String {
    let code = without_comments(text);
    let mut parts = Vec::new();
    for statement in code.split(['\n', ';']) {
        match Vec::from_iter(statement.split_whitespace().take(3))[..] {
            ["package", "object", name] | ["package", name, ..] => {
                parts.push(name.trim_end_matches(['{', ':']))
            }
            // Kotlin's annotations of a file come first, and may take several lines.
            _ if parts.is_empty() && !statement.contains('{') => {}
            [] | ["import", ..] => {}
            _ => break,
        }
    }
    parts.join(".").replace('`', "")
}

fn without_comments(mut text: &str) -> String {
    let mut code = String::new();
    while let Some((before, after)) = text.split_once('/') {
        code += before;
        text = match after.as_bytes().first() {
            Some(b'/') => after.find('\n').map_or("", |end| &after[end..]),
            Some(b'*') => after[1..].split_once("*/").map_or("", |(_, rest)| rest),
            _ => after,
        };
    }
    code + text
}

#[cfg(test)]
mod tests {
    use super::declared_package;

    #[test]
    fn the_package_is_read_as_each_language_declares_it() {
        for (text, package) in [
            ("/* This\npackage is free. { */ // package no\r\npackage a.b; class C {}", "a.b"),
            ("@file:Suppress(\n\"x\",\n)\npackage a.`in`\n\nobject C", "a.in"),
            ("package a\npackage b\nimport c.D\npackage object e {\n}", "a.b.e"),
            ("class C {\nString s = \"\"\"\npackage a;\"\"\"; }", ""),
            ("/* never closed", ""),
        ] {
            assert_eq!(declared_package(text), package, "{text}");
        }
    }
}
