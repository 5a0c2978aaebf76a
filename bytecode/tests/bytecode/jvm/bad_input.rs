//! Damage, files that are not what they seem, and the limits.

use clinit_bytecode::{Paths, Program};

use super::support::{Folder, class, jar, zip};

fn error(data: impl AsRef<[u8]>) -> String {
    let folder = Folder::new();
    folder.shorten(Program::read(&Paths::new([folder.write("a.jar", data)])).err().expect("an error"))
}

/// Changes a field in each record of a zip's directory.
fn with_field(mut zip: Vec<u8>, records: usize, offset: usize, value: &[u8]) -> Vec<u8> {
    let starts: Vec<_> = memchr::memmem::find_iter(&zip, b"PK\x01\x02").take(records).collect();
    for start in starts {
        zip[start + offset..][..value.len()].copy_from_slice(value);
    }
    zip
}

const FLAGS: usize = 8;
const METHOD: usize = 10;
const CRC: usize = 16;
const SIZE: usize = 24;
const HEADER: usize = 42;

/// The one warning about a jar whose class `A` is lost, and whose class `B` is not.
fn warning(jar: Vec<u8>) -> String {
    let folder = Folder::new();
    let path = folder.write("a.jar", jar);
    let library = Program::read(&Paths::default().with_libraries([&path])).unwrap();
    assert_eq!(library.warnings(), []);
    assert!(library.find_named("A").is_none() && library.find_named("B").is_some());
    let input = Program::read(&Paths::new([path])).unwrap();
    assert_eq!(folder.classes(&input), ["B a.jar"]);
    assert_eq!(input.warnings(), library.warnings());
    let [warning] = folder.warnings(&input).try_into().unwrap();
    warning.strip_prefix("a.jar!/A.class: ").unwrap().to_owned()
}

#[test]
fn a_damaged_class_costs_only_itself() {
    let damaged = |change: fn(&mut Vec<u8>)| {
        let mut data = class("A");
        change(&mut data);
        warning(zip(&[("A.class", &data), ("B.class", &class("B"))]))
    };
    assert_eq!(damaged(|data| data.clear()), "at offset 0: the data ends too soon");
    assert_eq!(damaged(|data| data[0] = 0), "at offset 0: it does not begin as a class file does");
    assert_eq!(damaged(|data| data[7] = 44), "at offset 6: 44 is no version of the class-file format");
    assert_eq!(damaged(|data| data[8] = 1), "at offset 10: 263 constants do not fit in what is left");
    assert_eq!(damaged(|data| data[14] = 2), "at offset 14: 2 is no kind of constant");
    assert_eq!(damaged(|data| data[77] = 1), "at offset 76: constant 1 is not a class");
    assert_eq!(damaged(|data| data.push(0)), "at offset 115: there are bytes after the end of the class");
    assert_eq!(
        damaged(|data| (data[7], data[14]) = (74, 21)),
        "at offset 14: 21 is no kind of constant (it is for Java 30, and the newest known is 25)"
    );
}

#[test]
fn a_newer_version_is_read_if_it_parses() {
    let (folder, mut data) = (Folder::new(), class("A"));
    data[7] = 74;
    assert_eq!(folder.classes(&folder.read("A.class", data)), ["A A.class"]);
}

#[test]
fn a_damaged_entry_costs_only_itself() {
    let with = |offset, value: u32| warning(with_field(jar(&["A", "B"]), 1, offset, &value.to_le_bytes()));
    let mut crc = flate2::Crc::new();
    crc.update(&class("A"));
    assert_eq!(
        with(CRC, 1),
        format!("at offset 37 of the archive: the entry's CRC-32 is {:08x}, not 00000001", crc.sum())
    );
    assert!(with(SIZE, 50).ends_with("of the archive: the data does not inflate to its stated 50 bytes"));
    assert!(with(SIZE, 500).ends_with("of the archive: the data does not inflate to its stated 500 bytes"));
    assert!(with(SIZE, 60 << 20).ends_with("bytes cannot inflate to the stated 62914560"));
    assert_eq!(with(SIZE, 65 << 20), "it has 68157440 bytes, and the limit is 64 MiB");
    assert_eq!(with(FLAGS, 1), "at offset 0 of the archive: the entry is encrypted");
    assert!(with(METHOD, 12).contains("which Java and Android do not read"));
    assert_eq!(
        with(HEADER, 3),
        "at offset 3 of the archive: the entry's header is damaged, or its data is cut short"
    );

    let mut no_block_type = jar(&["A", "B"]);
    no_block_type[37] = 0xff;
    assert_eq!(warning(no_block_type), "at offset 38 of the archive: the compressed data is damaged");
}

