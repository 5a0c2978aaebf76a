import java.util.Map;

class Units {
    static final Map<String, Double> METRES = Map.of("foot", 0.3048, "mile", 1609.344);

    static {
        for (long end = System.nanoTime() + 10_000_000; System.nanoTime() < end; ) {}
    }
}
