//! Folded stacks, for speedscope and flame graph tools.

use std::io::{self, Write};

use clinit_runtime::Origin;

use super::RunReport;
use crate::text::frame_text;

/// Each line repeats its whole stack, so the size grows with the square of the depth.
const DEEPEST: usize = 1000;

impl RunReport<'_> {
    /// Writes a line for each class with self time: its thread, the classes that it is nested in, itself, and that
    /// time in nanoseconds. What lies over 1,000 deep is counted to the class at that depth. An estimate's stacks
    /// begin with `estimated`.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_folded(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self { scenario, run, .. } = *self;
        let is_estimate = scenario.info().origin == Origin::Estimated;
        let mut depths: Vec<usize> = Vec::with_capacity(run.classes.len());
        run.classes
            .iter()
            .for_each(|class| depths.push(class.parent.map_or(1, |parent| depths[parent.index()] + 1)));
        let mut weights: Vec<_> = run.classes.iter().map(|class| class.timing.self_ns()).collect();
        for (claim, class) in run.claims().rev() {
            if let Some(parent) = class.parent.filter(|_| depths[claim.index()] > DEEPEST) {
                weights[parent.index()] += std::mem::take(&mut weights[claim.index()]);
            }
        }
        for (claim, class) in run.claims().filter(|(claim, _)| weights[claim.index()] > 0) {
            let chain = std::iter::successors(Some(class), |link| Some(&run[link.parent?]));
            let names =
                chain.map(|link| scenario.class_name(link.class)).chain([scenario.thread_name(class.thread)]);
            let mut frames: Vec<_> = names.map(frame_text).collect();
            frames.extend(is_estimate.then(|| frame_text("estimated")));
            frames.reverse();
            writeln!(out, "{} {}", frames.join(";"), weights[claim.index()])?;
        }
        Ok(())
    }
}
