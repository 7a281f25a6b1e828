package app;

import java.io.*;
import java.lang.invoke.MethodHandles;
import java.nio.ByteBuffer;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.CountDownLatch;

/** Uses up what its argument names, prints the error, lets go, and does it all again. */
public class Exhaust {
    interface Step { Object take() throws Throwable; }

    static class Empty {}

    static CountDownLatch release;

    public static void main(String[] args) throws Throwable {
        byte[] empty = Files.readAllBytes(Path.of("classes/app/Exhaust$Empty.class"));
        Step step = switch (args[0]) {
            case "heap" -> () -> new byte[50_000];
            case "stack" -> Exhaust::recurse;
            case "native-stack" -> Exhaust::recurseThroughLoader;
            case "threads" -> Exhaust::startThread;
            case "classes" -> () -> MethodHandles.lookup().defineHiddenClass(empty, false);
            case "large-classes" -> {
                byte[] large = Files.readAllBytes(Path.of(args[1]));
                yield () -> new Loader().define(large);
            }
            case "descriptors" -> () -> new FileInputStream("Exhaust.java");
            case "direct" -> () -> ByteBuffer.allocateDirect(1 << 20);
            default -> throw new IllegalArgumentException(args[0]);
        };
        for (int round = 0; round < 2; round++) {
            Throwable error = exhaust(step);
            System.out.println(error);
        }
        System.out.println("goes on: " + new TreeSet<>(List.of(2, 1)));
    }

    static Throwable exhaust(Step step) throws Exception {
        List<Object> held = new ArrayList<>();
        release = new CountDownLatch(1);
        try {
            while (true) held.add(step.take());
        } catch (Throwable error) {
            release.countDown();
            for (int i = held.size() - 1; i >= 0; i--) {
                Object it = held.remove(i);
                if (it instanceof Thread thread) thread.join();
                if (it instanceof Closeable file) file.close();
            }
            return error;
        }
    }

    static Object recurse() { return recurse().toString(); }

    /** Each level passes through the VM's own code. */
    static Object recurseThroughLoader() throws Exception {
        return Class.forName("Absent", false, new ClassLoader(null) {
            public Class<?> loadClass(String name) throws ClassNotFoundException { return Class.forName(name, false, this); }
        });
    }

    static Object startThread() {
        CountDownLatch latch = release;
        Thread thread = new Thread(() -> { try { latch.await(); } catch (InterruptedException e) { throw new AssertionError(e); } });
        thread.start();
        return thread;
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] file) { return defineClass(null, file, 0, file.length); }
    }
}
