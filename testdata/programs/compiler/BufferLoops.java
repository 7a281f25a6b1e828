import java.nio.*;
import java.util.*;

/** Loops over buffers, which lose their checks and run in vectors: with overlaps, both byte orders and bad limits. */
public class BufferLoops {
    interface Loop { long run(ByteBuffer to, ByteBuffer from, int start, int end); }

    static long sumInts(ByteBuffer to, ByteBuffer from, int start, int end) {
        int sum = 0;
        for (int i = start; i < end; i += 4) sum += from.getInt(i);
        return sum;
    }

    static long addInts(ByteBuffer to, ByteBuffer from, int start, int end) {
        for (int i = start; i < end; i += 4) to.putInt(i, from.getInt(i) + i);
        return 0;
    }

    static long mixLongs(ByteBuffer to, ByteBuffer from, int start, int end) {
        for (int i = start / 8; i < end / 8; i++) to.putLong(8 * i, from.getLong(8 * i) ^ to.getLong(8 * i) >>> 3);
        return 0;
    }

    static long shiftBytes(ByteBuffer to, ByteBuffer from, int start, int end) {
        for (int i = start; i < end; i++) to.put(i + 1, (byte) (from.get(i) + 3));
        return 0;
    }

    static long widenShorts(ByteBuffer to, ByteBuffer from, int start, int end) {
        for (int i = start / 4; i < end / 4; i++) to.putInt(4 * i, from.getShort(2 * i) + from.getChar(2 * i + 1));
        return 0;
    }

    static long throughArray(ByteBuffer to, ByteBuffer from, int start, int end) {
        byte[] bytes = to.hasArray() ? to.array() : new byte[SIZE];
        for (int i = start; i < end; i++) bytes[i] = (byte) (from.get(i) * 2 + 1);
        return Arrays.hashCode(bytes);
    }

    static long backward(ByteBuffer to, ByteBuffer from, int start, int end) {
        long sum = 0;
        for (int i = end - 2; i >= start; i -= 2) sum = sum * 31 + from.getChar(i);
        return sum;
    }

    static final int SIZE = 1024;

    static void test(String name, Loop loop, boolean isDirect, ByteOrder usual) {
        Random random = new Random(1);
        ByteBuffer whole = isDirect ? ByteBuffer.allocateDirect(2 * SIZE) : ByteBuffer.allocate(2 * SIZE);
        while (whole.hasRemaining()) whole.put((byte) random.nextInt());
        whole.clear();
        long hash = 0;
        int thrown = 0;
        for (int round = 0; round < 2500; round++) {
            boolean isOdd = round > 2400 && round % 3 == 0;
            ByteOrder order = isOdd && random.nextInt(8) == 0 ? ByteOrder.BIG_ENDIAN : usual;
            ByteBuffer to = whole.slice(random.nextInt(40), SIZE).order(order);
            ByteBuffer from = whole.slice(random.nextInt(round % 2 == 0 ? 80 : SIZE), SIZE).order(order);
            int start = random.nextInt(16) - (isOdd ? 4 : 0);
            int end = SIZE - 9 - random.nextInt(100) + (isOdd ? 60 : 0);
            try {
                hash = hash * 31 + loop.run(to, from, start, end);
            } catch (IndexOutOfBoundsException e) {
                thrown++;
            }
            for (int i = 0; i < 2 * SIZE; i += 8) whole.putLong(i, hash = hash * 0x9e3779b97f4a7c15L + (whole.getLong(i) ^ hash >>> 29));
        }
        System.out.println(name + " " + hash + " " + thrown);
    }

    public static void main(String[] args) {
        // Each loop meets one sort of buffer first, and then the other.
        for (boolean first : new boolean[] {true, false}) {
            test("sumInts", BufferLoops::sumInts, !first, first ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
            test("addInts", BufferLoops::addInts, !first, ByteOrder.BIG_ENDIAN);
            test("mixLongs", BufferLoops::mixLongs, first, ByteOrder.LITTLE_ENDIAN);
            test("shiftBytes", BufferLoops::shiftBytes, first, ByteOrder.LITTLE_ENDIAN);
            test("widenShorts", BufferLoops::widenShorts, first, ByteOrder.LITTLE_ENDIAN);
            test("throughArray", BufferLoops::throughArray, !first, ByteOrder.LITTLE_ENDIAN);
            test("backward", BufferLoops::backward, first, ByteOrder.LITTLE_ENDIAN);
        }
    }
}
// @flags -Xbatch
// @stress 5000
