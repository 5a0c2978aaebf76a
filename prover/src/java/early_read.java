
    /** Library code calls this, so it alone is on the boot class path. */
    public static class Hook {
        public static final Map<Throwable, String> EMPTY_READS = Collections.synchronizedMap(new LinkedHashMap<>());
        public static volatile Thread entrant;

        public static void read(Object value, String owner) { read(value == null ? 0 : 1, owner); }
        public static void read(int value, String owner) { read((double) value, owner); }
        public static void read(long value, String owner) { read((double) value, owner); }
        public static void read(float value, String owner) { read((double) value, owner); }

        public static void read(double value, String owner) {
            if (value != 0 || Thread.currentThread() != entrant || EMPTY_READS.size() >= 10_000) return;
            EMPTY_READS.put(new Throwable(), owner);
        }
    }

    static volatile String unhooked = "";

    static void test(int attempt) throws Exception {
        Hook.entrant = Thread.currentThread();
        prepare(withRemedy || attempt > 1);
        if (attempt > 1) {
            // The early read broke initialization. See that the field does get a value in another order.
            try {
                judge(", and the initializer fails");
            } catch (LinkageError e) {
                end(NOT_SHOWN, "with " + INITIALIZE_FIRST + " first, initialization " + describe(e));
            }
        }
        Throwable thrown = null;
        try {
            enter(1);
        } catch (Throwable e) {
            thrown = e;
        }
        Hook.entrant = null;
        Throwable read = predictedRead();
        if (withRemedy && isFailedInitialization(thrown)) end(SHOWN, "initialization " + describe(thrown));
        if (read == null) {
            end(NOT_SHOWN, "the thread " + describe(thrown) + " with no early read of " + FIELD + " where predicted" + unhooked);
        }
        if (withRemedy) end(SHOWN, FIELD + " is still read before it is set");
        OUT.println(OWNER + "." + FIELD + " is null or zero");
        StackTraceElement[] stack = read.getStackTrace();
        for (int at = readingFrame(stack); at < stack.length; at++) OUT.println("\tat " + stack[at]);
        try {
            judge("");
        } catch (LinkageError e) {
            Throwable failure = thrown != null ? thrown : e;
            if (followsFrom(stack, failure)) end(SHOWN, FIELD + " is read before it is set, and initialization " + describe(failure));
            end(INITIALIZE_FIRST != null ? AGAIN : NOT_SHOWN, "initialization " + describe(failure));
        }
    }

    /**
     * Whether the read explains the failure, so that no other order is needed to show it: the initializer that read
     * then fails on a null or a zero, or refuses the value on the very line that read it.
     */
    static boolean followsFrom(StackTraceElement[] read, Throwable failure) {
        Throwable cause = rootCause(failure);
        // A class that failed earlier keeps only the text and the stack of its exception.
        String text = cause.toString();
        boolean isOfAnEmptyValue = text.contains("NullPointerException") || text.contains("ArithmeticException");
        boolean isARefusal = cause instanceof RuntimeException || cause instanceof AssertionError;
        StackTraceElement reading = openInitializer(read, null), failing = openInitializer(cause.getStackTrace(), null);
        if (failing == null || !failing.getClassName().equals(reading.getClassName())) return false;
        return isOfAnEmptyValue || isARefusal && failing.getLineNumber() == reading.getLineNumber();
    }

    static void judge(String consequence) throws Exception {
        Field field = Class.forName(OWNER).getDeclaredField(FIELD);
        field.setAccessible(true);
        Object value = field.get(null);
        Object zero = Array.get(Array.newInstance(field.getType(), 1), 0);
        if (zero == null ? value == null : zero.equals(value)) end(NOT_SHOWN, FIELD + " is null or zero after initialization too");
        end(SHOWN, FIELD + " is read before it is set" + consequence);
    }

    static Throwable predictedRead() throws ClassNotFoundException {
        for (Map.Entry<Throwable, String> read : Hook.EMPTY_READS.entrySet()) {
            StackTraceElement[] stack = read.getKey().getStackTrace();
            int at = readingFrame(stack);
            if (LINE != 0 && stack[at].getLineNumber() != LINE) continue;
            if (openInitializer(stack, CLASSES) == null) continue;
            Class<?> named = Class.forName(read.getValue().replace('/', '.'), false, ClassLoader.getSystemClassLoader());
            if (OWNER.equals(declarer(named))) return read.getKey();
        }
        return null;
    }

    static int readingFrame(StackTraceElement[] stack) {
        int at = 0;
        while (!stack[at].getMethodName().startsWith("read$hooked$")) at++;
        return at + 1;
    }

    /** Code may name a field through a subtype (JVMS 5.4.3.2). */
    static String declarer(Class<?> named) {
        if (named == null) return null;
        for (Field field : named.getDeclaredFields()) {
            if (field.getName().equals(FIELD)) return named.getName();
        }
        for (Class<?> above : named.getInterfaces()) {
            String found = declarer(above);
            if (found != null) return found;
        }
        return declarer(named.getSuperclass());
    }

    /** A field of the JDK can be looked at only if its package is open. */
    static List<String> options() {
        URL place = ClassLoader.getSystemResource(OWNER.replace('.', '/') + ".class");
        if (place == null || !place.getProtocol().equals("jrt")) return Collections.emptyList();
        String module = place.getPath().split("/")[1];
        return Arrays.asList("--add-opens=" + module + "/" + OWNER.substring(0, OWNER.lastIndexOf('.')) + "=ALL-UNNAMED");
    }

    public static void premain(String options, Instrumentation jvm) throws Exception {
        String reader = READER == null ? null : READER.replace('.', '/');
        Class.forName(NAME + "$ClassBytes"); // Before it could be asked to read itself.
        jvm.addTransformer(new ClassFileTransformer() {
            @Override public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
                try {
                    boolean isReader = reader == null ? loader == ClassLoader.getSystemClassLoader() : reader.equals(name);
                    return isReader ? hook(new ClassBytes(bytes)) : null;
                } catch (IOException | RuntimeException e) {
                    unhooked = "; " + name + " could not be hooked: " + e;
                    return null;
                }
            }
        });
        for (Class<?> loaded : jvm.getAllLoadedClasses()) {
            if (loaded.getName().equals(READER)) unhooked = "; the JVM had already loaded " + READER;
        }
    }

    /** Turns each read of the field into a call, of the same length, to a new method that reads it and tells. */
    static byte[] hook(ClassBytes file) throws IOException {
        ByteArrayOutputStream added = new ByteArrayOutputStream();
        int count = 0;
        for (int attribute : file.codeOf(READING_METHOD)) {
            int code = attribute + 14, end = code + file.at(attribute + 10).getInt();
            for (int at = code; at < end; at += instructionLength(file, code, at)) {
                if (file.at(at).get() != (byte) 0xB2) continue; // getstatic
                char field = file.at(at + 1).getChar();
                if (!file.text(file.part(file.part(field, 1), 0)).equals(FIELD)) continue;
                int call = addReader(file, new DataOutputStream(added), "read$hooked$" + count++, field);
                file.at(at).put((byte) 0xB8).putChar((char) call);
            }
        }
        if (count == 0) return null;
        // An interface can have a static method only from Java 8 on.
        if (file.isInterface() && file.at(6).getChar() < 52) file.at(4).putInt(52);
        file.at(file.methods).putChar((char) (file.at(file.methods).getChar() + count));
        return file.with(file.methods + 2, 0, added.toByteArray());
    }

    static int addReader(ClassBytes file, DataOutputStream out, String name, char field) throws IOException {
        String type = file.text(file.part(file.part(field, 1), 1));
        int kind = "L[".indexOf(type.charAt(0)) >= 0 ? 4 : "JFD".indexOf(type.charAt(0)) + 1;
        String parameter = kind == 4 ? "Ljava/lang/Object;" : "IJFD".substring(kind, kind + 1);
        int hook = file.methodConstant(file.classConstant(NAME + "$Hook"), "read", "(" + parameter + "Ljava/lang/String;)V");
        int owner = file.constant(8, file.part(file.part(field, 0), 0));
        ByteBuffer method = ByteBuffer.allocate(37).putChar((char) 0x100A); // private static synthetic
        method.putChar(file.textConstant(name)).putChar(file.textConstant("()" + type)).putChar((char) 1);
        method.putChar(file.textConstant("Code")).putInt(23).putChar((char) 5).putChar((char) 0).putInt(11);
        // getstatic, dup or dup2, ldc_w, invokestatic, and the return for its type
        method.put((byte) 0xB2).putChar(field).put((byte) (kind % 2 == 1 ? 0x5C : 0x59));
        method.put((byte) 0x13).putChar((char) owner).put((byte) 0xB8).putChar((char) hook).put((byte) (0xAC + kind));
        out.write(method.array());
        int nameAndType = file.constant(12, file.textConstant(name), file.textConstant("()" + type));
        return file.constant(file.isInterface() ? 11 : 10, file.at(file.poolEnd + 2).getChar(), nameAndType);
    }

    static int instructionLength(ClassBytes file, int code, int at) {
        int op = file.at(at).get() & 0xFF, table = code + (at - code + 4) / 4 * 4;
        if (op == 170) return table - at + 16 + 4 * (file.at(table + 8).getInt() - file.at(table + 4).getInt());
        if (op == 171) return table - at + 8 + 8 * file.at(table + 4).getInt();
        if (op == 196) return file.at(at + 1).get() == (byte) 132 ? 6 : 4;
        if (op == 185 || op == 186 || op >= 200) return 5;
        if (op == 197) return 4;
        if (op == 16 || op == 18 || op >= 21 && op <= 25 || op >= 54 && op <= 58 || op == 169 || op == 188) return 2;
        boolean hasShort = op == 17 || op == 19 || op == 20 || op == 132 || op >= 153 && op <= 168
                || op >= 178 && op <= 184 || op == 187 || op == 189 || op == 192 || op == 193 || op >= 198;
        return hasShort ? 3 : 1;
    }
