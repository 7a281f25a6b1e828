import java.lang.ref.*;
import java.lang.reflect.Array;
import java.util.*;

/** Questions to a class or an object, boxes, references and the bits of numbers, once they have been compiled. The arguments are seeded. */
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

    static final Object[] OBJECTS = {null, "text", 7, new int[] {1, 2}, new Object[] {"a", 2}, new String[] {"b"}, new List<?>[0][]};

    static int objects(Class<?> type, Object a, Object b, int index) {
        int facts = (type.isInstance(a) ? 1 : 0) + String.valueOf(type.getSuperclass()).length();
        try {
            switch (index & 3) {
                case 0 -> facts += type.cast(a) == b ? 3 : 5;
                case 1 -> facts += Objects.requireNonNull(a).getClass().getName().length() + Array.getLength(a);
                case 2 -> facts += Array.get(a, index >> 2) == b ? 7 : 11;
                default -> Array.set(a, index >> 2, b);
            }
            return facts;
        } catch (RuntimeException e) {
            return facts - e.getClass().getName().length();
        }
    }

    static int boxes(int x) {
        Reference<Object> reference = x % 3 == 0 ? new PhantomReference<>(OBJECTS, null) : new WeakReference<>(OBJECTS);
        boolean before = reference.refersTo(OBJECTS);
        if (x % 2 == 0) reference.clear();
        return Arrays.hashCode(new boolean[] {
            before, reference.refersTo(null), reference.get() == OBJECTS, Integer.valueOf(x) == Integer.valueOf(x),
            Long.valueOf(x) == Long.valueOf(x), Character.valueOf((char) x) == Character.valueOf((char) x),
        });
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
            hash = 31 * hash + objects(CLASSES[random.nextInt(8)], OBJECTS[random.nextInt(7)], OBJECTS[random.nextInt(7)], random.nextInt(14) - 2);
            hash = 31 * hash + boxes(random.nextInt(400) - 200);
            hash = 31 * hash + bits(random.nextLong() << random.nextInt(64), random.nextLong() >> random.nextInt(64));
        }
        System.out.println(hash);
    }
}
// @min-jdk 21
// HotSpot keeps the identity of boxes only with its optimizations for them off, by a flag that ijen ignores.
// @flags -Xbatch -XX:-EliminateAutoBox
// @stress 10000
