//! The second pass over a trace: one process's events in order of time, and the slices that they make.

use std::{
    io::{BufRead, Seek},
    sync::Arc,
};

use foldhash::HashMap;

use super::{
    events::{self, Event, Lane},
    survey::{Survey, text},
};
use crate::trace::TraceError;

const MOST_SLICES: usize = 1_000_000;
const MOST_OPEN: usize = 100_000;
const MOST_WAITING_BYTES: usize = 100 << 20;
/// Of the sections around a slice, this many of the innermost are kept.
const SECTIONS_KEPT: usize = 16;
/// So many frames are kept of those after a time, since threads are not read in step.
const FRAMES_KEPT: usize = 64;

/// The loading or the verifying of a class.
#[derive(Clone, Debug)]
pub(super) struct Slice {
    /// With dots, as compiled.
    pub class: String,
    pub is_verifying: bool,
    pub thread: u32,
    pub start_ns: u64,
    pub end_ns: u64,
    /// How many slices of any kind it is in.
    pub depth: usize,
    /// The names of those, innermost first, unless it is directly in a load.
    pub sections: Vec<Arc<str>>,
}

/// Whether a slice of this name verifies a class or loads one, and the class as it is spelled there.
pub(super) fn class_slice(name: &[u8]) -> Option<(bool, &[u8])> {
    let loaded = || name.strip_prefix(b"L")?.strip_suffix(b";").filter(|class| !class.contains(&b' '));
    let found =
        name.strip_prefix(b"VerifyClass ").map(|class| (true, class)).or_else(|| Some((false, loaded()?)));
    found.filter(|(_, class)| !class.is_empty())
}

#[derive(Default)]
struct Stack {
    thread: u32,
    /// The events that a later stretch of the file may still come before. One that ends a slice has no name.
    waiting: Vec<(u64, Option<Arc<str>>)>,
    open: Vec<(u64, Arc<str>)>,
}

#[derive(Default)]
pub(super) struct Slices {
    pub all: Vec<Slice>,
    /// How many of them the trace ends in.
    pub unfinished: usize,
    process: u32,
    from_ns: u64,
    reported_ns: Option<u64>,
    /// The starts of the main thread's first frames that end after that report.
    frames: Vec<u64>,
    /// The start and the end of the first that are drawn.
    drawn: Vec<(u64, u64)>,
}

impl Slices {
    /// Those of `process` that begin at `from_ns` or later.
    pub fn of(
        file: &mut (impl BufRead + Seek),
        survey: &Survey,
        process: u32,
        from_ns: u64,
    ) -> Result<Self, TraceError> {
        let reported_ns = survey.reported_fully_drawn(process, from_ns);
        let mut slices = Self { process, from_ns, reported_ns, ..Self::default() };
        let own = survey
            .lanes
            .keys()
            .filter_map(|&lane| Some((lane, survey.owner(lane).filter(|it| it.0 == process)?.1)));
        let mut stacks: HashMap<Lane, _> =
            own.map(|(lane, thread)| (lane, Stack { thread, ..Stack::default() })).collect();
        let mut stretch = 0;
        events::read(file, &mut |event| {
            match event {
                Event::Begin { lane, at_ns, name, .. } if let Some(stack) = stacks.get_mut(&lane) => {
                    stack.waiting.push((at_ns, Some(text(name).into())));
                }
                Event::End { lane, at_ns, .. } if let Some(stack) = stacks.get_mut(&lane) => {
                    stack.waiting.push((at_ns, None))
                }
                Event::EndOfStretch => {
                    let mut bytes = 0;
                    for (lane, stack) in &mut stacks {
                        slices.settle(stack, survey.lanes[lane].settled_after(stretch))?;
                        bytes += stack
                            .waiting
                            .iter()
                            .map(|(_, name)| 48 + name.as_deref().map_or(0, str::len))
                            .sum::<usize>();
                    }
                    stretch += 1;
                    if bytes > MOST_WAITING_BYTES {
                        return Err(TraceError::TooLarge("100 MiB of one process's events out of order"));
                    }
                }
                _ => {}
            }
            Ok(())
        })?;
        for stack in stacks.values_mut() {
            slices.settle(stack, u64::MAX)?;
            let finished = slices.all.len();
            while !stack.open.is_empty() {
                slices.close(stack, survey.end_ns);
            }
            slices.unfinished += slices.all.len() - finished;
        }
        Ok(slices)
    }

    /// The end of the first frame that is drawn after the app's report, as Macrobenchmark has it. Without frames, the report.
    pub fn fully_drawn_ns(&self) -> Option<u64> {
        let frame = self.frames.iter().min();
        let drawn =
            self.drawn.iter().filter(|(start_ns, _)| frame.is_some_and(|frame| start_ns > frame)).min();
        drawn.map(|&(_, end_ns)| end_ns).or(self.reported_ns)
    }

    fn settle(&mut self, stack: &mut Stack, until_ns: u64) -> Result<(), TraceError> {
        let mut settled = std::mem::take(&mut stack.waiting);
        settled.sort_by_key(|&(at_ns, _)| at_ns);
        stack.waiting = settled.split_off(settled.partition_point(|&(at_ns, _)| at_ns <= until_ns));
        for (at_ns, name) in settled {
            match name {
                Some(name) => stack.open.push((at_ns, name)),
                None => self.close(stack, at_ns),
            }
        }
        match (self.all.len() > MOST_SLICES, stack.open.len() > MOST_OPEN) {
            (true, _) => Err(TraceError::TooLarge("a million class slices in one process")),
            (_, true) => Err(TraceError::TooLarge("100,000 slices open at once")),
            _ => Ok(()),
        }
    }

    /// A slice that was open when the trace began has an end and no beginning.
    fn close(&mut self, stack: &mut Stack, end_ns: u64) {
        let Some((start_ns, name)) = stack.open.pop().filter(|&(start_ns, _)| start_ns >= self.from_ns)
        else {
            return;
        };
        if let Some((is_verifying, class)) = class_slice(name.as_bytes()) {
            let around = stack.open.iter().rev().map(|(_, name)| name);
            let sections = around
                .take_while(|name| class_slice(name.as_bytes()).is_none_or(|(is_verifying, _)| is_verifying));
            self.all.push(Slice {
                class: text(class).replace('/', "."),
                is_verifying,
                thread: stack.thread,
                start_ns,
                end_ns,
                depth: stack.open.len(),
                sections: sections.take(SECTIONS_KEPT).cloned().collect(),
            });
        } else if self.reported_ns.is_some_and(|reported_ns| end_ns > reported_ns) {
            if name.starts_with("Choreographer#doFrame")
                && stack.thread == self.process
                && self.frames.len() < FRAMES_KEPT
            {
                self.frames.push(start_ns);
            } else if name.starts_with("DrawFrame") && self.drawn.len() < FRAMES_KEPT {
                self.drawn.push((start_ns, end_ns));
            }
        }
    }
}
