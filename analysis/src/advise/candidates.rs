//! Which classes are worth a simulation, and which changes each allows.

use std::{cmp::Reverse, iter::successors};

use clinit_runtime::{ClaimId, Origin, Run, Scenario, SpanKind, observed::Way};
use foldhash::{HashMap, HashSet};

use super::{
    Evidence, Knowledge, Need,
    android::can_be_edited,
    lab::Move,
    laziness::{Offer, offer},
};
use crate::{
    Action, CriticalPath, Layer, Ownership,
    android::is_android,
    classes::{has_platform_name, looks_minified, package_of},
    is_platform,
    profile::FieldCost,
};

#[derive(Clone, Copy)]
pub(super) struct Candidate {
    /// In the original run.
    pub claim: ClaimId,
    can_be_lazy: bool,
    can_be_background: bool,
    /// A rough guess at what it could save.
    promise_ns: u64,
}

/// The changes that can be made to a program on any runtime.
pub(super) struct Moves {
    lazy: HashMap<ClaimId, Vec<Move>>,
    is_written: bool,
    /// In an Android app, the only classes that can be changed: its own, if their names and initializers are known.
    in_the_app: Option<HashSet<ClaimId>>,
    pub fields: Vec<FieldCost>,
    pub needed: Vec<(ClaimId, Need)>,
}

impl Moves {
    pub fn of(scenario: &Scenario, run: &Run, knowledge: &Knowledge<'_>, ownership: &Ownership<'_>) -> Self {
        let is_written = scenario.info().origin == Origin::Written;
        let in_the_app = is_android(scenario).then(|| {
            let (is_minified, has_initializers) =
                (looks_minified(scenario), scenario.info().observed.launch().is_none());
            let own = run.claims().filter(|(_, claimed)| {
                has_initializers && can_be_edited(scenario.class_name(claimed.class), ownership, is_minified)
            });
            own.map(|(claim, _)| claim).collect()
        });
        let mut moves =
            Self { lazy: HashMap::default(), is_written, in_the_app, fields: Vec::new(), needed: Vec::new() };
        // One with no promise may get some, once other changes have moved the critical path.
        for &Candidate { claim, .. } in
            with_promise(scenario, run, run, 0).0.iter().filter(|candidate| candidate.can_be_lazy)
        {
            if !moves.allows(claim) {
                continue;
            }
            let layer = ownership.layer(scenario.class_name(run[claim].class));
            let lazy = |field, evidence| Move {
                claim,
                action: Action::Lazy,
                field,
                evidence,
                needs_maintainers: layer == Layer::Library,
            };
            match offer(scenario, run, knowledge, claim, ownership) {
                Offer::Whole(evidence) => _ = moves.lazy.insert(claim, vec![lazy(None, evidence)]),
                Offer::Fields(fields) => {
                    for (field, evidence) in fields {
                        moves.lazy.entry(claim).or_default().push(lazy(Some(moves.fields.len()), evidence));
                        moves.fields.push(field);
                    }
                }
                Offer::Refused(need) => moves.needed.push((claim, need)),
            }
        }
        moves
    }

    pub fn is_android(&self) -> bool {
        self.in_the_app.is_some()
    }

    pub fn allows(&self, claim: ClaimId) -> bool {
        self.in_the_app.as_ref().is_none_or(|own| own.contains(&claim))
    }

    pub fn of_class(&self, candidate: &Candidate) -> impl Iterator<Item = Move> {
        let lazy = self.lazy.get(&candidate.claim).into_iter().flatten().copied();
        lazy.chain(
            (candidate.can_be_background && self.allows(candidate.claim)).then(|| self.background(candidate)),
        )
    }

    pub fn background(&self, candidate: &Candidate) -> Move {
        let evidence = if self.is_written { Evidence::Written } else { Evidence::SharedCores };
        Move {
            claim: candidate.claim,
            action: Action::Background,
            field: None,
            evidence,
            needs_maintainers: false,
        }
    }
}

