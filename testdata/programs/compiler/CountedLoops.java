// Loops whose checks are hoisted, or that run in vectors, do what they would round by round, at any bounds and overlap.
import java.nio.*;
import java.util.*;

public class CountedLoops {
    static final int SIZE = 700;
    static final int[] BOUNDS = {0, 1, 3, 4, 5, 17, 33, 130, 600, SIZE - 1, SIZE, SIZE + 1, -1, Integer.MAX_VALUE, Integer.MIN_VALUE};
    static final int[] DISTANCES = {0, 1, -1, 3, 7, 8, -8, 31, 32, Integer.MAX_VALUE};

    static int[] ints = new int[SIZE], others = new int[SIZE];
    static long[] longs = new long[SIZE];
    static double[] doubles = new double[SIZE];
    static float[] floats = new float[SIZE];
    static byte[] bytes = new byte[SIZE];
    static short[] shorts = new short[SIZE];
    static char[] chars = new char[SIZE];
    static boolean[] flags = new boolean[SIZE];
    static Object[] objects = new Object[SIZE];
    static Object shape;
    static int counter;
    static volatile boolean isDone;

    static class Box { int[] values = ints; int scale = 3; }
    interface Loop { long run(int from, int to, int d); }

    static void reset() {
        for (int i = 0; i < SIZE; i++) {
            longs[i] = (i + 1) * 0x9e3779b97f4a7c15L;
            others[i] = (ints[i] = (int) (longs[i] >> 20)) >> 9;
            floats[i] = (float) (doubles[i] = i == 50 ? Double.NaN : i == 51 ? -0.0 : ints[i] / 1000.0);
            chars[i] = (char) (shorts[i] = (short) ints[i]);
            flags[i] = (bytes[i] = (byte) others[i]) > 0;
            objects[i] = i == 650 ? "text" : null;
        }
        counter = 0;
    }

    static long attempt(Loop loop, int from, int to, int d) {
        try {
            return loop.run(from, to, d);
        } catch (RuntimeException e) {
            return e.getClass().getName().length();
        }
    }

    static void check(String name, Loop loop) {
        shape = new Box();
        for (int round = 0; round < 200; round++) attempt(loop, 40, 640, 8);
        long hash = 0;
        for (int from : new int[] {0, 1, 42, SIZE - 2, -1, Integer.MAX_VALUE - 9}) {
            reset();
            for (int to : BOUNDS) for (int d : DISTANCES) hash = hash * 31 + attempt(loop, from, to, d);
            hash += Arrays.deepHashCode(new Object[] {ints, others, longs, doubles, floats, bytes, shorts, chars, flags}) + counter;
        }
        for (Object other : new Object[] {null, "text"}) {
            shape = other;
            hash = hash * 31 + attempt(loop, 0, 0, 0) + attempt(loop, 0, 100, 0) + counter;
        }
        System.out.println(name + ": " + hash);
    }

