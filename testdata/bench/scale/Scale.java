import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.CountDownLatch;
import java.util.function.IntUnaryOperator;
import java.util.zip.*;
import javax.tools.ToolProvider;

/**
 * Work that grows in one direction. The arguments are a case and its size, and a third one writes the case's jars to the
 * current folder instead of running it. Each case prints a checksum.
 */
public class Scale {
    /** The library asks each jar in turn for a class, so the number of classes stays the same as the jars grow. */
    static final int CLASSES_FROM_JARS = 200;
    static final int LONG_METHODS = 200;
    static final String TEMPLATE = name(0);

    static String name(int number) {
        String digits = String.valueOf(1_000_000 + number).substring(1);
        return "p" + digits.substring(0, 4) + ".C" + digits;
    }

    /** A class whose method has about `bytes` of arithmetic, branches, loops, calls and handlers. */
    static byte[] compile(int bytes) throws IOException {
        StringBuilder body = new StringBuilder();
        for (int i = 0; i < bytes / 64; i++) {
            String from = "v" + i % 20, to = "v" + (i * 7 + 1) % 20;
            body.append("if (%s %% 3 == 1) %s += name.length(); else %2$s ^= %d;\n".formatted(from, to, 200 + i));
            body.append("for (int i = 0; i < 2; i++) try { %s += 99 / %s; } catch (ArithmeticException e) { x++; }\n".formatted(to, from));
        }
        String source = "package p0000; public class C000000 implements java.util.function.IntUnaryOperator {"
            + "static final String name = C000000.class.getName(); public int applyAsInt(int x) {"
            + java.util.stream.IntStream.range(0, 20).mapToObj(i -> "int v" + i + " = x | 1;").reduce("", String::concat)
            + body + "return v1 + v8 + x; } }";
        Files.writeString(Path.of("C000000.java"), source);
        if (ToolProvider.getSystemJavaCompiler().run(null, null, null, "C000000.java") != 0) throw new IOException("javac failed");
        return Files.readAllBytes(Path.of("C000000.class"));
    }

    static void writeJars(int jars, int classesEach, int methodBytes) throws IOException {
        String template = new String(compile(methodBytes), ISO_8859_1);
        for (int jar = 0; jar < jars; jar++) {
            try (var out = new ZipOutputStream(new BufferedOutputStream(new FileOutputStream(jar + ".jar")))) {
                for (int number = jar * classesEach; number < (jar + 1) * classesEach; number++) {
                    String name = name(number).replace('.', '/');
                    out.putNextEntry(new ZipEntry(name + ".class"));
                    out.write(template.replace(TEMPLATE.replace('.', '/'), name).getBytes(ISO_8859_1));
                }
            }
        }
    }

    static IntUnaryOperator instance(Class<?> type) throws Exception {
        return (IntUnaryOperator) type.getConstructor().newInstance();
    }

    /** Loads every `stride`th class, and calls them all from one place. */
    static long classes(int count, int stride) throws Exception {
        List<IntUnaryOperator> instances = new ArrayList<>();
        for (int i = 0; i < count; i++) instances.add(instance(Class.forName(name(i * stride))));
        System.gc();
        long sum = 0;
        for (int round = 0; round < 10; round++) for (var each : instances) sum += each.applyAsInt(round);
        return sum;
    }

    /** Defines a class in each of many loaders, and then lets go of them in ten steps. */
    static long loaders(int count) throws Exception {
        byte[] bytes = Scale.class.getResourceAsStream(TEMPLATE.replace('.', '/') + ".class").readAllBytes();
        Deque<IntUnaryOperator> instances = new ArrayDeque<>();
        for (int i = 0; i < count; i++) {
            instances.add(instance(new ClassLoader() { final Class<?> own = defineClass(null, bytes, 0, bytes.length); }.own));
        }
        long sum = 0;
        while (!instances.isEmpty()) {
            sum += instances.remove().applyAsInt(instances.size());
            if (instances.size() % (count / 10) == 0) System.gc();
        }
        return sum;
    }

    /** Threads that allocate, wait for each other on one monitor, and allocate again. */
    static long threads(int count) throws Exception {
        long[] sum = { 0 };
        CountDownLatch waiting = new CountDownLatch(count);
        Runnable work = () -> {
            long made = Node.tree(13).count();
            synchronized (sum) {
                waiting.countDown();
                while (sum[0] == 0) try { sum.wait(); } catch (InterruptedException e) { throw new AssertionError(e); }
            }
            made += Node.tree(13).count();
            synchronized (sum) { sum[0] += made; }
        };
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            threads.add(new Thread(work));
            threads.get(i).start();
        }
        waiting.await();
        synchronized (sum) {
            sum[0] = Thread.getAllStackTraces().keySet().containsAll(threads) ? 1 : -1;
            sum.notifyAll();
        }
        for (Thread thread : threads) thread.join();
        return sum[0];
    }

    record Node(Node left, Node right, long value) {
        static final int BYTES = 24;
        static Node tree(int depth) { return depth == 0 ? null : new Node(tree(depth - 1), tree(depth - 1), 1); }
        long count() { return value + (left == null ? 0 : left.count() + right.count()); }
    }

    /** Fills the heap with trees, replaces a quarter of them, and collects. */
    static long heap(int megabytes) {
        Node[] trees = new Node[(int) (megabytes * 1_000_000L / (1023 * Node.BYTES))];
        Arrays.setAll(trees, i -> Node.tree(10));
        for (int i = 0; i < trees.length; i += 4) trees[i] = Node.tree(10);
        System.gc();
        return Arrays.stream(trees).mapToLong(Node::count).sum();
    }

    public static void main(String[] args) throws Exception {
        int size = Integer.parseInt(args[1]);
        if (args.length > 2) {
            switch (args[0]) {
                case "classes" -> writeJars(1, size, 64);
                case "loaders" -> writeJars(1, 1, 64);
                case "jars" -> writeJars(size, 100, 64);
                case "method" -> writeJars(1, LONG_METHODS, size);
                default -> { }
            }
            return;
        }
        System.out.println(switch (args[0]) {
            case "classes" -> classes(size, 1);
            case "loaders" -> loaders(size);
            case "jars" -> classes(CLASSES_FROM_JARS, size * 100 / CLASSES_FROM_JARS);
            case "method" -> classes(LONG_METHODS, 1);
            case "threads" -> threads(size);
            case "heap" -> heap(size);
            default -> throw new IllegalArgumentException(args[0]);
        });
    }
}
