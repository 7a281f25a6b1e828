/** Concatenation against a builder, for results of every length up to those that are measured before they are written. */
public class ConcatLengths {
    public static void main(String[] args) {
        int count = 0;
        for (int length = 0; length < 560; length++) {
            for (String last : new String[] {"", "\u00e9", "\u20ac", null}) {
                String text = "abcdefg".repeat(80).substring(0, length);
                long number = -1L << length;
                char unit = (char) length;
                String[] joined = {"<" + text + number + ", " + (length % 2 == 0) + last, text + unit + "\u20ac", last + text + length};
                StringBuilder[] built = {
                    new StringBuilder("<").append(text).append(number).append(", ").append(length % 2 == 0).append(last),
                    new StringBuilder(text).append(unit).append('\u20ac'),
                    new StringBuilder().append(last).append(text).append(length),
                };
                for (int i = 0; i < joined.length; i++, count++) {
                    if (!joined[i].equals(built[i].toString())) System.out.println(joined[i] + " is not " + built[i]);
                }
            }
        }
        System.out.println(count);
    }
}
// @stress 1000
