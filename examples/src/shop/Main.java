package shop;

/** The program that the Maven and the Gradle example both build. */
public final class Main {
    private Main() {}

    public static void main(String[] args) {
        System.out.println("Tea costs " + Prices.of("tea"));
    }
}
