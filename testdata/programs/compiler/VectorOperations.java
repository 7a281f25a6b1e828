import java.lang.invoke.MethodHandles;
import java.lang.reflect.Array;
import java.util.List;
import java.util.Random;
import jdk.incubator.vector.*;

/** Each operation of the Vector API, for each lane type and each shape that is compiled. A column is a lane type. */
public class VectorOperations {
    static final Class<?>[] LANES = {byte.class, short.class, int.class, long.class, float.class, double.class};
    static final VectorShape[] SHAPES = {VectorShape.S_64_BIT, VectorShape.S_128_BIT, VectorShape.S_256_BIT};
    static final int CALLS = 150;
    static final int LENGTH = 256;

    interface Case {
        /** Works on the arrays from an index on, and leaves any lanes in `out`. */
        long run(Object a, Object b, boolean[] chosen, Object out, int index, int number);
    }

    enum Form {
        UNARY, MASKED_UNARY, BINARY, MASKED_BINARY, SCALAR, TERNARY, REDUCE, MASKED_REDUCE, COMPARE, CAST, CONVERT,
        REINTERPRET, MASK_CAST, MASK_QUERIES, MASK_LOGIC, BLEND, ADD_INDEX, REARRANGE, SLICE, LANE, TAIL
    }

    /** Each case is a hidden copy of this class, so that its species and its operator are constants. */
    @SuppressWarnings({"rawtypes", "unchecked"})
    static class Template implements Case {
        static final List<?> DATA = data();
        static final Form FORM = (Form) DATA.get(0);
        static final VectorSpecies FROM = (VectorSpecies) DATA.get(1);
        static final VectorSpecies TO = (VectorSpecies) DATA.get(2);
        static final Object OP = DATA.get(3);

        static List<?> data() {
            try {
                return MethodHandles.classData(MethodHandles.lookup(), "_", List.class);
            } catch (IllegalAccessException e) {
                throw new AssertionError(e);
            }
        }

        public long run(Object a, Object b, boolean[] chosen, Object out, int index, int number) {
            Vector x = FROM.fromArray(a, index), y = FROM.fromArray(b, index), result;
            VectorMask mask = VectorMask.fromArray(FROM, chosen, index);
            int last = FROM.length() - 1;
            if (FORM == Form.UNARY) result = x.lanewise((VectorOperators.Unary) OP);
            else if (FORM == Form.MASKED_UNARY) result = x.lanewise((VectorOperators.Unary) OP, mask);
            else if (FORM == Form.BINARY) result = x.lanewise((VectorOperators.Binary) OP, y);
            else if (FORM == Form.MASKED_BINARY) result = x.lanewise((VectorOperators.Binary) OP, y, mask);
            else if (FORM == Form.SCALAR)
                result = x.lanewise((VectorOperators.Binary) OP, number).lanewise((VectorOperators.Binary) OP, 3);
            else if (FORM == Form.TERNARY)
                result = x.lanewise((VectorOperators.Ternary) OP, y, x.neg()).lanewise((VectorOperators.Ternary) OP, y, x, mask);
            else if (FORM == Form.REDUCE) return x.reduceLanesToLong((VectorOperators.Associative) OP);
            else if (FORM == Form.MASKED_REDUCE) return x.reduceLanesToLong((VectorOperators.Associative) OP, mask);
            else if (FORM == Form.COMPARE)
                return x.compare((VectorOperators.Comparison) OP, y).toLong() * 31
                        + x.compare((VectorOperators.Comparison) OP, y, mask).toLong();
            else if (FORM == Form.CAST) result = x.castShape(TO, 0);
            else if (FORM == Form.CONVERT) result = x.convertShape((VectorOperators.Conversion) OP, TO, 0);
            else if (FORM == Form.REINTERPRET) {
                x.reinterpretShape(TO, 0).reinterpretAsBytes().intoArray((byte[]) out, 1);
                return 0;
            } else if (FORM == Form.MASK_CAST) result = mask.cast(TO).toVector();
            else if (FORM == Form.MASK_QUERIES)
                return mask.trueCount() + 64 * mask.firstTrue() + 4096 * mask.lastTrue() + (mask.anyTrue() ? 1 << 20 : 0)
                        + (mask.allTrue() ? 1 << 21 : 0) + (mask.laneIsSet(number & last) ? 1 << 22 : 0);
            else if (FORM == Form.MASK_LOGIC) {
                VectorMask other = VectorMask.fromLong(FROM, number * 0x9e3779b97f4a7c15L);
                mask.and(other).or(x.lt(y)).eq(FROM.maskAll(number > 0)).andNot(other.not()).intoArray(chosen, LENGTH);
                return VectorMask.fromArray(FROM, chosen, LENGTH).toLong();
            } else if (FORM == Form.BLEND) result = x.blend(y, mask).blend(number, x.eq(y));
            else if (FORM == Form.ADD_INDEX) result = x.addIndex(number % 3);
            else if (FORM == Form.REARRANGE) {
                VectorShuffle shuffle = FROM.iotaShuffle(number, 3, true);
                result = x.rearrange(shuffle).add(y.rearrange(shuffle, mask)).add(shuffle.toVector());
            } else if (FORM == Form.SLICE) result = x.slice(number & last, y);
            else if (FORM == Form.LANE) result = copyLanes(x, y, last);
            else return copyTail(a, out, number < 0 ? -(index & last) : LENGTH - (index & last) - 1, mask);
            store(result, out);
            return 0;
        }

