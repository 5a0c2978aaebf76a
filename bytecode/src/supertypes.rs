//! A program's hierarchy, as far as it is a valid one.

use std::cell::RefCell;

use clinit_classlinker::{Hierarchy, Kind, initialized_interfaces, initialized_supertypes};
use foldhash::{HashMap, HashSet};

use crate::{ClassIndex, Program};

/// Leaves out `Object`, missing classes, and the links that a JVM would refuse: a jar may have been built against
/// another version of its library, in which a class was an interface, or the two were the other way up.
pub struct Supertypes<'p> {
    program: &'p Program,
    known: HashMap<ClassIndex, (Option<ClassIndex>, Vec<ClassIndex>)>,
    /// The classes that some kept link leads to.
    extended: HashSet<ClassIndex>,
}

impl<'p> Supertypes<'p> {
    /// It has looked at no class yet.
    pub fn new(program: &'p Program) -> Self {
        Self { program, known: HashMap::default(), extended: HashSet::default() }
    }

    /// The superclass, and the interfaces in order.
    pub fn of(&mut self, class: ClassIndex) -> (Option<ClassIndex>, Vec<ClassIndex>) {
        self.links(class).clone()
    }

    /// The interfaces that a class initializes after its superclass, in order.
    pub fn initialized_interfaces(&mut self, class: ClassIndex) -> Vec<ClassIndex> {
        initialized_interfaces(&Lazily(RefCell::new(self)), &class)
    }

    /// Every supertype that is initialized before a class, in order.
    pub fn initialized_before(&mut self, class: ClassIndex) -> Vec<ClassIndex> {
        initialized_supertypes(&Lazily(RefCell::new(self)), &class)
    }

    fn links(&mut self, class: ClassIndex) -> &(Option<ClassIndex>, Vec<ClassIndex>) {
        if self.known.contains_key(&class) {
            return &self.known[&class];
        }
        let program = self.program;
        let is_interface = |class| program.class(class).access().is_interface();
        let is_plain =
            |&above: &ClassIndex| !is_interface(above) && program.class(above).superclass().is_some();
        let superclass = program.superclass(class).filter(is_plain).filter(|_| !is_interface(class));
        let superclass = superclass.filter(|&above| !self.closes_a_circle(class, above));
        let mut seen = HashSet::default();
        let interfaces = program.interfaces(class).filter(|&above| is_interface(above) && seen.insert(above));
        let supertypes =
            (superclass, interfaces.filter(|&above| !self.closes_a_circle(class, above)).collect::<Vec<_>>());
        self.extended.extend(supertypes.0.iter().chain(&supertypes.1));
        self.known.entry(class).or_insert(supertypes)
    }

    fn closes_a_circle(&self, class: ClassIndex, above: ClassIndex) -> bool {
        self.leads_to(above, class).then(|| self.program.warn_of_circle(class)).is_some()
    }

    /// Through the links that have been kept so far.
    fn leads_to(&self, from: ClassIndex, to: ClassIndex) -> bool {
        if !self.extended.contains(&to) {
            return from == to;
        }
        let (mut waiting, mut seen) = (vec![from], HashSet::default());
        while let Some(class) = waiting.pop() {
            if class == to {
                return true;
            }
            if let Some((superclass, interfaces)) = self.known.get(&class).filter(|_| seen.insert(class)) {
                waiting.extend(superclass.iter().chain(interfaces));
            }
        }
        false
    }
}

struct Lazily<'s, 'p>(RefCell<&'s mut Supertypes<'p>>);

impl Hierarchy for Lazily<'_, '_> {
    type Class = ClassIndex;

    fn key(&self, class: &ClassIndex) -> usize {
        class.index()
    }

    fn kind(&self, &class: &ClassIndex) -> Kind {
        let program = self.0.borrow().program;
        match program.class(class).access().is_interface() {
            true => Kind::interface(program.has_default_methods(class)),
            false => Kind::Class,
        }
    }

    fn superclass(&self, &class: &ClassIndex) -> Option<ClassIndex> {
        self.0.borrow_mut().links(class).0
    }

    fn interface(&self, &class: &ClassIndex, position: usize) -> Option<ClassIndex> {
        self.0.borrow_mut().links(class).1.get(position).copied()
    }
}
