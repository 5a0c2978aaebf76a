//! The ways in which code outside a package can start a thread into some classes.

use std::{collections::VecDeque, rc::Rc};

use clinit_bytecode::{Access, ClassIndex, MethodIndex, flow::Effect};
use foldhash::HashSet;

use super::{
    Entry, Member, Reach, Search,
    callers::Callers,
    graph::{Act, uses},
};

/// A search backwards looks at this many classes and methods, and traces this many of them.
const MOST_VISITED: usize = 3_000;
const MOST_TRACED: usize = 40;

/// An entry, and what its thread then does.
#[derive(Clone)]
pub(super) struct Door {
    pub entry: Entry,
    pub acts: Rc<[Act]>,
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

fn is_callable(access: Access) -> bool {
    access.is_public() && !access.is_synthetic()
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
            let path = self.path_to_first(&door.acts, &inside, &leading, least);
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
            if let Some(door) = door {
                doors.push(door);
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
        acts: &[Act],
        inside: &HashSet<ClassIndex>,
        leading: &HashSet<ClassIndex>,
        least: f32,
    ) -> Option<Vec<ClassIndex>> {
        let leads =
            |class: &ClassIndex, path: &[ClassIndex]| leading.contains(class) && !path.contains(class);
        let mut path = vec![uses(acts, 0.0).find(|class| leads(class, &[]))?];
        uses(acts, least).find(|&class| class == path[0])?;
        while let Some(&last) = path.last().filter(|last| !inside.contains(last)) {
            let node = self.graph.node(last);
            let next = node.requests(0.0).find(|class| leads(class, &path))?;
            path.push(node.requests(least).find(|&class| class == next)?);
        }
        Some(path)
    }

    /// A member of the class itself that initializes it.
    pub(super) fn door_of(&self, class: ClassIndex, reach: Reach) -> Option<Door> {
        let own = || self.static_member(class).or_else(|| self.constructor(class));
        let inherited = || {
            let is_heir = |&&heir: &&ClassIndex| {
                self.graph.node(heir).superclass == Some(class) && self.is_visible(heir)
            };
            Some((*self.graph.requesters(class).iter().find(is_heir)?, self.static_member(class)?))
        };
        let public = if self.is_visible(class) { own().map(|member| (class, member)) } else { inherited() };
        let (named, member) = public.or((reach == Reach::Reflection).then_some((class, Member::ForName)))?;
        let acts = [Act { effect: Effect::Use(class), chain: [].into(), likelihood: 1.0 }].into();
        Some(Door { entry: self.entry(named, class, member), acts })
    }

    /// A call of this very method.
    pub(super) fn door_at(&mut self, method: MethodIndex) -> Option<Door> {
        let (class, declared) = (method.class, self.program.method(method));
        if !self.is_visible(class) || !is_callable(declared.access) {
            return None;
        }
        let (name, descriptor) = (declared.name.to_string(), declared.descriptor.to_string());
        let (member, methods) = match self.constructors(class).find(|&made| self.can_make_with(made)) {
            _ if declared.access.is_static() => (Member::StaticMethod { name, descriptor }, vec![method]),
            _ if name == "<init>" => {
                (self.can_make_with(method).then_some(Member::Constructor { descriptor })?, vec![method])
            }
            Some(made) => {
                let constructor = self.program.method(made).descriptor.to_string();
                (Member::InstanceMethod { constructor, name, descriptor }, vec![made, method])
            }
            None => return None,
        };
        let trace = self.graph.tracer.calls(class, &methods);
        Some(Door { entry: self.entry(class, class, member), acts: self.graph.acts(trace) })
    }

    fn static_member(&self, class: ClassIndex) -> Option<Member> {
        let class = self.program.class(class);
        let is_door = |access: Access| is_callable(access) && access.is_static();
        let mut fields = (0..class.field_count()).map(|number| class.field(number));
        // The compiler copies a constant to where it is used, and a dex file does not show a constant zero.
        let is_constant = |field: &clinit_bytecode::Field<'_>| {
            field.access.is_final()
                && (field.has_constant
                    || (class.dex_place().is_some() && field.descriptor.as_bytes().len() == 1))
        };
        let field = fields.find(|field| is_door(field.access) && !is_constant(field));
        let methods = (0..class.method_count()).map(|number| class.method(number));
        let method = methods.filter(|method| is_door(method.access) && !method.name.starts_with("<"));
        let method =
            method.min_by_key(|method| (method.name == "main", !method.descriptor.starts_with("()")));
        (field.map(|field| Member::StaticField { name: field.name.to_string() })).or(method.map(|method| {
            Member::StaticMethod { name: method.name.to_string(), descriptor: method.descriptor.to_string() }
        }))
    }

