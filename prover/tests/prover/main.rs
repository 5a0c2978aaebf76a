//! Findings of the real analysis, tried on real JVMs.

mod arguments;
mod callbacks;
mod conditions;
mod deadlocks;
mod early_reads;
mod generated;
mod libraries;
mod remedies;
mod unproved;
mod waits;

use std::path::{Path, PathBuf};

use clinit_analysis::hazards::{Finding, Hazards, Proof, Reach};
use clinit_bytecode::{Paths, Program};
use clinit_prover::Prover;
use clinit_testkit::{Jdk, jdks};

fn hazards(jdk: &Jdk, class_path: &[PathBuf], reach: Reach) -> Hazards {
    let program = Program::read(&Paths::new(class_path).with_jdk(jdk.home.clone())).unwrap();
    Hazards::find(&program, reach)
}

/// With the possible hazards.
fn findings(jdk: &Jdk, class_path: &[PathBuf], reach: Reach) -> Vec<Finding> {
    let found = hazards(jdk, class_path, reach);
    [found.findings, found.possible].concat()
}

fn finding(jdk: &Jdk, class_path: &[PathBuf], id: &str) -> Finding {
    let all = findings(jdk, class_path, Reach::Reflection);
    all.iter().find(|finding| finding.id == id).unwrap_or_else(|| panic!("no {id} in {all:#?}")).clone()
}

fn prover(jdk: &Jdk, classes: &Path) -> Prover {
    Prover::new(&jdk.home, vec![classes.into()]).unwrap()
}

/// On each JDK, proves the finding of each id, and sees that its test has the text beside the id.
fn assert_proved(sources: &str, expected: &[(&str, &str)]) {
    for jdk in jdks() {
        assert_proved_in(&jdk, &[jdk.compile(sources).path().into()], expected);
    }
}

fn assert_proved_in(jdk: &Jdk, class_path: &[PathBuf], expected: &[(&str, &str)]) {
    let mut found = findings(jdk, class_path, Reach::Reflection);
    let ids: Vec<_> = found.iter().map(|finding| finding.id.clone()).collect();
    found.retain(|finding| expected.iter().any(|(id, _)| finding.id == *id));
    let (prover, mut done) = (Prover::new(&jdk.home, class_path.to_vec()).unwrap(), 0);
    prover.prove_all(&mut found, |_| done += 1);
    for (id, text) in expected {
        let finding =
            found.iter().find(|finding| finding.id == *id).unwrap_or_else(|| panic!("no {id} in {ids:?}"));
        let source = prover.test(finding).unwrap().source;
        let head = source.split("// The rest").next().unwrap();
        assert_eq!(finding.proof, Proof::Proved, "on {}:\n{head}", jdk.version);
        assert!(!matches!(finding.remedy_proof, Proof::Unproved(_)), "{id}: {:?}", finding.remedy_proof);
        assert!(head.contains(text), "no {text} in\n{head}");
    }
    assert_eq!(done, expected.len());
}
