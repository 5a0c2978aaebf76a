import java.util.Arrays;

/** Initializes {@link Tables}, and then runs a real program's main class with the other arguments. */
public class Launcher {
    public static void main(String[] args) throws Exception {
        new Tables();
        Object rest = Arrays.copyOfRange(args, 1, args.length);
        Class.forName(args[0]).getMethod("main", String[].class).invoke(null, rest);
        // For a timer that waits for the end of the process.
        if (Boolean.getBoolean("halt")) Runtime.getRuntime().halt(0);
    }
}
