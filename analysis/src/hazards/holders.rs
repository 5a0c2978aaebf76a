//! The entry points that hold a lock, and what they need while they do.

use std::rc::Rc;

use clinit_bytecode::{ClassIndex, FieldIndex, MethodIndex, Op, Program, Text};
use clinit_flow::{Effect, Event, Hold, LockKind, Root, split_descriptor};
use foldhash::HashSet;

use super::{
    entry_points::{self, Caller, EntryPoint},
    graph::Graph,
    level::Level,
    names::Names,
    search::Search,
    visibility::{Source, Visibility, is_callable},
    ways::Place,
};

/// How many of the methods that name one lock are followed, and how many of their callers.
const MOST_USERS: usize = 200;
/// In any run, the locks divide these evenly, since a whole JDK has hundreds and each trace is long.
const USERS_OF_ALL_LOCKS: usize = 4_000;
const FEWEST_USERS: usize = 12;

/// The same for one of this many locks.
pub(super) fn most_users(locks: usize, level: Level) -> usize {
    if level.is_usual() {
        MOST_USERS
    } else {
        (USERS_OF_ALL_LOCKS / locks.max(1)).clamp(FEWEST_USERS, MOST_USERS)
    }
}

pub(super) struct Holder {
    pub point: EntryPoint,
    pub needs: Needs,
}

/// What a thread may wait for while it has a lock.
#[derive(Default)]
pub(super) struct Needs {
    /// The classes that it is the first to initialize.
    pub classes: Vec<ClassIndex>,
    /// The other locks that it takes, each with the class whose initializer does, if one does.
    pub locks: Vec<(Hold, Option<ClassIndex>)>,
    /// The classes whose initializers take the lock for it.
    pub through: Vec<ClassIndex>,
}

impl Needs {
    fn with(mut self, other: Self) -> Self {
        self.classes.extend(other.classes);
        self.classes.sort_unstable();
        self.classes.dedup();
        other.locks.into_iter().for_each(|(lock, owner)| self.add_lock(lock, owner));
        self
    }

    fn add_lock(&mut self, lock: Hold, owner: Option<ClassIndex>) {
        if self.locks.iter().all(|known| known.0 != lock) {
            self.locks.push((lock, owner));
        }
    }
}

/// The code that takes one lock, and may wait while it has it.
pub(super) struct Users {
    lock: Hold,
    level: Level,
    most: usize,
    points: Vec<EntryPoint>,
    places: Vec<Place>,
    /// All that any of their callers could need under the lock. None if that is for the callers to say.
    pub most_needed: Option<Needs>,
}

pub(super) fn has(event: &Event, lock: Hold) -> bool {
    event.held.iter().any(|held| held.lock() == lock)
}

/// A latch counts as held until the first event that opens it.
fn with_latch(events: Rc<[Event]>, lock: Hold) -> Rc<[Event]> {
    let opens = |event: &Event| lock.kind == LockKind::Latch && event.effect == Effect::Signal(lock.monitor);
    let Some(opened) = events.iter().position(opens) else { return events };
    let before = events[..opened].iter().map(|event| event.under(lock));
    before.chain(events[opened..].iter().cloned()).collect()
}

fn waits_under(events: &[Event], lock: Hold, level: Level) -> bool {
    let may_wait =
        |event: &Event| matches!(event.effect, Effect::Use(_) | Effect::Lock(_) | Effect::Callback);
    events.iter().any(|event| may_wait(event) && level.admits(event) && has(event, lock))
}

fn calls_back(events: &[Event], lock: Hold) -> bool {
    events.iter().any(|event| event.effect == Effect::Callback && has(event, lock))
}

