use std::fs;

use super::{Scratch, assert_expected, clinit};

const ALL: &str = "ids,fields,invokes,code,debug";

#[test]
fn details_of_a_real_app_are_as_kept() {
    let Some(apk) = clinit_testkit::api_demos_apk() else { return };
    let apk = apk.to_str().unwrap();
    let table = clinit(&["inspect", apk, "--detail", ALL]).stdout;
    assert_expected("inspect-details.txt", &table[table.find("Details of").unwrap()..]);

    let report = clinit(&["inspect", apk, "--detail", ALL, "--format", "json"]).json();
    let groups = report["details"].as_object().unwrap();
    let lines: Vec<_> = groups.iter().map(|(key, group)| format!("  {key:?}: {group}")).collect();
    assert_expected("inspect-details.json", &format!("{{\n{}\n}}\n", lines.join(",\n")));
    assert_eq!(groups["ids"]["methods"]["count"], report["ids"]["methods"]);
    assert_eq!(groups["ids"]["code_items"]["bytes"], report["code_bytes"]);
}

#[test]
fn only_the_groups_asked_for_are_shown_and_no_code_divides_nothing() {
    let Some(dex) = clinit_testkit::smali(".class LA;\n.super Ljava/lang/Object;") else { return };
    let scratch = Scratch::new();
    let path = scratch.path("classes.dex");
    fs::write(&path, dex).unwrap();
    let report =
        clinit(&["inspect", &path, "--detail", "code", "--detail", "debug,code", "--format", "json"]).json();
    let mut keys: Vec<_> = report["details"].as_object().unwrap().keys().collect();
    keys.sort();
    assert_eq!(keys, ["classes", "code", "debug", "files"]);
    assert_eq!(clinit(&["inspect", &path, "--format", "json"]).json().get("details"), None);

    let table = clinit(&["inspect", &path, "--detail", ALL]).stdout;
    assert!(table.contains("Debug info") && !table.contains("NaN") && !table.contains("inf%"), "{table}");
    clinit(&["inspect", &path, "--detail", "strings"]).assert_refused("ids, fields, invokes, code, debug");
}

#[test]
fn details_need_a_dex_file() {
    let Some(jdk) = clinit_testkit::jdks().pop() else { return };
    let jar = jdk.home.join("lib/jrt-fs.jar");
    let profile = Scratch::new();
    for input in [jar.to_str().unwrap(), &profile.file("baseline-prof.txt", "La/B;\n")] {
        clinit(&["inspect", input, "--detail", "ids"]).assert_refused("--detail describes dex files");
    }
}
