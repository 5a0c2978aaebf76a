//! The worst that the uses missing from a recording can do to a saving.
//!
//! A recording has each class's first use only. So a lazy class's work may only move: to its first reader, to the next
//! user of the classes that it triggered, or to the next caller of code that it got compiled. A background class may need anything that was initialized before it. Nor does it show a join or a future
//! that was complete when it was asked for.

use clinit_runtime::{ClaimId, ClassId, ClassRun, Origin, Reason, Run, Scenario, SpanKind, Step};

use super::{
    Action, Change, Saving,
    apply::{Fate, Unseen, apply},
};
use crate::{Dependencies, is_platform};

/// Some changes, and their run if nothing is unseen.
pub(super) struct Outcome<'a> {
    pub scenario: &'a Scenario,
    pub before: &'a Run,
    pub after: &'a Run,
    pub changes: &'a [Change],
    pub fates: &'a [Fate],
    pub code: Option<&'a Dependencies>,
}

impl Outcome<'_> {
    /// `None` if either run misses the milestone.
    pub fn saving(&self, run: impl Fn(&Scenario) -> Option<Run>) -> Option<Saving> {
        let Self { scenario, before, after, changes, fates, code } = *self;
        let sooner = |run: &Run| Some(before.startup_ns()? as i64 - run.startup_ns()? as i64);
        let possible_ns = sooner(after)?;
        let mut least_ns = possible_ns;
        if scenario.info().origin != Origin::Written {
            least_ns =
                least_ns.min(cap_from_finished_work_ns(before, after, fates.len()).unwrap_or(i64::MAX));
            if changes
                .iter()
                .any(|change| matches!(change.action, Action::Lazy | Action::Background | Action::Cache))
            {
                let worst = apply(scenario, before, changes, Unseen::Worst { code }).ok();
                let in_place_ns = worst.and_then(|(worst, _)| sooner(&run(&worst)?)).unwrap_or(0);
                let moved_ns = possible_ns - may_return_ns(scenario, before, after, fates) as i64;
                least_ns = least_ns.min(in_place_ns).min(moved_ns);
            }
        }
        Some(Saving { least_ns, possible_ns })
    }
}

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
fn may_return_ns(scenario: &Scenario, before: &Run, after: &Run, fates: &[Fate]) -> u64 {
    let mut is_paid: Vec<_> = fates.iter().map(|fate| matches!(fate, Fate::Lazy | Fate::Image)).collect();
    startup_of(after).for_each(|claimed| is_paid[claimed.class.index()] = true);
    let dropped = triggered_by_lazy(before, fates).filter(|class| !is_paid[class.index()]);
    let steps = dropped.flat_map(|class| scenario.initializer(class));
    let is_owed = |step: &&Step| !matches!(step, Step::Load(_, Some(loaded)) if is_paid[loaded.index()]);
    steps.filter(is_owed).map(|step| step.time_ns()).sum()
}

/// The latest that a background thread could really begin on `class`: once it is launched, and the
/// thread has gone through all the initializing and loading that came before the class and that it may need.
pub(super) fn latest_start_ns(
    scenario: &Scenario,
    before: &Run,
    class: ClassId,
    launched_ns: u64,
    code: Option<&Dependencies>,
) -> u64 {
    let Some((claim, claimed)) = before.claims().find(|(_, claimed)| claimed.class == class) else {
        return 0;
    };
    let (claimed_at, earlier) = (claimed.timing.start_ns(), &before.classes[..claim.index()]);
    let main = scenario.threads()[0];
    let boot = earlier.iter().take_while(|earlier| is_platform(scenario, earlier.class));
    let booted_at = boot.filter(|class| {
        class.thread == main && class.parent.is_none() && class.timing.end_ns() <= claimed_at
    });
    let booted_at = booted_at.map(|class| class.timing.end_ns()).max().unwrap_or(0).max(launched_ns);

    let by_its_code = code.map(|code| code.may_need(class));
    let may_need = |other| by_its_code.as_ref().is_none_or(|may_need| may_need(other));
    // What is still open then has asked for the class, so the class cannot depend on its end.
    let done = earlier
        .iter()
        .filter(|earlier| may_need(earlier.class))
        .map(|class| class.timing)
        .filter(|t| t.start_ns() >= booted_at && t.end_ns() <= claimed_at);
    let initializing: u64 = done.map(|timing| timing.self_ns() - timing.loading_ns()).sum();
    let loads = before
        .spans
        .iter()
        .take_while(|span| span.end_ns <= claimed_at)
        .filter(|span| span.start_ns >= booted_at);
    let loads = loads.filter(|span| matches!(span.kind, SpanKind::Load(loaded) if loaded != Some(class) && loaded.is_none_or(may_need)));
    claimed_at.min(booted_at + initializing + loads.map(|span| span.end_ns - span.start_ns).sum::<u64>())
}

/// The most that is saved if the milestone's thread also needs each class that some third thread finished while it
/// waited. The wait can then end no sooner than that class does, and only what is saved after it comes on top.
fn cap_from_finished_work_ns(before: &Run, after: &Run, classes: usize) -> Option<i64> {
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
