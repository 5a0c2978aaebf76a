//! The ways in which code outside a package can start a thread into some classes.

use std::{collections::VecDeque, rc::Rc};

use clinit_bytecode::{ClassIndex, MethodIndex, flow::Event};
use foldhash::HashSet;

use super::{Entry, Member, Reach, Search, callers::Callers, graph::uses};

/// A search backwards looks at this many classes and methods, and traces this many of them.
const MOST_VISITED: usize = 3_000;
const MOST_TRACED: usize = 40;

/// An entry, and what its thread then does.
#[derive(Clone)]
pub(super) struct Door {
    pub entry: Entry,
    pub events: Rc<[Event]>,
}

/// A door into a cycle.
#[derive(Clone)]
pub(super) struct Way {
    pub door: Door,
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

/// How many objects a caller has to come by first. An entry with few is the likelier to be used, and to be proved.
fn objects_needed(member: &Member) -> usize {
    let count = |descriptor: &str| {
        let parameters = descriptor.split(')').next().unwrap_or_default();
        parameters.matches(';').count() - parameters.matches("Ljava/lang/String;").count()
    };
    match member {
        Member::StaticMethod { descriptor, .. } | Member::Constructor { descriptor } => count(descriptor),
        Member::InstanceMethod { constructor, descriptor, .. } => 1 + count(constructor) + count(descriptor),
        Member::OnStatic { descriptor, .. } | Member::ProtectedMethod { descriptor, .. } => {
            1 + count(descriptor)
        }
        Member::Other => usize::MAX,
        _ => 0,
    }
}

impl Search<'_> {
    pub(super) fn callers(&mut self) -> &Callers {
        self.callers.get_or_insert_with(|| Callers::new(self.program))
    }

    /// Up to `wanted` ways that each claim another of `classes` before any of the rest, in the order of `classes`.
    pub(super) fn ways_into(
        &mut self,
        classes: &[ClassIndex],
        least: f32,
        reach: Reach,
        wanted: usize,
    ) -> Vec<Way> {
        let mut ways = Vec::new();
        let mut closed = Vec::new();
        for &class in classes {
            match (ways.len() < wanted).then(|| self.door_of(class, reach)).flatten() {
                Some(door) => ways.push(Way { door, path: vec![class] }),
                None => closed.push(class),
            }
        }
        if ways.len() == wanted || closed.is_empty() {
            return ways;
        }
        let inside: HashSet<_> = classes.iter().copied().collect();
        let from: Vec<_> = closed.iter().map(|&class| Place::Class(class)).collect();
        let mut doors = self.doors_leading_to(from, &inside);
        doors.sort_by_key(|door| objects_needed(&door.entry.member));
        let leading = self.graph.leading_to(classes);
        for door in doors {
            let path = self.path_to_first(&door.events, &inside, &leading, least);
            let way = path.map(|path| Way { door, path });
            let is_new =
                |way: &Way| ways.len() < wanted && ways.iter().all(|other| other.first() != way.first());
            ways.extend(way.filter(is_new));
        }
        ways
    }

    /// Doors from which these places seem to be reached, nearest first, without running code of the classes `inside`.
    pub(super) fn doors_leading_to(&mut self, places: Vec<Place>, inside: &HashSet<ClassIndex>) -> Vec<Door> {
        let (program, mut doors) = (self.program, Vec::new());
        let mut seen: HashSet<_> = places.iter().copied().collect();
        let mut waiting = VecDeque::from(places);
        while let Some(place) =
            waiting.pop_front().filter(|_| doors.len() < MOST_TRACED && seen.len() < MOST_VISITED)
        {
            let (door, classes, methods) = match place {
                Place::Class(class) => {
                    let door =
                        (!inside.contains(&class)).then(|| self.door_of(class, Reach::Public)).flatten();
                    (door, self.graph.requesters(class).to_vec(), self.callers().initializing(program, class))
                }
                Place::Method(method) => {
                    (self.door_at(method), Vec::new(), self.callers().calling(program, method))
                }
            };
            // A caller may offer a plainer way, or know an object that a trace from here does not.
            let is_enough = door.as_ref().is_some_and(|door| objects_needed(&door.entry.member) == 0);
            doors.extend(door);
            if is_enough {
                continue;
            }
            let classes = classes.into_iter().filter(|class| !inside.contains(class)).map(Place::Class);
            let methods =
                methods.into_iter().filter(|method| !inside.contains(&method.class)).map(Place::Method);
            waiting.extend(classes.chain(methods).filter(|&place| seen.insert(place)));
        }
        doors
    }

    /// Any use that may come first is taken to, so that a way in is not promised where the cycle may be done already.
    fn path_to_first(
        &self,
        events: &[Event],
        inside: &HashSet<ClassIndex>,
        leading: &HashSet<ClassIndex>,
        least: f32,
    ) -> Option<Vec<ClassIndex>> {
        let leads =
            |class: &ClassIndex, path: &[ClassIndex]| leading.contains(class) && !path.contains(class);
        let mut path = vec![uses(events, 0.0).find(|class| leads(class, &[]))?];
        uses(events, least).find(|&class| class == path[0])?;
        while let Some(&last) = path.last().filter(|last| !inside.contains(last)) {
            let node = self.graph.node(last);
            let next = node.requests(0.0).find(|class| leads(class, &path))?;
            path.push(node.requests(least).find(|&class| class == next)?);
        }
        Some(path)
    }
}
