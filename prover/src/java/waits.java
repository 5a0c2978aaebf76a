
    enum Doing {
        /** HotSpot shows a thread that waits for a class as runnable, so this is also one that runs. */
        RUNNING_OR_CLASS("runs or waits for a class"),
        MONITOR("waits for a monitor"),
        /** For a lock, latch, future or thread, with no time limit. */
        SIGNAL("waits for a lock, a signal or a task"),
        TIMED("sleeps or waits with a time limit"),
        NATIVE("is in native code or I/O");

        final String text;

        Doing(String text) { this.text = text; }
    }

    /** One look at a thread. */
    static class Sample {
        static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
        final Thread thread;
        final StackTraceElement[] stack;
        /** Null for a virtual thread. */
        final ThreadInfo info;
        final Doing doing;
        /** It grows whenever the thread runs. */
        final long progress;
        long stillSince = System.nanoTime();

        /** A virtual thread has no processor time of its own, so that of all carriers stands in for it. */
        Sample(Thread thread, long carriersNs) {
            this.thread = thread;
            info = THREADS.getThreadInfo(thread.getId(), Integer.MAX_VALUE);
            stack = info != null ? info.getStackTrace() : thread.getStackTrace();
            Thread.State state = info != null ? info.getThreadState() : thread.getState();
            doing = state == Thread.State.BLOCKED ? Doing.MONITOR
                    : state == Thread.State.WAITING || state == Thread.State.TIMED_WAITING && closesAnExecutor() ? Doing.SIGNAL
                    : state == Thread.State.TIMED_WAITING ? Doing.TIMED
                    : isInNativeCode() ? Doing.NATIVE : Doing.RUNNING_OR_CLASS;
            // HotSpot may wake a blocked thread to look at its monitor again, which takes processor time.
            progress = info == null ? doing == Doing.RUNNING_OR_CLASS ? carriersNs : 0
                    : doing == Doing.MONITOR ? info.getBlockedCount() : THREADS.getThreadCpuTime(thread.getId());
        }

        /** ExecutorService.close waits a day at a time, for ever. */
        boolean closesAnExecutor() {
            for (int at = 0; at < stack.length && isPlumbing(stack[at]); at++) {
                if (stack[at].getMethodName().equals("close") && stack[at].getClassName().startsWith("java.util.concurrent.")) return true;
            }
            return false;
        }

        boolean isInNativeCode() {
            String initializing = "forName0|ensureClassInitialized0?|allocateInstance|newInstance0|invoke0";
            return stack.length == 0 || stack[0].isNativeMethod() && !stack[0].getMethodName().matches(initializing);
        }

        /** Whether it can wake with no help from another thread. */
        boolean mayGoOn() { return doing == Doing.TIMED || doing == Doing.NATIVE; }

        boolean isSameAs(Sample before) {
            return !mayGoOn() && doing == before.doing && progress == before.progress && Arrays.equals(stack, before.stack);
        }

        long stillMs() { return (System.nanoTime() - stillSince) / 1_000_000; }

        /** The id of the thread that owns its monitor or lock, or that it joins. It is -1 if the JVM does not say. */
        long awaitedThread(Collection<Thread> all) {
            if (info == null || info.getLockInfo() == null) return -1;
            // One in Object.wait needs a notification, and not the monitor's owner of the moment.
            if (doing == Doing.MONITOR || !stack[0].getMethodName().startsWith("wait")) return info.getLockOwnerId();
            for (Thread other : all) {
                if (info.getLockInfo().getIdentityHashCode() == System.identityHashCode(other)) return other.getId();
            }
            return -1;
        }

        void print() {
            OUT.println("\"" + thread.getName() + "\" " + thread.getState());
            for (StackTraceElement frame : stack) OUT.println("\tat " + frame);
        }
    }

    /** Where a thread is predicted to wait. What is null or 0 is not predicted. */
    static class Place {
        final boolean isMonitor;
        final String method;
        final int line;

        Place(boolean isMonitor, String method, int line) {
            this.isMonitor = isMonitor;
            this.method = method;
            this.line = line;
        }

        /** The thread is anywhere in that method itself, or in what the method calls on that line. */
        boolean has(Sample sample) {
            if (isMonitor != (sample.doing == Doing.MONITOR)) return false;
            boolean isInnermost = true;
            for (StackTraceElement frame : sample.stack) {
                if (method == null) return true;
                boolean isTheMethod = method.equals(frame.getClassName() + "." + frame.getMethodName());
                if (isTheMethod && (isInnermost || frame.getLineNumber() == line)) return true;
                isInnermost &= isPlumbing(frame);
            }
            return false;
        }
    }

    /** Looks at every thread that has started since it was made. */
    static class Watch {
        static final Class<?> CONTAINERS = classOrNull("jdk.internal.vm.ThreadContainers");
        final Set<Thread> ofTheJvm = Thread.getAllStackTraces().keySet();
        Map<Thread, Sample> samples = new LinkedHashMap<>();

        void look() throws Exception {
            if (System.nanoTime() > DEADLINE) endWithoutHang("the time limit ran out: " + states());
            Thread.sleep(50);
            Set<Thread> threads = new LinkedHashSet<>(ENTERED);
            threads.addAll(Thread.getAllStackTraces().keySet());
            if (CONTAINERS != null) addThreads(CONTAINERS.getMethod("root").invoke(null), threads);
            threads.removeAll(ofTheJvm);
            long carriersNs = 0;
            for (Thread thread : new ArrayList<>(threads)) {
                if (!thread.getClass().getName().equals("jdk.internal.misc.CarrierThread")) continue;
                carriersNs += Sample.THREADS.getThreadCpuTime(thread.getId());
                threads.remove(thread);
            }
            Map<Thread, Sample> now = new LinkedHashMap<>();
            for (Thread thread : threads) {
                Sample sample = new Sample(thread, carriersNs), before = samples.get(thread);
                if (before != null && sample.isSameAs(before)) sample.stillSince = before.stillSince;
                if (sample.stack.length > 0) now.put(thread, sample);
            }
            samples = now;
        }

        void forget() { samples.clear(); }

        long stillMs(Thread thread) { return samples.containsKey(thread) ? samples.get(thread).stillMs() : 0; }

        /** The threads that can only be woken by each other, if an initializer of the finding is open among them. */
        List<Sample> hung() {
            List<Sample> hung = new ArrayList<>();
            for (Sample sample : samples.values()) {
                if (sample.stillMs() >= STILL_MS) hung.add(sample);
            }
            for (int before = -1; before != hung.size(); ) {
                before = hung.size();
                for (Sample sample : new ArrayList<>(hung)) {
                    if (!waitsForOneOf(sample, hung)) hung.remove(sample);
                }
            }
            boolean isOfTheFinding = false;
            for (Sample sample : samples.values()) {
                if (hung.contains(sample)) isOfTheFinding |= openInitializer(sample.stack, CLASSES) != null;
                // A stack does not say which class is awaited, so it could be that of this other initializer.
                else if (openInitializer(sample.stack, null) != null) return Collections.emptyList();
            }
            return isOfTheFinding ? hung : Collections.<Sample>emptyList();
        }

        boolean waitsForOneOf(Sample sample, List<Sample> hung) {
            long awaited = sample.doing == Doing.RUNNING_OR_CLASS ? -1 : sample.awaitedThread(samples.keySet());
            boolean isPredicted = false;
            for (Place place : PLACES) isPredicted |= place.has(sample);
            for (Sample other : hung) {
                if (other == sample) continue;
                // One that waits for a supertype holds the subclass, with no frame to show it.
                boolean mayHoldAClass = other.doing == Doing.RUNNING_OR_CLASS || openInitializer(other.stack, null) != null;
                if (sample.doing == Doing.RUNNING_OR_CLASS ? mayHoldAClass
                        : awaited >= 0 ? awaited == other.thread.getId()
                        // Nothing says who is to open a latch, so such a wait counts only where the finding has it.
                        : isPredicted && (other.doing != Doing.SIGNAL || other.awaitedThread(samples.keySet()) >= 0)) return true;
            }
            return false;
        }

        boolean hasLasted(List<Sample> hung) {
            boolean awaitsASignal = false;
            long shortestMs = Long.MAX_VALUE;
            for (Sample sample : hung) {
                awaitsASignal |= sample.doing == Doing.SIGNAL && sample.awaitedThread(samples.keySet()) < 0;
                shortestMs = Math.min(shortestMs, sample.stillMs());
            }
            return shortestMs >= (awaitsASignal && isOneAtWork() ? DOUBTFUL_HANG_MS : HANG_MS);
        }

        /** Whether a thread runs, or will wake by itself, in the library. An idle worker has only the JDK's frames. */
        boolean isOneAtWork() {
            for (Sample sample : samples.values()) {
                if (sample.stillMs() >= HANG_MS) continue;
                for (StackTraceElement frame : sample.stack) {
                    if (!isPlumbing(frame)) return true;
                }
            }
            return false;
        }

        static void addThreads(Object container, Set<Thread> threads) throws Exception {
            Class<?> type = Class.forName("jdk.internal.vm.ThreadContainer");
            for (Object thread : list(type.getMethod("threads"), container)) threads.add((Thread) thread);
            for (Object child : list(type.getMethod("children"), container)) addThreads(child, threads);
        }

        static Object[] list(Method method, Object container) throws Exception {
            return ((java.util.stream.Stream<?>) method.invoke(container)).toArray();
        }

        static Class<?> classOrNull(String name) {
            try {
                return Class.forName(name, false, null);
            } catch (ClassNotFoundException e) {
                return null;
            }
        }
    }
