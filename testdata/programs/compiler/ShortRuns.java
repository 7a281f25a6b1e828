import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Random;
import java.util.function.Supplier;

/** The intrinsics for strings and arrays, on both sides of each length at which compiled code changes its way. */
public class ShortRuns {
    static final Random RANDOM = new Random(7);

    static class Point implements Cloneable {
        final int x = RANDOM.nextInt();
        long y = RANDOM.nextLong();
        volatile Object tag = "t" + RANDOM.nextInt(9);

        @Override public Point clone() {
            try {
                return (Point) super.clone();
            } catch (CloneNotSupportedException e) {
                throw new AssertionError(e);
            }
        }

        @Override public int hashCode() { return x + Long.hashCode(y) + tag.hashCode(); }
    }

    static class Heavy extends Point {
        double weight = RANDOM.nextDouble();

        @Override public int hashCode() { return super.hashCode() + Double.hashCode(weight); }
    }

    /** Each round has stranger inputs than the last, so that code which has guessed meets them. */
    static int round;
    static final Object[] OLD = new Object[80];

    static int index(int length) {
        return round > 1 && RANDOM.nextInt(40) == 0 ? RANDOM.nextInt(length + 7) - 3 : RANDOM.nextInt(length + 1);
    }

    static String text() {
        char[] chars = new char[RANDOM.nextInt(round == 0 ? 12 : RANDOM.nextBoolean() ? 4 : 140)];
        Arrays.fill(chars, 'a');
        if (chars.length > 0) chars[RANDOM.nextInt(chars.length)] = "abé€".charAt(RANDOM.nextInt(2 + round));
        return new String(chars);
    }

    static int strings(String a, String b) {
        int from = index(a.length());
        int sum = (a.equals(b) ? 1 : 0) + 2 * a.compareTo(b) + (a.startsWith(b) ? 3 : 0) + (a.endsWith(b) ? 5 : 0);
        sum = 31 * sum + (a.startsWith(b, from) ? 7 : 0) + a.indexOf('b') + 3 * a.indexOf('é', from) + 5 * a.indexOf(b);
        return 31 * sum + a.indexOf("b", from) + a.indexOf(round > 1 ? 'b' + 256 : 'a');
    }

    static int slices(String a) {
        int end = index(a.length());
        String part = a.substring(index(Math.max(end, 0)), end);
        return part.hashCode() + a.substring(end).hashCode() + (part == a ? 1 : 0);
    }

    static int builders(String a, String b) {
        StringBuilder builder = new StringBuilder().append(a).append(a.isEmpty() ? '-' : a.charAt(0));
        builder.append(round > 1 && b.isEmpty() ? null : b);
        return builder.toString().hashCode() + builder.capacity() + new StringBuffer(a).append(b).toString().hashCode();
    }

    static int codings(String a) {
        byte[] utf8 = a.getBytes(StandardCharsets.UTF_8);
        char[] chars = new char[a.length() + 3];
        a.getChars(index(a.length()), a.length(), chars, 2);
        return Arrays.hashCode(chars) + new String(utf8, StandardCharsets.UTF_8).hashCode() + new String(chars).hashCode()
            + StandardCharsets.ISO_8859_1.encode(java.nio.CharBuffer.wrap(chars)).hashCode()
            + StandardCharsets.US_ASCII.encode(java.nio.CharBuffer.wrap(chars)).hashCode()
            + Arrays.mismatch(utf8, text().getBytes(StandardCharsets.UTF_8));
    }

    /** Two letters make many false starts. */
    static int searches() {
        char[] chars = new char[RANDOM.nextInt(RANDOM.nextBoolean() ? 24 : 200)];
        char other = "bbé€".charAt(RANDOM.nextInt(2 + round));
        for (int i = 0; i < chars.length; i++) chars[i] = RANDOM.nextInt(5) == 0 ? other : 'a';
        String whole = new String(chars);
        int from = RANDOM.nextInt(chars.length + 1), end = Math.min(chars.length, from + RANDOM.nextInt(40));
        String part = whole.substring(from, end);
        return whole.indexOf(part) + 211 * whole.indexOf(part, index(chars.length)) + whole.indexOf(part + 'a')
            + (whole.startsWith(part, from + RANDOM.nextInt(2)) ? 7 : 0) + (whole.endsWith(part) ? 11 : 0)
            + (whole.startsWith(part, from + Integer.MIN_VALUE) ? 13 : 0);
    }

    static int joins(String a) {
        long number = RANDOM.nextLong() >> RANDOM.nextInt(64);
        char letter = "abé€".charAt(RANDOM.nextInt(2 + round));
        StringBuilder builder = new StringBuilder(RANDOM.nextInt(4)).append('€');
        for (int i = 0; i < 5; i++) builder.append(letter);
        return (a + number + letter + (int) number + "," + (number < 0) + (a.isEmpty() ? null : a)).hashCode()
            + builder.append(number).toString().hashCode() + builder.substring(index(3)).hashCode();
    }

