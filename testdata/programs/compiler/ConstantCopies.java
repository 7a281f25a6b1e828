import java.util.Arrays;
import java.util.Random;

/** Copies of a constant count, of each size of move, between arrays that may be the same. */
public class ConstantCopies {
    static void bytes(byte[] a, byte[] b, int from, int to) {
        System.arraycopy(a, 0, a, to + 0, 33);
        System.arraycopy(b, from, a, to + 1, 32);
        System.arraycopy(a, from, a, to + 2, 31);
        System.arraycopy(b, 0, a, to + 3, 24);
        System.arraycopy(a, from, a, to + 4, 17);
        System.arraycopy(b, from, a, to + 5, 16);
        System.arraycopy(a, 0, a, to + 6, 15);
        System.arraycopy(b, from, a, to + 7, 9);
        System.arraycopy(a, from, a, to + 8, 8);
        System.arraycopy(b, 0, a, to + 9, 7);
        System.arraycopy(a, from, a, to + 10, 5);
        System.arraycopy(b, from, a, to + 11, 4);
        System.arraycopy(a, 0, a, to + 12, 3);
        System.arraycopy(b, from, a, to + 13, 2);
        System.arraycopy(a, from, a, to + 14, 1);
        System.arraycopy(b, 0, a, to + 15, 0);
    }

    static void chars(char[] a, char[] b, int from, int to) {
        System.arraycopy(a, 0, a, to + 0, 17);
        System.arraycopy(b, from, a, to + 1, 16);
        System.arraycopy(a, from, a, to + 2, 9);
        System.arraycopy(b, 0, a, to + 3, 8);
        System.arraycopy(a, from, a, to + 4, 3);
        System.arraycopy(b, from, a, to + 5, 1);
    }

    static void longs(long[] a, long[] b, int from, int to) {
        System.arraycopy(a, 0, a, to + 0, 5);
        System.arraycopy(b, from, a, to + 1, 4);
        System.arraycopy(a, from, a, to + 2, 3);
        System.arraycopy(b, 0, a, to + 3, 2);
        System.arraycopy(a, from, a, to + 4, 1);
    }

    static void references(Object[] a, Object[] b, int from, int to) {
        System.arraycopy(a, 0, a, to + 0, 8);
        System.arraycopy(b, from, a, to + 1, 5);
        System.arraycopy(a, from, a, to + 2, 3);
        System.arraycopy(b, 0, a, to + 3, 1);
    }

    public static void main(String[] args) {
        Random random = new Random(8);
        int hash = 0;
        for (int round = 0; round < 10_000; round++) {
            byte[][] bytes = new byte[2][60];
            char[][] chars = new char[2][40];
            long[][] longs = new long[2][40];
            Object[][] objects = new Object[2][40];
            for (int side = 0; side < 2; side++) {
                random.nextBytes(bytes[side]);
                for (int i = 0; i < 40; i++) {
                    chars[side][i] = (char) (longs[side][i] = random.nextLong());
                    objects[side][i] = (int) bytes[side][i];
                }
            }
            int from = random.nextInt(20), to = random.nextInt(20), other = round % 2;
            bytes(bytes[0], bytes[other], from, to);
            chars(chars[0], chars[other], from, to);
            longs(longs[0], longs[other], from, to);
            references(objects[0], objects[other], from, to);
            hash = 31 * hash + Arrays.deepHashCode(new Object[] {bytes[0], chars[0], longs[0], objects[0]});
        }
        System.out.println(hash);
    }
}
// With AVX-512, a copy of any count is one masked move.
// @flags -Xbatch -XX:UseAVX=2
// @stress 10000
