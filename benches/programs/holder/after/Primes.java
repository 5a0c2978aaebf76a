class Primes {
    private static class Holder {
        static final boolean[] COMPOSITE = Sieve.upTo(10_000_000);
    }

    static boolean isEven(int n) {
        return n % 2 == 0;
    }

    static boolean isPrime(int n) {
        return n > 1 && !Holder.COMPOSITE[n];
    }
}
