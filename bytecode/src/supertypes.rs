//! A program's hierarchy, as far as it is a valid one.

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
        if let Some(known) = self.known.get(&class) {
            return known.clone();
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
        self.known.insert(class, supertypes.clone());
        supertypes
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
