import java.lang.reflect.*;
import java.util.*;

/**
 * Calls each overload of the methods for numbers, text and arrays with seeded arguments. Some indexes are out of bounds, and
 * some arrays are the same or differ in one element. A line is a hash of the results, the exceptions and the arrays afterwards.
 */
public class SeededIntrinsics {
    static final List<Class<?>> REFERENCES = List.of(Object.class, Object[].class, String.class);
    static final double[] EDGES = {0.0, -0.0, 0.5, -2.5, 0x1p31, 0x1p63, Double.MIN_VALUE, -1 / 0.0, Double.NaN};
    static Random random;
    static int length, hash, thrown;
    static boolean isNumeric, isNarrow;

    public static void main(String[] args) throws Exception {
        isNumeric = true;
        for (String type : List.of("java.lang.Math", "java.lang.StrictMath")) {
            check(type, "sqrt floor ceil rint round fma abs min max addExact subtractExact multiplyExact floorDiv floorMod multiplyHigh unsignedMultiplyHigh");
        }
        for (String type : List.of("java.lang.Integer", "java.lang.Long")) {
            check(type, "bitCount numberOfLeadingZeros numberOfTrailingZeros highestOneBit reverse reverseBytes rotateLeft rotateRight compare");
            check(type, "compareUnsigned divideUnsigned remainderUnsigned compress expand toString");
        }
        check("java.lang.Float", "floatToRawIntBits floatToIntBits intBitsToFloat compare");
        check("java.lang.Double", "doubleToRawLongBits doubleToLongBits longBitsToDouble compare");
        isNumeric = false;
        check("java.util.Objects", "checkIndex checkFromToIndex checkFromIndexSize");
        check("java.lang.String", "length isEmpty charAt equals hashCode compareTo startsWith endsWith indexOf lastIndexOf substring");
        check("java.lang.StringBuilder", "append charAt toString");
        for (String names : List.of("equals compareTo", "indexOf indexOfChar", "inflate")) check("java.lang.StringLatin1", names);
        for (String names : List.of("getChar putChar getChars putChars toBytes", "compareValues indexOfUnsafe indexOfLatin1Unsafe", "compress")) {
            check("java.lang.StringUTF16", names);
        }
        check("java.lang.StringCoding", "hasNegatives countPositives countNonZeroAsciiLatin1 implEncodeAsciiArray implEncodeISOArray");
        check("sun.nio.cs.ISO_8859_1$Encoder", "implEncodeISOArray");
        for (String names : List.of("fill", "copyOf copyOfRange", "equals mismatch", "hashCode", "sort")) check("java.util.Arrays", names);
        // Its `mismatch` reads past an array for a bad range, so that is only reached through `Arrays`.
        check("jdk.internal.util.ArraysSupport", "hashCode hashCodeOfUnsigned hashCodeOfUTF16");
        check("java.math.BigInteger", "add subtract");
        check("java.math.MutableBigInteger", "mulsub");
        check("com.sun.crypto.provider.GHASH", "processBlock");
        check("sun.security.provider.SHA3", "keccak");
    }

    static void check(String className, String names) throws Exception {
        Class<?> type = Class.forName(className);
        random = new Random(names.hashCode());
        hash = thrown = 0;
        List<Method> methods = new ArrayList<>(List.of(type.getDeclaredMethods()));
        methods.removeIf(it -> !List.of(names.split(" ")).contains(it.getName()) || it.isBridge());
        methods.sort(Comparator.comparing(Method::toString));
        for (Method method : methods) {
            boolean isStatic = Modifier.isStatic(method.getModifiers());
            boolean canCall = Arrays.stream(method.getParameterTypes()).allMatch(it -> it.isPrimitive() || REFERENCES.contains(it) || it.isArray() && it.componentType().isPrimitive());
            if (!canCall || !isStatic && !className.matches(".*(String|StringBuilder|MutableBigInteger)")) continue;
            method.setAccessible(true);
            for (int round = 0; round < 60; round++) {
                length = random.nextInt(round % 4 == 0 ? 700 : 70);
                isNarrow = random.nextBoolean();
                call(method, isStatic ? null : receiver(type));
            }
        }
        System.out.printf("%s.%s: %08x, %d thrown%n", type.getSimpleName(), names.split(" ")[0], hash, thrown);
    }

