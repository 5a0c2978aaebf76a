//! What a class-data archive or the AOT cache can hold on each JDK, and so which loading it removes.

use std::collections::BTreeMap;

use clinit_runtime::{
    Scenario,
    observed::{Loading, Way},
};

use crate::classes::has_platform_name;

/// What mapping one class from an archive takes, for a recording that shows none of its own.
pub(crate) const USUAL_RESTORE_NS: u64 = 20_000;
/// Of the time before a lambda's class is defined, this share is not spent on making it.
pub(crate) const KEPT_BEFORE_A_LAMBDA: f64 = 0.25;

// These are in units of what the JDK's own archive takes for a class, which follows the machine's speed.
/// Mapping a cache and checking it against the class path.
const OPENING: u64 = 700;
/// A class from an application's archive, which its loader has to be asked for. The AOT cache needs no loader.
const RESTORING_THROUGH_A_LOADER: f64 = 1.4;
/// What more a class takes to read while the JDK's jar reader is not yet compiled.
const READING_COLD: u64 = 12;
/// How many classes it reads until then.
const COLD_CLASSES: u64 = 400;

/// How a JDK caches an application's classes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CacheKind {
    /// One run lists the classes, and `-Xshare:dump` archives them. From JDK 10.
    FromList,
    /// One run writes an archive as it exits, on top of the JDK's own. From JDK 13.
    AtExit,
    /// One run writes an AOT cache. From JDK 25.
    Aot,
}

impl CacheKind {
    /// The best that a recording's JVM has. `None` before JDK 10, and if the JVM is not known.
    pub fn of(scenario: &Scenario) -> Option<Self> {
        let loading = &scenario.info().observed.loading;
        let has_base = loading.is_empty() || loading.values().flatten().any(|row| row.way == Way::Archive);
        match scenario.info().recording.as_ref()?.jdk_release()? {
            25.. => Some(Self::Aot),
            13.. if has_base => Some(Self::AtExit),
            10.. => Some(Self::FromList),
            _ => None,
        }
    }

    /// What it is called, with its article.
    pub fn phrase(self) -> &'static str {
        if self == Self::Aot { "an AOT cache" } else { "a class-data archive" }
    }

    /// The usual name of its file.
    pub fn file_name(self) -> &'static str {
        if self == Self::Aot { "app.aot" } else { "app.jsa" }
    }

    /// The option for the run that it is made from.
    pub fn training_option(self, file: &str) -> String {
        match self {
            Self::FromList => format!("-XX:DumpLoadedClassList={file}.classes"),
            Self::AtExit => format!("-XX:ArchiveClassesAtExit={file}"),
            Self::Aot => format!("-XX:AOTCacheOutput={file}"),
        }
    }

    /// The options for a `java` that then writes it, if that takes a step of its own. It needs the class path too.
    pub fn dumping_options(self, file: &str) -> Option<[String; 3]> {
        (self == Self::FromList).then(|| {
            [
                "-Xshare:dump".into(),
                format!("-XX:SharedClassListFile={file}.classes"),
                self.using_option(file),
            ]
        })
    }

    /// The option for every later run.
    pub fn using_option(self, file: &str) -> String {
        format!("-XX:{}={file}", if self == Self::Aot { "AOTCache" } else { "SharedArchiveFile" })
    }
}

/// How many classes of startup came each way.
pub fn classes_by_way(scenario: &Scenario) -> BTreeMap<Way, usize> {
    let mut counts = BTreeMap::new();
    for row in scenario.info().observed.loading.values().flatten() {
        *counts.entry(row.way).or_default() += row.classes as usize;
    }
    counts
}

/// Earlier releases compare a jar's URL with the class path as it is, escapes and all (JDK-8339460).
fn decodes_paths(scenario: &Scenario) -> bool {
    scenario.info().recording.as_ref().and_then(|recording| recording.jdk_release()) >= Some(24)
}

/// What to tell a user whose jars lie where their JDK cannot cache them.
pub fn path_in_the_way(scenario: &Scenario) -> Option<String> {
    let classes = classes_by_way(scenario).remove(&Way::Escaped).filter(|_| !decodes_paths(scenario))?;
    Some(format!(
        "A cache of {classes} more of the classes: before JDK 24, none comes from a jar whose path has a space, `=` or a letter outside ASCII. Move the jars to a plain path."
    ))
}

