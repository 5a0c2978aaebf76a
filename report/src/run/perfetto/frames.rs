//! A deep recording's sampled stacks, on a second track for each thread.

use std::io;

use serde_json::Value;

use super::{
    PROCESS_TRACK, Packets, named,
    proto::{SLICE_BEGIN, SLICE_END, TrackDescriptor, TrackEvent},
    track,
};
use crate::{RunReport, run::folded::sampled_frame_name};

/// Added to the id of a thread's own track.
const SECOND_TRACK: u64 = 1 << 32;

impl RunReport<'_> {
    pub(super) fn write_frames(&self, out: &mut Packets<'_>) -> io::Result<()> {
        let (scenario, observed) = (self.scenario, &self.scenario.info().observed);
        if !self.fits_its_samples() {
            return Ok(());
        }
        let names: Vec<_> = observed.frames.iter().map(sampled_frame_name).collect();
        for &thread in scenario.threads() {
            let (name, uuid) = (scenario.thread_name(thread), track(thread) + SECOND_TRACK);
            let Some(samples) = observed.samples.get(name) else { continue };
            let name = format!("{name} (sampled stack)");
            out.track(TrackDescriptor {
                uuid,
                name,
                parent_uuid: PROCESS_TRACK,
                ..TrackDescriptor::default()
            })?;
            let stacks = samples.iter().filter(|sampled| sampled.start_ns < sampled.end_ns).map(|sampled| {
                let mut frames: Vec<_> =
                    observed.positions(sampled.stack).map(|frame| &names[frame]).collect();
                frames.reverse();
                (sampled.start_ns, frames)
            });
            let mut open = Vec::new();
            for (at_ns, frames) in stacks.chain(samples.last().map(|last| (last.end_ns, Vec::new()))) {
                let kept = open.iter().zip(&frames).take_while(|(one, other)| one == other).count();
                (kept..open.len())
                    .try_for_each(|_| out.event_on(SLICE_END, uuid, at_ns, TrackEvent::default()))?;
                let mut begun = frames[kept..].iter().map(|&name| named("frame", name.clone(), &Value::Null));
                begun.try_for_each(|event| out.event_on(SLICE_BEGIN, uuid, at_ns, event))?;
                open = frames;
            }
        }
        Ok(())
    }
}
