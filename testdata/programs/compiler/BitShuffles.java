import java.util.Random;

/** The methods that move bits about, against their definitions. */
public class BitShuffles {
    static long compress(long x, long mask) {
        long result = 0;
        for (int bit = 63; bit >= 0; bit--) if ((mask >>> bit & 1) != 0) result = result << 1 | x >>> bit & 1;
        return result;
    }

    static long hash(long x, long mask) {
        int i = (int) x, m = (int) mask;
        if (Long.compress(x, mask) != compress(x, mask) || Long.expand(Long.compress(x, mask), mask) != (x & mask)) throw new AssertionError();
        long[] results = {
            Integer.compress(i, m), Integer.expand(i, m), Integer.expand(i, 0xf0f0), Integer.compress(-3, m), Long.expand(x, mask),
            Integer.reverse(i), Long.reverse(x), Integer.highestOneBit(i), Long.highestOneBit(x)};
        long hash = 0;
        for (long result : results) hash = hash * 1000003 + result;
        return hash;
    }

    public static void main(String[] args) {
        Random random = new Random(4);
        long[] edges = {0, -1, 1, Long.MIN_VALUE, Integer.MIN_VALUE, 1L << 32};
        long hash = 0;
        for (int i = 0; i < 30_000; i++) {
            long x = i % 5 == 0 ? edges[random.nextInt(6)] : random.nextLong() >>> random.nextInt(64);
            hash = hash * 31 + hash(x, i % 7 == 0 ? edges[random.nextInt(6)] : random.nextLong());
        }
        System.out.println(hash);
    }
}
// @min-jdk 21
// @flags -Xbatch
