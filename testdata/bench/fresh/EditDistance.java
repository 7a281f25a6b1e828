/** Dynamic programming over characters: edit distances between all pairs of a list of words. */
public class EditDistance {
    static final int ROUNDS = 200 * Integer.getInteger("scale", 1);

    static int distance(String a, String b) {
        int[] previous = new int[b.length() + 1], current = new int[b.length() + 1];
        for (int j = 0; j <= b.length(); j++) previous[j] = j;
        for (int i = 1; i <= a.length(); i++) {
            current[0] = i;
            for (int j = 1; j <= b.length(); j++) {
                int substitution = previous[j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
                current[j] = Math.min(substitution, Math.min(previous[j], current[j - 1]) + 1);
            }
            int[] swap = previous;
            previous = current;
            current = swap;
        }
        return previous[b.length()];
    }

    public static void main(String[] args) {
        long checksum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            String[] words = new String[25];
            for (int i = 0; i < words.length; i++) words[i] = Long.toString((round + 3L) * 0x9E3779B97F4A7C15L * (i + 1), 12);
            for (String a : words) for (String b : words) checksum += distance(a, b);
        }
        System.out.println(checksum);
    }
}
