import java.lang.management.ManagementFactory;
import java.util.concurrent.atomic.AtomicInteger;

/** Threads take each other's traces while others collect, start and end. */
public class MutualTraces {
    static final Thread[] THREADS = new Thread[4];
    static final AtomicInteger TAKEN = new AtomicInteger();

    static void watch(int own) {
        for (int round = 0; round < 150; round++) {
            Thread other = THREADS[(own + 1 + round % 3) % THREADS.length];
            StackTraceElement[] trace = other.getStackTrace();
            if (trace.length > 0 && !trace[trace.length - 1].getClassName().equals("java.lang.Thread")) {
                System.out.println("a trace ends with " + trace[trace.length - 1]);
            }
            ManagementFactory.getThreadMXBean().getThreadInfo(other.getId(), 2);
            if (round % 10 == own) {
                Thread brief = new Thread(() -> {});
                brief.start();
                while (brief.isAlive()) brief.getStackTrace();
            }
            if (round % 50 == own) System.gc();
            TAKEN.incrementAndGet();
        }
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < THREADS.length; i++) {
            int own = i;
            THREADS[i] = new Thread(() -> watch(own));
        }
        for (Thread thread : THREADS) thread.start();
        for (Thread thread : THREADS) thread.join();
        System.out.println(TAKEN);
    }
}
// @stress 2000
