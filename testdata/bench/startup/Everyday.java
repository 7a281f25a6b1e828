// A small program in the style of today: lambdas, streams, a record, concatenation and String.format.
import java.util.*;
import java.util.stream.*;

public class Everyday {
    record Item(String name, int count, double price) {}

    public static void main(String[] args) {
        List<Item> items = List.of(new Item("pear", 3, 0.5), new Item("fig", 12, 0.25), new Item("plum", 3, 0.75));
        Map<Integer, List<String>> byCount = items.stream().collect(Collectors.groupingBy(
                Item::count, TreeMap::new, Collectors.mapping(Item::name, Collectors.toList())));
        double total = items.stream().mapToDouble(item -> item.count() * item.price()).sum();
        System.out.println("by count: " + byCount + ", first: " + items.get(0));
        System.out.println(new HashSet<>(items).contains(new Item("fig", 12, 0.25)));
        System.out.println(String.format("%d items cost %.2f", items.size(), total));
    }
}
