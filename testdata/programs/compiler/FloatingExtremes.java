import java.util.Random;

/** `min`, `max` and `%` in compiled code: first on ordinary numbers, and then on zeros, infinities, NaNs and any bits. */
public class FloatingExtremes {
    static long hash(double x, double y) {
        float a = (float) x, b = (float) y;
        double[] results = {Math.min(x, y), Math.max(x, y), Math.min(y, y), Math.max(x, 0.0), x % y, Math.min(a, b), Math.max(b, a), a % b};
        long hash = 0;
        for (double result : results) hash = Long.rotateLeft(hash, 7) * 1000003 + Double.doubleToLongBits(result);
        return hash;
    }

    public static void main(String[] args) {
        Random random = new Random(6);
        double[] edges = {0.0, -0.0, 1, -1, 0.1, Double.MIN_VALUE, Double.MAX_VALUE, 0x1p52, 1 / 0.0, -1 / 0.0, Double.NaN};
        long hash = 0;
        for (int i = 0; i < 60_000; i++) {
            int choices = edges.length - (i < 30_000 ? 1 : 0);
            double y = i % 3 == 0 ? edges[random.nextInt(choices)] : random.nextGaussian();
            double x = switch (random.nextInt(4)) {
                case 0 -> edges[random.nextInt(choices)];
                case 1 -> Math.scalb(random.nextDouble() - 0.5, random.nextInt(2000) - 1000);
                // The quotient is nearly whole.
                default -> Double.isFinite(y) ? Math.nextAfter(y * (random.nextLong() >> 8 + random.nextInt(56)), random.nextGaussian() * 1e300) : y;
            };
            hash = Long.rotateLeft(hash, 5) * 31 + hash(x, y);
        }
        System.out.println(hash);
    }
}
// @flags -Xbatch
// @stress 5000
