package app;

import java.io.File;
import java.lang.reflect.Field;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;

/** Prints what a run can learn of its surroundings. The last line says whether a snapshot is mapped. */
public class Surroundings {
    public static void main(String[] arguments) throws Exception {
        switch (arguments.length == 0 ? "" : arguments[0]) {
            case "seeds" -> {
                show("order", Set.of(IntStream.range(0, 4000).boxed().toArray()).stream().limit(3).toList());
                show("random", new Random().nextLong());
                show("thread-local", ThreadLocalRandom.current().nextLong());
                show("splittable", new SplittableRandom().nextLong());
            }
            case "churn" -> churn();
            case "late" -> {
                System.setProperty("user.timezone", "Asia/Kolkata");
                System.setProperty("jdk.util.jar.version", "9");
                show("jar version", java.util.jar.JarFile.runtimeVersion().feature());
                describe();
            }
            default -> describe();
        }
        show("snapshot", Files.readString(Path.of("/proc/self/maps")).contains("/snapshots/"));
    }

    static void describe() throws Exception {
        Thread[] threads = new Thread[16];
        for (Thread thread : Arrays.copyOf(threads, Thread.currentThread().getThreadGroup().getParent().enumerate(threads))) {
            show("thread", List.of(thread, thread.getId(), thread.isDaemon(), "" + thread.getContextClassLoader()).toString().replaceAll("@\\w+", ""));
        }
        show("next thread", new Thread().getId() + " " + new Thread().getName());
        show("properties", System.getProperties());
        show("environment", new TreeMap<>(System.getenv()));
        show("folder", new File("").getAbsolutePath() + " " + Path.of("").toAbsolutePath());
        show("code", Surroundings.class.getProtectionDomain().getCodeSource().getLocation());
        show("locale", Locale.getDefault() + String.format(" %,.1f", 1234.5));
        show("encoding", Charset.defaultCharset() + " \u00e9\u20ac");
        show("zone", TimeZone.getDefault().getID());
        show("input", new String(System.in.readAllBytes()));
        show("processors", Runtime.getRuntime().availableProcessors());
        show("heap", Runtime.getRuntime().maxMemory());
        show("assertions", Surroundings.class.desiredAssertionStatus());
        show("boxes", Integer.valueOf(500) == Integer.valueOf(500));
        show("modules", new TreeSet<>(ModuleLayer.boot().modules().stream().map(Module::getName).toList()));
        show("loader", ClassLoader.getSystemClassLoader().getClass().getName());
        show("inside", inside(ConcurrentHashMap.class, "NCPU") + " " + inside(ConcurrentHashMap.class, "$assertionsDisabled")
                + " " + inside(Thread.currentThread().getContextClassLoader().getClass().getSuperclass(), "$assertionsDisabled")
                + " " + inside(Class.forName("jdk.internal.misc.VM"), "directMemory"));
        System.err.println("to standard error: \u00e9");
    }

    /** Shrinks and regrows the old generation, whose start is mapped from the file, and wakes classes on many threads. */
    static void churn() throws Exception {
        String[] names = {"java.util.Optional", "java.lang.module.Resolver", "[Ljava.lang.Module;", "java.util.Objects"};
        show("classes", IntStream.range(0, 64).parallel().mapToObj(i -> load(names[i % 4])).distinct().count());
        long sum = 0;
        for (int round = 0; round < 4; round++) {
            long[][] kept = new long[12][1 << 19];
            for (long[] array : kept) {
                sum += array[0] + array[array.length / 2] + array[array.length - 1];
                Arrays.fill(array, 1);
            }
            kept = null;
            System.gc();
        }
        show("fresh memory", sum);
        show("interned", new String("java.base").intern() == Object.class.getModule().getName());
    }

    static Class<?> load(String name) {
        try {
            return Class.forName(name);
        } catch (ClassNotFoundException e) {
            throw new AssertionError(e);
        }
    }

    static Object inside(Class<?> holder, String name) throws Exception {
        try {
            Field field = holder.getDeclaredField(name);
            return field.trySetAccessible() ? field.get(null) : "closed";
        } catch (NoSuchFieldException e) {
            return "absent";
        }
    }

    static void show(String name, Object value) {
        System.out.println(name + ": " + value);
    }

    public static class Loader extends ClassLoader {
        public Loader(ClassLoader parent) {
            super(parent);
        }
    }
}
