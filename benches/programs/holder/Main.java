/** Needs one small helper from a class that also builds a large table. */
public class Main {
    public static void main(String[] arguments) {
        System.out.println(Primes.isEven(arguments.length));
    }
}
