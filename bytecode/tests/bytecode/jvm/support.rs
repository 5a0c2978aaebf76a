//! Class files and zips made byte by byte, so that a test can make ones that no tool would.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::Command,
};

use clinit_bytecode::{Body, MethodIndex, Op, Paths, Program};
use clinit_testkit::{Jdk, jdks, stdout_of};
use tempfile::TempDir;

pub const RETURN: u8 = 0xb1;

/// A class of version 49 with one method, `static void m(Object)`, which has room for six stack slots and four
/// locals. A handler is its start, end and target.
pub fn class_with_code(name: &str, code: &[u8], handlers: &[[u16; 3]]) -> Vec<u8> {
    let shorts = |values: &[u16]| values.iter().flat_map(|value| value.to_be_bytes()).collect::<Vec<_>>();
    let mut class = shorts(&[0xcafe, 0xbabe, 0, 49, 8]);
    for text in [name, "java/lang/Object", "m", "(Ljava/lang/Object;)V", "Code"] {
        class.extend([&[1], &*shorts(&[text.len() as u16]), text.as_bytes()].concat());
    }
    class.extend([7, 0, 1, 7, 0, 2]);
    class.extend(shorts(&[0x21, 6, 7, 0, 0, 1, 0x9, 3, 4, 1, 5]));
    class.extend(shorts(&[0, (12 + code.len() + 8 * handlers.len()) as u16, 6, 4, 0, code.len() as u16]));
    class.extend(code);
    class.extend(shorts(&[handlers.len() as u16]));
    class.extend(handlers.iter().flat_map(|&[start, end, target]| shorts(&[start, end, target, 0])));
    class.extend([0; 4]);
    class
}

pub fn class(name: &str) -> Vec<u8> {
    class_with_code(name, &[RETURN], &[])
}

/// A zip of deflated entries, but for jars, which are stored as Spring Boot stores them.
pub fn zip(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let (mut zip, mut directory) = (Vec::new(), Vec::new());
    let words =
        |values: &[usize]| values.iter().flat_map(|&it| (it as u32).to_le_bytes()).collect::<Vec<_>>();
    for &(name, data) in entries {
        let (method, packed) = if name.ends_with(".jar") {
            (0, data.to_vec())
        } else {
            let mut encoder = flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::fast());
            encoder.write_all(data).unwrap();
            (8, encoder.finish().unwrap())
        };
        let mut crc = flate2::Crc::new();
        crc.update(data);
        let sizes = words(&[0, crc.sum() as usize, packed.len(), data.len(), name.len()]);
        let shared = [&[20, 0, 0, 0, method, 0], &*sizes].concat();
        let end = [&[0; 10], &*words(&[zip.len()]), name.as_bytes()].concat();
        directory.extend([b"PK\x01\x02\x14\0", &*shared, &end].concat());
        zip.extend([b"PK\x03\x04", &*shared, name.as_bytes(), &packed].concat());
    }
    let end = words(&[0, entries.len() * 0x1_0001, directory.len(), zip.len()]);
    [&*zip, &directory, b"PK\x05\x06", &end, &[0, 0]].concat()
}

/// A jar with one class of each name.
pub fn jar(names: &[&str]) -> Vec<u8> {
    let entries: Vec<_> = names.iter().map(|name| (format!("{name}.class"), class(name))).collect();
    zip(&entries.iter().map(|(name, data)| (&**name, &**data)).collect::<Vec<_>>())
}

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, data: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, data).unwrap();
        path
    }

    /// Writes a file, and reads it as the one input.
    pub fn read(&self, name: &str, data: impl AsRef<[u8]>) -> Program {
        read(&self.write(name, data))
    }

    /// A message or place, without the path of this folder.
    pub fn shorten(&self, text: impl ToString) -> String {
        text.to_string().replace(self.path("").to_str().unwrap(), "")
    }

    pub fn warnings(&self, program: &Program) -> Vec<String> {
        program.warnings().iter().map(|warning| self.shorten(warning)).collect()
    }

    /// Each class of the inputs, with the place of its source.
    pub fn classes(&self, program: &Program) -> Vec<String> {
        let describe =
            |class| format!("{} {}", program.name(class), self.shorten(&program.source(class).place));
        program.input_classes().map(describe).collect()
    }

    /// Compiles sources into the folder `out`.
    pub fn compile(&self, sources: &[(&str, &str)]) -> Option<PathBuf> {
        let mut javac = tool(jdks().first()?, "javac");
        javac.args(["-encoding", "UTF-8", "-d"]).arg(self.path("out"));
        stdout_of(javac.args(sources.iter().map(|(name, source)| self.write(name, source))));
        Some(self.path("out"))
    }
}

/// A JDK's tool, set to start quickly.
pub fn tool(jdk: &Jdk, name: &str) -> Command {
    let mut command = Command::new(jdk.tool(name));
    command.args(["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"]);
    command
}

pub fn read(path: &Path) -> Program {
    Program::read(&Paths::new([path])).unwrap()
}

pub fn methods(program: &Program) -> impl Iterator<Item = MethodIndex> {
    program.input_classes().flat_map(|class| {
        (0..program.class(class).method_count() as u32).map(move |number| MethodIndex { class, number })
    })
}

/// Checks what a reader of a body may rely on without checking.
pub fn assert_sound(body: &Body<'_>) {
    let register = |register: &u32| assert!(*register < body.registers, "r{register} in {body:#?}");
    let target = |target: &u32| assert!((*target as usize) < body.ops.len(), "op {target} in {body:#?}");
    assert_eq!(body.offsets.len(), body.ops.len());
    body.parameters.iter().for_each(register);
    for op in &body.ops {
        let (registers, list) = match *op {
            Op::Constant { to, .. } | Op::Opaque { to } | Op::New { to, .. } | Op::GetStatic { to, .. } => {
                ([Some(to), None], None)
            }
            Op::PutStatic { from: one, .. }
            | Op::Cast { object: one, .. }
            | Op::Lock { object: one }
            | Op::Unlock { object: one }
            | Op::Switch { value: one, .. } => ([Some(one), None], None),
            Op::Move { to: one, from: other }
            | Op::ArrayLoad { to: one, array: other }
            | Op::ArrayStore { array: one, from: other }
            | Op::GetField { to: one, object: other, .. }
            | Op::PutField { from: one, object: other, .. }
            | Op::InstanceOf { to: one, object: other, .. } => ([Some(one), Some(other)], None),
            Op::NewArray { to, elements: list } | Op::Lambda { to, captured: list, .. } => {
                ([Some(to), None], Some(list))
            }
            Op::Invoke { to, arguments, .. } | Op::Dynamic { to, arguments, .. } => {
                ([to, None], Some(arguments))
            }
            Op::If { left, right, .. } => ([Some(left), right], None),
            Op::Return { from } => ([from, None], None),
            _ => ([None, None], None),
        };
        registers.iter().flatten().chain(list.map_or(&[][..], |list| body.operands(list))).for_each(register);
        match op {
            Op::If { target: op, .. } | Op::Goto { target: op } => target(op),
            Op::Switch { cases, default, .. } => {
                cases.iter().map(|(_, op)| op).chain([default]).for_each(target)
            }
            _ => {}
        }
    }
    for handler in &body.handlers {
        [handler.target, handler.covers.start, handler.covers.end - 1].iter().for_each(target);
    }
    let last = body.ops.last();
    assert!(matches!(last, None | Some(Op::Goto { .. } | Op::Switch { .. } | Op::Return { .. } | Op::Throw)));
}
