import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Streams, lambdas and method references: reports on a list of sales. */
public class Streams {
    static final int ROUNDS = 120 * Integer.getInteger("scale", 1);
    static final List<String> REGIONS = List.of("north", "south", "east", "west", "centre");

    record Sale(int id, String region, int quantity, int price) {
        int revenue() {
            return quantity * price;
        }
    }

    static long report(List<Sale> sales, int minimum) {
        Map<String, Integer> byRegion = sales.stream()
                .filter(sale -> sale.price() > minimum)
                .collect(Collectors.groupingBy(Sale::region, TreeMap::new, Collectors.summingInt(Sale::revenue)));
        List<Integer> best = sales.stream()
                .filter(sale -> sale.id() % 8 == minimum % 8)
                .sorted(Comparator.comparingInt(Sale::revenue).reversed().thenComparing(Sale::id))
                .limit(10)
                .map(Sale::id)
                .toList();
        IntUnaryOperator discount = price -> price - minimum;
        int prices = sales.stream().mapToInt(Sale::price).map(discount.andThen(Math::abs)).sum();
        long quantities = sales.stream().map(Sale::quantity).distinct().count();
        return byRegion.hashCode() + 31L * best.hashCode() + prices + quantities;
    }

    public static void main(String[] args) {
        List<Sale> sales = IntStream.range(0, 5000)
                .mapToObj(i -> new Sale(i, REGIONS.get(i * 7 % REGIONS.size()), 1 + i * 13 % 40, 5 + i * 101 % 500))
                .collect(Collectors.toList());
        long checksum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            checksum = checksum * 31 + report(sales, round);
        }
        System.out.println(checksum);
    }
}
