package app;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;

/** Does what each argument says, and prints any other argument's code points. */
public class Probe {
    public static void main(String[] args) throws Exception {
        for (String arg : args) {
            if (arg.startsWith("?")) System.out.println(System.getProperty(arg.substring(1)));
            else switch (arg) {
                case "module" -> System.out.println(Probe.class.getModule().getName());
                case "heap" -> System.out.println(Runtime.getRuntime().maxMemory());
                case "processors" -> System.out.println(Runtime.getRuntime().availableProcessors());
                case "assertions" -> System.out.println(Probe.class.desiredAssertionStatus());
                case "echo" -> System.in.transferTo(System.out);
                case "throw" -> throw new IllegalStateException("thrown");
                case "fill" -> System.out.println(new long[1 << 28].length);
                case "status" -> java.nio.file.Files.readAllLines(java.nio.file.Path.of("/proc/self/status")).forEach(System.out::println);
                case "hang" -> hang();
                default -> System.out.println(java.util.Arrays.toString(arg.codePoints().toArray()));
            }
        }
    }

    /** Deadlocks with another thread, over one monitor and one lock. */
    static void hang() throws Exception {
        Runtime.getRuntime().addShutdownHook(new Thread() { public void run() { System.out.println("hook"); } });
        ReentrantLock lock = new ReentrantLock();
        CountDownLatch locked = new CountDownLatch(1);
        Thread main = Thread.currentThread();
        Thread other = new Thread("other") {
            public void run() { lock.lock(); locked.countDown(); synchronized (Probe.class) { lock.unlock(); } }
        };
        synchronized (Probe.class) {
            other.start();
            locked.await();
            new Thread() {
                public void run() {
                    while (other.getState() != State.BLOCKED || !lock.hasQueuedThreads() || main.getState() != State.WAITING) Thread.yield();
                    System.out.println("stuck");
                }
            }.start();
            lock.lock();
        }
    }
}
