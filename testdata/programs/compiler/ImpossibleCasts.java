/** A constant reaches, on a path that it never takes, code that is meant for another class. */
public class ImpossibleCasts {
    static class Bits {
        int a = -1, b = -1, c = -1, d = -1, e = -1, f = -1;
    }

    static final Object BITS = new Bits();

    static int hash(Object value, boolean isText) {
        return isText ? ((String) value).getBytes(java.nio.charset.StandardCharsets.UTF_8).length : 1;
    }

    static int find(Object value, boolean isText) {
        return isText ? ((String) value).indexOf('x') : 1;
    }

    static int size(Object value, boolean isList) {
        return isList ? ((java.util.List<?>) value).size() : 1;
    }

    static int both(boolean never) {
        return hash(BITS, never) + find(BITS, never) + size(BITS, never);
    }

    public static void main(String[] args) {
        long sum = 0;
        var list = java.util.List.of(1, 2, 3);
        for (int i = 0; i < 100_000; i++) {
            sum += hash("text", true) + find("text", true) + size(list, true) + both(i < 0);
        }
        System.out.println(sum);
    }
}
