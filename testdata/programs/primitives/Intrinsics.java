import java.math.BigInteger;
import java.nio.CharBuffer;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.function.*;

/** Runs the methods that have intrinsics on edge values, and prints a digest of each one's results and exceptions. */
public class Intrinsics {
    static final List<Integer> INTS = List.of(0, 1, -1, 2, 7, -7, 31, 33, 46341, 1 << 30, Integer.MAX_VALUE, Integer.MIN_VALUE);
    static final List<Long> LONGS = List.of(0L, 1L, -1L, 10L, -7L, 65L, 1L << 32, 3037000500L, Long.MAX_VALUE, Long.MIN_VALUE);
    static final List<Double> DOUBLES = List.of(0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 2.0, 2.5, -3.5, 0.49999999999999994, 8388609.0,
        4503599627370497.0, 1e300, -1e-300, Double.MIN_VALUE, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.NaN);
    static final List<Float> FLOATS = DOUBLES.stream().map(Double::floatValue).toList();
    static final List<Integer> PLACES = List.of(-1, 0, 1, 3, 40, 41, Integer.MAX_VALUE);
    static final List<Integer> CODE_POINTS = List.of(-1, 0, (int) 'a', (int) 'c', 0xe9, 0x161, 0x20ac, 0xd83d, 0x1f600);
    static final List<String> TEXTS = Arrays.asList(null, "", "a", "abc", "abd", "bc", "\0", "caf\u00e9", "\u20ac", "a\u20acbc",
        "abc\ud83d\ude00", "abcde".repeat(8), "abcde".repeat(7) + "abcd\u00ff", "abcde".repeat(7) + "abcd\u20ac", "f5a5a608");

    static long digest;
    static int failures;

    static void record(Supplier<Object> action) {
        Object result;
        try {
            result = action.get();
        } catch (RuntimeException e) {
            failures++;
            // Releases differ in which subclass they throw.
            result = e instanceof IndexOutOfBoundsException ? "bounds" : e.getClass().getName();
        }
        if (result instanceof Double d) {
            digest = digest * 1000003 + (d.isNaN() ? 1 : Double.doubleToRawLongBits(d));
        } else if (result instanceof Float f) {
            digest = digest * 1000003 + (f.isNaN() ? 1 : Float.floatToRawIntBits(f));
        } else {
            for (char unit : Arrays.deepToString(new Object[] {result}).toCharArray()) digest = digest * 1000003 + unit;
        }
        digest ^= digest >>> 29;
    }

    static void report(String name) {
        System.out.println(name + " " + Long.toHexString(digest) + " " + failures);
        digest = failures = 0;
    }

    interface Three<A, B, C> { Object apply(A a, B b, C c); }

    static <A> void one(String name, List<A> as, Function<A, Object> f) {
        for (A a : as) record(() -> f.apply(a));
        report(name);
    }

    static <A, B> void two(String name, List<A> as, List<B> bs, BiFunction<A, B, Object> f) {
        for (A a : as) for (B b : bs) record(() -> f.apply(a, b));
        report(name);
    }

    static <A, B, C> void three(String name, List<A> as, List<B> bs, List<C> cs, Three<A, B, C> f) {
        for (A a : as) for (B b : bs) for (C c : cs) record(() -> f.apply(a, b, c));
        report(name);
    }

    static Object all(Object... results) { return results; }

    public static void main(String[] args) {
        integers();
        floats();
        strings();
        arrays();
        bigIntegers();
    }

