public class Hot {
    static volatile Object sink;

    static long planted(long x) {
        for (int i = 0; i < 1_000_000; i++) x = x * x + i;
        return x;
    }

    public static void main(String[] args) {
        for (long end = System.nanoTime() + 3_000_000_000L; System.nanoTime() < end; ) {
            sink = planted(end);
            for (int i = 0; i < 100; i++) sink = new double[500];
        }
    }
}
