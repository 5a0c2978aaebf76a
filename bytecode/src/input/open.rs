//! From a path or a nested entry to its contents.

use std::{collections::HashSet, path::Path};

use bytes::Bytes;
use rayon::prelude::*;

use super::{
    archive::{Archive, Store, map_file},
    contents::{ClassEntry, Code, Contents, Part},
    diagnose, folder, image,
    jdk::Jdk,
    layout::Layout,
    short_name, zip,
};
use crate::{
    Error, Warning, classfile,
    limits::{self, Budget},
};

/// Why a file is opened, which decides how far to look for code in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reason {
    Input,
    Library,
    /// A `Class-Path` names it. Many name `.`, which does not bring in the jars there.
    Manifest,
}

#[derive(Clone, Copy)]
pub(super) struct Opener<'a> {
    pub budget: &'a Budget,
    /// The Java release for which multi-release jars are read.
    pub release: u32,
    pub reason: Reason,
    /// How many archives hold what is being opened.
    pub depth: usize,
}

impl Opener<'_> {
    pub fn path(self, path: &Path) -> Result<Contents, Error> {
        if !path.is_dir() {
            return self.file(map_file(path)?, &path.display().to_string(), Some(path));
        }
        if let Some(jdk) = Jdk::at(path) {
            return self.jdk(&jdk);
        }
        let mut warnings = Vec::new();
        let archive = folder::list(path, self.budget, &mut warnings)?;
        let mut contents = self.with_nested(&archive, Layout::of(&archive, None, self.release, self.reason));
        contents.warnings.extend(warnings);
        Ok(contents)
    }

    pub fn jdk(self, jdk: &Jdk) -> Result<Contents, Error> {
        let mut all = Contents::default();
        for file in &jdk.files {
            all.append(self.file(map_file(file)?, &file.display().to_string(), None)?);
        }
        Ok(all)
    }

    fn file(self, data: Bytes, place: &str, path: Option<&Path>) -> Result<Contents, Error> {
        let single = |code| {
            let archive = Archive::single(place, data.clone());
            let part = Part { place: place.to_owned(), name: short_name(place), archive, code };
            Ok(Contents { parts: vec![part], ..Contents::default() })
        };
        // A Mach-O file for several processors begins like a class, with their small number for a version.
        let is_mach_o = matches!(data.get(4..8), Some([0, 0, 0, 1..45]));
        if data.starts_with(&classfile::MAGIC) && !is_mach_o {
            return single(Code::Classes(vec![ClassEntry { entry: 0, prefix: 0 }]));
        }
        if data.starts_with(b"dex\n") {
            return single(Code::Dex(0));
        }
        if image::is_image(&data) {
            let archive = image::list(data, place, self.budget)?;
            return Ok(self.with_nested(&archive, Layout::of_image(&archive)));
        }
        let is_jmod = data.starts_with(b"JM\x01\x00");
        let Some(located) = zip::locate(&data) else {
            return Err(Error::unusable(place, diagnose::foreign_file(&data)));
        };
        if self.depth >= limits::ARCHIVE_DEPTH {
            let limit = limits::ARCHIVE_DEPTH;
            return Err(Error::unusable(
                place,
                format!("archives are nested deeper than the limit of {limit}"),
            ));
        }
        let archive = zip::list(located, place, self.budget)?;
        let mut layout = if is_jmod {
            Layout::of_jmod(&archive)
        } else {
            Layout::of(&archive, path, self.release, self.reason)
        };
        layout.contents.files.extend(path.map(Path::to_owned));
        Ok(Self { depth: self.depth + 1, ..self }.with_nested(&archive, layout))
    }

    /// A nested file that cannot be used costs only itself.
    fn with_nested(self, archive: &Archive, layout: Layout<'_>) -> Contents {
        let Layout { mut contents, mut nested, .. } = layout;
        if let Store::Folder(paths) = &archive.store {
            // A folder of jars often links `a.jar` to `a-1.0.jar`.
            let mut seen = HashSet::new();
            nested.retain(|&entry| paths[entry].canonicalize().map_or(true, |path| seen.insert(path)));
        }
        for opened in nested.par_iter().map(|&entry| self.nested(archive, entry)).collect::<Vec<_>>() {
            match opened {
                Ok(inner) => contents.append(inner),
                Err(warning) => contents.warnings.push(warning),
            }
        }
        if contents.parts.is_empty() {
            contents.lack_of_code = Some(Warning::new(&archive.place, diagnose::codeless_archive(archive)));
        }
        contents
    }

    fn nested(self, archive: &Archive, entry: usize) -> Result<Contents, Warning> {
        let place = archive.place_of(archive.name(entry));
        if let Store::Folder(paths) = &archive.store {
            return Ok(self.file(map_file(&paths[entry])?, &place, Some(&paths[entry]))?);
        }
        if archive.size(entry) <= limits::ENTRY_BYTES {
            self.budget.take_bytes(archive.size(entry), &place)?;
        }
        let contents = self.file(archive.read(entry, limits::ENTRY_BYTES)?, &place, None)?;
        // The `Main-Class` of a library within an app is not the app's.
        Ok(Contents { main_class: None, ..contents })
    }
}
