/** Loads and checks that an earlier access makes needless. */
public class Accesses {
    static class Point {
        int x, y;
        volatile int version;
    }

    /** Loads once. */
    static int repeatedLoad(Point point) {
        Tiers.optimize();
        return point.x * point.x;
    }

    /** Does not load. */
    static int loadAfterStore(Point point, int x) {
        Tiers.optimize();
        point.x = x;
        return point.x;
    }

    /** Loads once, since the store is to another field. */
    static int loadAcrossOtherStore(Point point, Point other) {
        Tiers.optimize();
        other.y = point.x;
        return point.x;
    }

    /** Must load twice, since the two may be one object. */
    static int loadAcrossAliasedStore(Point point, Point other) {
        Tiers.optimize();
        other.x = point.x + 1;
        return point.x;
    }

    /** Must load `x` twice. */
    static int loadAcrossVolatile(Point point) {
        Tiers.optimize();
        return point.x + point.version + point.x;
    }

    /** Checks for null once. */
    static int nullCheck(Point point) {
        Tiers.optimize();
        return point.x + point.y;
    }

    /** Has one guard, which checks both for null and the index. */
    static void repeatedIndex(int[] counts, int index) {
        Tiers.optimize();
        counts[index] = counts[index] + 1;
    }

    static final int[] TABLE = new int[16];

    /** Has no guard, since the index is within the constant's length. */
    static int maskedIndex(int hash) {
        Tiers.optimize();
        return TABLE[hash & 15];
    }

    /** The cast adds no check to that of `instanceof`. */
    static int castAfterTest(Object object) {
        return object instanceof Point ? ((Point) object).x : 0;
    }

    public static void main(String[] args) {
        Point point = new Point();
        Point other = new Point();
        int[] counts = new int[8];
        for (int i = 0; i < 20_000; i++) {
            repeatedLoad(point);
            loadAfterStore(point, i);
            loadAcrossOtherStore(point, other);
            loadAcrossAliasedStore(point, other);
            loadAcrossVolatile(point);
            nullCheck(point);
            repeatedIndex(counts, i % 8);
            maskedIndex(i);
            castAfterTest(i % 2 == 0 ? point : counts);
        }
    }
}
