//! Each writer of track events may have a clock of its own. Snapshots tie those to the boot clock, which ftrace uses.

use std::ops::RangeInclusive;

use foldhash::HashMap;

use super::proto::{Clock, ClockSnapshot};

const BOOT: u32 = 6;
/// These ids mean another clock in each sequence of packets.
const OF_A_SEQUENCE: RangeInclusive<u32> = 64..=127;

struct Tie {
    /// What to add to its time for the boot clock's.
    offset_ns: u64,
    unit_ns: u64,
    /// Its time at the last packet, if each has only the difference.
    running: Option<u64>,
}

#[derive(Default)]
pub(super) struct Clocks(HashMap<(u32, u32), Tie>);

fn key(sequence: u32, clock: u32) -> (u32, u32) {
    (if OF_A_SEQUENCE.contains(&clock) { sequence } else { 0 }, clock)
}

impl Clocks {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn add(&mut self, sequence: u32, ClockSnapshot { clocks }: &ClockSnapshot) {
        let ns = |clock: &Clock| clock.timestamp.wrapping_mul(clock.unit_ns.unwrap_or(1));
        let mut shared = clocks.iter().filter(|clock| !OF_A_SEQUENCE.contains(&clock.id));
        let direct = shared.clone().find(|clock| clock.id == BOOT).map(ns);
        let through_another =
            || shared.find_map(|it| Some(ns(it).wrapping_add(self.0.get(&(0, it.id))?.offset_ns)));
        // With no boot clock anywhere, the trace keeps the times of its first clock.
        let Some(boot_ns) = direct.or_else(through_another).or(clocks.first().map(ns)) else { return };
        for clock in clocks {
            let (offset_ns, unit_ns) = (boot_ns.wrapping_sub(ns(clock)), clock.unit_ns.unwrap_or(1));
            let running = clock.is_incremental.then_some(clock.timestamp);
            self.0.insert(key(sequence, clock.id), Tie { offset_ns, unit_ns, running });
        }
    }

    /// Call it once for each packet that has a time.
    pub fn boot_ns(&mut self, sequence: u32, clock: Option<u32>, mut time: u64) -> u64 {
        let Some(tie) = clock.and_then(|clock| self.0.get_mut(&key(sequence, clock))) else { return time };
        if let Some(running) = &mut tie.running {
            *running = running.wrapping_add(time);
            time = *running;
        }
        time.wrapping_mul(tie.unit_ns).wrapping_add(tie.offset_ns)
    }
}
