/** Each line of its initializer keeps a core busy for the milliseconds that its field's name ends in. */
public class Spins {
    static final long FIRST_10 = spin(10);
    static final long SECOND_40 = spin(40);
    static final long THIRD_10 = spin(10);
    static final long FOURTH_15 = spin(15);
    static final long LAST_10 = spin(10);

    /** Returns how long it really took. */
    static long spin(long ms) {
        long start = System.nanoTime(), now;
        do now = System.nanoTime(); while (now - start < ms * 1_000_000);
        return now - start;
    }

    public static void main(String[] args) {
        for (long ns : new long[] {FIRST_10, SECOND_40, THIRD_10, FOURTH_15, LAST_10}) System.out.println(ns);
    }
}
