//! The worst that the uses missing from a recording can do to a saving.
//!
//! A recording has each class's first use only. So what a lazy class triggered may be needed by someone else,
//! and a background class may need anything that was initialized before it. Nor does it show a join or a future
//! that was complete when it was asked for.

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

/// The most that is saved if the milestone's thread also needs each class that some third thread finished while it
/// waited. The wait can then end no sooner than that class does, and only what is saved after it comes on top.
pub(super) fn cap_from_finished_work_ns(before: &Run, after: &Run, classes: usize) -> Option<i64> {
    let (startup, mut now) = (before.startup.as_ref()?, vec![None; classes]);
    let waits =
        before.spans.iter().filter(|span| span.thread == startup.thread && span.end_ns <= startup.at_ns);
    let waits: Vec<_> = waits
        .filter_map(|span| if let SpanKind::Wait(_, waker) = span.kind { Some((span, waker)) } else { None })
        .collect();
    waits.first()?;
    after.classes.iter().for_each(|claimed| now[claimed.class.index()] = Some(claimed));

    // What the thread saves on each of its classes and all that follow it.
    let own: Vec<_> = startup_of(before).filter(|claimed| claimed.thread == startup.thread).collect();
    let mut saved_from = vec![0; own.len() + 1];
    for (at, claimed) in own.iter().enumerate().rev() {
        let kept = now[claimed.class.index()]
            .filter(|kept| kept.thread == claimed.thread)
            .map_or(0, |kept| kept.timing.self_ns());
        saved_from[at] = saved_from[at + 1] + claimed.timing.self_ns() as i64 - kept as i64;
    }
    let caps = startup_of(before).filter(|claimed| claimed.thread != startup.thread).filter_map(|claimed| {
        let end_ns = claimed.timing.end_ns();
        let &(wait, waker) = waits.get(waits.partition_point(|(wait, _)| wait.end_ns < end_ns))?;
        let still_there =
            now[claimed.class.index()].filter(|_| wait.start_ns < end_ns && waker != Some(claimed.thread))?;
        let later = own.partition_point(|own| own.timing.start_ns() < wait.end_ns);
        Some(wait.end_ns as i64 - still_there.timing.end_ns() as i64 + saved_from[later])
    });
    caps.min()
}
