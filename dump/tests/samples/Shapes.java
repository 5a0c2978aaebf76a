public class Shapes {
    public static void main(String[] args) {
        new Thread("painter") {
            public void run() { pause(100); new Circle(); }
        }.start();
        System.out.println(Shape.UNIT);
    }

    static void pause(long ms) { java.util.concurrent.locks.LockSupport.parkNanos(ms * 1_000_000); }
}

class Shape {
    static { Shapes.pause(500); }
    static final Shape UNIT = new Circle();
}

class Circle extends Shape {}
