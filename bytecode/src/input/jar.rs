//! One jar as its entries and its manifest, for code that repacks it or follows its `Class-Path`.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    archive::{Archive, map_file},
    manifest::Manifest,
    zip,
};
use crate::limits::{self, Budget};

#[doc(hidden)]
pub struct Jar {
    archive: Arc<Archive>,
    manifest: Manifest,
}

#[doc(hidden)]
impl Jar {
    pub const MANIFEST: &str = "META-INF/MANIFEST.MF";

    /// `None` if it cannot be read as a zip.
    pub fn open(path: &Path) -> Option<Self> {
        let directory = zip::locate(&map_file(path).ok()?)?;
        let archive = zip::list(directory, &path.display().to_string(), &Budget::default()).ok()?;
        let text =
            archive.find(Self::MANIFEST).and_then(|entry| archive.read(entry, limits::TEXT_BYTES).ok());
        Some(Self { manifest: text.map(|text| Manifest::parse(&text)).unwrap_or_default(), archive })
    }

    /// Each file's number and name, in the order of the zip.
    pub fn entries(&self) -> impl Iterator<Item = (usize, &str)> {
        self.archive.entries()
    }

    pub fn read(&self, entry: usize) -> Result<Vec<u8>, String> {
        self.archive.read(entry, limits::ENTRY_BYTES).map(Into::into).map_err(|warning| warning.to_string())
    }

    /// Those of the manifest's main section.
    pub fn attributes(&self) -> &[(String, String)] {
        &self.manifest.0
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.manifest.get(name)
    }

    /// The files that `Class-Path` names by a relative URL. The jar is at `path`.
    pub fn relative_class_path(&self, path: &Path) -> Vec<PathBuf> {
        let urls = self.attribute("Class-Path").unwrap_or_default().split_ascii_whitespace();
        urls.filter(|url| !url.starts_with('/') && !url.contains(':'))
            .map(|url| path.with_file_name(url))
            .collect()
    }
}
