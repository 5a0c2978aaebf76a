//! The classes of a finding, which nothing but its entries may initialize.

use std::collections::HashSet;

use clinit_analysis::hazards::{ClassName, End, Finding};
use clinit_bytecode::{ClassIndex, MemberRef, MethodIndex, Op, Program, Role};

use crate::types;

/// Code that needs more methods than this is not cheap, and is taken to touch the cycle.
const MOST_METHODS: usize = 400;

/// Those that it lists, and any other that one of its threads waits for.
pub(crate) fn classes(finding: &Finding) -> Vec<&ClassName> {
    let mut classes = Vec::from_iter(&finding.classes);
    for strand in &finding.threads {
        if let End::Class { class, .. } = &strand.end
            && !classes.contains(&class)
        {
            classes.push(class);
        }
    }
    classes
}

pub(crate) struct Cycle<'p> {
    program: &'p Program,
    classes: HashSet<ClassIndex>,
}

impl<'p> Cycle<'p> {
    pub fn of(program: &'p Program, finding: &Finding) -> Self {
        let found =
            classes(finding).into_iter().filter_map(|class| program.find_as_compiled(&class.compiled));
        Self { program, classes: found.collect() }
    }

    /// Whether initializing `class`, and then calling `method`, may initialize a class of the cycle.
    ///
    /// It follows the methods that the code names, and not their overrides. A miss only costs a try, since
    /// plainer arguments come next.
    pub fn is_touched_by(&self, class: ClassIndex, method: Option<MethodIndex>) -> bool {
        let program = self.program;
        let (mut classes, mut methods) = (vec![class], Vec::from_iter(method));
        let (mut seen_classes, mut seen_methods) = (HashSet::new(), HashSet::new());
        loop {
            for used in classes.drain(..).filter(|&used| seen_classes.insert(used)) {
                let lineage = types::lineage(program, used);
                if lineage.iter().any(|above| self.classes.contains(above)) {
                    return true;
                }
                methods.extend(lineage.iter().filter_map(|&above| program.initializer(above)));
            }
            let Some(next) = methods.pop() else { return false };
            if program.source(next.class).role == Role::Platform || !seen_methods.insert(next) {
                continue;
            }
            if seen_methods.len() > MOST_METHODS {
                return true;
            }
            for op in &program.body(next).ops {
                if let Op::GetStatic { field, .. } | Op::PutStatic { field, .. } = op {
                    classes.extend(program.find(field.class));
                } else if let Op::Invoke { method, .. } = op
                    && let Some(callee) = self.resolve(method)
                {
                    let called = program.method(callee);
                    let initializes = called.access.is_static() || called.name.decode() == "<init>";
                    classes.extend(initializes.then_some(callee.class));
                    methods.push(callee);
                }
            }
        }
    }

    fn resolve(&self, named: &MemberRef<'_>) -> Option<MethodIndex> {
        let program = self.program;
        let namesakes = types::methods_named(program, program.find(named.class)?, &named.name.decode());
        namesakes.into_iter().find(|&method| program.method(method).descriptor == named.descriptor)
    }
}
