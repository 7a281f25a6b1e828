import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.StringJoiner;

/** Text and business records that are the same at each run. */
public class Inputs {
    public enum Status { OPEN, PAID, SHIPPED, RETURNED }

    public record Customer(int id, String name, String city, boolean member) {}

    public record Line(String product, int count, long cents) {}

    public record Order(long id, Customer customer, Status status, double weight, String note, List<Line> lines) {
        public long total() {
            return lines.stream().mapToLong(line -> line.count * line.cents).sum();
        }
    }

    private static final String[] SYLLABLES =
        "an ber co del en fi gra hol in jo ka lu mon ne or pre qui ros sta ter ul ver wi zon".split(" ");

    private final Random random = new Random(1);
    private final String[] vocabulary = new String[5000];

    public Inputs() {
        for (int rank = 0; rank < vocabulary.length; rank++) {
            StringBuilder word = new StringBuilder();
            for (int rest = rank + 1; rest > 0; rest /= SYLLABLES.length) {
                word.append(SYLLABLES[rest % SYLLABLES.length]);
            }
            vocabulary[rank] = word + (rank % 97 == 96 ? "\u00e9" : "");
        }
    }

    public int below(int bound) {
        return random.nextInt(bound);
    }

    /** A number below `bound`, by Zipf's law: small ones are common. */
    public int skewed(int bound) {
        return (int) StrictMath.pow(bound + 1, random.nextDouble()) - 1;
    }

    public String word() {
        return vocabulary[skewed(vocabulary.length)];
    }

    public String words(int count) {
        StringJoiner words = new StringJoiner(" ");
        for (int i = 0; i < count; i++) {
            words.add(word());
        }
        return words.toString();
    }

    public List<Order> orders(int count) {
        List<Customer> customers = new ArrayList<>();
        for (int id = 0; id <= count / 5; id++) {
            customers.add(new Customer(id, words(2), vocabulary[100 + skewed(40)], below(3) == 0));
        }
        List<Order> orders = new ArrayList<>();
        for (int id = 0; id < count; id++) {
            List<Line> lines = new ArrayList<>();
            for (int left = 1 + skewed(10); left > 0; left--) {
                lines.add(new Line(vocabulary[500 + skewed(400)], 1 + skewed(12), 50 + below(20_000)));
            }
            Customer customer = customers.get(below(customers.size()));
            orders.add(
                new Order(id, customer, Status.values()[skewed(4)], below(9000) / 100.0, words(below(14)), lines));
        }
        return orders;
    }

    /** A web server's log. */
    public String log(int lines) {
        StringBuilder log = new StringBuilder();
        for (int i = 0; i < lines; i++) {
            log.append("user").append(skewed(300)).append(below(5) == 0 ? " POST /" : " GET /").append(word());
            log.append('/').append(word()).append(below(12) == 0 ? " 404 " : " 200 ");
            log.append(skewed(90_000)).append('\n');
        }
        return log.toString();
    }
}
