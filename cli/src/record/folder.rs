//! The folder of a series. It never holds the runs of two, and loses only files that a series put there.
//!
//! Runs are written to a subfolder, and move up once the series is whole. A hidden list names what moved.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use clinit_capture::events;
use clinit_runtime::Format;

use super::jvms::{Jvm, save_events};
use crate::{output::Output, side_files::PREFIX as FURTHER_JVM};

pub const LIST: &str = ".clinit-series";
const RUN: &str = "run-";

pub struct SeriesFolder {
    path: PathBuf,
    was_created: bool,
    draft: PathBuf,
    /// The files of the series that is there now, and of the new one. Both are relative.
    earlier: Vec<PathBuf>,
    written: Vec<PathBuf>,
    digits: usize,
    _lock: Option<File>,
}

impl SeriesFolder {
    pub fn open(path: &Path, runs: u32) -> Result<Self> {
        Self::prepare(path, runs).with_context(|| format!("cannot put a series into {}", path.display()))
    }

    fn prepare(path: &Path, runs: u32) -> Result<Self> {
        let was_created = !path.exists();
        ensure!(
            path.is_dir() || (was_created && Format::of(path).is_err()),
            "with --runs, the output is a folder and not a file"
        );
        fs::create_dir_all(path)?;
        let lock = File::open(path).ok();
        if let Some(Err(TryLockError::WouldBlock)) = lock.as_ref().map(File::try_lock) {
            bail!("another series is being recorded there");
        }
        let list = fs::read_to_string(path.join(LIST)).unwrap_or_default();
        let earlier = files_in_the_way(path)?;
        if let Some(foreign) = earlier.iter().find(|file| !list.lines().any(|line| line == entry(path, file)))
        {
            bail!(
                "it holds {}, which is not from an earlier series and would be taken for a run\n\
                 move that file, or choose another folder",
                foreign.display()
            );
        }
        let draft = tempfile::Builder::new().prefix("incomplete-").tempdir_in(path)?.keep();
        let draft = path.join(draft.file_name().unwrap_or_default());
        let digits = runs.to_string().len().max(3);
        Ok(Self { path: path.into(), was_created, draft, earlier, written: Vec::new(), digits, _lock: lock })
    }

    /// Saves every JVM of a run, or none.
    pub fn add(&mut self, run: u32, jvms: &[Jvm], keep_events: bool) -> Result<()> {
        let mut files = Vec::new();
        let saved = jvms.iter().zip(1..).try_for_each(|(jvm, number)| {
            let folder =
                PathBuf::from(if number == 1 { String::new() } else { format!("{FURTHER_JVM}{number}") });
            fs::create_dir_all(self.draft.join(&folder))?;
            let file = folder.join(self.file_name(run));
            let path = self.draft.join(&file);
            files.extend(keep_events.then(|| file.with_extension(events::file::EXTENSION)));
            files.push(file);
            jvm.save(&path)?;
            if keep_events { save_events(&jvm.log, &path) } else { Ok(()) }
        });
        match saved {
            Ok(()) => self.written.append(&mut files),
            Err(_) => files.iter().for_each(|file| _ = fs::remove_file(self.draft.join(file))),
        }
        saved
    }

    /// Has `save` write a run that is one scenario.
    pub fn add_one(&mut self, run: u32, save: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        let file = PathBuf::from(self.file_name(run));
        save(&self.draft.join(&file)).map(|()| self.written.push(file))
    }

    fn file_name(&self, run: u32) -> String {
        format!("{RUN}{run:0digits$}.json", digits = self.digits)
    }

    /// Leaves the folder as it was.
    pub fn discard(mut self) {
        self.written.clear();
        _ = self.close(false);
    }

    pub fn has_earlier_series(&self) -> bool {
        !self.earlier.is_empty()
    }

    /// Returns where the new runs are. They replace an earlier series only if they are all there.
    pub fn close(self, is_whole: bool) -> Result<PathBuf> {
        if self.written.is_empty() {
            _ = fs::remove_dir_all(&self.draft);
            if self.was_created {
                _ = fs::remove_dir(&self.path);
            }
        } else if is_whole || !self.has_earlier_series() {
            self.replace()
                .with_context(|| format!("cannot move the runs up from {}", self.draft.display()))?;
        } else {
            return Ok(self.draft);
        }
        Ok(self.path)
    }

    /// Wherever this is cut short, the folder has runs of one series only, and all are listed.
    fn replace(&self) -> Result<()> {
        for file in &self.earlier {
            fs::remove_file(self.path.join(file))?;
            if let Some(subfolder) = file.parent().filter(|parent| !parent.as_os_str().is_empty()) {
                // This fails while it holds anything.
                _ = fs::remove_dir(self.path.join(subfolder));
            }
        }
        Output::new(Some(&self.path.join(LIST)), &[])?.write(|out| {
            self.written.iter().try_for_each(|file| writeln!(out, "{}", entry(&self.draft, file)))
        })?;
        for file in &self.written {
            let target = self.path.join(file);
            fs::create_dir_all(target.parent().unwrap_or(&self.path))?;
            fs::rename(self.draft.join(file), target)?;
        }
        Ok(fs::remove_dir_all(&self.draft)?)
    }
}

/// A line of the list. The size tells a run from a file that was later saved over it.
fn entry(folder: &Path, file: &Path) -> String {
    format!("{} {}", fs::symlink_metadata(folder.join(file)).map_or(0, |found| found.len()), file.display())
}

/// The files that would be read as runs, or that a run's could replace.
fn files_in_the_way(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let names = |folder: &Path| -> io::Result<Vec<PathBuf>> {
        fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().into())).collect()
    };
    let is_numbered = |name: &Path, prefix| {
        let number = name.file_stem().and_then(|stem| stem.to_str()?.strip_prefix(prefix));
        number.is_some_and(|number| number.parse::<u32>().is_ok())
    };
    let is_in_the_way = |name: &Path| {
        let is_events = name.extension().is_some_and(|extension| extension == events::file::EXTENSION);
        (Format::of(name).is_ok() && !name.to_string_lossy().starts_with('.'))
            || (is_events && is_numbered(name, RUN))
    };
    let mut files = Vec::new();
    for name in names(folder)? {
        if is_numbered(&name, FURTHER_JVM) && folder.join(&name).is_dir() {
            let inner = names(&folder.join(&name))?;
            files.extend(inner.iter().filter(|inner| is_in_the_way(inner)).map(|inner| name.join(inner)));
        } else if is_in_the_way(&name) {
            files.push(name);
        }
    }
    Ok(files)
}
