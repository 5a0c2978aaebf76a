//! A JVM's verifier accepts the classes of the JDK and of real libraries after rewriting.

use std::{env, fs, path::Path, process::Command};

use clinit_testkit::{
    Jdk, jdks,
    libraries::{self, LINKER, unlinkable},
    stdout_of,
};

use crate::instrument_folder;

const HOOK: &str = r#"
// hook/Hook.java
package hook;
public class Hook {
    public static void enter() {}
    public static void exit() {}
    public static Throwable thrown(Throwable exception) { return exception; }
}"#;

/// Replaces the `nop` behind the call of `enter` by a `pop` of the empty stack.
fn spoil(folder: &Path, name: &str) {
    let path = folder.join(format!("{}.class", name.replace('.', "/")));
    let mut class = fs::read(&path).unwrap();
    let pool_count = u16::from_be_bytes([class[8], class[9]]);
    // The constants of `exit`, `thrown` and the frames follow that of `enter`.
    let after_enter = if class[7] < 50 { 7 } else { 10 };
    let [high, low] = (pool_count - 1 - after_enter).to_be_bytes();
    let call = class.windows(4).position(|code| code == [0xB8, high, low, 0]).unwrap();
    class[call + 3] = 0x57;
    fs::write(path, class).unwrap();
}

fn java_with(jdk: &Jdk, class_path: impl IntoIterator<Item = impl AsRef<std::ffi::OsStr>>) -> Command {
    let mut java = Command::new(jdk.tool("java"));
    java.arg("-cp").arg(env::join_paths(class_path).unwrap());
    java
}

#[test]
fn java_base_verifies_and_boots() {
    for jdk in jdks() {
        let (linker, folder) = (jdk.compile(&format!("{HOOK}{LINKER}")), tempfile::tempdir().unwrap());
        let mut extract = Command::new(jdk.tool("jimage"));
        extract.args(["extract", "--include", "regex:/java.base/.*class", "--dir"]).arg(folder.path());
        stdout_of(extract.arg(jdk.home.join("lib/modules")));
        let base = folder.path().join("java.base");
        fs::remove_file(base.join("module-info.class")).unwrap();
        let names = instrument_folder(&base);
        println!("JDK {}: {} initializers", jdk.version, names.len());
        assert!(names.len() > 1000);
        fs::rename(linker.path().join("hook"), base.join("hook")).unwrap();
        let link = |names: &[String]| {
            let patch = format!("--patch-module=java.base={}", base.display());
            unlinkable(java_with(&jdk, [linker.path()]).arg(patch), names)
        };
        assert_eq!(link(&names), [""; 0]);

        spoil(&base, "java.util.UUID");
        assert_eq!(link(&["java.util.UUID".into()]), ["java.util.UUID VerifyError"]);
    }
}

#[test]
fn real_libraries_verify() {
    let Some([jars, all]) = libraries::jars() else { return };
    let Some(jdk) = jdks().pop() else { return };
    let (linker, folder) = (jdk.compile(&format!("{HOOK}{LINKER}")), tempfile::tempdir().unwrap());
    for jar in jars {
        stdout_of(Command::new(jdk.tool("jar")).arg("xf").arg(jar).current_dir(&folder));
    }
    let names = instrument_folder(folder.path());
    println!("{} initializers", names.len());
    assert!(names.len() > 2000);
    let link = |first: &Path, names: &[String]| {
        let class_path = [first, linker.path()].into_iter().chain(all.iter().map(|jar| jar.as_path()));
        unlinkable(&mut java_with(&jdk, class_path), names)
    };
    // A few originals do not link either, for lack of an optional library.
    let unlinked = link(linker.path(), &names);
    println!("{unlinked:?}");
    assert!(unlinked.len() < 20 && unlinked.iter().all(|line| line.ends_with(" NoClassDefFoundError")));
    assert_eq!(link(folder.path(), &names), unlinked);

    let controls = ["antlr.Tool", "clojure.lang.RT", "scala.Predef$"].map(String::from);
    controls.iter().for_each(|name| spoil(folder.path(), name));
    assert_eq!(link(folder.path(), &controls), controls.map(|name| format!("{name} VerifyError")));
}
