import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;

/** Methods of the library that become a few nodes. None of these calls anything. */
public class Intrinsics {
    static int minimum(int x, int y) {
        Tiers.optimize();
        return Math.min(x, y);
    }

    static double squareRoot(double x) {
        Tiers.optimize();
        return Math.sqrt(Math.abs(x));
    }

    static int exactSum(int x, int y) {
        Tiers.optimize();
        return Math.addExact(x, y);
    }

    static int bits(int x) {
        Tiers.optimize();
        return Integer.bitCount(x) + Integer.numberOfLeadingZeros(x) + Integer.reverseBytes(x);
    }

    static long rawBits(double x) {
        Tiers.optimize();
        return Double.doubleToRawLongBits(x * x) >>> 52;
    }

    static int checkIndex(int index, int length) {
        Tiers.optimize();
        return Objects.checkIndex(index, length);
    }

    static char character(String text, int index) {
        return text.charAt(index);
    }

    static boolean sameClass(Object first, Object second) {
        return first.getClass() == second.getClass();
    }

    static boolean compareAndSet(AtomicInteger cell, int expected) {
        Tiers.optimize();
        return cell.compareAndSet(expected, expected + 1);
    }

    public static void main(String[] args) {
        AtomicInteger cell = new AtomicInteger();
        Object[] objects = {cell, "text", args, 1, 1L};
        for (int i = 0; i < 20_000; i++) {
            minimum(i, 3);
            squareRoot(i);
            exactSum(i, 3);
            bits(i);
            rawBits(i);
            checkIndex(i % 4, 4);
            character("text", i % 4);
            sameClass(objects[i % 5], objects[i % 3]);
            compareAndSet(cell, i);
        }
    }
}
