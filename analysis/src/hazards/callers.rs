//! Who names a class, method or monitor: an index for searching backwards. It goes by names, so it only suggests.

use std::hash::BuildHasher;

use clinit_bytecode::{ClassIndex, Constant, Dispatch, MethodIndex, Op, Program, Role, Text, flow::Monitor};
use rayon::prelude::*;

const MOST_SUPERTYPES: usize = 16;

#[derive(Clone, Copy, Hash)]
enum Key<'p> {
    Initializes(Text<'p>),
    Calls(Text<'p>, Text<'p>, Text<'p>),
    /// A method that locks something, and names this class or this field of it.
    Locks(Text<'p>, Option<Text<'p>>),
}

/// Sorted pairs of a key's hash and a method of the inputs.
pub(super) struct Callers(Vec<(u64, MethodIndex)>);

impl Key<'_> {
    fn number(self) -> u64 {
        foldhash::quality::FixedState::default().hash_one(self)
    }
}

impl Callers {
    pub fn new(program: &Program) -> Self {
        let of_class = |class| {
            let mut pairs = Vec::new();
            for method in program.methods(class).filter(|&method| program.initializer(class) != Some(method))
            {
                each_key(program, method, |key| pairs.push((key.number(), method)));
            }
            pairs
        };
        let classes: Vec<_> = program.input_classes().collect();
        let mut pairs: Vec<_> = classes.into_par_iter().flat_map_iter(of_class).collect();
        pairs.par_sort_unstable();
        pairs.dedup();
        Self(pairs)
    }

    fn find(&self, key: Key<'_>) -> Vec<MethodIndex> {
        let number = key.number();
        let from = &self.0[self.0.partition_point(|pair| pair.0 < number)..];
        from.iter().take_while(|pair| pair.0 == number).map(|pair| pair.1).collect()
    }

    pub fn initializing(&self, program: &Program, class: ClassIndex) -> Vec<MethodIndex> {
        self.find(Key::Initializes(program.class(class).name()))
    }

    pub fn calling(&self, program: &Program, method: MethodIndex) -> Vec<MethodIndex> {
        let declared = program.method(method);
        // An instance method may be called by the name of one that it overrides.
        let (mut types, is_virtual) =
            (vec![method.class], !declared.access.is_static() && declared.name != "<init>");
        for at in 0..MOST_SUPERTYPES {
            let Some(&class) = types.get(at).filter(|_| is_virtual) else { break };
            let above = program.superclass(class).into_iter().chain(program.interfaces(class));
            types.extend(above.filter(|&above| program.source(above).role != Role::Platform));
        }
        let named = |&class: &ClassIndex| {
            self.find(Key::Calls(program.class(class).name(), declared.name, declared.descriptor))
        };
        let mut callers: Vec<_> = types.iter().flat_map(named).collect();
        // Or from the JDK, or through one of its interfaces, by whoever makes the object.
        callers.extend(is_virtual.then(|| self.initializing(program, method.class)).into_iter().flatten());
        callers
    }

    pub fn locking(&self, program: &Program, monitor: Monitor) -> Vec<MethodIndex> {
        match monitor {
            Monitor::Class(class) => self.find(Key::Locks(program.class(class).name(), None)),
            Monitor::Field(field) => {
                self.find(Key::Locks(program.class(field.class).name(), Some(program.field(field).name)))
            }
            _ => Vec::new(),
        }
    }
}

fn each_key<'p>(program: &'p Program, method: MethodIndex, mut add: impl FnMut(Key<'p>)) {
    let (access, body) = (program.method(method).access, program.body(method));
    let locks = body.ops.iter().any(|op| matches!(op, Op::Lock { .. }));
    if access.is_static() && access.is_synchronized() {
        add(Key::Locks(program.class(method.class).name(), None));
    }
    for op in &body.ops {
        match *op {
            Op::New { class, .. } => add(Key::Initializes(class)),
            Op::GetStatic { field, .. } | Op::PutStatic { field, .. } => {
                add(Key::Initializes(field.class));
                locks.then(|| add(Key::Locks(field.class, Some(field.name))));
            }
            Op::Constant { value: Constant::Class(class), .. } if locks => add(Key::Locks(class, None)),
            Op::Invoke { dispatch, method, .. } => {
                (dispatch == Dispatch::Static).then(|| add(Key::Initializes(method.class)));
                add(Key::Calls(method.class, method.name, method.descriptor));
            }
            Op::Lambda { ref lambda, .. } => {
                add(Key::Initializes(lambda.target.class));
                add(Key::Calls(lambda.target.class, lambda.target.name, lambda.target.descriptor));
            }
            _ => {}
        }
    }
}
