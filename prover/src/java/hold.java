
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

    static volatile String unhooked = "";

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
