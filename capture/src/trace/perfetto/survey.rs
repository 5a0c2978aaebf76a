//! The first pass over a trace: its processes and threads, and the few slices that tell of launches.

use std::io::{BufRead, Seek};

use foldhash::{HashMap, HashSet};

use super::{
    events::{self, Event, Lane},
    slices::class_slice,
};
use crate::trace::TraceError;

const MOST_LANES: usize = 200_000;
const MOST_SIGNS: usize = 100_000;
const DEEPEST_TRACK: usize = 16;

pub(super) const LAUNCHING: &str = "launching";
pub(super) const INTENT_STARTED: &str = "MetricsLogger:launchObserverNotifyIntentStarted";
pub(super) const FULLY_DRAWN: &str = "reportFullyDrawn";
/// What an app's main thread begins with in a cold, a warm and a hot start.
pub(super) const LIFECYCLE: [&str; 3] = ["bindApplication", "activityStart", "activityResume"];

/// The beginning of a slice, or an instant, that tells of a launch.
pub(super) struct Sign {
    pub name: String,
    /// None for an instant.
    pub place: Option<(Lane, u64)>,
}

struct Track {
    /// The process and the thread, if it is a thread's.
    owner: Option<(u32, u32)>,
    parent: Option<u64>,
}

#[derive(Default)]
pub(super) struct LaneFacts {
    process: Option<u32>,
    pub class_slices: u64,
    /// Stretches of the file, each with the earliest time in it and in all later ones. Both rise.
    earliest: Vec<(u32, u64)>,
}

#[derive(Default)]
pub(super) struct Survey {
    pub lanes: HashMap<Lane, LaneFacts>,
    tracks: HashMap<u64, Track>,
    pub process_names: HashMap<u32, String>,
    pub thread_names: HashMap<u32, String>,
    /// The threads whose names were not just seen in passing.
    renamed: HashSet<u32>,
    pub signs: Vec<Sign>,
    /// For each lane with a launch, when slices end there.
    pub launch_ends: HashMap<Lane, Vec<u64>>,
    ends_kept: usize,
    pub api_level: Option<u32>,
    /// Before this time the kernel dropped events.
    pub lost_until_ns: Option<u64>,
    pub end_ns: u64,
    pub has_loading: bool,
    pub is_whole: bool,
    stretch: u32,
}

impl LaneFacts {
    /// No event after this stretch of the file comes before the result.
    pub fn settled_after(&self, stretch: u32) -> u64 {
        let later = self.earliest.partition_point(|&(other, _)| other <= stretch);
        self.earliest.get(later).map_or(u64::MAX, |&(_, at_ns)| at_ns)
    }
}

impl Survey {
    pub fn of(file: &mut (impl BufRead + Seek)) -> Result<Self, TraceError> {
        let mut survey = Self::default();
        survey.is_whole = events::read(file, &mut |event| survey.add(event))?;
        Ok(survey)
    }

    /// The process and the thread.
    pub fn owner(&self, lane: Lane) -> Option<(u32, u32)> {
        match lane {
            Lane::Thread(thread) => Some((self.lanes.get(&lane)?.process?, thread)),
            Lane::Track(track) => {
                let upwards =
                    std::iter::successors(self.tracks.get(&track), |track| self.tracks.get(&track.parent?));
                upwards.take(DEEPEST_TRACK).find_map(|track| track.owner)
            }
            Lane::Async(_) => None,
        }
    }

