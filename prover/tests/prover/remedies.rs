//! Each class of a cycle is tried as the one to initialize first, whatever the analysis offers.

use clinit_analysis::hazards::Proof;
use clinit_testkit::jdks;

use crate::{early_reads::COPIED_INSTANCE, finding, prover};

/// Each trial is the class to initialize first, and a part of the reason if that fails.
fn assert_remedies(sources: &str, id: &str, trials: &[(&str, Option<&str>)]) {
    let Some(jdk) = jdks().pop() else { return };
    let library = jdk.compile(sources);
    let found = finding(&jdk, &[library.path().into()], id);
    let with_first = |(first, _): &(&str, _)| {
        let mut finding = found.clone();
        let class = finding.initialize_first.insert(found.classes[0].clone());
        (class.name, class.compiled) = (first.to_string(), first.to_string());
        finding
    };
    let mut findings: Vec<_> = trials.iter().map(with_first).collect();
    prover(&jdk, library.path()).prove_all(&mut findings, |_| {});
    for (finding, (first, failure)) in findings.iter().zip(trials) {
        assert_eq!(finding.proof, Proof::Proved);
        match (&finding.remedy_proof, failure) {
            (Proof::Proved, None) => {}
            (Proof::Unproved(reason), Some(part)) if reason.contains(part) => {}
            (other, _) => panic!("with {first} first: {other:?}"),
        }
    }
}

#[test]
fn a_remedy_for_a_deadlock_must_neither_throw_nor_hang() {
    let sources = "
        // a/A.java
        package a;
        public class A { static { B.touch(); } public static final Object NAME = new Object(); }
        // a/B.java
        package a;
        public class B { static final int HASH = A.NAME.hashCode(); public static void touch() {} }";
    let throws = Some("initialization threw java.lang.NullPointerException");
    let trials = [("a.B", None), ("a.A", throws), ("java.lang.Object", Some("the threads still hang"))];
    assert_remedies(sources, "cycle:a.A", &trials);
}

#[test]
fn a_remedy_for_an_early_read_must_leave_none() {
    let trials = [("a.Codec", None), ("a.Plain", Some("INSTANCE is still read before it is set"))];
    assert_remedies(COPIED_INSTANCE, "early-read:a.Codec", &trials);
}
