import java.util.Arrays;

/** System.arraycopy and Object.clone, with the message of each fault. */
public class ArrayCopies {
    static class Plain {
        Object copy() throws CloneNotSupportedException { return clone(); }
    }

    static class Pair extends Plain implements Cloneable {
        long number = 1L << 40;
        String text = "kept";
    }

    static class Mortal extends Pair {
        static final java.util.concurrent.CountDownLatch FINALIZED = new java.util.concurrent.CountDownLatch(2);

        @Override @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() { FINALIZED.countDown(); }
    }

    static void copy(Object source, int from, Object target, int to, int count) {
        try {
            System.arraycopy(source, from, target, to, count);
            System.out.println(Arrays.deepToString(new Object[] {target}));
        } catch (RuntimeException e) {
            System.out.println(e);
        }
    }

    public static void main(String[] args) throws Exception {
        Object[] sorts = {null, "text", new int[] {1, 2}, new long[2], new boolean[2], new byte[2],
            new Object[] {"a", 1}, new String[] {"b", null}, new Integer[] {3, 4}, new int[2][1]};
        for (Object source : sorts) for (Object target : sorts) copy(source, 0, target, 0, 2);
        int[][] ranges = {{-1, 0, 1}, {0, -1, 1}, {0, 0, -1}, {-1, -1, -1}, {9, 0, -1}, {3, 0, 2}, {0, 2, 2}, {4, 3, 0},
            {5, 0, 0}, {0, 4, 0}, {Integer.MAX_VALUE, 0, Integer.MAX_VALUE}};
        for (int[] range : ranges) {
            copy(new char[] {'a', 'b', 'c', 'd'}, range[0], new char[] {'x', 'y', 'z'}, range[1], range[2]);
            copy(new String[4], range[0], new Object[3], range[1], range[2]);
        }
        String[] partial = new String[4];
        copy(new Object[] {"a", "b", 3, "d"}, 0, partial, 0, 4);
        System.out.println(Arrays.toString(partial));
        short[] overlap = {0, 1, 2, 3, 4, 5, 6, 7};
        copy(overlap, 0, overlap, 2, 5);
        copy(overlap, 3, overlap, 1, 5);

        Pair pair = new Pair(), twin = (Pair) pair.copy();
        System.out.println((twin != pair) + " " + twin.number + " " + twin.text);
        long[] large = new long[1 << 18];
        large[large.length - 1] = 7;
        System.out.println(large.clone()[large.length - 1] + " " + partial.clone().getClass().getName());
        try {
            new Plain().copy();
        } catch (CloneNotSupportedException e) {
            System.out.println(e);
        }
        new Mortal().copy();
        do System.gc(); while (!Mortal.FINALIZED.await(10, java.util.concurrent.TimeUnit.MILLISECONDS));
        System.out.println(System.identityHashCode(null) + " " + (System.identityHashCode(pair) == pair.hashCode()));
        System.out.println((new String("kept").intern() == twin.text) + " " + (System.nanoTime() <= System.nanoTime()));
    }
}
