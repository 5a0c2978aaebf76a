//! Searching backwards from some classes or methods for the entry points that lead there.

use std::collections::VecDeque;

use clinit_bytecode::{ClassIndex, MethodIndex, Program};
use clinit_flow::{Effect, Event};
use foldhash::HashSet;

use super::{
    entry_points::{Caller, EntryPoint, EntryPoints},
    graph::{Graph, uses},
    level::Level,
};

/// A search looks at this many classes and methods, and follows this many entry points.
pub(super) const MOST_VISITED: usize = 3_000;
pub(super) const MOST_FOLLOWED: usize = 100;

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
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Class(ClassIndex),
    Method(MethodIndex),
}

impl Place {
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

impl EntryPoints<'_> {
    /// Up to `wanted` ways that each claim another of `classes` before any of the rest, in the order of `classes`.
    pub fn ways_into(
        &mut self,
        graph: &mut Graph<'_, '_>,
        classes: &[ClassIndex],
        level: Level,
        wanted: usize,
    ) -> Found<Way> {
        let (mut ways, mut closed) = (Vec::new(), Vec::new());
        for &class in classes {
            match (ways.len() < wanted).then(|| self.of_class(graph, class, true)).flatten() {
                Some(point) => ways.push(Way { point, path: vec![class] }),
                None => closed.push(class),
            }
        }
        if ways.len() == wanted || closed.is_empty() {
            return Found { items: ways, is_cut: !closed.is_empty() };
        }
        let inside: HashSet<_> = classes.iter().copied().collect();
        let from = closed.into_iter().map(Place::Class).collect();
        let Found { items: mut points, is_cut } = self.leading_to(graph, from, &inside, |_| true);
        points.sort_by_key(EntryPoint::objects_needed);
        let leading = graph.leading_to(classes);
        for way in points.iter().flat_map(|point| ways_from(graph, point, &inside, &leading, level)) {
            if ways.len() < wanted && ways.iter().all(|other| other.first() != way.first()) {
                ways.push(way);
            }
        }
        Found { is_cut: is_cut || ways.len() == wanted, items: ways }
    }

    /// Entry points from which these places seem to be reached, nearest first, without running code of the classes
    /// `inside`. The callers of a plain one are looked at only if it is not `enough`.
    pub fn leading_to(
        &mut self,
        graph: &mut Graph<'_, '_>,
        places: Vec<Place>,
        inside: &HashSet<ClassIndex>,
        is_enough: impl Fn(&EntryPoint) -> bool,
    ) -> Found<EntryPoint> {
        let (program, mut points) = (graph.program, Vec::new());
        let app = if let Caller::App(app) = self.caller { Some(app) } else { None };
        let mut seen: HashSet<_> = places.iter().copied().collect();
        let (mut waiting, mut visited) = (VecDeque::from(places), 0);
        while let Some(&place) =
            waiting.front().filter(|_| points.len() < MOST_FOLLOWED && visited < MOST_VISITED)
        {
            waiting.pop_front();
            visited += 1;
            let earlier = points.len();
            match place {
                Place::Class(class) if inside.contains(&class) => {}
                Place::Class(class) => points.extend(self.of_class(graph, class, false)),
                Place::Method(method) if app.is_some_and(|app| !app.gets_to(graph, method, inside)) => {
                    continue;
                }
                Place::Method(method) => points.extend_from_slice(self.at_method(graph, method)),
            }
            // A caller may offer a plainer way, or know an object that a trace from here does not.
            if points[earlier..]
                .iter()
                .any(|point| (app.is_some() || point.objects_needed() == 0) && is_enough(point))
            {
                continue;
            }
            let (classes, methods) = match place {
                Place::Class(class) => {
                    (graph.requesters(class), graph.summaries.index().initializing(program, class))
                }
                Place::Method(method) => (&[][..], graph.summaries.index().calling(program, method)),
            };
            let classes =
                classes.iter().filter(|class| !inside.contains(class)).map(|&class| Place::Class(class));
            let methods = methods.into_iter().filter(|method| !inside.contains(&method.class));
            // An initializer that gets here for real is among the requesters.
            let methods = methods.map(|method| Place::of(program, method));
            let methods =
                methods.filter(|next| matches!((place, next), (Place::Method(_), _) | (_, Place::Method(_))));
            waiting.extend(classes.chain(methods).filter(|&place| seen.insert(place)));
        }
        Found { items: points, is_cut: !waiting.is_empty() }
    }
}

/// In a usual run, any use that may come first is taken to, so that no way in is promised where the cycle may be done
/// already. In any run a use is a way in unless an earlier one is sure to come before it.
fn ways_from(
    graph: &Graph<'_, '_>,
    point: &EntryPoint,
    inside: &HashSet<ClassIndex>,
    leading: &HashSet<ClassIndex>,
    level: Level,
) -> Vec<Way> {
    let (mut ways, mut earlier) = (Vec::new(), Vec::<&Event>::new());
    for (at, event) in point.events.iter().enumerate() {
        let Effect::Use(class) = event.effect else { continue };
        if !leading.contains(&class) {
            continue;
        }
        let may_be_first = earlier.iter().all(|before| !event.guard.implies(&before.guard));
        if may_be_first && uses(&point.events[at..], level).any(|used| used == class) {
            let is_skipped = |event: &Event| earlier.iter().any(|before| std::ptr::eq(*before, event));
            let events = point.events.iter().filter(|event| !is_skipped(event)).cloned().collect();
            let point = EntryPoint { entry: point.entry.clone(), events };
            ways.extend(path_from(graph, class, inside, leading, level).map(|path| Way { point, path }));
        }
        if level.is_usual() || event.guard.is_empty() {
            break;
        }
        earlier.push(event);
    }
    ways
}

fn path_from(
    graph: &Graph<'_, '_>,
    class: ClassIndex,
    inside: &HashSet<ClassIndex>,
    leading: &HashSet<ClassIndex>,
    level: Level,
) -> Option<Vec<ClassIndex>> {
    let mut path = vec![class];
    while let Some(&last) = path.last().filter(|last| !inside.contains(last)) {
        let (node, first_of) = (graph.node(last), if level.is_usual() { Level::All } else { level });
        let next = node.requests(first_of).find(|class| leading.contains(class) && !path.contains(class))?;
        path.push(node.requests(level).find(|&class| class == next)?);
    }
    Some(path)
}
