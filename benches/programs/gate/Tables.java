/** Keeps a core busy for a set time, so that the true change is known. */
class Tables {
    static {
        // Boxing would initialize a cache on the side that adds nothing.
        long end = System.nanoTime() + Long.parseLong(System.getProperty("added.ns"));
        while (System.nanoTime() < end) {}
    }
}
