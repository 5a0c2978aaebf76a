//! What the files of a path hold, before any code is read.

use std::{path::PathBuf, sync::Arc};

use bytes::Bytes;

use super::Archive;
use crate::{Warning, limits};

/// Every list is in the order of the path.
#[derive(Default)]
pub(crate) struct Contents {
    pub parts: Vec<Part>,
    /// The files in `META-INF/services`, and each `module-info.class`.
    pub services: Vec<(Arc<Archive>, usize)>,
    pub attachments: Vec<Attachment>,
    pub main_class: Option<String>,
    /// The archives that are files of their own.
    pub files: Vec<PathBuf>,
    /// What manifests name in `Class-Path`.
    pub class_path: Vec<PathBuf>,
    pub warnings: Vec<Warning>,
    /// Warnings that are of no damage: of files with no code, and of code that no runtime would load.
    pub strays: Vec<Warning>,
    /// Why the file has no code, if it has none.
    pub lack_of_code: Option<Warning>,
}

impl Contents {
    pub fn append(&mut self, later: Self) {
        self.parts.extend(later.parts);
        self.services.extend(later.services);
        self.attachments.extend(later.attachments);
        self.main_class = self.main_class.take().or(later.main_class);
        self.files.extend(later.files);
        self.class_path.extend(later.class_path);
        self.warnings.extend(later.warnings);
        self.strays.extend(later.strays);
    }
}

/// What becomes one `Source`.
pub(crate) struct Part {
    pub place: String,
    pub name: String,
    pub archive: Arc<Archive>,
    pub code: Code,
}

impl Part {
    /// The size of its code once inflated, less the entries that are too large to be read.
    pub fn bytes(&self) -> u64 {
        let size = |entry, limit| Some(self.archive.size(entry)).filter(|&size| size <= limit).unwrap_or(0);
        match &self.code {
            Code::Classes(classes) => {
                classes.iter().map(|it| size(it.entry as usize, limits::CLASS_BYTES)).sum()
            }
            Code::Dex(entry) => size(*entry, limits::ENTRY_BYTES),
        }
    }
}

pub(crate) enum Code {
    Classes(Vec<ClassEntry>),
    /// The number of its entry.
    Dex(usize),
}

#[derive(Clone, Copy)]
pub(crate) struct ClassEntry {
    pub entry: u32,
    /// The length of what its entry's name has before the class's package.
    pub prefix: u32,
}

impl ClassEntry {
    /// The name under which a class loader would look for it; none for a file on its own.
    pub fn expected_name(self, archive: &Archive) -> Option<&str> {
        archive.name(self.entry as usize)[self.prefix as usize..].strip_suffix(".class")
    }
}

/// A profile, mapping or manifest that an app carries about itself.
pub(crate) struct Attachment {
    pub kind: AttachmentKind,
    pub(super) archive: Arc<Archive>,
    pub(super) entry: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AttachmentKind {
    /// `baseline.prof`.
    BinaryProfile,
    /// `baseline.profm`.
    ProfileMetadata,
    /// An AAR's `baseline-prof.txt`.
    TextProfile,
    /// An AAB's `proguard.map`.
    Mapping,
    /// `AndroidManifest.xml`, in any of its encodings.
    AndroidManifest,
}

impl Attachment {
    pub fn place(&self) -> String {
        self.archive.place_of(self.archive.name(self.entry))
    }

    pub fn read(&self) -> Result<Bytes, Warning> {
        self.archive.read(self.entry, limits::ENTRY_BYTES)
    }
}
