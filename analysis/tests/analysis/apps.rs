//! An app is a closed program: only its own code can enter a cycle.

use std::{fs, process::Command};

use clinit_analysis::hazards::{Finding, Reach};
use clinit_testkit::{jdks, smali, stdout_of};

use crate::hazards::check;

/// A class that makes its own subclass.
fn cycle(name: &str) -> String {
    format!(
        ".class public La/{name};
        .super Ljava/lang/Object;
        .field public static x:I
        .method static constructor <clinit>()V
            .registers 1
            new-instance v0, La/{name}Heir;
            return-void
        .end method
        .class public La/{name}Heir;
        .super La/{name};
        .field public static y:I
        "
    )
}

fn reading(method: &str, fields: &[&str]) -> String {
    let reads: String = fields.iter().map(|field| format!("sget v0, La/{field}:I\n")).collect();
    format!(".method public {method}()V\n.registers 2\n{reads}return-void\n.end method\n")
}

/// A bundle's manifest, as a protocol buffer, whose one activity is `a.Home`.
fn manifest() -> Vec<u8> {
    let field = |number: u8, content: &[u8]| [&[number << 3 | 2, content.len() as u8], content].concat();
    let node = |name: &str, rest: Vec<u8>| field(1, &[field(3, name.as_bytes()), rest].concat());
    let activity = node("activity", field(4, &[field(2, b"name"), field(3, b"a.Home")].concat()));
    node("manifest", field(5, &node("application", field(5, &activity))))
}

#[test]
fn a_cycle_that_the_app_enters_from_one_end_only_is_listed_apart() {
    let home = [
        ".class public La/Home;\n.super Landroid/app/Activity;\n".to_owned(),
        reading("onStart", &["Both;->x", "OneEnd;->x"]),
        reading("onStop", &["BothHeir;->y"]),
        ".class public La/Unused;\n.super Ljava/lang/Object;\n".to_owned(),
        reading("run", &["OneEndHeir;->y"]),
    ];
    let (Some(jdk), Some(dex)) = (jdks().pop(), smali(&(home.concat() + &cycle("Both") + &cycle("OneEnd"))))
    else {
        return;
    };
    let folder = tempfile::tempdir().unwrap();
    let entries = [
        ("BundleConfig.pb", Vec::new()),
        ("base/dex/classes.dex", dex),
        ("base/manifest/AndroidManifest.xml", manifest()),
    ];
    let mut jar = Command::new(jdk.tool("jar"));
    jar.args(["cfM", "app.aab"]).current_dir(&folder);
    for (name, bytes) in entries {
        fs::create_dir_all(folder.path().join(name).with_file_name("")).unwrap();
        fs::write(folder.path().join(name), bytes).unwrap();
        jar.arg(name);
    }
    stdout_of(&mut jar);

    let ids = |findings: &[Finding]| findings.iter().map(|it| it.id.clone()).collect::<Vec<_>>();
    let as_an_app = check(&folder.path().join("app.aab"), Reach::Public);
    assert_eq!([ids(&as_an_app.findings), ids(&as_an_app.unreached)], [["cycle:a.Both"], ["cycle:a.OneEnd"]]);
    let as_a_library = check(&folder.path().join("base/dex/classes.dex"), Reach::Public);
    assert_eq!(ids(&as_a_library.findings), ["cycle:a.Both", "cycle:a.OneEnd"]);
}