    static void integers() {
        one("int bits", INTS, x -> all(Integer.bitCount(x), Integer.numberOfLeadingZeros(x), Integer.numberOfTrailingZeros(x),
            Integer.highestOneBit(x), Integer.reverse(x), Integer.reverseBytes(x), Math.abs(x), Integer.toString(x)));
        one("long bits", LONGS, x -> all(Long.bitCount(x), Long.numberOfLeadingZeros(x), Long.numberOfTrailingZeros(x),
            Long.highestOneBit(x), Long.reverse(x), Long.reverseBytes(x), Math.abs(x), Long.toString(x)));
        two("int pairs", INTS, INTS, (a, b) -> all(Integer.rotateLeft(a, b), Integer.rotateRight(a, b), Integer.compare(a, b),
            Integer.compareUnsigned(a, b), Math.min(a, b), Math.max(a, b)));
        two("long pairs", LONGS, LONGS, (a, b) -> all(Long.rotateLeft(a, b.intValue()), Long.rotateRight(a, b.intValue()),
            Long.compare(a, b), Long.compareUnsigned(a, b), Math.min(a, b), Math.max(a, b), Math.multiplyHigh(a, b)));
        two("int division", INTS, INTS, (a, b) -> all(Math.floorDiv(a, b), Math.floorMod(a, b), Integer.divideUnsigned(a, b),
            Integer.remainderUnsigned(a, b)));
        two("long division", LONGS, LONGS, (a, b) -> all(Math.floorDiv(a, b), Math.floorMod(a, b), Long.divideUnsigned(a, b),
            Long.remainderUnsigned(a, b)));
        three("int exact", INTS, INTS, List.of(0, 1, 2),
            (a, b, op) -> op == 0 ? Math.addExact(a, b) : op == 1 ? Math.subtractExact(a, b) : Math.multiplyExact(a, b));
        three("long exact", LONGS, LONGS, List.of(0, 1, 2),
            (a, b, op) -> op == 0 ? Math.addExact(a, b) : op == 1 ? Math.subtractExact(a, b) : Math.multiplyExact(a, b));
        two("checkIndex", INTS, INTS, (a, b) -> Objects.checkIndex(a, b));
        two("checkIndex long", LONGS, LONGS, (a, b) -> Objects.checkIndex(a, b));
        three("checkFromToIndex", PLACES, PLACES, PLACES, (a, b, c) -> Objects.checkFromToIndex(a, b, c));
        three("checkFromToIndex long", LONGS, LONGS, LONGS, (a, b, c) -> Objects.checkFromToIndex(a, b, c));
        three("checkFromIndexSize", PLACES, PLACES, PLACES, (a, b, c) -> Objects.checkFromIndexSize(a, b, c));
        three("checkFromIndexSize long", LONGS, LONGS, LONGS, (a, b, c) -> Objects.checkFromIndexSize(a, b, c));
        one("requireNonNull", TEXTS, text -> Objects.requireNonNull(text, "message"));
    }

    static void floats() {
        List<DoubleUnaryOperator> exact = List.of(Math::sqrt, StrictMath::sqrt, Math::floor, Math::ceil, Math::rint, Math::abs);
        two("double functions", exact, DOUBLES, (f, x) -> f.applyAsDouble(x));
        one("double bits", DOUBLES, x -> all(Math.round(x), Double.doubleToLongBits(x), Double.doubleToLongBits(-x)));
        one("float bits", FLOATS, x -> all(Math.round(x), Float.floatToIntBits(-x), Float.floatToIntBits(Math.abs(x))));
        one("from bits", LONGS, bits -> Double.longBitsToDouble(bits) + Float.intBitsToFloat(bits.intValue()));
        three("double extremes", DOUBLES, DOUBLES, List.of(0, 1), (a, b, op) -> op == 0 ? Math.min(a, b) : Math.max(a, b));
        three("float extremes", FLOATS, FLOATS, List.of(0, 1), (a, b, op) -> op == 0 ? Math.min(a, b) : Math.max(a, b));
        two("compare", DOUBLES, DOUBLES, (a, b) -> all(Double.compare(a, b), Float.compare(a.floatValue(), b.floatValue())));
        three("fma", DOUBLES, DOUBLES, List.of(-0.0, 0.1), (a, b, c) -> Math.fma(a, b, c));
        three("fma float", FLOATS, FLOATS, List.of(-0.0f, 0.1f), (a, b, c) -> Math.fma(a, b, c));
        // The last bit of these is free, so they are compared as floats.
        List<DoubleUnaryOperator> close = List.of(Math::sin, Math::cos, Math::tan, Math::exp, Math::log, Math::log10);
        two("transcendental", close, DOUBLES, (f, x) -> (float) f.applyAsDouble(x));
        two("pow", DOUBLES, DOUBLES, (a, b) -> (float) Math.pow(a, b));
        one("powers of ten", List.of(0, 1, 3, 15, 22), n -> Math.log10(Math.pow(10, n)));
    }

