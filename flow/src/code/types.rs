//! Subtypes and member lookup, as JVMS 5.4.3 and 5.4.6 have them, over a program that may lack classes.

use std::rc::Rc;

use clinit_bytecode::{ClassIndex, Dispatch, FieldIndex, MemberRef, MethodIndex, Op, Program, Role, Text};
use foldhash::{HashMap, HashSet};

pub(crate) const OBJECT: Text<'static> = Text::new(b"java/lang/Object");
/// Each type keeps its own list, so a deeper hierarchy, which no real program has, would take quadratic time.
const MOST_ANCESTORS: usize = 200;

/// A class that some code names, whether or not the program has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct TypeId(u32);

/// A member's name and descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Signature(u32);

/// Where the search for a method ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Method(MethodIndex),
    /// At a class that the program lacks, or without finding it.
    Missing(TypeId),
}

struct Type<'p> {
    name: Text<'p>,
    class: Option<ClassIndex>,
    ancestry: Option<Rc<Ancestry>>,
    members: Option<HashMap<(Text<'p>, Text<'p>), u32>>,
}

pub(crate) struct Ancestry {
    /// The type, its superclasses, and then all its interfaces.
    pub types: Vec<TypeId>,
    /// How many of them are the type and its superclasses.
    classes: usize,
    /// No supertype but `Object` is missing.
    is_complete: bool,
    /// One of them that is not the JDK's has an initializer.
    has_own_initializer: bool,
}

pub(crate) struct Types<'p> {
    program: &'p Program,
    types: Vec<Type<'p>>,
    by_name: HashMap<Text<'p>, TypeId>,
    by_class: Vec<Option<TypeId>>,
    signatures: Vec<(Text<'p>, Text<'p>)>,
    by_text: HashMap<(Text<'p>, Text<'p>), Signature>,
    targets: HashMap<(TypeId, Signature), Target>,
}

impl<'p> Types<'p> {
    pub fn new(program: &'p Program) -> Self {
        let (by_name, by_text, targets) = Default::default();
        let by_class = vec![None; program.class_count()];
        Self { program, types: Vec::new(), by_name, by_class, signatures: Vec::new(), by_text, targets }
    }

    pub fn named(&mut self, name: Text<'p>) -> TypeId {
        *self.by_name.entry(name).or_insert_with(|| {
            self.types.push(Type { name, class: self.program.find(name), ancestry: None, members: None });
            TypeId(self.types.len() as u32 - 1)
        })
    }

