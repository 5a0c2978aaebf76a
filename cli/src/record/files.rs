//! The files of a single recording. They replace an earlier recording as a whole, and nothing else.

use std::{
    fs::{self, File},
    io::Read,
    path::{Path, PathBuf},
    time::SystemTime,
};

use anyhow::{Context, Result, ensure};
use clinit_capture::events::file::{EXTENSION as EVENTS, is_one};
use clinit_runtime::{Format, Origin, Scenario};

use super::folder::LIST;
use crate::{output::Output, side_files};

pub struct RecordingFiles {
    pub first: PathBuf,
    /// The side files and raw events of an earlier recording.
    earlier: Vec<PathBuf>,
    checked: Vec<Stamp>,
}

/// A file's name, size and time of change.
type Stamp = (PathBuf, u64, Option<SystemTime>);

impl RecordingFiles {
    /// Refuses a place where a file of the user's would be replaced, or be taken for a part of the recording.
    pub fn check(first: &Path, inputs: &[&Path], keeps_events: bool) -> Result<Self> {
        Format::of(first)?;
        Output::for_scenario(first, inputs)?;
        ensure!(
            !first.with_file_name(LIST).exists(),
            "{} would mix with the series of runs in its folder\nadd --runs to replace the series, or choose another place",
            first.display()
        );
        let [scenarios, events] = beside(first);
        let (events, foreign): (Vec<_>, Vec<_>) = events.into_iter().partition(|file| holds_events(file));
        let foreign = scenarios
            .iter()
            .find(|file| !is_side_file(file, first))
            .or(foreign.first().filter(|_| keeps_events));
        if let Some(file) = foreign {
            anyhow::bail!(
                "cannot write {}: {} has the name of one of its side files but is not one, and would be lost\n\
                 choose another name, or move that file",
                first.display(),
                file.display()
            );
        }
        Ok(Self { first: first.into(), earlier: [scenarios, events].concat(), checked: stamps(first) })
    }

    /// The same after the run, in which the program may have made such a file. The recording then gets a name that is free.
    pub fn recheck(self, keeps_events: bool) -> Result<(Self, Option<anyhow::Error>)> {
        if self.checked == stamps(&self.first) {
            return Ok((self, None));
        }
        match Self::check(&self.first, &[], keeps_events) {
            Ok(files) => Ok((files, None)),
            Err(error) => {
                let extension = self.first.extension().unwrap_or_default().to_string_lossy();
                let other = self.first.with_extension(format!("clinit-{}.{extension}", std::process::id()));
                Ok((Self::check(&other, &[], keeps_events)?, Some(error)))
            }
        }
    }

    pub fn remove_earlier(&self) -> Result<()> {
        self.earlier.iter().try_for_each(|file| {
            fs::remove_file(file).with_context(|| format!("cannot remove {}", file.display()))
        })
    }
}

/// The files that are named like its side files, and those named like its raw events.
fn beside(first: &Path) -> [Vec<PathBuf>; 2] {
    let numbered = |file: &Path| side_files::existing(file).into_iter().map(|(_, path)| path);
    let events = first.with_extension(EVENTS);
    [numbered(first).collect(), numbered(&events).chain(events.exists().then(|| events.clone())).collect()]
}

fn stamps(first: &Path) -> Vec<Stamp> {
    let files = beside(first).concat().into_iter().chain([first.into()]);
    files
        .filter_map(|file| fs::metadata(&file).ok().map(|found| (file, found.len(), found.modified().ok())))
        .collect()
}

/// A recording of a command's only JVM is one in its own right, whatever its name. Version 0.1.0 stored no count and no time.
fn is_side_file(file: &Path, first: &Path) -> bool {
    let recording = |file: &Path| {
        let scenario = file.is_file().then(|| Scenario::load(file).ok())??;
        scenario.info().recording.clone().filter(|_| scenario.info().origin == Origin::Recorded)
    };
    recording(file).is_some_and(|own| {
        own.jvm_count.is_some()
            || own.started_ms.is_none()
            || recording(first).is_some_and(|first| first.started_ms == own.started_ms)
    })
}

fn holds_events(file: &Path) -> bool {
    let mut start = [0; 8];
    file.is_file()
        && File::open(file).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && is_one(&start)
}
