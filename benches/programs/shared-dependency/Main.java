/** Uses the dates' format itself, after Report has initialized it. A recording cannot show that second use. */
public class Main {
    public static void main(String[] arguments) {
        System.out.println(Report.title());
        System.out.println(Dates.FORMAT.toPattern());
    }
}
