/** String concatenation through invokedynamic. */
public class Concatenation {
    record Says(String text) {
        @Override public String toString() { return text; }
    }

    static void show(String text) {
        var escaped = new StringBuilder();
        text.chars().forEach(c -> escaped.append(c >= ' ' && c < 127 ? String.valueOf((char) c) : "<" + Integer.toHexString(c) + ">"));
        // Strings in different encodings are never equal.
        System.out.println(escaped.append(' ').append(text.equals(new String(text.toCharArray()))));
    }

    static String all(boolean z, byte b, char c, short s, int i, long j, float f, double d, String t, Object o) {
        return z + "," + b + c + s + "," + i + "," + j + "," + f + d + t + o;
    }

    public static void main(String[] args) {
        show(all(true, (byte) -128, 'c', (short) -32768, Integer.MIN_VALUE, Long.MIN_VALUE, 1.5f, -0.0, "t", 1));
        show(all(false, (byte) 0, '\u00ff', (short) 9, 10, Long.MAX_VALUE, Float.NaN, 1e21, null, null));
        show(all(false, (byte) 99, '\u0100', (short) 100, -1, 999999999999L, 0, 0, "\u00e9", new Says(null)));
        show(all(true, (byte) 1, '\0', (short) 1, 1, 1, 1, 1, "\ud83d\ude00", new Says("\u20ac")));
        String empty = "", word = "word";
        show(word + "\1" + word + "\2\0" + word + "a\u20ac" + 1 + word + "\u20ac" + word + "\u00e9");
        show(empty + empty);
        System.out.println((empty + word == word) + " " + (empty + empty == empty));
        for (long power = 1; power > 0 && power < Long.MAX_VALUE / 10; power *= 1000) show(power - 1 + " " + power + " " + -power);
        String big = word.repeat(100000);
        System.out.println((big + 1 + big + '\u20ac').hashCode());
        try {
            show("" + new Object() {
                @Override public String toString() { throw new IllegalStateException(); }
            });
        } catch (IllegalStateException e) {
            System.out.println(e.getStackTrace()[0].getMethodName() + " " + e.getStackTrace()[2].getMethodName());
        }
    }
}
