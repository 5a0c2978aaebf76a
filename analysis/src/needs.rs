//! The other classes that a class's code names, and whether only its initializer does.

use clinit_bytecode::{ClassIndex, Constant, MemberRef, MethodIndex, Op, Program, flow::Tracer};
use foldhash::{HashMap, HashSet};

pub(crate) struct Needs<'p> {
    program: &'p Program,
    /// Methods that may run at any time although they are private: a nestmate calls them, or a lambda does.
    escaped: HashSet<MemberRef<'p>>,
}

impl<'p> Needs<'p> {
    /// `classes` are those whose code may run.
    pub fn new(program: &'p Program, classes: impl Iterator<Item = ClassIndex>) -> Self {
        let mut escaped = HashSet::default();
        for method in classes.flat_map(|class| program.methods(class)) {
            escaped.extend(program.body(method).ops.into_iter().filter_map(|op| match op {
                Op::Invoke { method: called, .. } if called.class != program.class(method.class).name() => {
                    Some(called)
                }
                Op::Lambda { lambda, .. } => Some(lambda.target),
                _ => None,
            }));
        }
        Self { program, escaped }
    }

    /// Each class that `class` names, and whether only its initializer does so, or private methods that only that calls.
    pub fn of(&self, tracer: &mut Tracer<'p>, class: ClassIndex) -> Vec<(ClassIndex, bool)> {
        let program = self.program;
        let reference = |method| {
            let declared = program.method(method);
            MemberRef {
                class: program.class(class).name(),
                name: declared.name,
                descriptor: declared.descriptor,
            }
        };
        let own: HashMap<_, _> = program.methods(class).map(|method| (reference(method), method)).collect();
        let is_initializer = |&method: &MethodIndex| reference(method).name == "<clinit>";
        let (initializer, others): (Vec<_>, Vec<_>) = program.methods(class).partition(is_initializer);
        let is_open = |&method: &MethodIndex| {
            !program.method(method).access.is_private() || self.escaped.contains(&reference(method))
        };
        let (open, private) = others.into_iter().partition(is_open);

        let supertypes = program.superclass(class).into_iter().chain(program.interfaces(class));
        let mut needs: Vec<_> = supertypes.map(|supertype| (supertype, false)).collect();
        let mut seen = HashSet::default();
        // A private method that nothing calls is there for reflection.
        for (mut waiting, only_to_initialize) in [(open, false), (initializer, true), (private, false)] {
            while let Some(method) = waiting.pop() {
                for op in seen.insert(method).then(|| program.body(method).ops).into_iter().flatten() {
                    let named = match op {
                        Op::Cast { class, .. }
                        | Op::InstanceOf { class, .. }
                        | Op::Constant { value: Constant::Class(class), .. } => program.find(class),
                        Op::Constant { value: Constant::String(name), .. } => {
                            program.find_named(&name.decode())
                        }
                        _ => tracer.initialized_by(&op),
                    };
                    needs.extend(
                        named.filter(|&named| named != class).map(|named| (named, only_to_initialize)),
                    );
                    if let Op::Invoke { method, .. } = op {
                        waiting.extend(own.get(&method));
                    }
                }
            }
        }
        needs.sort_unstable();
        needs.dedup_by_key(|need| need.0);
        needs
    }
}
