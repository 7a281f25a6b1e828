/** Objects that are allocated only where they escape, and monitors that are not entered. */
public class Escapes {
    record Pair(int first, int second) {}

    record Holder(Pair pair) {}

    static class Counter {
        int count;

        synchronized void add(int amount) { count += amount; }
    }

    static Object escaped;

    /** This and the next five allocate nothing. */
    static int object(int x, int y) {
        Tiers.optimize();
        Pair pair = new Pair(x, y);
        return pair.first() * pair.second();
    }

    static int nested(int x, int y) {
        Tiers.optimize();
        Holder holder = new Holder(new Pair(x, y));
        return holder.pair().first() * holder.pair().second();
    }

    static int array(int x, int y) {
        Tiers.optimize();
        int[] both = {x, y};
        return both[0] * both[1];
    }

    static int merged(int x, int y) {
        Pair pair = x < y ? new Pair(x, y) : new Pair(y, x);
        return pair.second() - pair.first();
    }

    static int boxedInt(int x, int y) {
        Tiers.optimize();
        Integer box = x;
        return box * y;
    }

    static double boxedDouble(double x) {
        Tiers.optimize();
        Double box = x;
        return box * box;
    }

    /** Allocates on one side of the branch only. */
    static int partial(int x, int y) {
        Pair pair = new Pair(x, y);
        if (x < y) {
            escaped = pair;
            return 0;
        }
        return pair.first() * pair.second();
    }

    /** Does not lock. */
    static int lockOfNewObject(int x) {
        Tiers.optimize();
        Counter counter = new Counter();
        counter.add(x);
        return counter.count;
    }

    /** Locks once. */
    static void nestedLock(Counter counter, int x) {
        Tiers.optimize();
        synchronized (counter) {
            counter.add(x);
        }
    }

    public static void main(String[] args) {
        Counter counter = new Counter();
        for (int i = 0; i < 20_000; i++) {
            object(i, 3);
            nested(i, 3);
            array(i, 3);
            merged(i % 10, 5);
            boxedInt(i % 256, 3);
            boxedDouble(i);
            partial(i % 10, 1);
            lockOfNewObject(i);
            nestedLock(counter, i);
        }
    }
}
