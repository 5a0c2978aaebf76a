//! Generated libraries are raced on a JVM, with no help from the analysis. None that hangs may pass the check.
//! `CLINIT_TEST_SEED` gives other libraries.

mod library;

use std::{collections::BTreeSet, env, process::Command};

use clinit_analysis::hazards::{Hazard, Reach};
use clinit_testkit::{jdks, stdout_of};
use fastrand::Rng;

use crate::hazards;

const LIBRARIES: usize = 60;

#[test]
fn no_library_that_hangs_passes_in_silence() {
    let Some(jdk) = jdks().pop() else { return };
    let seed = env::var("CLINIT_TEST_SEED").map_or(1, |seed| seed.parse().expect("a number"));
    let mut random = Rng::with_seed(seed);
    let sources: Vec<_> = (0..LIBRARIES).map(|number| library::source(number, &mut random)).collect();
    let classes = jdk.compile(&(sources.concat() + library::PAUSE));
    let racer = jdk.compile(&format!("// Racer.java\n{}", include_str!("Racer.java")));

    let mut java = Command::new(jdk.tool("java"));
    java.args(["-Xss256k", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp"]).arg(racer.path());
    let printed = stdout_of(java.arg("Racer").arg(classes.path()).arg(LIBRARIES.to_string()));
    let hangs = printed.lines().map(|line| line.split_once(' ').unwrap());
    let hangs: Vec<(usize, _)> = hangs.map(|(number, how)| (number.parse().unwrap(), how)).collect();
    let hung: BTreeSet<_> = hangs.iter().map(|(number, _)| *number).collect();
    println!("seed {seed}: {} of {LIBRARIES} libraries hung", hung.len());
    assert!((LIBRARIES / 5..=LIBRARIES * 4 / 5).contains(&hung.len()), "{} libraries hung", hung.len());

    let found = hazards(&jdk, &[classes.path().into()], Reach::Public);
    let deadlocks = found.findings.iter().chain(&found.possible).filter(|it| it.hazard != Hazard::EarlyRead);
    let packages: BTreeSet<_> =
        deadlocks.flat_map(|it| &it.classes).filter_map(|class| class.name.split('.').next()).collect();
    let is_reported = |number: &usize| packages.contains(&*format!("p{number}"));
    let missed: Vec<_> = hung.iter().filter(|number| !is_reported(number)).collect();
    if let Some(&&smallest) = missed.iter().min_by_key(|&&&number| sources[number].len()) {
        let how = hangs.iter().find(|(number, _)| *number == smallest).unwrap().1;
        panic!("seed {seed}: {missed:?} hang unreported. The smallest, {how}:\n{}", sources[smallest]);
    }
    // An analysis that reported every library would pass too.
    let quiet = (0..LIBRARIES).filter(|number| !is_reported(number)).count();
    assert!(quiet >= (LIBRARIES - hung.len()) / 2, "{} hung, and only {quiet} are not reported", hung.len());
}