        static Vector copyLanes(Vector x, Vector y, int last) {
            if (x instanceof ByteVector v) return v.withLane(last, ((ByteVector) y).lane(last / 2));
            if (x instanceof ShortVector v) return v.withLane(last, ((ShortVector) y).lane(last / 2));
            if (x instanceof IntVector v) return v.withLane(last / 2, ((IntVector) y).lane(last));
            if (x instanceof LongVector v) return v.withLane(last / 2, ((LongVector) y).lane(last));
            if (x instanceof FloatVector v) return v.withLane(0, ((FloatVector) y).lane(last));
            return ((DoubleVector) x).withLane(0, ((DoubleVector) y).lane(last));
        }

        /** The vector may reach past either end of its source. */
        static long copyTail(Object a, Object out, int index, VectorMask chosen) {
            VectorMask mask = FROM.indexInRange(index, LENGTH);
            if (a instanceof byte[] in) ByteVector.fromArray(FROM, in, index, mask).intoArray((byte[]) out, 1, chosen);
            else if (a instanceof short[] in) ShortVector.fromArray(FROM, in, index, mask).intoArray((short[]) out, 1, chosen);
            else if (a instanceof int[] in) IntVector.fromArray(FROM, in, index, mask).intoArray((int[]) out, 1, chosen);
            else if (a instanceof long[] in) LongVector.fromArray(FROM, in, index, mask).intoArray((long[]) out, 1, chosen);
            else if (a instanceof float[] in) FloatVector.fromArray(FROM, in, index, mask).intoArray((float[]) out, 1, chosen);
            else DoubleVector.fromArray(FROM, (double[]) a, index, mask).intoArray((double[]) out, 1, chosen);
            return mask.toLong();
        }

        static void store(Vector vector, Object out) {
            if (vector instanceof ByteVector v) v.intoArray((byte[]) out, 1);
            else if (vector instanceof ShortVector v) v.intoArray((short[]) out, 1);
            else if (vector instanceof IntVector v) v.intoArray((int[]) out, 1);
            else if (vector instanceof LongVector v) v.intoArray((long[]) out, 1);
            else if (vector instanceof FloatVector v) v.intoArray((float[]) out, 1);
            else ((DoubleVector) vector).intoArray((double[]) out, 1);
        }
    }

    static final double[] SPECIAL = {
        0.0, -0.0, 1, -1, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, 0x1p31, -0x1p31, 0x1p31 - 1,
        0x1p63, Float.MIN_VALUE, 127, -128, 32767, -32768,
    };
    static byte[] template;

    static Object numbers(Class<?> lane, long seed) {
        Random random = new Random(seed);
        Object array = Array.newInstance(lane, LENGTH);
        for (int i = 0; i < LENGTH; i++) {
            // The first half has no special numbers, so that not every reduction gives NaN.
            boolean isSpecial = i >= LENGTH / 2 && random.nextBoolean();
            double special = SPECIAL[random.nextInt(SPECIAL.length)];
            long whole = isSpecial ? (long) special : random.nextLong() >> random.nextInt(8) * random.nextInt(8);
            double real = isSpecial ? special : random.nextGaussian() * 300;
            if (array instanceof byte[] a) a[i] = (byte) whole;
            else if (array instanceof short[] a) a[i] = (short) whole;
            else if (array instanceof int[] a) a[i] = (int) whole;
            else if (array instanceof long[] a) a[i] = whole;
            else if (array instanceof float[] a) a[i] = (float) real;
            else ((double[]) array)[i] = real;
        }
        return array;
    }

    static int hash(Object array) {
        if (array instanceof byte[] a) return java.util.Arrays.hashCode(a);
        if (array instanceof short[] a) return java.util.Arrays.hashCode(a);
        if (array instanceof int[] a) return java.util.Arrays.hashCode(a);
        if (array instanceof long[] a) return java.util.Arrays.hashCode(a);
        return array instanceof float[] a ? java.util.Arrays.hashCode(a) : java.util.Arrays.hashCode((double[]) array);
    }

