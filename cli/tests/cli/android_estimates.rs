//! Small apps in the shapes that R8 and Android's libraries give real ones.

use std::path::Path;

use clinit_testkit::shop::{element, launcher, write_apk};
use serde_json::{Value, json};

use super::{Scratch, clinit, column};

/// Classes of these names, each with a field `x` and an initializer.
fn targets(names: &str) -> String {
    let class = |name| {
        format!(
            ".class public L{name};\n.super Ljava/lang/Object;\n.field public static x:I\n.method static constructor <clinit>()V\n.registers 0\nreturn-void\n.end method\n"
        )
    };
    names.split(' ').map(class).collect()
}

/// A class with a constructor, and one method of this code, in which `v0` to `v3` are free.
fn component(name: &str, superclass: &str, method: &str, code: &str) -> String {
    format!(
        ".class public L{name};\n.super L{superclass};
        .method public constructor <init>()V\n.registers 1\nreturn-void\n.end method
        .method public {method}\n.locals 4\n{code}\nreturn-void\n.end method\n"
    )
}

fn activity(code: &str) -> String {
    component("com/shop/Home", "android/app/Activity", "onCreate(Landroid/os/Bundle;)V", code)
}

struct App(Scratch);

impl App {
    fn new(code: &str, components: &[Vec<u8>]) -> Option<Self> {
        let scratch = Scratch::new();
        write_apk(
            Path::new(&scratch.path("app.apk")),
            code,
            &[&[launcher(".Home")], components].concat(),
            None,
        )?;
        Some(Self(scratch))
    }

    fn estimate(&self, flags: &[&str]) -> String {
        let scenario = self.0.path("app.json");
        let imported = clinit(&[&["import", &self.0.path("app.apk"), "-o", &scenario], flags].concat());
        assert_eq!(imported.status, 0, "{}", imported.stderr);
        scenario
    }

    fn report(&self, flags: &[&str]) -> Value {
        clinit(&["run", &self.estimate(flags), "--format", "json"]).json()
    }

    /// Those in the package `t`, in order of name.
    fn targets(&self, flags: &[&str]) -> String {
        let names = column(&self.report(flags)["classes"], "name");
        let mut names: Vec<_> =
            names.as_array().unwrap().iter().filter_map(|name| name.as_str()?.strip_prefix("t.")).collect();
        names.sort_unstable();
        names.join(" ")
    }
}

#[test]
fn an_object_of_a_merged_class_takes_only_its_own_arm() {
    let arms: String =
        (0..6).map(|arm| format!(":arm{arm}\nsget v0, Lt/Arm{arm};->x:I\nreturn-void\n")).collect();
    let merged = format!(
        ".class public final synthetic La/q;\n.super Ljava/lang/Object;\n.implements Ljava/lang/Runnable;
        .field public final synthetic a:I
        .method public synthetic constructor <init>(I)V\n.registers 2
            iput p1, p0, La/q;->a:I\ninvoke-direct {{p0}}, Ljava/lang/Object;-><init>()V\nreturn-void\n.end method
        .method public final run()V\n.registers 2
            iget v0, p0, La/q;->a:I\npacked-switch v0, :table\nsget v0, Lt/Other;->x:I\nreturn-void\n{arms}
            :table\n.packed-switch 0\n:arm0\n:arm1\n:arm2\n:arm3\n:arm4\n:arm5\n.end packed-switch\n.end method\n"
    );
    let make = |id| {
        format!("new-instance v0, La/q;\nconst/4 v1, {id}\ninvoke-direct {{v0, v1}}, La/q;-><init>(I)V\n")
    };
    let unknown =
        "invoke-static {}, Landroid/os/Looper;->task()Ljava/lang/Runnable;\nmove-result-object v0\n";
    let run = "invoke-interface {v0}, Ljava/lang/Runnable;->run()V\n";
    let escapes = "invoke-static {v0}, Landroid/os/Looper;->keep(Ljava/lang/Runnable;)V\ninvoke-virtual {v0}, Ljava/lang/Object;->toString()Ljava/lang/String;\n";
    for (code, expected) in [
        (format!("{}{escapes}{run}", make(1)), "Arm1"),
        (format!("{}if-eqz p1, :joined\n{}:joined\n{run}", make(2), make(5)), "Arm2 Arm5"),
        (format!("{}{}{unknown}{run}", make(0), make(4)), "Arm0 Arm4"),
        (format!("{}{unknown}check-cast v0, La/q;\ninvoke-virtual {{v0}}, La/q;->run()V", make(3)), "Arm3"),
    ] {
        let all = targets("t/Arm0 t/Arm1 t/Arm2 t/Arm3 t/Arm4 t/Arm5 t/Other");
        let Some(app) = App::new(&[activity(&code), merged.clone(), all].concat(), &[]) else { return };
        assert_eq!(app.targets(&[]), expected, "{code}");
    }
}

