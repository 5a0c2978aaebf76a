
    /** Exit statuses. A run that ends with AGAIN is followed by another, up to ATTEMPTS. */
    static final int NOT_SHOWN = 0, SHOWN = 1, AGAIN = 75;
    /** A thread that hangs may hold the lock of System.out. */
    static final PrintStream OUT = new PrintStream(new FileOutputStream(FileDescriptor.out), true);
    static final long DEADLINE = System.nanoTime() + Long.getLong("clinit.limit.ms", 20_000) * 1_000_000;
    static final String VERDICT_FILE = System.getProperty("clinit.verdict", "");
    /** Whether INITIALIZE_FIRST is initialized before any thread enters. */
    static boolean withRemedy;

    /** Starts a second JVM with this class as its agent, since only an agent can hook any class where it lies. */
    public static void main(String[] arguments) throws Exception {
        withRemedy = arguments.length > 0 && arguments[0].equals("remedy") && INITIALIZE_FIRST != null;
        if (arguments.length > 1) {
            try {
                test(Integer.parseInt(arguments[1]));
            } catch (Throwable e) {
                // Reflection on a class fails if the type of any of its fields is missing.
                end(withRemedy ? SHOWN : NOT_SHOWN, "looking at the outcome " + describe(e));
            }
        }
        Path agent = Files.createTempFile("hook", ".jar");
        agent.toFile().deleteOnExit();
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().putValue("Manifest-Version", "1.0");
        manifest.getMainAttributes().putValue("Premain-Class", NAME);
        manifest.getMainAttributes().putValue("Can-Retransform-Classes", "true");
        try (JarOutputStream jar = new JarOutputStream(Files.newOutputStream(agent), manifest);
                InputStream hook = ClassLoader.getSystemResourceAsStream(NAME + "$Hook.class")) {
            jar.putNextEntry(new JarEntry(NAME + "$Hook.class"));
            for (int b; (b = hook.read()) >= 0; ) jar.write(b);
        }
        int status = AGAIN;
        for (int attempt = 1; status == AGAIN && attempt <= ATTEMPTS; attempt++) {
            long left = (DEADLINE - System.nanoTime()) / 1_000_000;
            List<String> command = new ArrayList<>(options());
            command.add(0, Paths.get(System.getProperty("java.home"), "bin", "java").toString());
            Collections.addAll(command, "-Djava.awt.headless=true", "-Djava.io.tmpdir=" + agent.getParent());
            Collections.addAll(command, OPTIONS);
            Collections.addAll(command, "-javaagent:" + agent, "-Xbootclasspath/a:" + agent, "-XX:TieredStopAtLevel=1",
                    "-Dclinit.limit.ms=" + left * 8 / 10, "-Dclinit.verdict=" + VERDICT_FILE,
                    "-cp", System.getProperty("java.class.path"), NAME, withRemedy ? "remedy" : "hazard", "" + attempt);
            ProcessBuilder builder = new ProcessBuilder(command).inheritIO();
            for (int at = 0; at < ENVIRONMENT.length; at += 2) builder.environment().put(ENVIRONMENT[at], ENVIRONMENT[at + 1]);
            Process jvm = builder.start();
            if (!jvm.waitFor(left, TimeUnit.MILLISECONDS)) {
                jvm.destroyForcibly().waitFor();
                agent.toFile().delete();
                end(withRemedy ? SHOWN : NOT_SHOWN, "the time limit ran out");
            }
            status = jvm.exitValue();
        }
        System.exit(status);
    }

    /** Brings about the finding's conditions, and then applies the remedy if it is wanted. */
    static void prepare(boolean appliesRemedy) throws IOException {
        try {
            Entries.setUp();
        } catch (Throwable e) {
            // What it did before it threw may be enough.
            setUpFailure = "; before that, setting its conditions " + describe(e);
        }
        try {
            if (appliesRemedy) Class.forName(INITIALIZE_FIRST);
        } catch (Throwable e) {
            if (withRemedy) end(SHOWN, "initialization " + describe(e));
            end(NOT_SHOWN, "with " + INITIALIZE_FIRST + " first, initialization " + describe(e));
        }
    }

    static String setUpFailure = "";

    /** Halts, since a shutdown hook may need a class that is stuck. The library does not print to the file. */
    static void end(int status, String text) throws IOException {
        String word = withRemedy ? status == SHOWN ? "NOT PREVENTED" : "PREVENTED" : status == SHOWN ? "PROVED" : "UNPROVED";
        String verdict = word + ": " + text + (status == SHOWN ? "" : setUpFailure);
        OUT.println(verdict);
        OUT.flush();
        if (!VERDICT_FILE.isEmpty()) Files.write(Paths.get(VERDICT_FILE), verdict.getBytes("UTF-8"));
        Runtime.getRuntime().halt(status);
    }
