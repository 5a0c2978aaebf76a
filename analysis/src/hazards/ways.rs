//! Searching backwards from some classes or methods for the entry points that lead there.

use std::{collections::VecDeque, ops::RangeInclusive, rc::Rc};

use clinit_bytecode::{ClassIndex, MethodIndex, Program};
use clinit_flow::{Effect, Event, Hold, LockKind};
use foldhash::HashSet;

use super::{
    entry_points::{Caller, EntryPoint, EntryPoints},
    graph::{Graph, uses},
    level::Level,
    visibility::Visibility,
};

/// A search for the ways into one cycle, or the holders of one lock, follows this many methods.
const MOST_FOLLOWED: usize = 300;
/// Once there is a way into a class, this many more are followed to find a plainer one.
const MOST_FOR_A_PLAINER_WAY: usize = 40;
/// How many callers in a row may show nothing of the class. An object can pass through some before it is used.
const MOST_BLIND_HOPS: usize = 4;

/// An entry point into a cycle.
#[derive(Clone)]
pub(super) struct Way {
    pub point: EntryPoint,
    /// The classes that it claims, one inside the other, up to the first of the cycle.
    pub path: Vec<ClassIndex>,
}

impl Way {
    pub fn first(&self) -> ClassIndex {
        self.path[self.path.len() - 1]
    }

    /// The locks that its thread has as it sets out, and so all the way through the cycle.
    fn locks(&self) -> Vec<Hold> {
        let first_use = self.point.events.iter().find(|event| event.effect == Effect::Use(self.path[0]));
        let held = first_use.into_iter().flat_map(|event| event.held.to_vec());
        held.filter(|hold| matches!(hold.kind, LockKind::Monitor | LockKind::Exclusive)).collect()
    }

    /// Whether one lock keeps the two from being under way at once.
    pub fn excludes(&self, other: &Self) -> bool {
        self.locks().iter().any(|lock| other.locks().contains(lock))
    }

    /// A way under a lock may be kept from racing, so any other is better.
    fn cost(&self) -> (bool, usize) {
        (self.excludes(self), self.point.objects_needed())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Class(ClassIndex),
    Method(MethodIndex),
}

impl Place {
    fn class(self) -> ClassIndex {
        match self {
            Self::Class(class) => class,
            Self::Method(method) => method.class,
        }
    }

    /// An initializer is reached through its class.
    pub fn of(program: &Program, method: MethodIndex) -> Self {
        if program.initializer(method.class) == Some(method) {
            Self::Class(method.class)
        } else {
            Self::Method(method)
        }
    }
}

/// What a search found.
pub(super) struct Found<T> {
    pub items: Vec<T>,
    /// It reached a limit, so there may be more.
    pub is_cut: bool,
}

/// The places that a search backwards has yet to look at, nearest first, each with a count that it carries along.
struct Frontier<'i> {
    waiting: VecDeque<(Place, usize)>,
    seen: HashSet<Place>,
    /// The code of these classes does not count, since whoever runs it has begun to initialize them.
    inside: &'i HashSet<ClassIndex>,
}

impl<'i> Frontier<'i> {
    fn new(places: impl IntoIterator<Item = Place>, inside: &'i HashSet<ClassIndex>) -> Self {
        let mut seen = HashSet::default();
        let waiting =
            places.into_iter().filter(|&place| seen.insert(place)).map(|place| (place, 0)).collect();
        Self { waiting, seen, inside }
    }

    fn add_users(&mut self, graph: &Graph<'_, '_>, place: Place, count: usize) {
        let (program, index) = (graph.program, graph.summaries.index());
        let users: Vec<_> = match place {
            // An initializer that really gets to a class is among its requesters.
            Place::Class(class) => {
                let methods =
                    index.initializing(program, class).into_iter().map(|method| Place::of(program, method));
                let classes = graph.requesters(class).iter().map(|&class| Place::Class(class));
                classes.chain(methods.filter(|place| matches!(place, Place::Method(_)))).collect()
            }
            Place::Method(method) => {
                index.calling(program, method).into_iter().map(|it| Place::of(program, it)).collect()
            }
        };
        self.add(users, count);
    }

