//! Other tools' traces: those that hold when each initializer ran, and in `perfetto/` those that hold loading.

mod art;
mod jfr;
mod perfetto;
mod scenario;

use std::{
    fmt,
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek},
    path::Path,
};

use clinit_bytecode::CompiledFrame;
pub use perfetto::SystemTrace;

/// So that the times of all threads add up to less than a scenario can hold.
const LONGEST_NS: u64 = 6 * 3600 * 1_000_000_000;
/// No startup has a tenth as many.
const MOST_INITIALIZERS: usize = 1_000_000;

/// The initializers of an ART method trace or a JFR recording.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    backend: &'static str,
    jvm: Option<String>,
    /// The main thread comes first.
    threads: Vec<Thread>,
    end_ns: u64,
    warnings: Vec<TraceWarning>,
}

#[derive(Clone, Debug, Default)]
struct Thread {
    name: String,
    /// Its first and last record.
    first: Instant,
    last: Instant,
    /// In order of start, outer ones first.
    initializers: Vec<Initializer>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Instant {
    wall_ns: u64,
    /// The thread's processor time, if the trace has both clocks.
    cpu_ns: Option<u64>,
}

#[derive(Clone, Debug)]
struct Initializer {
    /// With dots, as compiled.
    class: String,
    is_hidden: bool,
    start: Instant,
    end: Instant,
    /// How many initializers it is inside.
    depth: usize,
    threw: bool,
    /// Innermost first. There are several in case the compiler made the first.
    callers: Vec<CompiledFrame>,
}

/// Why a trace may not tell the whole truth.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TraceWarning {
    /// Its records come in bursts, as a sampler writes them.
    Sampled,
    /// ART's buffer filled up.
    Overflowed,
    /// The file ends before the trace does.
    CutShort,
    /// This many initializers were still running at its end.
    Unfinished(usize),
    /// It has no wall clock.
    ProcessorTimeOnly,
    /// The kernel dropped some of a system trace's events.
    LostEvents,
    /// This many of its class slices were still open at its end.
    OpenSlices(usize),
    /// It has no launch of the process.
    NoLaunch,
    /// It has this many launches, of which one was taken.
    SeveralLaunches(usize),
    /// It has verifying, and no process's loading.
    NoLoading,
    /// Only other processes have class slices.
    NoClasses,
}

impl TraceWarning {
    /// What it hides, for the scenario to note.
    fn unseen(&self) -> &'static str {
        match self {
            Self::Sampled => clinit_runtime::Recording::BETWEEN_SAMPLES,
            Self::Overflowed => "what came after the buffer was full",
            Self::CutShort => "what came after the file's end",
            Self::Unfinished(_) => "the end of some initializers",
            Self::ProcessorTimeOnly => "wall time",
            Self::LostEvents => "events that the kernel dropped",
            Self::OpenSlices(_) => "the end of some slices",
            Self::NoLaunch => "the launch",
            Self::SeveralLaunches(_) => "the trace's other launches",
            Self::NoLoading => "loading, as apart from verifying",
            Self::NoClasses => "other processes",
        }
    }
}

impl fmt::Display for TraceWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sampled => f.write_str(
                "the trace was sampled, so most initializers are missing and the times of the rest are coarse; take it without --sampling",
            ),
            Self::Overflowed => f.write_str("the trace overflowed its buffer, so its end is missing; take it with --streaming"),
            Self::CutShort => f.write_str("the file was cut short, so the end of the trace is missing; stop the trace before you copy it"),
            Self::Unfinished(1) => f.write_str("an initializer was still running when the trace ended, and is cut off there"),
            Self::Unfinished(open) => write!(f, "{open} initializers were still running when the trace ended, and are cut off there"),
            Self::ProcessorTimeOnly => f.write_str("the trace has only each thread's processor time, so waits are missing and its threads are not aligned"),
            Self::LostEvents => f.write_str("the kernel dropped events, so slices may be missing or end too late; raise ftrace's buffer_size_kb"),
            Self::OpenSlices(open) => write!(f, "the trace ends inside {open} of the class slices, which are cut off there"),
            Self::NoLaunch => f.write_str("the trace has no launch of this process, so startup runs from its first class slice to its main thread's last. If an app's launch is missing, turn on the atrace category `am`"),
            Self::SeveralLaunches(all) => write!(f, "the trace has {all} launches, of which one was taken; --process picks another app's"),
            Self::NoLoading => f.write_str("the trace shows verifying and no loading; the atrace category `dalvik` shows that from Android 15 on, and on Android 12 to 14 with an ART update of 2024 or later"),
            Self::NoClasses => f.write_str("this process loads and verifies no class after its launch, as in a warm or hot start; trace a cold start, or pick another with --process"),
        }
    }
}

