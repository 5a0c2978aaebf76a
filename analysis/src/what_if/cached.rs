//! A scenario's steps as they are once its classes come from a cache.

use clinit_runtime::{ClassId, Editor, Origin, Run, Scenario, SpanKind, Step, observed::Way};
use foldhash::HashMap;

use crate::{
    cache::{CacheModel, KEPT_BEFORE_A_LAMBDA, Removed, USUAL_RESTORE_NS},
    classes::package_of,
    crowding::{CoreWaits, has_other_load},
};

/// A package's `load` steps in startup, and the part of them that waited for a core.
#[derive(Default)]
struct Paid {
    ns: u64,
    waited_ns: u64,
}

/// With `least`, it removes only what the recording shows beyond doubt.
pub(super) fn use_cache(scenario: &Scenario, before: &Run, program: &mut Editor, least: bool) {
    let (loading, model) = (&scenario.info().observed.loading, CacheModel::of(scenario));
    let package = |class| package_of(scenario.class_name(class));
    // On a quiet machine, it is the compilers that keep a thread from its core.
    let waits = (model.leaves_compilers_their_work() && !has_other_load(scenario))
        .then(|| CoreWaits::recorded(scenario));
    let mut paid = HashMap::<_, Paid>::default();
    for span in before.spans.iter().filter(|span| Some(span.end_ns) <= before.startup_ns()) {
        if let SpanKind::Load(Some(class)) = span.kind {
            let paid = paid.entry(package(class)).or_default();
            paid.ns += span.end_ns - span.start_ns;
            paid.waited_ns +=
                waits.as_ref().map_or(0, |waits| waits.within(span.thread, span.start_ns, span.end_ns));
        }
    }
    let saved_ns = |package: &str| {
        let (rows, paid) = loading.get(package).zip(paid.get(package))?;
        Some(model.saved_ns(rows, least).min(paid.ns) as f64 * (1.0 - paid.waited_ns as f64 / paid.ns as f64))
    };
    let all_saved_ns: f64 = loading.keys().filter_map(|package| saved_ns(package)).sum();
    let net_share = (1.0 - model.added_ns(scenario) as f64 / all_saved_ns).max(0.0);
    let kept = |class: ClassId| match saved_ns(package(class)) {
        Some(saved_ns) => 1.0 - net_share * saved_ns / paid[package(class)].ns as f64,
        // Nothing says how the classes came, so at best all are on the class path.
        None if loading.is_empty() && (!least || scenario.info().origin == Origin::Written) => {
            (USUAL_RESTORE_NS as f64 / before.load_cost_ns(class).max(1) as f64).min(1.0)
        }
        None => 1.0,
    };
    let is_archived_lambda = |class: ClassId| {
        let (name, rows) =
            (scenario.class_name(class), loading.get(package(class)).map_or(&[][..], Vec::as_slice));
        (name.contains("$$Lambda") || (name.starts_with("java.lang.invoke.") && name.contains("$$Hidden")))
            && rows.iter().any(|row| row.way == Way::Lambda)
            && model.removed(Way::Lambda, rows) == Removed::All
    };
    let mut factors: Vec<_> =
        scenario.graph().ids().map(|class| (kept(class), !least && is_archived_lambda(class))).collect();
    program.edit_lists(|_, steps| {
        for position in 0..steps.len() {
            let Step::Load(_, Some(class)) = steps[position] else { continue };
            let (kept, is_yet_to_be_made) = &mut factors[class.index()];
            steps[position] = steps[position].scaled(*kept);
            if let (true, Some(work @ Step::Work(_))) =
                (std::mem::take(is_yet_to_be_made), steps[..position].last_mut())
            {
                *work = work.scaled(KEPT_BEFORE_A_LAMBDA);
            }
        }
    });
}
