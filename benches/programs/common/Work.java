class Work {
    /** Takes time in proportion to the rounds. */
    static long mix(int rounds) {
        long state = 1;
        for (int round = 0; round < rounds; round++) {
            state = (state ^ state >>> 29) * 6364136223846793005L + round;
        }
        return state;
    }
}
