//! Threads that wake each other.

use std::fs;

use clinit_runtime::{Scenario, Step};

use crate::support::{MS, Replay, on_each_jdk};

/// `Slow` begins only once the main thread is waiting, however busy the machine is.
const HELPERS: &str = r#"
    class Help {
        static final Thread MAIN = Thread.currentThread();
        static void nap(long ms) { try { Thread.sleep(ms); } catch (InterruptedException e) {} }
        static void untilIdle(Thread thread) { while (!thread.getState().name().endsWith("WAITING")) Thread.yield(); }
        static Object slow() { untilIdle(MAIN); return new Slow(); }
    }
    class Slow { static { Help.nap(60); } }
    class Early { static { Help.nap(60); } }"#;

fn with_helpers(source: &str) -> String {
    format!("import java.util.concurrent.*; import java.util.concurrent.locks.*; {source}{HELPERS}")
}

/// The signals and the awaits, each sorted.
fn events(scenario: &Scenario) -> [Vec<usize>; 2] {
    let mut events = [Vec::new(), Vec::new()];
    for step in scenario.all_steps() {
        match step {
            Step::Signal(event) => events[0].push(event.index()),
            Step::Await(event) => events[1].push(event.index()),
            _ => {}
        }
    }
    events.iter_mut().for_each(|events| events.sort());
    events
}

fn awaits(replay: &Replay, class: &str) -> usize {
    replay.steps(class).iter().filter(|step| matches!(step, Step::Await(_))).count()
}

#[test]
fn a_saving_passes_to_an_idle_pool_thread_and_back_through_its_future() {
    let source = r#"public class Main { public static void main(String[] args) throws Exception {
            Help.nap(0);
            Thread[] worker = new Thread[1];
            var pool = new ThreadPoolExecutor(1, 1, 1, TimeUnit.DAYS, new LinkedBlockingQueue<>(), task -> {
                (worker[0] = new Thread(task, "worker")).setDaemon(true);
                return worker[0];
            });
            pool.prestartCoreThread();
            Help.untilIdle(worker[0]);
            new Early();
            pool.submit(Help::slow).get();
            // The future is done before its thread waits again, and Java says that it waits before it parks.
            Help.untilIdle(worker[0]);
            Help.nap(60);
        } }"#;
    on_each_jdk(&with_helpers(source), |program| {
        let replay = program.record();
        assert_eq!((replay.thread("Slow"), replay.deadlock()), ("worker", vec![]));
        replay.assert_on_critical_path(program.folder, "Slow");
        replay.assert_on_critical_path(program.folder, "Early");
        let worker = replay.scenario.thread_steps(replay.class("Slow").thread);
        assert!(matches!(worker.last(), Some(Step::Sleep(_))), "it is idle at the exit");
        let [signals, awaits] = events(&replay.scenario);
        assert_eq!(signals, awaits);
    });
}

#[test]
fn a_saving_passes_through_monitors_latches_queues_and_locks() {
    let source = r#"public class Main {
        static void then(Runnable wake) { new Thread(() -> { Help.slow(); wake.run(); }).start(); }
        public static void main(String[] args) throws Exception {
            Help.nap(0);
            switch (args[0]) {
                case "notify" -> { synchronized (args) {
                    then(() -> { synchronized (args) { args.notify(); } }); args.wait(); } }
                case "notifyAll" -> { synchronized (args) {
                    Thread first = new Thread(() -> { synchronized (Main.class) {
                        try { Main.class.wait(); } catch (InterruptedException e) {} } });
                    first.start(); Help.untilIdle(first);
                    synchronized (Main.class) {
                        then(() -> { synchronized (Main.class) { Main.class.notifyAll(); } }); Main.class.wait(60_000); } } }
                case "latch" -> { var latch = new CountDownLatch(1); then(latch::countDown); latch.await(1, TimeUnit.DAYS); }
                case "queue" -> { var queue = new ArrayBlockingQueue<Object>(1); then(() -> queue.add(args)); queue.take(); }
                default -> {
                    var lock = new ReentrantLock();
                    new Thread(() -> { lock.lock(); Help.slow(); lock.unlock(); }).start();
                    while (!lock.isLocked()) Thread.yield();
                    lock.lock();
                }
            }
        } }"#;
    on_each_jdk(&with_helpers(source), |program| {
        for way in ["notify", "notifyAll", "latch", "queue", "lock"] {
            println!("through {way}");
            let replay = program.replay(&program.command().args(["Main", way]).output().unwrap(), 0);
            replay.assert_on_critical_path(program.folder, "Slow");
        }
    });
}

#[test]
fn only_a_wait_with_a_waker_is_an_await() {
    let source = r#"public class Main { public static void main(String[] args) throws Exception {
            Help.nap(0);
            Thread idle = new Thread() { public synchronized void run() { try { wait(); } catch (InterruptedException e) {} } };
            idle.setDaemon(true);
            idle.start();
            Help.untilIdle(idle);
            new TimesOut();
            Thread early = new Thread(() -> LockSupport.unpark(Help.MAIN));
            early.start();
            early.join();
            new HasPermit();
            new Unheard();
        } }
        class TimesOut { static {
            LockSupport.parkNanos(20_000_000);
            synchronized (Main.class) { try { Main.class.wait(20); } catch (InterruptedException e) {} }
        } }
        class HasPermit { static { LockSupport.park(); } }
        class Unheard { static {
            LockSupport.unpark(Help.MAIN); LockSupport.park();
            LockSupport.unpark(Help.MAIN);
            synchronized (Main.class) { Main.class.notifyAll(); }
        } }"#;
    on_each_jdk(&with_helpers(source), |program| {
        let replay = program.record();
        assert_eq!(["TimesOut", "HasPermit", "Unheard"].map(|class| awaits(&replay, class)), [0, 1, 0]);
        assert!(replay.class("TimesOut").timing.self_ns() >= 40 * MS);
        let [signals, awaits] = events(&replay.scenario);
        assert_eq!((signals, replay.deadlock()), (awaits, vec![]));
    });
}

#[test]
fn endless_hand_overs_are_thinned_out_and_a_long_wait_still_counts() {
    let source = r#"public class Main {
        static volatile int turn;
        static void play(int own, Thread other) {
            for (int i = 0; i < 30_000; i++) {
                while (turn != own) LockSupport.park();
                turn = 1 - own;
                LockSupport.unpark(other);
            }
        }
        public static void main(String[] args) throws Exception {
            Help.nap(0);
            Thread partner = new Thread(() -> play(1, Help.MAIN));
            partner.start();
            play(0, partner);
            partner.join();
            for (int i = 0; i < 1_000_000; i++) { LockSupport.unpark(Help.MAIN); LockSupport.park(); }
            var task = new FutureTask<>(Help::slow);
            new Thread(task).start();
            task.get();
        } }"#;
    on_each_jdk(&with_helpers(source), |program| {
        let replay = program.record();
        let [signals, awaits] = events(&replay.scenario);
        assert!(signals == awaits && (1000..16_000).contains(&signals.len()), "{}", signals.len());
        assert!(fs::metadata(program.folder.join("out.events")).unwrap().len() < 2 << 20);
        replay.assert_on_critical_path(program.folder, "Slow");
    });
}
