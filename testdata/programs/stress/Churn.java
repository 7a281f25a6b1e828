// Threads that allocate, lock, wait, load, initialize and unload at once in a small heap. Each checks its own results.
// An argument gives the seconds to run for.
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.*;

public class Churn {
    record Tree(Tree left, Tree right, int key) {
        static Tree of(int depth, int key) { return depth == 0 ? null : new Tree(of(depth - 1, key + 1), of(depth - 1, key + 2), key); }
        static long sum(Tree tree) { return tree == null ? 0 : tree.key + sum(tree.left) + sum(tree.right); }
    }
    public static class Plugin implements IntUnaryOperator {
        static final int[] TABLE = new int[64];
        static { Arrays.setAll(TABLE, i -> i * i); }
        public int applyAsInt(int i) { return TABLE[i & 63]; }
    }
    static class Loader extends ClassLoader {
        static final byte[] BYTES = read();
        static byte[] read() {
            try { return Churn.class.getResourceAsStream("Churn$Plugin.class").readAllBytes(); } catch (java.io.IOException e) { throw new Error(e); }
        }
        IntUnaryOperator plugin() throws Exception { return (IntUnaryOperator) defineClass(null, BYTES, 0, BYTES.length).getConstructor().newInstance(); }
    }

    static final AtomicReferenceArray<Tree> SHARED = new AtomicReferenceArray<>(256);
    static final long[][] ACCOUNTS = new long[4][1];
    static final ConcurrentMap<String, Integer> COUNTS = new ConcurrentHashMap<>();
    static final BlockingQueue<int[]> QUEUE = new ArrayBlockingQueue<>(64);
    static final ReentrantLock LOCK = new ReentrantLock();
    static final AtomicLong DEPOSITS = new AtomicLong();
    static long locked;

    static void require(boolean holds, String what) { if (!holds) throw new AssertionError(what); }

    static void step(Random random) throws Exception {
        int key = random.nextInt(1000);
        switch (random.nextInt(8)) {
            case 0 -> SHARED.set(key & 255, Tree.of(6, key));
            case 1 -> {
                Tree tree = SHARED.get(key & 255);
                require(tree == null || Tree.sum(tree) == Tree.sum(Tree.of(6, tree.key)), "a shared tree");
            }
            case 2 -> {
                long[] account = ACCOUNTS[key & 3];
                synchronized (account) {
                    long before = account[0];
                    account[0] = before + Tree.of(2, 1).key;
                    account.notifyAll();
                    if (key < 8) account.wait(1);
                }
                LOCK.lock();
                try { locked++; } finally { LOCK.unlock(); }
                DEPOSITS.incrementAndGet();
            }
            case 3 -> {
                IntUnaryOperator plugin = key < 100 ? new Loader().plugin() : new Plugin();
                for (int i = 0; i < 200; i++) require(plugin.applyAsInt(i) == (i & 63) * (i & 63), "a plugin");
            }
            case 4 -> {
                String name = ("key" + key).intern();
                COUNTS.merge(name, 1, Integer::sum);
                require(name == new String(name).intern(), "interning");
            }
            case 5 -> {
                int[] message = new int[key + 1];
                Arrays.fill(message, key);
                QUEUE.offer(message);
                int[] other = QUEUE.poll();
                require(other == null || Arrays.stream(other).allMatch(it -> it == other.length - 1), "a message");
            }
            case 6 -> {
                try { synchronized (ACCOUNTS[key & 3]) { require(10 / (key & 1) == 10, "division"); } } catch (ArithmeticException e) { }
                require(!Thread.holdsLock(ACCOUNTS[key & 3]), "a monitor after an exception");
            }
            default -> { if (key == 0) System.gc(); else if (key == 1) Thread.getAllStackTraces(); }
        }
    }

    public static void main(String[] args) throws Exception {
        long deadline = System.nanoTime() + (args.length > 0 ? Long.parseLong(args[0]) * 1_000_000_000L : 0);
        int seed = 0;
        do {
            ExecutorService pool = Executors.newCachedThreadPool();
            List<Callable<Object>> workers = new ArrayList<>();
            for (int i = 0; i < 8; i++) {
                Random random = new Random(seed++);
                workers.add(() -> { for (int n = 0; n < 3000; n++) step(random); return null; });
            }
            try { for (Future<Object> result : pool.invokeAll(workers)) result.get(); } finally { pool.shutdown(); }
        } while (System.nanoTime() < deadline);
        long total = Arrays.stream(ACCOUNTS).mapToLong(account -> account[0]).sum();
        System.out.println("no update was lost: " + (total == DEPOSITS.get() && locked == total));
    }
}
