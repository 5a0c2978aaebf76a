//! `clinit check` beside the tools that read the same code, and its memory on a whole JDK.

use std::{path::Path, process::Command};

use clinit_benches::{
    clinit_binary,
    figures::{Table, count, judged, time},
    footprint, is_smoke_test, run_quietly, side_by_side,
};
use clinit_testkit::{espresso_apk, jdks, program};
use criterion::Criterion;

const GUAVA: &str = "/usr/share/java/guava.jar";

fn main() {
    let (jdks, Some(apk), Some(dexdump)) = (jdks(), espresso_apk(), program("dexdump")) else { return };
    let (clinit, Some(oldest)) = (clinit_binary(), jdks.first()) else { return };
    let check = |input: &Path| {
        let mut command = Command::new(&clinit);
        oldest.select(&mut command).arg("check").arg(input);
        command
    };
    let mut criterion = Criterion::default().configure_from_args();
    let mut table = Table::new("check", "Input | Peer | `check` | The peer | Ratio | Target");
    for (name, input, peer, flag, target) in [
        ("Guava", Path::new(GUAVA), oldest.tool("jdeps"), "-v", 0.2),
        ("The Espresso APK", &apk, dexdump, "-d", 1.0),
    ] {
        let run_peer = || run_quietly(Command::new(&peer).arg(flag).arg(input));
        let ratio = side_by_side(
            &mut criterion,
            &format!("check: {name}"),
            || run_quietly(&mut check(input)),
            run_peer,
        );
        let peer = peer.file_name().expect("a program").display();
        table.row(format!(
            "{name} | `{peer} {flag}` | {} | {} | {target}",
            ratio.times(),
            ratio.against(target)
        ));
    }
    table.publish();

    let mut table = Table::new("check-jdk", "Input | `check` | Peak memory");
    table.row("Target | | 1,024 MiB");
    for jdk in jdks.iter().filter(|_| !is_smoke_test()) {
        let took = footprint(check(&jdk.home).arg("--no-jdk"));
        let peak = judged(format!("{} MiB", count(took.mib)), took.mib < 1024);
        table.row(format!("All of JDK {} | {} | {peak}", jdk.version, time(took.seconds)));
    }
    table.publish();
}