/// `initializers` are the classes whose initializers hold it.
pub(super) fn users(
    search: &mut Search<'_, '_, '_>,
    lock: Hold,
    initializers: &[ClassIndex],
    level: Level,
    most: usize,
) -> Users {
    let graph = &mut *search.graph;
    let (program, runs, mut points) = (graph.program, graph.runs, Vec::new());
    let index = graph.summaries.index();
    let mut users: Vec<(Option<FieldIndex>, MethodIndex)> = match lock.monitor.root {
        Root::Class(class) => index.locking(program.class(class).name()),
        Root::String(text) => index.locking(Text::new(graph.summaries.text(text).as_bytes())),
        Root::Field(field) => {
            index.reading(field).into_iter().filter(|&method| may_lock(program, field, method)).collect()
        }
        Root::Loader(_) => Vec::new(),
    }
    .into_iter()
    .filter(|&method| program.initializer(method.class) != Some(method))
    .map(|method| (None, method))
    .collect();
    match lock.monitor.root {
        Root::Field(field) => {
            users.splice(
                0..0,
                methods_of_the_object(graph, field).into_iter().map(|method| (Some(field), method)),
            );
        }
        Root::Loader(class) => points.extend(entry_points::on_loader(graph, class)),
        Root::Class(_) | Root::String(_) => {}
    }
    if let Caller::App(app) = search.entry_points.caller {
        users.retain(|user| app.can_run(graph, user.1));
    }
    let (is_cut, mut callers_decide) = (users.len() > most, false);
    let mut traces: Vec<Rc<[Event]>> =
        initializers.iter().map(|&class| [Effect::Use(class).into()].into()).collect();
    traces.extend(points.iter().map(|point| point.events.clone()));
    let mut places: Vec<_> = initializers.iter().copied().map(Place::Class).collect();
    for (field, method) in users.into_iter().take(most) {
        let events = match field {
            Some(field) => graph.summaries.call_on_static(field, method, runs),
            None => graph.summaries.calls(method.class, &[method], runs),
        };
        let events = with_latch(events, lock);
        if waits_under(&events, lock, level) {
            // Only a monitor is sure to be let go before the method returns.
            let is_closed = lock.kind == LockKind::Monitor && !takes_objects(program, method);
            callers_decide |= lock.kind == LockKind::Latch || calls_back(&events, lock) && !is_closed;
            traces.push(graph.include(events));
            let is_public = |field: &FieldIndex| {
                is_callable(program.field(*field).access)
                    && is_callable(program.method(method).access)
                    && [field.class, method.class]
                        .into_iter()
                        .all(|class| Visibility(program).is_visible(class))
                    && !matches!(search.entry_points.caller, Caller::App(_))
            };
            match field.filter(is_public) {
                Some(field) => points.push(entry_points::on_source(graph, Source::Field(field), method)),
                None => places.push(Place::Method(method)),
            }
        }
    }
    let most_needed = || {
        traces
            .into_iter()
            .map(|events| under(graph, events, lock, Level::All))
            .fold(Needs::default(), Needs::with)
    };
    let most_needed = (!callers_decide).then(most_needed);
    if is_cut {
        note_cut(search, lock);
    }
    Users { lock, level, most, points, places, most_needed }
}

impl Users {
    /// The entry points that lead to them, and need something under the lock.
    pub fn holders(&self, search: &mut Search<'_, '_, '_>) -> Vec<Holder> {
        let (graph, lock, level) = (&mut *search.graph, self.lock, self.level);
        let shows_all = |point: &EntryPoint| self.most_needed.is_some() || !calls_back(&point.events, lock);
        let found = search.entry_points.leading_to(
            graph,
            self.places.clone(),
            &HashSet::default(),
            level,
            self.most,
            shows_all,
        );
        if found.is_cut {
            note_cut(search, lock);
        }
        let mut points = [self.points.clone(), found.items].concat();
        points.sort_by_key(EntryPoint::objects_needed);
        let holder = |point: EntryPoint| {
            let events = toward_the_lock(&with_latch(point.events, lock), lock, level);
            Holder {
                needs: under(search.graph, events.clone(), lock, level),
                point: EntryPoint { events, ..point },
            }
        };
        let waits = |holder: &Holder| !holder.needs.classes.is_empty() || !holder.needs.locks.is_empty();
        points.into_iter().map(holder).filter(waits).collect()
    }
}

