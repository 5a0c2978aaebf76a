//! A folder and all below it, as an archive.

use std::{path::Path, sync::Arc};

use walkdir::WalkDir;

use super::{
    archive::{Archive, Listing, Store},
    layout,
};
use crate::{Error, Warning, limits::Budget};

/// Lists files by name. Links are followed, but not back into a folder that holds them.
pub(super) fn list(root: &Path, budget: &Budget, warnings: &mut Vec<Warning>) -> Result<Arc<Archive>, Error> {
    let place = root.display().to_string();
    let (mut listing, mut paths) = (Listing::default(), Vec::new());
    for entry in WalkDir::new(root).follow_links(true).sort_by_file_name() {
        budget.take_entries(1, &place)?;
        match entry.and_then(|entry| Ok((entry.metadata()?, entry.into_path()))) {
            Ok((metadata, path)) if metadata.is_file() => {
                let name = path.strip_prefix(root).unwrap_or(&path).to_string_lossy();
                listing.add(&[&name.replace(std::path::MAIN_SEPARATOR, "/")], metadata.len());
                paths.push(path);
            }
            Ok(_) => {}
            Err(error) => {
                let (path, depth) = (error.path().unwrap_or(root).to_owned(), error.depth());
                let Some(cause) = error.into_io_error() else { continue };
                let name = path.display().to_string();
                if depth == 0 {
                    return Err(Error::Unreadable { path, cause });
                } else if path.is_dir() || name.ends_with(".class") || layout::may_hold_code(&name) {
                    warnings.push(Warning::new(name, format!("cannot read it: {cause}")));
                }
            }
        }
    }
    Ok(listing.into_archive(&place, Store::Folder(paths)))
}