    pub fn program(&self) -> &'p Program {
        self.program
    }

    pub fn member(&mut self, named: MemberRef<'p>) -> (TypeId, Signature) {
        (self.named(named.class), self.signature(named.name, named.descriptor))
    }

    /// The class that an op instantiates, or that declares the static member which it names.
    pub fn initialized_by(&mut self, op: &Op<'p>) -> Option<ClassIndex> {
        let method = match *op {
            Op::New { class, .. } => return self.program.find(class),
            Op::GetStatic { field, .. } | Op::PutStatic { field, .. } => {
                let (class, signature) = self.member(field);
                return Some(self.field(class, signature)?.class);
            }
            Op::Invoke { dispatch: Dispatch::Static, method, .. } => method,
            Op::Lambda { ref lambda, .. }
                if lambda.dispatch == Dispatch::Static || lambda.target.name == "<init>" =>
            {
                lambda.target
            }
            _ => return None,
        };
        let (class, signature) = self.member(method);
        match self.method(class, signature) {
            Target::Method(method) => Some(method.class),
            Target::Missing(_) => None,
        }
    }

    /// Whether using the class can run an initializer outside the JDK.
    pub fn runs_an_initializer(&mut self, class: ClassIndex) -> bool {
        let id = self.of(class);
        self.ancestry(id).has_own_initializer
    }

    pub fn of(&mut self, class: ClassIndex) -> TypeId {
        if let Some(known) = self.by_class[class.index()] {
            return known;
        }
        let id = self.named(self.program.class(class).name());
        *self.by_class[class.index()].insert(id)
    }

    pub fn name(&self, id: TypeId) -> Text<'p> {
        self.types[id.0 as usize].name
    }

    pub fn class(&self, id: TypeId) -> Option<ClassIndex> {
        self.types[id.0 as usize].class
    }

    /// Whether the program has it, and not from the JDK.
    pub fn is_ours(&self, id: TypeId) -> bool {
        self.class(id).is_some_and(|class| self.program.source(class).role != Role::Platform)
    }

    pub fn signature(&mut self, name: Text<'p>, descriptor: Text<'p>) -> Signature {
        *self.by_text.entry((name, descriptor)).or_insert_with(|| {
            self.signatures.push((name, descriptor));
            Signature(self.signatures.len() as u32 - 1)
        })
    }

    /// Its name and descriptor.
    pub fn spelling(&self, signature: Signature) -> (Text<'p>, Text<'p>) {
        self.signatures[signature.0 as usize]
    }

    pub fn ancestry(&mut self, id: TypeId) -> Rc<Ancestry> {
        if let Some(known) = &self.types[id.0 as usize].ancestry {
            return known.clone();
        }
        // A damaged hierarchy may be circular.
        let (program, mut seen, mut types) = (self.program, HashSet::default(), Vec::new());
        let mut next = Some(id);
        while let Some(class) = next.filter(|&class| types.len() < MOST_ANCESTORS && seen.insert(class)) {
            types.push(class);
            let superclass = self.class(class).and_then(|class| program.class(class).superclass());
            next = superclass.map(|name| self.named(name));
        }
        let (classes, mut at) = (types.len(), 0);
        while let Some(&implementer) = types.get(at).filter(|_| at < MOST_ANCESTORS) {
            for name in self.class(implementer).map(|c| program.class(c).interfaces()).unwrap_or_default() {
                types.extend(Some(self.named(name)).filter(|&interface| seen.insert(interface)));
            }
            at += 1;
        }
        let is_complete = types.len() < MOST_ANCESTORS
            && types.iter().all(|&id| self.class(id).is_some() || self.name(id) == OBJECT);
        let mut own = types.iter().filter(|&&id| self.is_ours(id)).filter_map(|&id| self.class(id));
        let has_own_initializer = own.any(|class| program.initializer(class).is_some());
        let ancestry = Rc::new(Ancestry { types, classes, is_complete, has_own_initializer });
        self.types[id.0 as usize].ancestry = Some(ancestry.clone());
        ancestry
    }

    /// `None` if a missing class hides the answer. A missing class is taken to extend none of ours.
    pub fn is_subtype(&mut self, id: TypeId, of: TypeId) -> Option<bool> {
        let ancestry = self.ancestry(id);
        if ancestry.types.contains(&of) || self.name(of) == OBJECT {
            return Some(true);
        }
        (ancestry.is_complete || self.is_ours(of)).then_some(false)
    }

    /// The number of a field or method that the type itself declares. Their descriptors cannot clash.
    fn declared(&mut self, id: TypeId, signature: Signature) -> Option<(ClassIndex, u32)> {
        let (index, key) = (self.class(id)?, self.spelling(signature));
        let class = self.program.class(index);
        let members = self.types[id.0 as usize].members.get_or_insert_with(|| {
            let fields = (0..class.field_count()).map(|number| (class.field(number), number as u32));
            let methods = (0..class.method_count()).map(|number| (class.method(number), number as u32));
            let fields = fields.filter(|(field, _)| !field.descriptor.starts_with("("));
            let methods = methods.filter(|(method, _)| method.descriptor.starts_with("("));
            let fields = fields.map(|(field, number)| ((field.name, field.descriptor), number));
            fields.chain(methods.map(|(method, number)| ((method.name, method.descriptor), number))).collect()
        });
        Some((index, *members.get(&key)?))
    }

    pub fn field(&mut self, id: TypeId, signature: Signature) -> Option<FieldIndex> {
        if self.spelling(signature).1.starts_with("(") {
            return None;
        }
        let found = self.declared(id, signature).or_else(|| {
            let ancestry = self.ancestry(id);
            // Java refuses a name that both a superclass and an interface offer, so the order hardly matters.
            ancestry.types.iter().find_map(|&ancestor| self.declared(ancestor, signature))
        });
        found.map(|(class, number)| FieldIndex { class, number })
    }

    /// The method that a call of `signature` on exactly this type runs, or else the abstract one that it names.
    pub fn method(&mut self, id: TypeId, signature: Signature) -> Target {
        if let Some(&known) = self.targets.get(&(id, signature)) {
            return known;
        }
        let target = self.search(id, signature);
        self.targets.insert((id, signature), target);
        target
    }

    fn search(&mut self, id: TypeId, signature: Signature) -> Target {
        if !self.spelling(signature).1.starts_with("(") {
            return Target::Missing(id);
        }
        let ancestry = self.ancestry(id);
        let (classes, interfaces) = ancestry.types.split_at(ancestry.classes);
        if let Some((class, number)) = classes.iter().find_map(|&class| self.declared(class, signature)) {
            return Target::Method(MethodIndex { class, number });
        }
        let mut best: Option<(TypeId, MethodIndex)> = None;
        for &interface in interfaces {
            let Some((class, number)) = self.declared(interface, signature) else { continue };
            let method = MethodIndex { class, number };
            let access = self.program.method(method).access;
            let is_better = |types: &mut Self, (other, rival): (TypeId, MethodIndex)| {
                let fills_in = !access.is_abstract() && types.program.method(rival).access.is_abstract();
                fills_in || types.is_subtype(interface, other) == Some(true)
            };
            if !access.is_static() && !access.is_private() && best.is_none_or(|best| is_better(self, best)) {
                best = Some((interface, method));
            }
        }
        let missing = classes.last().filter(|&&top| self.class(top).is_none() && self.name(top) != OBJECT);
        match (best, missing) {
            (Some((_, method)), Some(&top)) if self.program.method(method).access.is_abstract() => {
                Target::Missing(top)
            }
            (Some((_, method)), _) => Target::Method(method),
            (None, top) => Target::Missing(*top.unwrap_or(&id)),
        }
    }
}

/// The descriptors of a method's parameters, and of its result.
pub fn split_descriptor(descriptor: Text<'_>) -> (Vec<Text<'_>>, Text<'_>) {
    let (mut rest, mut parameters) = (descriptor.as_bytes().get(1..).unwrap_or_default(), Vec::new());
    while !matches!(rest.first(), None | Some(b')')) {
        let element = rest.iter().position(|&byte| byte != b'[').unwrap_or(rest.len() - 1);
        let last = match rest[element] {
            b'L' => rest.iter().position(|&byte| byte == b';').unwrap_or(rest.len() - 1),
            _ => element,
        };
        parameters.push(Text::new(&rest[..=last]));
        rest = &rest[last + 1..];
    }
    (parameters, Text::new(rest.get(1..).unwrap_or_default()))
}