    fn add(&mut self, users: impl IntoIterator<Item = Place>, count: usize) {
        let is_new = |&user: &Place| !self.inside.contains(&user.class()) && self.seen.insert(user);
        self.waiting.extend(users.into_iter().filter(is_new).map(|user| (user, count)));
    }
}

/// A cycle, as a search for ways into it sees it.
struct Goal {
    inside: HashSet<ClassIndex>,
    /// The classes whose initialization may lead to it.
    leading: HashSet<ClassIndex>,
    level: Level,
    followed: usize,
}

impl EntryPoints<'_> {
    /// The ways by a member of one of the classes themselves, in their order.
    pub fn direct_ways(&self, graph: &Graph<'_, '_>, classes: &[ClassIndex], wanted: usize) -> Vec<Way> {
        let way = |&class| Some(Way { point: self.of_class(graph, class, true)?, path: vec![class] });
        classes.iter().filter_map(way).take(wanted).collect()
    }

    /// Ways that each claim another of `classes` before any of the rest. It stops at the most that are `wanted`, and
    /// as soon as there cannot be the least.
    pub fn ways_into(
        &self,
        graph: &mut Graph<'_, '_>,
        classes: &[ClassIndex],
        level: Level,
        wanted: RangeInclusive<usize>,
    ) -> Found<Way> {
        let mut ways = self.direct_ways(graph, classes, *wanted.end());
        if ways.len() == classes.len().min(*wanted.end()) {
            return Found { is_cut: ways.len() < classes.len(), items: ways };
        }
        let inside: HashSet<_> = classes.iter().copied().collect();
        let users = |class| {
            let mut frontier = Frontier::new([], &inside);
            frontier.add_users(graph, Place::Class(class), 0);
            frontier.waiting.len()
        };
        let closed = classes.iter().filter(|&&class| ways.iter().all(|way| way.first() != class));
        let mut closed: Vec<_> = closed.map(|&class| (users(class), class)).filter(|it| it.0 > 0).collect();
        // A class with few users is soon shown to have no way in.
        closed.sort_by_key(|it| it.0);
        let (mut goal, mut undecided) =
            (Goal { inside, leading: graph.leading_to(classes), level, followed: 0 }, 0);
        for (at, &(_, class)) in closed.iter().enumerate() {
            if ways.len() + undecided + (closed.len() - at) < *wanted.start() {
                break;
            }
            if ways.len() == *wanted.end() {
                return Found { items: ways, is_cut: true };
            }
            let found = self.way_into(graph, class, &mut goal);
            undecided += usize::from(found.is_cut);
            ways.extend(found.items);
        }
        ways.sort_by_key(|way| way.point.objects_needed());
        Found { is_cut: undecided > 0 && ways.len() + undecided >= *wanted.start(), items: ways }
    }

    /// The plainest way that claims this class first.
    fn way_into(&self, graph: &mut Graph<'_, '_>, class: ClassIndex, goal: &mut Goal) -> Found<Way> {
        let inside = goal.inside.clone();
        let (mut frontier, mut best, mut is_cut) = (Frontier::new([], &inside), None::<Way>, false);
        frontier.add_users(graph, Place::Class(class), 0);
        let (mut last, mut has_other_locks) = (MOST_FOLLOWED, false);
        while let Some((place, blind_hops)) = frontier.waiting.pop_front() {
            if goal.followed >= last {
                is_cut = true;
                break;
            }
            if matches!((place, self.caller), (Place::Method(method), Caller::App(app)) if !app.gets_to(graph, method, &inside))
            {
                continue;
            }
            match place {
                // Its class comes first, whatever it goes on to do.
                Place::Method(method)
                    if goal.leading.contains(&method.class)
                        && is_sure_to_lead_in(graph, method.class, goal) =>
                {
                    frontier.add([Place::Class(method.class)], blind_hops);
                    continue;
                }
                Place::Method(method) if needs_an_object_from(graph, method, &inside) => continue,
                _ => {}
            }
            goal.followed += usize::from(matches!(place, Place::Method(_)));
            let events = self.events_at(graph, place);
            let starts = starts(graph, &events, goal);
            let gets_there = starts.iter().any(|(_, path)| path.last() == Some(&class));
            if !gets_there {
                // Then no caller can get to the class any sooner.
                let is_done_first = |event: &Event| {
                    matches!(event.effect, Effect::Use(used) if goal.leading.contains(&used))
                        && (event.guard.is_empty() || goal.level.is_usual())
                };
                let is_used = uses(&events, Level::All).any(|used| used == class);
                if is_used || events.iter().any(is_done_first) || matches!(place, Place::Class(_)) {
                    continue;
                }
            }
            let points = if gets_there { self.at(graph, place) } else { Vec::new() };
            for point in points {
                let Some(way) = starts_of(graph, &point, goal, class) else { continue };
                // Only one way is kept, though two under different locks could each race with another.
                has_other_locks |=
                    way.cost().0 && best.as_ref().is_some_and(|best| best.cost().0 && !best.excludes(&way));
                if best.as_ref().is_none_or(|best| way.cost() < best.cost()) {
                    last = if way.cost().0 { last } else { last.min(goal.followed + MOST_FOR_A_PLAINER_WAY) };
                    best = Some(way);
                }
            }
            if best.as_ref().is_some_and(|way| !way.cost().0 && self.is_plain(&way.point, goal.level)) {
                break;
            }
            match (gets_there, blind_hops) {
                (true, _) => frontier.add_users(graph, place, 0),
                (false, ..MOST_BLIND_HOPS) => frontier.add_users(graph, place, blind_hops + 1),
                (false, _) => is_cut = true,
            }
        }
        Found {
            is_cut: (is_cut || has_other_locks) && best.as_ref().is_none_or(|way| way.cost().0),
            items: Vec::from_iter(best),
        }
    }

    /// Whether looking on for an entry that is easier to prove would gain too little.
    fn is_plain(&self, point: &EntryPoint, level: Level) -> bool {
        point.objects_needed() <= usize::from(!level.is_usual()) || matches!(self.caller, Caller::App(_))
    }

    fn at(&self, graph: &mut Graph<'_, '_>, place: Place) -> Vec<EntryPoint> {
        match place {
            Place::Class(class) => Vec::from_iter(self.of_class(graph, class, false)),
            Place::Method(method) => self.at_method(graph, method),
        }
    }

    fn events_at(&self, graph: &mut Graph<'_, '_>, place: Place) -> Rc<[Event]> {
        match place {
            Place::Class(class) => [Effect::Use(class).into()].into(),
            Place::Method(method) => graph.call(method.class, &[method]),
        }
    }

    /// Entry points from which these places seem to be reached, nearest first, without running code of the classes
    /// `inside`. The callers of one are looked at unless it is plain and `enough`, for up to `most` more entries.
    pub fn leading_to(
        &self,
        graph: &mut Graph<'_, '_>,
        places: Vec<Place>,
        inside: &HashSet<ClassIndex>,
        level: Level,
        most: usize,
        is_enough: impl Fn(&EntryPoint) -> bool,
    ) -> Found<EntryPoint> {
        let (mut frontier, mut points, mut visited) = (Frontier::new(places, inside), Vec::new(), 0);
        let most_points = frontier.waiting.len() + MOST_FOR_A_PLAINER_WAY.min(most);
        // Each place carries whether an entry has been found on the way to it.
        while let Some((place, is_spare)) = frontier.waiting.pop_front() {
            visited += 1;
            if points.len() >= most_points || visited > 10 * MOST_FOLLOWED {
                let is_cut = is_spare == 0 || frontier.waiting.iter().any(|waiting| waiting.1 == 0);
                return Found { items: points, is_cut };
            }
            if matches!((place, self.caller), (Place::Method(method), Caller::App(app)) if !app.gets_to(graph, method, inside))
            {
                continue;
            }
            let here = self.at(graph, place);
            let enough = || here.iter().filter(|point| is_enough(point));
            if !enough().any(|point| self.is_plain(point, level) || !level.is_usual()) {
                frontier.add_users(graph, place, is_spare.max(enough().count()));
            }
            points.extend(here);
        }
        Found { items: points, is_cut: false }
    }
}

