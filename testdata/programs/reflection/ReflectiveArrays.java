// java.lang.reflect.Array widens but never narrows (JLS 5.1.2), and checks its arguments in a fixed order.
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.concurrent.Callable;

public class ReflectiveArrays {
    static final Object[] BOXES = {true, (byte) -2, '\uff03', (short) -4, 1 << 24 | 1, (1L << 53) + 1, 7.5f, 8.25};
    static final Class<?>[] TYPES =
        {boolean.class, byte.class, char.class, short.class, int.class, long.class, float.class, double.class};

    public static void main(String[] args) {
        for (Class<?> type : TYPES) {
            Object array = Array.newInstance(type, 2);
            StringBuilder boxed = new StringBuilder(), typed = new StringBuilder(), read = new StringBuilder();
            for (int i = 0; i < TYPES.length; i++) {
                int kind = i;
                boxed.append(cell(() -> { Array.set(array, 1, BOXES[kind]); return Array.get(array, 1); }));
                typed.append(cell(() -> { set(array, kind); return Array.get(array, 1); }));
                read.append(cell(() -> get(array, kind)));
            }
            System.out.println(type + " set:" + boxed + " typed alike: " + boxed.toString().contentEquals(typed));
            System.out.println(type + " get:" + read);
        }
        attempt("length of null", () -> Array.getLength(null));
        attempt("length of a string", () -> Array.getLength("abc"));
        attempt("length", () -> Array.getLength(new long[3][1]));
        attempt("past the end", () -> Array.get(new int[1], 1));
        attempt("before the start", () -> Array.getInt(new int[1], -1));
        attempt("int from Integer[]", () -> Array.getInt(new Integer[] {1}, 5));
        attempt("null into int[]", () -> { Array.set(new int[1], 5, null); return null; });
        attempt("string into int[]", () -> { Array.set(new int[1], 0, ""); return null; });
        attempt("string past the end", () -> { Array.set(new int[1], 1, ""); return null; });
        attempt("string into Number[]", () -> { Array.set(new Number[1], 0, ""); return null; });
        attempt("null into Number[]", () -> { Number[] a = {1}; Array.set(a, 0, null); return a[0]; });
        attempt("fresh box", () -> Array.get(new int[1], 0) == Integer.valueOf(0));
        attempt("negative", () -> Array.newInstance(void.class, -3));
        attempt("void", () -> Array.newInstance(void.class, 1));
        attempt("no type", () -> Array.newInstance(null, 1));
        attempt("nested", () -> Arrays.deepToString((Object[]) Array.newInstance(int[].class, 2, 1)));
        attempt("no dimensions", () -> Array.newInstance(int.class, new int[0]));
        attempt("negative behind zero", () -> Array.newInstance(int.class, 0, -7));
        Class<?> deepest = Array.newInstance(byte.class, new int[255]).getClass();
        attempt("255 dimensions", () -> deepest.getName().length());
        attempt("256 at once", () -> Array.newInstance(byte.class, new int[256]));
        attempt("one more", () -> Array.newInstance(deepest, 0));
    }

    static void set(Object array, int kind) {
        Object box = BOXES[kind];
        switch (kind) {
            case 0 -> Array.setBoolean(array, 1, (Boolean) box);
            case 1 -> Array.setByte(array, 1, (Byte) box);
            case 2 -> Array.setChar(array, 1, (Character) box);
            case 3 -> Array.setShort(array, 1, (Short) box);
            case 4 -> Array.setInt(array, 1, (Integer) box);
            case 5 -> Array.setLong(array, 1, (Long) box);
            case 6 -> Array.setFloat(array, 1, (Float) box);
            default -> Array.setDouble(array, 1, (Double) box);
        }
    }

    static Object get(Object array, int kind) {
        return switch (kind) {
            case 0 -> Array.getBoolean(array, 1);
            case 1 -> Array.getByte(array, 1);
            case 2 -> Array.getChar(array, 1);
            case 3 -> Array.getShort(array, 1);
            case 4 -> Array.getInt(array, 1);
            case 5 -> Array.getLong(array, 1);
            case 6 -> Array.getFloat(array, 1);
            default -> Array.getDouble(array, 1);
        };
    }

    static String cell(Callable<Object> work) {
        try {
            Object value = work.call();
            if (value instanceof Float || value instanceof Double) {
                return " " + new java.math.BigDecimal(((Number) value).doubleValue());
            }
            return " " + (value instanceof Character c ? "#" + (int) c : value);
        } catch (Exception e) {
            return "argument type mismatch".equals(e.getMessage()) ? " -" : " " + e;
        }
    }

    static void attempt(String label, Callable<Object> work) {
        try {
            System.out.println(label + ": " + work.call());
        } catch (Exception e) {
            System.out.println(label + ": " + e);
        }
    }
}