/// What bears on a race for the lock. In any run, a use outside it that may not happen is taken not to.
fn toward_the_lock(events: &[Event], lock: Hold, level: Level) -> Rc<[Event]> {
    let is_kept = |event: &&Event| match event.effect {
        _ if !level.admits(event) => false,
        Effect::Use(_) => level.is_usual() || event.guard.is_empty() || has(event, lock),
        Effect::Read(_) | Effect::Dereference(_) | Effect::Write(_) => false,
        _ => true,
    };
    events.iter().filter(is_kept).cloned().collect()
}

fn note_cut(search: &mut Search<'_, '_, '_>, lock: Hold) {
    let name = Names(search.graph.program).monitor(search.graph.summaries, lock.monitor);
    search.notes.limit("some of the many callers that can hold a lock".into(), name);
}

fn takes_objects(program: &Program, method: MethodIndex) -> bool {
    let method = program.method(method);
    let parameters = split_descriptor(method.descriptor).0;
    !method.access.is_static() || parameters.iter().any(|it| it.as_bytes().ends_with(b";"))
}

/// Nothing of the program's runs under a collection's lock, unless a method takes that itself or hands in a function.
fn may_lock(program: &Program, field: FieldIndex, method: MethodIndex) -> bool {
    let declared = program.field(field).descriptor;
    let is_collection =
        ["Map;", "Set;", "List;", "Collection;", "Hashtable;", "Vector;"].iter().any(|ending| {
            declared.starts_with("Ljava/util/") && declared.as_bytes().ends_with(ending.as_bytes())
        });
    let runs_code = |op: &Op<'_>| match op {
        Op::Invoke { method, .. } => method.descriptor.decode().contains("Ljava/util/function/"),
        _ => matches!(op, Op::Lock { .. }),
    };
    !is_collection || program.body(method).ops.iter().any(runs_code)
}

/// The object in a field may lock itself, or what it holds.
fn methods_of_the_object(graph: &mut Graph<'_, '_>, field: FieldIndex) -> Vec<MethodIndex> {
    let program = graph.program;
    let declared = program.field(field).descriptor.class_of_descriptor().and_then(|name| program.find(name));
    let class =
        graph.summaries.classes_in(field).into_iter().find(|&class| graph.is_input(class)).or(declared);
    // A damaged hierarchy may be circular.
    let lineage = std::iter::successors(class, |&class| program.superclass(class)).take(32);
    let is_called = |&method: &MethodIndex| {
        let method = program.method(method);
        !method.access.is_static()
            && !method.access.is_private()
            && method.name != "<init>"
            && method.code_bytes > 0
    };
    lineage
        .filter(|&class| graph.is_input(class))
        .flat_map(|class| program.methods(class))
        .filter(is_called)
        .collect()
}

/// Plays a trace with the initializers that it sets off.
fn under(graph: &Graph<'_, '_>, events: Rc<[Event]>, lock: Hold, level: Level) -> Needs {
    let (mut stack, mut needs) = (vec![(None, events, 0, false)], Needs::default());
    let mut done = HashSet::default();
    while let Some((owner, events, at, is_under)) = stack.pop() {
        let Some(event) = events.get(at).cloned() else { continue };
        stack.push((owner, events, at + 1, is_under));
        let is_taken_here = has(&event, lock);
        if is_taken_here && !is_under {
            needs.through.extend(owner.filter(|owner| !needs.through.contains(owner)));
        }
        let is_under = is_under || is_taken_here;
        match event.effect {
            _ if !level.admits(&event) => {}
            Effect::Lock(other) if is_under && other.lock() != lock => needs.add_lock(other.lock(), owner),
            // In any run, a use that may not happen does not spare a later one.
            Effect::Use(class) if is_under || level.is_usual() || event.guard.is_empty() => {
                let mut due = vec![class];
                while let Some(class) = due.pop() {
                    if done.insert(class) {
                        let node = graph.node(class);
                        needs.classes.extend(is_under.then_some(class));
                        stack.push((Some(class), node.events.clone(), 0, is_under));
                        due.extend(node.supertypes());
                    }
                }
            }
            _ => {}
        }
    }
    needs
}
