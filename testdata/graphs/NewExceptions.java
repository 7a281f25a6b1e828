/** An exception without a stack trace that is made, thrown and caught in one method. */
public class NewExceptions {
    static class Stop extends RuntimeException {
        final int code;

        Stop(int code) {
            super(null, null, false, false);
            this.code = code;
        }
    }

    /** Neither throws nor allocates. The load and the guard are those of Throwable's test for the flight recorder. */
    static int caught(int x) {
        try {
            if ((x & 1) != 0) {
                throw new Stop(x);
            }
            return x * x;
        } catch (Stop stop) {
            return stop.code;
        }
    }

    public static void main(String[] args) {
        for (int i = 0; i < 20_000; i++) {
            caught(i);
        }
    }
}
// @min-jdk 25
