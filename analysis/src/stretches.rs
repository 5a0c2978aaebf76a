//! Stretches of one thread's time, and how much of them lies between two instants.

/// Each stretch's start and end, and the length of those before it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Stretches(Vec<(u64, u64, u64)>);

impl Stretches {
    /// They come in order of start. What overlaps an earlier one counts once.
    pub fn push(&mut self, start_ns: u64, end_ns: u64) {
        let (last_end, before) =
            self.0.last().map_or((0, 0), |&(start, end, before)| (end, before + end - start));
        self.0.push((start_ns.max(last_end), end_ns.max(last_end), before));
    }

    pub fn overlap_ns(&self, start_ns: u64, end_ns: u64) -> u64 {
        let up_to = |at: u64| {
            let begun = &self.0[..self.0.partition_point(|&(start, ..)| start < at)];
            begun.last().map_or(0, |&(start, end, before)| before + at.min(end) - start)
        };
        up_to(end_ns) - up_to(start_ns)
    }
}
