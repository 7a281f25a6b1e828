// A fast loop makes no load ahead of the test that guards it: a branch whose other side ends in a rare call, or
// a bounds check that stands for a null check.
public class HoistedLoads {
    static final class Log {
        int total;
        void note(int i) {
            // Too long to be inlined.
            total += i / 3 + i / 5 + i / 7 + i / 11 + i / 13 + i / 17 + i / 19 + i / 23 + i / 29 + i / 31;
        }
    }

    static int rareFirst(Object value, Log[] logs, int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) {
            if (value == null) logs[i & 1].note(i);
            else if (value instanceof Comparable) sum += i;
        }
        return sum;
    }

    static int rareLast(Object value, Log[] logs, int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) {
            if (value != null) sum += value instanceof Comparable ? i : 1;
            else logs[i & 1].note(i);
        }
        return sum;
    }

    static int afterBoundsCheck(Object[] values, int[] positions) {
        int sum = 0;
        for (int i = 0; i < positions.length; i++) {
            if (values[positions[i]] == null) sum += i;
            if (values.getClass() == String[].class) sum++;
        }
        return sum;
    }

    static void nullArray() {
        long sum = 0;
        for (int round = 0; round <= 20_000; round++) {
            try {
                sum += afterBoundsCheck(round < 20_000 ? new String[1] : null, new int[50]);
            } catch (NullPointerException e) {
                System.out.println("null after " + sum);
            }
        }
    }

    public static void main(String[] args) {
        nullArray();
        Log[] logs = {new Log(), new Log()};
        long sum = rareFirst(null, logs, 1) + rareLast(null, logs, 1);
        for (int round = 0; round < 20_000; round++) sum += rareFirst("text", logs, 50) + rareLast("text", logs, 50);
        System.out.println(sum + rareFirst(null, logs, 50) + rareLast(null, logs, 50));
        System.out.println(logs[0].total + logs[1].total);
    }
}
// @flags -XX:+IgnoreUnrecognizedVMOptions -Xbatch
// @stress 5000