    static void call(Method method, Object receiver) throws Exception {
        Class<?>[] types = method.getParameterTypes();
        Object[] arguments = new Object[types.length];
        for (int i = 0; i < types.length; i++) {
            int first = List.of(types).indexOf(types[i]);
            arguments[i] = first < i && types[i].isArray() && random.nextInt(3) == 0 ? arguments[first] : make(types[i], method.getName());
        }
        Object result;
        try {
            result = method.invoke(receiver, arguments);
        } catch (InvocationTargetException failure) {
            thrown++;
            result = failure.getCause().getClass().getName();
        }
        // Callers only ask whether all was compressed.
        if (method.getName().equals("compress") && types.length == 5) result = result.equals(arguments[4]);
        hash = 31 * hash + Arrays.deepHashCode(new Object[] {result instanceof StringBuilder ? result.toString() : result, arguments});
    }

    static Object receiver(Class<?> type) throws Exception {
        if (type == String.class) return text(length);
        if (type == StringBuilder.class) return new StringBuilder(random.nextInt(99)).append(text(length));
        Constructor<?> constructor = type.getDeclaredConstructor();
        constructor.setAccessible(true);
        return constructor.newInstance();
    }

    static Object make(Class<?> type, String method) {
        if (type == long[].class && method.matches("processBlock|keccak")) {
            return random.longs((method.equals("keccak") ? 25 : 2) - random.nextInt(12) / 11).toArray();
        }
        if (type.isArray()) return array(type.componentType(), random.nextInt(4) == 0 ? random.nextInt(length + 9) : length, method.equals("sort"));
        if (!type.isPrimitive()) return random.nextInt(20) == 0 ? null : text(random.nextBoolean() ? length : random.nextInt(9));
        if (isNumeric || type != int.class && type != long.class) return value(type, random.nextLong() >> random.nextInt(2) * random.nextInt(64));
        return value(type, switch (random.nextInt(24)) {
            case 0 -> -1;
            case 1 -> length + random.nextInt(2);
            case 2, 3, 4, 5 -> 0;
            default -> random.nextInt(length / (random.nextBoolean() ? 2 : 4) + 1);
        });
    }

    static Object value(Class<?> type, long bits) {
        double number = bits % 7 == 0 ? EDGES[Math.floorMod(bits, EDGES.length)] : bits / 4.0;
        return switch (type.getName()) {
            case "boolean" -> Boolean.valueOf(bits % 2 == 0);
            case "byte" -> Byte.valueOf((byte) bits);
            case "char" -> Character.valueOf((char) bits);
            case "short" -> Short.valueOf((short) bits);
            case "int" -> Integer.valueOf((int) bits);
            case "float" -> Float.valueOf((float) number);
            case "double" -> Double.valueOf(number);
            default -> (Object) Long.valueOf(bits);
        };
    }

    /** A short pattern over and over, with one odd element. In a narrow round, bytes read as UTF-16 fit Latin-1. */
    static Object array(Class<?> element, int length, boolean isShuffled) {
        Object array = Array.newInstance(element, length);
        int odd = random.nextInt(3 * length / 2 + 1);
        for (int i = 0; i < length; i++) {
            Array.set(array, i, value(element, i == odd || isShuffled ? random.nextLong() : isNarrow && i % 2 == 1 ? 0 : 1 + i % 6));
        }
        return array;
    }

    static String text(int length) {
        char[] chars = (char[]) array(char.class, length, false);
        if (random.nextBoolean()) for (int i = 0; i < length; i++) chars[i] &= 0xff;
        return new String(chars);
    }
}
// The intrinsics of HotSpot's compilers check no bounds, so it is kept from compiling, by a flag that ijen ignores.
// @flags -XX:CompileThresholdScaling=100000 --add-opens java.base/java.lang=ALL-UNNAMED --add-opens java.base/java.util=ALL-UNNAMED --add-opens java.base/java.math=ALL-UNNAMED --add-opens java.base/sun.nio.cs=ALL-UNNAMED --add-opens java.base/jdk.internal.util=ALL-UNNAMED --add-opens java.base/com.sun.crypto.provider=ALL-UNNAMED --add-opens java.base/sun.security.provider=ALL-UNNAMED
// @stress 100000
