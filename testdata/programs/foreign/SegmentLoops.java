import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.util.*;

/** Loops over segments, with `int` and `long` counters: overlapping, misaligned, out of bounds, wrapping and closed. */
public class SegmentLoops {
    interface Loop { long run(MemorySegment to, MemorySegment from, long start, long end); }

    static long byIndex(MemorySegment to, MemorySegment from, long start, long end) {
        int sum = 0;
        for (int i = (int) start / 4; i < (int) end / 4; i++) sum += from.getAtIndex(JAVA_INT, i);
        return sum;
    }

    static long byOffset(MemorySegment to, MemorySegment from, long start, long end) {
        long offset = start;
        for (; offset < end; offset += 4) to.set(JAVA_INT, offset, from.get(JAVA_INT, offset) * 3 + 1);
        return offset;
    }

    static long inclusive(MemorySegment to, MemorySegment from, long start, long end) {
        long sum = 0;
        for (long i = start / 8; i <= end / 8; i++) sum += from.getAtIndex(JAVA_LONG_UNALIGNED, i) ^ i;
        return sum;
    }

    static long floats(MemorySegment to, MemorySegment from, long start, long end) {
        for (long i = start / 4; i < end / 4; i++) to.setAtIndex(JAVA_FLOAT, i, from.getAtIndex(JAVA_INT, i) * 0.5f);
        return 0;
    }

    /** The offset is an `int` that wraps if the end is too far, and would be in bounds again much later. */
    static long wrapping(MemorySegment to, MemorySegment from, long start, long end) {
        long sum = 0;
        int origin = end > SIZE ? Integer.MAX_VALUE - 100 : 0;
        for (int i = 0; i < 200; i++) sum += from.get(JAVA_BYTE, (long) (origin + i) - origin);
        return sum;
    }

    /** Only every other offset is aligned, if the stride is odd. */
    static long halfAligned(MemorySegment to, MemorySegment from, long start, long end) {
        long sum = 0;
        if (end > SIZE) {
            for (int i = 0; i < 100; i++) sum += from.get(JAVA_INT, 2L * i);
        }
        for (int i = 0; i < 100; i++) sum += from.get(JAVA_SHORT, 6L * i + start);
        return sum;
    }

    static final int SIZE = 1024;

    static void test(String name, Loop loop, boolean isNative) {
        Random random = new Random(2);
        Arena arena = Arena.ofConfined();
        MemorySegment whole = isNative ? arena.allocate(2 * SIZE, 8) : MemorySegment.ofArray(new long[SIZE / 4]);
        long hash = 1;
        Map<String, Integer> thrown = new TreeMap<>();
        for (int round = 0; round <= 2500; round++) {
            boolean isOdd = round > 2400 && round % 3 == 0;
            for (int i = 0; i < SIZE / 4; i++) {
                hash = hash * 0x9e3779b97f4a7c15L + (whole.getAtIndex(JAVA_LONG, i) ^ hash >>> 29);
                whole.setAtIndex(JAVA_LONG, i, hash);
            }
            MemorySegment to = whole.asSlice(4 * random.nextInt(10), SIZE);
            MemorySegment from = whole.asSlice(4 * random.nextInt(round % 2 == 0 ? 20 : SIZE / 4), SIZE);
            long start = isOdd ? random.nextInt(24) - 10 : 4 * random.nextInt(4);
            long end = SIZE - 9 - random.nextInt(100) + (isOdd ? 60 : 0);
            if (round == 2490) end = Long.MAX_VALUE;
            if (round == 2491) start = Long.MIN_VALUE;
            if (round == 2492) start = end + 40;
            if (round == 2500) arena.close();
            try {
                hash += loop.run(to, from, start, end);
            } catch (RuntimeException e) {
                thrown.merge(e.getClass().getSimpleName(), 1, Integer::sum);
            }
        }
        System.out.println(name + " " + hash + " " + thrown);
    }

    public static void main(String[] args) {
        for (boolean isNative : new boolean[] {true, false}) {
            test("byIndex", SegmentLoops::byIndex, isNative);
            test("byOffset", SegmentLoops::byOffset, isNative);
            test("inclusive", SegmentLoops::inclusive, isNative);
            test("floats", SegmentLoops::floats, isNative);
            test("wrapping", SegmentLoops::wrapping, isNative);
            test("halfAligned", SegmentLoops::halfAligned, isNative);
        }
    }
}
// @min-jdk 25
// @flags -Xbatch
// @stress 5000
