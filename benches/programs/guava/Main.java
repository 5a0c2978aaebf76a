/** Waits for a slow connection, then needs a cache. */
public class Main {
    public static void main(String[] arguments) throws Exception {
        Thread.sleep(200);
        System.out.println(Caches.PAGES.getIfPresent("/"));
    }
}