/// Whether the JVM was given a cache and, where the recording can tell, took any of the program's classes from it.
pub fn has_working_cache(scenario: &Scenario) -> bool {
    let (info, is_archived) = (scenario.info(), |row: &Loading| row.way == Way::Archive);
    let mut own = info
        .observed
        .loading
        .iter()
        .filter(|(package, _)| !has_platform_name(&format!("{package}.")))
        .peekable();
    info.recording.as_ref().is_some_and(|recording| recording.uses_cache)
        && (own.peek().is_none() || own.any(|(_, rows)| rows.iter().any(is_archived)))
}

/// The rules for one recording. Nested jars count as unpacked, and folders as packed into jars.
pub(crate) struct CacheModel {
    kind: CacheKind,
    decodes_paths: bool,
    /// What the JDK's own archive took for a class in this very run.
    restore_ns: u64,
}

/// How much of a class's loading goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Removed {
    Nothing,
    /// Its loader still finds and inflates the bytes.
    Defining,
    All,
}

impl CacheModel {
    pub fn of(scenario: &Scenario) -> Self {
        let rows =
            scenario.info().observed.loading.iter().filter(|(package, _)| package.starts_with("java."));
        let archived = rows.flat_map(|(_, rows)| rows).filter(|row| row.way == Way::Archive);
        let (classes, ns) = archived.fold((0, 0u64), |(classes, ns), row| {
            (
                classes + u64::from(row.classes),
                ns.saturating_add(row.finding_ns).saturating_add(row.defining_ns),
            )
        });
        Self {
            kind: CacheKind::of(scenario).unwrap_or(CacheKind::AtExit),
            decodes_paths: decodes_paths(scenario),
            restore_ns: ns.checked_div(classes).unwrap_or(USUAL_RESTORE_NS),
        }
    }

    /// `package` has all the rows of the package that `way` is of.
    pub fn removed(&self, way: Way, package: &[Loading]) -> Removed {
        let is_outside = |row: &Loading| {
            matches!(row.way, Way::Custom | Way::Unlinked | Way::Unlisted | Way::Signed)
                || (row.way == Way::Escaped && !self.decodes_paths)
        };
        match (way, self.kind) {
            (Way::Jdk | Way::Jar | Way::Folder | Way::Nested, _) => Removed::All,
            (Way::Escaped, _) if self.decodes_paths => Removed::All,
            (_, CacheKind::FromList) => Removed::Nothing,
            // A lambda is archived with its class, and only for the JDK's own loaders.
            (Way::Lambda, _) if !package.iter().any(is_outside) => Removed::All,
            (Way::Custom, _) | (Way::Unlinked, CacheKind::Aot) => Removed::Defining,
            (
                Way::Archive
                | Way::Unlisted
                | Way::Escaped
                | Way::Unlinked
                | Way::Signed
                | Way::Old
                | Way::Lambda
                | Way::Generated,
                _,
            ) => Removed::Nothing,
        }
    }

    /// What the cache adds: its opening, and the jar reader's warming up, which falls to the classes that are still read.
    pub fn added_ns(&self, scenario: &Scenario) -> u64 {
        let (mut read, mut still_read) = (0u64, 0u64);
        for package in scenario.info().observed.loading.values() {
            let is_in_a_file =
                |row: &&Loading| !matches!(row.way, Way::Archive | Way::Jdk | Way::Lambda | Way::Generated);
            for row in package.iter().filter(is_in_a_file) {
                read += u64::from(row.classes);
                still_read +=
                    u64::from(row.classes) * u64::from(self.removed(row.way, package) != Removed::All);
            }
        }
        let cold_before = read.min(COLD_CLASSES) * still_read / read.max(1);
        self.restore_ns.saturating_mul(OPENING + READING_COLD * (still_read.min(COLD_CLASSES) - cold_before))
    }

    /// Whether the JIT compilers have as much to do as before. The AOT cache gives them profiles.
    pub fn leaves_compilers_their_work(&self) -> bool {
        self.kind != CacheKind::Aot
    }

    /// What leaves a package's `load` steps. The `least` is only the parsing and verifying of classes on the class path.
    pub fn saved_ns(&self, package: &[Loading], least: bool) -> u64 {
        let restore_ns = self.restore_ns as f64
            * if self.kind == CacheKind::Aot { 1.0 } else { RESTORING_THROUGH_A_LOADER };
        let saved = |row: &Loading| {
            let ns = match self.removed(row.way, package) {
                Removed::Nothing => 0,
                Removed::Defining if least => 0,
                // A lambda is made in the `work` step before.
                Removed::All if !least && row.way != Way::Lambda => {
                    row.finding_ns.saturating_add(row.defining_ns)
                }
                Removed::All | Removed::Defining => row.defining_ns,
            };
            ns.saturating_sub((restore_ns * f64::from(row.classes)) as u64)
        };
        package.iter().map(saved).fold(0, u64::saturating_add)
    }
}
