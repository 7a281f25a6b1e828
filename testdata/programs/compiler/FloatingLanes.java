import java.util.Arrays;
import java.util.Random;

/** Vector loops that round, convert and compare floating-point numbers, among which are ties, limits and NaN. */
public class FloatingLanes {
    static final int LENGTH = 77;

    static void toInts(float[] x, int[] out) { for (int i = 0; i < LENGTH; i++) out[i] = (int) x[i]; }
    static void round(float[] x, int[] out) { for (int i = 0; i < LENGTH; i++) out[i] = Math.round(x[i]); }
    static void bits(float[] x, int[] out) { for (int i = 0; i < LENGTH; i++) out[i] = Float.floatToIntBits(x[i]); }
    static void floor(double[] x, double[] out) { for (int i = 0; i < LENGTH; i++) out[i] = Math.floor(x[i]); }
    static void ceil(double[] x, double[] out) { for (int i = 0; i < LENGTH; i++) out[i] = Math.ceil(x[i]); }
    static void rint(double[] x, double[] out) { for (int i = 0; i < LENGTH; i++) out[i] = Math.rint(x[i]); }

    static void less(float[] x, float[] y, int[] out) { for (int i = 0; i < LENGTH; i++) out[i] = x[i] < y[i] ? 3 : 5; }
    static void atMost(float[] x, float[] y, int[] out) { for (int i = 0; i < LENGTH; i++) out[i] = x[i] <= y[i] ? 3 : 5; }
    static void notLess(float[] x, float[] y, int[] out) { for (int i = 0; i < LENGTH; i++) out[i] = !(x[i] < y[i]) ? 3 : 5; }
    static void atLeast(double[] x, double[] y, long[] out) { for (int i = 0; i < LENGTH; i++) out[i] = x[i] >= y[i] ? 3 : i; }
    static void greater(double[] x, double[] y, long[] out) { for (int i = 0; i < LENGTH; i++) out[i] = x[i] > y[i] ? 3L : 5L; }
    static void differs(double[] x, double[] y, long[] out) { for (int i = 0; i < LENGTH; i++) out[i] = x[i] != y[i] ? 3L : 5L; }

    public static void main(String[] args) {
        Random random = new Random(4);
        double[] edges = {0.0, -0.0, 0.5, -0.5, 1.5, 2.5, 0.49999997f, 8388609, 0x1p31, -0x1p31, 0x1p31 - 128, 1e30, -1 / 0.0, Double.NaN};
        double[] x = new double[LENGTH], y = new double[LENGTH], doubles = new double[LENGTH];
        float[] a = new float[LENGTH], b = new float[LENGTH];
        int[] ints = new int[LENGTH];
        long[] longs = new long[LENGTH];
        Runnable[] loops = {
            () -> toInts(a, ints), () -> round(a, ints), () -> bits(a, ints), () -> floor(x, doubles), () -> ceil(x, doubles),
            () -> rint(x, doubles), () -> less(a, b, ints), () -> atMost(a, b, ints), () -> notLess(a, b, ints),
            () -> atLeast(x, y, longs), () -> greater(x, y, longs), () -> differs(x, y, longs),
        };
        int[] hashes = new int[loops.length];
        for (int round = 0; round < 2500; round++) {
            for (int i = 0; i < LENGTH; i++) {
                a[i] = (float) (x[i] = random.nextInt(3) == 0 ? edges[random.nextInt(edges.length)] : 9 * random.nextGaussian());
                b[i] = (float) (y[i] = random.nextBoolean() ? x[i] : edges[random.nextInt(edges.length)]);
            }
            for (int i = 0; i < loops.length; i++) {
                loops[i].run();
                hashes[i] = 31 * hashes[i] + Arrays.hashCode(ints) + Arrays.hashCode(longs) + Arrays.hashCode(doubles);
            }
        }
        System.out.println(Arrays.toString(hashes));
    }
}
// @flags -Xbatch
// @stress 3000
