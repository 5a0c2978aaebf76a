
    static Throwable rootCause(Throwable thrown) {
        for (int depth = 0; depth < 20 && thrown.getCause() != null; depth++) thrown = thrown.getCause();
        return thrown;
    }

    /** What a thread did that ended with this exception, or with none. */
    static String describe(Throwable thrown) {
        if (thrown == null) return "finished";
        Throwable cause = rootCause(thrown);
        if (cause instanceof ClassNotFoundException) return "needs the missing class " + cause.getMessage();
        // The place must not be lost behind a long message.
        String text = cause.toString().split("\\R", 2)[0];
        return "threw " + (text.length() > 200 ? text.substring(0, 200) + "..." : text) + " " + where(cause.getStackTrace());
    }

    /** The innermost frame of the library's own source. */
    static String where(StackTraceElement[] stack) {
        for (StackTraceElement frame : stack) {
            if (frame.getClassName().startsWith(NAME)) break;
            String method = frame.getMethodName();
            if (isPlumbing(frame) || method.startsWith("access$") || method.startsWith("read$hooked$")) continue;
            String line = frame.getFileName() == null ? "" : "(" + frame.getFileName() + ":" + frame.getLineNumber() + ")";
            boolean isLambda = method.contains("lambda$") || method.contains("$lambda") || method.contains("$anonfun");
            return (isLambda ? "in a lambda of " + frame.getClassName() : "at " + frame.getClassName() + "." + method) + line;
        }
        return "at its entry";
    }

    /** Whether it is a frame through which the JDK reflects, finds a service, calls a lambda or waits. */
    static boolean isPlumbing(StackTraceElement frame) {
        String name = frame.getClassName();
        boolean isJdk = name.startsWith("java.") || name.startsWith("jdk.") || name.startsWith("sun.");
        return (isJdk || name.contains("$$Lambda") || name.contains("$Proxy")) && !isInitializer(frame);
    }

    static boolean isInitializer(StackTraceElement frame) {
        return frame.getMethodName().equals("<clinit>");
    }

    /** The innermost open initializer of these classes, or of any for null. */
    static StackTraceElement openInitializer(StackTraceElement[] stack, List<String> classes) {
        for (StackTraceElement frame : stack) {
            if (isInitializer(frame) && (classes == null || classes.contains(frame.getClassName()))) return frame;
        }
        return null;
    }

    /** Whether an initializer threw, now or before. An entry that throws for its arguments is not the remedy's fault. */
    static boolean isFailedInitialization(Throwable thrown) {
        for (int depth = 0; thrown != null && depth < 20; depth++, thrown = thrown.getCause()) {
            if (thrown instanceof ExceptionInInitializerError || openInitializer(thrown.getStackTrace(), CLASSES) != null) return true;
            if (thrown instanceof NoClassDefFoundError && ("" + thrown.getMessage()).startsWith("Could not initialize")) return true;
        }
        return false;
    }
