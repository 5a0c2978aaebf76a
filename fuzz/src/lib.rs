//! What the fuzz targets share: reading bytes as a program, and asking it everything.

use std::{fs, hint::black_box, sync::LazyLock};

use clinit_bytecode::{Body, Class, Op, Paths, Program, Register};
use tempfile::TempDir;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| {
    // On the fuzzer's own thread, an input always takes the same path.
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    tempfile::tempdir().unwrap()
});

/// Reads one file, as a user's input is read. The program must be dropped before the next is read.
pub fn read(name: &str, bytes: &[u8]) -> Option<Program> {
    let path = FOLDER.path().join(name);
    fs::write(&path, bytes).unwrap();
    Program::read(&Paths::new([path])).ok()
}

/// Reads a folder with this `module-info.class`, and an empty class whose providers can be asked for.
pub fn read_module(bytes: &[u8]) -> Program {
    let pool = b"\0\x05\x01\0\x01A\x07\0\x01\x01\0\x10java/lang/Object\x07\0\x03";
    let class = [&b"\xca\xfe\xba\xbe\0\0\0\x35"[..], pool, &[0, 1, 0, 2, 0, 4], &[0; 8]].concat();
    let folder = FOLDER.path().join("module");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("A.class"), class).unwrap();
    fs::write(folder.join("module-info.class"), bytes).unwrap();
    Program::read(&Paths::new([folder])).expect("a damaged class costs only itself")
}

/// Calls every accessor of every class, and checks every body that decodes.
pub fn exercise(program: &Program) {
    for index in program.input_classes() {
        let class = program.class(index);
        assert_eq!(program.find(class.name()), Some(index));
        black_box((program.name(index), program.source(index), program.providers(index)));
        black_box((class.access(), class.superclass(), class.interfaces(), class.source_file()));
        black_box((class.nesting(), class.has_annotation("Lkotlin/Metadata;"), class.dex_place()));
        black_box(class.initializer().map(|method| class.method(method)));
        for field in 0..class.field_count() {
            black_box(class.field(field).name.decode());
        }
        (0..class.method_count()).for_each(|method| exercise_method(class, method));
    }
    black_box(program.warnings());
}

fn exercise_method(class: &dyn Class, method: usize) {
    let size = class.code_size(method);
    black_box(class.line(method, u32::MAX));
    let Ok(body) = class.body(method) else { return };
    assert_eq!(size.expect("code that decodes can be counted").bytes, class.method(method).code_bytes);
    check(&body);
    for &offset in body.offsets.iter().step_by(1 + body.offsets.len() / 4) {
        black_box(class.line(method, offset));
    }
}

/// What an interpreter relies on without checking.
fn check(body: &Body<'_>) {
    let end = body.ops.len() as u32;
    assert_eq!(body.offsets.len(), body.ops.len());
    assert!(body.parameters.iter().all(|&register| register < body.registers));
    for (op, next) in body.ops.iter().zip(1..) {
        assert!(registers(body, op).iter().all(|&register| register < body.registers), "{op:?}");
        assert!(successors(op, next).iter().all(|&target| target < end), "{op:?}");
    }
    for handler in &body.handlers {
        let covers = &handler.covers;
        assert!(covers.start <= covers.end && covers.end <= end && handler.target < end, "{handler:?}");
    }
}

fn registers(body: &Body<'_>, op: &Op<'_>) -> Vec<Register> {
    let with = |to: Option<Register>, list| to.iter().chain(body.operands(list)).copied().collect();
    match *op {
        Op::Constant { to, .. } | Op::Opaque { to } | Op::New { to, .. } | Op::GetStatic { to, .. } => {
            vec![to]
        }
        Op::Cast { object, .. } | Op::Lock { object } | Op::Unlock { object } => vec![object],
        Op::PutStatic { from, .. } | Op::Switch { value: from, .. } => vec![from],
        Op::Move { to, from } | Op::ArrayLoad { to, array: from } | Op::ArrayStore { array: to, from } => {
            vec![to, from]
        }
        Op::GetField { to, object, .. } | Op::InstanceOf { to, object, .. } => vec![to, object],
        Op::PutField { from, object, .. } => vec![from, object],
        Op::NewArray { to, elements: list } | Op::Lambda { to, captured: list, .. } => with(Some(to), list),
        Op::Invoke { to, arguments, .. } | Op::Dynamic { to, arguments, .. } => with(to, arguments),
        Op::If { left, right, .. } => right.into_iter().chain([left]).collect(),
        Op::Return { from } => from.into_iter().collect(),
        Op::Goto { .. } | Op::Throw | Op::Other => Vec::new(),
        _ => panic!("the fuzz targets do not know {op:?}"),
    }
}

fn successors(op: &Op<'_>, next: u32) -> Vec<u32> {
    match op {
        Op::If { target, .. } => vec![*target, next],
        Op::Goto { target } => vec![*target],
        Op::Switch { cases, default, .. } => cases.iter().map(|case| case.1).chain([*default]).collect(),
        Op::Return { .. } | Op::Throw => Vec::new(),
        _ => vec![next],
    }
}
