//! The events of one JVM, with what the launcher knows about its process.

use clinit_agent::{
    events::{Event, Kind, file, parts},
    option::PORTABLE,
};
use clinit_runtime::{Info, Origin, Recording, Scenario};

use crate::{
    Error,
    convert::{self, Converted, Printed, TimedNote},
    sighting::Sighting,
    supers,
};

const UNSEEN_BY_PORTABLE: [&str; 5] = [
    "classes without an initializer, except as superclasses",
    "initializers of the classes that the JVM loads first",
    "loading and linking, which count as work",
    "waits for a class, and requests for one that is being initialized",
    "hand-overs between threads, which count as sleep",
];

/// What one JVM wrote.
#[derive(Clone, Debug)]
pub struct EventLog {
    bytes: Vec<u8>,
    /// The copies of its classes, if they were asked for.
    pub(crate) classes: Vec<u8>,
    pub(crate) launch: Launch,
    pub(crate) thread_dump: Option<Vec<u8>>,
}

/// The launcher's view of a command. Times are on the system's monotonic clock.
#[derive(Clone, Debug, Default)]
pub(crate) struct Launch {
    /// What is the same for all its JVMs, but for their number.
    pub recording: Recording,
    /// The command's process id, and when it was started.
    pub spawned: Option<(u32, u64)>,
    /// The processes whose end the launcher saw, in that order.
    pub ended: Vec<(u32, u64)>,
    pub sighting: Option<Sighting>,
    /// Whether another JVM wrote the same text later, so that this one's must have gone elsewhere.
    pub is_outprinted: bool,
}

/// One JVM's run as a scenario.
#[derive(Debug)]
#[non_exhaustive]
pub struct Recorded {
    /// The scenario.
    pub scenario: Scenario,
    /// The JVM's main class or jar, or [`Recorded::NO_PROGRAM`].
    pub main: String,
    /// How the recording ended.
    pub conclusion: Conclusion,
    /// How the output that was waited for is marked. `None` if it did not come while this JVM ran.
    pub milestone: Option<Milestone>,
    /// What a scenario had no room for, as a phrase. It is among the recording's `unseen` too.
    pub left_out: Option<String>,
}

impl Recorded {
    /// Stands for the main class of a JVM that has none, such as that of `java -version`.
    pub const NO_PROGRAM: &str = "java";

    /// Takes over which fields startup reads from a run of the same program at [`Depth::Reads`](crate::Depth).
    ///
    /// # Errors
    /// If what either observed is damaged.
    pub fn with_reads_of(mut self, watched: &Self) -> Result<Self, Error> {
        let mut observed = (*self.scenario.info().observed).clone();
        observed.initializers.extend(watched.scenario.info().observed.initializers.clone());
        self.scenario = self.scenario.with_observed(observed).map_err(Error::Scenario)?;
        Ok(self)
    }
}

/// How much is known of the output that ends a startup. The better comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Milestone {
    /// The mark is on the thread that printed it.
    OnItsThread,
    /// Native code or another process printed it. The mark is on a thread of its own, and no change moves it.
    TimeOnly,
}

impl Milestone {
    /// That of a recording, if it has one.
    pub fn of(scenario: &Scenario) -> Option<Self> {
        let has_reader =
            scenario.threads().iter().any(|&thread| scenario.thread_name(thread) == convert::READER);
        scenario.info().until.as_ref().map(|_| if has_reader { Self::TimeOnly } else { Self::OnItsThread })
    }
}

/// How a recording ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Conclusion {
    /// The JVM shut down.
    Exited,
    /// The JVM was killed, or crashed.
    Killed,
    /// There was no room for more events, and the JVM ran on.
    OutOfSpace,
}

