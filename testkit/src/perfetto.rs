//! Made-up Perfetto traces of an app's cold start, with the slice names that Android 15 writes.

use std::{collections::BTreeMap, io::Write};

use flate2::{Compression, write::ZlibEncoder};

use crate::proto::{bytes, message, number};

/// The id of the app's process, and so of its main thread.
pub const APP: u32 = 4200;
/// That of its `RenderThread`.
pub const RENDERER: u32 = 4210;
const SYSTEM_SERVER: u32 = 1000;
/// When the launch begins, by the boot clock.
pub const LAUNCH_NS: u64 = 90_000_000_000;
const CORES: usize = 4;

/// A slice of a thread of the app. Its times count from the launch.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slice {
    /// Its thread.
    pub thread: u32,
    /// Its start.
    pub start_ns: u64,
    /// Its end.
    pub end_ns: u64,
    /// Such as `La/B;`.
    pub name: String,
}

/// How the app's slices are written. The launch is always in ftrace.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Encoding {
    /// Print events, on cores that change all the time.
    Ftrace,
    /// Track events with interned names, on a clock that counts differences.
    TrackEvents,
}

/// A launch of one app.
#[derive(Clone, Debug)]
pub struct ColdStart {
    /// The app's package.
    pub package: String,
    /// The length of the launch.
    pub first_frame_ns: u64,
    /// They nest, and no two of a thread begin or end at one time.
    pub slices: Vec<Slice>,
}

/// A packet with these fields.
pub fn packet(fields: &[Vec<u8>]) -> Vec<u8> {
    message(1, fields)
}

/// One ftrace event of a bundle, at a time since boot.
pub fn print(at_ns: u64, thread: u32, text: &str) -> Vec<u8> {
    message(2, &[number(1, at_ns), number(2, thread), message(3, &[bytes(2, format!("{text}\n"))])])
}

/// A packet with the events of one core.
pub fn bundle(core: u32, events: &[Vec<u8>]) -> Vec<u8> {
    packet(&[message(1, &[number(1, core), events.concat()]), number(10, 1_u32)])
}

/// One packet that holds these.
///
/// # Panics
/// Never.
pub fn compressed(packets: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(packets).unwrap();
    packet(&[bytes(50, encoder.finish().unwrap())])
}

impl ColdStart {
    /// One with no slice but those by which Perfetto knows a cold start.
    pub fn new(package: &str, first_frame_ns: u64) -> Self {
        let mut start = Self { package: package.into(), first_frame_ns, slices: Vec::new() };
        let at = |percent: u64| first_frame_ns / 100 * percent;
        for (from, to, name) in
            [(10, 50, "bindApplication"), (51, 80, "activityStart"), (81, 90, "activityResume")]
        {
            start.add(APP, at(from), at(to) - at(from), name);
        }
        start
    }

    /// Adds a slice.
    pub fn add(&mut self, thread: u32, start_ns: u64, length_ns: u64, name: &str) {
        self.slices.push(Slice { thread, start_ns, end_ns: start_ns + length_ns, name: name.into() });
    }

    /// Three threads load classes up to four deep, and verify some of them later. Some do so after the first frame.
    pub fn random(seed: u64) -> Self {
        let (mut random, mut start) = (fastrand::Rng::with_seed(seed), Self::new("com.shop", 1_000_000_000));
        for (thread, mut now_ns) in [(APP, 110_000_000), (APP + 1, 120_000_000), (APP + 2, 990_000_000)] {
            for _ in 0..random.u32(5..30) {
                let class = start.slices.len();
                start.add_load(&mut random, thread, &mut now_ns, 4);
                if random.bool() {
                    let from_ns = now_ns + random.u64(1..100_000);
                    now_ns = from_ns;
                    (0..random.u32(0..3)).for_each(|_| start.add_load(&mut random, thread, &mut now_ns, 2));
                    now_ns += random.u64(1..500_000);
                    start.add(
                        thread,
                        from_ns,
                        now_ns - from_ns,
                        &format!("VerifyClass com.shop.Class{class}"),
                    );
                }
            }
        }
        start
    }

