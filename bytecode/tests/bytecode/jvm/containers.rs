//! Each kind of archive, and the order of a class path.

use std::path::PathBuf;

use clinit_bytecode::{Paths, Program, Role, split_class_path};
use clinit_testkit::smali;

use super::support::{Folder, RETURN, class, class_with_code, jar, methods, read, zip};

const MANIFEST: &str = "META-INF/MANIFEST.MF";

fn source_of(program: &Program, class: &str) -> Option<(String, Role)> {
    program.find_named(class).map(|class| (program.source(class).name.clone(), program.source(class).role))
}

fn providers(program: &Program, service: &str) -> Vec<String> {
    let providers = program.providers(program.find_named(service).unwrap());
    providers.into_iter().map(|class| program.name(class)).collect()
}

#[test]
fn the_first_definition_wins() {
    let folder = Folder::new();
    let inputs = [folder.write("1.jar", jar(&["a/A", "a/B"])), folder.write("2.jar", jar(&["a/B", "a/C"]))];
    let library = folder.write("3.jar", jar(&["a/C", "a/D"]));
    let program = Program::read(&Paths::new(inputs).with_libraries([library])).unwrap();
    assert_eq!(folder.classes(&program), ["a.A 1.jar", "a.B 1.jar", "a.C 2.jar"]);
    assert_eq!(source_of(&program, "a.D"), Some(("3.jar".into(), Role::Library)));
    let counts: Vec<_> = program.sources().iter().map(|it| (it.classes, it.duplicates, it.bytes)).collect();
    let bytes = 2 * class("a/A").len() as u64;
    assert_eq!(counts, [(2, 0, bytes), (1, 1, bytes), (1, 1, bytes)]);
    assert!(["a.D", "a/D", "La/D;"].iter().all(|name| program.find_named(name).is_some()));
    assert_eq!(program.find_named("a.E"), None);
}

#[test]
fn formats_are_told_by_content() {
    let folder = Folder::new();
    assert_eq!(folder.classes(&folder.read("one.jar", class("a/A"))), ["a.A one.jar"]);
    assert_eq!(folder.classes(&folder.read("two.class", jar(&["a/A"]))), ["a.A two.class"]);
    let module =
        [&b"JM\x01\0"[..], &zip(&[("classes/a/A.class", &class("a/A")), ("lib/B.class", &class("B"))])];
    assert_eq!(folder.classes(&folder.read("three", module.concat())), ["a.A three"]);
    assert_eq!(folder.classes(&folder.read("padded", [jar(&["A"]), vec![0; 99]].concat())), ["A padded"]);
}

#[test]
fn a_name_beyond_the_basic_plane() {
    // U+10400 is four bytes in the name of an entry, and two surrogates in a class file.
    let mut data = class("XXXXXX");
    data[13..19].copy_from_slice(b"\xed\xa0\x81\xed\xb0\x80");
    let folder = Folder::new();
    let library = folder.write("a.jar", zip(&[("\u{10400}.class", &data)]));
    let program = Program::read(&Paths::default().with_libraries([library])).unwrap();
    assert_eq!(program.name(program.find_named("\u{10400}").unwrap()), "\u{10400}");
}

#[test]
#[cfg(unix)]
fn a_folder_with_jars_and_links() {
    use std::os::unix::fs::symlink;
    let folder = Folder::new();
    folder.write("in/b/B.class", class("b/B"));
    folder.write("in/a/stale/B.class", class_with_code("b/B", &[0, RETURN], &[]));
    folder.write("in/build/classes/c/C.class", class("c/C"));
    folder.write("in/b/._B.class", "attributes");
    folder.write("in/lib/d-1.0.jar", jar(&["D"]));
    symlink("d-1.0.jar", folder.path("in/lib/d.jar")).unwrap();
    symlink("..", folder.path("in/b/loop")).unwrap();
    symlink("nowhere", folder.path("in/lib/gone.jar")).unwrap();
    let program = read(&folder.path("in"));
    assert_eq!(folder.classes(&program), ["b.B in", "c.C in", "D in/lib/d-1.0.jar"]);
    assert!(methods(&program).all(|method| program.method(method).code_bytes == 1));
    assert_eq!(program.sources().iter().map(|source| source.duplicates).collect::<Vec<_>>(), [1, 0]);
    let warning = "in/lib/gone.jar: cannot read it: No such file or directory (os error 2)";
    assert_eq!(folder.warnings(&program), [warning]);
}

/// A JDK 8 with one class.
fn old_jdk(folder: &Folder) -> PathBuf {
    folder.write("jdk8/jre/lib/rt.jar", jar(&["java/lang/Object"]));
    folder.write("jdk8/jre/lib/ext/zipfs.jar", jar(&["Extension"]));
    folder.path("jdk8")
}

#[test]
fn a_jdk_of_jars_comes_before_the_libraries() {
    let folder = Folder::new();
    let paths = Paths::default().with_libraries([folder.write("a.jar", jar(&["java/lang/Object"]))]);
    let program = Program::read(&paths.with_jdk(old_jdk(&folder))).unwrap();
    assert_eq!(source_of(&program, "java.lang.Object"), Some(("rt.jar".into(), Role::Platform)));
    assert_eq!(source_of(&program, "Extension"), Some(("zipfs.jar".into(), Role::Platform)));
}