impl EventLog {
    /// Takes the bytes of an event file, which only the release that wrote it can read.
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { bytes, classes: Vec::new(), launch: Launch::default(), thread_dump: None }
    }

    /// The bytes of the event file.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// What `jstack -l` would have printed at the time limit, if that was [asked for](crate::Options::dumps_threads)
    /// and the JVM answered.
    pub fn thread_dump(&self) -> Option<&[u8]> {
        self.thread_dump.as_deref()
    }

    #[cfg(has_agent)]
    pub(crate) fn pid(&self) -> Option<u32> {
        let Kind::Process(process) = file::first(&self.bytes)?.kind else { return None };
        Some(process.pid)
    }

    /// Each class file that was [copied](crate::Options::copies_classes), and whether the JDK's own loader defined it.
    #[doc(hidden)]
    pub fn class_files(&self) -> impl Iterator<Item = (&[u8], bool)> {
        parts::groups(&self.classes).map(|[mark, class]| (class, mark == parts::ON_CLASS_PATH))
    }

    /// Its JDK's folder and its class path. No scenario holds these.
    #[doc(hidden)]
    pub fn home_and_class_path(&self) -> Option<[&str; 2]> {
        let Kind::Process(process) = file::first(&self.bytes)?.kind else { return None };
        Some([process.home, process.class_path])
    }

    /// The events in order of time, for tests.
    #[doc(hidden)]
    pub fn events(&self) -> Result<Vec<Event<'_>>, Error> {
        Ok(self.contents()?.0.events)
    }

    /// When it last wrote text that fits the match, on the system's monotonic clock.
    #[cfg(has_agent)]
    pub(crate) fn printed_ns(&self) -> Option<u64> {
        let (sighting, events) = (self.launch.sighting.as_ref()?, file::read(&self.bytes).ok()?.events);
        let Kind::Process(process) = &events.first()?.kind else { return None };
        Some(
            process.zero_ns
                + sighting.print_among(&events, sighting.read_ns.checked_sub(process.zero_ns)?)?,
        )
    }

    /// Whether its JVM had a main class or jar.
    #[cfg(has_agent)]
    pub(crate) fn runs_a_program(&self) -> bool {
        matches!(file::first(&self.bytes).map(|event| event.kind), Some(Kind::Process(process)) if !process.main.is_empty())
    }

    /// With the notes apart.
    fn contents(&self) -> Result<(file::Contents<'_>, Vec<TimedNote<'_>>), Error> {
        if self.bytes.iter().all(|&byte| byte == 0) {
            return Err(Error::Blank);
        }
        let mut contents = file::read(&self.bytes).map_err(|error| Error::Format(error.to_string()))?;
        let notes = contents.events.extract_if(.., |event| matches!(event.kind, Kind::Note(_)));
        let notes = notes
            .filter_map(
                |event| if let Kind::Note(note) = event.kind { Some((event.at_ns, note)) } else { None },
            )
            .collect();
        let first = contents.events.first().map(|event| &event.kind);
        if matches!(first, Some(Kind::Process(process)) if process.backend == PORTABLE) {
            contents.events = supers::nest(contents.events);
        }
        Ok((contents, notes))
    }

    /// Makes the scenario that replays these events.
    ///
    /// # Errors
    /// If the back end refused the JVM, no class was initialized, or the file is damaged.
    pub fn to_scenario(&self) -> Result<Recorded, Error> {
        let (file::Contents { events, full, .. }, notes) = self.contents()?;
        let Some(Kind::Process(process)) = events.first().map(|event| &event.kind) else {
            return Err(Error::Inconsistent(0));
        };
        if let Some(Kind::Refused { reason }) = events.get(1).map(|event| &event.kind) {
            let unfit = process
                .fallback_reason
                .map(|unfit| format!("\nthe native back end does not fit this JVM: {unfit}"));
            return Err(Error::Refused {
                jvm: process.jvm.into(),
                reason: format!("{reason}{}", unfit.unwrap_or_default()),
            });
        }
        let exit = events.iter().position(|event| event.kind == Kind::Exit);
        let conclusion = match exit {
            Some(_) => Conclusion::Exited,
            None if full => Conclusion::OutOfSpace,
            None => Conclusion::Killed,
        };
        // A JVM that is another process's child was last known to be running when the command ended.
        let ended = &self.launch.ended;
        let death = ended.iter().find(|(pid, _)| *pid == process.pid).or(ended.last());
        let killed_at_ns = death
            .filter(|_| conclusion == Conclusion::Killed)
            .map_or(0, |(_, at_ns)| at_ns.saturating_sub(process.zero_ns));
        let spawned = self.launch.spawned.filter(|(pid, _)| *pid == process.pid);

        let mut recording = self.launch.recording.clone();
        recording.fallback_reason = process.fallback_reason.map(Into::into);
        recording.jvm = Some(process.jvm.into());
        recording.backend = Some(process.backend.into());
        recording.uses_cache = process.names_a_cache;
        if process.backend == PORTABLE {
            recording.unseen = UNSEEN_BY_PORTABLE.map(String::from).into();
        }
        recording.launch_ns =
            spawned.map(|(_, at_ns)| process.zero_ns.saturating_sub(at_ns)).or(process.launch_ns);
        let main = if process.main.is_empty() { Recorded::NO_PROGRAM } else { process.main };
        let mut info = Info::default();
        (info.name, info.origin, info.recording) = (Some(main.into()), Origin::Recorded, Some(recording));

        let events = &events[..exit.map_or(events.len(), |exit| exit + 1)];
        let printed = self.launch.sighting.as_ref().and_then(|sighting| {
            let read_ns = sighting.read_ns.checked_sub(process.zero_ns)?;
            Some(Printed {
                read_ns,
                event_ns: sighting.print_among(events, read_ns).filter(|_| !self.launch.is_outprinted),
            })
        });
        let Converted { scenario, milestone, left_out, is_cut } =
            convert::scenario(events, &notes, killed_at_ns, printed, info)?;
        let conclusion = if is_cut { Conclusion::OutOfSpace } else { conclusion };
        Ok(Recorded { scenario, main: main.into(), conclusion, milestone, left_out })
    }
}