    static void strings() {
        one("string", TEXTS, s -> all(s.length(), s.isEmpty(), new String(s.toCharArray()).hashCode(), s.hashCode(), s.hashCode(),
            s.equals(s), s.equals(1), s.getBytes(StandardCharsets.UTF_8), s.getBytes(StandardCharsets.ISO_8859_1),
            new String(s.getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8), (s + "\u20ac").replace('\u20ac', '.')));
        two("encoders", TEXTS, List.of(StandardCharsets.US_ASCII, StandardCharsets.ISO_8859_1, StandardCharsets.UTF_8),
            (s, charset) -> charset.decode(charset.encode(CharBuffer.wrap(s.toCharArray()))).toString());
        two("equals", TEXTS, TEXTS, (a, b) -> a.equals(b == null ? null : new String(b.toCharArray())));
        two("string pairs", TEXTS, TEXTS, (a, b) -> all(a.compareTo(b), a.startsWith(b), a.endsWith(b), a.indexOf(b),
            new StringBuilder(a).compareTo(new StringBuilder(b))));
        three("search", TEXTS, TEXTS, PLACES, (a, b, at) -> all(a.indexOf(b, at), a.startsWith(b, at), new StringBuilder(a).indexOf(b, at)));
        three("search char", TEXTS, CODE_POINTS, PLACES, (s, c, at) -> all(s.indexOf(c), s.indexOf(c, at), s.lastIndexOf(c)));
        two("charAt", TEXTS, PLACES, (s, at) -> s.charAt(at));
        two("builder charAt", TEXTS, PLACES, (s, at) -> new StringBuilder(s).charAt(at));
        two("tail", TEXTS, PLACES, (s, at) -> all(s.substring(at), s.substring(at) == s));
        three("substring", TEXTS, PLACES, PLACES, (s, from, to) -> all(s.substring(from, to), s.substring(from, to).equals("a")));
        three("getChars", TEXTS, PLACES, PLACES, (s, end, to) -> {
            char[] target = new char[41];
            s.getChars(0, end, target, to);
            return target;
        });
        three("append", TEXTS, TEXTS, List.of(0, 4, 200), (a, b, capacity) -> {
            var builder = new StringBuilder(capacity).append(a).append(Integer.MIN_VALUE).append('\u00e9').append(b);
            var buffer = new StringBuffer(builder).append(Long.MIN_VALUE).append('\u20ac').append(0).append(a);
            return all(builder.toString(), buffer.append(new char[] {'x', '\u0161'}).toString());
        });
    }

