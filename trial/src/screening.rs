//! What one recorded run shows of lazy work: what went away, what only moved, and who pays for that now.

use std::collections::BTreeMap;

use clinit_analysis::{
    has_platform_name,
    profile::FieldCost,
    tuning::{Payer, Screening},
};
use clinit_runtime::{ClaimId, ClassId, Reason, Run, Scenario, SpanKind, ThreadId, observed::StackFrame};
use foldhash::{HashMap, HashSet};

use crate::{
    baseline::Baseline,
    classes::{Lazy, Patches},
    rewrite::{ACCESSOR_PREFIX, BODY_PREFIX, text},
};

/// A class's loading, or its initializer's own work.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Work<'a> {
    Load(&'a str),
    Initialize(&'a str),
}

/// A piece of work, where it ran.
struct Piece<'a> {
    work: Work<'a>,
    class: ClassId,
    /// The initializer that asked for it.
    within: Option<ClaimId>,
    thread: ThreadId,
    at_ns: u64,
    ns: u64,
}

/// Those of startup, less those of generated classes, whose names differ between runs.
fn pieces<'a>(scenario: &'a Scenario, run: &'a Run) -> impl Iterator<Item = Piece<'a>> {
    let loads = run.spans.iter().filter_map(|span| {
        let SpanKind::Load(Some(class)) = span.kind else { return None };
        let (work, ns) = (Work::Load(scenario.class_name(class)), span.end_ns - span.start_ns);
        Some(Piece {
            work,
            class,
            within: span.within,
            thread: span.thread,
            at_ns: span.start_ns + ns / 2,
            ns,
        })
    });
    let bodies = run.classes.iter().map(|claimed| {
        let (class, timing) = (claimed.class, claimed.timing);
        let (at_ns, ns) =
            (timing.start_ns().midpoint(timing.end_ns()), timing.self_ns() - timing.loading_ns());
        Piece {
            work: Work::Initialize(scenario.class_name(class)),
            class,
            within: claimed.parent,
            thread: claimed.thread,
            at_ns,
            ns,
        }
    });
    loads
        .chain(bodies)
        .filter(|piece| Some(piece.at_ns) <= run.startup_ns() && !scenario.is_generated(piece.class))
}

/// `changed` is a deep recording of the program with the `lazy` changes, which made these `patches`.
pub fn screen(
    baseline: &Baseline,
    lazy: &[Lazy],
    patches: &Patches,
    changed: &Scenario,
    run: &Run,
) -> Screening {
    let observed = &changed.info().observed;
    let (mut screening, mut inside, mut payers) =
        (Screening::default(), HashMap::default(), BTreeMap::<_, u64>::new());
    let mut bodies = Vec::new();
    for one in lazy {
        let Some(claim) = baseline.claim(&one.class) else { continue };
        let groups = patches.deferred.get(&one.class).into_iter().flatten();
        let mut groups =
            groups.map(|group| group.members.iter().map(|[name, _]| text(name)).collect::<Vec<_>>());
        let Some(names) = groups.find(|names| one.field.as_ref().is_none_or(|field| names.contains(field)))
        else {
            continue;
        };
        let body = (&one.class, format!("{BODY_PREFIX}{}", names[0]));
        if bodies.iter().any(|(other, _)| *other == body) {
            continue;
        }
        let mut fields = baseline.fields(claim);
        fields.retain(|field| names.contains(&field.name));
        let timing = baseline.run[claim].timing;
        let own_ns = if one.field.is_some() {
            fields.iter().map(|field| field.own_ns).sum()
        } else {
            timing.self_ns() - timing.loading_ns()
        };
        inside.extend(work_under(baseline, claim, one.field.as_ref().map(|_| &fields[..])));
        bodies.push((body, own_ns));
    }

    let moved_classes: HashSet<_> =
        inside.keys().map(|(Work::Load(name) | Work::Initialize(name))| *name).collect();
    let mut charge = |stack, ns| {
        let payer = payer(baseline, &observed.stack(stack).collect::<Vec<_>>(), &moved_classes);
        payer.into_iter().for_each(|payer| *payers.entry(payer).or_default() += ns);
    };
    for ((class, method), own_ns) in bodies {
        let is_in_it =
            |stack| observed.stack(stack).any(|frame| frame.method == method && frame.class == *class);
        match observed.samples.values().flatten().find(|sampled| is_in_it(sampled.stack)) {
            Some(sampled) => {
                screening.moved_ns += own_ns;
                charge(sampled.stack, own_ns);
            }
            None => screening.gone_ns += own_ns,
        }
    }
    for piece in pieces(changed, run) {
        let Some(ns) = inside.remove(&piece.work) else { continue };
        screening.moved_ns += ns;
        let samples = observed.samples.get(changed.thread_name(piece.thread)).map_or(&[][..], Vec::as_slice);
        samples
            .get(samples.partition_point(|sampled| sampled.end_ns <= piece.at_ns))
            .into_iter()
            .for_each(|sampled| charge(sampled.stack, ns));
    }
    screening.gone_ns += inside.values().sum::<u64>();
    screening.payer = payers.into_iter().max_by_key(|&(_, ns)| ns).map(|(payer, _)| payer);
    screening
}

/// What ran under some fields' lines, or under a whole initializer, with its time.
fn work_under<'a>(
    baseline: &'a Baseline,
    claim: ClaimId,
    fields: Option<&[FieldCost]>,
) -> HashMap<Work<'a>, u64> {
    let (run, mut is_inside) = (&baseline.run, Vec::new());
    let is_theirs =
        |class| fields.is_none_or(|fields| fields.iter().any(|field| field.classes.contains(&class)));
    for claimed in &run.classes {
        let is_under = |parent: ClaimId| {
            is_inside[parent.index()]
                || (parent == claim && claimed.reason == Reason::Use && is_theirs(claimed.class))
        };
        is_inside.push(claimed.parent.is_some_and(is_under));
    }
    let supers: Vec<_> = run
        .classes
        .iter()
        .filter(|claimed| claimed.parent == Some(claim) && claimed.reason != Reason::Use)
        .map(|claimed| claimed.class)
        .collect();
    let mut work = HashMap::default();
    for piece in pieces(&baseline.scenario, run) {
        if piece.within.is_some_and(|within| {
            is_inside[within.index()]
                || (within == claim && is_theirs(piece.class) && !supers.contains(&piece.class))
        }) {
            *work.entry(piece.work).or_default() += piece.ns;
        }
    }
    work
}

/// The initializer's line, or else the method, that calls into the work which moved.
fn payer(baseline: &Baseline, stack: &[&StackFrame], moved: &HashSet<&str>) -> Option<Payer> {
    let stack: Vec<_> = stack.iter().filter(|frame| !has_platform_name(&frame.class)).collect();
    let outermost = stack
        .iter()
        .rposition(|frame| moved.contains(&*frame.class) || frame.method.starts_with(ACCESSOR_PREFIX));
    // A class that moved may be at the bottom of the stack, if it has become the program's own worker.
    let callers = Some(&stack[outermost.map_or(0, |position| position + 1)..])
        .filter(|callers| !callers.is_empty())
        .unwrap_or(&stack);
    let frame = callers.iter().find(|frame| frame.is_initializer()).or(callers.first())?;
    let field = frame.is_initializer().then(|| baseline.field_at(frame)).flatten();
    Some(Payer { frame: frame.to_string(), field: field.map(|field| (frame.class.clone(), field)) })
}
