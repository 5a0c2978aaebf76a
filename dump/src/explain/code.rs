//! What the bytecode says of a frame.

use std::{cell::RefCell, rc::Rc};

use clinit_bytecode::{
    Body, ClassIndex, Constant, Dispatch, MemberRef, MethodIndex, Op, Program, Supertypes,
};
use foldhash::HashMap;

use super::lock_regions;
use crate::frame::Frame;

/// A frame gives a line and no descriptor, so this is of all the ops at that line, in any method of that name.
#[derive(Default)]
pub struct Line {
    /// The classes that it initializes.
    pub initializes: Vec<String>,
    /// Its strings and class literals, which reflection may be given.
    pub literals: Vec<String>,
    /// The locks of `java.util.concurrent` that it takes, each by its field if that is known.
    pub takes: Vec<Option<String>>,
    /// Those that its method may hold there.
    pub holds: Vec<Option<String>>,
    /// The classes whose own monitor it enters.
    pub locks_classes: Vec<String>,
    /// The classes that its method makes objects of, at any line.
    pub method_makes: Vec<String>,
    /// The class and method that each lambda of its method calls.
    pub method_lambdas: Vec<(String, String)>,
}

/// Classes have the names that they have in the dump. Without a program, nothing is known.
pub struct Code<'a> {
    program: Option<&'a Program>,
    supertypes: Option<RefCell<Supertypes<'a>>>,
    lines: RefCell<HashMap<&'a Frame, Option<Rc<Line>>>>,
}

impl<'a> Code<'a> {
    pub fn new(program: Option<&'a Program>) -> Self {
        Self {
            program,
            supertypes: program.map(|program| Supertypes::new(program).into()),
            lines: RefCell::default(),
        }
    }

    pub fn is_given(&self) -> bool {
        self.program.is_some()
    }

    /// A frame without a line stands for its whole method.
    pub fn line(&self, frame: &'a Frame) -> Option<Rc<Line>> {
        let program = self.program?;
        self.lines.borrow_mut().entry(frame).or_insert_with(|| read_line(program, frame).map(Rc::new)).clone()
    }

    /// The supertypes that are initialized before a class, the nearest first.
    pub fn supertypes(&self, class: &str) -> Option<Vec<String>> {
        let program = self.program?;
        let above =
            self.supertypes.as_ref()?.borrow_mut().initialized_before(program.find_as_compiled(class)?);
        Some(above.into_iter().rev().map(|class| program.class(class).name().dotted()).collect())
    }

    /// Whether `ServiceLoader` can make one.
    pub fn is_provider(&self, class: &str) -> bool {
        self.program.is_some_and(|program| {
            program.find_as_compiled(class).is_some_and(|class| {
                ancestry(program, class)
                    .into_iter()
                    .any(|service| program.providers(service).contains(&class))
            })
        })
    }
}

fn read_line(program: &Program, frame: &Frame) -> Option<Line> {
    let class = program.find_as_compiled(&frame.class)?;
    let mut line = None;
    for method in
        program.methods(class).filter(|&method| program.method(method).name.decode() == frame.method)
    {
        let body = program.body(method);
        let here: Vec<_> =
            (0..body.ops.len()).filter(|&op| is_at(program, method, body.offsets[op], frame)).collect();
        if !here.is_empty() {
            let (line, access) = (line.get_or_insert_default(), program.method(method).access);
            add_method(program, &body, &here, line);
            line.locks_classes
                .extend((access.is_static() && access.is_synchronized()).then(|| frame.class.clone()));
        }
    }
    line
}

fn is_at(program: &Program, method: MethodIndex, offset: u32, frame: &Frame) -> bool {
    // Without a line table, ART gives the offset.
    let line = program.class(method.class).line(method.number as usize, offset);
    frame.line.is_none() || frame.line == line.or(program.method(method).dex_id.map(|_| offset))
}

fn add_method(program: &Program, body: &Body<'_>, here: &[usize], line: &mut Line) {
    for op in here.iter().map(|&op| &body.ops[op]) {
        match op {
            Op::New { class, .. } => line.initializes.push(class.dotted()),
            Op::GetStatic { field: member, .. }
            | Op::PutStatic { field: member, .. }
            | Op::Invoke { dispatch: Dispatch::Static, method: member, .. } => {
                line.initializes.push(declarer(program, member))
            }
            Op::Constant { value: Constant::String(name) | Constant::Class(name), .. } => {
                line.literals.push(name.dotted())
            }
            _ => {}
        }
    }
    // HotSpot's interpreter has already stepped past the instruction when it blocks, and that may be onto the next line.
    let entries = here.iter().flat_map(|&op| [op.saturating_sub(1), op]);
    for op in entries.filter(|&op| matches!(body.ops[op], Op::Lock { .. })) {
        // Only copies of it lie between the literal and the lock.
        let source = body.ops[..op].iter().rfind(|op| !matches!(op, Op::Move { .. }));
        if let Some(Op::Constant { value: Constant::Class(class), .. }) = source {
            line.locks_classes.push(class.dotted());
        }
    }
    for op in &body.ops {
        match op {
            Op::New { class, .. } => line.method_makes.push(class.dotted()),
            Op::Lambda { lambda, .. } => {
                line.method_lambdas.push((lambda.target.class.dotted(), lambda.target.name.to_string()))
            }
            _ => {}
        }
    }
    for region in lock_regions::of(body) {
        if here.contains(&region.start) {
            line.takes.push(region.field.clone());
        }
        if here.iter().any(|&op| region.covers[op]) {
            line.holds.push(region.field);
        }
    }
}

/// Using a static member initializes the class that declares it, not the one that is named (JVMS 5.5).
fn declarer(program: &Program, member: &MemberRef<'_>) -> String {
    let wanted = (member.name, member.descriptor);
    let declares = |&class: &ClassIndex| {
        let fields =
            program.fields(class).map(|field| program.field(field)).map(|it| (it.name, it.descriptor));
        let methods =
            program.methods(class).map(|method| program.method(method)).map(|it| (it.name, it.descriptor));
        fields.chain(methods).any(|declared| declared == wanted)
    };
    let found =
        program.find(member.class).and_then(|class| ancestry(program, class).into_iter().find(declares));
    found.map_or(member.class, |class| program.class(class).name()).dotted()
}

/// A class and all its supertypes, the nearest first.
fn ancestry(program: &Program, class: ClassIndex) -> Vec<ClassIndex> {
    let (mut all, mut next) = (vec![class], 0);
    while let Some(&class) = all.get(next) {
        for above in program.superclass(class).into_iter().chain(program.interfaces(class)) {
            if !all.contains(&above) {
                all.push(above);
            }
        }
        next += 1;
    }
    all
}
