//! Perfetto's system traces, which have the launch of an app and the loading and verifying of its classes.
//!
//! A file is read twice, so that only one process's class slices are ever kept.

mod clocks;
mod events;
mod launch;
mod packets;
mod proto;
mod scenario;
mod slices;
mod survey;

use std::{
    cmp::Reverse,
    collections::BTreeMap,
    fs::File,
    io::{BufReader, Read, Seek},
    path::Path,
};

use self::{
    slices::{Slice, Slices},
    survey::Survey,
};
use super::{LONGEST_NS, TraceError, TraceWarning};

const FIRST_FRAME: &str = "first-frame";
const FULLY_DRAWN: &str = "fully-drawn";

/// One process of a Perfetto trace. Its times count from the launch.
#[derive(Clone, Debug)]
pub struct SystemTrace {
    process: String,
    kind: Option<&'static str>,
    api_level: Option<u32>,
    main_thread: u32,
    thread_names: BTreeMap<u32, String>,
    /// By thread and start, outer ones first.
    slices: Vec<Slice>,
    /// Until the app's main thread begins its part.
    boot_ns: Option<u64>,
    /// In order of time.
    marks: Vec<(u64, &'static str)>,
    warnings: Vec<TraceWarning>,
}

impl SystemTrace {
    /// The extensions that only such a trace has. Method traces share `trace` with it, and either may be gzipped.
    pub const EXTENSIONS: [&str; 3] = ["perfetto-trace", "pftrace", "perfetto"];

    /// Whether a file is named as one, is gzipped and named `.trace.gz`, or begins with two packets.
    pub fn is_one(path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        let is_named = |extensions: &[&str]| {
            name.trim_end_matches(".gz").rsplit_once('.').is_some_and(|(_, end)| extensions.contains(&end))
        };
        let mut start = Vec::new();
        let is_read = path.is_file()
            && File::open(path).and_then(|file| file.take(1 << 20).read_to_end(&mut start)).is_ok();
        let may_be_one =
            start.first() == Some(&packets::PACKET_TAG) || start.starts_with(packets::GZIP_MAGIC);
        is_read
            && (is_named(&Self::EXTENSIONS)
                || (is_named(&["trace"]) && may_be_one)
                || (!is_named(&["json", "toml"]) && packets::begins_with_two(&start)))
    }

    /// Reads the `process` of this name or id, or else that of the app that was launched. Of several apps, the one with this
    /// `package` is taken, or else the one with the most class slices.
    ///
    /// # Errors
    /// If it is damaged, has no class slices, or has no such process.
    pub fn read(
        file: impl Read + Seek,
        process: Option<&str>,
        package: Option<&str>,
    ) -> Result<Self, TraceError> {
        let mut file = BufReader::with_capacity(1 << 16, file);
        let survey = Survey::of(&mut file)?;
        let choice = survey.choose(process, package).map_err(|error| match survey.is_whole {
            true => error,
            false => TraceError::EndsEarly,
        })?;
        let launch = choice.launch.as_ref();
        let found =
            Slices::of(&mut file, &survey, choice.process, launch.map_or(0, |launch| launch.start_ns))?;
        let first_slice = found.all.iter().map(|slice| slice.start_ns).min();
        let zero_ns = launch.map(|launch| launch.start_ns).or(first_slice).unwrap_or(0);
        let since = |at_ns: u64| at_ns.saturating_sub(zero_ns);
        let marks = [
            (launch.map(|launch| launch.end_ns), FIRST_FRAME),
            (launch.and(found.fully_drawn_ns()), FULLY_DRAWN),
        ];
        let mut marks: Vec<_> =
            marks.into_iter().filter_map(|(at_ns, name)| Some((since(at_ns?), name))).collect();
        marks.sort_unstable();
        let began =
            launch.and_then(|launch| survey.lifecycle(choice.process, launch).into_iter().flatten().min());

        let warnings = [
            (!survey.is_whole, TraceWarning::CutShort),
            (survey.lost_until_ns.is_some_and(|at_ns| at_ns > zero_ns), TraceWarning::LostEvents),
            (found.unfinished > 0, TraceWarning::OpenSlices(found.unfinished)),
            (launch.is_none(), TraceWarning::NoLaunch),
            (choice.launches > 1 && launch.is_some(), TraceWarning::SeveralLaunches(choice.launches)),
            (!survey.has_loading, TraceWarning::NoLoading),
            (found.all.is_empty(), TraceWarning::NoClasses),
        ];
        let mut slices = found.all;
        slices
            .iter_mut()
            .for_each(|slice| (slice.start_ns, slice.end_ns) = (since(slice.start_ns), since(slice.end_ns)));
        slices.sort_by_key(|slice| (slice.thread, slice.start_ns, Reverse(slice.end_ns), slice.depth));
        if slices
            .iter()
            .map(|slice| slice.end_ns)
            .chain(marks.iter().map(|mark| mark.0))
            .any(|ns| ns > LONGEST_NS)
        {
            return Err(TraceError::TooLarge("six hours between its first time and its last"));
        }
        let on_main = slices.iter().find(|slice| slice.thread == choice.process).map(|slice| slice.start_ns);
        let name =
            |thread| survey.thread_names.get(&thread).cloned().unwrap_or_else(|| format!("thread {thread}"));
        Ok(Self {
            process: choice.name,
            kind: launch.and_then(|launch| launch.kind),
            api_level: survey.api_level,
            main_thread: choice.process,
            thread_names: slices
                .chunk_by(|a, b| a.thread == b.thread)
                .map(|it| (it[0].thread, name(it[0].thread)))
                .collect(),
            boot_ns: began.map(|at_ns| since(at_ns).min(on_main.unwrap_or(u64::MAX))),
            slices,
            marks,
            warnings: warnings
                .into_iter()
                .filter(|(applies, _)| *applies)
                .map(|(_, warning)| warning)
                .collect(),
        })
    }

    /// The name of the process that was read.
    pub fn process(&self) -> &str {
        &self.process
    }

    /// What a reader of its scenario should know.
    pub fn warnings(&self) -> &[TraceWarning] {
        &self.warnings
    }
}
