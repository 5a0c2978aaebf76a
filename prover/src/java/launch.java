
    static final int NOT_SHOWN = 0, SHOWN = 1, AGAIN = 75;
    static final PrintStream OUT = System.out;
    static final long DEADLINE = System.nanoTime() + Long.getLong("limit.ms", 20_000) * 1_000_000;

    /** Starts a second JVM with this class as its agent, since only an agent can hook any class where it lies. */
    public static void main(String[] arguments) throws Exception {
        if (arguments.length > 0) {
            test(Integer.parseInt(arguments[0]));
            return;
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
            Collections.addAll(command, "-javaagent:" + agent, "-Xbootclasspath/a:" + agent,
                    "-XX:TieredStopAtLevel=1", "-Djava.awt.headless=true", "-Dlimit.ms=" + left * 9 / 10,
                    "-Djava.io.tmpdir=" + agent.getParent(), "-Dverdict=" + System.getProperty("verdict", ""),
                    "-cp", System.getProperty("java.class.path"), NAME, Integer.toString(attempt));
            Process jvm = new ProcessBuilder(command).inheritIO().start();
            if (!jvm.waitFor(left, TimeUnit.MILLISECONDS)) {
                jvm.destroyForcibly().waitFor();
                agent.toFile().delete();
                end(NOT_SHOWN, "the time limit ran out");
            }
            status = jvm.exitValue();
        }
        System.exit(status);
    }

    /** Halts, since a shutdown hook may need a class that is stuck. The library does not print to the file. */
    static void end(int status, String text) throws IOException {
        String verdict = (status == SHOWN ? "PROVED: " : "UNPROVED: ") + text;
        OUT.println(verdict);
        OUT.flush();
        String file = System.getProperty("verdict", "");
        if (!file.isEmpty()) Files.write(Paths.get(file), verdict.getBytes("UTF-8"));
        Runtime.getRuntime().halt(status);
    }

    static Throwable rootCause(Throwable thrown) {
        for (int depth = 0; depth < 20 && thrown.getCause() != null; depth++) thrown = thrown.getCause();
        return thrown;
    }

    static String describe(Throwable thrown) {
        Throwable cause = rootCause(thrown);
        boolean isMissing = cause instanceof ClassNotFoundException;
        return isMissing ? "needs the missing class " + cause.getMessage() : "threw " + cause;
    }
