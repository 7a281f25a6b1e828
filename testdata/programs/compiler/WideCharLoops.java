/** Loops over the characters of UTF-16 texts, which are pairs of the elements of a `byte[]`. */
public class WideCharLoops {
    static int sum(String text) {
        int sum = 0;
        for (int i = 0; i < text.length(); i++) sum += text.charAt(i);
        return sum;
    }

    static void copy(String text, char[] target) {
        for (int i = 0; i < target.length; i++) target[i] = text.charAt(i);
    }

    static void narrow(String text, byte[] target) {
        for (int i = 0; i < target.length; i++) target[i] = (byte) text.charAt(i);
    }

    public static void main(String[] args) {
        String text = "\u20acab\uffee\u0100xyz".repeat(25);
        char[] chars = new char[text.length()];
        byte[] bytes = new byte[text.length()];
        int[] hashes = new int[4];
        for (int i = 0; i < 12_000; i++) {
            copy(text, chars);
            narrow(text, bytes);
            hashes[0] += sum(text);
            hashes[1] += java.util.Arrays.hashCode(chars);
            hashes[2] += java.util.Arrays.hashCode(bytes);
            hashes[3] += new StringBuilder().append('\u20ac').append(chars).reverse().toString().hashCode();
        }
        System.out.println(java.util.Arrays.toString(hashes));
    }
}
// @flags -Xbatch
// @stress 3000
