//! Dex files: small ones worked by hand, real ones against `dexdump`, and damaged ones.

mod classes;
mod damage;
mod details;
mod dexdump;
mod lowering;

use std::{fs, path::Path};

use clinit_bytecode::{Class, Error, Paths, Program};

fn read_path(path: &Path) -> Result<Program, Error> {
    Program::read(&Paths::new([path]))
}

fn read(dex: &[u8]) -> Result<Program, Error> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("classes.dex");
    fs::write(&path, dex).unwrap();
    read_path(&path)
}

fn assemble(smali: &str) -> Option<Program> {
    let program = read(&clinit_testkit::smali(smali)?).unwrap();
    assert_eq!(program.warnings(), []);
    Some(program)
}

fn class<'a>(program: &'a Program, name: &str) -> &'a dyn Class {
    program.class(program.find_named(name).unwrap())
}

fn method_number(class: &dyn Class, name: &str) -> usize {
    (0..class.method_count()).find(|&number| class.method(number).name == name).unwrap()
}
