//! The changes that only Android has. None is simulated: each saves at most the time that it is about.

use std::{cmp::Reverse, collections::BTreeMap};

use clinit_runtime::{ClassId, Run, Scenario, SpanKind, observed::App};
use foldhash::{HashMap, HashSet};

use crate::{
    CriticalPath, Layer, Ownership,
    classes::{is_minified_name, is_platform, looks_minified},
};

/// The trace section that App Startup puts around its initializers, each of which has a section of its simple name.
const APP_STARTUP_SECTION: &str = "Startup";
/// It throws unless App Startup runs it at once.
const MUST_RUN_EARLY: &str = "ProcessLifecycleInitializer";

/// Advice for an app. Each time is on the critical path, and each list has the longest first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AndroidAdvice {
    /// The classes that load in startup and that the baseline profile is not known to have, with their load cost.
    pub unprofiled: Vec<(ClassId, u64)>,
    /// How many load although it has them.
    pub loaded_despite_profile: usize,
    /// App Startup's initializers, with the time of the classes that each asks for.
    pub app_startup: Vec<(String, u64)>,
    /// For a launch, the app's own classes that the main thread loads, with their estimated initializers.
    pub estimated: Vec<(ClassId, u64)>,
    /// Whether most names are R8's, which no source or rule can use.
    pub is_minified: bool,
}

impl AndroidAdvice {
    pub(super) fn of(scenario: &Scenario, run: &Run, ownership: &Ownership<'_>, negligible_ns: u64) -> Self {
        let (unknown, path) = (App::default(), CriticalPath::of(run));
        let app = scenario.info().observed.android.as_ref().unwrap_or(&unknown);
        let mut costs = HashMap::<ClassId, u64>::default();
        for span in &run.spans {
            if let SpanKind::Load(Some(class)) = span.kind {
                *costs.entry(class).or_default() += path.overlap_ns(span.thread, span.start_ns, span.end_ns);
            }
        }
        let mut costs: Vec<_> =
            costs.into_iter().filter(|&(class, ns)| ns > 0 && !is_platform(scenario, class)).collect();
        costs.sort_by_key(|&(class, ns)| (Reverse(ns), class));

        let is_minified = looks_minified(scenario);
        let estimate = |&(class, _): &(ClassId, u64)| {
            let name = scenario.class_name(class);
            let is_editable = can_be_edited(name, ownership, is_minified);
            Some((
                class,
                app.launch
                    .as_ref()?
                    .classes
                    .get(name)?
                    .estimated_init_ns
                    .filter(|&ns| is_editable && ns > negligible_ns)?,
            ))
        };
        let mut estimated: Vec<_> = costs.iter().filter_map(estimate).collect();
        estimated.sort_by_key(|&(_, ns)| Reverse(ns));

        let lacked: HashSet<_> = app.unprofiled.iter().map(String::as_str).collect();
        let (unprofiled, listed): (Vec<_>, Vec<_>) = costs.into_iter().partition(|&(class, _)| {
            app.has_profile != Some(true) || lacked.contains(scenario.class_name(class))
        });
        // Only a trace shows that a class was loaded.
        let in_the_app =
            listed.iter().filter(|&&(class, _)| app.launch.is_some() && scenario.source(class).is_some());
        let mut app_startup = Vec::from_iter(under_app_startup(scenario, run, &path, app));
        app_startup.retain(|(name, ns)| *ns > negligible_ns && !name.ends_with(MUST_RUN_EARLY));
        app_startup.sort_by_key(|&(_, ns)| Reverse(ns));
        Self { unprofiled, loaded_despite_profile: in_the_app.count(), app_startup, estimated, is_minified }
    }
}

/// Whether a class is the app's own, under a name that its source has.
pub(super) fn can_be_edited(class: &str, ownership: &Ownership<'_>, is_minified: bool) -> bool {
    ownership.layer(class) == Layer::Application && !(is_minified && is_minified_name(class))
}

fn under_app_startup(
    scenario: &Scenario,
    run: &Run,
    path: &CriticalPath,
    app: &App,
) -> BTreeMap<String, u64> {
    let mut sums = BTreeMap::new();
    for claimed in run.classes.iter().filter(|claimed| claimed.parent.is_none()) {
        let frames: Vec<_> = claimed.site.into_iter().flat_map(|site| scenario.site_frames(site)).collect();
        let initializer = match app.launch {
            Some(_) => frames
                .windows(2)
                .rfind(|pair| pair[1] == APP_STARTUP_SECTION && !pair[0].contains(' '))
                .map(|pair| {
                    let mut whole = app.app_startup.iter().map(String::as_str);
                    whole.find(|name| name.rsplit(['.', '$']).next() == Some(pair[0])).unwrap_or(pair[0])
                }),
            None => frames.last().and_then(|outermost| {
                let mut names = app.app_startup.iter().map(String::as_str);
                names.find(|name| outermost.strip_prefix(name).is_some_and(|rest| rest.starts_with('.')))
            }),
        };
        if let Some(initializer) = initializer {
            // An estimate loads a class before it is claimed, and a launch while it is.
            let before_ns = if app.launch.is_some() { 0 } else { run.load_cost_ns(claimed.class) };
            let (start_ns, end_ns) =
                (claimed.timing.start_ns().saturating_sub(before_ns), claimed.timing.end_ns());
            *sums.entry(initializer.into()).or_default() += path.overlap_ns(claimed.thread, start_ns, end_ns);
        }
    }
    sums
}