#[test]
fn multi_release() {
    let folder = Folder::new();
    // The length of its code tells which version of the class was taken.
    let version = |release: usize| class_with_code("A", &vec![RETURN; release], &[]);
    let taken = |manifest: &str, jdk: Option<PathBuf>| {
        let jar = zip(&[
            (MANIFEST, manifest.as_bytes()),
            ("META-INF/versions/99/A.class", &version(99)),
            ("A.class", &version(1)),
            ("META-INF/versions/11/A.class", &version(11)),
            ("META-INF/versions/9/A.class", &version(9)),
        ]);
        let program = Program::read(&Paths::new([folder.write("a.jar", jar)]).with_jdk(jdk)).unwrap();
        assert_eq!(program.sources()[0].duplicates, 0);
        methods(&program).map(|method| program.method(method).code_bytes).collect::<Vec<_>>()
    };
    assert_eq!(taken("Multi-Release: true\n", None), [99]);
    assert_eq!(taken("Multi-Release: true\n", Some(old_jdk(&folder))), [1]);
    assert_eq!(taken("Manifest-Version: 1.0\n\nName: A.class\nMulti-Release: true\n", None), [1]);
    for jdk in clinit_testkit::jdks() {
        assert_eq!(taken("multi-release: TRUE\r\n", Some(jdk.home)), [11]);
    }
}

#[test]
fn version_8_is_read_from_release_9_on_as_jar_file_does() {
    let folder = Folder::new();
    let version = |release: usize| class_with_code("A", &vec![RETURN; release], &[]);
    let jar = zip(&[
        (MANIFEST, b"Multi-Release: true\n"),
        ("A.class", &version(1)),
        ("META-INF/versions/7/A.class", &version(7)),
        ("META-INF/versions/8/A.class", &version(8)),
        ("META-INF/versions/09/A.class", &version(9)),
    ]);
    let taken = |jdk: Option<PathBuf>| {
        let program = Program::read(&Paths::new([folder.write("a.jar", &jar)]).with_jdk(jdk)).unwrap();
        methods(&program).map(|method| program.method(method).code_bytes).collect::<Vec<_>>()
    };
    assert_eq!([taken(None), taken(Some(old_jdk(&folder)))], [[8], [1]]);
}

#[test]
fn spring_boot_behind_a_launch_script() {
    let manifest = "Main-Class: boot.Launcher\nStart-Class: app.Main\n\
                    Spring-Boot-Classpath-Index: BOOT-INF/classpath.idx\n";
    let app = zip(&[
        (MANIFEST, manifest.as_bytes()),
        ("BOOT-INF/lib/a.jar", &jar(&["Shared", "A"])),
        ("BOOT-INF/lib/b.jar", &jar(&["Shared"])),
        ("BOOT-INF/classes/app/Main.class", &class("app/Main")),
        ("BOOT-INF/classes/META-INF/services/Shared", b"A"),
        ("BOOT-INF/classpath.idx", b"- \"BOOT-INF/lib/b.jar\"\r\n- \"BOOT-INF/lib/a.jar\"\r\n"),
        ("boot/Launcher.class", &class("boot/Launcher")),
        ("META-INF/tools/agent.jar", &jar(&["NotOnThePath"])),
    ]);
    let folder = Folder::new();
    let program = folder.read("app.jar", [&b"#!/bin/sh\nexec java -jar \"$0\"\n"[..], &app].concat());
    let expected = [
        "boot.Launcher app.jar",
        "app.Main app.jar!/BOOT-INF/classes",
        "Shared app.jar!/BOOT-INF/lib/b.jar",
        "A app.jar!/BOOT-INF/lib/a.jar",
    ];
    assert_eq!(folder.classes(&program), expected);
    assert_eq!(program.main_class(), program.find_named("app.Main"));
    assert_eq!(providers(&program, "Shared"), ["A"]);
}

#[test]
fn a_war_in_an_ear_as_a_library() {
    let war = zip(&[("WEB-INF/lib/a.jar", &jar(&["A", "B"])), ("WEB-INF/classes/A.class", &class("A"))]);
    let folder = Folder::new();
    let ear = folder.write("all.ear", zip(&[("web.war", &war)]));
    let program = Program::read(&Paths::default().with_libraries([ear])).unwrap();
    let place = |name| folder.shorten(&program.source(program.find_named(name).unwrap()).place);
    assert_eq!(place("A"), "all.ear!/web.war!/WEB-INF/classes");
    assert_eq!(place("B"), "all.ear!/web.war!/WEB-INF/lib/a.jar");
}