#[test]
fn a_file_that_is_not_what_it_seems() {
    let says = |data: &[u8], expected: &str| {
        let message = error(data);
        assert!(message.starts_with("a.jar: ") && message.contains(expected), "{message}");
    };
    says(b"", "the file is empty");
    says(b"\n<!DOCTYPE HTML>\n<title>404</title>", "this is an HTML page");
    says(b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "run `git lfs pull`");
    says(b"class A {}", "this is text");
    says(b"\x1f\x8b\x08\0", "unpack it first");
    says(b"\xca\xfe\xba\xbe\0\0\0\x02\x01\0\0\x07", "this is native code");
    says(b"cdex001\0", "give the APK that it came from");
    says(b"\x01\0\x02", "this is not a class or dex file");
    says(b"\xda\xda\xfe\xca\0\0\x01\0", "the JDK image is damaged at offset 8");
    says(b"dex\n035\0", "at offset");
    says(&class("A")[..40], "at offset 40: the data ends too soon");
    says(&zip(&[("a/A.java", b"")]), "the archive has sources but no classes");
    says(&zip(&[("AndroidManifest.xml", b""), ("lib/x86/a.so", b"")]), "give the base APK");
    says(&zip(&[("primary.prof", b"")]), "the profile with --profile");
    says(&zip(&[]), "the archive has no class or dex files");

    let whole = jar(&["A", "B"]);
    says(&whole[..whole.len() - 30], "it was cut short");
    says(&[b"#!/bin/sh\n", &whole[..100]].concat(), "it was cut short");
    let mut bad_directory = whole.clone();
    bad_directory[memchr::memmem::rfind(&whole, b"PK\x01\x02").unwrap()] = 0;
    says(&bad_directory, "the zip directory at offset");
    // What is left of this one still holds the directory of the jar within.
    let nested = zip(&[("BOOT-INF/lib/a.jar", &whole)]);
    says(&nested[..nested.len() - 30], "it was cut short");
}

#[test]
fn only_the_inputs_must_be_usable() {
    let folder = Folder::new();
    let message = |paths: Paths| folder.shorten(Program::read(&paths).err().unwrap());
    let app =
        folder.write("a.war", zip(&[("WEB-INF/lib/bad.jar", b""), ("WEB-INF/lib/b.jar", &jar(&["B"]))]));
    assert!(message(Paths::new([&app, &folder.path("none")])).starts_with("cannot read none: "));
    assert!(
        message(Paths::new([&app]).with_jdk(folder.path("jdk"))).starts_with("jdk: this is not the home")
    );

    let paths = Paths::new([folder.write("icons.jar", zip(&[("a.png", b"")])), app]);
    let program = Program::read(&paths.with_libraries([folder.write("a.pom", "<project/>")])).unwrap();
    assert_eq!(folder.classes(&program), ["B a.war!/WEB-INF/lib/b.jar"]);
    let warnings = folder.warnings(&program);
    let expected =
        ["a.pom: this is text", "a.war!/WEB-INF/lib/bad.jar: the file is empty", "icons.jar: the archive"];
    assert_eq!(warnings.len(), expected.len());
    assert!(warnings.iter().zip(expected).all(|(warning, start)| warning.starts_with(start)), "{warnings:?}");
}

#[test]
fn a_library_entry_that_holds_another_class() {
    let folder = Folder::new();
    let library = folder.write("a.jar", zip(&[("A.class", &class("b/B\x1b"))]));
    let program = Program::read(&Paths::default().with_libraries([library])).unwrap();
    assert_eq!(program.find_named("A"), None);
    assert_eq!(folder.warnings(&program), ["a.jar!/A.class: it holds another class, b.B\u{fffd}"]);
}

#[test]
fn the_limit_on_nesting() {
    let nested = |depth| (1..depth).fold(jar(&["A"]), |inner, _| zip(&[("n.jar", &inner)]));
    assert_eq!(Folder::new().read("a.jar", nested(5)).class_count(), 1);
    assert_eq!(
        error(nested(6)),
        format!("a.jar{}: archives are nested deeper than the limit of 5", "!/n.jar".repeat(5))
    );
}

#[test]
fn the_limit_on_all_that_is_inflated() {
    let names: Vec<_> = (0..65).map(|number| format!("C{number}")).collect();
    let honest = jar(&names.iter().map(String::as_str).collect::<Vec<_>>());
    assert_eq!(
        error(with_field(honest, 65, SIZE, &(64u32 << 20).to_le_bytes())),
        "a.jar: with it the program inflates to more than the limit of 4096 MiB; give fewer files at once"
    );
}

#[test]
fn the_limit_on_entries() {
    // Only the end record of a zip64 can state so many.
    let mut data = jar(&["A"]);
    let end = data.split_off(data.len() - 22);
    let (record, directory) = (data.len() as u64, memchr::memmem::find(&data, b"PK\x01\x02").unwrap() as u64);
    data.extend([&b"PK\x06\x06"[..], &44u64.to_le_bytes(), &[45, 0, 45, 0], &[0; 8]].concat());
    data.extend([10_000_001, 10_000_001, record - directory, directory].map(u64::to_le_bytes).concat());
    data.extend([&b"PK\x06\x07\0\0\0\0"[..], &record.to_le_bytes(), &[1, 0, 0, 0]].concat());
    data.extend([&end[..8], &[0xff; 12], &[0, 0]].concat());
    assert!(error(data).contains("more than the limit of 10000000 entries"));
}

#[test]
fn no_change_to_an_archive_panics() {
    let folder = Folder::new();
    let original = zip(&[
        ("META-INF/MANIFEST.MF", b"Multi-Release: true\n"),
        ("META-INF/versions/9/A.class", &class("A")),
        ("BOOT-INF/lib/b.jar", &jar(&["B"])),
    ]);
    let mut intact = 0;
    for at in 0..original.len() {
        let changed = |byte| [&original[..at], &[byte], &original[at + 1..]].concat();
        for (name, data) in [("cut", original[..at].to_vec()), ("low", changed(0)), ("high", changed(0xff))] {
            let read = Program::read(&Paths::new([folder.write(&format!("{name}{at}"), data)]));
            intact += usize::from(read.is_ok_and(|program| program.class_count() == 2));
        }
    }
    assert!((1..original.len()).contains(&intact));
}
