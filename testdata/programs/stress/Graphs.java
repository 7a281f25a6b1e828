// Random graphs that fill a quarter of the heap and keep changing, so that collections are large enough to be shared
// between threads. The arguments give the seconds to run for, and a seed.
import java.lang.ref.WeakReference;
import java.util.*;
import java.util.concurrent.*;

public class Graphs {
    static final int THREADS = 3, BYTES_IN_NODE = 160;

    static final class Node {
        final int id, hash = System.identityHashCode(this);
        final int[] payload;
        Node left, right;
        WeakReference<Node> weakLeft;
        Node[] many;

        Node(int id, int length) {
            this.id = id;
            Arrays.fill(payload = new int[length], id);
        }

        /** Each node has one copy, with its own contents. */
        void check(Node[] nodes) {
            boolean isSound = hash == System.identityHashCode(this) && payload[0] == id && payload[payload.length - 1] == id
                && (weakLeft == null || weakLeft.refersTo(left)) && (left == null || isCurrentOrCut(left, nodes) && isCurrentOrCut(right, nodes))
                && (many == null || Arrays.stream(many).allMatch(node -> isCurrentOrCut(node, nodes)));
            if (!isSound) throw new AssertionError("node " + id);
        }

        static boolean isCurrentOrCut(Node node, Node[] nodes) {
            return node.payload[0] == node.id && (nodes[node.id] == node) == (node.left != null);
        }
    }

    static int churn(Node[] nodes, Random random, long deadline) {
        Arrays.setAll(nodes, id -> new Node(id, 1));
        for (Node node : nodes) node.left = node.right = node;
        do {
            for (int step = 0; step < 2 * nodes.length; step++) {
                Node node = new Node(random.nextInt(nodes.length), 1 + random.nextInt(step % 500 == 0 ? 2000 : 8)), old = nodes[node.id];
                // Cutting the old node's edges keeps the live data bounded.
                old.left = old.right = null;
                old.weakLeft = null;
                old.many = null;
                nodes[node.id] = node;
                node.left = nodes[random.nextInt(nodes.length)];
                node.right = nodes[random.nextInt(Math.min(100, nodes.length))];
                if (step % 16 == 0) node.weakLeft = new WeakReference<>(node.left);
                if (step % 5000 == 0) node.many = random.ints(5000, 0, nodes.length).mapToObj(id -> nodes[id]).toArray(Node[]::new);
            }
            for (Node node : nodes) node.check(nodes);
        } while (System.nanoTime() < deadline);
        return 1;
    }

    public static void main(String[] args) throws Exception {
        long deadline = System.nanoTime() + (args.length > 0 ? Long.parseLong(args[0]) * 1_000_000_000L : 0);
        long bytes = Math.min(Runtime.getRuntime().maxMemory() / 4, args.length > 0 ? 100 << 20 : 4 << 20);
        Random seeds = new Random(args.length > 1 ? Long.parseLong(args[1]) : 0);
        List<Callable<Integer>> workers = new ArrayList<>();
        for (int i = 0; i < THREADS; i++) {
            Random random = new Random(seeds.nextLong());
            workers.add(() -> churn(new Node[(int) (bytes / THREADS / BYTES_IN_NODE)], random, deadline));
        }
        ExecutorService pool = Executors.newCachedThreadPool();
        int sound = 0;
        try { for (Future<Integer> result : pool.invokeAll(workers)) sound += result.get(); } finally { pool.shutdown(); }
        System.out.println("sound graphs: " + sound);
    }
}
// @stress 1000
