/** Computes, then needs a class that computes for longer. In the background, it has only that head start. */
public class Main {
    public static void main(String[] arguments) {
        System.out.println(Work.mix(25_000_000) + Tables.CHECKSUM);
    }
}