fn is_sure_to_lead_in(graph: &Graph<'_, '_>, class: ClassIndex, goal: &Goal) -> bool {
    let reached = graph.reached_from(vec![class], Level::Sure, |other| goal.leading.contains(&other));
    !graph.program.class(class).access().is_interface()
        && reached.iter().any(|class| goal.inside.contains(class))
}

/// Whether it is an instance method of a class that only the code of these classes makes.
fn needs_an_object_from(graph: &Graph<'_, '_>, method: MethodIndex, makers: &HashSet<ClassIndex>) -> bool {
    let (program, index, declared) = (graph.program, graph.summaries.index(), graph.program.method(method));
    let is_theirs = |class| {
        let made_by = index.making(program, class);
        !Visibility(program).is_visible(class)
            && !made_by.is_empty()
            && made_by.iter().all(|it| makers.contains(&it.class))
    };
    !declared.access.is_static()
        && is_theirs(method.class)
        && index.subtypes(program, program.class(method.class).name()).into_iter().all(is_theirs)
}

/// The way by which an entry point claims this class first, without the uses that it must skip for that.
fn starts_of(graph: &Graph<'_, '_>, point: &EntryPoint, goal: &Goal, class: ClassIndex) -> Option<Way> {
    let (at, path) =
        starts(graph, &point.events, goal).into_iter().find(|(_, path)| path.last() == Some(&class))?;
    let is_skipped =
        |event: &Event| matches!(event.effect, Effect::Use(used) if goal.leading.contains(&used));
    let events = point.events[..at].iter().filter(|event| !is_skipped(event)).chain(&point.events[at..]);
    Some(Way { point: EntryPoint { entry: point.entry.clone(), events: events.cloned().collect() }, path })
}

