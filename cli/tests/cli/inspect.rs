use std::{fs, process::Command};

use clinit_testkit::{espresso_apk, jdks, smali, stdout_of};
use serde_json::json;

use super::{Finished, Scratch, assert_expected, column, command, workspace};

/// 4 classes, 2 initializers of 5 and 2 instructions, and 7 methods with 13 instructions in 20 code units.
const APP: &str = r#"
    .class La/a;
    .super La/b;
    .field static a:Ljava/lang/String;
    .method static constructor <clinit>()V
        .registers 1
        const-string v0, "cart"
        sput-object v0, La/a;->a:Ljava/lang/String;
        const-string v0, "\u001b[2J\n"
        sput-object v0, La/a;->a:Ljava/lang/String;
        return-void
    .end method
    .method a()V
        .registers 2
        const-string v0, "cart"
        return-void
    .end method
    .method b()V
        .registers 2
        const-string v0, "later"
        return-void
    .end method
    .class abstract La/b;
    .super Landroid/app/Activity;
    .implements La/c;
    .method static native a([Lokio/Sink;)V
    .end method
    .class interface abstract La/c;
    .super Ljava/lang/Object;
    .method public abstract a()V
    .end method
    .class La/d;
    .super Ljava/lang/Object;
    .method static constructor <clinit>()V
        .registers 1
        const-string v0, "never"
        return-void
    .end method
    .method static a()V
        .registers 1
        const/4 v0, 0
        return-void
    .end method
"#;

const MAPPING: &str = "shop.Cart -> a.a:\n    void show() -> a\n    void pay() -> b\nshop.Screen -> a.b:\n\
                       shop.View -> a.c:\nshop.Debug -> a.d:\n";
const PROFILE: &str = "Lshop/Cart;\nLshop/S*;\nLshop/Gone;\nHSPLshop/Cart;->show()V\nPLshop/Cart;->pay()V\n";

/// A folder with the app, its mapping and its profile.
struct Folder(Scratch);

impl Folder {
    fn new() -> Option<Self> {
        let scratch = Scratch::new();
        fs::write(scratch.path("classes.dex"), smali(APP)?).unwrap();
        scratch.file("mapping.txt", MAPPING);
        scratch.file("baseline-prof.txt", PROFILE);
        Some(Self(scratch))
    }

    fn inspect(&self, args: &str) -> Finished {
        let output =
            command(&["inspect"]).args(args.split(' ')).current_dir(self.0.path("")).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Finished { status: output.status.code().unwrap(), stdout, stderr }
    }
}

fn without_times(text: &str) -> String {
    let mask = |line: &str| {
        let marks = [("read in ", "TIME"), ("\"time_ns\": ", "1,"), ("\"ns_per_instruction\": ", "1,")];
        let masked =
            marks.iter().find_map(|(mark, mask)| Some([line.split_once(mark)?.0, mark, mask].concat()));
        masked.unwrap_or(line.into()) + "\n"
    };
    text.lines().map(mask).collect()
}

#[test]
fn an_app_with_its_mapping_and_profile_is_as_kept() {
    let Some(folder) = Folder::new() else { return };
    for (format, expected) in [("table", "inspect.txt"), ("json", "inspect.json")] {
        let args = format!("classes.dex --mapping mapping.txt --profile baseline-prof.txt --format {format}");
        let finished = folder.inspect(&args);
        assert_eq!((finished.status, finished.stderr.as_str()), (0, ""));
        assert_expected(expected, &without_times(&finished.stdout));
    }
}

#[test]
fn a_profile_alone_gives_its_rules() {
    let Some(folder) = Folder::new() else { return };
    assert_expected("inspect-rules.txt", &folder.inspect("baseline-prof.txt").stdout);
    assert_expected("inspect-rules.json", &folder.inspect("baseline-prof.txt --format json").stdout);
    folder.0.file("bad.txt", "La/B;\nLa/C\n");
    folder.inspect("bad.txt").assert_refused("bad.txt:2: `La/C` is not a profile rule");
    folder.inspect("classes.dex baseline-prof.txt").assert_refused("write --profile baseline-prof.txt");
    folder.inspect("mapping.txt").assert_refused("this is text, not compiled code");
    folder.inspect("classes.dex --profile absent.txt").assert_refused("cannot read absent.txt");
    folder.inspect("classes.dex --mapping mapping.txt -o mapping.txt").assert_refused("it is also the input");

    let unmapped = folder.inspect("classes.dex --profile baseline-prof.txt");
    assert!(unmapped.status == 0 && unmapped.stderr.contains("with --mapping"), "{}", unmapped.stderr);
}

#[test]
fn duplicates_cycles_and_a_lack_of_code_are_counted() {
    let Some(folder) = Folder::new() else { return };
    let other = ".class La/d;\n.super Ljava/lang/Object;\n.class LSelf;\n.super LSelf;";
    fs::write(folder.0.path("other.dex"), smali(other).unwrap()).unwrap();
    let both = folder.inspect("other.dex classes.dex --format json").json();
    assert_eq!([&both["files"], &both["classes"], &both["duplicates"], &both["initializers"]], [2, 5, 1, 1]);
    assert_eq!(column(&both["sources"], "classes"), json!([2, 3]));

    let alone = folder.inspect("other.dex --format json").json();
    assert_eq!((&alone["instructions"], &alone["ns_per_instruction"]), (&json!(0), &json!(null)));
    let table = folder.inspect("other.dex").stdout;
    assert!(
        table.contains("instructions") && !table.contains("for each") && !table.contains("NaN"),
        "{table}"
    );
}

#[test]
fn class_files_lack_only_what_the_jdk_and_the_class_path_lack() {
    let Some(jdk) = jdks().pop() else { return };
    let folder = Folder(Scratch::new());
    let source = "package app; class Main extends java.util.ArrayList<String> { Object o = new Extra[1][]; } class Extra {}";
    let file = folder.0.file("Main.java", source);
    stdout_of(Command::new(jdk.tool("javac")).args(["-d", &folder.0.path("classes"), &file]));
    fs::create_dir_all(folder.0.path("lib/app")).unwrap();
    fs::rename(folder.0.path("classes/app/Extra.class"), folder.0.path("lib/app/Extra.class")).unwrap();
    let with_jdk = format!("--jdk {}", jdk.home.display());
    // ArrayList, AbstractList, AbstractCollection and Object are above it.
    for (flags, missing, depth) in
        [("--no-jdk", 2, 2), (&with_jdk, 1, 4), (&format!("{with_jdk} --classpath lib"), 0, 4)]
    {
        let report = folder.inspect(&format!("classes --format json {flags}")).json();
        assert_eq!(
            [&report["classes"], &report["missing"]["classes"], &report["depth"]["max"]],
            [1, missing, depth]
        );
        assert_eq!(report.get("ids"), None);
    }

    (0..25).for_each(|number| _ = folder.0.file(&format!("classes/Bad{number}.class"), "damaged"));
    let warnings = folder.inspect("classes --no-jdk").stderr;
    assert!(warnings.lines().count() == 21 && warnings.ends_with("5 more warnings\n"), "{warnings}");
}

/// The counts are those of `dexdump -d` and `dexdump -f`.
#[test]
fn a_real_apk_has_the_counts_of_dexdump() {
    let Some(apk) = espresso_apk() else { return };
    let apk = apk.strip_prefix(workspace()).unwrap().to_str().unwrap();
    let report = super::clinit(&["inspect", apk, "--format", "json"]).json();
    let counts = ["files", "classes", "initializers", "instructions", "code_units"].map(|key| &report[key]);
    assert_eq!(counts, [17, 14_974, 4_149, 1_379_486, 2_533_706]);
    assert_eq!(report["methods"], json!({"abstract": 4_036, "native": 8, "regular": 94_707}));
    assert_eq!(
        report["ids"],
        json!({"strings": 145_822, "types": 18_853, "fields": 32_527, "methods": 113_495})
    );
}
