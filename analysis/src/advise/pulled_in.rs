//! The lines of the user's own code under which libraries' initializers run.

use std::cmp::Reverse;

use clinit_runtime::{ClaimId, Run, Scenario};

use crate::{Asker, CriticalPath, Layer, Ownership};

/// One such line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PulledIn {
    /// As a stack trace has it.
    pub frame: String,
    /// The time of those initializers on the critical path.
    pub ns: u64,
    /// The longest of them.
    pub claim: ClaimId,
}

/// Longest first. An initializer inside another library's is counted with that one.
pub(super) fn pulled_in(
    scenario: &Scenario,
    run: &Run,
    ownership: &Ownership<'_>,
    least_ns: u64,
) -> Vec<PulledIn> {
    let (path, mut is_covered, mut outermost) = (CriticalPath::of(run), Vec::new(), Vec::new());
    for (claim, claimed) in run.claims() {
        let is_inside = claimed.parent.is_some_and(|parent| is_covered[parent.index()]);
        let ns = path.overlap_ns(claimed.thread, claimed.timing.start_ns(), claimed.timing.end_ns());
        let counts = !is_inside
            && ns > least_ns
            && ownership.layer(scenario.class_name(claimed.class)) == Layer::Library;
        is_covered.push(is_inside || counts);
        outermost.extend(counts.then_some((ns, claim)));
    }
    outermost.sort_by_key(|&(ns, _)| Reverse(ns));
    let mut lines: Vec<PulledIn> = Vec::new();
    for (ns, claim) in outermost {
        let asker = Asker::of(scenario, run, ownership, claim);
        let Some(frame) = asker.own_frame() else { continue };
        match lines.iter_mut().find(|line| line.frame == frame) {
            Some(line) => line.ns += ns,
            None => lines.push(PulledIn { frame: frame.into(), ns, claim }),
        }
    }
    lines.sort_by_key(|line| Reverse(line.ns));
    lines
}
