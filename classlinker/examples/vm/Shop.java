// A program for the example VM. Shop and Prefetch race for Fonts.

public class Shop extends Screen implements Themed {
    static int width = Config.width + Fonts.size;

    public static void main(String[] arguments) {
        System.out.println(width);
    }
}

class Prefetch {
    public static void main(String[] arguments) {
        System.out.println(Fonts.size);
    }
}

class Screen {
    static int scale = Disk.read(5, 2);
}

interface Themed {
    int COLOURS = Disk.read(3, 16);

    default void paint() {}
}

class Config {
    static int width = Disk.read(8, 320) * Screen.scale;
}

class Fonts {
    static int size = Disk.read(30, 12);
}

class Disk {
    static int read(int milliseconds, int value) {
        try {
            Thread.sleep(milliseconds);
        } catch (InterruptedException stopped) {
            return 0;
        }
        return value;
    }
}
