import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.Map;

class Export {
    private static final ObjectMapper MAPPER = new ObjectMapper();

    static String asText(Map<String, Long> sizes) {
        return sizes.toString();
    }

    static String asJson(Map<String, Long> sizes) throws Exception {
        return MAPPER.writeValueAsString(sizes);
    }
}
