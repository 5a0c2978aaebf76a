import java.io.BufferedOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** Startups of any size: `classes N`, `threads N` or `virtual N`. And `jars N` writes that many jars. */
public final class Main {
    private static final int CLASSES_PER_THREAD = 20;

    public static void main(String[] args) throws Exception {
        int size = Integer.parseInt(args[1]);
        switch (args[0]) {
            case "classes" -> System.out.println(valueOf(0, new Generated(size)));
            case "threads" -> race(size, Executors.defaultThreadFactory());
            case "virtual" -> {
                Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
                race(size, (ThreadFactory) Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder));
            }
            case "jars" -> writeJars(size);
            default -> throw new IllegalArgumentException(args[0]);
        }
    }

    /** The number of classes in the tree under this one. */
    private static int valueOf(int number, Generated loader) {
        try {
            return Class.forName(Generated.name(number), true, loader).getField("value").getInt(null);
        } catch (ReflectiveOperationException error) {
            throw new IllegalStateException(error);
        }
    }

    /** All threads are alive at once. Each enters the tree at another place, so many wait for each other's classes. */
    private static void race(int count, ThreadFactory factory) throws InterruptedException {
        Generated loader = new Generated(count * CLASSES_PER_THREAD);
        CountDownLatch gate = new CountDownLatch(1);
        List<Thread> threads = new ArrayList<>();
        for (int at = count; at > 0; at--) {
            int number = at * Generated.CHILDREN;
            Thread thread = factory.newThread(() -> {
                try {
                    gate.await();
                } catch (InterruptedException error) {
                    throw new IllegalStateException(error);
                }
                valueOf(number, loader);
                valueOf(0, loader);
            });
            thread.start();
            threads.add(thread);
        }
        gate.countDown();
        for (Thread thread : threads) thread.join();
        System.out.println(valueOf(0, loader));
    }

    private static void writeJars(int count) throws IOException {
        Generated classes = new Generated(count * Generated.PER_PACKAGE);
        for (int jar = 0; jar < count; jar++) {
            Path file = Path.of("library-" + jar + ".jar");
            try (ZipOutputStream out = new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(file)))) {
                for (int number = jar * Generated.PER_PACKAGE; number < (jar + 1) * Generated.PER_PACKAGE; number++) {
                    out.putNextEntry(new ZipEntry(Generated.name(number).replace('.', '/') + ".class"));
                    out.write(classes.classFile(number));
                }
            }
        }
    }
}
