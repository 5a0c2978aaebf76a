//! The worst that the uses missing from a recording can do to a saving.
//!
//! A recording has each class's first use only. So what a lazy class triggered may be needed by someone else,
//! and a background class may need anything that was initialized before it.

use clinit_runtime::{ClassId, Reason, Run, Scenario, SpanKind, Step};

use super::apply::Fate;
use crate::is_platform;

/// The time that left the run with the lazy classes but is not their own, and that the milestone's thread may
/// have to pay after all: what they triggered and loaded. Their own load cost is part of it, since a holder class
/// defers only the initializer.
pub(super) fn may_return_ns(scenario: &Scenario, before: &Run, after: &Run, fates: &[Fate]) -> u64 {
    let mut still_claimed = vec![false; fates.len()];
    after.classes.iter().for_each(|claimed| still_claimed[claimed.class.index()] = true);
    let fate = |class: ClassId| fates[class.index()];
    let dropped =
        |class: ClassId| !still_claimed[class.index()] && !matches!(fate(class), Fate::Lazy | Fate::Image);

    let (mut total_ns, mut inside_lazy) = (0, Vec::new());
    for (_, claimed) in before.claims().take_while(|&(claim, _)| before.startup_timing(claim).is_some()) {
        let is_inside = claimed.parent.is_some_and(|parent| {
            inside_lazy[parent.index()]
                || fate(before[parent].class) == Fate::Lazy && claimed.reason == Reason::Use
        });
        inside_lazy.push(is_inside);
        let is_lazy = fate(claimed.class) == Fate::Lazy;
        if is_lazy || is_inside && dropped(claimed.class) {
            let returning = |step: &Step| match *step {
                Step::Load(ns, Some(loaded)) => {
                    ns * u64::from(if is_lazy { dropped(loaded) } else { fate(loaded) == Fate::Unmoved })
                }
                step => step.time_ns() * u64::from(!is_lazy),
            };
            total_ns += scenario.initializer(claimed.class).iter().map(returning).sum::<u64>();
            total_ns += before.load_cost_ns(claimed.class) * u64::from(is_lazy);
        }
    }
    total_ns
}

/// The latest that a background thread could really begin on `class`: once the platform has booted, and the
/// thread has gone through all the initializing and loading that came before the class.
pub(super) fn latest_start_ns(scenario: &Scenario, before: &Run, class: ClassId) -> u64 {
    let Some((claim, claimed)) = before.claims().find(|(_, claimed)| claimed.class == class) else {
        return 0;
    };
    let (claimed_at, earlier) = (claimed.timing.start_ns(), &before.classes[..claim.index()]);
    let main = scenario.threads()[0];
    let boot = earlier.iter().take_while(|earlier| is_platform(scenario, earlier.class));
    let booted_at = boot.filter(|class| {
        class.thread == main && class.parent.is_none() && class.timing.end_ns() <= claimed_at
    });
    let booted_at = booted_at.map(|class| class.timing.end_ns()).max().unwrap_or(0);

    // What is still open then has asked for the class, so the class cannot depend on its end.
    let done = earlier
        .iter()
        .map(|class| class.timing)
        .filter(|t| t.start_ns() >= booted_at && t.end_ns() <= claimed_at);
    let initializing: u64 = done.map(|timing| timing.self_ns() - timing.loading_ns()).sum();
    let loads = before
        .spans
        .iter()
        .take_while(|span| span.end_ns <= claimed_at)
        .filter(|span| span.start_ns >= booted_at);
    let loads = loads.filter(|span| matches!(span.kind, SpanKind::Load(loaded) if loaded != Some(class)));
    claimed_at.min(booted_at + initializing + loads.map(|span| span.end_ns - span.start_ns).sum::<u64>())
}