    fn constructor(&self, class: ClassIndex) -> Option<Member> {
        let (program, access) = (self.program, self.program.class(class).access());
        if access.is_interface() {
            return program.has_default_methods(class).then_some(Member::Subtype { constructor: None });
        }
        let descriptor = |method| program.method(method).descriptor.to_string();
        let can_extend = |&method: &MethodIndex| {
            let flags = program.method(method).access;
            !access.is_final() && !flags.is_synthetic() && (flags.is_public() || flags.is_protected())
        };
        let made = self.constructors(class).find(|&method| self.can_make_with(method));
        (made.map(|method| Member::Constructor { descriptor: descriptor(method) })).or_else(|| {
            Some(Member::Subtype {
                constructor: Some(descriptor(self.constructors(class).find(can_extend)?)),
            })
        })
    }

    /// Those with the fewest parameters first. An inner class has none to offer, since it needs an outer object.
    fn constructors(&self, class: ClassIndex) -> impl Iterator<Item = MethodIndex> + use<> {
        let (program, definition) = (self.program, self.program.class(class));
        let is_inner = definition.nesting().is_some_and(|nesting| !nesting.access.is_static());
        let methods = (0..definition.method_count() as u32).map(|number| MethodIndex { class, number });
        let mut found: Vec<_> =
            methods.filter(|&method| !is_inner && program.method(method).name == "<init>").collect();
        found.sort_by_key(|&method| program.method(method).descriptor.as_bytes().len());
        found.into_iter()
    }

    fn can_make_with(&self, constructor: MethodIndex) -> bool {
        is_callable(self.program.method(constructor).access)
            && !self.program.class(constructor.class).access().is_abstract()
    }

    /// Whether source code in another package can name it.
    fn is_visible(&self, class: ClassIndex) -> bool {
        let (program, name) = (self.program, self.program.class(class).name().dotted());
        let module = &program.source(class).name;
        let is_jdk =
            ["java.", "jdk."].iter().any(|start| module.starts_with(start)) && !module.ends_with(".jar");
        let is_unexported = is_jdk && !self.is_exported_by_the_jdk(&name);
        // A damaged class may be nested in itself.
        let outwards =
            std::iter::successors(Some(class), |&inner| program.find(program.class(inner).nesting()?.outer?));
        let is_public = |class| match program.class(class).nesting() {
            Some(nesting) => nesting.outer.is_some() && is_callable(nesting.access),
            None => is_callable(program.class(class).access()),
        };
        !is_unexported && outwards.take(32).all(is_public)
    }

    fn is_exported_by_the_jdk(&self, name: &str) -> bool {
        const OPEN: [&str; 8] = [
            "java.",
            "javax.",
            "org.",
            "jdk.",
            "sun.misc.",
            "com.sun.source.",
            "com.sun.jdi.",
            "com.sun.net.httpserver.",
        ];
        const CLOSED: [&str; 6] =
            [".internal.", "jdk.tools.", "jdk.vm.", "java.awt.peer.", "java.awt.dnd.peer.", "jdk.graal."];
        OPEN.iter().any(|package| name.starts_with(package)) && !CLOSED.iter().any(|part| name.contains(part))
    }
}
