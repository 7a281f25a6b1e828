import java.lang.management.*;
import java.util.*;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;

/**
 * Programs that are bound by the collector; the argument names one. Each prints a checksum, and then on standard error
 * the milliseconds that the collector's beans report, and those of its longest step. A step alone takes microseconds.
 */
public class Workloads {
    record Node(Node left, Node right, int key) {
        static Node tree(int depth, int key) {
            return depth == 0 ? new Node(null, null, key) : new Node(tree(depth - 1, 2 * key), tree(depth - 1, 2 * key + 1), key);
        }
    }

    record Order(long id, String customer, int[] amounts) {
        static Order of(int id) {
            return new Order(id, "customer " + id, new int[id % 16]);
        }
    }

    static final AtomicLong longestStep = new AtomicLong();

    static long repeat(int steps, IntToLongFunction step) {
        long sum = 0, longest = 0, before = System.nanoTime();
        for (int i = 0; i < steps; i++) {
            sum += step.applyAsLong(i);
            if (i % 64 == 0) {
                long now = System.nanoTime();
                longest = Math.max(longest, now - before);
                before = now;
            }
        }
        longestStep.accumulateAndGet(longest, Math::max);
        return sum;
    }

    static int scatter(int number, int bound) {
        return (int) ((number * 0x9E3779B97F4A7C15L >>> 33) % bound);
    }

    /** Small trees that die once `kept` more have been made. */
    static long trees(int steps, int kept) {
        Node[] recent = new Node[kept];
        return repeat(steps, i -> (recent[i % kept] = Node.tree(5, i)).left.key);
    }

    static long run(String name) {
        Map<Integer, Order> orders = new HashMap<>();
        LinkedList<Order> queue = new LinkedList<>();
        byte[][] buffers = new byte[256][];
        return switch (name) {
            case "Short lives" -> trees(2_000_000, 16);
            case "Four threads" -> IntStream.range(0, 4).parallel().mapToLong(thread -> trees(400_000, 500)).sum();
            case "Middle age" -> trees(600_000, 20_000);
            case "Cache" -> repeat(4_000_000, i -> orders.put(scatter(i, 500_000), Order.of(i)) == null ? 0 : 1);
            case "Queue" -> repeat(6_000_000, i -> queue.add(Order.of(i)) && i >= 300_000 ? queue.remove().id : 0);
            case "Growth" -> trees(300_000, 300_000);
            case "Buffers" -> repeat(100_000, i -> (buffers[scatter(i, 256)] = new byte[scatter(i, 100_000)]).length);
            default -> throw new IllegalArgumentException(name);
        };
    }

    public static void main(String[] args) {
        System.out.println(run(args[0]));
        long paused = ManagementFactory.getGarbageCollectorMXBeans().stream().mapToLong(GarbageCollectorMXBean::getCollectionTime).sum();
        System.err.println(paused + " " + longestStep.get() / 1e6);
    }
}
// @flags -Djava.util.concurrent.ForkJoinPool.common.parallelism=3
