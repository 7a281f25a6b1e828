/** A loop that only counts is skipped, and its counters end with the values that they would have had. */
public class EmptyLoops {
    static int rising(int start, int limit, int step) {
        int other = 7, i = start;
        for (; i < limit; i += step) other -= 3;
        return 31 * i + other;
    }

    static int falling(int start) {
        int i = start, count = 0;
        do count++; while ((i -= 11) >= 0);
        return 31 * i + count;
    }

    static long wide(long start, long limit) {
        long i = start, other = 5;
        for (; i < limit; i += 1000) other += 7;
        return 31 * i + other;
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int i = 0; i < 30_000; i++) sum = 3 * sum + rising(i % 9 - 4, i % 50 - 5, 1 + i % 4) + falling(i % 200 - 20);
        System.out.println(sum);
        System.out.println(rising(Integer.MIN_VALUE, Integer.MAX_VALUE - 1000, 1000) + " " + falling(Integer.MAX_VALUE));
        for (int i = 0; i < 30_000; i++) sum = 3 * sum + wide(i - (1L << 40), 9L * i - (1L << 40) - 5000);
        System.out.println(sum + " " + wide(Long.MIN_VALUE, Long.MIN_VALUE + 9999) + " " + wide(Long.MAX_VALUE - 9999, Long.MAX_VALUE - 999));
        // The counter wraps once before it reaches the limit.
        System.out.println(rising(Integer.MAX_VALUE - 10, Integer.MAX_VALUE - 2, (1 << 30) + 3));
    }
}
// @flags -Xbatch
