//! Ftrace's print events and track events, as one stream of slices that begin and end.

use std::{
    hash::BuildHasher,
    io::{BufRead, Seek},
};

use foldhash::HashMap;
use prost::Message;

use super::{
    clocks::Clocks,
    packets::{self, damaged},
    proto::{FtraceBundle, FtraceEvent, Packet, TrackDescriptor, TrackEvent},
};
use crate::trace::TraceError;

const STATE_CLEARED: u32 = 1;
const SLICE_BEGIN: u32 = 1;
const SLICE_END: u32 = 2;
const INSTANT: u32 = 3;
/// The file is cut into stretches of this size, after each of which the events so far can be put in order.
const STRETCH_BYTES: u64 = 4 << 20;
const MOST_INTERNED: usize = 500_000;

/// What the slices of one stack have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Lane {
    Thread(u32),
    Track(u64),
    /// A slice that any thread may end, by a hash of its process, name and cookie.
    Async(u64),
}

pub(super) enum Event<'a> {
    Begin {
        lane: Lane,
        at_ns: u64,
        name: &'a [u8],
        process: Option<u32>,
    },
    /// Only that of an asynchronous slice has a name.
    End {
        lane: Lane,
        at_ns: u64,
        name: &'a [u8],
    },
    Instant {
        name: &'a [u8],
    },
    ProcessName(u32, &'a [u8]),
    ThreadName(u32, &'a [u8]),
    /// The name that a thread had at some time, perhaps still that of the one that started it.
    Scheduled(u32, &'a [u8]),
    Track(&'a TrackDescriptor),
    ApiLevel(u32),
    /// The kernel dropped events before this time.
    Lost(u64),
    EndOfStretch,
}

pub(super) type Visit<'v> = dyn FnMut(Event<'_>) -> Result<(), TraceError> + 'v;

/// What the packets of one writer leave for its later ones.
#[derive(Default)]
struct Sequence {
    names: HashMap<u64, Vec<u8>>,
    clock: Option<u32>,
    track: Option<u64>,
}

#[derive(Default)]
struct Decoder {
    sequences: HashMap<u32, Sequence>,
    interned: usize,
    clocks: Clocks,
}

/// In the order of the file, which is not that of time. Says whether the file is whole.
pub(super) fn read(file: &mut (impl BufRead + Seek), visit: &mut Visit<'_>) -> Result<bool, TraceError> {
    let (mut decoder, mut bytes) = (Decoder::default(), 0);
    packets::read(file, &mut |packet, length| {
        decoder.packet(packet, visit)?;
        bytes += length;
        if bytes >= STRETCH_BYTES {
            bytes = 0;
            visit(Event::EndOfStretch)?;
        }
        Ok(())
    })
}

impl Decoder {
    fn packet(&mut self, packet: Packet, visit: &mut Visit<'_>) -> Result<(), TraceError> {
        packet.ftrace.iter().try_for_each(|bundle| ftrace(bundle, visit))?;
        if let Some(tree) = &packet.process_tree {
            let mut named =
                tree.processes.iter().filter_map(|process| Some((process.id, process.command.first()?)));
            named.try_for_each(|(id, name)| visit(Event::ProcessName(id, name)))?;
            tree.threads.iter().try_for_each(|thread| visit(Event::ThreadName(thread.id, &thread.name)))?;
        }
        packet
            .system
            .iter()
            .flat_map(|system| system.api_level)
            .try_for_each(|it| visit(Event::ApiLevel(it)))?;
        packet.track.iter().try_for_each(|track| visit(Event::Track(track)))?;

        let sequence = self.sequences.entry(packet.sequence).or_default();
        if packet.is_state_cleared || packet.sequence_flags & STATE_CLEARED != 0 {
            self.interned -= std::mem::take(sequence).names.len();
        }
        if let Some(defaults) = packet.defaults {
            (sequence.clock, sequence.track) = (defaults.clock, defaults.track_event.and_then(|it| it.track));
        }
        for name in packet.interned.into_iter().flat_map(|interned| interned.event_names) {
            self.interned += usize::from(sequence.names.insert(name.id, name.name).is_none());
        }
        match (&packet.clock_snapshot, packet.timestamp) {
            (Some(snapshot), _) => self.clocks.add(packet.sequence, snapshot),
            (None, Some(time)) => {
                let at_ns = self.clocks.boot_ns(packet.sequence, packet.clock.or(sequence.clock), time);
                packet.track_event.iter().try_for_each(|event| track_event(event, at_ns, sequence, visit))?;
            }
            (None, None) => {}
        }
        match self.interned + self.sequences.len() + self.clocks.len() {
            ..=MOST_INTERNED => Ok(()),
            _ => Err(TraceError::TooLarge("500,000 interned names, writers and clocks")),
        }
    }
}

fn track_event(
    event: &TrackEvent,
    at_ns: u64,
    sequence: &Sequence,
    visit: &mut Visit<'_>,
) -> Result<(), TraceError> {
    let lane = Lane::Track(event.track.or(sequence.track).unwrap_or(0));
    let name = event.name_id.and_then(|id| sequence.names.get(&id)).map_or(&event.name[..], Vec::as_slice);
    match event.kind {
        SLICE_BEGIN => visit(Event::Begin { lane, at_ns, name, process: None }),
        SLICE_END => visit(Event::End { lane, at_ns, name: b"" }),
        INSTANT => visit(Event::Instant { name }),
        _ => Ok(()),
    }
}

fn ftrace(bundle: &FtraceBundle, visit: &mut Visit<'_>) -> Result<(), TraceError> {
    let (shift_ns, mut has_lost) =
        (bundle.boot_timestamp.wrapping_sub(bundle.ftrace_timestamp), bundle.has_lost_events);
    for bytes in &bundle.events {
        let event =
            FtraceEvent::decode(bytes.clone()).map_err(|_| damaged(0, "an ftrace event is not valid"))?;
        let at_ns = event.timestamp.wrapping_add_signed(shift_ns);
        if std::mem::take(&mut has_lost) {
            visit(Event::Lost(at_ns))?;
        }
        let switched = event.switch.as_ref().map(|it| Event::Scheduled(it.next_thread, &it.next_name));
        let renamed = event.rename.as_ref().map(|it| Event::ThreadName(it.thread, &it.name));
        let printed = event.print.as_ref().and_then(|print| printed(&print.text, event.thread, at_ns));
        printed.or(switched).or(renamed).into_iter().try_for_each(&mut *visit)?;
    }
    if let Some(sched) = &bundle.compact_sched {
        let mut switches = sched.next_threads.iter().zip(&sched.next_names);
        switches.try_for_each(|(&thread, &name)| {
            sched.names.get(name as usize).map_or(Ok(()), |name| visit(Event::Scheduled(thread, name)))
        })?;
    }
    Ok(())
}

/// What atrace writes, such as `B|1234|bindApplication`, read as Perfetto's `systrace_parser.h` does.
fn printed(text: &[u8], thread: u32, at_ns: u64) -> Option<Event<'_>> {
    let text = &text[..text.iter().rposition(|byte| !b"\n\0".contains(byte))? + 1];
    let mut fields = text.splitn(3, |&byte| byte == b'|');
    let (phase, process, rest) = (fields.next()?, fields.next(), fields.next().unwrap_or_default());
    let process = process.and_then(|digits| str::from_utf8(digits).ok()?.parse::<u32>().ok());
    let mut fields = rest.split(|&byte| byte == b'|');
    // The first field is the name or the track, and the last is the cookie.
    let lane = || {
        let mut fields = rest.split(|&byte| byte == b'|');
        Lane::Async(foldhash::fast::FixedState::default().hash_one((
            process,
            fields.next(),
            fields.next_back(),
        )))
    };
    Some(match phase {
        b"B" => Event::Begin { lane: Lane::Thread(thread), at_ns, name: rest, process: Some(process?) },
        b"E" => Event::End { lane: Lane::Thread(thread), at_ns, name: b"" },
        b"S" => Event::Begin { lane: lane(), at_ns, name: fields.next()?, process },
        b"G" => Event::Begin { lane: lane(), at_ns, name: fields.nth(1)?, process },
        b"F" | b"H" => Event::End { lane: lane(), at_ns, name: fields.next()? },
        b"I" => Event::Instant { name: fields.next()? },
        b"N" => Event::Instant { name: fields.nth(1)? },
        _ => return None,
    })
}
