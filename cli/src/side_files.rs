//! Where a recording keeps the further JVMs of its command: `app.jvm-2.json` beside `app.json`, and `runs/jvm-2` in `runs`.

use std::{
    fs,
    path::{Path, PathBuf},
};

pub const PREFIX: &str = "jvm-";

/// The file with this number, from 1 for the recording itself.
pub fn numbered(first: &Path, number: usize) -> PathBuf {
    if number == 1 {
        return first.into();
    }
    let mut name = first.file_stem().unwrap_or_default().to_owned();
    name.push(format!(".{PREFIX}{number}."));
    name.push(first.extension().unwrap_or_default());
    first.with_file_name(name)
}

/// Whether a file is a side file of one of these, which are sorted.
pub fn is_beside_one_of(file: &Path, recordings: &[PathBuf]) -> bool {
    let recording = || {
        let (stem, number) = file.file_stem()?.to_str()?.rsplit_once(&format!(".{PREFIX}"))?;
        number.parse::<usize>().ok()?;
        Some(file.with_file_name(format!("{stem}.{}", file.extension()?.to_str()?)))
    };
    recording().is_some_and(|recording| recordings.binary_search(&recording).is_ok())
}

/// Those that exist, with their numbers, in order.
pub fn existing(first: &Path) -> Vec<(usize, PathBuf)> {
    let is_series = first.is_dir();
    let folder = if is_series { first.into() } else { first.with_file_name(".") };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let side_file = |entry: fs::DirEntry| {
        let name = entry.file_name();
        let number = name
            .to_string_lossy()
            .rsplit_once(PREFIX)?
            .1
            .split('.')
            .next()?
            .parse()
            .ok()
            .filter(|&number| number > 1)?;
        let path = if is_series { first.join(format!("{PREFIX}{number}")) } else { numbered(first, number) };
        (path.file_name() == Some(&name) && (!is_series || path.is_dir())).then_some((number, path))
    };
    let mut found: Vec<_> = entries.filter_map(side_file).collect();
    found.sort();
    found
}
