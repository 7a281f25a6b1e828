/** Exceptions whose handlers are in the same compiled code. */
public class Throws {
    static class Stop extends RuntimeException {
        static final Stop SHARED = new Stop();

        static int unlessOdd(int x) {
            if ((x & 1) != 0) {
                throw SHARED;
            }
            return x * x;
        }
    }

    /** The throw in the inlined method is a jump. */
    static int sharedException(int x) {
        try {
            return Stop.unlessOdd(x);
        } catch (Stop stop) {
            return -1;
        }
    }

    /** Has no code for a handler that never ran. */
    static int coldHandler(int x, int y) {
        Tiers.optimize();
        try {
            return x / y;
        } catch (ArithmeticException e) {
            return e.getMessage().length();
        }
    }

    public static void main(String[] args) {
        for (int i = 0; i < 20_000; i++) {
            sharedException(i);
            coldHandler(i, 3);
        }
    }
}