#[test]
fn an_object_that_was_lost_keeps_its_final_fields_and_many_candidates_are_no_guess() {
    let task = |number| {
        component(
            &format!("a/Task{number}"),
            "java/lang/Object",
            "run()V",
            &format!("sget v0, Lt/Ran{number};->x:I"),
        )
        .replacen(
            "\n.super Ljava/lang/Object;",
            "\n.super Ljava/lang/Object;\n.implements Ljava/lang/Runnable;",
            1,
        ) + &targets(&format!("t/Ran{number}"))
    };
    let make = |number| {
        format!("new-instance v1, La/Task{number};\ninvoke-direct {{v1}}, La/Task{number};-><init>()V\n")
    };
    let holder =
        ".class public La/Holder;\n.super Ljava/lang/Object;\n.field public final task:Ljava/lang/Runnable;
        .method public constructor <init>(Ljava/lang/Runnable;)V\n.registers 2
        iput-object p1, p0, La/Holder;->task:Ljava/lang/Runnable;\nreturn-void\n.end method\n";
    let code = [0, 1, 2].map(make).concat()
        + "new-instance v0, La/Holder;\ninvoke-direct {v0, v1}, La/Holder;-><init>(Ljava/lang/Runnable;)V
        invoke-static {}, Landroid/os/Looper;->tag()Ljava/lang/Object;\nmove-result-object v0\ncheck-cast v0, La/Holder;
        iget-object v0, v0, La/Holder;->task:Ljava/lang/Runnable;\ninvoke-interface {v0}, Ljava/lang/Runnable;->run()V
        invoke-static {}, Landroid/os/Looper;->task()Ljava/lang/Runnable;\nmove-result-object v0
        invoke-interface {v0}, Ljava/lang/Runnable;->run()V";
    let Some(app) = App::new(&(activity(&code) + holder + &[0, 1, 2].map(task).concat()), &[]) else {
        return;
    };
    assert_eq!(app.targets(&[]), "Ran2");
    assert!(
        app.report(&[])["not_followed"][0]
            .as_str()
            .unwrap()
            .starts_with("calls on an object that could be of many")
    );
}

#[test]
fn one_api_level_decides_every_branch() {
    let code = "sget v0, Landroid/os/Build$VERSION;->SDK_INT:I\nconst/16 v1, 31\nif-lt v0, v1, :old
        sget v0, Lt/New;->x:I\nreturn-void\n:old\nsget v0, Lt/Old;->x:I";
    let Some(app) = App::new(&(activity(code) + &targets("t/New t/Old")), &[]) else { return };
    assert_eq!((app.targets(&[]), app.targets(&["--api-level", "30"])), ("New".into(), "Old".into()));
    assert_eq!(app.report(&[])["android"]["api_level"], 34);
}

#[test]
fn started_services_and_the_classes_of_metadata_are_followed_and_the_rest_is_listed() {
    let start = r#"new-instance v0, Landroid/content/Intent;\nconst-class v1, Lcom/shop/Sync;
        invoke-direct {v0, p0, v1}, Landroid/content/Intent;-><init>(Landroid/content/Context;Ljava/lang/Class;)V
        const-string v1, "go"\ninvoke-virtual {v0, v1}, Landroid/content/Intent;->setAction(Ljava/lang/String;)Landroid/content/Intent;
        move-result-object v0\ninvoke-virtual {p0, v0}, Lcom/shop/Home;->startService(Landroid/content/Intent;)Landroid/content/ComponentName;
        new-instance v0, Landroid/content/Intent;\ninvoke-direct {v0, v1}, Landroid/content/Intent;-><init>(Ljava/lang/String;)V
        invoke-virtual {p0, v0}, Lcom/shop/Home;->sendBroadcast(Landroid/content/Intent;)V"#;
    let service = |name, target| {
        component(name, "android/app/Service", "onCreate()V", &format!("sget v0, Lt/{target};->x:I"))
    };
    let code = [
        activity(&start.replace("\\n", "\n")),
        service("com/shop/Sync", "Synced"),
        service("com/shop/Idle", "Unused"),
        component("lib/Registrar", "java/lang/Object", "a()V", "sget v0, Lt/Registered;->x:I"),
        component("lib/First", "java/lang/Object", "b()V", "sget v0, Lt/Created;->x:I"),
        targets("t/Synced t/Unused t/Registered t/Created"),
    ];
    let data = |name, value| element("meta-data", &[("name", name), ("value", value)], &[]);
    let components = [
        element("service", &[("name", ".Sync")], &[]),
        element(
            "service",
            &[("name", ".Idle")],
            &[data("com.google.firebase.components:lib.Registrar", "lib.ComponentRegistrar")],
        ),
        element("provider", &[], &[data("lib.First", "androidx.startup")]),
    ];
    let Some(app) = App::new(&code.concat(), &components) else { return };
    assert_eq!(app.targets(&[]), "Created Registered Synced");
    let left_out = app.report(&[])["not_followed"].clone();
    assert_eq!(left_out[0], "components that no likely intent starts: com.shop.Idle");
    assert!(left_out[1].as_str().unwrap().ends_with("com.shop.Home.onCreate(Unknown Source)"), "{left_out}");

    let scenario = app.estimate(&[]);
    let diff = clinit(&["diff", &scenario, &scenario]).stdout;
    assert!(diff.contains("does not follow components") && !diff.contains("exact"), "{diff}");
}

