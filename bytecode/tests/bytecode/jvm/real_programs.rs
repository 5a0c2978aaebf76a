//! Real jars against `javap`, and whole JDKs against `jimage`.

use std::path::{Path, PathBuf};

use clinit_bytecode::{Paths, Program, Role};
use clinit_testkit::{api_demos_apk, espresso_apk, jdks, npm_file, skip, stdout_of};

use super::support::{Folder, assert_sound, methods, read, tool};

#[derive(Debug, Default, PartialEq)]
struct Counts {
    classes: usize,
    fields: usize,
    methods: usize,
    initializers: usize,
    instructions: usize,
}

fn counts(program: &Program) -> Counts {
    let classes = || program.input_classes().map(|class| program.class(class));
    Counts {
        classes: classes().count(),
        fields: classes().map(|class| class.field_count()).sum(),
        methods: methods(program).count(),
        initializers: classes().filter(|class| class.initializer().is_some()).count(),
        instructions: methods(program).map(|method| program.code_size(method).instructions as usize).sum(),
    }
}

fn lowers_without_a_warning(program: &Program) {
    for method in methods(program) {
        let body = program.body(method);
        assert_eq!(body.ops.is_empty(), program.method(method).code_bytes == 0, "{:?}", program.warnings());
        assert_sound(&body);
    }
    assert_eq!(program.warnings(), []);
}

fn agrees_with_javap(name: &str) {
    let jar = Path::new("/usr/share/java").join(name);
    let Some(jdk) = jdks().pop() else { return };
    if !jar.exists() {
        return skip(name);
    }
    let entries = stdout_of(tool(&jdk, "jar").arg("tf").arg(&jar));
    let names = entries.lines().filter_map(|entry| entry.strip_suffix(".class"));
    let names = names.filter(|name| !name.ends_with("module-info"));
    let listing = stdout_of(tool(&jdk, "javap").args(["-c", "-p", "-s", "-cp"]).arg(&jar).args(names));
    let mut expected = Counts::default();
    for line in listing.lines() {
        expected.classes += usize::from(line == "}");
        expected.initializers += usize::from(line.ends_with("static {};"));
        match line.trim_start().split_once(": ") {
            Some(("descriptor", text)) if text.starts_with('(') => expected.methods += 1,
            Some(("descriptor", _)) => expected.fields += 1,
            // The case of a switch has a number after its colon.
            Some((offset, text))
                if offset.parse::<u32>().is_ok() && text.starts_with(char::is_alphabetic) =>
            {
                expected.instructions += 1;
            }
            _ => {}
        }
    }
    let program = read(&jar);
    assert!(expected.instructions > 50_000);
    assert_eq!(counts(&program), expected);
    lowers_without_a_warning(&program);
}

#[test]
fn guava() {
    agrees_with_javap("guava.jar");
}

#[test]
fn jackson() {
    agrees_with_javap("jackson-databind.jar");
}

#[test]
fn clojure() {
    agrees_with_javap("clojure.jar");
}

#[test]
fn all_of_each_jdk() {
    for jdk in jdks() {
        let program = read(&jdk.home);
        let listing = stdout_of(tool(&jdk, "jimage").arg("list").arg(jdk.home.join("lib/modules")));
        let classes =
            listing.lines().filter(|it| it.ends_with(".class") && !it.ends_with("module-info.class"));
        assert_eq!(program.class_count(), classes.count());
        lowers_without_a_warning(&program);

        if jdk.home.join("jmods").is_dir() {
            let modules = read(&jdk.home.join("jmods"));
            lowers_without_a_warning(&modules);
            let missing =
                program.input_classes().filter(|&it| modules.find(program.class(it).name()).is_none());
            // jlink adds some classes of its own making.
            let generated = ["java.lang.invoke.", "jdk.internal.module.SystemModules$"];
            for class in missing.map(|class| program.name(class)) {
                assert!(generated.iter().any(|prefix| class.starts_with(prefix)), "{class}");
            }
        }
    }
}

#[test]
fn the_platform_is_read_when_asked_for() {
    for jdk in jdks() {
        let program = Program::read(&Paths::default().with_jdk(jdk.home)).unwrap();
        assert_eq!(program.input_classes().count(), 0);
        let service = program.find_named("java.nio.file.spi.FileSystemProvider").unwrap();
        let source = program.source(service);
        assert_eq!((&*source.name, source.role), ("java.base", Role::Platform));
        let providers: Vec<_> = program.providers(service).into_iter().map(|it| program.name(it)).collect();
        assert_eq!(
            providers,
            ["jdk.internal.jrtfs.JrtFileSystemProvider", "jdk.nio.zipfs.ZipFileSystemProvider"]
        );
        assert_eq!(program.class(program.find_named("Ljava/lang/Object;").unwrap()).superclass(), None);
        assert_eq!(program.find_named("module-info"), None);
        assert_eq!(program.warnings(), []);
    }
}

#[test]
fn a_module_of_the_jdk_as_the_input() {
    let Some(jdk) = jdks().into_iter().find(|jdk| jdk.home.join("jmods").is_dir()) else { return };
    let program =
        Program::read(&Paths::new([jdk.home.join("jmods/java.sql.jmod")]).with_jdk(jdk.home)).unwrap();
    let source = |name| program.source(program.find_named(name).unwrap());
    assert_eq!((&*source("java.sql.Date").name, source("java.sql.Date").role), ("java.sql", Role::Input));
    assert_eq!(source("java.util.Date").role, Role::Platform);
}

#[test]
fn compressed_images() {
    let (Some(jdk), folder) = (jdks().into_iter().next(), Folder::new()) else { return };
    let plain = Program::read(&Paths::default().with_jdk(jdk.home.clone())).unwrap();
    for level in ["1", "2"] {
        let mut jlink = tool(&jdk, "jlink");
        jlink.args(["--add-modules", "java.base", "--compress", &format!("{level}:filter=**/java/time/**")]);
        stdout_of(jlink.arg("--output").arg(folder.path(level)));
        let packed = read(&folder.path(level));
        assert_eq!(packed.warnings(), []);
        let mut compared = 0;
        for method in methods(&packed).filter(|it| packed.class(it.class).name().starts_with("java/time/")) {
            let original = plain.class(plain.find(packed.class(method.class).name()).unwrap());
            assert_eq!(packed.body(method).ops, original.body(method.number as usize).unwrap().ops);
            compared += 1;
        }
        assert!(compared > 1000);
    }
}

#[test]
fn android_packages() {
    let has = |file: Option<PathBuf>, sources: usize, classes: usize| {
        let Some(program) = file.map(|file| read(&file)) else { return };
        assert_eq!((program.sources().len(), program.class_count()), (sources, classes));
        assert_eq!(program.warnings(), []);
    };
    has(espresso_apk(), 17, 14_974);
    has(api_demos_apk(), 1, 5_068);
    has(npm_file("detox@20.51.4", "Detox-android/com/wix/detox/20.51.4/detox-20.51.4.aar"), 2, 290 + 37);
}

#[test]
fn the_installed_jdk() {
    if clinit_testkit::program("java").is_some() {
        let program = Program::read(&Paths::default().with_jdk(clinit_bytecode::installed_jdk())).unwrap();
        assert_eq!(program.source(program.find_named("java.lang.Object").unwrap()).role, Role::Platform);
    }
}
