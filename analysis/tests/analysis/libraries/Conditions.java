package p;

import java.util.*;
import java.util.concurrent.atomic.*;

/** Each case makes its subclass `H` only if something is so. */
public class Conditions {
    public static class MayProperty { public static Object x; public static class H extends MayProperty {}
        static { if (Boolean.getBoolean("a.on")) x = new H(); } }
    static class Options { static final boolean QUIET = !"loud".equals(System.getProperty("a.mode")); }
    public static class MayPropertyValue { public static Object x; public static class H extends MayPropertyValue {}
        static { if (!Options.QUIET) x = new H(); } }
    public static class MayPropertyOff { public static Object x; public static class H extends MayPropertyOff {}
        static { if (!Boolean.parseBoolean(System.getProperty("a.fast", "true"))) x = new H(); } }
    public static class MayEnvironment { public static Object x; public static class H extends MayEnvironment {}
        static { if (System.getenv("A_DEBUG") != null) x = new H(); } }
    public static class MayAssertion { public static Object x; public static class H extends MayAssertion {}
        static { assert new H().hashCode() != -1; } }
    public static class MayCatch { public static Object x; public static class H extends MayCatch {}
        static { try { Integer.parseInt("x"); } catch (NumberFormatException e) { x = new H(); } } }
    public static class MayFailedProbe { public static Object x; public static class H extends MayFailedProbe {}
        static boolean probe() { try { Class.forName("a.Absent"); return true; } catch (ClassNotFoundException e) { return false; } }
        static { if (!probe()) x = new H(); } }
    public static class MayThrow { public static Object x; public static class H extends MayThrow {}
        static { if (System.nanoTime() != 1) throw new IllegalStateException("" + new H().hashCode()); } }
    public static class MayManyBranches { public static Object x; public static class H extends MayManyBranches {}
        static { long t = System.currentTimeMillis(); if (t > 1 && t > 2 && t > 3 && t > 4 && t > 5 && t > 6 && t > 7 && t > 8 && t > 9) x = new H(); } }

    public static class Switches { static boolean byInitializer, bySetter, never; static final AtomicBoolean ATOMIC = new AtomicBoolean();
        public static void set(boolean on) { bySetter = on; } public static void raise() { ATOMIC.set(true); } }
    public static class Boot { static { Switches.byInitializer = true; } public static void run() {} }
    public static class MayFlag { public static Object x; public static class H extends MayFlag {}
        static { if (Switches.byInitializer) x = new H(); } }
    public static class MaySetter { public static Object x; public static class H extends MaySetter {}
        static { if (Switches.bySetter) x = new H(); } }
    public static class MayAtomic { public static Object x; public static class H extends MayAtomic {}
        static { if (Switches.ATOMIC.get()) x = new H(); } }
    public static class SafeNeverSet { public static Object x; public static class H extends SafeNeverSet {}
        static { if (Switches.never) x = new H(); } }
    public static class Config { static final Config IT = new Config(); private boolean on; public static void enable() { IT.on = true; } }
    public static class MaySingleton { public static Object x; public static class H extends MaySingleton {}
        static { if (Config.IT.on) x = new H(); } }

    interface Sink { void write(); }
    public static class Sinks { static Sink sink = () -> {}; static final List<Runnable> HOOKS = new ArrayList<>();
        static class Loud implements Sink { public void write() { new MayReceiver.H(); } }
        public static void beLoud() { sink = new Loud(); } public static void hook() { HOOKS.add(() -> new MayListener.H()); } }
    public static class MayReceiver { public static Object x; public static class H extends MayReceiver {} static { Sinks.sink.write(); } }
    public static class MayListener { public static Object x; public static class H extends MayListener {} static { Sinks.HOOKS.forEach(Runnable::run); } }

    public static class MayLateReceiver { public static Object x; public static class H extends MayLateReceiver {}
        static { Runnable[] all = { () -> {}, () -> {}, () -> {}, () -> {}, () -> {}, () -> {}, () -> {}, () -> {}, () -> {}, () -> {},
            () -> {}, () -> {}, () -> {}, () -> {}, () -> {}, () -> {}, () -> {}, () -> {}, () -> {}, () -> new H() }; for (Runnable each : all) each.run(); } }
    public static class MaySecondPass { public static Object x; public static class H extends MaySecondPass {} boolean seen;
        static { MaySecondPass it = new MaySecondPass(); for (int n = 0; n < 2; n++) { if (it.seen) x = new H(); it.seen = true; } } }

    public static class SureDefault { public static Object x; public static class H extends SureDefault {}
        static { if (!Boolean.getBoolean("a.off")) x = new H(); } }
    public static class SureAfterCatch { public static Object x; public static class H extends SureAfterCatch {}
        static { try { Integer.parseInt("1"); } catch (NumberFormatException e) { x = e; } x = new H(); } }
    public static class SafeConstant { public static Object x; public static class H extends SafeConstant {}
        static void make(int kind) { if (kind == 77) x = new H(); } static { make(76); } }

    public static class MayNullInCatch { public static final String NAME; static int length() { return NAME.length(); }
        static { String name = "a"; try { Integer.parseInt("x"); } catch (NumberFormatException e) { name += length(); } NAME = name; } }
    public static class SafeTestedRead { public static final String NAME = "" + Other.N;
        static class Other { static final int N = NAME == null ? 0 : NAME.length(); } }
}
