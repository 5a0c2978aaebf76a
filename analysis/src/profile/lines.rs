//! The time of each line of an initializer.

use std::collections::BTreeMap;

use clinit_runtime::{
    ClaimId, ClassId, ClassRun, Reason, Run, Scenario, SpanKind,
    observed::{Initializer, Sampled, Statement},
};
use foldhash::HashMap;

use super::{Causes, Profile, Replay, Tally, calls::Calls};
use crate::classes::frame_name;

/// What all runs hold of one initializer.
#[derive(Clone, Debug, Default)]
pub(super) struct Pool {
    code: Initializer,
    /// Those that sampled it.
    runs: usize,
    /// By offset and line.
    places: BTreeMap<(u32, Option<u32>), Place>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Place {
    time: Tally,
    calls: Calls,
    /// In how many runs it was loading or initializing each class.
    classes: BTreeMap<String, usize>,
}

impl Place {
    fn merge(&mut self, other: &Self) {
        self.time.merge(&other.time);
        self.calls.merge(&other.calls);
        other
            .classes
            .iter()
            .for_each(|(class, runs)| *self.classes.entry(class.clone()).or_default() += runs);
    }
}

/// Whether startup needs a field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reading {
    /// With its first reader.
    Read(String),
    /// With an unread field whose line uses it, if there is one.
    Unread(Option<String>),
}

/// A line of source or, of one that sets several fields, the part for one. A statement counts to its first line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// `None` in a class without line numbers.
    pub line: Option<u32>,
    pub offset: u32,
    /// The static field that it sets.
    pub field: Option<String>,
    /// If it sets none: the one whose object it fills.
    pub fills: Option<String>,
    /// If it does neither: the one that it works towards.
    pub prepares: Option<String>,
    /// `None` if that was not observed.
    pub reading: Option<Reading>,
    /// The mean over the runs, with all that it calls and initializes. The samples are those of all runs.
    pub time: Tally,
    /// The methods outside the JDK at which its time first splits up, with their mean inclusive times.
    pub calls: Vec<(String, u64)>,
    /// The classes that it loads or initializes in most runs, less those that their initializers do.
    pub classes: Vec<String>,
}

/// The lines of one initializer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lines {
    /// In order: each that took time, or is there for a field.
    pub lines: Vec<Line>,
    /// How many runs sampled it.
    pub runs: usize,
    pub is_watched: bool,
}

pub(super) fn add(replay: &Replay<'_>, pools: &mut HashMap<String, Pool>) {
    let observed = replay.observed;
    let mut inner = inner_classes(replay.run);
    for (claim, claimed) in replay.run.claims() {
        let mut inner = inner.remove(&claim).unwrap_or_default();
        let name = frame_name(replay.scenario, claimed.class);
        let is_own =
            |&frame: &usize| replay.kinds[frame].is_initializer && observed.frames[frame].class == name;
        let (code, stretches) = (observed.initializers.get(name), stretches(replay, claimed, &is_own));
        if code.is_none() && stretches.is_empty() {
            continue;
        }
        let pool = pools.entry(replay.scenario.class_name(claimed.class).into()).or_default();
        if let Some(code) = code.filter(|_| pool.code.statements.is_empty()) {
            pool.code = code.clone();
        }
        pool.runs += usize::from(!stretches.is_empty());
        for Sampled { start_ns, end_ns, stack, samples } in stretches {
            let above: Vec<_> = observed.positions(stack).take_while(|frame| !is_own(frame)).collect();
            let Some(frame) = observed.stack(stack).nth(above.len()) else { continue };
            let place = pool.places.entry((frame.offset.unwrap_or(0), frame.line)).or_default();
            for (class, _) in inner.extract_if(|_, &mut middle_ns| middle_ns < end_ns) {
                *place.classes.entry(replay.scenario.class_name(class).into()).or_default() += 1;
            }
            let causes = Causes::of(above.iter().map(|&frame| replay.kinds[frame]));
            place.time.merge(&replay.tally(claimed.thread, [start_ns, end_ns], samples, causes));
            let path = above.iter().rev().filter(|&&frame| !replay.kinds[frame].is_platform);
            place.calls.add(path.map(|&frame| &replay.methods[frame]), end_ns - start_ns);
        }
    }
}

/// For each initializer, the classes that it loads or initializes, each with an instant in that.
fn inner_classes(run: &Run) -> HashMap<ClaimId, HashMap<ClassId, u64>> {
    let loads = run.spans.iter().filter_map(|span| match span.kind {
        SpanKind::Load(class) => Some((span.within?, class?, span.start_ns.midpoint(span.end_ns))),
        _ => None,
    });
    let used = run.classes.iter().filter(|claimed| claimed.reason == Reason::Use);
    let uses = used.filter_map(|claimed| {
        Some((claimed.parent?, claimed.class, claimed.timing.start_ns().midpoint(claimed.timing.end_ns())))
    });
    let mut inner = HashMap::<_, HashMap<_, _>>::default();
    loads
        .chain(uses)
        .for_each(|(claim, class, at_ns)| _ = inner.entry(claim).or_default().insert(class, at_ns));
    inner
}

