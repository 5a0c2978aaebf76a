/** Keeps a core busy for a set time, so that the true change is known. */
class Tables {
    static {
        long end = System.nanoTime() + Long.getLong("added.ns");
        while (System.nanoTime() < end) {}
    }
}
