use std::process::Command;

use clinit_bytecode::{Paths, Profile, ProfileKind, Program, Role, Usage};
use clinit_testkit::{jdks, jdks_from, stdout_of};

use super::{App, SHOP, counts, flags_of, parse, refusal, startup_classes};

const RULES: &str = "\
# A comment
La/ui/Home;
[La/Cart;
La/Cart; # and another
HSPLa/Cart;-><clinit>()V
HLa/Cart;->add(La/Cart;)V+]La/ui/Screen;La/ui/Home;,La/Other;]La/Cart;megamorphic_types
PLa/Cart;->add(La/Cart;)V
{com.example}SLa/ui/Home;->draw()V+missing_types
La/Cart;->removed(I[[J)La/Cart;
";

#[test]
fn rules_are_counted_by_their_flags() {
    let profile = parse(RULES);
    assert_eq!(
        (profile.kind(), counts(&profile).as_str()),
        (ProfileKind::Text, "3 classes, 1 HSP, 1 HP, 1 H, 1 S")
    );
}

#[test]
fn a_profile_reads_the_same_however_it_was_saved() {
    let utf16: Vec<u8> = format!("\u{feff}{RULES}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let saved = [format!("\u{feff}{RULES}"), RULES.replace('\n', " \t\r\n\r\n  "), RULES.replace('\n', "\r")];
    for bytes in saved.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(counts(&parse(bytes)), counts(&parse(RULES)));
    }
}

#[test]
fn the_content_tells_the_kind() {
    for (text, kind, expected) in [
        (
            "# phones\n[B\n[Ljava.lang.String;\njava.util.Map$Entry\nLocal\n",
            ProfileKind::Preloaded,
            "4 classes",
        ),
        (
            "Main\njava/lang/Object\njava/lang/Object\n# eea35d9d56e0006e\n",
            ProfileKind::ClassList,
            "2 classes",
        ),
        (
            "Main id: 1\n@lambda-proxy Main run ()V\n@cp Main 1 2\na/B id: 2 super: 1 interfaces: 3 4 source: /a b/c.jar",
            ProfileKind::ClassList,
            "2 classes",
        ),
        ("[B\nLMain;\n", ProfileKind::Text, "2 classes"),
        ("HSPLandroidx/compose/**->**(**)**\nLandroidx/**;", ProfileKind::Text, "1 classes, 1 HSP"),
    ] {
        let profile = parse(text);
        assert_eq!((profile.kind(), counts(&profile).as_str()), (kind, expected), "{text}");
    }
}

#[test]
fn a_bad_line_is_named_with_its_cause() {
    for (first, line, cause) in [
        ("La/B;", "HXLa/B;->c()V", "after any of the flags"),
        ("La/B;", "La.B;", "after any of the flags"),
        ("La/B;", "HLa/B->c()V", "after any of the flags"),
        ("La/B;", "HSLa/B;", "a class takes no flags"),
        ("La/B;", "HLa/B;->c", "a method has a name"),
        ("La/B;", "HLa/B;->c(La/B)V", "a method has a name"),
        ("La/B;", "HLa/B;->c()VHLa/B;->d()V", "a method has a name"),
        ("La/B;", "{aLa/B;", "is not closed"),
        ("# R8", "a.B -> a:", "looks like a mapping"),
        ("a.B", "a/C", "one class on each line"),
        ("a/B", "a.C", "must begin with a class"),
        ("a/B", "a/C is next", "may follow the class"),
    ] {
        let message = refusal(format!("{first}\r\n\r\n{line}\r\n"));
        assert!(
            message.starts_with(&format!("profile:3: `{line}` is not")) && message.contains(cause),
            "{message}"
        );
    }
    assert!(refusal(b"La/B;\nLa/\xe9;").starts_with("profile:2: the text is not valid UTF-8"));
    assert!(refusal(b"dex\n035\0").contains("it is binary data"));
    assert!(refusal("La/*;\n".repeat(20_001)).contains("the limit is 20000 rules with wildcards"));
}

#[test]
fn exact_rules_bind_in_the_order_of_the_file() {
    let Some(app) = App::new(SHOP) else { return };
    let program = app.program();
    let usage = Usage::new(&program, &[parse(RULES), parse("a/ui/Screen\na/Cart")]);
    assert_eq!(flags_of(&program, &usage), ["Cart.<clinit> HSP", "Cart.add HP", "Home.draw S"]);
    assert_eq!(startup_classes(&program, &usage), ["a.ui.Home", "a.Cart", "a.ui.Screen"]);
    let fits: Vec<_> = usage.fits().iter().map(|fit| (fit.matched, fit.unmatched)).collect();
    assert_eq!(fits, [(5, 2), (2, 0)]);
    assert!(usage.has_methods() && usage.warnings().is_empty());
}

#[test]
fn wildcards_take_classes_and_the_methods_with_code() {
    let Some(app) = App::new(SHOP) else { return };
    let program = app.program();
    let usage =
        Usage::new(&program, &[parse("La/*;\nHLa/ui/**->**(**)**\nSLa/**;->?l*()V\nPLb/**->**(**)**")]);
    assert_eq!(flags_of(&program, &usage), ["Cart.clear S", "Home.draw H"]);
    assert_eq!(startup_classes(&program, &usage), ["a.Cart"]);
    assert_eq!((usage.fits()[0].matched, usage.fits()[0].unmatched), (3, 1));

    let whole_class = Usage::new(&program, &[parse("SLa/ui/Home;->*")]);
    assert_eq!(flags_of(&program, &whole_class), ["Home.draw S"]);
    assert_eq!(startup_classes(&program, &whole_class), ["a.ui.Home"]);
}

#[test]
fn preloaded_classes_are_known_by_name_and_are_not_startup() {
    let Some(app) = App::new(SHOP) else { return };
    let program = app.program();
    let usage = Usage::new(&program, &[parse("java.lang.Object\na.Cart")]);
    let [cart, home] = ["a.Cart", "a.ui.Home"].map(|name| program.find_named(name).unwrap());
    assert_eq!([cart, home].map(|class| usage.is_preloaded(class)), [true, false]);
    assert_eq!(
        [cart, home].map(|class| usage.preloads(program.class(class).superclass().unwrap())),
        [true, false]
    );
    assert!(!usage.has_methods() && usage.startup_classes().is_empty() && usage.warnings().is_empty());
}

#[test]
fn a_real_jvms_class_list_names_what_it_loaded() {
    let folder = tempfile::tempdir().unwrap();
    let source = "public class Main { static class Unused {} \
                  public static void main(String[] args) { ((Runnable) () -> {}).run(); } }";
    std::fs::write(folder.path().join("Main.java"), source).unwrap();
    for jdk in jdks() {
        let run =
            |tool, args: &[&str]| stdout_of(Command::new(jdk.tool(tool)).args(args).current_dir(&folder));
        run("javac", &["-d", "classes", "Main.java"]);
        run("java", &["-Xshare:off", "-XX:DumpLoadedClassList=loaded", "-cp", "classes", "Main"]);
        let program =
            Program::read(&Paths::new([folder.path().join("classes")]).with_jdk(jdk.home.clone())).unwrap();
        let usage = Usage::new(&program, &[Profile::load(&folder.path().join("loaded")).unwrap()]);
        let own = usage.startup_classes().iter().filter(|&&class| program.source(class).role == Role::Input);
        assert_eq!(own.map(|&class| program.name(class)).collect::<Vec<_>>(), ["Main"]);
        assert_eq!(program.name(usage.startup_classes()[0]), "java.lang.Object");
        assert!(!usage.has_methods() && usage.fits()[0].unmatched == 0, "{:?}", usage.fits());

        let bundled = Profile::load(&jdk.home.join("lib/classlist")).unwrap();
        assert!(bundled.kind() == ProfileKind::ClassList && bundled.rule_counts().classes > 1000);
    }
}

#[test]
fn a_real_jvms_log_has_the_classes_of_every_loader() {
    let source = r#"// Main.java
        public class Main { static class Unused {} public static class Plugin {}
            public static void main(String[] args) throws Exception {
                ((Runnable) () -> System.out.println("a line of its own; source: unknown")).run();
                java.net.URL[] here = { Main.class.getProtectionDomain().getCodeSource().getLocation() };
                Class.forName("Main$Plugin", true, new java.net.URLClassLoader(here, null));
            } }"#;
    for jdk in jdks_from(8) {
        let classes = jdk.compile(source);
        let program = Program::read(&Paths::new([classes.path()]).with_jdk(jdk.home.clone())).unwrap();
        let has_xlog = jdk.home.join("lib/modules").exists();
        for flag in ["-verbose:class"].into_iter().chain(has_xlog.then_some("-Xlog:class+load::none")) {
            let log = parse(stdout_of(
                Command::new(jdk.tool("java")).args([flag, "-cp", ".", "Main"]).current_dir(&classes),
            ));
            assert_eq!(log.kind(), ProfileKind::LoadLog);
            let usage = Usage::new(&program, &[log]);
            let names = startup_classes(&program, &usage);
            assert_eq!(names[0], "java.lang.Object");
            assert_eq!(
                Vec::from_iter(names.iter().filter(|name| name.starts_with("Main"))),
                ["Main", "Main$Plugin"]
            );
            assert_eq!(usage.warnings(), []);
        }
    }
}