#[test]
fn advice_is_for_the_apps_own_code_and_for_what_android_has() {
    let heavy = |name: &str| {
        let calls = "invoke-static {}, Landroid/os/Looper;->prepare()V\n".repeat(40);
        targets(name).replace("return-void", &format!("{calls}return-void"))
    };
    let code = [
        activity("sget v0, Lcom/shop/Prices;->x:I\nsget v0, Landroidx/core/Fonts;->x:I"),
        heavy("com/shop/Prices"),
        heavy("androidx/core/Fonts"),
    ];
    let Some(app) = App::new(&code.concat(), &[]) else { return };
    let scenario = app.estimate(&[]);
    let advice = clinit(&["advise", &scenario, "--format", "json"]).json();
    assert_eq!(advice["advice"][0]["action"], "baseline-profile");
    assert_eq!(column(&advice["best_set"], "class")[0], "com.shop.Prices");
    let prices =
        clinit(&["why", "Prices", &scenario, "--format", "json"]).json()["chain"][0]["exclusive_ns"].clone();
    assert_eq!(advice["best_set_saves_max_ns"], prices, "its own loading stays");
    let edited = column(&advice["advice"], "class").to_string();
    assert!(!edited.contains("androidx"), "{edited}");
    let text = clinit(&["advise", &scenario]).stdout;
    assert!(["Class.forName", "GraalVM", "maintainers"].iter().all(|word| !text.contains(word)), "{text}");
}

#[test]
fn minified_builds_cannot_fail_on_new_and_list_no_renames() {
    let build = |letter: char| {
        let names: Vec<_> = (0..10).map(|number| format!("a/{letter}{number}")).collect();
        let uses: String = names.iter().map(|name| format!("sget v0, L{name};->x:I\n")).collect();
        let mapping: String = names
            .iter()
            .zip(0..)
            .map(|(name, number)| format!("com.shop.Screen{number} -> {}:\n", name.replace('/', ".")))
            .collect();
        Some((App::new(&(activity(&uses) + &targets(&names.join(" "))), &[])?, mapping))
    };
    let (Some(base), Some(head)) = (build('b'), build('c')) else { return };
    let [one, other] = [&base, &head].map(|(app, _)| app.estimate(&[]));
    clinit(&["diff", &one, &other, "--fail-on-new"]).assert_refused("with its own mapping.txt");
    let diff = clinit(&["diff", &one, &other, "--format", "json"]).json();
    assert_eq!(diff["classes"], json!([]));
    assert!(diff["notes"].to_string().contains("20 classes with minified names"));
    let advice = clinit(&["advise", &one]).stdout;
    assert!(
        !advice.contains("Best set") && !advice.contains("La/b") && advice.contains("--mapping"),
        "{advice}"
    );

    let [one, other] = [&base, &head]
        .map(|(app, mapping)| app.estimate(&["--mapping", &app.0.file("mapping.txt", mapping)]));
    assert_eq!(clinit(&["diff", &one, &other, "--fail-on-new"]).status, 0);
}

#[test]
fn a_mapping_of_another_build_is_refused() {
    let marker = r#"const-string v0, "~~R8{\"backend\":\"dex\",\"pg-map-id\":\"1a2b3c4\"}"
        const-string v0, "~~R8{\"backend\":\"cf\",\"pg-map-id\":\"fffffff\"}""#;
    let Some(app) = App::new(&activity(marker), &[]) else { return };
    let inspect = |id| {
        let mapping = app.0.file(
            "mapping.txt",
            format!("\u{feff}# compiler: R8\r\n# pg_map_id: {id}\r\ncom.shop.Home -> com.shop.Home:\r\n"),
        );
        clinit(&["inspect", &app.0.path("app.apk"), "--mapping", &mapping])
    };
    assert_eq!(inspect("1a2b3c4").status, 0);
    inspect("fffffff").assert_refused("its pg_map_id is fffffff, and the dex code's is 1a2b3c4");
}
