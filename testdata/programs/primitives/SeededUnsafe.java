import java.lang.reflect.*;
import java.util.*;

/**
 * Each accessor of the library's `Unsafe` and each of its operations on blocks, with seeded arguments, in the heap and outside
 * it. Blocks overlap, and some sizes are bad. A line is a hash of the results, the exceptions and the memory afterwards.
 */
public class SeededUnsafe {
    static final String ACCESS = "(get|put|compareAndSet|weakCompareAndSet|compareAndExchange|getAndAdd|getAndSet|getAndBitwise(Or|And|Xor))";
    static final String MODE = "(Volatile|Acquire|Release|Opaque|Plain|Unaligned)?";
    static final int SIZE = 640;
    static final Random random = new Random(11);
    static final byte[] bytes = new byte[SIZE];
    static final Object[] references = new Object[8];
    static Class<?> type;
    static Object unsafe;
    static long address, start;
    static int hash, calls, thrown;

    public static void main(String[] args) throws Exception {
        type = Class.forName("jdk.internal.misc.Unsafe");
        unsafe = call("getUnsafe");
        address = (long) call("reallocateMemory", call("allocateMemory", 8L), (long) SIZE);
        start = number("arrayBaseOffset", byte[].class);
        for (String name : "Boolean Byte Short Char Int Long Float Double Reference".split(" ")) accessors(name);
        blocks();
        call("freeMemory", address);
    }

    static void accessors(String name) throws Exception {
        Method[] methods = Arrays.stream(type.getMethods()).filter(it -> it.getName().matches(ACCESS + name + MODE))
            .sorted(Comparator.comparing(Method::toString)).toArray(Method[]::new);
        Method read = type.getMethod("get" + name, Object.class, long.class);
        boolean isReference = name.equals("Reference");
        long first = number("arrayBaseOffset", Object[].class), scale = number("arrayIndexScale", read.getReturnType().arrayType());
        for (Method method : methods) {
            // Bytes up to 63 make no NaN, whose bits a sum may change.
            fill(name.equals("Boolean") ? 1 : 63);
            for (int round = 0; round < 24; round++) {
                boolean isAbsolute = method.getParameterTypes()[0] == long.class;
                Object base = isReference ? references : isAbsolute || random.nextBoolean() ? null : bytes;
                long offset = isReference ? first + scale * random.nextInt(8) : at(base, scale * random.nextInt(24));
                if (method.getName().endsWith("Unaligned")) offset += random.nextInt(8);
                List<Object> arguments = new ArrayList<>(isAbsolute ? List.of(offset) : Arrays.asList(base, offset));
                while (arguments.size() < method.getParameterCount()) {
                    boolean isExpected = arguments.size() == 2 && method.getName().contains("ompareAnd") && random.nextBoolean();
                    arguments.add(isExpected ? read.invoke(unsafe, base, offset) : value(method.getParameterTypes()[arguments.size()]));
                }
                note(method, arguments.toArray());
            }
            noteMemory();
        }
        report(name);
    }

    static void blocks() throws Exception {
        Method mismatch = Class.forName("jdk.internal.util.ArraysSupport")
            .getMethod("vectorizedMismatch", Object.class, long.class, Object.class, long.class, int.class, int.class);
        for (int round = 0; round < 400; round++) {
            fill(255);
            Object from = random.nextBoolean() ? bytes : null, to = random.nextBoolean() ? bytes : null;
            int shift = random.nextInt(4), count = random.nextInt(round % 2 == 0 ? 40 : 300) >> shift;
            long source = at(from, random.nextInt(40) << shift), target = at(to, random.nextInt(40) << shift);
            long size = round % 25 == 0 ? -1 : (count << shift) + (round % 25 == 1 ? 1 : 0);
            switch (round % 3) {
                case 0 -> note(method("copyMemory", 5), from, source, to, target, size);
                case 1 -> note(method("copySwapMemory", 6), from, source, to, target, size, 1L << shift);
                default -> note(method("setMemory", 4), to, target, size, value(byte.class));
            }
            noteMemory();
            call("putByte", to, target + random.nextInt(300), (byte) 0);
            // It may leave any tail to its caller.
            int index = (int) mismatch.invoke(null, from, source, to, target, count, shift);
            int offset = (index < 0 ? count - ~index : index) << shift;
            while (offset < count << shift && call("getByte", from, source + offset).equals(call("getByte", to, target + offset))) offset++;
            hash = 31 * hash + (index < 0 ? offset >> shift : index);
        }
        report("blocks");
    }

    static long at(Object base, long offset) {
        return (base == null ? address : start) + offset;
    }

    static Object value(Class<?> kind) {
        long bits = random.nextLong();
        return switch (kind.getName()) {
            case "boolean" -> Boolean.valueOf(bits < 0);
            case "byte" -> Byte.valueOf((byte) bits);
            case "char" -> Character.valueOf((char) bits);
            case "short" -> Short.valueOf((short) bits);
            case "int" -> Integer.valueOf((int) bits);
            case "long" -> Long.valueOf(bits);
            case "float" -> Float.valueOf(Float.intBitsToFloat((int) bits & 0xbeffffff));
            case "double" -> Double.valueOf(Double.longBitsToDouble(bits & 0xbeffffffffffffffL));
            default -> (Object) (bits % 5 == 0 ? null : Long.toString(bits));
        };
    }

    /** Gives the array and the native block the same contents. */
    static void fill(int mask) throws Exception {
        random.nextBytes(bytes);
        for (int i = 0; i < SIZE; i++) bytes[i] &= mask;
        call("copyMemory", bytes, start, null, address, (long) SIZE);
    }

    static void noteMemory() throws Exception {
        byte[] outside = new byte[SIZE];
        call("copyMemory", null, address, outside, start, (long) SIZE);
        hash = 31 * hash + Arrays.deepHashCode(new Object[] {bytes, outside, references});
    }

    static void note(Method method, Object... arguments) throws Exception {
        calls++;
        try {
            hash = 31 * hash + Objects.hashCode(method.invoke(unsafe, arguments));
        } catch (InvocationTargetException failure) {
            thrown++;
            hash = 31 * hash + failure.getCause().getClass().getName().hashCode();
        }
    }

    static final Map<String, Method> METHODS = new HashMap<>();

    static Method method(String name, int parameters) {
        return METHODS.computeIfAbsent(name + parameters, key ->
            Arrays.stream(type.getMethods()).filter(it -> it.getName().equals(name) && it.getParameterCount() == parameters).findAny().get());
    }

    static Object call(String name, Object... arguments) throws Exception {
        return method(name, arguments.length).invoke(unsafe, arguments);
    }

    static long number(String name, Class<?> array) throws Exception {
        return ((Number) call(name, array)).longValue();
    }

    static void report(String name) {
        System.out.printf("%s: %08x, %d calls, %d thrown%n", name, hash, calls, thrown);
        hash = calls = thrown = 0;
    }
}
// @flags --add-opens java.base/jdk.internal.misc=ALL-UNNAMED --add-opens java.base/jdk.internal.util=ALL-UNNAMED
// @stress 20000
