/** What the other files were made from. Its initializers form a cycle. */
public class Shapes {
    public static class Shape {
        public static final Shape NONE = new Dot();
    }

    public static class Dot extends Shape {
        public static final int[] ORIGIN = new int[2];
    }

    static class Table {
        static final long[] SQUARES = new long[1000];
    }

    public static void main(String[] args) throws InterruptedException {
        Thread worker = new Thread("worker") {
            @Override
            public void run() {
                Table.SQUARES[2] = 4;
            }
        };
        worker.start();
        System.out.println(Shape.NONE != null);
        worker.join();
    }
}
