// The equals, hashCode and toString that a record gets: each type of component, and the order in which they are asked.
public class RecordMethods {
    record Empty() {}

    record Every(boolean z, byte b, char c, short s, int i, long j, float f, double d, String text) {}

    record Pair<T>(T first, T second) {}

    static class Loud {
        final String name;

        Loud(String name) {
            this.name = name;
        }

        @Override
        public boolean equals(Object other) {
            System.out.println("equals " + name);
            return true;
        }

        @Override
        public int hashCode() {
            System.out.println("hashCode " + name);
            return name.length();
        }

        @Override
        public String toString() {
            System.out.println("toString " + name);
            return name.isEmpty() ? null : name;
        }
    }

    static Every every(long j, float f, double d, String text) {
        return new Every(true, (byte) -1, 'x', (short) -2, 3, j, f, d, text);
    }

    public static void main(String[] arguments) {
        record Local(int[] array) {}
        System.out.println(new Empty() + " " + new Empty().hashCode() + " " + new Empty().equals(new Empty()));
        System.out.println(new Local(null) + " " + new Local(new int[0]).equals(new Local(new int[0])));

        Every one = every(1L << 40, Float.NaN, 0.0, null);
        System.out.println(one + " " + one.hashCode());
        Object[] others = {
            one, every(1L << 40, Float.NaN, 0.0, null), every(0, Float.NaN, 0.0, null), every(1L << 40, 1, 0.0, null),
            every(1L << 40, Float.NaN, -0.0, null), every(1L << 40, Float.NaN, 0.0, ""), null, new Empty(),
        };
        for (Object other : others) {
            System.out.println(one.equals(other));
        }

        Pair<Loud> pair = new Pair<>(new Loud("left"), new Loud(""));
        System.out.println(pair.equals(pair) + " " + pair.equals(new Pair<>(1, 2)));
        System.out.println(pair.hashCode());
        System.out.println(pair);
    }
}
