// Loops with predicates or vectors stop where they would iteration by iteration. Each call is the first odd one that its code meets.
import java.util.*;
import java.util.function.IntFunction;

public class LoopLimits {
    static final int SIZE = 100, MAX = Integer.MAX_VALUE, MIN = Integer.MIN_VALUE;

    public interface Loop { long run(int[] a, int from, int to, int k); }

    public static class Loops implements IntFunction<Loop> {
        int position;

        void put(int[] a, int index, int value) { a[0] = position++; a[index] += value + position; }

        public Loop apply(int shape) {
            return switch (shape) {
                case 0 -> (a, from, to, k) -> { for (int i = from; i < to; i++) a[i + k] += i; return 0; };
                case 1 -> (a, from, to, k) -> { int i = from; for (; i <= to; i++) a[i + k]++; return i; };
                case 2 -> (a, from, to, k) -> { int sum = 0; for (int i = from; i != to; i++) sum += a[i + k]; return sum; };
                case 3 -> (a, from, to, k) -> { for (int i = to; i >= from; i--) a[i + k] = i; return 0; };
                case 4 -> (a, from, to, k) -> { for (int i = from; i < to; i += 3) a[i + k] = a[i + k + 1] + 1; return 0; };
                case 5 -> (a, from, to, k) -> { for (int i = to; i > from; i -= 2) a[SIZE - (i + k)]--; return 0; };
                case 6 -> (a, from, to, k) -> { for (int i = from, j = 0; ; i++) { if (i >= to) return j; a[j++] = i + k; } };
                case 7 -> (a, from, to, k) -> { for (int i = from; i < to; i += k + 1) { a[i]++; if (a[i] > 5000) break; } return 0; };
                case 8 -> (a, from, to, k) -> { for (int i = from; i < to; i++) a[i * (k + 1)] ^= i; return 0; };
                case 9 -> (a, from, to, k) -> { for (int i = from; i < to; i++) put(a, i + k, i); return position; };
                default -> (a, from, to, k) -> { int sum = 0; for (int i = from; i < a.length; i++) sum += a[i]; return sum; };
            };
        }
    }

    static final int[][] CASES = {
        {0, SIZE, 0}, {0, SIZE + 1, 0}, {-1, 50, 0}, {0, SIZE - 1, 1}, {7, 7, 0}, {0, MAX, 0}, {MIN, 5, 0}, {0, 3, MAX},
        {MAX - 40, MAX, 45 - MAX}, {MIN, MIN + 40, MIN + 5}, {MAX - 20, MIN + 20, 25 - MAX}, {50, 60, -2},
    };

    static int[] numbers(int length) {
        int[] numbers = new int[length];
        for (int i = 0; i < length; i++) numbers[i] = i * i % 1009 - 400;
        return numbers;
    }

    static long vectors(int[] a, int[] b, long[] wide, byte[] bytes, char[] chars, float[] floats, Object[] objects, int n) {
        long sum = 0, any = 0;
        int most = MIN, odd = 0;
        for (int i = 0; i < n; i++) a[i] = b[i + 1] > i ? -a[i] : Integer.rotateLeft(b[i], n);
        for (int i = 1; i < n; i++) b[i] = a[i - 1] + 1;
        for (int i = 0; i < n; i++) { wide[i] += b[i]; bytes[i] = (byte) (b[i] >> 1); chars[i] = (char) a[i]; }
        for (int i = 0; i < n; i++) { sum -= wide[i] <= 3 ? wide[i] : 9; any |= wide[i] << 40; most = Math.max(most, a[i]); }
        for (int i = 0; i < n; i++) chars[i] = (char) ((chars[i] << 3) - n);
        for (int i = 0; i < n; i++) bytes[i] = (byte) (-bytes[i] ^ n);
        for (int i = 0; i < n; i++) floats[i] = (float) (floats[i] * 0.1 + chars[i]);
        for (int i = 0; i < n; i++) odd ^= Float.floatToRawIntBits(floats[i]) + bytes[i];
        for (int i = 0; i < n; i++) if (b[i] > 0) odd += 3;
        for (int i = 0; i < n; i++) chars[i] += (char) (i * 301);
        for (int round = 0; round < 20; round++) { int i = 0; do odd += b[i] ^ round; while (++i < n); }
        for (int i = 0; i < n; i++) objects[i] = null;
        return sum * 31 + any + most + odd;
    }

    static long vectors(int n, boolean overlaps) {
        int[] a = numbers(n + 1), b = overlaps ? a : numbers(n + 1);
        Object[] all = {a, b, new long[n + 1], new byte[n + 1], new char[n + 1], new float[n + 1], new Object[n + 1]};
        Arrays.fill((Object[]) all[6], "");
        Object[] objects = (Object[]) all[6];
        long result = vectors(a, b, (long[]) all[2], (byte[]) all[3], (char[]) all[4], (float[]) all[5], objects, n);
        return result + Arrays.deepHashCode(all) + Arrays.asList(objects).indexOf("");
    }

    @SuppressWarnings("unchecked")
    public static void main(String[] args) throws Exception {
        byte[] code = LoopLimits.class.getResourceAsStream("LoopLimits$Loops.class").readAllBytes();
        for (int shape = 0; shape < 11; shape++) {
            StringBuilder line = new StringBuilder(shape + ":");
            for (int[] bounds : CASES) {
                // A loop whose predicate has failed gets none again, so each case has a class of its own.
                Class<?> copy = new ClassLoader() {
                    Class<?> define() { return defineClass(null, code, 0, code.length); }
                }.define();
                Loop loop = ((IntFunction<Loop>) copy.getConstructor().newInstance()).apply(shape);
                int[] a = numbers(SIZE);
                for (int round = 0; round < 1500; round++) loop.run(a, 1, SIZE - 2, 0);
                a = numbers(SIZE);
                try {
                    line.append(' ').append(loop.run(a, bounds[0], bounds[1], bounds[2]));
                } catch (ArrayIndexOutOfBoundsException e) {
                    line.append(" @").append(e.getMessage().split(" ")[1]);
                }
                line.append('/').append(Arrays.hashCode(a) & 0xfff);
            }
            System.out.println(line);
        }
        for (int round = 0; round < 2000; round++) vectors(200, false);
        for (boolean overlaps : new boolean[] {false, true}) {
            long hash = 0;
            for (int n = 0; n < 170; n++) hash = hash * 31 + vectors(n, overlaps);
            for (int n : new int[] {16383, 16384, 16385, 16386, 32768, 32769, 50_001}) hash = hash * 31 + vectors(n, overlaps);
            System.out.println("vectors: " + hash);
        }
    }
}
