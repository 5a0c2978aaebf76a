//! A run as a Perfetto trace. A class's children are its supers, its triggers and its waits, so what the viewer
//! calls self time is ours.

mod frames;
mod proto;

use std::io::{self, Write};

use clinit_runtime::{Blocker, ClaimId, ClassId, Span, SpanKind, ThreadId};
use foldhash::HashMap;
use prost::Message;
use serde_json::{Value, json};

use super::RunReport;
use proto::{
    DebugAnnotation, INSTANT, ProcessDescriptor, SLICE_BEGIN, SLICE_END, ThreadDescriptor, Trace,
    TracePacket, TrackDescriptor, TrackEvent,
};

const PID: i32 = 1;
const PROCESS_TRACK: u64 = 1;

fn track(thread: ThreadId) -> u64 {
    PROCESS_TRACK + 1 + thread.index() as u64
}

struct Wait<'a> {
    span: &'a Span,
    on: Blocker,
    holder: Option<ThreadId>,
    flow: u64,
}

enum Slice<'a> {
    Class(ClaimId),
    Wait(&'a Wait<'a>),
}

struct Packets<'a>(&'a mut dyn Write);

impl Packets<'_> {
    /// A trace is a list of packets, so traces of one packet each add up to it.
    fn write(&mut self, packet: TracePacket) -> io::Result<()> {
        self.0.write_all(
            &Trace { packet: vec![TracePacket { trusted_packet_sequence_id: 1, ..packet }] }.encode_to_vec(),
        )
    }

    fn track(&mut self, track: TrackDescriptor) -> io::Result<()> {
        self.write(TracePacket { track_descriptor: Some(track), ..TracePacket::default() })
    }

    fn event(&mut self, kind: i32, thread: ThreadId, at_ns: u64, event: TrackEvent) -> io::Result<()> {
        self.event_on(kind, track(thread), at_ns, event)
    }

    fn event_on(&mut self, kind: i32, track_uuid: u64, at_ns: u64, event: TrackEvent) -> io::Result<()> {
        let event = TrackEvent { kind, track_uuid, ..event };
        self.write(TracePacket { timestamp: Some(at_ns), track_event: Some(event), ..TracePacket::default() })
    }
}

/// An event with the members of a JSON object as its arguments.
fn named(category: &str, name: String, arguments: &Value) -> TrackEvent {
    let arguments =
        arguments.as_object().into_iter().flatten().filter(|(key, value)| !value.is_null() && *key != "name");
    let annotation = |(name, value): (&String, &Value)| DebugAnnotation {
        name: name.clone(),
        bool_value: value.as_bool(),
        int_value: value.as_i64(),
        string_value: value.as_str().map(Into::into),
    };
    let debug_annotations = arguments.map(annotation).collect();
    TrackEvent { name, categories: vec![category.into()], debug_annotations, ..TrackEvent::default() }
}

