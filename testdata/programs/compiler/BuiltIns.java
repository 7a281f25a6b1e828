// The library's methods that the compiler replaces give the same results at their edges, once they are hot.
import java.lang.invoke.*;
import java.nio.*;
import java.util.*;
import java.util.concurrent.atomic.*;

public class BuiltIns {
    static final long[] WHOLE = {0, 1, -1, 2, -7, 7, 255, 256, Integer.MIN_VALUE, Integer.MAX_VALUE, Long.MIN_VALUE, Long.MAX_VALUE, 1L << 32};
    static final double[] REAL = {0, -0.0, 0.5, -0.5, 0.49999999999999994, 0.49999997f, -2.5, 4503599627370497.0, 8388609, 1e300, Double.NEGATIVE_INFINITY, Double.NaN, Double.longBitsToDouble(-1)};
    static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);
    static final VarHandle BYTES = MethodHandles.arrayElementVarHandle(byte[].class), SHORTS = MethodHandles.arrayElementVarHandle(short[].class);
    static final VarHandle CHARS = MethodHandles.arrayElementVarHandle(char[].class), FLAGS = MethodHandles.arrayElementVarHandle(boolean[].class);
    static final MethodHandle SUM;

    static {
        try {
            SUM = MethodHandles.lookup().findStatic(Long.class, "sum", MethodType.methodType(long.class, long.class, long.class));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    enum Side { LEFT, RIGHT }
    interface Case { long run(long a, long b, double x, double y) throws Throwable; }

    static void check(String name, Case body) throws Throwable {
        for (int round = 0; round < 30_000; round++) body.run(3, 5, 1.25, 2);
        long hash = 0;
        for (int round = 0; round < 3 * 13 * 13; round++) {
            try {
                hash = hash * 31 + body.run(WHOLE[round % 13], WHOLE[round / 13 % 13], REAL[round % 13], REAL[round / 13 % 13]);
            } catch (ArithmeticException | IndexOutOfBoundsException e) {
                hash += e.getClass().getName().length();
            }
        }
        System.out.println(name + ": " + hash);
    }

    public static void main(String[] args) throws Throwable {
        check("division", (a, b, x, y) -> a / b + a % b * 3 + (int) a / (int) b * 5L + (int) a % -1 + a / -1);
        check("floors", (a, b, x, y) -> Math.floorDiv(a, b) + Math.floorMod(a, b) * 3 + Math.floorDiv((int) a, (int) b) * 5L + Math.floorMod((int) a, 7) + Math.floorMod(a, (int) b));
        check("exact sums", (a, b, x, y) -> Math.addExact(a, b) + Math.subtractExact((int) a, (int) b));
        check("exact products", (a, b, x, y) -> Math.multiplyExact((int) a, (int) b) + Math.multiplyExact(a, b));
        check("unsigned", (a, b, x, y) -> Long.compareUnsigned(a, b) + Integer.divideUnsigned((int) a, (int) b) * 3L + Long.remainderUnsigned(a, b));
        check("rounding", (a, b, x, y) -> Math.round(x) * 3 + Math.round((float) y));
        check("order", (a, b, x, y) -> Double.compare(x, y) * 3 + Float.compare((float) y, (float) x) + Double.doubleToLongBits(Math.pow(x, 2)) + Float.floatToIntBits((float) y));
        check("ranges", (a, b, x, y) -> Objects.checkFromToIndex(a, b, 256) + Objects.checkFromIndexSize((int) a, (int) b, Integer.MAX_VALUE));
        check("sizes", (a, b, x, y) -> Objects.checkFromIndexSize(1, (int) a, (int) b + 1));
        check("choices", (a, b, x, y) -> (a < b ? a : b) + ((int) a >= (int) b ? (int) a : (int) b) * 3L + (x < y ? a / 2 : b % 4) + (a == 0 ? 1 : b > 2 ? 2 : 3));
        check("characters", (a, b, x, y) -> {
            StringBuilder text = new StringBuilder(2).append((char) a).append('x').append((char) b);
            return text.toString().hashCode() + text.charAt((int) b & 3) + "".hashCode();
        });
        check("constants", (a, b, x, y) -> { Side[] sides = Side.values(); sides[0] = null; return Side.values()[(int) a & 1].ordinal() + sides[1].ordinal(); });

        byte[] bytes = new byte[16];
        ByteBuffer direct = ByteBuffer.allocateDirect(16);
        check("views", (a, b, x, y) -> { bytes[3] = (byte) b; LONGS.set(bytes, 4, a); return (long) LONGS.get(bytes, (int) b) + bytes[5]; });
        check("outside the heap", (a, b, x, y) -> direct.putLong(1, a).putFloat(8, 1.5f).getShort((int) b) + direct.getChar(7) + direct.get(8));
        AtomicReference<Long> old = new AtomicReference<>(0L);
        AtomicLong number = new AtomicLong();
        System.gc();
        check("atomics", (a, b, x, y) -> {
            Long first = old.getAndSet(a + 1000), second = old.get();
            boolean swaps = old.compareAndSet(second, b + 1000) && old.compareAndExchange(null, first) != null;
            old.lazySet(old.get() + first);
            return (swaps ? first : 0) + number.getAndSet(a) + number.compareAndExchange(b, 1);
        });
        short[] shorts = new short[3];
        char[] chars = new char[3];
        boolean[] flags = new boolean[3];
        check("atomic bytes", (a, b, x, y) -> (byte) BYTES.getAndSet(bytes, 1, (byte) a) + (byte) BYTES.getAndAdd(bytes, 1, (byte) b) * 3
            + (byte) BYTES.compareAndExchange(bytes, 1, (byte) a, (byte) ~b) * 5 + (BYTES.compareAndSet(bytes, 1, (byte) ~b, (byte) 9) ? 7 : 0) + Arrays.hashCode(bytes));
        check("atomic shorts", (a, b, x, y) -> (short) SHORTS.getAndSet(shorts, 1, (short) a) + (short) SHORTS.getAndAdd(shorts, 1, (short) b) * 3
            + (short) SHORTS.compareAndExchange(shorts, 1, (short) a, (short) ~b) * 5 + (SHORTS.compareAndSet(shorts, 1, (short) ~b, (short) 9) ? 7 : 0) + Arrays.hashCode(shorts));
        check("atomic chars and flags", (a, b, x, y) -> (char) CHARS.getAndAdd(chars, 1, (char) a) + (char) CHARS.compareAndExchange(chars, 1, (char) b, (char) ~a) * 3
            + ((boolean) FLAGS.getAndSet(flags, 1, a < b) ? 5 : 0) + (FLAGS.compareAndSet(flags, 1, true, a > 0) ? 7 : 0) + Arrays.hashCode(chars) + Arrays.hashCode(flags));
        MethodHandle[] same = {SUM};
        check("a handle that gets a new form", (a, b, x, y) -> (long) SUM.invokeExact(a, b) + (a == 3 ? 0 : (long) same[0].invokeExact(b, a)));
    }
}
// @stress 5000
