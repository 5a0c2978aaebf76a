//! The `jdk.MethodTrace` events of a JFR recording. Each has an initializer's start and its time with all that it set off.

mod bounds;

use std::{
    cmp::Reverse,
    collections::BTreeMap,
    io::{Cursor, Read},
};

use clinit_bytecode::CompiledFrame;
use jfrs::reader::{ChunkHeader, JfrReader, event::Accessor};

use super::{Initializer, Instant, MOST_INITIALIZERS, Thread, Trace, TraceError, TraceWarning};

/// The magic, the version and the chunk's size.
const SIZED_HEADER: u64 = 16;
const LARGEST_CHUNK: u64 = 1 << 30;

#[derive(Default)]
struct Events {
    /// By their Java ids. Times count from 1970.
    threads: BTreeMap<i64, Thread>,
    initializers: usize,
    jvm: Option<String>,
    zero_ns: Option<u64>,
}

pub(super) fn read(mut file: impl Read) -> Result<Trace, TraceError> {
    let (mut events, mut offset, mut trace) =
        (Events::default(), 0, Trace { backend: "jfr", ..Trace::default() });
    // A chunk stands alone, and the parser would believe any size that its header gives.
    loop {
        let mut chunk = Vec::new();
        if file.by_ref().take(SIZED_HEADER).read_to_end(&mut chunk)? == 0 {
            break;
        }
        let size =
            chunk.get(8..).and_then(<[u8]>::first_chunk).copied().map_or(SIZED_HEADER, u64::from_be_bytes);
        if size > LARGEST_CHUNK {
            return Err(TraceError::TooLarge("1 GiB in one chunk"));
        }
        file.by_ref().take(size.saturating_sub(SIZED_HEADER)).read_to_end(&mut chunk)?;
        let damaged = |problem: &str| TraceError::Damaged { offset, problem: problem.into() };
        if (chunk.len() as u64) < size || size <= SIZED_HEADER {
            if events.initializers == 0 {
                return Err(damaged(
                    "the file was cut short; let the JVM end, or stop the recording, before you copy it",
                ));
            }
            trace.warnings.push(TraceWarning::CutShort);
            break;
        }
        check(&chunk).map_err(damaged)?;
        events.add_chunk(chunk).map_err(|error| damaged(&format!("in the chunk there: {error}")))?;
        if events.initializers > MOST_INITIALIZERS {
            return Err(TraceError::TooLarge("a million initializers"));
        }
        offset += size;
    }

    let starts = events
        .threads
        .values()
        .flat_map(|thread| &thread.initializers)
        .map(|initializer| initializer.start.wall_ns);
    let first_ns = starts.min().ok_or(TraceError::NoMethodTrace)?;
    let zero_ns = events.zero_ns.map_or(first_ns, |zero_ns| zero_ns.min(first_ns));
    events.threads.values_mut().for_each(|thread| nest(thread, zero_ns));
    trace.end_ns = events.threads.values().map(|thread| thread.last.wall_ns).max().unwrap_or(0);
    trace.jvm = events.jvm;
    trace.keep_threads(events.threads.into_values().map(|thread| (thread.name == "main", thread)));
    Ok(trace)
}

fn check(chunk: &[u8]) -> Result<(), &'static str> {
    const TABLES: &str = "the header or the tables of the chunk there are not valid";
    bounds::check_metadata(chunk).ok_or(TABLES)?;
    let described = JfrReader::new(Cursor::new(chunk)).chunk_metadata().next().and_then(Result::ok);
    bounds::check_values(chunk, &described.ok_or(TABLES)?.1.metadata.type_pool)
        .ok_or("a constant pool or an event of the chunk there is not valid")
}

