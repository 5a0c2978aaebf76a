//! Profiles, alone and bound to a program.

mod binary;
mod text;

use std::{fs, io::Write, path::PathBuf};

use clinit_bytecode::{MethodIndex, Paths, Profile, Program, Usage};
use tempfile::TempDir;

/// Ids are in the order of the names. Types: 0 `Cart`, 1 `Home`, 2 `Screen`, 3 `Object`, 4 `void`; `int` is not
/// used. Methods: 0 `<clinit>`, 1 `add`, 2 `clear`, 3 `draw`, 4 `show`.
const SHOP: &str = "
    .class La/Cart;
    .super Ljava/lang/Object;
    .method static constructor <clinit>()V
        .registers 0
        return-void
    .end method
    .method static add(La/Cart;)V
        .registers 1
        return-void
    .end method
    .method static clear()V
        .registers 0
        return-void
    .end method
    .class La/ui/Home;
    .super La/ui/Screen;
    .method draw()V
        .registers 1
        return-void
    .end method
    .class abstract La/ui/Screen;
    .super Ljava/lang/Object;
    .method abstract show()V
    .end method
";

/// A dex file, and a folder to pack it in.
pub struct App {
    pub dex: Vec<u8>,
    folder: TempDir,
}

impl App {
    pub fn new(smali: &str) -> Option<Self> {
        Some(Self { dex: clinit_testkit::smali(smali)?, folder: tempfile::tempdir().unwrap() })
    }

    pub fn write(&self, name: &str, content: &[u8]) -> PathBuf {
        let path = self.folder.path().join(name);
        fs::write(&path, content).unwrap();
        path
    }

    pub fn zip(&self, name: &str, entries: &[(&str, &[u8])]) -> PathBuf {
        let mut bytes = Vec::new();
        let mut zip = rawzip::ZipArchiveWriter::new(&mut bytes);
        for &(name, content) in entries {
            let (mut entry, config) = zip.new_file(name).start().unwrap();
            let mut data = config.wrap(&mut entry);
            data.write_all(content).unwrap();
            let (_, descriptor) = data.finish().unwrap();
            entry.finish(descriptor).unwrap();
        }
        zip.finish().unwrap();
        self.write(name, &bytes)
    }

    fn program(&self) -> Program {
        Program::read(&Paths::new([self.write("classes.dex", &self.dex)])).unwrap()
    }
}

fn methods(program: &Program) -> impl Iterator<Item = MethodIndex> {
    let numbers = |class| 0..program.class(class).method_count() as u32;
    program
        .input_classes()
        .flat_map(move |class| numbers(class).map(move |number| MethodIndex { class, number }))
}

/// The method of `class` with this name and descriptor.
pub fn method(program: &Program, class: &str, signature: &str) -> MethodIndex {
    let spell = |index| format!("{}{}", program.method(index).name, program.method(index).descriptor);
    let class = program.find_named(class).unwrap();
    methods(program).find(|&index| index.class == class && spell(index) == signature).unwrap()
}

/// Each method that ran, as `Cart.add HS`, sorted.
pub fn flags_of(program: &Program, usage: &Usage) -> Vec<String> {
    let describe = |method: MethodIndex| {
        let class = program.name(method.class);
        format!(
            "{}.{} {}",
            class.rsplit('.').next().unwrap(),
            program.method_name(method),
            usage.flags(method)
        )
    };
    let mut all: Vec<_> =
        methods(program).filter(|&method| usage.flags(method).ran()).map(describe).collect();
    all.sort();
    all
}

fn startup_classes(program: &Program, usage: &Usage) -> Vec<String> {
    usage.startup_classes().iter().map(|&class| program.name(class)).collect()
}

fn parse(bytes: impl AsRef<[u8]>) -> Profile {
    Profile::parse("profile", bytes.as_ref()).unwrap()
}

fn refusal(bytes: impl AsRef<[u8]>) -> String {
    Profile::parse("profile", bytes.as_ref()).unwrap_err().to_string()
}

/// Such as `2 classes, 1 HSP, 3 P`.
fn counts(profile: &Profile) -> String {
    let counts = profile.rule_counts();
    let bins = counts
        .methods
        .iter()
        .filter(|&(_, count)| count > 0)
        .map(|(flags, count)| format!(", {count} {flags}"));
    format!("{} classes{}", counts.classes, bins.collect::<String>())
}
