//! What is a deadlock, and what only looks like one.

use clinit_dump::{Gap, Hang, Inference, Remedy, Verdict};

use crate::{explain, summary};

/// A whole dump of HotSpot. Each thread is its name, its state and the lines of its stack, parted by `;`.
fn hang(threads: &[&str], ending: &str) -> Hang {
    let thread = |(number, text): (usize, &&str)| {
        let mut parts = text.split(';').map(str::trim);
        let (name, state) = (parts.next().unwrap(), parts.next().unwrap());
        let (status, state) =
            if state == "CLASS" { ("in Object.wait()", "RUNNABLE") } else { ("runnable", state) };
        let line = |part: &str| match part.strip_prefix("awaits ") {
            Some(class) => format!("- waiting on the Class initialization monitor for {class}\n"),
            None if part.starts_with('-') => format!("{part}\n"),
            None => format!("at {part}(A.java:1)\n"),
        };
        let stack: String = parts.map(line).collect();
        format!("\"{name}\" #{number} tid=0x1 nid=0x1 {status}\njava.lang.Thread.State: {state}\n{stack}")
    };
    let threads: String = threads.iter().enumerate().map(thread).collect();
    explain(&format!("Full thread dump\n{threads}JNI global refs: 1\n{ending}"))
}

const SLEEPS_IN_A: &str = "slow; TIMED_WAITING; java.lang.Thread.sleep; A.<clinit>";
const AWAITS_A: &str = "user; CLASS; User.run; awaits A";
const JOINS_IN_A: &str = "a; WAITING; java.lang.Object.wait; java.lang.Thread.join; A.<clinit>";

fn parked_on(lock: &str) -> String {
    format!(
        "WAITING; sun.misc.Unsafe.park; - parking to wait for <{lock}> (a java.util.concurrent.locks.ReentrantLock$FairSync); \
         java.util.concurrent.locks.ReentrantLock.lock"
    )
}

#[test]
fn a_slow_initializer_is_named_with_its_waiters() {
    let hang = hang(&[SLEEPS_IN_A, AWAITS_A, "old; CLASS; User.run", "older; CLASS; User.run"], "");
    let [open] = &hang.initializers[..] else { panic!("{hang:?}") };
    assert_eq!((hang.verdict, &*open.class, &*open.thread), (Verdict::NoCycle, "A", "slow"));
    assert_eq!(open.waiters, ["old", "older", "user"]);
    assert_eq!(open.inferred_waiters, ["old", "older"]);
}

#[test]
fn those_behind_a_cycle_come_after_it() {
    let hang = hang(&[AWAITS_A, "w; CLASS; B.<clinit>; awaits A", "w; CLASS; A.<clinit>; awaits B"], "");
    assert_eq!(summary(&hang.deadlock), ["w #1 > A > w #2", "w #2 > B > w #1", "user > A > w #2"]);
    assert_eq!(hang.deadlock.iter().map(|wait| wait.cycle).collect::<Vec<_>>(), [Some(0), Some(0), None]);
    assert!(matches!(&hang.remedies[..], [Remedy::MoveUse { is_subclass: false, .. }]));
}

#[test]
fn unnamed_waits_are_a_deadlock_only_if_nobody_else_can_be_the_holder() {
    let pair = ["b; CLASS; B.<clinit>", "c; CLASS; C.<clinit>"];
    assert_eq!(summary(&hang(&pair, "").deadlock), ["b > C > c", "c > B > b"]);
    let with_third = hang(&[pair[0], pair[1], SLEEPS_IN_A], "");
    assert_eq!((with_third.verdict, with_third.possible.len()), (Verdict::Undecided, 2));
}

#[test]
fn a_class_without_a_holder_leaves_it_undecided() {
    let hang = hang(&[AWAITS_A], "");
    assert_eq!((hang.verdict, hang.gaps), (Verdict::Undecided, vec![Gap::ClassHolder("user".into())]));
}

#[test]
fn a_monitor_is_free_while_its_thread_is_in_wait() {
    let blocked = "a; BLOCKED; A.<clinit>; - waiting to lock <0x1> (a M)";
    let waits = "w; WAITING; java.lang.Object.wait; - waiting on <0x1> (a M); W.run; - locked <0x1> (a M)";
    let compiled = "c; WAITING; java.lang.Object.wait; - waiting on <no object reference available>; W.run; - locked <0x1> (a M)";
    let owner = "o; CLASS; O.run; awaits A; - locked <0x1> (a M)";
    assert_eq!(summary(&hang(&[blocked, waits, compiled, owner], "").deadlock), ["a > M > o", "o > A > a"]);
}

