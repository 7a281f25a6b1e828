import jdk.incubator.vector.*;

/** The Vector API becomes vector instructions, with no call and no allocation. */
public class Vectors {
    private static final VectorSpecies<Float> FLOATS = FloatVector.SPECIES_256;
    private static final VectorSpecies<Integer> INTS = IntVector.SPECIES_256;

    /** The sum is a phi. */
    static float dot(float[] a, float[] b) {
        FloatVector sum = FloatVector.zero(FLOATS);
        for (int i = 0; i < a.length; i += FLOATS.length())
            sum = FloatVector.fromArray(FLOATS, a, i).fma(FloatVector.fromArray(FLOATS, b, i), sum);
        return sum.lane(0);
    }

    /** The first iteration is peeled, and only the result is allocated. */
    static IntVector widen(IntVector sum, byte[] bytes) {
        for (int i = 0; i < bytes.length; i += INTS.length())
            sum = sum.add(ByteVector.fromArray(ByteVector.SPECIES_64, bytes, i).convertShape(VectorOperators.B2I, INTS, 0));
        return sum;
    }

    /** The mask stays in a register, and the broadcast is before the loop. */
    static void clamp(int[] numbers, int limit) {
        for (int i = 0; i < numbers.length; i += INTS.length()) {
            IntVector next = IntVector.fromArray(INTS, numbers, i);
            next.blend(0, next.lt(limit)).intoArray(numbers, i);
        }
    }

    public static void main(String[] args) {
        for (int i = 0; i < 3000; i++) {
            dot(new float[96], new float[96]);
            widen(IntVector.zero(INTS), new byte[96]);
            clamp(new int[96], i);
        }
    }
}
// @javac --add-modules jdk.incubator.vector
// @flags --add-modules jdk.incubator.vector
