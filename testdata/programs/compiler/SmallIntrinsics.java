import java.lang.reflect.Array;
import java.util.*;

/** Questions to a class, and the bits of numbers, once they have been compiled. The arguments are seeded. */
public class SmallIntrinsics {
    static final Class<?>[] CLASSES = {Object.class, int.class, void.class, String.class, Runnable.class, int[].class, Object[].class, List[][].class};

    static int classes(Class<?> a, Class<?> b, int length) {
        int facts = Arrays.hashCode(new boolean[] {
            a.isArray(), a.isInterface(), a.isPrimitive(), a.isAssignableFrom(b), CharSequence.class.isAssignableFrom(b),
            Object[].class.isArray(), Runnable.class.isInterface(), int.class.isPrimitive(), Object.class.isAssignableFrom(int.class),
        });
        try {
            return facts + Array.getLength(Array.newInstance(String.class, length)) + Array.newInstance(a, length).getClass().getName().length();
        } catch (IllegalArgumentException | NegativeArraySizeException e) {
            return facts - e.getClass().getName().length();
        }
    }

    static long bits(long x, long y) {
        return Long.numberOfTrailingZeros(x) + 67 * Integer.numberOfTrailingZeros((int) x) + Math.unsignedMultiplyHigh(x, y)
            + Double.doubleToRawLongBits(x) + Float.floatToRawIntBits(y);
    }

    public static void main(String[] args) {
        Random random = new Random(2);
        long hash = 0;
        for (int i = 0; i < 20_000; i++) {
            hash = 31 * hash + classes(CLASSES[random.nextInt(8)], CLASSES[random.nextInt(8)], random.nextInt(40) - 1);
            hash = 31 * hash + bits(random.nextLong() << random.nextInt(64), random.nextLong() >> random.nextInt(64));
        }
        System.out.println(hash);
    }
}
// @min-jdk 21
// @flags -Xbatch
// @stress 10000
