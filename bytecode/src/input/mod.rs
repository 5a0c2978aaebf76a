//! Opens files and folders, tells their formats by content, and lists the code in them.

mod archive;
mod carried;
mod class_path;
mod contents;
mod diagnose;
mod folder;
mod image;
mod jar;
mod jdk;
mod layout;
mod load;
mod manifest;
mod open;
mod shared_strings;
mod zip;

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

pub(crate) use archive::{Archive, printable};
pub(crate) use carried::carried_profile;
pub use class_path::split_class_path;
pub(crate) use contents::{Attachment, AttachmentKind, ClassEntry, Code, Contents, Part};
pub use jar::Jar;
pub use jdk::installed_jdk;
pub(crate) use load::{Loaded, LoadedDex, class_file, load};
use rayon::prelude::*;

use self::{
    jdk::Jdk,
    open::{Opener, Reason},
};
use crate::{Error, Paths, Warning, limits::Budget};

/// The contents of the inputs, of the platform and of the libraries.
pub(crate) fn open(paths: &Paths, budget: &Budget) -> Result<[Contents; 3], Error> {
    let jdk = paths.jdk.as_ref().map(|home| {
        let problem = "this is not the home of a JDK, which has lib/modules or jre/lib/rt.jar";
        Jdk::at(home).ok_or_else(|| Error::unusable(home.display().to_string(), problem))
    });
    let jdk = jdk.transpose()?;
    let release = jdk.as_ref().and_then(|jdk| jdk.release).unwrap_or(u32::MAX);
    let opener = |reason| Opener { budget, release, reason, depth: 0 };
    let (inputs, platform) = rayon::join(
        || inputs(opener(Reason::Input), &paths.inputs),
        || jdk.map_or(Ok(Contents::default()), |jdk| opener(Reason::Library).jdk(&jdk)),
    );
    budget.check()?;
    let (inputs, platform) = (inputs?, platform?);
    let libraries = libraries(opener(Reason::Library), paths, &inputs);
    budget.check()?;
    Ok([inputs, platform, libraries])
}

/// An input without code is an error only if no other has any: `lib/*` often takes in a jar of resources.
fn inputs(opener: Opener<'_>, paths: &[PathBuf]) -> Result<Contents, Error> {
    let mut all = Contents::default();
    for contents in paths.par_iter().map(|path| opener.path(path)).collect::<Vec<_>>() {
        let mut contents = contents?;
        contents.strays.extend(contents.lack_of_code.take());
        all.append(contents);
    }
    Ok(all)
}

/// What a jar's `Class-Path` names comes right after it, and each file only once. A JVM passes over what it cannot
/// use here, so that is no error; nor is it worth a warning that a manifest names a jar which was not shipped.
fn libraries(opener: Opener<'_>, paths: &Paths, inputs: &Contents) -> Contents {
    let identity = |path: &PathBuf| path.canonicalize().unwrap_or_else(|_| path.clone());
    let mut seen: HashSet<_> = paths.inputs.iter().chain(&inputs.files).map(identity).collect();
    let given: Vec<_> =
        paths.libraries.par_iter().map(|path| (path.clone(), Some(opener.path(path)))).collect();
    let named = |paths: Vec<PathBuf>| paths.into_iter().filter(|path| path.exists()).map(|path| (path, None));
    let mut pending: Vec<_> = named(inputs.class_path.clone()).chain(given).rev().collect();
    let mut all = Contents::default();
    while let Some((path, opened)) = pending.pop() {
        if seen.insert(identity(&path)) {
            match opened.unwrap_or_else(|| Opener { reason: Reason::Manifest, ..opener }.path(&path)) {
                Ok(mut contents) => {
                    pending.extend(named(std::mem::take(&mut contents.class_path)).rev());
                    seen.extend(contents.files.iter().map(identity));
                    all.append(contents);
                }
                Err(error) => all.warnings.push(Warning::from(error)),
            }
        }
    }
    all
}

/// The last name in a place.
fn short_name(place: &str) -> String {
    Path::new(place).file_name().map_or(place.into(), |name| name.to_string_lossy()).into_owned()
}
