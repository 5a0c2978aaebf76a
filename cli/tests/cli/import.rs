use std::fs;

use clinit_testkit::{api_demos_apk, jdks};

use super::{Scratch, clinit, column};

#[test]
fn an_apk_goes_through_import_and_every_report_says_that_it_is_an_estimate() {
    let Some(apk) = api_demos_apk() else { return };
    let scratch = Scratch::new();
    let scenario = scratch.path("app.json");
    let imported = clinit(&["import", apk.to_str().unwrap(), "-o", &scenario]);
    assert!(
        imported.stderr.contains("starting from io.appium.android.apis.ApiDemosApplication"),
        "{}",
        imported.stderr
    );
    assert_eq!((imported.status, imported.stdout.as_str()), (0, ""));

    let names = column(&clinit(&["run", &scenario, "--format", "json"]).json()["classes"], "name");
    for started in
        ["androidx.startup.InitializationProvider", "androidx.lifecycle.ProcessLifecycleInitializer"]
    {
        assert!(names.as_array().unwrap().contains(&started.into()), "{started}");
    }
    let why = clinit(&["why", "ProcessLifecycleOwner", &scenario]);
    assert!(why.stdout.contains("ProcessLifecycleInitializer.create("), "{}", why.stdout);

    let reports: [(&[&str], &[&str]); 4] = [
        (&["run", &scenario], &["table", "json", "csv", "folded", "perfetto"]),
        (&["why", "ProcessLifecycleOwner", &scenario], &["table", "json"]),
        (&["advise", &scenario], &["table", "json"]),
        (&["diff", &scenario, &scenario], &["table", "markdown"]),
    ];
    for (command, formats) in reports {
        for format in formats {
            let file = scratch.path("report");
            assert_eq!(clinit(&[command, &["--format", format, "-o", &file]].concat()).status, 0);
            assert!(
                String::from_utf8_lossy(&fs::read(file).unwrap()).contains("estimated"),
                "{command:?} {format}"
            );
        }
    }
    assert_eq!(clinit(&["diff", &scenario, &scenario, "--format", "json"]).json()["estimated"], true);
    assert_eq!(clinit(&["run", &scenario, "-o", &scratch.path("report.html")]).status, 0);
}

#[test]
fn an_import_with_nowhere_to_begin_says_what_to_give() {
    let Some(jdk) = jdks().pop() else { return };
    let classes =
        jdk.compile("// a/Main.java\npackage a; class Main { public static void main(String[] args) {} }");
    let scratch = Scratch::new();
    let content = clinit_testkit::sketch("thread earlier:");
    let earlier = scratch.file("app.toml", &content);
    let import = |more: &[&str]| {
        clinit(&[&["import", classes.path().to_str().unwrap(), "--no-jdk", "-o", &earlier], more].concat())
    };
    import(&[]).assert_refused("give --entry CLASS or --profile FILE; `main` is in a.Main");
    import(&["--entry", "a.Mian"]).assert_refused("did you mean `a.Main`");
    import(&["--entry", "Main#mian"]).assert_refused("`a.Main` has no method `mian`");
    assert_eq!(fs::read_to_string(&earlier).unwrap(), content);
    assert_eq!(import(&["--entry", "Main#main"]).status, 0);
    assert_eq!(
        column(&clinit(&["run", &earlier, "--format", "json"]).json()["classes"], "name")[0],
        "a.Main"
    );

    let elsewhere =
        clinit(&["advise", "scenarios/app-startup.toml", "--classpath", classes.path().to_str().unwrap()]);
    elsewhere.assert_refused("--classpath has none of the scenario's classes");
}

#[test]
fn a_profile_of_class_rules_adds_to_the_manifest() {
    let Some(apk) = api_demos_apk() else { return };
    let scratch = Scratch::new();
    let profile = scratch.file("rules.txt", "Lio/appium/android/apis/view/Cheeses;\n");
    let scenario = scratch.path("app.json");
    assert_eq!(clinit(&["import", apk.to_str().unwrap(), "--profile", &profile, "-o", &scenario]).status, 0);
    for class in ["ApiDemosApplication", "Cheeses"] {
        assert_eq!(clinit(&["why", class, &scenario]).status, 0, "{class}");
    }
}
