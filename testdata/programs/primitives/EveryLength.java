import java.util.Arrays;

/** Runs the intrinsics that work in blocks on every length and position around the sizes of those blocks. */
public class EveryLength {
    static int checks;

    static void check(String what, int length, boolean holds) {
        checks++;
        if (!holds) {
            System.out.println(what + " is wrong at length " + length);
        }
    }

    static void checkText(char[] chars) {
        int length = chars.length;
        String text = new String(chars);
        int hash = 0;
        for (char c : chars) {
            hash = 31 * hash + c;
        }
        check("hashCode", length, text.hashCode() == hash);
        check("toCharArray", length, Arrays.equals(text.toCharArray(), chars));
        check("equals", length, text.equals(new StringBuilder().append(text).toString()) && !text.equals(text + "\0"));
        for (int i = 0; i < length; i++) {
            for (char other : new char[] {'\u00ff', '\u20ff'}) {
                char[] changed = chars.clone();
                changed[i] = other;
                String unlike = new String(changed);
                check("compress", length, unlike.charAt(i) == other && !text.equals(unlike));
                check("compareTo", length, text.compareTo(unlike) == chars[i] - other);
                check("mismatch", length, Arrays.mismatch(chars, changed) == i);
                check("startsWith", length, unlike.startsWith(text.substring(0, i)) && !unlike.startsWith(text));
                check("indexOf", length, unlike.indexOf(unlike.substring(i / 2, i + 1)) == i / 2);
            }
        }
    }

    public static void main(String[] args) {
        for (int length = 0; length <= 40; length++) {
            for (char first : new char[] {'a', '\u0100'}) {
                char[] chars = new char[length];
                for (int i = 0; i < length; i++) {
                    chars[i] = (char) (first + i % 3);
                }
                checkText(chars);
            }
        }
        System.out.println(checks + " checks");
    }
}
