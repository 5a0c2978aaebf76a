//! Android programs for tests: real ones from npm, and small ones from smali text.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    process::Command,
};

use crate::{program, skip, stdout_of};

/// The Espresso driver's test APK: 17 dex files, much of them Kotlin. Without it, the test is skipped.
pub fn espresso_apk() -> Option<PathBuf> {
    let inside = "espresso-server/app/build/outputs/apk/androidTest/debug/app-debug-androidTest.apk";
    npm_file("appium-espresso-driver@9.3.6", inside)
}

/// Android's API demos: an APK with one dex file. Without it, the test is skipped.
pub fn api_demos_apk() -> Option<PathBuf> {
    npm_file("android-apidemos@5.0.0", "apks/ApiDemos-debug.apk")
}

/// One file of an npm package, given as `name@version`, kept in `.cache/npm/`. Nothing in the package is run.
/// If it cannot be fetched, the test is skipped.
///
/// # Panics
/// If the package has no such file.
pub fn npm_file(package: &str, inside: &str) -> Option<PathBuf> {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let folder = workspace.join(".cache/npm").join(package);
    fs::create_dir_all(&folder).unwrap();
    // Tests that run at once take turns, and a file appears only when it is whole.
    let turn = File::create(folder.join("lock")).unwrap();
    turn.lock().unwrap();
    let member = Path::new("package").join(inside);
    let file = folder.join(&member);
    if !file.exists() {
        let scratch = tempfile::tempdir_in(&folder).unwrap();
        let mut pack = Command::new(program("npm")?);
        pack.args(["pack", "--ignore-scripts", "--loglevel=error", package]).current_dir(&scratch);
        let packed = pack.output().unwrap();
        if !packed.status.success() {
            skip(&format!("the npm package {package}: {}", String::from_utf8_lossy(&packed.stderr).trim()));
            return None;
        }
        let archive = String::from_utf8_lossy(&packed.stdout);
        stdout_of(Command::new("tar").args(["-xzf", archive.trim()]).arg(&member).current_dir(&scratch));
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::rename(scratch.path().join(&member), &file).unwrap();
    }
    Some(file)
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
