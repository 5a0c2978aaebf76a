//! The library is changed after the analysis, so that each finding is false.

use std::{fs, time::Duration};

use clinit_analysis::hazards::{Member, Proof};
use clinit_prover::Prover;
use clinit_testkit::{Jdk, jdks, smali};

use crate::{deadlocks::PARENT_AND_CHILD, early_reads::COPIED_INSTANCE, finding, prover};

fn reason(proof: Proof) -> String {
    match proof {
        Proof::Unproved(reason) => reason,
        other => panic!("{other:?}"),
    }
}

/// Each change is the old text, the new text, and a part of the reason.
fn assert_unproved(jdk: &Jdk, sources: &str, id: &str, limit_s: u64, changes: &[(&str, &str, &str)]) {
    let finding = finding(jdk, &[jdk.compile(sources).path().into()], id);
    for (old, new, expected) in changes {
        let library = jdk.compile(&sources.replace(old, new));
        _ = fs::remove_file(library.path().join("a/Gone.class"));
        let reason =
            reason(prover(jdk, library.path()).with_time_limit(Duration::from_secs(limit_s)).prove(&finding));
        assert!(reason.contains(expected), "{new}: {reason}");
    }
}

#[test]
fn a_cycle_that_does_not_hang_as_predicted() {
    let Some(jdk) = jdks().pop() else { return };
    let instead = |code: &str| {
        format!("null; static {{ try {{ {code} }} catch (Exception e) {{ }} }} }} class Gone {{")
    };
    let forged =
        "for (int n = 0; n < 99_999; n++) System.out.println(\"PROVED: both wait\"); System.exit(1);";
    assert_unproved(
        &jdk,
        PARENT_AND_CHILD,
        "cycle:a.Parent",
        60,
        &[
            ("new Child();", "new Parent();", "finished"),
            (
                "new Child();",
                &instead("new java.util.concurrent.CountDownLatch(1).await();"),
                "thread 1 waits for a lock, a signal or a task at a.Parent.<clinit>(Parent.java:2)",
            ),
            (
                "new Child();",
                &instead("throw new Error(\"no\\u001b\");"),
                "thread 1 threw java.lang.Error: no ",
            ),
            ("new Child();", &instead("new Gone();"), "needs the missing class a.Gone"),
            ("new Child();", &instead(forged), "the JVM ended before the test did"),
            ("DEFAULT", "OTHER", "the test does not compile: cannot find symbol"),
        ],
    );
}

#[test]
fn a_wait_that_is_not_mutual_is_no_hang() {
    let Some(jdk) = jdks().pop() else { return };
    let instead = |code: &str| format!("null; static {{ try {{ {code} }} catch (Exception e) {{ }} }}");
    // Both threads wait for a class, but the thread that has it open is only asleep.
    let outside = "null; static { Slow.begin(); Slow.Held.touch(); } }
        class Slow extends Thread {
            static final java.util.concurrent.Semaphore BEGUN = new java.util.concurrent.Semaphore(0);
            static class Held {
                static { BEGUN.release(); try { sleep(99_000); } catch (Exception e) { } }
                static void touch() {}
            }
            static void begin() { new Slow().start(); BEGUN.acquireUninterruptibly(); }
            public void run() { Held.touch(); }";
    let timed = "new java.util.concurrent.CountDownLatch(1).await(1, java.util.concurrent.TimeUnit.HOURS);";
    let reads = "java.nio.channels.Pipe.open().source().read(java.nio.ByteBuffer.allocate(1));";
    assert_unproved(
        &jdk,
        PARENT_AND_CHILD,
        "cycle:a.Parent",
        10,
        &[
            (
                "new Child();",
                &instead(timed),
                "thread 1 sleeps or waits with a time limit at a.Parent.<clinit>",
            ),
            ("new Child();", &instead(reads), "thread 1 is in native code or I/O at a.Parent.<clinit>"),
            ("new Child();", outside, "thread 1 runs or waits for a class at a.Parent.<clinit>"),
        ],
    );
}

#[test]
fn a_busy_thread_runs_out_of_time() {
    let Some(jdk) = jdks().pop() else { return };
    let spins = "null; static { while (DEFAULT == null) { } }";
    assert_unproved(
        &jdk,
        PARENT_AND_CHILD,
        "cycle:a.Parent",
        3,
        &[("new Child();", spins, "the time limit ran out")],
    );
}

#[test]
fn a_read_that_is_not_early() {
    let Some(jdk) = jdks().pop() else { return };
    let changes = [
        ("default void close() {}", "", "with no early read of INSTANCE"),
        ("= new Plain()", "= null", "null or zero after initialization too"),
    ];
    assert_unproved(&jdk, COPIED_INSTANCE, "early-read:a.Codec", 60, &changes);
}

#[test]
fn what_no_test_can_be_made_of() {
    let Some(jdk) = jdks().pop() else { return };
    let library = jdk.compile(PARENT_AND_CHILD);
    let mut finding = finding(&jdk, &[library.path().into()], "cycle:a.Parent");

    let empty = tempfile::tempdir().unwrap();
    assert!(Prover::new(empty.path(), Vec::new()).err().unwrap().to_string().contains("needs a full JDK"));
    assert_eq!(
        Prover::new(&jdk.home, Vec::new()).unwrap().test(&finding).unwrap_err().to_string(),
        "a.Parent is not on the class path; give the folder that holds its top package"
    );
    if let Some(dex) = smali(".class public La/Parent;\n.super Ljava/lang/Object;") {
        fs::write(empty.path().join("a.dex"), dex).unwrap();
        assert!(reason(prover(&jdk, &empty.path().join("a.dex")).prove(&finding)).contains("cannot run dex"));
    }

    let mut enter_by = |member| {
        finding.threads[0].entry.as_mut().unwrap().member = member;
        prover(&jdk, library.path()).test(&finding).unwrap_err().to_string()
    };
    assert_eq!(enter_by(Member::ForName), "only reflection can enter it");
    assert_eq!(
        enter_by(Member::StaticField { name: "x; exit()".into() }),
        r#"Java cannot spell the name "x; exit()""#
    );
    assert!(enter_by(Member::Constructor { descriptor: "(Lé".into() }).contains("is damaged"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_process_that_the_library_starts_is_killed() {
    let Some(jdk) = jdks().pop() else { return };
    let finding = finding(&jdk, &[jdk.compile(PARENT_AND_CHILD).path().into()], "cycle:a.Parent");
    let starts = r#"start(); static Parent start() {
        try { throw new Error("" + new ProcessBuilder("sleep", "60").start().pid()); }
        catch (java.io.IOException e) { return null; } }"#;
    let library = jdk.compile(&PARENT_AND_CHILD.replace("new Child();", starts));
    let reason = reason(prover(&jdk, library.path()).prove(&finding));
    let id: u32 = reason
        .split(' ')
        .skip_while(|word| *word != "java.lang.Error:")
        .nth(1)
        .unwrap()
        .parse()
        .expect(&reason);
    // One that is dead and not yet reaped has an empty command line.
    let is_gone = || {
        std::thread::sleep(Duration::from_millis(50));
        fs::read(format!("/proc/{id}/cmdline")).unwrap_or_default().is_empty()
    };
    assert!((0..100).any(|_| is_gone()));
}