impl Events {
    fn add_chunk(&mut self, bytes: Vec<u8>) -> jfrs::reader::Result<()> {
        let mut file = JfrReader::new(Cursor::new(bytes));
        let (mut reader, chunk) = file.chunks().next().ok_or(jfrs::reader::Error::InvalidFormat)??;
        for event in reader.events(&chunk) {
            let event = event?;
            let value = event.value();
            match event.class.name() {
                "jdk.MethodTrace" => _ = self.add_initializer(&value, &chunk.header),
                "jdk.JVMInformation" => {
                    let version = text(&value, &["jvmVersion"]).unwrap_or_default();
                    let number = version
                        .split_once('(')
                        .and_then(|(_, rest)| rest.split(')').next())
                        .unwrap_or_default();
                    self.jvm = text(&value, &["jvmName"]).map(|name| format!("{name} {number}"));
                    self.zero_ns = long(&value, &["jvmStartTime"])
                        .and_then(|ms| u64::try_from(ms).ok()?.checked_mul(1_000_000));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn add_initializer(&mut self, event: &Accessor<'_>, header: &ChunkHeader) -> Option<()> {
        text(event, &["method", "name", "string"]).filter(|name| name == "<clinit>")?;
        let at = |ticks: i128| {
            let since_start = ((ticks - i128::from(header.start_ticks)) * 1_000_000_000)
                .checked_div(header.ticks_per_second.into())?;
            Some(Instant {
                wall_ns: (i128::from(header.start_time_nanos) + since_start).try_into().ok()?,
                cpu_ns: None,
            })
        };
        let ticks = i128::from(long(event, &["startTime"])?);
        let (start, end) = (at(ticks)?, at(ticks + i128::from(long(event, &["duration"])?.max(0)))?);
        let is_hidden = field(event, &["method", "type", "hidden"])
            .is_some_and(|hidden| hidden.value.try_into() == Ok(true));
        let class = text(event, &["method", "type", "name", "string"])?.replace('/', ".");
        // A hidden class's name ends with its address.
        let class = if is_hidden { class.split('+').next()?.into() } else { class };
        let initializer = Initializer {
            class,
            is_hidden,
            start,
            end,
            depth: 0,
            threw: false,
            callers: Vec::from_iter(caller(event)),
        };

        let id = long(event, &["eventThread", "javaThreadId"])?;
        let name = || {
            text(event, &["eventThread", "javaName"])
                .filter(|name| !name.is_empty())
                .unwrap_or(format!("thread {id}"))
        };
        self.threads
            .entry(id)
            .or_insert_with(|| Thread { name: name(), ..Thread::default() })
            .initializers
            .push(initializer);
        self.initializers += 1;
        Some(())
    }
}

fn caller(event: &Accessor<'_>) -> Option<CompiledFrame> {
    let frame = field(event, &["stackTrace", "frames"])?.as_iter()?.next()?;
    let line =
        field(&frame, &["lineNumber"]).and_then(|line| i32::try_from(line.value).ok()?.try_into().ok());
    let class = text(&frame, &["method", "type", "name", "string"])?.replace('/', ".");
    let (method, descriptor) =
        (text(&frame, &["method", "name", "string"])?, text(&frame, &["method", "descriptor", "string"])?);
    Some(CompiledFrame::new(class, method, Some(descriptor), None, line))
}

/// Events are written as they end, and an initializer is inside those whose time holds its own.
fn nest(thread: &mut Thread, zero_ns: u64) {
    thread
        .initializers
        .sort_by_key(|initializer| (initializer.start.wall_ns, Reverse(initializer.end.wall_ns)));
    let mut open_until = Vec::new();
    for Initializer { start, end, depth, .. } in &mut thread.initializers {
        (start.wall_ns, end.wall_ns) = (start.wall_ns - zero_ns, end.wall_ns.max(start.wall_ns) - zero_ns);
        while open_until.pop_if(|end_ns| *end_ns <= start.wall_ns).is_some() {}
        end.wall_ns = end.wall_ns.min(open_until.last().copied().unwrap_or(u64::MAX));
        *depth = open_until.len();
        open_until.push(end.wall_ns);
        thread.last.wall_ns = thread.last.wall_ns.max(end.wall_ns);
    }
    if thread.name != "main" {
        thread.first = thread.initializers.first().map_or(thread.first, |first| first.start);
    }
}

fn field<'a>(value: &Accessor<'a>, path: &[&str]) -> Option<Accessor<'a>> {
    path[1..].iter().try_fold(value.get_field(path[0])?, |value, name| value.get_field(name))
}

fn text(value: &Accessor<'_>, path: &[&str]) -> Option<String> {
    <&str>::try_from(field(value, path)?.value).ok().map(String::from)
}

fn long(value: &Accessor<'_>, path: &[&str]) -> Option<i64> {
    field(value, path)?.value.try_into().ok()
}