    public static void main(String[] args) throws Exception {
        check("fill", (from, to, d) -> { for (int i = from; i < to; i++) { ints[i] = d; flags[i] = true; } return 0; });
        check("ints", (from, to, d) -> { for (int i = from; i < to; i++) ints[i + d] = ints[i] * 3 + (others[i] >> d) - i; return 0; });
        check("read after write", (from, to, d) -> { for (int i = from; i < to; i++) { ints[i] = i << 3; others[i] += ints[i + d] >>> 1; } return 0; });
        check("longs", (from, to, d) -> { for (int i = from; i <= to; i++) longs[i] = (longs[i + d] << d ^ ints[i]) - (longs[i] >>> 7) + i; return 0; });
        check("doubles", (from, to, d) -> { for (int i = from; i < to; i++) doubles[i + d] = Math.sqrt(Math.abs(doubles[i])) / -floats[i] + ints[i]; return 0; });
        check("floats", (from, to, d) -> { for (int i = from; i < to; i++) floats[i] = -floats[i + d] * 0.5f - Math.abs((float) shorts[i]); return 0; });
        check("bytes", (from, to, d) -> { for (int i = from; i < to; i++) bytes[i + d] = (byte) ((bytes[i] ^ 0x5a) + i); return 0; });
        check("shorts", (from, to, d) -> { for (int i = from; i < to; i++) shorts[i + d] = (short) (shorts[i] * chars[i] - i); return 0; });
        check("narrowing", (from, to, d) -> { for (int i = from; i < to; i++) { bytes[i] = (byte) (chars[i] >> 9); chars[i + d] = (char) ((byte) ints[i] + (bytes[i] & 0xff)); } return 0; });
        check("totals", (from, to, d) -> {
            int sum = d, least = 5, most = d, bits = -1, odd = 9;
            for (int i = from; i < to; i++) { sum = sum + ints[i] - bytes[i]; least = Math.min(least, others[i]); if (ints[i] > most) most = ints[i]; bits &= ints[i] | 0xff0; odd ^= Math.abs(ints[i]); }
            return sum + 3L * least + 5L * most + 7L * bits + 11L * odd;
        });
        check("a long total", (from, to, d) -> { long sum = d; int any = 0; for (int i = from; i < to; i++) { sum += ints[i]; any |= others[i] & 0x1111; } return sum + any; });
        check("running totals", (from, to, d) -> { int sum = 0, last = 0; for (int i = from; i < to; i++) { sum += others[i]; ints[i] = sum; last = others[i]; } return sum + last; });
        check("no total", (from, to, d) -> { int rest = 0; double sum = 0; for (int i = from; i < to; i++) { rest = ints[i] - rest; sum += others[i] * 0.1; } return rest + Double.doubleToLongBits(sum); });
        check("downwards", (from, to, d) -> { for (int i = to; i >= from; i -= 2) ints[i] += ints[i - d]; return 0; });
        check("any step", (from, to, d) -> { if (d != 0) for (int i = from; i < to; i += d) ints[i]++; return 0; });
        check("strides", (from, to, d) -> { for (int i = from, j = SIZE - 1; i < to; i++, j--) ints[i * d] ^= others[j] + others[2 * i - i]; return 0; });
        check("wrapping", (from, to, d) -> { int n = 0; for (int i = from; i + 5 > 0 && n < 50; i++) n++; for (int i = to; i - 3 < d && n < 99; i--) n++; return n; });
        check("early exits", (from, to, d) -> { int i = from; for (; i < to; i++) { if (ints[i] % 97 == d) break; others[i]++; if (ints[i] % 89 == d) return -i; } return i; });
        check("a guarded access", (from, to, d) -> { for (int i = from; i < Math.min(to, 900); i++) if (i >= d && ints[i - d] > ints[i]) ints[i] = ints[i - d] - 1; return 0; });
        check("division", (from, to, d) -> { for (int i = from; i < to; i++) { counter++; ints[i] = ints[i] / d + Integer.MIN_VALUE % (i - 300); } return 0; });
        check("a fixed object", (from, to, d) -> { for (int i = from; i < to; i++) { counter++; ((Box) shape).values[i] += ((Box) shape).scale; } return 0; });
        check("a changing field", (from, to, d) -> { Box box = (Box) shape; for (int i = from; i < to; i++) { box.values[i] += ints[5]; if (i == d) box.values = others; } box.values = ints; return 0; });
        check("references", (from, to, d) -> { Object[] typed = new Integer[SIZE]; for (int i = from; i < to; i++) { counter++; typed[i] = objects[i]; objects[i / 2] = i + d; } return Arrays.hashCode(typed); });
        check("text", (from, to, d) -> { String text = (d == 3 ? "\u0100" : "a").repeat(200) + "bc".repeat(250); int hash = 0; for (int i = from; i < to; i++) hash = hash * 31 + text.charAt(i); return hash; });
        check("a buffer", (from, to, d) -> { ByteBuffer buffer = ByteBuffer.wrap(bytes).order(d > 3 ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN); for (int i = from; i < to; i++) buffer.putShort(i, (short) (buffer.getInt(i + d) + bytes[i] + buffer.getChar(i))); return 0; });

        Thread collector = new Thread(() -> { for (int i = 0; i < 5; i++) System.gc(); isDone = true; });
        int[] large = new int[100_000];
        int rounds = 0;
        for (; !isDone; rounds++) {
            if (rounds == 20) collector.start();
            for (int i = 0; i < large.length; i++) large[i] += i;
        }
        int total = rounds;
        System.out.println("while objects move: " + java.util.stream.IntStream.range(0, large.length).allMatch(i -> large[i] == i * total));
    }
}
// @stress 20000