/// The samples that have the initializer's frame. Its start and end are known exactly, so they are stretched or cut to
/// fill the time between.
fn stretches(replay: &Replay<'_>, claimed: &ClassRun, is_own: &dyn Fn(&usize) -> bool) -> Vec<Sampled> {
    let (start_ns, end_ns) =
        (claimed.timing.start_ns() + claimed.timing.supers_ns(), claimed.timing.end_ns());
    let samples = replay.samples(claimed.thread, start_ns, end_ns);
    let has_frame = |sampled: &Sampled| replay.observed.positions(sampled.stack).any(|frame| is_own(&frame));
    let mut inside: Vec<_> = samples.iter().copied().filter(has_frame).collect();
    // What runs on after startup is not sampled.
    let mut until_ns = samples.last().map_or(end_ns, |last| last.end_ns.min(end_ns));
    for (position, sampled) in inside.iter_mut().enumerate().rev() {
        sampled.end_ns = until_ns;
        sampled.start_ns = if position == 0 { start_ns } else { sampled.start_ns }.min(until_ns);
        until_ns = sampled.start_ns;
    }
    inside
}

impl Profile {
    /// Whether reflection or a handle was seen to ask for a field.
    pub fn is_read_by_name(&self, class: &str, field: &str) -> bool {
        self.classes.get(class).is_some_and(|pool| pool.code.by_name.iter().any(|name| name == field))
    }

    /// Whether any field's reads were watched.
    pub fn is_watched(&self) -> bool {
        self.classes.values().any(|pool| pool.code.reads.is_some())
    }

    /// `None` if no run holds a sample or the code of that class's initializer.
    pub fn lines(&self, scenario: &Scenario, class: ClassId) -> Option<Lines> {
        let pool = self.classes.get(scenario.class_name(class))?;
        let mut statements: Vec<_> =
            pool.code.statements.iter().map(|statement| (statement.clone(), Place::default())).collect();
        for (&(offset, line), place) in &pool.places {
            match pool.code.statement_at(offset) {
                Some(position) => statements[position].1.merge(place),
                None => statements.push((
                    Statement { offset, line, sets: Vec::new(), fills: None, prepares: None },
                    place.clone(),
                )),
            }
        }
        statements.sort_by_key(|(statement, _)| (statement.line, statement.offset));
        statements.dedup_by(|(later, time), (earlier, sum)| {
            join(earlier, later).then(|| sum.merge(time)).is_some()
        });
        statements.retain(|(statement, place)| place.time.samples > 0 || statement.fields().next().is_some());

        let runs = pool.runs.max(1);
        let line = |(statement, Place { time, calls, classes }): (Statement, Place)| Line {
            reading: reading(&pool.code, &statement),
            // Of `A = B = x`, the one that is read.
            field: statement
                .sets
                .iter()
                .max_by_key(|field| pool.code.reads.as_ref().map(|reads| reads.contains_key(*field)))
                .cloned(),
            fills: statement.fills,
            prepares: statement.prepares,
            line: statement.line,
            offset: statement.offset,
            calls: calls
                .heaviest(time.ns)
                .into_iter()
                .map(|(method, ns)| (method.into(), ns / runs as u64))
                .collect(),
            classes: classes
                .into_iter()
                .filter(|&(_, seen)| 2 * seen >= runs)
                .map(|(class, _)| class)
                .collect(),
            time: time.scaled(1.0 / runs as f64),
        };
        Some(Lines {
            lines: statements.into_iter().map(line).collect(),
            runs: pool.runs,
            is_watched: pool.code.reads.is_some(),
        })
    }
}

/// Makes one statement of two on the same line, unless they are there for different fields.
fn join(earlier: &mut Statement, later: &Statement) -> bool {
    let fields = earlier.fields().next().zip(later.fields().next());
    let fits = earlier.line.is_some()
        && earlier.line == later.line
        && fields.is_none_or(|(one, other)| one == other);
    if fits && earlier.sets.is_empty() && later.fields().next().is_some() {
        (earlier.sets, earlier.fills) = (later.sets.clone(), later.fills.clone());
    }
    if fits && earlier.prepares.is_none() {
        earlier.prepares.clone_from(&later.prepares);
    }
    fits
}

fn reading(code: &Initializer, statement: &Statement) -> Option<Reading> {
    let (reads, mut fields) = (code.reads.as_ref()?, statement.fields());
    let reader = fields.clone().find_map(|field| reads.get(field));
    let is_known = fields.clone().next().is_some() && fields.all(|field| !code.unwatched.contains(field));
    reader.cloned().map(Reading::Read).or(is_known
        .then(|| Reading::Unread(statement.fields().find_map(|field| code.used_for.get(field)).cloned())))
}
