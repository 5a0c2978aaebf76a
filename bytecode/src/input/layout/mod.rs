//! Which entries of an archive or folder are code, and in what order its runtime would search them.

mod android;

use std::{collections::BTreeMap, path::Path, sync::Arc};

use foldhash::{HashMap, HashMapExt};

use super::{
    archive::{Archive, Store},
    contents::{ClassEntry, Code, Contents, Part},
    manifest::Manifest,
    open::Reason,
    short_name,
};
use crate::limits;

const CLASS_FOLDERS: [&str; 2] = ["BOOT-INF/classes/", "WEB-INF/classes/"];
const JAR_FOLDERS: [&str; 3] = ["BOOT-INF/lib/", "WEB-INF/lib/", "WEB-INF/lib-provided/"];

/// Whether an entry is worth opening, where no layout says which ones are.
pub(super) fn may_hold_code(name: &str) -> bool {
    let known = ["jar", "war", "ear", "jmod", "aar", "apk", "aab", "dex"];
    name.rsplit_once('.').is_some_and(|(_, ending)| known.iter().any(|it| ending.eq_ignore_ascii_case(it)))
}

pub(super) struct Layout<'a> {
    archive: &'a Arc<Archive>,
    pub contents: Contents,
    /// The entries to open in their turn, after the archive's own code.
    pub nested: Vec<usize>,
}

impl<'a> Layout<'a> {
    fn new(archive: &'a Arc<Archive>) -> Self {
        Self { archive, contents: Contents::default(), nested: Vec::new() }
    }

    /// Each module of a JDK's image is a part.
    pub fn of_image(archive: &'a Arc<Archive>) -> Self {
        let mut layout = Self::new(archive);
        let mut modules = BTreeMap::<_, Vec<_>>::new();
        let entries: Vec<_> =
            archive.entries().filter_map(|(n, name)| Some((n, name.split_once('/')?))).collect();
        for run in entries.chunk_by(|(_, (one, _)), (_, (other, _))| one == other) {
            let (_, (module, _)) = run[0];
            let classes = modules.entry(module).or_default();
            for &(entry, (_, name)) in run {
                if name == "module-info.class" {
                    layout.contents.services.push((archive.clone(), entry));
                } else if !name.starts_with("META-INF/") {
                    classes.push(ClassEntry { entry: entry as u32, prefix: module.len() as u32 + 1 });
                }
            }
        }
        for (module, classes) in modules {
            layout.add_classes(archive.place_of(module), module.to_owned(), classes);
        }
        layout
    }

    pub fn of_jmod(archive: &'a Arc<Archive>) -> Self {
        let mut layout = Self::new(archive);
        let classes = layout.classes_under("classes/", None);
        let name = short_name(&archive.place);
        layout.add_classes(archive.place.clone(), name.trim_end_matches(".jmod").to_owned(), classes);
        layout
    }

    /// Any other zip, or a folder. `file` is where a zip lies, unless it is within another.
    pub fn of(archive: &'a Arc<Archive>, file: Option<&Path>, release: u32, reason: Reason) -> Self {
        let mut layout = Self::new(archive);
        let has = |name| archive.find(name).is_some();
        if has("BundleConfig.pb") {
            layout.bundle();
        } else if has("classes.dex") {
            layout.multidex(archive.entries());
            layout.services(archive.entries());
        } else if has("AndroidManifest.xml") && has("classes.jar") {
            layout.nested.extend(archive.find("classes.jar"));
            layout.jars_under("libs/");
        } else {
            layout.jar(file, release);
            // A distribution, an EAR or a set of APKs; or a folder of which the user wants everything.
            let has_code = !layout.contents.parts.is_empty() || !layout.nested.is_empty();
            let takes_others = match reason {
                Reason::Input => !has_code || matches!(archive.store, Store::Folder(_)),
                Reason::Library => !has_code,
                Reason::Manifest => false,
            };
            if takes_others {
                let in_jar_folder = |name: &str| JAR_FOLDERS.iter().any(|folder| name.starts_with(folder));
                let others =
                    archive.entries().filter(|(_, name)| may_hold_code(name) && !in_jar_folder(name));
                layout.nested.extend(others.map(|(entry, _)| entry));
            }
        }
        if reason == Reason::Input {
            layout.attachments();
        }
        layout
    }

