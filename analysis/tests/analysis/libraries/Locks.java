package p;

import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.*;
import java.util.function.*;

/** In each case the initializer of `T` calls `add`, and `get` needs `T`. */
public class Locks {
    public static class SureReentrant { private static final Lock LOCK = new ReentrantLock(); public static class T { public static int x; static { add(); } }
        static void add() { LOCK.lock(); LOCK.unlock(); } public static int get() { LOCK.lock(); try { return T.x; } finally { LOCK.unlock(); } } }
    public static class SureHelpers { private static final Lock LOCK = new ReentrantLock(); public static class T { public static int x; static { add(); } }
        private static void enter() { LOCK.lock(); } private static void leave() { LOCK.unlock(); }
        static void add() { enter(); leave(); } public static int get() { enter(); try { return T.x; } finally { leave(); } } }
    public static class SureWriter { private static final ReadWriteLock LOCK = new ReentrantReadWriteLock(); public static class T { public static int x; static { add(); } }
        static void add() { LOCK.writeLock().lock(); LOCK.writeLock().unlock(); }
        public static int get() { LOCK.readLock().lock(); try { return T.x; } finally { LOCK.readLock().unlock(); } } }
    public static class SafeReaders { private static final Lock READ = new ReentrantReadWriteLock().readLock(); public static class T { public static int x; static { add(); } }
        static void add() { READ.lock(); READ.unlock(); } public static int get() { READ.lock(); try { return T.x; } finally { READ.unlock(); } } }
    public static class SafeTry { private static final Lock LOCK = new ReentrantLock(); public static class T { public static int x; static { add(); } }
        static void add() { if (LOCK.tryLock()) LOCK.unlock(); } public static int get() { LOCK.lock(); try { return T.x; } finally { LOCK.unlock(); } } }
    public static class SafeUnlocked { private static final Lock LOCK = new ReentrantLock(); public static class T { public static int x; static { add(); } }
        static void add() { LOCK.lock(); LOCK.unlock(); } public static int get() { add(); return T.x; } }
    public static class SurePermit { private static final Semaphore ONE = new Semaphore(1); public static class T { public static int x; static { add(); } }
        static void add() { ONE.acquireUninterruptibly(); ONE.release(); }
        public static int get() { ONE.acquireUninterruptibly(); try { return T.x; } finally { ONE.release(); } } }
    public static class SureInField { private static final SureInField IT = new SureInField(); private final Object lock = new Object();
        public static class T { public static int x; static { IT.add(); } } private SureInField() {} public static SureInField it() { return IT; }
        void add() { synchronized (lock) {} } public int get() { synchronized (lock) { return T.x; } } }
    public static class SureCallback { private static final Object LOCK = new Object(); public static class T { public static int x; static { locked(() -> 0); } }
        static int locked(IntSupplier code) { synchronized (LOCK) { return code.getAsInt(); } } public static int get() { return locked(() -> T.x); } }
    public static class SureString { public static class T { public static int x; static { synchronized ("a lock") {} } }
        public static int get() { synchronized ("a lock") { return T.x; } } }
    public static class SureWrapped { private static final Map<String, Integer> MAP = Collections.synchronizedMap(new HashMap<>());
        public static class T { public static int x; static { MAP.put("a", 1); } } public static int get() { return MAP.computeIfAbsent("b", key -> T.x); } }
    public static class MayBin { private static final Map<String, Integer> MAP = new ConcurrentHashMap<>();
        public static class T { public static int x; static { MAP.put("a", 1); } } public static int get() { return MAP.computeIfAbsent("a", key -> T.x); } }
    public static class MayLatch { private static final CountDownLatch READY = new CountDownLatch(1);
        public static class T { public static int x; static { try { READY.await(); } catch (InterruptedException e) { throw new Error(e); } } }
        public static void get() { T.x++; READY.countDown(); } }
    public static class SafeLatch { private static final CountDownLatch READY = new CountDownLatch(1);
        public static class T { public static int x; static { try { READY.await(); } catch (InterruptedException e) { throw new Error(e); } } }
        public static void get() { READY.countDown(); T.x++; } }
    public static class SureInInitializer { static final Object LOCK = new Object(); public static class T { public static int x; static { synchronized (LOCK) {} } }
        public static class U { public static int y; static { synchronized (LOCK) { y = T.x; } } } }
    public static class SureFourThreads { static final Object A = new Object(), B = new Object(), C = new Object();
        public static class T { public static int x; static { synchronized (A) {} } } public static int get() { synchronized (C) { return T.x; } }
        public static void ab() { synchronized (A) { synchronized (B) {} } } public static void bc() { synchronized (B) { synchronized (C) {} } } }

    public static class SafeCompareAndSet { private static final AtomicBoolean BEGUN = new AtomicBoolean(); public static class T { public static int x; static { get(); } }
        private static boolean isFirst() { return !BEGUN.getAndSet(true); }
        public static void get() { if (isFirst()) synchronized (SafeCompareAndSet.class) { T.x++; } } }
    public static class SafeTestAndSet { private static final Object FLAG = new Object(), LOCK = new Object(); private static boolean begun;
        public static class T { public static int x; static { get(); } }
        public static void get() { synchronized (FLAG) { if (begun) return; begun = true; } synchronized (LOCK) { T.x++; } } }
    public static class SureOneGuarded { private static final AtomicBoolean BEGUN = new AtomicBoolean();
        public static class T { public static int x; static { add(); } } static synchronized void add() {}
        public static void get() { if (BEGUN.compareAndSet(false, true)) synchronized (SureOneGuarded.class) { T.x++; } } }
    public static class SureFlagInside { private static boolean begun; public static class T { public static int x; static { get(); } }
        public static synchronized void get() { if (begun) return; begun = true; T.x++; } }

    public static class MayLoader { public static class T { public static int x; static { ServiceLoader.load(Runnable.class).findFirst(); } }
        public static class Loader extends ClassLoader {
            @Override protected Class<?> findClass(String name) throws ClassNotFoundException { throw new ClassNotFoundException(name + T.x); }
            @Override protected synchronized Enumeration<java.net.URL> findResources(String name) { return Collections.emptyEnumeration(); } } }
}
