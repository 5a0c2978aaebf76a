//! Android programs for tests: real ones from npm, and small ones from smali text.

use std::{fs, path::PathBuf, process::Command};

use crate::{npm_file, program};

/// The Espresso driver's test APK: 17 dex files, much of them Kotlin. Without it, the test is skipped.
pub fn espresso_apk() -> Option<PathBuf> {
    let inside = "espresso-server/app/build/outputs/apk/androidTest/debug/app-debug-androidTest.apk";
    npm_file("appium-espresso-driver@9.3.6", inside)
}

/// Android's API demos: an APK with one dex file. Without it, the test is skipped.
pub fn api_demos_apk() -> Option<PathBuf> {
    npm_file("android-apidemos@5.0.0", "apks/ApiDemos-debug.apk")
}

/// A dex file of version 039, from smali text in which each class begins at its `.class` line. Without `smali`, the
/// test is skipped.
///
/// # Panics
/// If the text does not assemble.
pub fn smali(text: &str) -> Option<Vec<u8>> {
    let mut assemble = Command::new(program("smali")?);
    let folder = tempfile::tempdir().unwrap();
    let lines: Vec<_> = text.lines().map(str::trim).skip_while(|line| !line.starts_with(".class ")).collect();
    for (number, class) in lines.chunk_by(|_, next| !next.starts_with(".class ")).enumerate() {
        fs::write(folder.path().join(format!("{number}.smali")), class.join("\n")).unwrap();
    }
    assemble.args(["assemble", "--api", "28", "--jobs", "1", "--output", "classes.dex", "."]);
    // It exits with 0 on an error too, but then writes no file.
    let said = assemble.current_dir(&folder).output().unwrap().stderr;
    let dex = fs::read(folder.path().join("classes.dex"));
    Some(dex.unwrap_or_else(|_| panic!("smali failed: {}", String::from_utf8_lossy(&said))))
}
