import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;

/** A tree of classes, made as they are asked for. Each initializer reads a field of each of its children. */
final class Generated extends ClassLoader {
    static final int CHILDREN = 4;
    static final int PER_PACKAGE = 40;

    static {
        registerAsParallelCapable();
    }

    private final int count;

    Generated(int count) {
        super(null);
        this.count = count;
    }

    static String name(int number) {
        return "gen.p" + number / PER_PACKAGE + ".C" + number;
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        if (!name.startsWith("gen.")) throw new ClassNotFoundException(name);
        byte[] file = classFile(Integer.parseInt(name.substring(name.lastIndexOf('C') + 1)));
        return defineClass(name, file, 0, file.length);
    }

    byte[] classFile(int number) {
        int firstChild = number * CHILDREN + 1;
        int children = Math.max(0, Math.min(CHILDREN, count - firstChild));
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (DataOutputStream out = new DataOutputStream(bytes)) {
            shorts(out, 0xCAFE, 0xBABE, 0, 52, 14 + 3 * children);
            String[] texts = {"java/lang/Object", "value", "I", "<clinit>", "()V", "Code", "main", "([Ljava/lang/String;)V"};
            for (String text : texts) text(out, text);
            constant(out, 7, 1);
            constant(out, 12, 2, 3);
            // Entries 11 to 13 are its own name, class and field. Those of each child follow.
            for (int at = 0; at <= children; at++) {
                text(out, name(at == 0 ? number : firstChild + at - 1).replace('.', '/'));
                constant(out, 7, 11 + 3 * at);
                constant(out, 9, 12 + 3 * at, 10);
            }
            shorts(out, 0x21, 12, 9, 0);
            shorts(out, 1, 0x09, 2, 3, 0);
            shorts(out, 2);

            method(out, 4, 5, 5 + 4 * children);
            out.writeByte(0x04); // iconst_1
            for (int at = 1; at <= children; at++) {
                constant(out, 0xB2, 13 + 3 * at); // getstatic
                out.writeByte(0x60); // iadd
            }
            constant(out, 0xB3, 13); // putstatic
            end(out);

            method(out, 7, 8, 1);
            end(out);
            shorts(out, 0);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
        return bytes.toByteArray();
    }

    private static void method(DataOutputStream out, int name, int descriptor, int codeLength) throws IOException {
        shorts(out, 0x09, name, descriptor, 1, 6, 0, 12 + codeLength, 2, 1, 0, codeLength);
    }

    private static void end(DataOutputStream out) throws IOException {
        constant(out, 0xB1, 0, 0); // return, with no handlers and no attributes
    }

    private static void text(DataOutputStream out, String text) throws IOException {
        out.writeByte(1);
        out.writeUTF(text);
    }

    private static void constant(DataOutputStream out, int tag, int... values) throws IOException {
        out.writeByte(tag);
        shorts(out, values);
    }

    private static void shorts(DataOutputStream out, int... values) throws IOException {
        for (int value : values) out.writeShort(value);
    }
}