    static int mismatches() {
        int length = 1 + RANDOM.nextInt(round == 0 ? 8 : 70), odd = RANDOM.nextInt(2 * length), end = index(length), from = index(1);
        boolean[][] truths = new boolean[2][length];
        char[][] chars = new char[2][length];
        short[][] shorts = new short[2][length];
        int[][] ints = new int[2][length];
        long[][] longs = new long[2][length];
        float[][] floats = new float[2][length];
        double[][] doubles = new double[2][length];
        if (odd < length) {
            long bit = 1L << RANDOM.nextInt(64);
            truths[1][odd] = true;
            chars[1][odd] = (char) (shorts[1][odd] = (short) (ints[1][odd] = Long.hashCode(longs[1][odd] = bit)));
            doubles[1][odd] = floats[1][odd] = -0f;
            if (bit > 1L << 32) {
                doubles[0][odd] = floats[0][odd] = Float.NaN;
                doubles[1][odd] = floats[1][odd] = Float.intBitsToFloat(0x7fc00001);
            }
        }
        return Arrays.hashCode(new int[] {
            Arrays.mismatch(truths[0], truths[1]), Arrays.mismatch(chars[0], chars[1]), Arrays.compare(ints[0], ints[1]),
            Arrays.mismatch(floats[0], floats[1]), Arrays.mismatch(shorts[0], 0, end, shorts[1], from, length),
            Arrays.mismatch(longs[1], from, length, longs[0], 0, end), Arrays.mismatch(ints[1], 0, end, ints[1], from, length),
            Arrays.mismatch(doubles[0], from, length, doubles[1], from, length),
        });
    }

    static int primitives() {
        int length = RANDOM.nextInt(round == 0 ? 9 : 80);
        byte[] bytes = new byte[length];
        RANDOM.nextBytes(bytes);
        char[] chars = new char[length];
        int[] ints = new int[length];
        long[] longs = new long[length];
        for (int i = 0; i < length; i++) longs[i] = ints[i] = chars[i] = (char) (bytes[i] * 259);
        int count = index(length), from = index(Math.max(length - count, 0)), to = index(Math.max(length - count, 0));
        System.arraycopy(bytes, from, bytes, to, count);
        System.arraycopy(chars, from, chars, to, count);
        System.arraycopy(ints, from, ints, to, count);
        System.arraycopy(longs, from, longs, to, count);
        return Arrays.hashCode(Arrays.copyOf(bytes, index(2 * length))) + Arrays.hashCode(chars.clone())
            + Arrays.hashCode(Arrays.copyOfRange(ints, from, from + index(length))) + Arrays.hashCode(longs.clone());
    }

    static int references() {
        int length = RANDOM.nextInt(round == 0 ? 9 : 40);
        Object[] source = round > 0 && RANDOM.nextBoolean() ? new String[length] : new Object[length];
        for (int i = 0; i < length; i++) source[i] = Integer.toString(RANDOM.nextInt());
        Object[] target = round == 0 ? new Object[80] : round > 1 && RANDOM.nextInt(30) == 0 ? new Integer[80] : OLD;
        System.arraycopy(source, 0, target, index(40), index(length));
        Point point = round > 0 && RANDOM.nextBoolean() ? new Heavy() : new Point();
        Object[] copy = Arrays.copyOf(source, index(length + 3));
        return Arrays.hashCode(target) + Arrays.hashCode(copy) + copy.getClass().getName().length()
            + Arrays.hashCode(Arrays.copyOf(source, length + 1, Object[].class)) + point.clone().hashCode();
    }

    static void run(String name, Supplier<Integer> work) {
        int sum = 0;
        for (round = 0; round < 3; round++) {
            for (int i = 0; i < 12_000; i++) {
                try {
                    sum = 31 * sum + work.get();
                } catch (IndexOutOfBoundsException e) {
                    sum += 1;
                } catch (NegativeArraySizeException | IllegalArgumentException | ArrayStoreException e) {
                    sum += e.getClass().getName().length();
                }
            }
        }
        System.out.println(name + " " + sum);
    }

    public static void main(String[] args) {
        System.gc();
        run("strings", () -> strings(text(), text()));
        run("slices", () -> slices(text()));
        run("builders", () -> builders(text(), text()));
        run("codings", () -> codings(text()));
        run("primitives", ShortRuns::primitives);
        run("references", ShortRuns::references);
        run("searches", ShortRuns::searches);
        run("joins", () -> joins(text()));
        run("mismatches", ShortRuns::mismatches);
    }
}
// @flags -Xbatch
// @stress 3000