/// Why a file gives no trace.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TraceError {
    /// It could not be read.
    #[error("cannot read it: {0}")]
    Unreadable(#[from] io::Error),
    /// It begins as no format does.
    #[error("it is no Perfetto trace, ART method trace or JFR recording")]
    UnknownFormat,
    /// An ART trace of another version, or of an early layout of 4 and 5.
    #[error(
        "it is an ART trace of version {0}, and damaged or in a layout that clinit does not read\n\
         ask for the older format: add `--profiler-output-version 1` to `am start` or `am profile start`"
    )]
    Version(u16),
    /// A system trace in an archive.
    #[error("it is a zip; unpack it, and give the trace that is inside")]
    Zipped,
    /// A system trace that ends before what is needed.
    #[error(
        "the file was cut short before an app's launch and its class slices; stop the trace before you copy it"
    )]
    EndsEarly,
    /// A system trace in which no class is loaded or verified.
    #[error(
        "no class is loaded or verified in this trace; turn on the atrace category `dalvik`, and `am` for the launch, and trace a cold start"
    )]
    NoClassSlices,
    /// It is not clear which process of a system trace is meant.
    #[error("{problem}; pick one of these with --process:\n  {}", processes.join("\n  "))]
    NoProcess {
        /// Why not.
        problem: String,
        /// Those with the most class slices.
        processes: Vec<String>,
    },
    /// Its bytes are not as the format has them.
    #[error("it is damaged at offset {offset}: {problem}")]
    Damaged {
        /// Bytes from the start of the file.
        offset: u64,
        /// What is wrong there.
        problem: String,
    },
    /// It is past a limit.
    #[error("it has more than {0}, which is the limit")]
    TooLarge(&'static str),
    /// An ART trace in which no initializer runs.
    #[error(
        "no initializer runs in this trace; trace a cold start, without sampling:\n\
         adb shell am start -S --start-profiler /data/local/tmp/start.trace --streaming -n PACKAGE/ACTIVITY"
    )]
    NoInitializer,
    /// A JFR recording without the events.
    #[error(
        "the recording has no jdk.MethodTrace event of an initializer; on JDK 25 or newer, record with\n\
         java '-XX:StartFlightRecording:method-trace=::<clinit>,filename=start.jfr' ..."
    )]
    NoMethodTrace,
}

const JFR_MAGIC: &[u8] = b"FLR\0";
const ART_MAGICS: [&[u8]; 2] = [b"SLOW", b"*version"];

impl Trace {
    /// Whether a file is named as a trace, or begins as one. Ask [`SystemTrace::is_one`] first.
    pub fn is_one(path: &Path) -> bool {
        let mut start = Vec::new();
        let is_read =
            path.is_file() && File::open(path).and_then(|file| file.take(8).read_to_end(&mut start)).is_ok();
        let is_named = path
            .extension()
            .is_some_and(|end| ["trace", "jfr"].iter().any(|it| end.eq_ignore_ascii_case(it)));
        is_named || (is_read && ART_MAGICS.iter().chain([&JFR_MAGIC]).any(|magic| start.starts_with(magic)))
    }

    /// Reads a trace of either format. An ART trace is read once, and only its initializers are kept.
    ///
    /// # Errors
    /// If it is no trace that can be read, or has no initializer.
    pub fn read(file: impl Read + Seek) -> Result<Self, TraceError> {
        let mut file = BufReader::with_capacity(1 << 16, file);
        match file.fill_buf()? {
            start if start.starts_with(JFR_MAGIC) => jfr::read(file),
            start if ART_MAGICS.iter().any(|magic| start.starts_with(magic)) => art::read(file),
            _ => Err(TraceError::UnknownFormat),
        }
    }

    /// How many initializers ran.
    pub fn initializers(&self) -> usize {
        self.threads.iter().map(|thread| thread.initializers.len()).sum()
    }

    /// What a reader of its scenario should know.
    pub fn warnings(&self) -> &[TraceWarning] {
        &self.warnings
    }

    /// Keeps the main thread, in first place, and the others that initialize something.
    fn keep_threads(&mut self, threads: impl IntoIterator<Item = (bool, Thread)>) {
        let mut threads: Vec<_> = threads
            .into_iter()
            .filter(|(is_main, thread)| *is_main || !thread.initializers.is_empty())
            .collect();
        threads.sort_by_key(|(is_main, thread)| {
            (!is_main, thread.initializers.first().map(|first| first.start.wall_ns))
        });
        self.threads = threads.into_iter().map(|(_, thread)| thread).collect();
    }
}
