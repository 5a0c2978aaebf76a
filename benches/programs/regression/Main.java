/** A small program, one of whose initializers gets 10 ms slower. */
public class Main {
    public static void main(String[] arguments) {
        System.out.println(Units.METRES.get("mile"));
    }
}
