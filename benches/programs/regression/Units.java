import java.util.Map;

class Units {
    static final Map<String, Double> METRES = Map.of("foot", 0.3048, "mile", 1609.344);
}
