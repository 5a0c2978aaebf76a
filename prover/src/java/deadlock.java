
    /** How long a thread must stand still before the next one starts. */
    static final long STILL_MS = 300;
    /** How long a hang must last, and how long if a thread that is still at work might end it. */
    static final long HANG_MS = 800, DOUBTFUL_HANG_MS = 5000;
    /** A thread may wait on its way, so a standstill that is no hang counts only once it has lasted. */
    static final long STANDSTILL_MS = 3000;
    static final List<Entrant> ENTERED = new ArrayList<>();

    static void test(int attempt) throws Exception {
        Watch watch = new Watch();
        prepare(withRemedy);
        for (int number : ENTRANTS) ENTERED.add(new Entrant(number));
        Entrant first = ENTERED.get(0);
        Hook.first = first;
        first.start();
        if (HOLD_AT != null) awaitHold(first, watch);
        else if (ENTERED.size() > 1) awaitStill(first, watch);
        String missed = null;
        for (Entrant other : ENTERED.subList(1, ENTERED.size())) {
            other.start();
            awaitStill(other, watch);
            if (missed == null && HOLD_AT != null && !other.isAlive()) {
                missed = other.state() + " while " + first.getName() + " was held";
            }
        }
        Hook.GO_ON.countDown();

        // Each thread was last seen waiting for the hold to end, so its time standing still starts again.
        watch.forget();
        for (watch.look(); ; watch.look()) {
            List<Sample> hung = watch.hung();
            if (!hung.isEmpty()) {
                if (!watch.hasLasted(hung)) continue;
                for (Sample sample : hung) sample.print();
                end(SHOWN, withRemedy ? "the threads still hang" : "the threads wait for each other, with an initializer open");
            }
            boolean haveEnded = true, areStill = true;
            for (Entrant entrant : ENTERED) {
                haveEnded &= !entrant.isAlive();
                areStill &= !entrant.isAlive() || watch.stillMs(entrant) >= STANDSTILL_MS;
            }
            // A pool may leave all the work to the thread that waits for it.
            if (haveEnded && attempt < ATTEMPTS && !withRemedy && first.thrown == null) end(AGAIN, states());
            // A task that is still at work may yet come to the class.
            if (haveEnded || areStill && !watch.isOneAtWork()) endWithoutHang(missed != null && !withRemedy ? missed : states());
        }
    }

    static void awaitHold(Entrant first, Watch watch) throws Exception {
        while (Hook.HELD.getCount() > 0) {
            boolean isGone = !first.isAlive() || watch.stillMs(first) >= STANDSTILL_MS;
            if (withRemedy && (isGone || Hook.ranElsewhere)) return;
            if (Hook.ranElsewhere) end(NOT_SHOWN, "another thread initialized " + HOLD_AT + " first");
            if (isGone) end(NOT_SHOWN, first.getName() + " never began to initialize " + HOLD_AT + unhooked + ": " + first.state());
            watch.look();
        }
    }

    static void awaitStill(Thread thread, Watch watch) throws Exception {
        while (thread.isAlive() && watch.stillMs(thread) < STILL_MS) watch.look();
    }

    /** The remedy holds if no initializer failed or is still open, whatever else the entries went on to do. */
    static void endWithoutHang(String text) throws IOException {
        for (Entrant entrant : ENTERED) {
            if (!withRemedy) break;
            if (isFailedInitialization(entrant.thrown)) end(SHOWN, entrant.state());
            if (entrant.getState() == Thread.State.NEW || openInitializer(entrant.getStackTrace(), CLASSES) != null) end(SHOWN, text);
        }
        end(NOT_SHOWN, text);
    }

    /** What became of each thread. One that threw is the likeliest cause, so it comes first. */
    static String states() {
        List<String> states = new ArrayList<>();
        int causes = 0;
        for (Entrant entrant : ENTERED) {
            if (entrant.getState() == Thread.State.NEW) continue;
            // This error is most often the echo of another thread's.
            boolean isACause = entrant.thrown != null && !(entrant.thrown instanceof NoClassDefFoundError);
            states.add(isACause ? causes++ : states.size(), entrant.state());
        }
        return String.join(", and ", states);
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

        String state() {
            Sample now = new Sample(this, 0);
            return getName() + " " + (now.stack.length == 0 ? describe(thrown) : now.doing.text + " " + where(now.stack));
        }
    }

    /** Tasks need workers, however few processors there are. Only the JDK's insides list virtual threads. */
    static List<String> options() {
        List<String> options = new ArrayList<>();
        Collections.addAll(options, "-Djava.util.concurrent.ForkJoinPool.common.parallelism=3", "-Djdk.virtualThreadScheduler.parallelism=4");
        if (Watch.CONTAINERS != null) options.add("--add-opens=java.base/jdk.internal.vm=ALL-UNNAMED");
        return options;
    }
