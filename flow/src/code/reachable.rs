//! The methods that can run in a closed program, by rapid type analysis (Bacon and Sweeney, 1996).

use clinit_bytecode::{ClassIndex, Constant, Dispatch, MemberRef, MethodIndex, Op, Program, Role, Text};
use foldhash::{HashMap, HashSet};

use super::{OBJECT, Signature, Target, TypeId, Types};

/// It errs on the side of running: a class that code names by a literal or a string may be made by reflection.
#[derive(Default)]
pub struct Reachable {
    methods: HashSet<MethodIndex>,
    callbacks: HashSet<MethodIndex>,
}

impl Reachable {
    /// Whether the method can run.
    pub fn contains(&self, method: MethodIndex) -> bool {
        self.methods.contains(&method)
    }

    /// Whether the platform, or reflection, can call it.
    pub fn is_called_from_outside(&self, method: MethodIndex) -> bool {
        self.callbacks.contains(&method)
    }

    pub(crate) fn find(types: &mut Types<'_>, components: &[ClassIndex]) -> Self {
        let program = types.program();
        let mut search = Search {
            program,
            types,
            found: Self::default(),
            waiting: Vec::new(),
            initialized: HashSet::default(),
            made: HashSet::default(),
            calls: HashMap::default(),
            instances: HashMap::default(),
        };
        let by_name = program.input_classes().filter(|&class| is_made_from_resources(program, class));
        components.iter().copied().chain(by_name).for_each(|class| search.make_by_reflection(class));
        while let Some(method) = search.waiting.pop() {
            program.body(method).ops.iter().for_each(|op| search.step(op));
        }
        search.found
    }
}

/// A view or preference that a layout names, or a test.
fn is_made_from_resources(program: &Program, class: ClassIndex) -> bool {
    let inflates = |method| {
        let method = program.method(method);
        method.name == "<init>"
            && method.descriptor == "(Landroid/content/Context;Landroid/util/AttributeSet;)V"
    };
    program.methods(class).any(inflates) || program.class(class).has_annotation("Lorg/junit/runner/RunWith;")
}

struct Search<'t, 'p> {
    program: &'p Program,
    types: &'t mut Types<'p>,
    found: Reachable,
    waiting: Vec<MethodIndex>,
    initialized: HashSet<ClassIndex>,
    made: HashSet<ClassIndex>,
    /// For each type, what has been called on it, and the classes beneath it that have been made.
    calls: HashMap<TypeId, HashSet<Signature>>,
    instances: HashMap<TypeId, Vec<TypeId>>,
}

impl<'p> Search<'_, 'p> {
    fn step(&mut self, op: &Op<'p>) {
        self.types.initialized_by(op).into_iter().for_each(|class| self.initialize(class));
        match *op {
            Op::New { class, .. } => self.program.find(class).into_iter().for_each(|class| self.make(class)),
            Op::Constant { value: Constant::Class(name), .. } => {
                self.program.find(name).into_iter().for_each(|class| self.make_by_reflection(class));
            }
            Op::Constant { value: Constant::String(name), .. } if name.as_bytes().contains(&b'.') => {
                let class = self.program.find_as_compiled(&name.decode());
                class.into_iter().for_each(|class| self.make_by_reflection(class));
            }
            Op::Invoke { dispatch, method, .. } => self.call(method, dispatch),
            Op::Lambda { ref lambda, .. } => {
                let made = self.program.find(lambda.target.class).filter(|_| lambda.target.name == "<init>");
                made.into_iter().for_each(|class| self.make(class));
                self.call(lambda.target, lambda.dispatch);
            }
            _ => {}
        }
    }

    fn reach(&mut self, method: MethodIndex) {
        if self.program.source(method.class).role != Role::Platform && self.found.methods.insert(method) {
            self.waiting.push(method);
        }
    }

    fn reach_in(&mut self, class: TypeId, signature: Signature) {
        if let Target::Method(method) = self.types.method(class, signature) {
            self.reach(method);
        }
    }

    fn call(&mut self, named: MemberRef<'p>, dispatch: Dispatch) {
        let (class, signature) = self.types.member(named);
        if dispatch != Dispatch::Virtual {
            self.reach_in(class, signature);
        } else if self.calls.entry(class).or_default().insert(signature) {
            let made = self.instances.get(&class).cloned().unwrap_or_default();
            made.into_iter().for_each(|made| self.reach_in(made, signature));
        }
    }

    fn ancestors(&mut self, class: ClassIndex) -> Vec<ClassIndex> {
        let class = self.types.of(class);
        let ancestry = self.types.ancestry(class);
        ancestry
            .types
            .iter()
            .filter(|&&it| self.types.is_ours(it))
            .filter_map(|&it| self.types.class(it))
            .collect()
    }

    fn initialize(&mut self, class: ClassIndex) {
        if self.initialized.insert(class) {
            let program = self.program;
            let initializers =
                self.ancestors(class).into_iter().filter_map(|above| program.initializer(above));
            initializers.for_each(|method| self.reach(method));
        }
    }

    fn make(&mut self, class: ClassIndex) {
        if !self.made.insert(class) {
            return;
        }
        let made = self.types.of(class);
        let ancestry = self.types.ancestry(made);
        for &above in &ancestry.types {
            self.instances.entry(above).or_default().push(made);
            let called = Vec::from_iter(self.calls.get(&above).into_iter().flatten().copied());
            called.into_iter().for_each(|signature| self.reach_in(made, signature));
        }
        // Which methods a platform type declares is not known without the platform.
        let is_platforms = |&above: &TypeId| !self.types.is_ours(above) && self.types.name(above) != OBJECT;
        let extends_the_platform = ancestry.types.iter().any(is_platforms);
        let of_object =
            |name: Text<'_>| ["toString", "hashCode", "equals", "finalize"].iter().any(|it| name == *it);
        let program = self.program;
        for method in self.ancestors(class).into_iter().flat_map(|above| program.methods(above)) {
            let declared = program.method(method);
            let is_open = declared.access.is_public() || declared.access.is_protected();
            if is_open
                && !declared.access.is_static()
                && declared.name != "<init>"
                && (extends_the_platform || of_object(declared.name))
                && !self.names_own_classes(declared.descriptor)
            {
                self.found.callbacks.insert(method);
                self.reach(method);
            }
        }
    }

    /// No method of the platform does.
    fn names_own_classes(&self, descriptor: Text<'p>) -> bool {
        let (parameters, result) = super::split_descriptor(descriptor);
        let mut classes = parameters.into_iter().chain([result]).filter_map(Text::class_of_descriptor);
        classes.any(|class| self.program.find_outside_the_jdk(class).is_some())
    }

    fn make_by_reflection(&mut self, class: ClassIndex) {
        let program = self.program;
        for class in program.providers(class).into_iter().chain([class]) {
            self.initialize(class);
            self.make(class);
            for method in program.methods(class).filter(|&method| program.method(method).name == "<init>") {
                self.found.callbacks.insert(method);
                self.reach(method);
            }
        }
    }
}