#[test]
fn the_class_path_of_a_manifest() {
    let folder = Folder::new();
    let absolute = folder.write("far/c.jar", jar(&["C", "Shared"]));
    let manifest = format!(
        "\u{feff}Main-Class: Main \r\nClass-Path: . lib/my%20\r\n a.jar missing.jar jrt:/java.base\r\n  file://{} classes/\r\n",
        absolute.display()
    );
    let main =
        folder.write("app/main.jar", zip(&[(MANIFEST, manifest.as_bytes()), ("Main.class", &class("Main"))]));
    folder.write("app/lib/my a.jar", zip(&[(MANIFEST, b"Class-Path: b.jar ../main.jar my%20a.jar\n")]));
    folder.write("app/lib/b.jar", jar(&["Shared"]));
    folder.write("app/unnamed.jar", jar(&["Unnamed"]));
    folder.write("app/classes/d/D.class", class("d/D"));
    let program = read(&main);
    assert_eq!(folder.classes(&program), ["Main app/main.jar"]);
    assert_eq!(program.main_class(), program.input_classes().next());
    for (class, source) in [("Shared", "b.jar"), ("C", "c.jar"), ("d.D", "classes")] {
        assert_eq!(source_of(&program, class), Some((source.into(), Role::Library)));
    }
    assert_eq!(program.find_named("Unnamed"), None);
    assert_eq!(program.warnings(), []);
}

#[test]
fn services_from_lists_and_modules() {
    let folder = Folder::new();
    let sources = [
        (
            "module-info.java",
            "module m { requires java.sql; exports p; opens p to java.sql; uses p.S; provides p.S with p.S.A, p.S.B; }",
        ),
        ("p/S.java", "package p; public interface S { class A implements S {} class B implements S {} }"),
    ];
    let Some(module) = folder.compile(&sources) else { return };
    let list = "\u{feff}# A comment\r\n\r\n  C # another\r\nMissing\np.S$A";
    let plain =
        folder.write("c.jar", zip(&[("META-INF/services/p.S", list.as_bytes()), ("C.class", &class("C"))]));
    let program = Program::read(&Paths::new([module]).with_libraries([plain])).unwrap();
    assert_eq!(providers(&program, "p.S"), ["p.S$A", "p.S$B", "C"]);
    assert_eq!(program.input_classes().count(), 3);
}

#[test]
fn an_aar() {
    let folder = Folder::new();
    let aar = zip(&[
        ("AndroidManifest.xml", b""),
        ("libs/b.jar", &jar(&["A", "B"])),
        ("lint.jar", &jar(&["Lint"])),
        ("classes.jar", &jar(&["A"])),
    ]);
    assert_eq!(folder.classes(&folder.read("a.aar", aar)), ["A a.aar!/classes.jar", "B a.aar!/libs/b.jar"]);
}

#[test]
fn dex_files_alone_in_an_apk_and_in_a_bundle() {
    let dex = |name: &str| smali(&format!(".class L{name};\n.super Ljava/lang/Object;"));
    let (Some(a), Some(b), folder) = (dex("A"), dex("B"), Folder::new()) else { return };
    assert_eq!(folder.classes(&folder.read("a.dex", &a)), ["A a.dex"]);

    let names: Vec<_> = [12, 10, 9, 8, 7, 6, 5, 4, 3, 2].map(|number| format!("classes{number}.dex")).into();
    let mut entries: Vec<(&str, &[u8])> = names.iter().map(|name| (&**name, &*b)).collect();
    entries.extend([("classes.dex", &*a), ("assets/classes.dex", &b), ("META-INF/services/A", b"B")]);
    let program = folder.read("a.apk", zip(&entries));
    assert_eq!(folder.classes(&program), ["A a.apk!/classes.dex", "B a.apk!/classes2.dex"]);
    assert_eq!((program.sources().len(), &*program.sources()[9].name), (10, "classes10.dex"));
    let file = |class| program.class(class).dex_place().unwrap().file;
    assert_eq!(program.input_classes().map(file).collect::<Vec<_>>(), [0, 1]);
    assert_eq!(providers(&program, "A"), ["B"]);
    let warning = "a.apk!/classes12.dex: Android does not load it, as there is no classes11.dex";
    assert_eq!(folder.warnings(&program), [warning]);

    let bundle = zip(&[
        ("BundleConfig.pb", b""),
        ("a_feature/dex/classes.dex", &a),
        ("a_feature/dex/classes2.dex", &b),
        ("base/dex/classes.dex", &a),
        ("base/root/META-INF/services/A", b"B"),
    ]);
    let program = folder.read("a.aab", bundle);
    assert_eq!(
        folder.classes(&program),
        ["A a.aab!/base/dex/classes.dex", "B a.aab!/a_feature/dex/classes2.dex"]
    );
    assert_eq!(providers(&program, "A"), ["B"]);
}

#[test]
fn a_class_path_is_split_as_java_splits_it() {
    let folder = Folder::new();
    for name in ["lib/b.jar", "lib/a.JAR", "lib/c.zip", "lib/deeper/d.jar"] {
        folder.write(name, "");
    }
    let elements = ["x.jar".into(), folder.path("lib/*"), "".into(), folder.path("none/*")];
    let split = split_class_path(std::env::join_paths(elements).unwrap());
    let split: Vec<_> = split.iter().map(|path| folder.shorten(path.display())).collect();
    assert_eq!(split, ["x.jar", "lib/a.JAR", "lib/b.jar", ".", "none/*"]);
}