    fn add_load(&mut self, random: &mut fastrand::Rng, thread: u32, now_ns: &mut u64, depth: u32) {
        *now_ns += random.u64(1..100_000);
        let own = self.slices.len();
        self.add(thread, *now_ns, 0, &format!("Lcom/shop/Class{own};"));
        (0..random.u32(0..depth)).for_each(|_| self.add_load(random, thread, now_ns, depth - 1));
        *now_ns += random.u64(1..200_000);
        self.slices[own].end_ns = *now_ns;
    }

    /// The trace.
    pub fn to_bytes(&self, encoding: Encoding) -> Vec<u8> {
        let (package, end_ns) = (&self.package, LAUNCH_NS + self.first_frame_ns);
        let process = |id: u32, name: &str| message(1, &[number(1, id), number(2, 1_u32), bytes(3, name)]);
        let thread = |id: u32, name: &str| message(2, &[number(1, id), bytes(2, name), number(3, APP)]);
        let names = [
            process(SYSTEM_SERVER, "system_server"),
            process(APP, package),
            thread(APP + 1, "worker"),
            thread(RENDERER, "RenderThread"),
        ];
        let mut prints = vec![
            (LAUNCH_NS, SYSTEM_SERVER + 1, format!("S|{SYSTEM_SERVER}|launchingActivity#7|0")),
            (end_ns, SYSTEM_SERVER + 2, format!("F|{SYSTEM_SERVER}|launchingActivity#7|0")),
            (
                end_ns + 1000,
                SYSTEM_SERVER + 2,
                format!("I|{SYSTEM_SERVER}|launchingActivity#7:completed-cold:{package}"),
            ),
        ];
        let mut trace = [
            packet(&[message(45, &[number(5, 35_u32)])]),
            packet(&[message(2, &names), number(8, LAUNCH_NS)]),
        ]
        .concat();
        let mut threads = BTreeMap::<_, Vec<_>>::new();
        for Slice { thread, start_ns, end_ns, name } in &self.slices {
            threads
                .entry(*thread)
                .or_default()
                .extend([(LAUNCH_NS + start_ns, Some(&**name)), (LAUNCH_NS + end_ns, None)]);
        }
        for (thread, mut events) in threads {
            events.sort_unstable();
            let text = |name: Option<&str>| name.map_or(format!("E|{APP}"), |name| format!("B|{APP}|{name}"));
            match encoding {
                Encoding::Ftrace => {
                    prints.extend(events.into_iter().map(|(at_ns, name)| (at_ns, thread, text(name))))
                }
                Encoding::TrackEvents => trace.extend(track_events(thread, &events)),
            }
        }
        prints.sort();
        for core in (0..CORES).rev() {
            let own = prints
                .iter()
                .skip(core)
                .step_by(CORES)
                .map(|(at_ns, thread, text)| print(*at_ns, *thread, text));
            own.collect::<Vec<_>>().chunks(50).for_each(|events| trace.extend(bundle(core as u32, events)));
        }
        trace
    }
}

/// As Perfetto's SDK writes them.
fn track_events(thread: u32, events: &[(u64, Option<&str>)]) -> Vec<u8> {
    const OWN_CLOCK: u32 = 64;
    let (sequence, track) = (number(10, thread), u64::from(thread) << 20);
    let clocks = [
        message(1, &[number(1, 6_u32), number(2, LAUNCH_NS)]),
        message(1, &[number(1, OWN_CLOCK), number(2, 5_000_u32), number(3, true)]),
    ];
    let defaults = message(59, &[number(58, OWN_CLOCK), message(11, &[number(11, track)])]);
    let descriptor = message(60, &[number(1, track), message(4, &[number(1, APP), number(2, thread)])]);
    let mut packets = packet(&[sequence.clone(), number(13, 1_u32), message(6, &clocks), defaults]);
    packets.extend(packet(&[sequence.clone(), descriptor]));
    let mut last_ns = LAUNCH_NS;
    for (&(at_ns, name), id) in events.iter().zip(1_u64..) {
        let event = match name {
            Some(name) => [
                message(12, &[message(2, &[number(1, id), bytes(2, name)])]),
                message(11, &[number(9, 1_u32), number(10, id)]),
            ]
            .concat(),
            None => message(11, &[number(9, 2_u32)]),
        };
        packets.extend(packet(&[
            sequence.clone(),
            number(13, 2_u32),
            number(8, at_ns - std::mem::replace(&mut last_ns, at_ns)),
            event,
        ]));
    }
    packets
}
