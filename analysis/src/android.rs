//! What a scenario of an Android app knows beside its steps, and how that is filled in from the app's code.

use clinit_bytecode::{AndroidStart, ClassIndex, Program, Role, Usage};
use clinit_flow::Startup;
use clinit_runtime::{Mistake, Origin, Scenario, observed::App};
use foldhash::HashSet;

use crate::{classes::frame_name, estimate};

/// Of Android 16. It is assumed for code that has no manifest to say otherwise.
const NEWEST_API_LEVEL: u32 = 36;

pub(crate) fn target_api_level(start: &AndroidStart) -> u32 {
    start.api_level.unwrap_or(NEWEST_API_LEVEL)
}

/// Whether a scenario is of an Android app. One that an earlier release made shows it only by its sources or back end.
pub fn is_android(scenario: &Scenario) -> bool {
    let info = scenario.info();
    info.observed.android.is_some()
        || info.recording.as_ref().is_some_and(|recording| recording.backend.as_deref() == Some("art-trace"))
        || scenario
            .graph()
            .declared()
            .any(|class| scenario.source(class).is_some_and(|source| source.ends_with(".dex")))
}

/// Adds what the manifest and the profile say. The classes of a launch also get estimates of their initializers, which
/// change no step.
///
/// # Errors
/// If what the scenario observed is damaged.
pub fn with_app(
    scenario: Scenario,
    program: &Program,
    usage: Option<&Usage>,
    api_level: Option<u32>,
) -> Result<Scenario, Mistake> {
    let (start, mut observed) = (program.android_start(), (*scenario.info().observed).clone());
    let app: &mut App = observed.android.get_or_insert_default();
    let names = |classes: &[ClassIndex]| classes.iter().map(|&class| program.name(class)).collect();
    app.package = start.package.clone().or(app.package.take());
    // A trace keeps its device's level, known or not.
    let assumed_level = api_level.or(app.api_level).unwrap_or(target_api_level(&start));
    if scenario.info().origin == Origin::Estimated {
        app.api_level = Some(assumed_level);
    }
    app.entries = names(&[start.application.as_slice(), &start.launched].concat());
    app.app_startup = names(&start.initializers);

    let in_the_app =
        |name: &str| program.find_named(name).filter(|&class| program.source(class).role == Role::Input);
    let classes =
        scenario.graph().declared().filter_map(|id| Some((id, in_the_app(frame_name(&scenario, id))?)));
    let classes: Vec<_> = classes.map(|(id, class)| (scenario.class_name(id), class)).collect();
    let listed: HashSet<_> = usage.iter().flat_map(|usage| usage.startup_classes()).collect();
    let has_profile = !listed.is_empty() || usage.is_some_and(Usage::has_methods);
    app.has_profile = Some(has_profile);
    let unlisted = classes.iter().filter(|(_, class)| has_profile && !listed.contains(class));
    app.unprofiled = unlisted.map(|&(name, _)| name.into()).collect();

    if let Some(launch) = &mut app.launch {
        let mut startup = Startup::new(program, estimate::scope(Some(assumed_level)));
        let mut in_order = classes;
        // What one initializer has resolved is free for the later ones.
        in_order
            .sort_by_key(|(name, _)| launch.classes.get(*name).and_then(|facts| facts.load.or(facts.verify)));
        for (name, class) in in_order {
            let estimate = estimate::initializer_ns(program, &mut startup, class);
            launch.classes.get_mut(name).into_iter().for_each(|facts| facts.estimated_init_ns = estimate);
        }
    }
    scenario.with_observed(observed)
}