/// The events that can be the first to lead into the cycle, each with the classes that it claims on the way.
///
/// In a usual run, any use that may come first is taken to, so that no way in is promised where the cycle may be done
/// already. In any run a use can be the first unless an earlier one is sure to come before it.
fn starts(graph: &Graph<'_, '_>, events: &[Event], goal: &Goal) -> Vec<(usize, Vec<ClassIndex>)> {
    let (mut starts, mut earlier) = (Vec::new(), Vec::<&Event>::new());
    for (at, event) in events.iter().enumerate() {
        let Effect::Use(class) = event.effect else { continue };
        if !goal.leading.contains(&class) {
            continue;
        }
        let may_be_first = earlier.iter().all(|before| !event.guard.implies(&before.guard));
        if may_be_first && uses(&events[at..], goal.level).any(|used| used == class) {
            starts.extend(path_from(graph, class, goal).map(|path| (at, path)));
        }
        if goal.level.is_usual() || event.guard.is_empty() {
            break;
        }
        earlier.push(event);
    }
    starts
}

fn path_from(graph: &Graph<'_, '_>, class: ClassIndex, goal: &Goal) -> Option<Vec<ClassIndex>> {
    let (mut path, level) = (vec![class], goal.level);
    while let Some(&last) = path.last().filter(|last| !goal.inside.contains(last)) {
        let (node, first_of) = (graph.node(last), if level.is_usual() { Level::All } else { level });
        let next =
            node.requests(first_of).find(|class| goal.leading.contains(class) && !path.contains(class))?;
        path.push(node.requests(level).find(|&class| class == next)?);
    }
    Some(path)
}