#[test]
fn a_lock_without_a_listed_owner_is_inferred_only_from_a_lone_suspect() {
    let (parked, suspect) =
        (format!("a; {}; Store.add; A.<clinit>", parked_on("0x1")), "s; CLASS; Store.get; awaits A");
    let alone = hang(&[&parked, suspect], "");
    assert_eq!((alone.verdict, alone.deadlock[0].inference), (Verdict::Deadlock, Some(Inference::SameClass)));
    assert_eq!(hang(&[&parked, suspect, "busy; RUNNABLE; Store.sort"], "").verdict, Verdict::Undecided);
    let listed =
        "busy; RUNNABLE; Other.run; - locked <0x1> (a java.util.concurrent.locks.ReentrantLock$FairSync)";
    assert_eq!(hang(&[&parked, suspect, listed], "").verdict, Verdict::NoCycle);
}

#[test]
fn locks_alone_are_a_deadlock_only_if_the_jvm_says_so() {
    let threads =
        [format!("x; {}; Bank.pay", parked_on("0x1")), format!("y; {}; Bank.pay", parked_on("0x2"))];
    let threads = threads.each_ref().map(String::as_str);
    assert_eq!(hang(&threads, "").verdict, Verdict::NoCycle);
    let entry = |waiter, lock, owner| {
        format!(
            "\"{waiter}\":\n  waiting for ownable synchronizer {lock}, (a java.util.concurrent.locks.ReentrantLock$FairSync),\n  \
             which is held by \"{owner}\"\n"
        )
    };
    let found = hang(
        &threads,
        &format!("Found one Java-level deadlock:\n{}{}", entry("x", "0x1", "y"), entry("y", "0x2", "x")),
    );
    assert_eq!((found.remedies, found.deadlock[0].inference), (vec![Remedy::OrderLocks], None));
}

#[test]
fn a_join_is_a_deadlock_only_if_the_joined_thread_is_the_waiter() {
    let worker = "worker; TIMED_WAITING; java.lang.Thread.sleep; Worker.run";
    let own_task = "task; CLASS; A$1.run; awaits A";
    assert_eq!(
        summary(&hang(&[JOINS_IN_A, own_task, worker], "").deadlock),
        ["a > task > task", "task > A > a"]
    );
    assert_eq!(hang(&[JOINS_IN_A, AWAITS_A], "").deadlock[0].inference, Some(Inference::Elimination));
    let unknown = hang(&[JOINS_IN_A, AWAITS_A, worker], "");
    assert_eq!((unknown.verdict, unknown.gaps), (Verdict::NoCycle, vec![Gap::Signaller("a".into())]));
    assert_eq!(
        hang(&[&JOINS_IN_A.replace("WAITING", "TIMED_WAITING"), own_task], "").verdict,
        Verdict::NoCycle
    );
}

#[test]
fn a_wait_is_followed_through_a_thread_that_holds_nothing() {
    let middle = "m; WAITING; sun.misc.Unsafe.park; java.util.concurrent.FutureTask.get; A$1.run";
    let last = "z; CLASS; Job.call; awaits A; java.util.concurrent.FutureTask.run";
    let expected = ["a > m > m", "m > java.util.concurrent.FutureTask > z", "z > A > a"];
    assert_eq!(summary(&hang(&[JOINS_IN_A, middle, last], "").deadlock), expected);
}

#[test]
fn a_thread_that_stands_at_a_hidden_lambda_waits_for_its_class() {
    let dump = r#"
        "a" Id=1 WAITING
            at jdk.internal.misc.Unsafe.park(Native Method)
            at java.util.concurrent.CountDownLatch.await(CountDownLatch.java:230)
            at A.<clinit>(A.java:5)
        "task" Id=2 RUNNABLE
            at java.lang.Thread.run(Thread.java:1474)"#;
    assert_eq!(
        summary(&explain(dump).deadlock),
        ["a > java.util.concurrent.CountDownLatch > task", "task > A > a"]
    );
}

#[test]
fn the_search_says_when_it_gives_up() {
    let threads: Vec<_> = (0..3000).map(|number| format!("t{number}; CLASS; User.run")).collect();
    let threads: Vec<_> = threads.iter().map(String::as_str).chain([SLEEPS_IN_A]).collect();
    let hang = hang(&threads, "");
    assert_eq!((hang.verdict, hang.gaps.contains(&Gap::TooManyWaits)), (Verdict::Undecided, true));
}

#[test]
fn two_classes_with_one_hash_are_two_locks() {
    let dump = r#"
        "main" prio=5 tid=1 Blocked
          at a.C.run(C.java:2)
          - waiting to lock <0x05a7c3e0> (a java.lang.Class<a.C>)
          at a.B.<clinit>(B.java:1)
          - locked <0x05a7c3e0> (a java.lang.Class<a.D>)"#;
    assert_eq!(summary(&explain(dump).deadlock), [""; 0]);
}
