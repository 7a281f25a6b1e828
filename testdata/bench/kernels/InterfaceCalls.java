import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Interface calls, default methods, records and type tests: prices the items of an order. */
public class InterfaceCalls {
    static final int ROUNDS = 70 * Integer.getInteger("scale", 1);

    interface Item {
        long cents();

        default int taxPercent() {
            return 20;
        }

        default long gross() {
            return cents() * (100 + taxPercent()) / 100;
        }
    }

    interface Shipped {
        int grams();
    }

    record Book(long cents, int pages) implements Item, Shipped {
        @Override
        public int taxPercent() {
            return 5;
        }

        @Override
        public int grams() {
            return 40 + pages * 2;
        }
    }

    record Produce(int grams, int centsPerKilo) implements Shipped, Item {
        @Override
        public long cents() {
            return (long) grams * centsPerKilo / 1000;
        }
    }

    record Subscription(int months) implements Item {
        @Override
        public long cents() {
            return months >= 12 ? months * 800L : months * 999L;
        }
    }

    record Discounted(Item item, int percent) implements Item {
        @Override
        public long cents() {
            return item.cents() * (100 - percent) / 100;
        }

        @Override
        public int taxPercent() {
            return item.taxPercent();
        }
    }

    static Item randomItem(Random random) {
        return switch (random.nextInt(4)) {
            case 0 -> new Book(500 + random.nextInt(4000), 50 + random.nextInt(600));
            case 1 -> new Produce(100 + random.nextInt(2000), 150 + random.nextInt(900));
            case 2 -> new Subscription(1 + random.nextInt(24));
            default -> new Discounted(randomItem(random), 5 + random.nextInt(30));
        };
    }

    static long total(List<Item> order) {
        long cents = 0;
        for (Item item : order) {
            cents += item.gross();
            if (item instanceof Shipped shipped) {
                cents += shipped.grams() / 10;
            }
        }
        return cents;
    }

    public static void main(String[] args) {
        Random random = new Random(3);
        List<Item> order = new ArrayList<>();
        for (int i = 0; i < 1000; i++) {
            order.add(randomItem(random));
        }
        long checksum = 0;
        for (int i = 0; i < ROUNDS * 100; i++) {
            order.set(i % order.size(), randomItem(random));
            checksum = checksum * 31 + total(order);
        }
        System.out.println(checksum);
    }
}
