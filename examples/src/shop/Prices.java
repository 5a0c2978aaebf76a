package shop;

import java.util.Map;

final class Prices {
    private static final Map<String, Integer> CENTS = Map.of("tea", 250, "cake", 400);

    private Prices() {}

    static int of(String item) {
        return CENTS.get(item);
    }
}
