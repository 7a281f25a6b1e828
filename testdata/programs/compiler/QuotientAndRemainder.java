/** A remainder that follows its quotient, also for the one division that overflows. */
public class QuotientAndRemainder {
    static long ints(int x, int y) {
        return x / y + 31L * (x % y) + 37L * Integer.divideUnsigned(x, y) + 41L * Integer.remainderUnsigned(x, y);
    }

    static long longs(long x, long y) {
        return x / y + 31 * (x % y) + 37 * Long.divideUnsigned(x, y) + 41 * Long.remainderUnsigned(x, y);
    }

    static long floors(long x, int y) {
        return Math.floorDiv(x, (long) y) + 31 * Math.floorMod(x, (long) y) + 37 * Math.floorMod((int) x, y);
    }

    public static void main(String[] args) {
        long[] numbers = {1, -1, 2, 7, -7, 1000, 0x1234_5678_9abcL, Integer.MIN_VALUE, Integer.MAX_VALUE, Long.MIN_VALUE, Long.MAX_VALUE};
        long hash = 0;
        for (int round = 0; round < 150; round++) {
            for (long x : numbers) {
                for (long y : numbers) {
                    int divisor = (int) y == 0 ? 3 : (int) y;
                    hash = 31 * hash + ints((int) x, divisor) + longs(x, y) + floors(x, divisor);
                }
            }
        }
        System.out.println(hash);
    }
}
// @flags -Xbatch
// @stress 3000
