//! Who names a class, method or field in the inputs. It goes by names and follows no value, so it says what may be.

use std::hash::BuildHasher;

use clinit_bytecode::{
    ClassIndex, Constant, Dispatch, FieldIndex, MemberRef, MethodIndex, Op, Program, Role, Text,
};
use foldhash::HashSet;
use rayon::prelude::*;

#[derive(Clone, Copy, Hash)]
enum Key<'p> {
    Initializes(Text<'p>),
    Makes(Text<'p>),
    Calls(Text<'p>, Text<'p>, Text<'p>),
    /// It locks something, and has this class or string as a literal.
    Locks(Text<'p>),
    /// A static field that holds an object.
    Reads(FieldIndex),
    /// Not in the initializer or constructor of the field's class.
    Writes(FieldIndex),
    /// It reads a field that holds a collection or array, and adds to one or hands one out.
    Fills(FieldIndex),
    /// It makes a lambda of this interface.
    Implements(Text<'p>),
}

/// The methods of the inputs, by what they name.
pub struct Index {
    /// Sorted by the hash of a key.
    methods: Vec<(u64, MethodIndex)>,
    /// Sorted by the hash of a direct supertype's name.
    subtypes: Vec<(u64, ClassIndex)>,
    initializers: u32,
}

fn hash(key: impl std::hash::Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(key)
}

fn under<T: Copy>(pairs: &[(u64, T)], key: u64) -> impl Iterator<Item = T> {
    let from = &pairs[pairs.partition_point(|pair| pair.0 < key)..];
    from.iter().take_while(move |pair| pair.0 == key).map(|pair| pair.1)
}

impl Index {
    pub(crate) fn new(program: &Program) -> Self {
        let of_class = |class| {
            let mut pairs = Vec::new();
            for method in program.methods(class) {
                each_key(program, method, |key| pairs.push((hash(key), method)));
            }
            pairs.sort_unstable();
            pairs.dedup();
            pairs
        };
        let classes: Vec<_> = program.input_classes().collect();
        let mut methods: Vec<_> = classes.par_iter().copied().flat_map_iter(of_class).collect();
        methods.par_sort_unstable();
        let supertypes = |class| {
            let names =
                program.class(class).interfaces().into_iter().chain(program.class(class).superclass());
            names.map(move |name| (hash(name), class))
        };
        let mut subtypes: Vec<_> = classes.into_iter().flat_map(supertypes).collect();
        subtypes.sort_unstable();
        let initializers =
            program.input_classes().filter_map(|class| program.initializer(class)).count() as u32;
        Self { methods, subtypes, initializers }
    }

    pub(crate) fn initializers(&self) -> u32 {
        self.initializers
    }

    fn find(&self, key: Key<'_>) -> impl Iterator<Item = MethodIndex> + use<'_> {
        under(&self.methods, hash(key))
    }

    /// The methods that instantiate a class, or use a static member by its name.
    pub fn initializing(&self, program: &Program, class: ClassIndex) -> Vec<MethodIndex> {
        let name = program.class(class).name();
        self.find(Key::Initializes(name)).chain(self.find(Key::Makes(name))).collect()
    }

    /// The methods that instantiate a class.
    pub fn making(&self, program: &Program, class: ClassIndex) -> Vec<MethodIndex> {
        self.find(Key::Makes(program.class(class).name())).collect()
    }

    /// The methods that may call this one.
    pub fn calling(&self, program: &Program, method: MethodIndex) -> Vec<MethodIndex> {
        let declared = program.method(method);
        let is_virtual =
            !declared.access.is_static() && !declared.access.is_private() && declared.name != "<init>";
        // It may be called by the name of a method that it overrides, or of a class that inherits it.
        let (mut types, mut at) = (vec![method.class], 0);
        while let Some(&class) = types.get(at).filter(|_| is_virtual) {
            for above in program.superclass(class).into_iter().chain(program.interfaces(class)) {
                if program.source(above).role != Role::Platform && !types.contains(&above) {
                    types.push(above);
                }
            }
            at += 1;
        }
        if declared.name != "<init>" && !declared.access.is_private() {
            types.extend(self.subtypes(program, program.class(method.class).name()));
        }
        let named =
            |&class| self.find(Key::Calls(program.class(class).name(), declared.name, declared.descriptor));
        let mut callers: Vec<_> = types.iter().flat_map(named).collect();
        // Or from the JDK, or through one of its interfaces, by whoever makes the object.
        callers.extend(is_virtual.then(|| self.making(program, method.class)).into_iter().flatten());
        callers
    }

    /// The methods that may lock the `Class` object of this internal name, or this string.
    pub fn locking(&self, literal: Text<'_>) -> Vec<MethodIndex> {
        self.find(Key::Locks(literal)).collect()
    }

    /// The methods that read the object in a static field.
    pub fn reading(&self, field: FieldIndex) -> Vec<MethodIndex> {
        self.find(Key::Reads(field)).collect()
    }

    /// The methods that may change a field, or what it holds, once it has its first value.
    pub fn changing(&self, field: FieldIndex) -> Vec<MethodIndex> {
        self.find(Key::Writes(field)).chain(self.find(Key::Fills(field))).collect()
    }

    pub(crate) fn is_written(&self, field: FieldIndex) -> bool {
        self.find(Key::Writes(field)).next().is_some()
    }

    pub(crate) fn is_filled(&self, field: FieldIndex) -> bool {
        self.find(Key::Fills(field)).next().is_some()
    }

    pub(crate) fn making_lambdas(&self, interface: Text<'_>) -> Vec<MethodIndex> {
        self.find(Key::Implements(interface)).collect()
    }

    /// The classes and interfaces of the inputs beneath the type of this name, at any depth.
    pub fn subtypes(&self, program: &Program, name: Text<'_>) -> Vec<ClassIndex> {
        let (mut found, mut seen) = (Vec::new(), HashSet::default());
        let mut waiting: Vec<_> = under(&self.subtypes, hash(name)).collect();
        while let Some(class) = waiting.pop() {
            if seen.insert(class) {
                found.push(class);
                waiting.extend(under(&self.subtypes, hash(program.class(class).name())));
            }
        }
        found
    }
}

/// Whether a field of this type holds things that other code can change without setting the field.
pub(crate) fn can_be_filled(descriptor: Text<'_>) -> bool {
    ["[L", "Ljava/util/", "Ljava/lang/ThreadLocal;"].iter().any(|start| descriptor.starts_with(start))
}

fn fills(op: &Op<'_>) -> bool {
    const VERBS: [&str; 9] =
        ["add", "put", "set", "offer", "push", "compute", "merge", "compareAndSet", "getAndSet"];
    match op {
        Op::Invoke { method, .. } => {
            method.class.starts_with("java/") && VERBS.iter().any(|verb| method.name.starts_with(verb))
        }
        _ => matches!(op, Op::ArrayStore { .. }),
    }
}

fn formats(op: &Op<'_>) -> bool {
    matches!(op, Op::Invoke { method, .. } if method.class == "java/io/PrintStream" && (method.name == "printf" || method.name == "format"))
}

/// A field that code names, which may be inherited. Of the JDK's, only the standard streams are of interest.
fn field_named(program: &Program, user: ClassIndex, named: MemberRef<'_>) -> Option<FieldIndex> {
    /// A damaged hierarchy may be circular.
    const DEEPEST: usize = 100;
    let class = match program.class(user).name() == named.class {
        true => user,
        false if named.class == "java/lang/System" => program.find(named.class)?,
        false => program.find_outside_the_jdk(named.class)?,
    };
    let above = |&class: &ClassIndex| program.find_outside_the_jdk(program.class(class).superclass()?);
    let mut fields =
        std::iter::successors(Some(class), above).take(DEEPEST).flat_map(|class| program.fields(class));
    fields.find(|&field| {
        let declared = program.field(field);
        (declared.name, declared.descriptor) == (named.name, named.descriptor)
    })
}

fn each_key<'p>(program: &'p Program, method: MethodIndex, mut add: impl FnMut(Key<'p>)) {
    let (declared, body) = (program.method(method), program.body(method));
    let (is_initializer, is_constructor) = (declared.name == "<clinit>", declared.name == "<init>");
    let own_name = program.class(method.class).name();
    let locks = body.ops.iter().any(|op| matches!(op, Op::Lock { .. }));
    let result = super::split_descriptor(declared.descriptor).1;
    let may_fill = can_be_filled(result) || body.ops.iter().any(fills);
    if declared.access.is_static() && declared.access.is_synchronized() {
        add(Key::Locks(own_name));
    }
    for op in &body.ops {
        match *op {
            Op::New { class, .. } => add(Key::Makes(class)),
            Op::Constant { value: Constant::Class(text) | Constant::String(text), .. } if locks => {
                add(Key::Locks(text))
            }
            Op::Invoke { dispatch, method, .. } => {
                (dispatch == Dispatch::Static).then(|| add(Key::Initializes(method.class)));
                add(Key::Calls(method.class, method.name, method.descriptor));
            }
            Op::Lambda { ref lambda, .. } => {
                add(Key::Implements(lambda.interface));
                add(Key::Initializes(lambda.target.class));
                add(Key::Calls(lambda.target.class, lambda.target.name, lambda.target.descriptor));
            }
            Op::GetStatic { field, .. }
            | Op::PutStatic { field, .. }
            | Op::GetField { field, .. }
            | Op::PutField { field, .. } => {
                let is_static = matches!(op, Op::GetStatic { .. } | Op::PutStatic { .. });
                is_static.then(|| add(Key::Initializes(field.class)));
                if field.class == own_name && if is_static { is_initializer } else { is_constructor } {
                    continue;
                }
                let resolved = || field_named(program, method.class, field);
                if matches!(op, Op::PutStatic { .. } | Op::PutField { .. }) {
                    resolved().into_iter().for_each(|field| add(Key::Writes(field)));
                    continue;
                }
                if may_fill && can_be_filled(field.descriptor) {
                    resolved().into_iter().for_each(|field| add(Key::Fills(field)));
                }
                // Nearly every reader of a standard stream only prints a string.
                let only_prints =
                    field.class == "java/lang/System" && !locks && !body.ops.iter().any(formats);
                if is_static && field.descriptor.starts_with("L") && !only_prints {
                    resolved().into_iter().for_each(|field| add(Key::Reads(field)));
                }
            }
            _ => {}
        }
    }
}
