//! The worst that the uses missing from a recording can do to a saving.
//!
//! A recording has each class's first use only. So what a lazy class triggered may be needed by someone else,
//! and a background class may need anything that was initialized before it.

use clinit_runtime::{ClaimId, ClassId, ClassRun, Reason, Run, Scenario, SpanKind, Step};

use super::apply::Fate;
use crate::is_platform;

/// The classes of startup that were initialized inside the initializer of a lazy class, at any depth.
pub(super) fn triggered_by_lazy(before: &Run, fates: &[Fate]) -> impl Iterator<Item = ClassId> {
    let mut inside = Vec::new();
    startup_of(before).filter_map(move |claimed| {
        let in_a_lazy_body = |parent: ClaimId| {
            fates[before[parent].class.index()] == Fate::Lazy && claimed.reason == Reason::Use
        };
        inside.push(claimed.parent.is_some_and(|parent| inside[parent.index()] || in_a_lazy_body(parent)));
        inside[inside.len() - 1].then_some(claimed.class)
    })
}

fn startup_of(run: &Run) -> impl Iterator<Item = &ClassRun> {
    run.claims().take_while(|&(claim, _)| run.startup_timing(claim).is_some()).map(|(_, claimed)| claimed)
}

/// The time of the classes that left startup with the lazy ones. Whichever thread paid for them before, the
/// milestone's thread may be their next user.
pub(super) fn may_return_ns(scenario: &Scenario, before: &Run, after: &Run, fates: &[Fate]) -> u64 {
    let mut is_paid: Vec<_> = fates.iter().map(|fate| matches!(fate, Fate::Lazy | Fate::Image)).collect();
    startup_of(after).for_each(|claimed| is_paid[claimed.class.index()] = true);
    let dropped = triggered_by_lazy(before, fates).filter(|class| !is_paid[class.index()]);
    let steps = dropped.flat_map(|class| scenario.initializer(class));
    let is_owed = |step: &&Step| !matches!(step, Step::Load(_, Some(loaded)) if is_paid[loaded.index()]);
    steps.filter(is_owed).map(|step| step.time_ns()).sum()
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
