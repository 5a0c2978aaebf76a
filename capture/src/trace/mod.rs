//! Other tools' traces, which hold only when each initializer ran.

mod art;
mod jfr;
mod scenario;

use std::{
    fmt,
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek},
    path::Path,
};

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
    caller: Option<Caller>,
}

#[derive(Clone, Debug, PartialEq)]
struct Caller {
    class: String,
    method: String,
    descriptor: String,
    file: Option<String>,
    line: Option<u32>,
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
}

impl TraceWarning {
    /// What it hides, for the scenario to note.
    fn unseen(&self) -> &'static str {
        match self {
            Self::Sampled => "initializers between two samples",
            Self::Overflowed => "what came after the buffer was full",
            Self::CutShort => "what came after the file's end",
            Self::Unfinished(_) => "the end of some initializers",
            Self::ProcessorTimeOnly => "wall time",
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
    /// It begins as neither format does.
    #[error(
        "it is neither an ART method trace nor a JFR recording; a Perfetto or system trace has no class initialization in it"
    )]
    UnknownFormat,
    /// An ART trace of another version.
    #[error(
        "it is an ART trace of version {0}, and clinit reads versions 2 and 3\n\
         ask for the older format: add `--profiler-output-version 1` to `am start` or `am profile start`"
    )]
    Version(u16),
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
    /// Whether a file is named as a trace, or begins as one.
    pub fn is_one(path: &Path) -> bool {
        let mut start = Vec::new();
        let is_read =
            path.is_file() && File::open(path).and_then(|file| file.take(8).read_to_end(&mut start)).is_ok();
        let is_named = path.extension().is_some_and(|end| {
            ["trace", "jfr", "perfetto-trace"].iter().any(|it| end.eq_ignore_ascii_case(it))
        });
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
