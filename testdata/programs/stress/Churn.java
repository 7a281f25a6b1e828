// Threads that allocate, lock, wait, load, initialize, redefine and unload at once in a small heap. Each checks its own
// results. The arguments give the seconds to run for, and a seed.
import com.sun.tools.attach.VirtualMachine;
import java.io.*;
import java.lang.instrument.*;
import java.lang.ref.*;
import java.lang.reflect.Proxy;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.*;
import java.util.jar.*;

public class Churn {
    record Tree(Tree left, Tree right, int key) {
        static Tree of(int depth, int key) { return depth == 0 ? null : new Tree(of(depth - 1, key + 1), of(depth - 1, key + 2), key); }
        static long sum(Tree tree) { return tree == null ? 0 : tree.key + sum(tree.left) + sum(tree.right); }
    }
    public static class Plugin implements IntUnaryOperator, Supplier<String> {
        static int initializations;
        static final int[] TABLE = new int[64];
        static { Arrays.setAll(TABLE, i -> i * i); Thread.yield(); initializations++; }
        public int applyAsInt(int i) { return TABLE[i & 63] * initializations; }
        public String get() { return "version 0"; }
    }
    static class Loader extends ClassLoader {
        static final byte[] BYTES = read();
        static byte[] read() {
            try { return Churn.class.getResourceAsStream("Churn$Plugin.class").readAllBytes(); } catch (java.io.IOException e) { throw new Error(e); }
        }
        final Class<?> plugin = defineClass(null, BYTES, 0, BYTES.length);
        Object instance() throws Exception { return plugin.getConstructor().newInstance(); }
        void redefine(int version) throws Exception {
            String text = new String(BYTES, StandardCharsets.ISO_8859_1).replace("version 0", "version " + version);
            tool.redefineClasses(new ClassDefinition(plugin, text.getBytes(StandardCharsets.ISO_8859_1)));
        }
    }

    static volatile Instrumentation tool;
    public static void agentmain(String options, Instrumentation instrumentation) { tool = instrumentation; }

    /** All threads race to initialize its class, and call it while one redefines it. */
    static volatile Loader current = new Loader();
    static final Cleaner CLEANER = Cleaner.create();

    static final AtomicReferenceArray<Tree> SHARED = new AtomicReferenceArray<>(256);
    static final AtomicReferenceArray<Tree[]> WIDE = new AtomicReferenceArray<>(4);
    static final long[][] ACCOUNTS = new long[4][1];
    static final ConcurrentMap<String, Integer> COUNTS = new ConcurrentHashMap<>();
    static final BlockingQueue<int[]> QUEUE = new ArrayBlockingQueue<>(64);
    static final ReentrantLock LOCK = new ReentrantLock();
    static final AtomicLong DEPOSITS = new AtomicLong();
    static long locked;

    static void require(boolean holds, String what) { if (!holds) throw new AssertionError(what); }

    static void step(Random random) throws Exception {
        int key = random.nextInt(1000);
        switch (random.nextInt(11)) {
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
                if (key < 100) current = new Loader();
                IntUnaryOperator plugin = key < 600 ? (IntUnaryOperator) current.instance() : new Plugin();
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
            case 7 -> {
                Loader loader = current;
                Supplier<?> plugin = (Supplier<?>) loader.instance();
                if (key < 10) synchronized (loader) {
                    loader.redefine(key);
                    require(plugin.get().equals("version " + key), "a redefinition");
                }
                for (int i = 0; i < 50; i++) require(((String) plugin.get()).startsWith("version "), "a call during redefinition");
                if (key == 10) {
                    Object proxy = Proxy.newProxyInstance(loader, new Class<?>[] { Supplier.class }, (self, method, none) -> method.invoke(plugin));
                    require(((String) ((Supplier<?>) proxy).get()).startsWith("version "), "a proxy");
                }
            }
            case 8 -> {
                Tree kept = Tree.of(3, key);
                int hash = System.identityHashCode(kept);
                Reference<Tree> reference = key % 2 == 0 ? new WeakReference<>(kept) : new SoftReference<>(kept);
                if (key < 50) CLEANER.register(kept, () -> require(reference.refersTo(null), "a reference to a cleaned object"));
                byte[] garbage = new byte[key * 16];
                Thread.yield();
                require(reference.get() == kept && System.identityHashCode(kept) == hash, "a reference and a hash");
                require(Arrays.equals(garbage, new byte[garbage.length]), "fresh memory");
            }
            case 9 -> {
                Tree[] trees = WIDE.get(key & 3);
                if (trees == null || key < 4) WIDE.set(key & 3, trees = new Tree[20_000]);
                for (int i = key; i < trees.length; i += 200) {
                    require(trees[i] == null || trees[i].key == i && trees[i].right.key == i + 2, "an element");
                    if (i % 5 == 0) trees[i] = Tree.of(2, i);
                }
            }
            default -> { if (key == 0) System.gc(); else if (key == 1) Thread.getAllStackTraces(); }
        }
    }

    /** Every other round has virtual threads, where the JDK does. */
    static ExecutorService pool(int round) throws Exception {
        if (round % 2 == 0 || Runtime.version().feature() < 21) return Executors.newCachedThreadPool();
        return (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    }

    public static void main(String[] args) throws Exception {
        var manifest = "Manifest-Version: 1.0\nAgent-Class: Churn\nCan-Redefine-Classes: true\n";
        new JarOutputStream(new FileOutputStream("agent.jar"), new Manifest(new ByteArrayInputStream(manifest.getBytes()))).close();
        VirtualMachine.attach("" + ProcessHandle.current().pid()).loadAgent("agent.jar");

        boolean isTimed = args.length > 0;
        long deadline = System.nanoTime() + (isTimed ? Long.parseLong(args[0]) * 1_000_000_000L : 0);
        Random seeds = new Random(args.length > 1 ? Long.parseLong(args[1]) : 0);
        int round = 0;
        do {
            ExecutorService pool = pool(round++);
            List<Callable<Object>> workers = new ArrayList<>();
            for (int i = 0; i < 8; i++) {
                Random random = new Random(seeds.nextLong());
                workers.add(() -> { for (int n = 0; n < 2000 && (!isTimed || System.nanoTime() < deadline); n++) step(random); return null; });
            }
            try { for (Future<Object> result : pool.invokeAll(workers)) result.get(); } finally { pool.shutdown(); }
        } while (isTimed ? System.nanoTime() < deadline : round < 2);
        long total = Arrays.stream(ACCOUNTS).mapToLong(account -> account[0]).sum();
        System.out.println("no update was lost: " + (total == DEPOSITS.get() && locked == total));
    }
}
// @flags -Djdk.attach.allowAttachSelf=true -XX:+EnableDynamicAgentLoading
// @stress 2000
