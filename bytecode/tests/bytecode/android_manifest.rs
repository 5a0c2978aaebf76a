//! What an APK's and a bundle's manifests start.

use std::process::Command;

use clinit_bytecode::{Paths, Program, summary::Summary};
use clinit_testkit::{api_demos_apk, program, stdout_of};

use crate::profile::App;

fn app() -> Option<App> {
    let classes = ["App", "Files", "Logs", "Off", "Home"]
        .map(|name| format!(".class La/{name};\n.super Ljava/lang/Object;\n"));
    App::new(&classes.concat())
}

fn bundle(app: &App, manifest: &[u8]) -> Program {
    let entries = [
        ("BundleConfig.pb", &[][..]),
        ("base/dex/classes.dex", &app.dex),
        ("base/manifest/AndroidManifest.xml", manifest),
    ];
    Program::read(&Paths::new([app.zip("app.aab", &entries)])).unwrap()
}

fn started(program: &Program) -> Vec<String> {
    let start = program.android_start();
    start
        .application
        .into_iter()
        .chain(start.providers)
        .chain(start.launched)
        .map(|class| program.name(class))
        .collect()
}

/// A field of a protocol buffer.
fn field(number: u8, content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut bytes = vec![number << 3 | 2];
    prost::encode_length_delimiter(content.as_ref().len(), &mut bytes).unwrap();
    [&bytes, content.as_ref()].concat()
}

/// An `XmlNode` that is an element, with its attributes and children.
fn node(name: &str, parts: &[Vec<u8>]) -> Vec<u8> {
    field(1, [field(3, name), parts.concat()].concat())
}

fn child(name: &str, parts: &[Vec<u8>]) -> Vec<u8> {
    field(5, node(name, parts))
}

fn attribute(name: &str, value: &str) -> Vec<u8> {
    field(4, [field(2, name), field(3, value)].concat())
}

#[test]
fn a_bundle_starts_what_its_protocol_buffer_names() {
    let Some(app) = app() else { return };
    let named = |name| attribute("name", name);
    // As aapt2 writes `enabled="false"`: a compiled item, and no text.
    let disabled = field(4, [field(2, "enabled"), field(6, b":\x02@\x00")].concat());
    let launcher = child("intent-filter", &[child("category", &[named("android.intent.category.LAUNCHER")])]);
    let initializer = child("meta-data", &[named("a.Logs"), attribute("value", "androidx.startup")]);
    let application = [
        named(".App"),
        child("provider", &[named(".Off"), disabled]),
        child("provider", &[named(".Off"), attribute("process", ":other")]),
        child("provider", &[named("Files"), initializer]),
        child("activity", &[named(".Off")]),
        child("activity", &[named("a.Home"), launcher]),
    ];
    let program =
        bundle(&app, &node("manifest", &[attribute("package", "a"), child("application", &application)]));
    assert_eq!(started(&program), ["a.App", "a.Files", "a.Logs", "a.Home"]);
    assert_eq!(program.warnings(), []);
}

#[test]
fn a_real_manifest_starts_the_same_once_aapt2_has_converted_it() {
    let (Some(aapt2), Some(apk)) = (program("aapt2"), api_demos_apk()) else { return };
    let folder = tempfile::tempdir().unwrap();
    let converted = folder.path().join("converted.apk");
    stdout_of(
        Command::new(aapt2).args(["convert", "--output-format", "proto", "-o"]).args([&converted, &apk]),
    );
    let [binary, protocol_buffer] =
        [apk, converted].map(|path| started(&Program::read(&Paths::new([path])).unwrap()));
    assert!(binary.contains(&"io.appium.android.apis.ApiDemos".into()), "{binary:?}");
    assert_eq!(protocol_buffer, binary);
}

#[test]
fn a_summary_warns_of_a_manifest_that_is_none() {
    let Some(app) = app() else { return };
    let warnings = |manifest: &[u8]| {
        let program = bundle(&app, manifest);
        Summary::of(&program, None);
        Vec::from_iter(program.warnings().iter().map(ToString::to_string)).concat()
    };
    for junk in [&b"junk"[..], b"", &node("layout", &[])] {
        assert!(warnings(junk).contains("AndroidManifest.xml: this is no Android manifest"), "{junk:?}");
    }
    assert!(warnings(b"\x03\0\x08\0\x08\0\0\0").contains("at offset 8: the manifest ends inside an element"));
    assert_eq!(warnings(b"\xef\xbb\xbf\n<manifest/>"), "");
}
