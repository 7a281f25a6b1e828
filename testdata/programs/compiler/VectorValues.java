import java.util.Arrays;
import java.util.Random;
import java.util.function.IntToLongFunction;
import jdk.incubator.vector.*;

/** Vectors keep all their lanes across loops, calls, collections and deoptimization, and wherever they escape. */
public class VectorValues {
    static final VectorSpecies<Integer> INTS = IntVector.SPECIES_256;
    static final VectorSpecies<Float> FLOATS = FloatVector.SPECIES_256;
    static final IntVector STEPS = IntVector.zero(INTS).addIndex(3);
    static final int LENGTH = 256;
    static final int[] A = new Random(1).ints(LENGTH).toArray();
    static final float[] F = new float[LENGTH];
    static final byte[] BYTES = new byte[LENGTH];
    static final Object[] OLD = new Object[LENGTH];
    static Object escaped;

    static long hash(Vector<?> vector) {
        return Arrays.hashCode(vector.reinterpretAsBytes().toArray());
    }

    /** More vectors are live than there are registers, and their phis form a cycle. */
    static long spills(int round) {
        IntVector a = IntVector.broadcast(INTS, round), b = a.add(STEPS), c = b.add(STEPS), d = c.add(STEPS);
        IntVector e = d.add(b), f = e.add(c), g = f.add(d), h = g.add(e), j = h.add(f), k = j.add(g), l = k.add(h);
        IntVector m = l.add(j), n = m.add(k), o = n.add(l), p = o.add(m), q = p.add(n), r = q.add(o), s = r.add(p);
        for (int i = 0; i < LENGTH; i += 8) {
            IntVector first = a;
            a = b.add(IntVector.fromArray(INTS, A, i));
            b = c; c = d; d = e; e = f; f = g; g = h; h = j; j = k; k = l; l = m; m = n; n = o; o = p; p = q; q = r; r = s;
            s = first;
        }
        return hash(a.mul(b).add(c).mul(d).add(e).mul(f).add(g).sub(h).add(j).sub(k).add(l).sub(m).add(n).sub(o).add(p).sub(q).add(r).sub(s));
    }

    static long swaps(int round) {
        IntVector x = STEPS.add(round), y = STEPS.neg();
        for (int i = 0; i < round % 7; i++) {
            IntVector old = x;
            x = y;
            y = old;
        }
        return hash(x.mul(3).add(y));
    }

    /** Allocation, the write barrier, monitors and calls come between the uses of vectors. */
    static long acrossTheRuntime(int round) {
        IntVector sum = IntVector.zero(INTS), factor = STEPS.add(round);
        for (int i = 0; i < LENGTH; i += 8) {
            OLD[i] = new int[i];
            synchronized (OLD) {
                sum = sum.mul(factor).add(IntVector.fromArray(INTS, A, i));
            }
            if (i == round % LENGTH) sum = sum.add(Integer.toString(round).length());
        }
        return hash(sum);
    }

    /** Branches that have never run deoptimize, with vectors, masks and shuffles of several lane types in the frame. */
    static long lateBranches(int round) {
        ByteVector bytes = ByteVector.fromArray(ByteVector.SPECIES_256, BYTES, round % 100);
        ShortVector shorts = ByteVector.fromArray(ByteVector.SPECIES_64, BYTES, round % 90).reinterpretAsShorts();
        DoubleVector doubles = DoubleVector.broadcast(DoubleVector.SPECIES_128, round).addIndex(1).sqrt();
        VectorMask<Integer> mask = IntVector.fromArray(INTS, A, round % 200).lt(0);
        VectorMask<Byte> negative = bytes.lt((byte) 0);
        VectorShuffle<Integer> shuffle = INTS.iotaShuffle(round, 5, true);
        if (round % 97 == 96 && round > 200) return ("" + bytes + shorts + doubles + mask + negative + shuffle).hashCode();
        return bytes.reduceLanes(VectorOperators.XOR) + shorts.lane(3) + (long) doubles.lane(1) + mask.toLong()
                + negative.trueCount() + STEPS.rearrange(shuffle).lane(5);
    }

    static long escapes(int round) {
        IntVector sum = STEPS;
        VectorMask<Integer> seen = INTS.maskAll(false);
        for (int i = 0; i < LENGTH; i += 8) {
            IntVector next = IntVector.fromArray(INTS, A, i);
            if ((A[i] + round & 3) != 0) sum = sum.add(next);
            seen = seen.or(next.lt(round << 21 | 1 << 31));
            if (i == 64) escaped = sum;
            if (i == 128) OLD[1] = seen;
        }
        return hash(sum) + 31 * hash((IntVector) escaped) + seen.toLong() + OLD[1].toString().hashCode();
    }

    /** The variable is null at first, and later has vectors of two species. */
    static long changesSpecies(int round) {
        IntVector last = null;
        long sum = 0;
        for (int i = 0; i < 64; i += 8) {
            if (last != null) sum += last.reduceLanes(VectorOperators.ADD);
            last = (i + round) % 5 == 0 ? IntVector.fromArray(IntVector.SPECIES_128, A, i) : IntVector.fromArray(INTS, A, i);
        }
        return sum + hash(last);
    }