/// The classes of the `original` run that could still save time in the `current` one, most promising
/// first: the program's own, and those of the platform that its own code uses.
pub(super) fn candidates(
    scenario: &Scenario,
    original: &Run,
    current: &Run,
) -> (Vec<Candidate>, Vec<Candidate>) {
    with_promise(scenario, original, current, 1)
}

fn with_promise(
    scenario: &Scenario,
    original: &Run,
    current: &Run,
    least_ns: u64,
) -> (Vec<Candidate>, Vec<Candidate>) {
    let (graph, path) = (scenario.graph(), CriticalPath::of(current));
    let mut promise = vec![0; graph.ids().len()];
    for span in &current.spans {
        if let SpanKind::Load(Some(class)) = span.kind {
            promise[class.index()] += path.overlap_ns(span.thread, span.start_ns, span.end_ns);
        }
    }
    for (claim, claimed) in current.claims() {
        let Some(timing) = current.startup_timing(claim) else { break };
        let on_path = path.overlap_ns(claimed.thread, timing.start_ns(), timing.end_ns());
        // Work off the path still takes cores from it.
        let competing = if current.cores.is_some() { timing.self_ns() / 8 } else { 0 };
        promise[claimed.class.index()] +=
            on_path.midpoint(path.self_ns(claim)) + competing + u64::from(on_path > 0);
    }

    // A recording is named after its main class or else its jar, and an estimate after its entry.
    let name = scenario.info().name.as_deref().unwrap_or_default();
    let first_own =
        || original.classes.iter().map(|claimed| claimed.class).find(|&class| !is_platform(scenario, class));
    let main_class = graph.find(name).or_else(|| {
        scenario.info().recording.as_ref().filter(|_| name.ends_with(".jar")).and_then(|_| first_own())
    });
    let loading = &scenario.info().observed.loading;
    let comes = |class: &str, ways: &[Way]| {
        loading.get(package_of(class)).is_some_and(|rows| rows.iter().any(|row| ways.contains(&row.way)))
    };
    let is_main_on_the_class_path = !loading.is_empty()
        && Ownership::of(scenario, original, &[])
            .main_class()
            .is_some_and(|main| comes(main, &[Way::Jar, Way::Folder, Way::Old]));
    let app_entries = scenario.info().observed.android.as_ref().map_or(&[][..], |app| &app.entries);
    let java_enum = graph.find("java.lang.Enum");
    let (mut editable, mut platform) = (Vec::new(), Vec::new());
    for (claim, claimed) in original.claims() {
        let (class, promise_ns) = (claimed.class, promise[claimed.class.index()]);
        if promise_ns < least_ns || scenario.is_generated(class) || is_compiler_made(graph.name(class)) {
            continue;
        }
        // A constant with a body is a subclass of its enum.
        let is_enum = successors(graph.superclass(class), |&above| graph.superclass(above))
            .take(2)
            .any(|above| Some(above) == java_enum);
        // An enum's constants cannot move to a holder, and a class with no initializer has nothing to move.
        let can_be_lazy = !is_enum && claimed.timing.exclusive_ns() > original.load_cost_ns(class) / 100;
        // The main class is initialized before it can start a thread, and cannot name what only a later loader has.
        let can_be_background = Some(class) != main_class
            && app_entries.iter().all(|name| name != graph.name(class))
            && !(is_main_on_the_class_path && comes(graph.name(class), &[Way::Custom, Way::Nested]));
        let candidate = Candidate { claim, can_be_lazy, can_be_background, promise_ns };
        if !is_platform(scenario, class) {
            editable.push(candidate);
        } else if claimed.site.is_some_and(|site| !has_platform_name(scenario.site_name(site))) {
            platform.push(candidate);
        }
    }
    for list in [&mut editable, &mut platform] {
        list.sort_by_key(|candidate| Reverse(candidate.promise_ns));
    }
    (editable, platform)
}

/// An anonymous class, or the table behind a `switch` or `when` on an enum. No source names it or holds its state.
fn is_compiler_made(name: &str) -> bool {
    let inner = name.split('@').next().and_then(|name| name.rsplit_once('$')).map_or("", |(_, inner)| inner);
    inner == "WhenMappings" || (!inner.is_empty() && inner.bytes().all(|byte| byte.is_ascii_digit()))
}