    fn add(&mut self, event: Event<'_>) -> Result<(), TraceError> {
        let starts = |name: &[u8], start: &str| name.starts_with(start.as_bytes());
        match event {
            Event::Begin { lane, at_ns, name, process } => {
                let class = class_slice(name);
                self.has_loading |= class.is_some_and(|(is_verifying, _)| !is_verifying);
                if let Some(facts) = self.note_time(lane, at_ns) {
                    facts.process = process.or(facts.process);
                    facts.class_slices += u64::from(class.is_some());
                }
                if starts(name, LAUNCHING) && !matches!(lane, Lane::Thread(_)) {
                    self.launch_ends.entry(lane).or_default();
                }
                if [LAUNCHING, INTENT_STARTED, FULLY_DRAWN].iter().any(|start| starts(name, start))
                    || LIFECYCLE.iter().any(|whole| name == whole.as_bytes())
                {
                    self.signs.push(Sign { name: text(name), place: Some((lane, at_ns)) });
                }
            }
            Event::End { lane, at_ns, name } => {
                self.note_time(lane, at_ns);
                if starts(name, LAUNCHING)
                    || (!matches!(lane, Lane::Thread(_)) && self.launch_ends.contains_key(&lane))
                {
                    self.launch_ends.entry(lane).or_default().push(at_ns);
                    self.ends_kept += 1;
                }
            }
            Event::Instant { name } if starts(name, LAUNCHING) => {
                self.signs.push(Sign { name: text(name), place: None })
            }
            Event::Instant { .. } => {}
            Event::ProcessName(process, name) => rename(&mut self.process_names, process, name),
            Event::ThreadName(thread, name) => {
                self.renamed.extend((!name.is_empty() && !is_a_placeholder(name)).then_some(thread));
                rename(&mut self.thread_names, thread, name);
            }
            Event::Scheduled(thread, _) if self.renamed.contains(&thread) => {}
            Event::Scheduled(thread, name) => rename(&mut self.thread_names, thread, name),
            Event::Track(track) => {
                track.process.iter().for_each(|it| rename(&mut self.process_names, it.id, &it.name));
                track.thread.iter().for_each(|it| rename(&mut self.thread_names, it.id, &it.name));
                self.tracks.insert(
                    track.id,
                    Track {
                        owner: track.thread.as_ref().map(|it| (it.process, it.id)),
                        parent: track.parent,
                    },
                );
            }
            Event::ApiLevel(level) => self.api_level = Some(level),
            Event::Lost(at_ns) => self.lost_until_ns = self.lost_until_ns.max(Some(at_ns)),
            Event::EndOfStretch => self.stretch += 1,
        }
        let sizes = [self.lanes.len(), self.tracks.len(), self.thread_names.len(), self.process_names.len()];
        match (sizes.iter().any(|&size| size > MOST_LANES), self.signs.len() + self.ends_kept > MOST_SIGNS) {
            (true, _) => Err(TraceError::TooLarge("200,000 threads or tracks")),
            (_, true) => Err(TraceError::TooLarge("100,000 slices about launches")),
            _ => Ok(()),
        }
    }

    fn note_time(&mut self, lane: Lane, at_ns: u64) -> Option<&mut LaneFacts> {
        self.end_ns = self.end_ns.max(at_ns);
        if matches!(lane, Lane::Async(_)) {
            return None;
        }
        let facts = self.lanes.entry(lane).or_default();
        while facts.earliest.pop_if(|last| last.1 >= at_ns).is_some() {}
        if facts.earliest.last().is_none_or(|last| last.0 < self.stretch) {
            facts.earliest.push((self.stretch, at_ns));
        }
        Some(facts)
    }
}

/// Atrace cuts its own messages at this length.
pub(super) fn text(name: &[u8]) -> String {
    const LONGEST: usize = 1024;
    String::from_utf8_lossy(&name[..name.len().min(LONGEST)]).into()
}

/// A new process has the zygote's name, or a placeholder, until it is an app's.
fn is_a_placeholder(name: &[u8]) -> bool {
    [&b"zygote"[..], b"usap", b"<pre-initial", b"re-initialized>"].iter().any(|start| name.starts_with(start))
}

fn rename(names: &mut HashMap<u32, String>, id: u32, name: &[u8]) {
    if !name.is_empty()
        && names.get(&id).is_none_or(|known| known.as_bytes() != name && !is_a_placeholder(name))
    {
        names.insert(id, text(name));
    }
}
