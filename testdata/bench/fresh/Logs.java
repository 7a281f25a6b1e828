import java.util.*;
import java.util.regex.*;
import java.util.stream.*;

/** Regular expressions, formatting and grouping: writes a web server's log, and reports on it. */
public class Logs {
    static final int ROUNDS = 12 * Integer.getInteger("scale", 1);
    static final Pattern LINE = Pattern.compile("(\\d+(?:\\.\\d+){3}) \"(GET|POST) (/[^ ?]*)(?:\\?\\S*)?\" (\\d{3}) (\\d+)");
    static final String[] PATHS = {"/", "/index.html", "/shop/Cart", "/shop/item", "/API/v1/users", "/images/logo.png"};

    record Request(String client, String section, int status, long size) { }

    static Optional<Request> parse(String line) {
        Matcher match = LINE.matcher(line);
        if (!match.matches()) return Optional.empty();
        String[] parts = match.group(3).toLowerCase(Locale.ROOT).split("/");
        return Optional.of(new Request(match.group(1), parts.length > 2 ? parts[1] : "top", Integer.parseInt(match.group(4)), Long.parseLong(match.group(5))));
    }

    public static void main(String[] args) {
        Random random = new Random(2);
        long checksum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            List<String> lines = new ArrayList<>();
            for (int i = 0; i < 5000; i++) {
                lines.add(String.format(Locale.ROOT, "10.0.%d.%d \"%s %s?id=%x\" %d %d", random.nextInt(4), random.nextInt(50), i % 50 == 0 ? "PUT" : "GET",
                        PATHS[random.nextInt(PATHS.length)], i, i % 13 == 0 ? 404 : 200, random.nextInt(90_000)));
            }
            List<Request> requests = lines.stream().map(Logs::parse).flatMap(Optional::stream).toList();
            Map<String, Long> sizes = requests.stream().collect(Collectors.groupingBy(Request::section, TreeMap::new, Collectors.summingLong(Request::size)));
            String failing = requests.stream().filter(it -> it.status() >= 400).map(Request::client).distinct().sorted().limit(10).collect(Collectors.joining(","));
            checksum = checksum * 31 + (sizes + failing).hashCode();
        }
        System.out.println(checksum);
    }
}
