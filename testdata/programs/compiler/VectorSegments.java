import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Random;
import jdk.incubator.vector.*;

/** Vectors are loaded from memory segments and stored in them, within their bounds and their lifetimes. */
public class VectorSegments {
    static final VectorSpecies<Integer> INTS = IntVector.SPECIES_256;
    static final int SIZE = 512;

    static long mix(MemorySegment segment, long start, long end) {
        IntVector sum = IntVector.zero(INTS);
        int single = 0;
        for (long offset = start; offset < end; offset += 29) {
            sum = sum.mul(31).add(IntVector.fromMemorySegment(INTS, segment, offset, ByteOrder.LITTLE_ENDIAN));
            single += segment.get(ValueLayout.JAVA_BYTE, 100);
            sum.intoMemorySegment(segment, offset + 3, ByteOrder.BIG_ENDIAN);
            single += segment.get(ValueLayout.JAVA_BYTE, 100);
        }
        VectorMask<Integer> tail = INTS.indexInRange(0, (int) start % 4);
        IntVector.fromMemorySegment(INTS, segment, SIZE - 12, ByteOrder.LITTLE_ENDIAN, tail).add(sum)
                .intoMemorySegment(segment, SIZE - 13, ByteOrder.LITTLE_ENDIAN, tail);
        ByteVector bytes = ByteVector.fromMemorySegment(ByteVector.SPECIES_64, segment, start, ByteOrder.nativeOrder());
        return sum.reduceLanes(VectorOperators.XOR) + single + bytes.reduceLanes(VectorOperators.MAX);
    }

    static void run(String name, MemorySegment segment) {
        byte[] bytes = new byte[SIZE];
        new Random(1).nextBytes(bytes);
        segment.copyFrom(MemorySegment.ofArray(bytes));
        long hash = 0;
        for (int round = 0; round < 600; round++) {
            try {
                hash = 31 * hash + mix(segment, round == 550 ? -1 : round % 40, round % 200 == 199 ? SIZE : SIZE - 40);
            } catch (IndexOutOfBoundsException e) {
                hash++;
            }
        }
        System.out.println(name + " " + hash + " " + Arrays.hashCode(segment.toArray(ValueLayout.JAVA_BYTE)));
    }

    static void refuse(MemorySegment segment) {
        try {
            System.out.println(mix(segment, 0, 64));
        } catch (RuntimeException e) {
            System.out.println(e.getClass().getName());
        }
    }

    public static void main(String[] args) {
        MemorySegment closed;
        try (Arena arena = Arena.ofShared()) {
            closed = arena.allocate(SIZE);
            run("native", closed);
            refuse(closed.asReadOnly());
        }
        refuse(closed);
        run("bytes", MemorySegment.ofArray(new byte[SIZE + 5]).asSlice(5));
        run("longs", MemorySegment.ofArray(new long[SIZE / 8]));
    }
}
// @min-jdk 25
// @javac --add-modules jdk.incubator.vector
// @flags --add-modules jdk.incubator.vector
// @stress 2000