    static long check(Form form, VectorSpecies<?> from, VectorSpecies<?> to, Object op) throws Exception {
        var lookup = MethodHandles.lookup().defineHiddenClassWithClassData(template, List.of(form, from, to, op), true);
        Case copy = (Case) lookup.lookupClass().getDeclaredConstructor().newInstance();
        Object a = numbers(from.elementType(), 1), b = numbers(from.elementType(), 2);
        Object out = form == Form.REINTERPRET ? new byte[34] : Array.newInstance(to.elementType(), to.length() + 2);
        boolean[] chosen = new boolean[LENGTH + 32];
        Random random = new Random(3);
        for (int i = 64; i < LENGTH; i++) chosen[i] = i < 128 || random.nextBoolean();
        long hash = 0;
        for (int call = 0; call < CALLS; call++) {
            int index = random.nextInt(LENGTH - from.length() + 1);
            try {
                hash = 31 * hash + copy.run(a, call % 8 == 0 ? a : b, chosen, out, index, random.nextInt(140) - 70);
            } catch (ArithmeticException e) {
                hash++;
            } catch (UnsupportedOperationException | IllegalArgumentException e) {
                // Some operators claim to fit floating-point lanes, and JDK 17 fails at some extensions.
                return 0;
            }
            hash = 31 * hash + hash(out);
        }
        return hash;
    }

    static void row(Form form, String name, Object op, Class<?> target) throws Exception {
        StringBuilder line = new StringBuilder(form + " " + name);
        for (Class<?> lane : LANES) {
            long hash = 0;
            boolean fits = op instanceof VectorOperators.Conversion<?, ?> conversion
                    ? conversion.domainType() == lane
                    : !(op instanceof VectorOperators.Operator operator) || operator.compatibleWith(lane);
            for (VectorShape shape : fits ? SHAPES : new VectorShape[0]) {
                VectorSpecies<?> from = shape.withLanes(lane);
                boolean isMasked = form.name().startsWith("MASKED");
                if (target == null && (!isMasked || shape == VectorShape.S_128_BIT))
                    hash = 31 * hash + check(form, from, from, op);
                for (VectorShape other : target == null ? new VectorShape[0] : SHAPES) {
                    VectorSpecies<?> to = other.withLanes(target);
                    if (form != Form.MASK_CAST || to.length() == from.length()) hash = 31 * hash + check(form, from, to, op);
                }
            }
            line.append(' ').append(fits ? Integer.toHexString(Long.hashCode(hash)) : "-");
        }
        System.out.println(line);
    }

    /** An operator that this JDK lacks is left out. */
    static void rows(String names, Form... forms) throws Exception {
        for (String name : names.split(" ")) {
            for (var field : VectorOperators.class.getFields()) {
                if (!field.getName().equals(name)) continue;
                Object op = field.get(null);
                for (Form form : forms)
                    row(form, name, op, op instanceof VectorOperators.Conversion<?, ?> it ? it.rangeType() : null);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        try (var in = VectorOperations.class.getResourceAsStream("VectorOperations$Template.class")) {
            template = in.readAllBytes();
        }
        rows("ABS NOT ZOMO SQRT BIT_COUNT LEADING_ZEROS_COUNT TRAILING_ZEROS_COUNT REVERSE_BYTES REVERSE", Form.UNARY);
        rows("NEG", Form.UNARY, Form.MASKED_UNARY);
        rows("SUB MUL MIN MAX UMIN UMAX SADD SSUB SUADD SUSUB AND AND_NOT OR XOR FIRST_NONZERO", Form.BINARY);
        rows("ADD DIV", Form.BINARY, Form.MASKED_BINARY);
        rows("LSHL ASHR LSHR ROL ROR", Form.BINARY, Form.SCALAR);
        rows("FMA BITWISE_BLEND", Form.TERNARY);
        rows("ADD MUL MIN MAX AND OR XOR", Form.REDUCE, Form.MASKED_REDUCE);
        rows("EQ NE LT LE GT GE ULT ULE UGT UGE UNSIGNED_LT UNSIGNED_LE UNSIGNED_GT UNSIGNED_GE", Form.COMPARE);
        rows("ZERO_EXTEND_B2S ZERO_EXTEND_B2I ZERO_EXTEND_B2L ZERO_EXTEND_S2I ZERO_EXTEND_S2L ZERO_EXTEND_I2L", Form.CONVERT);
        for (Class<?> target : LANES) row(Form.CAST, target.getName(), "", target);
        row(Form.REINTERPRET, "int", "", int.class);
        for (Class<?> target : List.of(byte.class, short.class, float.class, long.class))
            row(Form.MASK_CAST, target.getName(), "", target);
        for (Form form : Form.values()) if (form.compareTo(Form.MASK_QUERIES) >= 0) row(form, "all", "", null);
    }
}
// @javac --add-modules jdk.incubator.vector
// @flags --add-modules jdk.incubator.vector
// @stress 20000
