import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Compiled searches and comparisons against plain loops, for each short length and each place of a difference. */
public class ShortSearches {
    static int checks;

    static void same(int found, int expected, String a, String b) {
        checks++;
        if (found != expected) throw new AssertionError(found + " is not " + expected + " for " + a + " and " + b);
    }

    static int mismatch(String a, int from, String b) {
        int index = 0;
        while (from + index < a.length() && index < b.length() && a.charAt(from + index) == b.charAt(index)) index++;
        return index;
    }

    static int truth(boolean holds) {
        return holds ? 1 : 0;
    }

    static void compare(String a, String b, int from) {
        int index = mismatch(a, 0, b);
        boolean differs = index < Math.min(a.length(), b.length());
        same(a.compareTo(b), differs ? a.charAt(index) - b.charAt(index) : a.length() - b.length(), a, b);
        same(truth(a.equals(b)), truth(!differs && a.length() == b.length()), a, b);
        same(truth(a.startsWith(b, from)), truth(mismatch(a, from, b) == b.length()), a, b);
    }

    /** Their lengths are constants, on both sides of that of a vector. */
    static void compareWithLiterals(String a) {
        same(truth(a.equals("aaa")), truth(a.length() == 3 && mismatch(a, 0, "aaa") == 3), a, "3");
        same(truth(a.startsWith("aaaaaaaaaaaaaaaa")), truth(mismatch(a, 0, "aaaaaaaaaaaaaaaa") == 16), a, "16");
        same(truth(a.startsWith("aaaaaaaaaaaaaaaaa")), truth(mismatch(a, 0, "aaaaaaaaaaaaaaaaa") == 17), a, "17");
        same(truth(a.startsWith("")), 1, a, "");
    }

    static void search(String a, char wanted, int from) {
        int index = from;
        while (index < a.length() && a.charAt(index) != wanted) index++;
        same(a.indexOf(wanted, from), index < a.length() ? index : -1, a, "from " + from);
    }

    static void scanBytes(byte[] bytes, byte[] plain, int from, int place) {
        int length = bytes.length, expected = place >= from && place < length ? place - from : -1;
        same(Arrays.mismatch(bytes, from, length, plain, from, length), expected, "bytes", "");
        String decoded = new String(bytes, from, length - from, StandardCharsets.US_ASCII);
        same(decoded.indexOf('\ufffd'), expected, decoded, "");
    }

    public static void main(String[] args) {
        for (int round = 0; round < 6; round++) {
            for (int length = 0; length <= (round < 5 ? 36 : 70); length++) {
                byte[] plain = "a".repeat(length).getBytes(StandardCharsets.ISO_8859_1);
                for (int place = 0; place <= length; place++) {
                    byte[] bytes = plain.clone();
                    if (place < length) bytes[place] = (byte) 0xe9;
                    String text = new String(bytes, StandardCharsets.ISO_8859_1);
                    for (int from = 0; from <= length; from += 1 + from / 2) {
                        compare(text, "a".repeat(length - from), from);
                        compareWithLiterals(text);
                        search(text, '\u00e9', from);
                        // The bytes around a run include zeros and the array's length.
                        search(text, (char) (round % 2 * length), from);
                        scanBytes(bytes, plain, from, place);
                    }
                }
            }
        }
        System.out.println(checks);
    }
}
// With AVX-512, these searches are the masked ones that `ShortRuns` tests.
// @flags -Xbatch -XX:UseAVX=2
// @stress 3000
