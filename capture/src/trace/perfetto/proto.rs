//! The fields of Perfetto's `trace_packet.proto` that matter here. Text is kept as bytes, since ftrace cuts it anywhere.

use prost::{Message, bytes::Bytes};

#[derive(Message)]
pub(super) struct Packet {
    #[prost(message, optional, tag = 1)]
    pub ftrace: Option<FtraceBundle>,
    #[prost(message, optional, tag = 2)]
    pub process_tree: Option<ProcessTree>,
    #[prost(message, optional, tag = 6)]
    pub clock_snapshot: Option<ClockSnapshot>,
    #[prost(uint64, optional, tag = 8)]
    pub timestamp: Option<u64>,
    #[prost(uint32, tag = 10)]
    pub sequence: u32,
    #[prost(message, optional, tag = 11)]
    pub track_event: Option<TrackEvent>,
    #[prost(message, optional, tag = 12)]
    pub interned: Option<Interned>,
    #[prost(uint32, tag = 13)]
    pub sequence_flags: u32,
    #[prost(bool, tag = 41)]
    pub is_state_cleared: bool,
    #[prost(message, optional, tag = 45)]
    pub system: Option<SystemInfo>,
    #[prost(bytes = "bytes", optional, tag = 50)]
    pub deflated: Option<Bytes>,
    #[prost(uint32, optional, tag = 58)]
    pub clock: Option<u32>,
    #[prost(message, optional, tag = 59)]
    pub defaults: Option<Defaults>,
    #[prost(message, optional, tag = 60)]
    pub track: Option<TrackDescriptor>,
    #[prost(bytes = "bytes", optional, tag = 133)]
    pub zstd: Option<Bytes>,
}

#[derive(Message)]
pub(super) struct FtraceBundle {
    /// Each is an [`FtraceEvent`], decoded in its turn.
    #[prost(bytes = "bytes", repeated, tag = 2)]
    pub events: Vec<Bytes>,
    #[prost(bool, tag = 3)]
    pub has_lost_events: bool,
    #[prost(message, optional, tag = 4)]
    pub compact_sched: Option<CompactSched>,
    /// One instant by ftrace's clock and by the boot clock, if those differ.
    #[prost(int64, tag = 6)]
    pub ftrace_timestamp: i64,
    #[prost(int64, tag = 7)]
    pub boot_timestamp: i64,
}

#[derive(Message)]
pub(super) struct CompactSched {
    #[prost(uint32, repeated, tag = 3)]
    pub next_threads: Vec<u32>,
    #[prost(bytes = "bytes", repeated, tag = 5)]
    pub names: Vec<Bytes>,
    #[prost(uint32, repeated, tag = 6)]
    pub next_names: Vec<u32>,
}

#[derive(Message)]
pub(super) struct FtraceEvent {
    #[prost(uint64, tag = 1)]
    pub timestamp: u64,
    #[prost(uint32, tag = 2)]
    pub thread: u32,
    #[prost(message, optional, tag = 3)]
    pub print: Option<Print>,
    #[prost(message, optional, tag = 4)]
    pub switch: Option<SchedSwitch>,
    #[prost(message, optional, tag = 236)]
    pub rename: Option<TaskRename>,
}

#[derive(Message)]
pub(super) struct Print {
    #[prost(bytes = "bytes", tag = 2)]
    pub text: Bytes,
}

#[derive(Message)]
pub(super) struct SchedSwitch {
    #[prost(bytes = "bytes", tag = 5)]
    pub next_name: Bytes,
    #[prost(uint32, tag = 6)]
    pub next_thread: u32,
}

#[derive(Message)]
pub(super) struct TaskRename {
    #[prost(uint32, tag = 1)]
    pub thread: u32,
    #[prost(bytes = "bytes", tag = 3)]
    pub name: Bytes,
}

#[derive(Message)]
pub(super) struct ProcessTree {
    #[prost(message, repeated, tag = 1)]
    pub processes: Vec<Process>,
    #[prost(message, repeated, tag = 2)]
    pub threads: Vec<Thread>,
}

#[derive(Message)]
pub(super) struct Process {
    #[prost(uint32, tag = 1)]
    pub id: u32,
    #[prost(bytes = "bytes", repeated, tag = 3)]
    pub command: Vec<Bytes>,
}

#[derive(Message)]
pub(super) struct Thread {
    #[prost(uint32, tag = 1)]
    pub id: u32,
    #[prost(bytes = "bytes", tag = 2)]
    pub name: Bytes,
}

#[derive(Message)]
pub(super) struct ClockSnapshot {
    #[prost(message, repeated, tag = 1)]
    pub clocks: Vec<Clock>,
}

#[derive(Message)]
pub(super) struct Clock {
    #[prost(uint32, tag = 1)]
    pub id: u32,
    #[prost(uint64, tag = 2)]
    pub timestamp: u64,
    #[prost(bool, tag = 3)]
    pub is_incremental: bool,
    #[prost(uint64, optional, tag = 4)]
    pub unit_ns: Option<u64>,
}

#[derive(Message)]
pub(super) struct TrackEvent {
    #[prost(uint32, tag = 9)]
    pub kind: u32,
    #[prost(uint64, optional, tag = 10)]
    pub name_id: Option<u64>,
    #[prost(uint64, optional, tag = 11)]
    pub track: Option<u64>,
    #[prost(bytes = "bytes", tag = 23)]
    pub name: Bytes,
}

#[derive(Message)]
pub(super) struct Interned {
    #[prost(message, repeated, tag = 2)]
    pub event_names: Vec<EventName>,
}

#[derive(Message)]
pub(super) struct EventName {
    #[prost(uint64, tag = 1)]
    pub id: u64,
    /// A copy, so that it does not keep its packet.
    #[prost(bytes = "vec", tag = 2)]
    pub name: Vec<u8>,
}

#[derive(Message)]
pub(super) struct Defaults {
    #[prost(message, optional, tag = 11)]
    pub track_event: Option<TrackEventDefaults>,
    #[prost(uint32, optional, tag = 58)]
    pub clock: Option<u32>,
}

#[derive(Message)]
pub(super) struct TrackEventDefaults {
    #[prost(uint64, optional, tag = 11)]
    pub track: Option<u64>,
}

#[derive(Message)]
pub(super) struct TrackDescriptor {
    #[prost(uint64, tag = 1)]
    pub id: u64,
    #[prost(message, optional, tag = 3)]
    pub process: Option<ProcessDescriptor>,
    #[prost(message, optional, tag = 4)]
    pub thread: Option<ThreadDescriptor>,
    #[prost(uint64, optional, tag = 5)]
    pub parent: Option<u64>,
}

#[derive(Message)]
pub(super) struct ProcessDescriptor {
    #[prost(uint32, tag = 1)]
    pub id: u32,
    #[prost(bytes = "bytes", tag = 6)]
    pub name: Bytes,
}

#[derive(Message)]
pub(super) struct ThreadDescriptor {
    #[prost(uint32, tag = 1)]
    pub process: u32,
    #[prost(uint32, tag = 2)]
    pub id: u32,
    #[prost(bytes = "bytes", tag = 5)]
    pub name: Bytes,
}

#[derive(Message)]
pub(super) struct SystemInfo {
    #[prost(uint32, optional, tag = 5)]
    pub api_level: Option<u32>,
}
