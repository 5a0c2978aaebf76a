//! A scenario's steps as they are once its classes come from a cache.

use clinit_runtime::{ClassId, Editor, Origin, Run, Scenario, SpanKind, Step, observed::Way};
use foldhash::HashMap;

use crate::{
    cache::{CacheModel, KEPT_BEFORE_A_LAMBDA, Removed, USUAL_RESTORE_NS},
    classes::package_of,
};

/// With `least`, it removes only what the recording shows beyond doubt.
pub(super) fn use_cache(scenario: &Scenario, before: &Run, program: &mut Editor, least: bool) {
    let (loading, model) = (&scenario.info().observed.loading, CacheModel::of(scenario));
    let package = |class| package_of(scenario.class_name(class));
    let mut paid = HashMap::<_, u64>::default();
    for span in before.spans.iter().filter(|span| Some(span.end_ns) <= before.startup_ns()) {
        if let SpanKind::Load(Some(class)) = span.kind {
            *paid.entry(package(class)).or_default() += span.end_ns - span.start_ns;
        }
    }
    let kept = |class: ClassId| match loading.get(package(class)).zip(paid.get(package(class))) {
        Some((rows, &paid_ns)) => 1.0 - (model.saved_ns(rows, least) as f64 / paid_ns as f64).min(1.0),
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
