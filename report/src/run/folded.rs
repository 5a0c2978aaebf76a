//! Folded stacks, for speedscope and flame graph tools.

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use clinit_runtime::{Origin, SpanKind, observed::StackFrame};

use super::RunReport;
use crate::text::frame_text;

/// Each line repeats its whole stack, so the size grows with the square of the depth.
const DEEPEST: usize = 1000;

impl RunReport<'_> {
    /// Writes a line for each class with self time: its thread, the classes that it is nested in, itself, and that
    /// time in nanoseconds. What lies over 1,000 deep is counted to the class at that depth. An estimate's stacks
    /// begin with `estimated`. A deep recording has its sampled frames in place of the classes.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_folded(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self { scenario, run, .. } = *self;
        if self.fits_its_samples() {
            return self.write_sampled_stacks(out);
        }
        let is_estimate = scenario.info().origin == Origin::Estimated;
        let mut depths: Vec<usize> = Vec::with_capacity(run.classes.len());
        run.classes
            .iter()
            .for_each(|class| depths.push(class.parent.map_or(1, |parent| depths[parent.index()] + 1)));
        let mut weights: Vec<_> = run.classes.iter().map(|class| class.timing.self_ns()).collect();
        // In a launch, a class is verified apart from its load, and that time is its own.
        let mut verifying = BTreeMap::<_, u64>::new();
        for span in run.spans.iter().filter(|_| self.launch().is_some()) {
            if let SpanKind::Load(Some(class)) = span.kind
                && span.within.is_none_or(|claim| run[claim].class != class)
            {
                *verifying.entry((span.thread, class)).or_default() += span.end_ns - span.start_ns;
                span.within
                    .into_iter()
                    .for_each(|claim| weights[claim.index()] -= span.end_ns - span.start_ns);
            }
        }
        for ((thread, class), ns) in verifying {
            let [thread, class] = [scenario.thread_name(thread), scenario.class_name(class)].map(frame_text);
            writeln!(out, "{thread};{class};verifying {ns}")?;
        }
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

    fn write_sampled_stacks(&self, out: &mut dyn Write) -> io::Result<()> {
        let (observed, mut weights) = (&self.scenario.info().observed, BTreeMap::<_, u64>::new());
        let names: Vec<_> =
            observed.frames.iter().map(|frame| frame_text(&sampled_frame_name(frame))).collect();
        let startup_ns = self.run.startup_ns().unwrap_or(u64::MAX);
        // An idle thread would take as much room as one that works.
        for (ran, _) in self.run.threads.iter().zip(self.idle_threads()).filter(|&(_, is_idle)| !is_idle) {
            let name = self.scenario.thread_name(ran.thread);
            let (Some(samples), thread) = (observed.samples.get(name), frame_text(name)) else { continue };
            let first = samples.first().filter(|_| ran.thread == self.scenario.threads()[0]);
            weights.extend(first.map(|first| (format!("{thread};(boot)"), first.start_ns.min(startup_ns))));
            for sampled in samples {
                let mut frames: Vec<_> = observed
                    .positions(sampled.stack)
                    .map(|frame| names[frame].as_str())
                    .chain([&*thread])
                    .collect();
                frames.reverse();
                *weights.entry(frames.join(";")).or_default() +=
                    sampled.end_ns.min(startup_ns).saturating_sub(sampled.start_ns);
            }
        }
        weights.iter().filter(|&(_, &ns)| ns > 0).try_for_each(|(stack, ns)| writeln!(out, "{stack} {ns}"))
    }
}

/// Only an initializer has its line, so that its lines are told apart and other methods stay whole.
pub(super) fn sampled_frame_name(frame: &StackFrame) -> String {
    let line = frame.line.filter(|_| frame.is_initializer()).map(|line| format!(":{line}"));
    format!("{}.{}{}", frame.class, frame.method, line.unwrap_or_default())
}
