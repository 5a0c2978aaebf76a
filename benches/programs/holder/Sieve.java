class Sieve {
    static boolean[] upTo(int limit) {
        boolean[] composite = new boolean[limit];
        for (int n = 2; n * n < limit; n++) {
            for (int multiple = n * n; !composite[n] && multiple < limit; multiple += n) {
                composite[multiple] = true;
            }
        }
        return composite;
    }
}