    /** Scalar floating-point code, and a loop that is vectorized, run while vectors are live. */
    static long withScalars(int round) {
        FloatVector sum = FloatVector.broadcast(FLOATS, round);
        double scalar = round;
        int total = 0;
        for (int i = 0; i < 64; i += 8) {
            sum = FloatVector.fromArray(FLOATS, F, i).fma(FloatVector.broadcast(FLOATS, (float) scalar), sum);
            scalar = Math.floor(Math.sqrt(Math.abs(scalar * F[i] - i)) / 0.3) + (int) -scalar % 7 + (scalar < F[i] ? 1 : 2L * i);
            for (int j = 0; j < LENGTH; j++) total += A[j] ^ i;
        }
        return hash(sum) + (long) scalar + total;
    }

    /** Loads and stores of one array overlap, also with those of single elements, and the last are out of bounds. */
    static long overlaps(int round) {
        int[] array = A.clone();
        IntVector last = STEPS;
        int sum = 0;
        try {
            for (int i = round % 50 == 49 ? -1 : 0; i < (round % 10 == 9 ? LENGTH : 200); i += 5) {
                last = IntVector.fromArray(INTS, array, i).add(array[20]).add(IntVector.fromArray(INTS, array, 40));
                last.intoArray(array, i + round % 9);
                sum += array[20];
                array[43] = sum;
            }
        } catch (IndexOutOfBoundsException e) {
            sum++;
        }
        last.intoArray(array, -3, INTS.indexInRange(-3, round % 9));
        return Arrays.hashCode(array) + hash(last) + sum;
    }

    static long otherArrays(int round) {
        char[] chars = new char[20];
        boolean[] flags = new boolean[20];
        chars[3] = (char) -round;
        ShortVector.fromCharArray(ShortVector.SPECIES_256, chars, 1).add((short) round).intoCharArray(chars, 2);
        ByteVector.fromArray(ByteVector.SPECIES_128, BYTES, round % 200).intoBooleanArray(flags, 1);
        return chars[4] + Arrays.hashCode(flags) + hash(ByteVector.fromBooleanArray(ByteVector.SPECIES_64, flags, 3));
    }

    static long byteProducts(int round) {
        IntVector sum = IntVector.zero(INTS);
        for (int i = 0; i < 128; i += 8) {
            Vector<Short> x = ByteVector.fromArray(ByteVector.SPECIES_64, BYTES, i).convertShape(VectorOperators.B2S, ShortVector.SPECIES_128, 0);
            Vector<Short> y = ByteVector.fromArray(ByteVector.SPECIES_64, BYTES, i + round % 100).convertShape(VectorOperators.B2S, ShortVector.SPECIES_128, 0);
            sum = sum.add(x.mul(y).convertShape(VectorOperators.S2I, INTS, 0)).add(x.convertShape(VectorOperators.S2I, IntVector.SPECIES_128, 1).reinterpretShape(INTS, 0));
        }
        return sum.reduceLanes(VectorOperators.ADD);
    }

    /** The sum does not depend on the width, and one species is too wide to be compiled. */
    static long otherShapes(int round) {
        IntVector preferred = IntVector.zero(IntVector.SPECIES_PREFERRED), widest = IntVector.zero(IntVector.SPECIES_MAX);
        for (int i = 0; i < 64; i += preferred.length()) preferred = preferred.add(IntVector.fromArray(IntVector.SPECIES_PREFERRED, A, i));
        for (int i = 0; i < 64; i += widest.length()) widest = widest.max(IntVector.fromArray(IntVector.SPECIES_MAX, A, i + round % 64));
        IntVector wide = (IntVector) STEPS.add(round).reinterpretShape(IntVector.SPECIES_512, 0);
        return preferred.reduceLanes(VectorOperators.ADD) + widest.reduceLanes(VectorOperators.MAX) + hash(wide.neg().reinterpretShape(INTS, 0));
    }

    static void run(String name, IntToLongFunction test) {
        long hash = 0;
        for (int round = 0; round < 600; round++) hash = 31 * hash + test.applyAsLong(round);
        System.out.println(name + " " + hash);
    }

    public static void main(String[] args) {
        new Random(2).nextBytes(BYTES);
        for (int i = 0; i < LENGTH; i++) F[i] = A[i] / 1e7f;
        run("spills", VectorValues::spills);
        run("swaps", VectorValues::swaps);
        run("across the runtime", VectorValues::acrossTheRuntime);
        run("late branches", VectorValues::lateBranches);
        run("escapes", VectorValues::escapes);
        run("changes species", VectorValues::changesSpecies);
        run("with scalars", VectorValues::withScalars);
        run("overlaps", VectorValues::overlaps);
        run("other arrays", VectorValues::otherArrays);
        run("byte products", VectorValues::byteProducts);
        run("other shapes", VectorValues::otherShapes);
        IntVector state = STEPS;
        for (int i = 0; i < 100_000; i++) state = state.mul(31).add(IntVector.fromArray(INTS, A, i & 127));
        System.out.println("replaced on the stack " + state);
    }
}
// @javac --add-modules jdk.incubator.vector
// @flags --add-modules jdk.incubator.vector
// @stress 2000
