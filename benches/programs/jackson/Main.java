import java.util.Map;
import java.util.TreeMap;

/** Lists the sizes of the files in a folder, as text or with --json as JSON. */
public class Main {
    public static void main(String[] arguments) throws Exception {
        Map<String, Long> sizes = new TreeMap<>();
        for (java.io.File file : new java.io.File(".").listFiles()) {
            sizes.put(file.getName(), file.length());
        }
        boolean json = arguments.length > 0 && arguments[0].equals("--json");
        System.out.println(json ? Export.asJson(sizes) : Export.asText(sizes));
    }
}