impl RunReport<'_> {
    /// Writes the run in Perfetto's protobuf format.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_perfetto(&self, out: &mut dyn Write) -> io::Result<()> {
        let (Self { scenario, run, .. }, mut out) = (*self, Packets(out));
        let name = scenario.info().name.as_deref().unwrap_or("clinit");
        let note = scenario.info().jvm_of_several().map(crate::provenance::jvm_of_several);
        let is_estimate = scenario.info().origin == clinit_runtime::Origin::Estimated;
        let process = ProcessDescriptor {
            pid: PID,
            process_name: note
                .or(is_estimate.then(|| "estimated".into()))
                .map_or(name.into(), |note| format!("{name} ({note})")),
        };
        out.track(TrackDescriptor {
            uuid: PROCESS_TRACK,
            process: Some(process),
            ..TrackDescriptor::default()
        })?;
        for (tid, thread) in (PID..).zip(&run.threads) {
            let described =
                ThreadDescriptor { pid: PID, tid, thread_name: scenario.thread_name(thread.thread).into() };
            out.track(TrackDescriptor {
                uuid: track(thread.thread),
                thread: Some(described),
                ..TrackDescriptor::default()
            })?;
        }

        let waits = (1..).zip(&run.spans).filter_map(|(flow, span)| match span.kind {
            SpanKind::Wait(on, holder) => Some(Wait { span, on, holder, flow }),
            _ => None,
        });
        let waits: Vec<_> = waits.collect();
        // A flow starts at the class waited for, or else at an instant on the holder. Readers take the events of
        // one nanosecond in file order, so those instants come before every slice.
        let mut flows_from = HashMap::<ClassId, Vec<u64>>::default();
        for wait in &waits {
            match (wait.on, wait.holder) {
                (Blocker::Class(class), _) => flows_from.entry(class).or_default().push(wait.flow),
                (on, Some(holder)) => {
                    let name = format!("{} {}", on.kind(), scenario.blocker_name(on));
                    let event = TrackEvent { flow_ids: vec![wait.flow], ..named("wake", name, &Value::Null) };
                    out.event(INSTANT, holder, wait.span.end_ns, event)?;
                }
                (_, None) => {}
            }
        }
        self.write_slices(&mut out, &waits, flows_from)?;
        self.write_frames(&mut out)?;
        run.marks.iter().try_for_each(|mark| {
            out.event(
                INSTANT,
                mark.thread,
                mark.at_ns,
                named("mark", scenario.mark_name(mark.mark).into(), &Value::Null),
            )
        })
    }

    fn write_slices(
        &self,
        out: &mut Packets<'_>,
        waits: &[Wait<'_>],
        mut flows_from: HashMap<ClassId, Vec<u64>>,
    ) -> io::Result<()> {
        let Self { scenario, run, .. } = *self;
        let classes = run
            .claims()
            .map(|(claim, class)| (class.thread, class.timing.start_ns(), class.parent, Slice::Class(claim)));
        let waits = waits
            .iter()
            .map(|wait| (wait.span.thread, wait.span.start_ns, wait.span.within, Slice::Wait(wait)));
        // Stable: a class that starts with a wait is around it or before it, since no wait is empty.
        let mut slices: Vec<_> = classes.chain(waits).collect();
        slices.sort_by_key(|&(thread, start_ns, ..)| (thread, start_ns));

        let stuck_since: HashMap<_, _> =
            run.deadlock.iter().map(|stuck| (stuck.thread, stuck.since_ns)).collect();
        let mut open: Vec<ClaimId> = Vec::new();
        let close = |out: &mut Packets<'_>, claim: ClaimId| {
            out.event(SLICE_END, run[claim].thread, run[claim].timing.end_ns(), TrackEvent::default())
        };
        for (thread, start_ns, parent, slice) in slices {
            while let Some(claim) = open.pop_if(|innermost| Some(*innermost) != parent) {
                close(out, claim)?;
            }
            match slice {
                Slice::Class(claim) => {
                    let (class, mut arguments) =
                        (run[claim].class, serde_json::to_value(self.class(claim, |text| text))?);
                    let deadlocked = stuck_since.contains_key(&thread) && arguments["state"] == "unfinished";
                    arguments["deadlock"] = deadlocked.then_some(true).into();
                    let event = named("class", scenario.class_name(class).into(), &arguments);
                    out.event(
                        SLICE_BEGIN,
                        thread,
                        start_ns,
                        TrackEvent { flow_ids: flows_from.remove(&class).unwrap_or_default(), ..event },
                    )?;
                    open.push(claim);
                }
                Slice::Wait(&Wait { span, on, holder, flow }) => {
                    let (name, deadlocked) =
                        (scenario.blocker_name(on), stuck_since.get(&thread) == Some(&start_ns));
                    let held_by = holder.map(|holder| scenario.thread_name(holder));
                    let arguments = json!({"waits_for": name, "kind": on.kind(), "held_by": held_by, "deadlock": deadlocked.then_some(true)});
                    let title = format!("wait for {name}{}", if deadlocked { " (deadlock)" } else { "" });
                    out.event(SLICE_BEGIN, thread, start_ns, named("wait", title, &arguments))?;
                    let mut end = TrackEvent {
                        terminating_flow_ids: holder.map(|_| flow).into_iter().collect(),
                        ..TrackEvent::default()
                    };
                    // Perfetto turns a flow round if its target began first, so one from a wake needs an instant too.
                    if holder.is_some() && !matches!(on, Blocker::Class(_)) {
                        let TrackEvent { terminating_flow_ids, .. } = std::mem::take(&mut end);
                        let woken = TrackEvent {
                            terminating_flow_ids,
                            ..named("wake", "end of wait".into(), &Value::Null)
                        };
                        out.event(INSTANT, thread, span.end_ns, woken)?;
                    }
                    out.event(SLICE_END, thread, span.end_ns, end)?;
                }
            }
        }
        open.into_iter().rev().try_for_each(|claim| close(out, claim))
    }
}
