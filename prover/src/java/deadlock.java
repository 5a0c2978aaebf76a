
    /** Library code calls this, so it alone is on the boot class path. */
    public static class Hook {
        public static final CountDownLatch HELD = new CountDownLatch(1), GO_ON = new CountDownLatch(1);
        public static volatile Thread first;
        public static volatile boolean ranElsewhere;

        public static void initializerBegins() throws InterruptedException {
            if (Thread.currentThread() != first) {
                ranElsewhere = true;
                return;
            }
            HELD.countDown();
            GO_ON.await();
        }
    }

    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static volatile String unhooked = "";

    static void test(int attempt) throws Exception {
        Entrant first = new Entrant(1);
        Thread second = null;
        Hook.first = first;
        first.start();
        if (HOLD_AT != null) {
            while (!Hook.HELD.await(10, TimeUnit.MILLISECONDS)) {
                if (Hook.ranElsewhere) end(NOT_SHOWN, "another thread initialized " + HOLD_AT + " first");
                if (first.isAlive() && System.nanoTime() < DEADLINE) continue;
                end(NOT_SHOWN, "thread 1 never began to initialize " + HOLD_AT + unhooked + ": " + state(first));
            }
            second = new Entrant(2);
            second.start();
            awaitStill(second);
            if (!second.isAlive()) end(NOT_SHOWN, state(second) + " while thread 1 was held");
            Hook.GO_ON.countDown();
        }
        // A thread may pause on its way, so a standstill in another place counts only once it has lasted.
        for (int standstills = 1; ; standstills++) {
            awaitStill(first, second);
            Thread other = second != null ? second : taskThread();
            // A pool may leave all the work to the thread that waits for it.
            if (!first.isAlive()) end(HOLD_AT == null && attempt < ATTEMPTS ? AGAIN : NOT_SHOWN, state(first));
            if (other != null && !other.isAlive()) end(NOT_SHOWN, state(other));
            String wrong = !WAITS[0].isMetBy(first, other) ? state(first) + ", and not " + WAITS[0]
                    : other == null ? "no other thread waits " + WAITS[1]
                    : !WAITS[1].isMetBy(other, first) ? state(other) + ", and not " + WAITS[1] : null;
            if (wrong != null && standstills < 10) continue;
            print(first);
            if (other != null) print(other);
            end(wrong == null ? SHOWN : NOT_SHOWN, wrong == null ? "both threads wait where predicted" : wrong);
        }
    }

    static class Entrant extends Thread {
        final int number;
        volatile Throwable thrown;

        Entrant(int number) {
            super("thread " + number);
            this.number = number;
        }

        @Override public void run() {
            try {
                enter(number);
            } catch (Throwable e) {
                thrown = e;
            }
        }
    }

    /** Returns once the threads have neither moved nor used the processor for 300 ms. */
    static void awaitStill(Thread... threads) throws Exception {
        List<Object> before = null;
        for (int same = 0; same < 6; Thread.sleep(50)) {
            List<Object> now = new ArrayList<>();
            for (Thread thread : threads) {
                if (thread == null) continue;
                if (!thread.isAlive()) return;
                now.add(Arrays.asList(thread.getStackTrace()));
                now.add(THREADS.getThreadCpuTime(thread.getId()));
                if (isAsleep(thread)) now.add(new Object()); // It will move on.
            }
            same = now.equals(before) ? same + 1 : 0;
            before = now;
            if (System.nanoTime() > DEADLINE) end(NOT_SHOWN, "the time limit ran out before the threads stood still");
        }
    }

    static boolean isAsleep(Thread thread) {
        StackTraceElement[] stack = thread.getStackTrace();
        return stack.length > 0 && stack[0].getMethodName().startsWith("sleep");
    }

    static Thread taskThread() throws Exception {
        for (Thread thread : Thread.getAllStackTraces().keySet()) {
            if (thread == Hook.first || thread == Thread.currentThread() || !WAITS[1].isMetBy(thread, null)) continue;
            awaitStill(thread, Hook.first);
            return thread;
        }
        return null;
    }

    static String state(Thread thread) {
        StackTraceElement[] stack = thread.getStackTrace();
        if (stack.length > 0) {
            int at = 0;
            while (at < stack.length - 1 && isPlumbing(stack[at])) at++;
            return thread.getName() + " waits at " + stack[at];
        }
        Throwable thrown = thread instanceof Entrant ? ((Entrant) thread).thrown : null;
        return thread.getName() + " " + (thrown == null ? "finished" : describe(thrown));
    }

    static void print(Thread thread) {
        OUT.println("\"" + thread.getName() + "\" " + thread.getState());
        for (StackTraceElement frame : thread.getStackTrace()) OUT.println("\tat " + frame);
    }

    /** Whether it is a frame through which the JDK reflects, finds a service, calls a lambda or waits. */
    static boolean isPlumbing(StackTraceElement frame) {
        String name = frame.getClassName();
        boolean isJdk = name.startsWith("java.") || name.startsWith("jdk.") || name.startsWith("sun.");
        return (isJdk || name.contains("$$Lambda")) && !frame.getMethodName().equals("<clinit>");
    }

    enum For { CLASS, MONITOR, TASK }

    /** Where a thread is predicted to wait. What is null or 0 is not predicted. */
    static class Wait {
        final For what;
        final String initializer, method;
        final int line;

        Wait(For what, String initializer, String method, int line) {
            this.what = what;
            this.initializer = initializer;
            this.method = method;
            this.line = line;
        }

        boolean isMetBy(Thread thread, Thread other) {
            ThreadInfo info = THREADS.getThreadInfo(thread.getId(), Integer.MAX_VALUE);
            if (info == null || info.getStackTrace().length == 0) return false;
            StackTraceElement[] stack = info.getStackTrace();
            String innermost = null;
            for (StackTraceElement frame : stack) {
                if (innermost == null && frame.getMethodName().equals("<clinit>")) innermost = frame.getClassName();
            }
            if (initializer != null && !initializer.equals(innermost)) return false;
            Thread.State state = info.getThreadState();
            // HotSpot shows a thread that waits for a class as runnable, and so it does one in native I/O.
            boolean isInIo = stack[0].isNativeMethod()
                    && !stack[0].getMethodName().matches("forName0|ensureClassInitialized0?|allocateInstance|newInstance0|invoke0");
            boolean waits = what == For.CLASS ? state == Thread.State.RUNNABLE && !isInIo
                    : what == For.MONITOR ? state == Thread.State.BLOCKED && info.getLockOwnerId() == other.getId()
                    : state == Thread.State.WAITING || state == Thread.State.TIMED_WAITING;
            if (!waits || method == null) return waits;
            for (int at = 0; at < stack.length; at++) {
                // A thread that waits for a monitor is shown past the line, or inside the synchronized method.
                boolean isAtLine = line == 0 || line == stack[at].getLineNumber() || what == For.MONITOR;
                if (isAtLine && method.equals(stack[at].getClassName() + "." + stack[at].getMethodName())) return true;
                if (!isPlumbing(stack[at]) && !(what == For.MONITOR && at == 0)) break;
            }
            return false;
        }

        @Override public String toString() {
            String place = method != null ? " at " + method + (line > 0 ? ":" + line : "") : "";
            return "for a " + what.name().toLowerCase(Locale.ROOT) + place;
        }
    }

    /** A parallel stream needs workers, however few processors there are. */
    static List<String> options() {
        return Arrays.asList("-Djava.util.concurrent.ForkJoinPool.common.parallelism=3");
    }

    public static void premain(String options, Instrumentation jvm) throws Exception {
        if (HOLD_AT == null) return;
        String held = HOLD_AT.replace('.', '/');
        jvm.addTransformer(new ClassFileTransformer() {
            @Override public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
                try {
                    return held.equals(name) ? hook(new ClassBytes(bytes)) : null;
                } catch (IOException | RuntimeException e) {
                    unhooked = ", which could not be hooked: " + e;
                    return null;
                }
            }
        }, true);
        for (Class<?> loaded : jvm.getAllLoadedClasses()) {
            if (!loaded.getName().equals(HOLD_AT)) continue;
            unhooked = ", which the JVM had already initialized";
            jvm.retransformClasses(loaded);
        }
    }

    /** Puts a call before the initializer's code. It takes four bytes, so that switches stay aligned. */
    static byte[] hook(ClassBytes file) throws IOException {
        int call = file.methodConstant(file.classConstant(NAME + "$Hook"), "initializerBegins", "()V");
        int attribute = file.codeOf("<clinit>").get(0);
        ByteBuffer in = file.at(attribute + 6);
        ByteBuffer out = ByteBuffer.allocate(file.at(attribute + 2).getInt() + 12);
        out.putInt(0).putInt(in.getInt());
        byte[] code = new byte[in.getInt()];
        in.get(code);
        out.putInt(code.length + 4).put((byte) 0xB8).putChar((char) call).put((byte) 0).put(code);
        for (int handlers = copy(in, out, 0); handlers > 0; handlers--) {
            for (int shift : new int[] {4, 4, 4, 0}) copy(in, out, shift);
        }
        int countAt = out.position(), kept = 0;
        for (int attributes = copy(in, out, 0); attributes > 0; attributes--) {
            char name = in.getChar();
            int length = in.getInt();
            ByteBuffer table = in.slice();
            in = file.at(in.arrayOffset() + in.position() + length);
            boolean isLines = file.text(name).equals("LineNumberTable");
            // The other tables are for debuggers.
            if (!isLines && !file.text(name).equals("StackMapTable")) continue;
            int start = out.putChar(name).putInt(0).position();
            for (int row = 0, rows = copy(table, out, 0); row < rows; row++) {
                if (isLines) out.putInt(table.getInt() + (4 << 16));
                else copyFrame(table, out, row == 0 ? 4 : 0);
            }
            out.putInt(start - 4, out.position() - start);
            kept++;
        }
        out.putChar(countAt, (char) kept).putInt(0, out.position() - 4);
        return file.with(attribute + 2, 4 + file.at(attribute + 2).getInt(), Arrays.copyOf(out.array(), out.position()));
    }

    /** One frame of a stack map (JVMS 4.7.4). Each counts from the one before, so only the first is shifted. */
    static void copyFrame(ByteBuffer in, ByteBuffer out, int shift) {
        int kind = in.get() & 0xFF;
        if (kind >= 128) copy(in, out.put((byte) kind), shift);
        else if (kind % 64 + shift < 64) out.put((byte) (kind + shift));
        else out.put((byte) (kind < 64 ? 251 : 247)).putChar((char) (kind % 64 + shift));
        for (int list = 0; list < (kind == 255 ? 2 : 1); list++) {
            int types = kind == 255 ? copy(in, out, 0) : kind > 251 ? kind - 251 : kind / 64 == 1 || kind == 247 ? 1 : 0;
            for (; types > 0; types--) {
                byte tag = in.get();
                out.put(tag);
                if (tag >= 7) copy(in, out, tag == 8 ? 4 : 0); // 8 is an object under construction, by its offset.
            }
        }
    }

    static int copy(ByteBuffer in, ByteBuffer out, int shift) {
        char value = in.getChar();
        out.putChar((char) (value + shift));
        return value;
    }
