//! Hangs of more than two threads, and through what `java.util.concurrent` offers.

use clinit_testkit::jdks_from;

use crate::{assert_proved, assert_proved_in};

#[test]
fn three_threads_a_lock_a_latch_and_a_bin() {
    let sources = "
        // three/Doors.java
        package three;
        public class Doors {
            static final Object INNER = new Object(), OUTER = new Object();
            public static Object inner() { synchronized (INNER) { return Table.ROW; } }
            public static void both() { synchronized (OUTER) { synchronized (INNER) { } } }
        }
        // three/Table.java
        package three;
        public class Table { public static Object ROW; static { synchronized (Doors.OUTER) { ROW = 1; } } }
        // lock/Gate.java
        package lock;
        public class Gate {
            static final java.util.concurrent.locks.Lock LOCK = new java.util.concurrent.locks.ReentrantLock();
            public static Object get() { LOCK.lock(); try { return Key.ONE; } finally { LOCK.unlock(); } }
        }
        // lock/Key.java
        package lock;
        public class Key { public static Object ONE; static { Gate.LOCK.lock(); ONE = 1; Gate.LOCK.unlock(); } }
        // latch/Ready.java
        package latch;
        public class Ready {
            public static int count;
            static {
                java.util.concurrent.CountDownLatch done = new java.util.concurrent.CountDownLatch(1);
                new Thread(new Runnable() { public void run() { count++; done.countDown(); } }).start();
                try { done.await(); } catch (InterruptedException e) { }
            }
        }
        // bin/Cache.java
        package bin;
        public class Cache {
            static final java.util.concurrent.ConcurrentHashMap<String, Object> ALL = new java.util.concurrent.ConcurrentHashMap<>();
            public static Object get() { return ALL.computeIfAbsent(\"key\", key -> Value.ONE); }
        }
        // bin/Value.java
        package bin;
        public class Value { public static Object ONE = 1; static { Cache.ALL.put(\"key\", ONE); } }";
    assert_proved(
        sources,
        &[
            ("monitor:three.Table", "Thread 3 enters by"),
            ("monitor:lock.Key", "It waits for lock.Gate.LOCK"),
            ("task:latch.Ready", "Thread 2 runs the task"),
            ("monitor:bin.Value", "bin.Cache.get();"),
        ],
    );
}

#[test]
fn virtual_threads_and_closing_an_executor() {
    let sources = "
        // a/Joins.java
        package a;
        public class Joins {
            public static int count;
            static { try { Thread.ofVirtual().start(() -> count++).join(); } catch (InterruptedException e) { } }
        }
        // a/Closes.java
        package a;
        public class Closes {
            public static int count;
            static { try (var pool = java.util.concurrent.Executors.newFixedThreadPool(1)) { pool.execute(() -> count++); } }
        }
        // a/ClosesVirtual.java
        package a;
        public class ClosesVirtual {
            public static int count;
            static { try (var pool = java.util.concurrent.Executors.newVirtualThreadPerTaskExecutor()) { pool.execute(() -> count++); } }
        }";
    let expected = ["task:a.Joins", "task:a.Closes", "task:a.ClosesVirtual"].map(|id| (id, "runs the task"));
    for jdk in jdks_from(21) {
        assert_proved_in(&jdk, &[jdk.compile(sources).path().into()], &expected);
    }
}
