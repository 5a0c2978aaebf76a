package p;

import java.util.*;
import java.util.concurrent.*;

/** Each case hands code of its own class to another thread, and waits for that in another way. It needs Java 21. */
public class Tasks {
    public static class SureVirtual { public static int x;
        static { try { Thread.ofVirtual().start(() -> x++).join(); } catch (Exception e) { throw new Error(e); } } }
    public static class SureStartVirtual { public static int x;
        static { try { Thread.startVirtualThread(() -> x++).join(); } catch (Exception e) { throw new Error(e); } } }
    public static class SureUnstarted { public static int x;
        static { try { Thread t = Thread.ofPlatform().name("a").daemon().unstarted(() -> x++); t.start(); t.join(); } catch (Exception e) { throw new Error(e); } } }
    public static class SureFactory { public static int x;
        static { try { Thread t = Executors.defaultThreadFactory().newThread(() -> x++); t.start(); t.join(); } catch (Exception e) { throw new Error(e); } } }
    public static class SureSubclass { public static int x;
        static { try { Thread t = new Thread() { @Override public void run() { x++; } }; t.start(); t.join(); } catch (Exception e) { throw new Error(e); } } }
    public static class SureClose { public static int x;
        static { try (ExecutorService pool = Executors.newFixedThreadPool(1)) { pool.execute(() -> x++); } } }
    public static class SureCloseVirtual { public static int x;
        static { try (var pool = Executors.newVirtualThreadPerTaskExecutor()) { pool.submit(() -> x++); } } }
    public static class SureTermination { public static int x;
        static { try { ExecutorService pool = Executors.newCachedThreadPool(); pool.execute(() -> x++); pool.shutdown();
            pool.awaitTermination(Long.MAX_VALUE, TimeUnit.DAYS); } catch (Exception e) { throw new Error(e); } } }
    public static class SureInvokeAll { public static int x;
        static { try { Executors.newCachedThreadPool().invokeAll(List.<Callable<Integer>>of(() -> x)); } catch (Exception e) { throw new Error(e); } } }
    public static class SureCompletion { public static int x;
        static { try { var service = new ExecutorCompletionService<Integer>(Executors.newCachedThreadPool()); service.submit(() -> x); service.take(); }
            catch (Exception e) { throw new Error(e); } } }
    public static class SureForkJoin { public static int x;
        static { new ForkJoinPool(1).invoke(new RecursiveAction() { @Override protected void compute() { x++; } }); } }
    public static class SureHandled { public static int x;
        static { CompletableFuture.completedFuture(1).handleAsync((n, e) -> x).whenComplete((n, e) -> {}).join(); } }
    public static class SureQueue { public static int x;
        static { try { BlockingQueue<Integer> queue = new LinkedBlockingQueue<>(); new Thread(() -> queue.add(x)).start(); queue.take(); }
            catch (Exception e) { throw new Error(e); } } }
    public static class SureSemaphore { public static int x;
        static { Semaphore done = new Semaphore(0); new Thread(() -> { x++; done.release(); }).start(); done.acquireUninterruptibly(); } }
    public static class SureBarrier { public static int x;
        static { Phaser both = new Phaser(2); new Thread(() -> { x++; both.arrive(); }).start(); both.arriveAndAwaitAdvance(); } }
    public static class SureNotify { public static int x;
        static { Object lock = new Object(); synchronized (lock) { new Thread(() -> { x++; synchronized (lock) { lock.notifyAll(); } }).start();
            try { lock.wait(); } catch (Exception e) { throw new Error(e); } } } }
    public static class SureTaskOfTask { public static int x;
        static class Outer implements Runnable { public void run() { CompletableFuture.runAsync(() -> x++, task -> new Thread(task).start()).join(); } }
        static { try { Thread t = new Thread(new Outer()); t.start(); t.join(); } catch (Exception e) { throw new Error(e); } } }
    public static class MayPoll { public static int x;
        static { Thread t = new Thread(() -> x++); t.start(); while (t.isAlive()) Thread.onSpinWait(); } }

    public static class SafeTimedTermination { public static int x;
        static { try { ExecutorService pool = Executors.newCachedThreadPool(); pool.execute(() -> x++); pool.awaitTermination(1, TimeUnit.SECONDS); }
            catch (Exception e) { throw new Error(e); } } }
    public static class SafeUnstarted { public static int x;
        static { try { Thread.ofVirtual().unstarted(() -> x++).join(); } catch (Exception e) { throw new Error(e); } } }
    public static class SafeOtherPool { public static int x;
        static { Executors.newCachedThreadPool().execute(() -> x++); Executors.newCachedThreadPool().close(); } }
}
