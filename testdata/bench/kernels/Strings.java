import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/** Strings: builds a log, then splits, searches, converts and counts its fields. */
public class Strings {
    static final int ROUNDS = 45 * Integer.getInteger("scale", 1);
    static final String[] METHODS = {"get", "post", "put", "delete"};
    static final String[] PAGES = {"index", "Search Results", "level", "checkout", "user profile", "noon", "café"};

    static String log(int seed) {
        StringBuilder log = new StringBuilder();
        for (int i = seed; i < seed + 1000; i++) {
            String path = "/" + PAGES[i % PAGES.length] + "?id=" + i * 37;
            log.append(METHODS[i % METHODS.length]).append(", ").append(path).append(", ").append(i % 900).append('\n');
        }
        return log.toString();
    }

    static int vowels(String text) {
        int count = 0;
        for (int i = 0; i < text.length(); i++) {
            if ("aeiou".indexOf(text.charAt(i)) >= 0) {
                count++;
            }
        }
        return count;
    }

    public static void main(String[] args) {
        long checksum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            Map<String, Integer> sizes = new HashMap<>();
            for (String line : log(round).split("\n")) {
                String[] fields = line.split(",");
                String path = fields[1].trim();
                String page = path.substring(1, path.indexOf('?')).replace(' ', '-');
                String key = fields[0].toUpperCase(Locale.ROOT) + " " + page;
                sizes.put(key, sizes.getOrDefault(key, 0) + Integer.parseInt(fields[2].trim()));
                if (new StringBuilder(page).reverse().toString().equals(page) || path.contains("id=1")) {
                    checksum++;
                }
                checksum += vowels(page);
            }
            checksum = checksum * 31 + sizes.hashCode();
        }
        System.out.println(checksum);
    }
}
