/** Arithmetic that is done while compiling, or only once. */
public class Folding {
    /** Returns a constant. */
    static int constants() {
        Tiers.optimize();
        int width = 6;
        int height = width + 1;
        return width < height ? width * height : -1;
    }

    /** Returns its argument. */
    static int identities(int x) {
        Tiers.optimize();
        int zero = 0;
        int one = 1;
        return ((x + zero) * one | zero) + (x - x);
    }

    /** Multiplies once. */
    static int valueNumbering(int x, int y) {
        Tiers.optimize();
        return (x * y + 3) ^ (x * y >> 2);
    }

    /** Has no branch, since the range of the value decides it. */
    static int ranges(int x) {
        Tiers.optimize();
        int low = x & 15;
        return low < 16 ? low : -1;
    }

    /** This and the next three do not divide. */
    static int divideInt(int x) {
        Tiers.optimize();
        return x / 7;
    }

    static long divideLong(long x) {
        Tiers.optimize();
        return x / 1000;
    }

    static int divideByPowerOfTwo(int x) {
        Tiers.optimize();
        return x / 8;
    }

    static int remainder(int x) {
        Tiers.optimize();
        return x % 10;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 20_000; i++) {
            constants();
            identities(i);
            valueNumbering(i, i + 1);
            ranges(i);
            divideInt(i);
            divideLong(i);
            divideByPowerOfTwo(i);
            remainder(i);
        }
    }
}