    fn jar(&mut self, file: Option<&Path>, release: u32) {
        let archive = self.archive;
        let manifest = self.manifest();
        self.contents.main_class = manifest.main_class().map(str::to_owned);
        self.contents.class_path = file.map(|jar| manifest.class_path(jar)).unwrap_or_default();
        let release = manifest.is_multi_release().then_some(release);
        for folder in [""].into_iter().chain(CLASS_FOLDERS) {
            let classes = self.classes_under(folder, release);
            let place = archive.place_of(folder.trim_end_matches('/'));
            self.add_classes(place, short_name(&archive.place), classes);
        }
        self.services(archive.entries());
        JAR_FOLDERS.into_iter().for_each(|folder| self.jars_under(folder));
        // Spring Boot's index has a line such as `- "BOOT-INF/lib/a.jar"` for each jar.
        if let Some(index) = manifest.get("Spring-Boot-Classpath-Index").and_then(|name| archive.find(name)) {
            match archive.read_text(index) {
                Ok(text) => {
                    let names = text.lines().map(|line| line.trim_matches(['-', ' ', '"']));
                    let ranks: HashMap<_, _> = names.zip(0..).collect();
                    self.nested.sort_by_key(|&jar| ranks.get(archive.name(jar)).unwrap_or(&usize::MAX));
                }
                Err(warning) => self.contents.warnings.push(warning),
            }
        }
    }

    fn manifest(&mut self) -> Manifest {
        let found =
            self.archive.entries().find(|(_, name)| name.eq_ignore_ascii_case("META-INF/MANIFEST.MF"));
        match found.map(|(entry, _)| self.archive.read(entry, limits::TEXT_BYTES)) {
            Some(Ok(data)) => return Manifest::parse(&data),
            Some(Err(warning)) => self.contents.warnings.push(warning),
            None => {}
        }
        Manifest::default()
    }

    /// The classes whose packages begin in `folder`. With a release, each is the newest version for it.
    fn classes_under(&mut self, folder: &str, release: Option<u32>) -> Vec<ClassEntry> {
        let archive = self.archive;
        let mut found = Vec::new();
        let mut newest = HashMap::new();
        for (entry, path) in archive.entries().filter(|(_, path)| path.ends_with(".class")) {
            let Some(name) = path.strip_prefix(folder) else { continue };
            let (version, name) = match versioned(name) {
                // `JarFile` reads version 8 too, but only on a release after it.
                Some((version, name)) if release.is_some_and(|it| it > 8 && (8..=it).contains(&version)) => {
                    (version, name)
                }
                _ => (0, name),
            };
            let is_elsewhere =
                name.starts_with("META-INF/") || CLASS_FOLDERS.iter().any(|it| name.starts_with(it));
            // macOS packs a file's attributes as `._name`.
            if !is_elsewhere && !file_name(name).starts_with("._") {
                if version > 0 {
                    newest.entry(name).and_modify(|it| *it = version.max(*it)).or_insert(version);
                }
                found.push((entry, name, version, path.len() - name.len()));
            }
        }
        let mut classes = Vec::with_capacity(found.len());
        for (entry, name, version, prefix) in found {
            if newest.get(name).is_some_and(|&newest| newest != version) {
                continue;
            } else if file_name(name) == "module-info.class" {
                self.contents.services.push((archive.clone(), entry));
            } else {
                classes.push(ClassEntry { entry: entry as u32, prefix: prefix as u32 });
            }
        }
        classes
    }

    fn add_classes(&mut self, place: String, name: String, classes: Vec<ClassEntry>) {
        if !classes.is_empty() {
            let (archive, code) = (self.archive.clone(), Code::Classes(classes));
            self.contents.parts.push(Part { place, name, archive, code });
        }
    }

    /// They are taken at any depth, as classes are, so that a build's whole output can be given.
    fn services<'e>(&mut self, entries: impl Iterator<Item = (usize, &'e str)>) {
        for (entry, name) in entries {
            if name.rsplit_once('/').is_some_and(|(folder, _)| folder.ends_with("META-INF/services")) {
                self.contents.services.push((self.archive.clone(), entry));
            }
        }
    }

    fn jars_under(&mut self, folder: &str) {
        let jars =
            self.archive.entries().filter(|(_, name)| name.starts_with(folder) && name.ends_with(".jar"));
        self.nested.extend(jars.map(|(entry, _)| entry));
    }
}

fn file_name(name: &str) -> &str {
    name.rsplit_once('/').map_or(name, |(_, name)| name)
}

fn versioned(name: &str) -> Option<(u32, &str)> {
    let (version, name) = name.strip_prefix("META-INF/versions/")?.split_once('/')?;
    Some((version.parse().ok().filter(|_| !version.starts_with(['0', '+']))?, name))
}