    static void arrays() {
        List<Integer> lengths = List.of(0, 1, 9, 40);
        three("fill", lengths, PLACES, PLACES, (n, from, to) -> {
            boolean[] z = new boolean[n]; byte[] b = new byte[n]; char[] c = new char[n]; short[] s = new short[n];
            int[] i = new int[n]; long[] j = new long[n]; float[] f = new float[n]; double[] d = new double[n];
            String[] o = new String[n];
            Arrays.fill(z, true); Arrays.fill(b, (byte) -1); Arrays.fill(c, '\u20ac'); Arrays.fill(s, (short) -2); Arrays.fill(i, -3);
            Arrays.fill(j, -4); Arrays.fill(f, 0.5f); Arrays.fill(d, 0.25); Arrays.fill(o, "o");
            Arrays.fill(z, from, to, false); Arrays.fill(b, from, to, (byte) 1); Arrays.fill(c, from, to, 'c');
            Arrays.fill(s, from, to, (short) 2); Arrays.fill(i, from, to, 3); Arrays.fill(j, from, to, 1L << 40);
            Arrays.fill(f, from, to, 2f); Arrays.fill(d, from, to, 4d); Arrays.fill(o, from, to, null);
            return all(z, b, c, s, i, j, f, d, o, Arrays.hashCode(b), Arrays.hashCode(c), Arrays.hashCode(s), Arrays.hashCode(i));
        });
        one("fill with the wrong type", lengths, n -> { Arrays.fill(new String[n], (Object) 1); return n; });
        List<Integer> ends = List.of(-1, 0, 1, 3, 5);
        one("copyOf", ends, n -> all(Arrays.copyOf(new byte[] {1, 2, 3}, n), Arrays.copyOf(new double[] {1, 2, 3}, n),
            Arrays.copyOf(new String[] {"a", "b"}, n), Arrays.copyOf(new String[0], n).getClass()));
        two("copyOf as", ends, List.<Class<? extends Object[]>>of(Object[].class, String[].class, Integer[].class),
            (n, type) -> all(Arrays.copyOf(new Object[] {"a", "b", 3}, n, type), Arrays.copyOf(new Object[0], n, type).getClass()));
        two("copyOfRange", ends, ends, (from, to) -> all(Arrays.copyOfRange(new char[] {'a', 'b', 'c'}, from, to),
            Arrays.copyOfRange(new long[] {1, 2, 3}, from, to), Arrays.copyOfRange(new Integer[] {1, 2, 3}, from, to)));
        two("mismatch", List.of(0, 1, 15, 16, 33, 39), List.of(0, 1, 17), (at, from) -> {
            byte[] b = new byte[40]; char[] c = new char[40]; long[] j = new long[40]; float[] f = new float[40], g = new float[40];
            b[at] = -1; c[at] = 0x100; j[at] = 1L << 56; f[at] = -0f;
            f[20] = Float.NaN; g[20] = Float.intBitsToFloat(0x7fc00001);
            return all(Arrays.equals(b, new byte[40]), Arrays.equals(j, j.clone()), Arrays.equals(c, null), Arrays.equals(c, new char[3]),
                Arrays.mismatch(b, new byte[30]), Arrays.mismatch(c, from, 40, new char[41], 1, 41), Arrays.compare(j, new long[40]),
                Arrays.mismatch(f, from, 40, g, from, 40), java.nio.ByteBuffer.wrap(b).position(from).mismatch(java.nio.ByteBuffer.allocateDirect(40)));
        });
        one("hash of null", lengths, n -> Arrays.hashCode((int[]) null));
    }

    static void bigIntegers() {
        Random random = new Random(1);
        List<BigInteger> numbers = new ArrayList<>(List.of(BigInteger.ZERO, BigInteger.ONE));
        for (int bits : new int[] {32, 64, 96, 700, 3000}) {
            numbers.add(new BigInteger(bits, random).negate());
            numbers.add(BigInteger.ONE.shiftLeft(bits).subtract(BigInteger.ONE));
        }
        two("big arithmetic", numbers, numbers, (a, b) -> all(a.add(b).hashCode(), a.subtract(b).hashCode(), a.multiply(b).hashCode()));
        two("big division", numbers, numbers, (a, b) -> all(a.divide(b).hashCode(), a.remainder(b).hashCode()));
        two("big shifts", numbers, List.of(0, 1, 31, 32, 45), (a, n) -> all(a.shiftLeft(n).hashCode(), a.shiftRight(n).hashCode()));
        two("big powers", numbers, numbers, (a, m) -> a.modPow(BigInteger.valueOf(65537), m.abs().setBit(0)).hashCode());
        one("big text", numbers, a -> a.pow(3));
    }
}

// @stress 5000
