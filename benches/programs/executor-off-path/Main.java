import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Hands a slow class to a pool, and takes longer itself. Speeding up the class should save nothing. */
public class Main {
    public static void main(String[] arguments) throws Exception {
        ExecutorService pool = Executors.newSingleThreadExecutor();
        Future<Long> index = pool.submit(() -> Index.CHECKSUM);
        Thread.sleep(350);
        System.out.println(index.get());
        pool.shutdown();
    }
}
