import java.io.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.stream.*;

/** Uses the parts of the class library that most programs do. With no argument it only prints. */
public class Training {
    enum Level { LOW, HIGH }

    record Reading(String place, int count, double value) {}

    public static void main(String[] arguments) throws Exception {
        System.out.println("training");
        if (arguments.length > 0) {
            text();
            collections();
            system();
        }
    }

    static void text() {
        String line = new StringBuilder("a, b").append(1).append('c').append(2L).append(0.5).toString();
        List<Object> results = List.of(line.trim().toUpperCase(), line.replace("a", "bb"), line.split(",")[0],
                line.substring(1).contains("b"), String.join("-", "a", "b"), Integer.parseInt("12"), Long.parseLong("34"),
                Double.parseDouble("5.5"), Level.valueOf("LOW"), line.matches("[a-z]+, \\w+.*"));
        System.out.println(results + " " + line.length());
        System.out.printf("%s %5d %x %.3f%n", line, 42, 255, Math.PI);
        System.err.println(String.format("%-8s|", line));
    }

    static void collections() {
        List<Reading> readings = new ArrayList<>(Arrays.asList(new Reading("b", 2, 0.5), new Reading("a", 1, 1.5)));
        readings.sort(Comparator.comparing(Reading::place));
        Map<String, List<Integer>> places = readings.stream().filter(it -> it.count() > 0)
                .collect(Collectors.groupingBy(Reading::place, Collectors.mapping(Reading::count, Collectors.toList())));
        Map<String, Integer> counts = new LinkedHashMap<>();
        places.forEach((place, list) -> counts.merge(place, list.size(), Integer::sum));
        Deque<Reading> queue = new ArrayDeque<>(new HashSet<>(readings));
        System.out.println(List.of(new TreeMap<>(places), counts, queue.poll(), Set.of(1, 2, 3).contains(2), Map.of(1, 2),
                readings.stream().map(Reading::place).sorted().distinct().collect(Collectors.joining(",")),
                readings.stream().mapToDouble(Reading::value).sum(), IntStream.range(0, 3).map(it -> it * 2).boxed().toList(),
                Stream.of(1, 2).findFirst().orElseThrow(), new ConcurrentHashMap<>(counts), new AtomicInteger().incrementAndGet()));
    }

    static void system() throws Exception {
        Path file = Path.of("training.txt");
        Files.writeString(file, "one\ntwo\n");
        try (BufferedReader reader = new BufferedReader(new FileReader(file.toFile()))) {
            System.out.println(reader.readLine() + Files.readAllLines(file) + System.getenv("HOME"));
        }
        Object list = Class.forName("java.util.ArrayList").getConstructor().newInstance();
        System.out.println(List.class.getMethod("size").invoke(list));
        System.out.println(Reading.class.getDeclaredField("count").get(new Reading("c", 3, 1)));
        ExecutorService pool = Executors.newFixedThreadPool(1);
        System.out.println(CompletableFuture.supplyAsync(System::nanoTime, pool).thenApply(Objects::nonNull).get());
        pool.shutdown();
        Thread thread = new Thread(() -> new IllegalStateException("trace").printStackTrace());
        thread.start();
        thread.join();
    }
}
