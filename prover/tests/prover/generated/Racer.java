import java.io.File;
import java.lang.management.*;
import java.lang.reflect.Method;
import java.net.*;
import java.util.*;
import java.util.concurrent.locks.LockSupport;

/** Races the entries of every library under each setting, and prints a line for each hang in an initializer. */
public class Racer {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    /** The classes by which the threads of each race enter. */
    static final String[] RACES = {"01", "02", "12", "03", "13", "23", "0123"};

    public static void main(String[] arguments) throws Exception {
        URL[] libraries = {new File(arguments[0]).toURI().toURL()};
        for (boolean hasProperty : new boolean[] {false, true}) {
            if (hasProperty) System.setProperty("probe.on", "true");
            Map<String, List<Thread>> races = new LinkedHashMap<>();
            for (boolean isSetUp : new boolean[] {false, true}) {
                for (String race : RACES) {
                    // A class is initialized once for each loader.
                    ClassLoader loader = new URLClassLoader(libraries);
                    for (int library = 0; library < Integer.parseInt(arguments[1]); library++) {
                        if (isSetUp) entry(loader, library, "Setup").invoke(null);
                        List<Thread> threads = new ArrayList<>();
                        for (char number : race.toCharArray()) threads.add(start(entry(loader, library, "C" + number)));
                        races.put(library + " entered by classes " + race + ", property " + hasProperty + ", Setup " + isSetUp, threads);
                    }
                }
            }
            List<Thread> all = new ArrayList<>();
            races.values().forEach(all::addAll);
            runInLockstep(all);
            printHangs(races);
        }
        Runtime.getRuntime().halt(0);
    }

    static Method entry(ClassLoader loader, int library, String name) throws Exception {
        return loader.loadClass("p" + library + "." + name).getMethod("enter");
    }

    static Thread start(Method entry) {
        Thread thread = new Thread(() -> {
            try {
                entry.invoke(null);
            } catch (ReflectiveOperationException e) {
                e.printStackTrace();
                Runtime.getRuntime().halt(1);
            }
        });
        thread.start();
        return thread;
    }

    /** Each time that nothing moves, every paused thread goes on. It ends when nothing moves and none is paused. */
    static void runInLockstep(List<Thread> threads) throws InterruptedException {
        long before = -1;
        for (int idleRounds = 0; idleRounds < 15; Thread.sleep(50)) {
            threads.removeIf(thread -> !thread.isAlive());
            long used = 0;
            for (Thread thread : threads) {
                // HotSpot may wake a blocked thread to look at its monitor again, which is no progress.
                if (thread.getState() != Thread.State.BLOCKED) used += THREADS.getThreadCpuTime(thread.getId());
            }
            idleRounds = used == before ? idleRounds + 1 : 0;
            before = used;
            if (idleRounds == 0) continue;
            for (Thread thread : threads) {
                if (!"pause".equals(LockSupport.getBlocker(thread))) continue;
                LockSupport.unpark(thread);
                idleRounds = 0;
            }
        }
    }

    static void printHangs(Map<String, List<Thread>> races) {
        // A cycle of locks alone is no fault of initialization, and the JVM reports it by itself.
        Set<Long> inLockCycles = new HashSet<>();
        long[] found = THREADS.findDeadlockedThreads();
        if (found != null) Arrays.stream(found).forEach(inLockCycles::add);
        Map<Thread, StackTraceElement[]> stacks = Thread.getAllStackTraces();
        races.forEach((race, threads) -> {
            boolean isInAnInitializer = false;
            for (Thread thread : threads) {
                if (inLockCycles.contains(thread.getId())) return;
                for (StackTraceElement frame : stacks.getOrDefault(thread, new StackTraceElement[0])) {
                    isInAnInitializer |= frame.getMethodName().equals("<clinit>");
                }
            }
            if (isInAnInitializer) System.out.println(race);
        });
    }
}
